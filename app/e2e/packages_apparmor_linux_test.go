package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/testenv"
)

// armoredSystem is a folder that stands for a system with one of Debian's AppArmors.
// Its parser is the real one, but only notes what it would have asked of the kernel.
type armoredSystem struct {
	t         *testing.T
	root, bin string
}

const (
	debProfile = "etc/apparmor.d/usr.bin.deskhand"
	// notingParser takes the file of notes, the file that makes the kernel refuse, and the real parser.
	notingParser = `#!/bin/sh
for word; do
  case $word in --replace | --remove) [ ! -e %[2]q ] || exit 1; echo "$word" >>%[1]q ;; esac
done
exec %[3]s --skip-kernel-load "$@"
`
)

func newArmoredSystem(t *testing.T, version int) *armoredSystem {
	s := &armoredSystem{t: t, root: t.TempDir(), bin: t.TempDir()}
	inFolder(t, s.root, "mkdir", "-p", "etc", "sys/kernel/security/apparmor")
	inFolder(t, s.root, "cp", "-r", s.useParser(version)+"/etc/apparmor.d", "etc")
	return s
}

// useParser gives the folder into which that AppArmor is unpacked.
func (s *armoredSystem) useParser(version int) string {
	unpacked := setUpAs(fmt.Sprint("apparmor-", version))
	if _, err := os.Stat(unpacked); err != nil {
		testenv.Missing(s.t, unpacked)
	}
	// Debian 13's libraries serve both versions, whatever this system's are.
	libraries := setUpAs("wine-root/usr/lib/x86_64-linux-gnu")
	program := strings.TrimSpace(inFolder(s.t, unpacked, "find", unpacked, "-name", "apparmor_parser", "-type", "f"))
	parser := fmt.Sprintf("%q --library-path %q %q", libraries+"/ld-linux-x86-64.so.2", libraries, program)
	script := fmt.Appendf(nil, notingParser, s.bin+"/notes", s.bin+"/refuse", parser)
	must(s.t, os.WriteFile(filepath.Join(s.bin, "apparmor_parser"), script, 0o755))
	return unpacked
}

func (s *armoredSystem) command(program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(program, arguments...)
	cmd.Env = append(os.Environ(), "DPKG_ROOT="+s.root, "PATH="+s.bin+":"+os.Getenv("PATH"))
	return cmd
}

func (s *armoredSystem) run(program string, arguments ...string) string {
	s.t.Helper()
	output, err := s.command(program, arguments...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s %v: %v\n%s", program, arguments, err, output)
	}
	return string(output)
}

func (s *armoredSystem) dpkg(arguments ...string) string {
	s.t.Helper()
	return s.run("dpkg", append(dpkgInto(s.root), arguments...)...)
}

// want checks whether a profile is there, and all that the kernel has been asked so far.
func (s *armoredSystem) want(profile string, isThere bool, asked string) {
	s.t.Helper()
	_, err := os.Stat(filepath.Join(s.root, profile))
	notes, _ := os.ReadFile(filepath.Join(s.bin, "notes")) // there may be none
	if got := strings.Join(strings.Fields(string(notes)), " "); got != asked || (err == nil) != isThere {
		s.t.Fatalf("the kernel got %q, want %q; %s is there: %t", got, asked, profile, err == nil)
	}
}

// wantGrant has the parser say what it has understood.
func (s *armoredSystem) wantGrant(profile, program string) {
	s.t.Helper()
	parser := filepath.Join(s.bin, "apparmor_parser")
	path := filepath.Join(s.root, profile)
	understood := s.run(parser, "--base", filepath.Dir(path), "--skip-cache", "--debug", path)
	testenv.WantIn(s.t, understood, "userns,", "Mode: unconfined")
	testenv.WantIn(s.t, s.run("cat", path), `"`+program+`"`)
}

func testAppArmor(t *testing.T, deb string) {
	t.Run("is loaded, kept in an upgrade, and unloaded", func(t *testing.T) {
		s := newArmoredSystem(t, 4)
		s.dpkg("--install", deb)
		s.wantGrant(debProfile, "/usr/bin/deskhand")
		s.dpkg("--install", deb)
		s.want(debProfile, true, "--replace --replace")
		s.dpkg("--remove", "deskhand")
		s.want(debProfile, false, "--replace --replace --remove")
	})
	t.Run("is left out until AppArmor 4 comes", func(t *testing.T) {
		s := newArmoredSystem(t, 3)
		s.dpkg("--install", deb)
		s.want(debProfile, false, "")
		s.dpkg("--install", packageOfABI(t, s.useParser(4), deb))
		s.want(debProfile, true, "--replace")
	})
	t.Run("waits where AppArmor is off", func(t *testing.T) {
		s := newArmoredSystem(t, 4)
		must(t, os.RemoveAll(filepath.Join(s.root, "sys")))
		s.dpkg("--install", deb)
		s.want(debProfile, true, "")
		s.dpkg("--purge", "deskhand")
		s.want(debProfile, false, "")
	})
	t.Run("stops nothing where the kernel refuses", func(t *testing.T) {
		s := newArmoredSystem(t, 4)
		must(t, os.WriteFile(filepath.Join(s.bin, "refuse"), nil, 0o644))
		testenv.WantIn(t, s.dpkg("--install", deb), "profile is not loaded")
		s.dpkg("--remove", "deskhand")
		s.want(debProfile, false, "")
	})
}

// packageOfABI holds the file that AppArmor 4 adds, without the scripts of the real package, which load profiles.
// It also provides what deb depends on, since dpkg holds back a trigger until that is there.
func packageOfABI(t *testing.T, unpacked, deb string) string {
	const abi = "/etc/apparmor.d/abi/4.0"
	dir := t.TempDir()
	control := "Package: apparmor\nVersion: 4\nArchitecture: amd64\nMaintainer: Test\nDescription: test\nProvides: " +
		strings.ReplaceAll(inFolder(t, dir, "dpkg-deb", "--field", deb, "Depends"), ">=", "=")
	inFolder(t, dir, "install", "-D", "-m644", unpacked+abi, "files"+abi)
	inFolder(t, dir, "install", "-d", "files/DEBIAN")
	must(t, os.WriteFile(filepath.Join(dir, "files/DEBIAN/control"), []byte(control), 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "files/DEBIAN/conffiles"), []byte(abi+"\n"), 0o644))
	inFolder(t, dir, "dpkg-deb", "--root-owner-group", "--build", "files", "apparmor.deb")
	return filepath.Join(dir, "apparmor.deb")
}

// wantProfileByHand does what the manual tells someone with an archive to do.
func wantProfileByHand(t *testing.T, script string) {
	const program, profile = "/home/ada/my apps/deskhand", "etc/apparmor.d/home.ada.my.apps.deskhand"
	s := newArmoredSystem(t, 4)
	inFolder(t, s.root, "install", "-D", "/dev/null", "."+program)
	inFolder(t, s.root, "install", "-D", "/dev/null", "home/*/deskhand")
	must(t, os.Symlink("my apps/deskhand", filepath.Join(s.root, "home/ada/link")))
	for _, wrong := range []string{"/home/*/deskhand", "/home/ada/missing"} {
		if s.command(script, "add", wrong).Run() == nil {
			t.Errorf("%s got a profile", wrong)
		}
	}
	s.run(script, "add", "/home/ada/link")
	s.wantGrant(profile, program)
	s.run(script, "remove", program)
	s.want(profile, false, "--replace --remove")
}
