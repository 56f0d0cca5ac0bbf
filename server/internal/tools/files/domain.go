package files

import (
	"context"

	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/tools/domain"
	"deskhand/server/internal/tools/files/changes"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "files",
	Access: catalog.Access{Profiles: []string{catalog.Minimal, catalog.Coding, catalog.Git, catalog.Testing}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	tools := []*tool.Tool{
		readFile, listDirectory, getFileInfo, searchFiles,
		writeFile, replaceExact, replaceBetweenAnchors, applyPatch, safeRefactor(s.Runner.Check, s.Runner.AfterCrash),
		createDirectory, copyFile, moveFile, deleteFile,
	}
	return domain.Parts{Tools: append(tools, changes.Tools(s.Journal, s.Rewinds)...)}, nil
}
