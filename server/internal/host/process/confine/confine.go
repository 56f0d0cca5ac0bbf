// Package confine runs a program that may reach only what it was given.
//
// On Linux the program gets namespaces of its own (user, mount, process,
// network, IPC), a root that holds only its runtime and its folders, a Landlock
// domain and a filter of system calls. So it sees no other file or Unix socket, no
// other process to signal or read, and no network.
package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/host/process/confine/helper"
	"deskhand/server/internal/host/process/proc"
)

// Limits is what a confined program may reach, beside its runtime and a /tmp of its own.
type Limits struct {
	// Read and Write are absolute paths of folders or files, which must exist.
	Read, Write []string
	// Hide are folders that cannot be opened even if they lie in one of those. What
	// Read and Write name inside them still shows.
	Hide []string
	// Ports are TCP ports of this computer's loopback.
	Ports []uint16
	// Network shares this computer's whole network, loopback included.
	Network bool
}

// Wrap returns a command that runs the given one within limits, with the same
// standard streams. Give it an environment from Env. If its Dir is outside the
// limits, it starts in /tmp. The error says why nothing can be confined here.
func Wrap(command proc.Command, limits Limits) (proc.Command, error) {
	if err := Check(limits); err != nil {
		return proc.Command{}, err
	}
	command.Env = proc.NewEnv([]string{"HOME=/tmp", "TMPDIR=/tmp"}).With(command.Env).List()
	view, err := limits.view(runtimeOf(command))
	if err != nil {
		return proc.Command{}, err
	}
	return underHelper(command, helper.Plan{View: view, Ports: limits.Ports, SharesNetwork: limits.Network})
}

// Join is Wrap for the namespaces behind a door, whose owner knows by the ticket what the command may see.
func Join(command proc.Command, door, ticket string) (proc.Command, error) {
	return underHelper(command, helper.Plan{Door: door, Ticket: ticket})
}

func underHelper(command proc.Command, plan helper.Plan) (proc.Command, error) {
	program, err := os.Executable()
	if err != nil {
		return proc.Command{}, err
	}
	plan.Program = command.Path
	plan.Dir = command.Dir
	plan.Terminal = command.Terminal
	command.Path = program
	command.Args = append([]string{program, helper.Argument}, command.Args...)
	command.Dir = "/"
	command.Env, err = plan.Env(command.Env)
	return command, err
}

func (l Limits) view(runtime []string) (helper.View, error) {
	places := []helper.Place{{Path: "/tmp", Access: helper.Scratch, IsPrivate: true}}
	for _, path := range runtime {
		places = append(places, Show(path, helper.Read)...)
	}
	for _, path := range l.Hide {
		places = append(places, Show(path, helper.Hidden)...)
	}
	for access, paths := range map[helper.Access][]string{helper.Read: l.Read, helper.Write: l.Write} {
		for _, path := range paths {
			shown := Show(path, access)
			if shown == nil {
				return helper.View{}, fault.Errorf(fault.NotFound,
					"%s cannot be opened to the program: it is missing, relative or the root", path)
			}
			places = append(places, shown...)
		}
	}
	return helper.View{Places: places}, nil
}

// Show gives the place that a path leads to, and then the links on the way. It gives none for
// a path that is missing, relative or the root.
func Show(path string, access helper.Access) []helper.Place {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) || resolved == "/" {
		return nil
	}
	return append([]helper.Place{{Path: resolved, Access: access, Optional: true}}, LinksOn(path)...)
}

// LinksOn finds the links that a path passes through. They must hold no loop.
func LinksOn(path string) (links []helper.Place) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		target, err := os.Readlink(path)
		if err != nil {
			continue
		}
		folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
		link := helper.Place{Path: filepath.Join(folder, filepath.Base(path)), Access: helper.Link, Source: target}
		if !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		links = append(append(links, link), LinksOn(target)...)
	}
	return links
}

// Check says why this computer cannot hold a program to such limits, if it cannot.
func Check(limits Limits) error {
	if err := supported(limits); err != nil {
		return fault.Errorf(fault.Unavailable, "a program cannot be confined here: %v", err)
	}
	return nil
}

// Env is the part of an environment that holds no secret and leads to no other program.
func Env(env proc.Env) proc.Env {
	harmless := []string{"PATH", "LANG", "LANGUAGE", "TZ", "PATHEXT", "SYSTEMROOT", "COMSPEC"}
	return proc.NewEnv(slices.DeleteFunc(env.List(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return !slices.Contains(harmless, name) && !strings.HasPrefix(name, "LC_")
	}))
}
