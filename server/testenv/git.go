package testenv

import "os"

// IsolateGit keeps the tests' git from reading or running anything of the real user's. Call it in TestMain.
func IsolateGit() {
	if os.Getenv("GIT_AUTHOR_NAME") == "Test" { // this is a helper process, which has what its test gave it
		return
	}
	for name, value := range map[string]string{
		"SHELL":               "/bin/false",
		"GIT_CONFIG_GLOBAL":   os.DevNull,
		"GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME":     "Test",
		"GIT_AUTHOR_EMAIL":    "test@example.com",
		"GIT_COMMITTER_NAME":  "Test",
		"GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		_ = os.Setenv(name, value) // the names are valid
	}
}
