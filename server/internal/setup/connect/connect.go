package connect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"deskhand/server/control"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/host/fs/fspath"
)

// Service connects apps. Each has the token that is named by its id.
type Service struct {
	Tokens *access.Tokens
	// Revoke shuts a client out, with all that goes with that.
	Revoke func(ctx context.Context, name string) (control.Token, error)
	// URL is that of the MCP endpoint.
	URL func() (string, error)
	// Program and BridgeEnv start the stdio bridge.
	Program   string
	BridgeEnv map[string]string
	// Backups is the folder for copies of the configs.
	Backups string

	editing sync.Mutex
}

// List describes every app.
func (s *Service) List(m Machine) []control.App {
	views := make([]control.App, len(apps))
	for i, a := range apps {
		views[i], _, _ = s.inspect(a, m) // the view tells of an error
	}
	return views
}

func (s *Service) inspect(a app, m Machine) (control.App, *configFile, error) {
	path, folder := a.locate(m)
	token, _ := s.Tokens.Get(a.id) // it may have none
	view := control.App{
		ID:          a.id,
		Name:        a.name,
		Installed:   exists(path) || exists(folder),
		Connection:  control.NotConnected,
		Transport:   control.HTTP,
		ConfigPath:  path,
		RestartNote: a.restart,
		LastSeen:    token.LastSeen,
	}
	if !view.Installed && a.program != "" {
		_, view.Installed = m.Env.Find(a.program, "")
	}
	if a.entry == nil {
		view.Transport = control.Stdio
	}
	file, err := readConfig(path, a.format)
	switch {
	case err != nil:
		view.Connection = control.Unreadable
		view.Problem = err.Error()
	case file.present:
		view.Connection = control.Connected
		view.Problem = s.whyOutdated(a, file.entry)
		if view.Problem != "" {
			view.Connection = control.Outdated
		}
	}
	return view, file, err
}

// whyOutdated says why an entry is not the one that Connect would write.
func (s *Service) whyOutdated(a app, current entry) string {
	_, secret := current.headers()
	wanted, err := s.entryFor(a, current, secret)
	token, missing := s.Tokens.Get(a.id)
	switch {
	case err != nil:
		return err.Error()
	case missing == nil && access.Usable(token) != nil:
		return access.Usable(token).Error()
	case wanted.Command != current.Command && a.entry == nil:
		return "its entry does not start this copy of Deskhand"
	case wanted.address() != current.address():
		return "its entry does not have the address " + wanted.address()
	case a.entry != nil && !s.Tokens.Holds(a.id, secret):
		return "its entry does not have the token of " + a.id
	case !wanted.equal(current):
		return "its entry is not as Deskhand writes it"
	}
	return ""
}

func (e entry) address() string { return cmp.Or(e.URL, e.HTTPURL, e.ServerURL) }

// entryFor keeps the headers and variables that the user has added to current.
func (s *Service) entryFor(a app, current entry, secret string) (entry, error) {
	if a.entry == nil {
		env := map[string]string{}
		maps.Copy(env, current.Env)
		delete(env, "DESKHAND_HOME")
		maps.Copy(env, s.BridgeEnv)
		return entry{Command: s.Program, Args: []string{"stdio", "--client", a.id}, Env: env}, nil
	}
	url, err := s.URL()
	headers, _ := current.headers()
	headers["Authorization"] = "Bearer " + secret
	return a.entry(url, headers), err
}

// Entry shows what Connect would add.
func (s *Service) Entry(id string, m Machine) (control.AppEntry, error) {
	a, err := appNamed(id)
	if err != nil {
		return control.AppEntry{}, err
	}
	wanted, err := s.entryFor(a, entry{}, "YOUR_TOKEN")
	if err != nil {
		return control.AppEntry{}, err
	}
	path, _ := a.locate(m)
	text, err := a.format.put("", wanted)
	return control.AppEntry{ConfigPath: path, Text: text}, err
}

// change makes an edit, which fills in what it did, and describes the app after it.
func (s *Service) change(
	id string,
	m Machine,
	edit func(app, *configFile, *control.AppChange) error,
) (change control.AppChange, _ error) {
	a, err := appNamed(id)
	if err != nil {
		return change, err
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	var file *configFile
	if change.App, file, err = s.inspect(a, m); err != nil {
		return change, err
	}
	if err := edit(a, file, &change); err != nil {
		return change, err
	}
	change.App, _, err = s.inspect(a, m)
	return change, err
}

// Connect adds the entry, or mends it. A token that works is kept, and one
// that is replaced keeps its limits, even if it had another name.
func (s *Service) Connect(ctx context.Context, id string, m Machine) (control.AppChange, error) {
	return s.change(id, m, func(a app, file *configFile, change *control.AppChange) error {
		change.Changed = change.Connection != control.Connected
		if !change.Changed {
			return nil
		}
		change.Notes = notesOn(a, file, change.App)
		write := func(secret string) error {
			wanted, err := s.entryFor(a, file.entry, secret)
			if err != nil {
				return err
			}
			content, err := file.with(wanted)
			if err == nil {
				change.Backup, err = file.save(ctx, content, a.entry != nil, filepath.Join(s.Backups, a.id))
			}
			return err
		}
		old, missing := s.Tokens.Get(a.id)
		usable := missing == nil && access.Usable(old) == nil
		other, hasOther := s.otherClient(a, file.entry)
		if hasOther {
			whose := "its own"
			if missing != nil {
				whose = "the same"
			}
			change.Notes = append(change.Notes,
				fmt.Sprintf("It came as the client %s, whose token still works. It is now %s, with %s limits.",
					other.Name, a.id, whose))
		}
		_, secret := file.entry.headers()
		if usable && (a.entry == nil || s.Tokens.Holds(a.id, secret)) {
			return write(secret)
		}
		if usable {
			change.Notes = append(change.Notes,
				fmt.Sprintf("The earlier token of %s no longer works. Its limits and grants stay.", a.id))
		}
		limits := control.TokenLimits{Permissions: control.Permissions}
		if hasOther && missing != nil {
			limits = other.TokenLimits
		}
		return s.Tokens.Reissue(ctx, a.id, limits, write)
	})
}

// otherClient finds the client that an entry signs in as, if that is not the app's own.
func (s *Service) otherClient(a app, current entry) (control.Token, bool) {
	_, secret := current.headers()
	var bridged string
	if slices.Contains(current.Args, "stdio") {
		// Joined like this, "--client NAME" and "--client=NAME" read the same.
		joined := strings.Join(current.Args, "=") + "="
		if _, after, named := strings.Cut(joined, "=--client="); named {
			bridged, _, _ = strings.Cut(after, "=")
		}
	}
	for _, token := range s.Tokens.List() {
		if token.Name != a.id && access.Usable(token) == nil &&
			(token.Name == bridged || s.Tokens.Holds(token.Name, secret)) {
			return token, true
		}
	}
	return control.Token{}, false
}

func notesOn(a app, file *configFile, view control.App) (notes []string) {
	if !view.Installed {
		notes = append(notes, a.name+" was not found on this computer. The config is ready for it.")
	}
	if a.entry != nil && file.shared() {
		notes = append(notes, "The file now holds a token, so only you may read it.")
	}
	home, err := fspath.ResolveTyped(filepath.Dir(view.ConfigPath))
	if err == nil && a.entry != nil && !fspath.Within(home, file.path) {
		notes = append(notes,
			fmt.Sprintf("The config is a link, so the token is in %s. Keep that out of version control.", file.path))
	}
	return notes
}

// Disconnect removes the entry and revokes the token, which may outlive its entry.
func (s *Service) Disconnect(ctx context.Context, id string, m Machine) (control.AppChange, error) {
	return s.change(id, m, func(a app, file *configFile, change *control.AppChange) error {
		change.Changed = file.present
		if file.present {
			backups := filepath.Join(s.Backups, a.id)
			content, err := file.without(backups)
			if err != nil {
				return err
			}
			if change.Backup, err = file.save(ctx, content, false, backups); err != nil {
				return err
			}
		}
		if other, found := s.otherClient(a, file.entry); found {
			change.Notes = append(change.Notes,
				fmt.Sprintf("It came as the client %s, whose token works until `deskhand token revoke %[1]s`.",
					other.Name))
		}
		if token, missing := s.Tokens.Get(a.id); missing == nil && token.RevokedAt.IsZero() {
			change.Notes = append(change.Notes, "The token of "+a.id+" is revoked.")
			_, err := s.Revoke(ctx, a.id)
			return err
		}
		return nil
	})
}
