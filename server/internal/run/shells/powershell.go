package shells

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	// Output is UTF-8 without a BOM and without progress bars.
	powerShellPrelude = `try{[Console]::OutputEncoding=$OutputEncoding=New-Object Text.UTF8Encoding $false}catch{};` +
		`$ProgressPreference='SilentlyContinue';`
	// PowerShell by itself turns every failing program's exit code into 1.
	powerShellEpilogue = "\n\nif(-not $?){if($LASTEXITCODE){exit $LASTEXITCODE};exit 1}"
)

var (
	mustComeFirst   = regexp.MustCompile(`(?i)^(?:\s|#.*\n)*(?:using\s|param\s*\(|\[CmdletBinding)`)
	commandPosition = regexp.MustCompile(`(?:^|[\n;|&({=])\s*([A-Za-z][\w-]*)`)
)

func (p Place) powerShellScript(text string) string {
	if mustComeFirst.MatchString(text) {
		return text + powerShellEpilogue
	}
	return powerShellPrelude + p.shimAliases(text) + "\n" + text + powerShellEpilogue
}

// shimAliases points names such as pnpm at their .cmd shim. PowerShell would
// choose the .ps1 beside it, which fails where scripts are disabled.
func (p Place) shimAliases(text string) string {
	const mostNames = 64
	var aliases strings.Builder
	seen := map[string]bool{}
	for _, match := range commandPosition.FindAllStringSubmatch(text, -1) {
		name := strings.ToLower(match[1])
		if seen[name] || len(seen) == mostNames {
			continue
		}
		seen[name] = true
		if shim, ok := p.find(name + ".cmd"); ok {
			if _, err := os.Stat(filepath.Join(filepath.Dir(shim), name+".ps1")); err == nil {
				aliases.WriteString("Set-Alias " + name + " " + name + ".cmd -ErrorAction Ignore;")
			}
		}
	}
	return aliases.String()
}
