package system

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"deskhand/server/fault"
)

// Each prints a name and a version a line.
var packageManagers = []struct {
	name    string
	command []string
}{
	{"dpkg", []string{"dpkg-query", "--show", `--showformat=${Package} ${Version} ${db:Status-Status}\n`}},
	{"rpm", []string{"rpm", "--query", "--all", `--queryformat=%{NAME} %{VERSION}-%{RELEASE}\n`}},
	{"pacman", []string{"pacman", "--query"}},
	{"flatpak", []string{"flatpak", "list", "--app", "--columns=application,version"}},
	{"snap", []string{"snap", "list"}},
}

func installed(ctx context.Context) ([]software, error) {
	var all []software
	for _, manager := range packageManagers {
		rows, _ := outputWords(ctx, manager.command[0], manager.command[1:]...) // most are not installed
		for _, words := range rows {
			words = append(words, "", "")
			removed := manager.name == "dpkg" && words[2] != "installed"
			heading := words[1] == "Version"
			if !removed && !heading {
				all = append(all, software{Name: words[0], Version: words[1], Source: manager.name})
			}
		}
	}
	if len(all) == 0 {
		return nil, cmp.Or[error](ctx.Err(),
			fault.Errorf(fault.Unavailable, "none of dpkg, rpm, pacman, flatpak and snap knows of any package"))
	}
	return all, nil
}

func services(ctx context.Context) ([]service, error) {
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return initScripts(), nil
	}
	rows, err := outputWords(ctx, "systemctl", "list-units", "--type=service", "--all", "--plain", "--full",
		"--no-legend", "--no-pager")
	return units(rows), err
}

func units(rows [][]string) (all []service) {
	const unit, load, sub, description = 0, 1, 3, 4
	for _, words := range rows {
		if len(words) >= description && words[load] != "not-found" {
			all = append(all, service{
				Name:        strings.TrimSuffix(words[unit], ".service"),
				State:       strings.Replace(words[sub], "dead", "stopped", 1),
				Description: strings.Join(words[description:], " "),
			})
		}
	}
	return all
}

// initScripts lists what a system without systemd has. Only running a script would tell its state.
func initScripts() (all []service) {
	for _, script := range orZero(filepath.Glob("/etc/init.d/*")) {
		all = append(all, service{Name: filepath.Base(script), State: "unknown"})
	}
	return all
}
