package browser

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/browser"
)

type uploadArgs struct {
	OnElement
	Paths []string `json:"paths" desc:"The files to give it."`
}

type downloadsArgs struct {
	Destination string `json:"destination,omitempty" desc:"A folder to save them in. Nothing there is overwritten."`
	Name        string `json:"name,omitempty" desc:"Only those with this name."`
	InSession
}

func (ts toolset) fileTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "browser_upload",
			Risk: control.Destructive,
			Description: "Gives files to a file input of the page, or to the chooser that a click on an element " +
				"opens. It replies with what changed.",
			Keywords: "web page site attach file chooser input",
			Uses: "upload, attach, send my file, photo, resume, CV, PDF or document to the website or form; " +
				"file picker, attachment",
		}, ts.planUpload),
		tool.New(tool.Spec{
			Name: "browser_downloads",
			Risk: control.Write,
			Description: "Lists what the session has downloaded, and with destination saves it in a folder. What is " +
				"not saved is deleted when the session ends.",
			Keywords: "web page site save file downloaded export",
			Uses: "save, keep, get the file, report or invoice that the site or browser downloaded; where did " +
				"the download go, has it finished",
		}, ts.planDownloads),
	}
}

func (ts toolset) planUpload(ctx context.Context, call tool.Call, args uploadArgs) (*tool.Plan, error) {
	if len(args.Paths) == 0 || len(args.Paths) > maxFields {
		return nil, fault.Errorf(fault.InvalidArgument, "paths needs 1 to %d files", maxFields)
	}
	var paths, lines []string
	var pin string
	for _, typed := range args.Paths {
		path, err := call.Path(typed, tool.Read)
		if err != nil {
			return nil, err
		}
		state, err := fschange.Observe(path)
		if err != nil || state.Kind != fschange.File {
			return nil, cmp.Or(err, error(fault.Errorf(fault.NotFound, "%s is not a file", path)))
		}
		paths = append(paths, path)
		lines = append(lines, fmt.Sprintf("upload %s (%d bytes)", path, state.Size))
		pin += state.Identity()
	}
	what := " " + tool.Counted(len(paths), "file", "files") + " to"
	upload := func(ctx context.Context, element browser.Element) error { return element.Upload(ctx, paths) }
	plan, err := ts.onElement(ctx, call, args.OnElement, "Give"+what, "Gave"+what, upload)
	if err == nil {
		plan.Preview.Files = lines
		plan.Pin += pin
	}
	return plan, err
}

func (ts toolset) planDownloads(_ context.Context, call tool.Call, args downloadsArgs) (*tool.Plan, error) {
	s, err := ts.session(call, args.SessionID)
	if err != nil {
		return nil, err
	}
	downloads := slices.DeleteFunc(s.Downloads(), func(download browser.Download) bool {
		return args.Name != "" && download.Name != args.Name
	})
	plan := &tool.Plan{Summary: "List the browser's downloads"}
	done := "Listed " + tool.Counted(len(downloads), "download", "downloads")
	for _, download := range downloads {
		if err := call.Observe(ts.viewer(call, s.Kind).seeing(download.Origin)); err != nil {
			return nil, err
		}
	}
	if args.Destination != "" {
		downloads = slices.DeleteFunc(downloads, func(download browser.Download) bool { return download.Path == "" })
		if plan.Changes, err = save(call, downloads, args.Destination); err != nil {
			return nil, err
		}
		what := " " + tool.Counted(len(downloads), "download", "downloads")
		plan.Summary = "Save" + what
		done = "Saved" + what
	}
	page := tool.Page[downloadData]{Items: []downloadData{}}
	for _, download := range downloads {
		page.Items = append(page.Items, dataOf(download))
	}
	plan.Run = tool.Reply(&tool.Result{Summary: done, Data: page})
	return plan, nil
}

// save plans a copy of each download, and gives it the copy's path.
func save(call tool.Call, downloads []browser.Download, typed string) ([]fschange.Change, error) {
	folder, err := call.Path(typed, tool.Write)
	if err != nil {
		return nil, err
	}
	if len(downloads) == 0 {
		return nil, fault.Errorf(fault.NotFound, "there is no complete download to save")
	}
	var set fschange.Set
	for i, download := range downloads {
		source, err := fspath.ResolveTyped(download.Path)
		if err != nil {
			return nil, err
		}
		state, err := fschange.Observe(source)
		if err != nil || state.Kind != fschange.File {
			return nil, cmp.Or(err, error(fault.Errorf(fault.NotFound, "%s has gone", download.Path)))
		}
		free := browser.FreeName(filepath.Join(folder, download.Name), func(path string) bool {
			taken, _ := set.Stat(path) // Add reports what cannot be looked at
			return taken.Kind != fschange.Absent
		})
		path, err := call.Path(free, tool.WriteEntry)
		if err != nil {
			return nil, err
		}
		if err := set.Add(fschange.Change{
			Path:    path,
			After:   fschange.State{Kind: fschange.File, Size: state.Size, SHA256: state.SHA256},
			Content: func() (io.ReadCloser, error) { return fspath.Open(source) },
		}); err != nil {
			return nil, err
		}
		downloads[i].Path = path
	}
	return set.Changes(), nil
}
