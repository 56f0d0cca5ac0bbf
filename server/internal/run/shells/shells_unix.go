//go:build unix

package shells

// Linux takes 128 KiB in one argument.
const longestCommand = 128_000

func candidates(shell string, _ Place) []string {
	switch shell {
	case powerShell:
		return []string{"pwsh"}
	case cmd:
		return nil
	}
	return []string{shell, "/bin/" + shell}
}
