package shells

import (
	"path/filepath"

	"deskhand/server/internal/host/process/proc"
)

// Windows takes 32,767 characters, after quoting.
const longestCommand = 30_000

func candidates(shell string, place Place) []string {
	switch shell {
	case powerShell:
		return []string{
			"pwsh", filepath.Join(place.Env.Get("ProgramFiles"), `PowerShell\7\pwsh.exe`),
			proc.SystemProgram(`WindowsPowerShell\v1.0\powershell.exe`),
		}
	case cmd:
		return []string{proc.SystemProgram("cmd.exe")}
	}
	// Git's comes first: the bash.exe that Windows has starts WSL, with other paths and programs.
	if git, ok := place.find("git"); ok {
		return []string{filepath.Join(git, `..\..\bin`, shell), shell}
	}
	return []string{shell}
}
