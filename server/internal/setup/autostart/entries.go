//go:build unix

package autostart

import (
	"html"
	"strings"
)

func joinQuoted(command []string, separator string, quote func(string) string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = quote(word)
	}
	return strings.Join(words, separator)
}

// desktopEntry is an XDG autostart entry. Its Exec is unescaped twice: as a
// string, and then as a command line.
func desktopEntry(command []string) string {
	escape := strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", `$`, `\\$`, `%`, `%%`)
	return `[Desktop Entry]
Type=Application
Name=Deskhand
Comment=Lets AI clients work on this computer, with you in charge
Icon=deskhand
Exec=` + joinQuoted(command, " ", func(word string) string { return `"` + escape.Replace(word) + `"` }) + "\n"
}

// systemdUnit is a user service. The colon turns off the expansion of variables.
func systemdUnit(command []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)
	command = append([]string{":" + command[0]}, command[1:]...)
	return `[Unit]
Description=Deskhand

[Service]
ExecStart=` + joinQuoted(command, " ", func(word string) string { return `"` + escape.Replace(word) + `"` }) + `
# Jobs outlive Deskhand.
KillMode=process

[Install]
WantedBy=default.target
`
}

// launchAgent is a launchd property list.
func launchAgent(command []string) string {
	arguments := joinQuoted(command, "", func(word string) string {
		return "<string>" + html.EscapeString(word) + "</string>"
	})
	return `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
	<key>Label</key><string>app.deskhand</string>
	<key>ProgramArguments</key><array>` + arguments + `</array>
	<key>RunAtLoad</key><true/>
	<key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`
}
