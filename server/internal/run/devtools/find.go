package devtools

import (
	"path/filepath"
	"runtime"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/process/proc"
)

// Find gives the configured browser, or else the user's Chrome, Edge or Chromium.
func Find(configured string) (string, error) {
	env := proc.UserEnv()
	candidates := usualPlaces(env)
	if configured != "" {
		expanded, _ := fspath.Expand(configured) // a path that cannot be expanded is reported as not there
		candidates = []string{expanded}
	}
	for _, candidate := range candidates {
		if path, found := env.Find(candidate, ""); found {
			return path, nil
		}
	}
	if configured != "" {
		return "", fault.Errorf(fault.Unavailable, "the browser %s, which config.json names, is not there", configured)
	}
	return "", fault.Errorf(fault.Unavailable, "neither Chrome, Edge nor Chromium is installed").
		WithHint("Ask the user to install one, or to set browser in config.json to its program.")
}

func usualPlaces(env proc.Env) (places []string) {
	switch runtime.GOOS {
	case "windows":
		for _, program := range []string{
			`Google\Chrome\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`,
			`Chromium\Application\chrome.exe`,
		} {
			for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				if root := env.Get(folder); root != "" {
					places = append(places, filepath.Join(root, program))
				}
			}
		}
	case "darwin":
		for _, name := range []string{"Google Chrome", "Microsoft Edge", "Chromium"} {
			for _, root := range []string{"/", env.Get("HOME")} {
				places = append(places, filepath.Join(root, "Applications", name+".app", "Contents", "MacOS", name))
			}
		}
	}
	return append(places, "google-chrome", "google-chrome-stable", "microsoft-edge", "chromium", "chromium-browser")
}
