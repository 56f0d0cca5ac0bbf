package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/process/confine"
	"deskhand/server/internal/host/process/confine/helper"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/sandbox/holder"
	"deskhand/server/internal/run/sandbox/network"
)

// machine is what every sandbox shows of this computer.
type machine struct {
	home   string // resolved
	places []helper.Place
	caches []holder.Cache
	// registries are the hosts that the user's own settings fetch packages from.
	registries []string
}

var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store", "/gnu/store", "/snap",
	"/run/current-system", "/home/linuxbrew/.linuxbrew", "/var/lib/dpkg", "/var/lib/rpm", "/var/lib/ca-certificates",
	"/var/cache/fontconfig", "/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm",
}

// findMachine looks at the computer. Nothing in the folders that commands can write to has a say.
func findMachine(env proc.Env, home string, writable []string) machine {
	m := &machine{home: home}
	for _, folder := range systemFolders {
		m.show(folder)
	}
	m.hideSystemSecrets()
	m.addWays()
	m.addNetworkSettings()
	m.addToolchains(env, writable)
	m.addCaches(env)
	m.addSettings(env)
	if program, err := os.Executable(); err == nil { // it runs the verify tools
		m.show(program)
	}
	return *m
}

func (m *machine) show(path string) {
	shown := confine.Show(path, helper.Read)
	if len(shown) == 0 || m.home != "" && fspath.Within(shown[0].Path, m.home) {
		return
	}
	if m.shows(shown[0].Path) {
		shown = shown[1:]
	}
	for _, place := range shown {
		if place.Access != helper.Link || !m.shows(place.Path) {
			m.places = append(m.places, place)
		}
	}
}

func (m *machine) shows(path string) bool {
	return slices.ContainsFunc(m.places, func(place helper.Place) bool {
		return place.Access == helper.Read && fspath.Within(place.Path, path) ||
			place.Access == helper.Link && place.Path == path
	})
}

func (m *machine) hide(path string) {
	m.places = append(m.places, helper.Place{Path: path, Access: helper.Hidden})
}

func (m *machine) copyTo(path string, content []byte) {
	m.places = append(m.places, helper.Place{Path: path, Access: helper.Copy, Content: content})
}

// addWays is for the folders in which programs look for settings that seldom exist.
// Many stop if they are refused there, but not if the file is missing.
func (m *machine) addWays() {
	ways := []string{"/home", "/run", "/var/lib", "/var/cache"}
	for _, name := range []string{".config", ".local/share", ".local/state"} {
		ways = append(ways, filepath.Join(m.home, name))
	}
	for _, path := range ways {
		if resolved, _ := filepath.EvalSymlinks(path); resolved == path {
			m.places = append(m.places, helper.Place{Path: path, Access: helper.Way})
		}
	}
}

// hideSystemSecrets covers what in /etc is not for everyone to read, which root and some groups could.
func (m *machine) hideSystemSecrets() {
	_ = filepath.WalkDir("/etc", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // what cannot be seen from here cannot be read inside
		}
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // it has just gone
		}
		const forEveryone = 0o004
		isCertificate := strings.HasSuffix(path, ".pem") || strings.HasSuffix(path, ".key")
		isSecret := info.Mode()&forEveryone == 0 || !entry.IsDir() && !isCertificate && policy.IsSecret(path)
		if !isSecret {
			return nil
		}
		if file, err := fspath.Open(path); err == nil {
			_ = file.Close()
			m.hide(path)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// addNetworkSettings leads every look-up of a name to the sandbox's own server.
func (m *machine) addNetworkSettings() {
	hostname, _ := os.Hostname()
	for path, content := range map[string]string{
		"/etc/hosts":       "127.0.0.1 localhost " + hostname + "\n::1 localhost ip6-localhost\n",
		"/etc/resolv.conf": "nameserver " + network.NameServer + "\n",
	} {
		if shown := confine.Show(path, helper.Copy); shown != nil {
			m.copyTo(shown[0].Path, []byte(content))
			m.places = append(m.places, shown[1:]...)
		}
	}
}
