package e2e

import (
	"debug/pe"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tc-hib/winres"

	"deskhand/server/control"
	"deskhand/server/testenv"
)

// TestPackages builds the last commit in clones, and uses what comes out.
func TestPackages(t *testing.T) {
	flavours := os.Getenv("DESKHAND_TEST_PACKAGES")
	if flavours == "" {
		t.Skip("`make test-packages` runs this")
	}
	source := clone(t, "../..")
	dist := t.TempDir()
	inFolder(t, source, "make", "package", "PACKAGES="+flavours, "DIST="+dist)
	inFolder(t, dist, "sha256sum", "--check", "--strict", "SHA256SUMS.txt")

	t.Run("a second build is identical", func(t *testing.T) {
		again := t.TempDir()
		inFolder(t, clone(t, source), "sh", "-c", `umask 077; TZ=Asia/Tokyo make package PACKAGES="$0" DIST="$1"`,
			flavours, again)
		inFolder(t, dist, "diff", "--recursive", ".", again)
	})
	t.Run("deb", func(t *testing.T) { testDeb(t, only(t, dist, "*.deb")) })
	t.Run("AppArmor", func(t *testing.T) { testAppArmor(t, only(t, dist, "*.deb")) })
	t.Run("tarballs", func(t *testing.T) {
		tarballs, _ := filepath.Glob(filepath.Join(dist, "*linux-amd64.tar.gz"))
		for _, tarball := range tarballs {
			prefix := t.TempDir()
			inFolder(t, prefix, "tar", "--strip-components=1", "-xf", tarball)
			program := strings.TrimSpace(inFolder(t, prefix, "find", prefix, "-name", "deskhand", "-type", "f",
				"-executable"))
			wantEdit(t, installOf(t, []string{program}, filepath.Clean, nil), "serve")
			script := strings.TrimSpace(inFolder(t, prefix, "find", prefix, "-name", "apparmor.sh"))
			wantProfileByHand(t, script)
		}
	})
	t.Run("installer", func(t *testing.T) { testInstaller(t, only(t, dist, "*-setup.exe")) })
	t.Run("signing", func(t *testing.T) { testSigning(t, source) })
	t.Run("make install", func(t *testing.T) {
		prefix := filepath.Join(t.TempDir(), "my apps")
		inFolder(t, source, "make", "install", "PREFIX="+prefix)
		must(t, os.RemoveAll(filepath.Join(source, "bin")))
		wantInstalled(t, prefix)
		inFolder(t, source, "make", "uninstall", "PREFIX="+prefix)
		if left := inFolder(t, prefix, "find", "-type", "f"); left != "" {
			t.Errorf("uninstall left %s", left)
		}
	})
}

func inFolder(t *testing.T, dir, program string, arguments ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Need(t, program), arguments...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "MAKEFLAGS=")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, arguments, err, output)
	}
	return string(output)
}

func clone(t *testing.T, from string) string {
	dir := t.TempDir()
	inFolder(t, from, "git", "clone", "--quiet", ".", dir)
	return dir
}

func only(t *testing.T, dir, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(found) != 1 {
		t.Fatalf("%s matches %v in %s", pattern, found, dir)
	}
	return found[0]
}

// wantEdit does the main job: an MCP client edits a file.
func wantEdit(t *testing.T, in *install, arguments ...string) {
	t.Helper()
	in.write("notes.txt", "colour: red\n")
	in.start(arguments...)
	in.agentOverStdio("agent").
		call("replace_exact", args{"path": in.path("notes.txt"), "old": "red", "new": "blue"}).wantOK(t)
	in.wantFile("notes.txt", "colour: blue\n")
}

func wantInstalled(t *testing.T, prefix string) {
	inFolder(t, prefix, "desktop-file-validate", "share/applications/deskhand.desktop")
	d := newDesktop(t)
	wantEdit(t, installOf(t, []string{filepath.Join(prefix, "bin/deskhand")}, filepath.Clean, d.env))
	d.awaitTrayStatus("Running")
}

// dpkgInto has dpkg treat a folder as the system. The package's scripts run outside it, and are told of it.
func dpkgInto(root string) []string {
	return []string{"--root=" + root, "--log=/dev/null", "--force-depends,not-root,bad-path,script-chrootless"}
}

func testDeb(t *testing.T, deb string) {
	root := t.TempDir()
	// all that it depends on exists
	inFolder(t, root, "apt-get", "install", "--simulate", "--no-install-recommends", deb)
	inFolder(t, root, "dpkg", append(dpkgInto(root), "--install", deb)...)
	notices, err := os.ReadFile(filepath.Join(root, "usr/share/doc/deskhand/THIRD-PARTY-NOTICES.txt"))
	if err != nil || !strings.Contains(string(notices), "fyne.io/fyne/v2") {
		t.Errorf("the notices lack Fyne: %v", err)
	}
	wantInstalled(t, filepath.Join(root, "usr"))
}

func testInstaller(t *testing.T, setup string) {
	d := newDesktop(t)
	in := d.installUnderWine(setup)
	wine := in.program[0]
	registry := func(arguments ...string) string {
		// it fails where there is no such key
		output, _ := d.command(wine, append([]string{"reg"}, arguments...)...).Output()
		return string(output)
	}
	const environment, run = `HKCU\Environment`, `HKCU\Software\Microsoft\Windows\CurrentVersion\Run`
	registry("add", environment, "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", `%USERPROFILE%\bin`, "/f")
	in.run("/S")
	index := slices.IndexFunc(d.env, func(entry string) bool { return strings.HasPrefix(entry, "WINEPREFIX=") })
	prefix := strings.TrimPrefix(d.env[index], "WINEPREFIX=")
	folder := only(t, prefix, "drive_c/users/*/AppData/Local/Programs/Deskhand")
	shortcut := only(t, prefix, "drive_c/users/*/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Deskhand.lnk")
	if path := registry("query", environment); !strings.Contains(path, `%USERPROFILE%\bin;C:\users`) {
		t.Errorf("PATH is not the old one and the program's folder: %s", path)
	}
	wantResources(t, filepath.Join(folder, "deskhand.exe"), pe.IMAGE_SUBSYSTEM_WINDOWS_CUI)
	wantResources(t, filepath.Join(folder, "deskhandw.exe"), pe.IMAGE_SUBSYSTEM_WINDOWS_GUI)

	in.program[1] = filepath.Join(folder, "deskhandw.exe")
	app := in.launch()
	in.program[1] = filepath.Join(folder, "deskhand.exe")
	if !in.awaitState(control.StateRunning).GUI {
		t.Error("the installed app has no GUI")
	}
	agent := in.agentOverStdio("agent")
	agent.call("write_file", args{"path": in.path("a"), "content": "installed"}).wantOK(t)
	in.wantFile("a", "installed")
	in.run("autostart", "on")
	if entry := registry("query", run); !strings.Contains(entry, "deskhandw.exe autostart run") {
		t.Errorf("nothing starts at login: %s", entry)
	}

	// An upgrade ends the app, and gets past the bridge, which goes on.
	installed := in.program[1]
	in.program[1] = setup
	in.run("/S")
	app.wantExit(t, 0)
	in.program[1] = installed
	in.configure(freePorts)
	in.run("workspace", "add", in.spell(in.workspace))
	// As at login: with no console, and none of this test's handles.
	login := d.command(wine, "start", in.spell(filepath.Join(folder, "deskhandw.exe")), "autostart", "run", "--home",
		in.spell(in.home))
	must(t, login.Run())
	in.awaitState(control.StateRunning)
	agent.call("read_file", args{"path": in.path("a")}).wantOK(t)

	in.program[1] = filepath.Join(folder, "uninstall.exe")
	in.run("/S")
	in.program[1] = installed
	eventually(t, "it is uninstalled", func() bool {
		left, _ := filepath.Glob(filepath.Join(folder, "*.exe"))
		return len(left) == 0
	})
	if _, err := os.Stat(shortcut); err == nil {
		t.Error("the shortcut is left")
	}
	left := registry("query", run) + registry("query", environment)
	if strings.Contains(left, "Deskhand") || !strings.Contains(left, `%USERPROFILE%\bin`) {
		t.Errorf("the registry is not as it was: %s", left)
	}
}

func wantResources(t *testing.T, program string, subsystem uint16) {
	t.Helper()
	file, err := os.Open(program)
	must(t, err)
	defer file.Close()
	image, err := pe.NewFile(file)
	must(t, err)
	if got := image.OptionalHeader.(*pe.OptionalHeader64).Subsystem; got != subsystem {
		t.Errorf("%s has the subsystem %d, want %d", program, got, subsystem)
	}
	resources, err := winres.LoadFromEXE(file)
	must(t, err)
	held := map[winres.Identifier]string{}
	resources.Walk(func(kind, _ winres.Identifier, _ uint16, data []byte) bool {
		held[kind] += string(data)
		return true
	})
	if held[winres.RT_GROUP_ICON] == "" || held[winres.RT_VERSION] == "" ||
		!strings.Contains(held[winres.RT_MANIFEST], "permonitorv2") {
		t.Errorf("%s lacks its icon, its version or its DPI manifest", program)
	}
}

func testSigning(t *testing.T, source string) {
	dir := t.TempDir()
	inFolder(t, dir, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=Deskhand test",
		"-addext", "extendedKeyUsage=codeSigning", "-keyout", "key.pem", "-out", "cert.pem")
	inFolder(t, dir, "openssl", "pkcs12", "-export", "-inkey", "key.pem", "-in", "cert.pem", "-passout",
		"pass:two words", "-out", "cert.p12")
	inFolder(t, source, "env", "DESKHAND_SIGN_CERT="+filepath.Join(dir, "cert.p12"), "DESKHAND_SIGN_PASSWORD=two words",
		"make", "package", "PACKAGES=windows-amd64", "DIST="+dir)
	inFolder(t, dir, "unzip", "-j", only(t, dir, "*.zip"))
	for _, program := range []string{"deskhand.exe", "deskhandw.exe", only(t, dir, "*-setup.exe")} {
		inFolder(t, dir, "osslsigncode", "verify", "-CAfile", "cert.pem", "-in", program)
	}
}
