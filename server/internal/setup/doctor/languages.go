package doctor

import (
	"cmp"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/host/process/proc"
)

// LanguageServers looks for the servers that the config's language_servers leave on.
func LanguageServers(env proc.Env, configured map[string][]string) []control.Check {
	var checks []control.Check
	for _, program := range lsp.Programs(configured) {
		if len(program.Command) == 0 {
			continue
		}
		name := "language:" + string(program.Language)
		path, _ := env.Find(program.Command[0], "")
		if path != "" {
			checks = append(checks, Passed(name, "%s", path))
			continue
		}
		problem := "the program of `" + strings.Join(program.Command, " ") + "` is not on PATH"
		checks = append(checks,
			Warned(name, problem, cmp.Or(program.Install, "Correct language_servers in config.json.")))
	}
	return checks
}
