package scenarios

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// wantAsks also denies the request, so that the next one is the oldest.
func wantAsks(f *servertest.Fixture, tool string, args servertest.Args) control.Approval {
	f.Fails(fault.ApprovalPending, tool, args)
	return f.Answer(control.Deny)
}

func reading(path string) servertest.Args { return servertest.Args{"path": path} }

func writing(path string) servertest.Args {
	return servertest.Args{"path": path, "content": "x", "mode": "overwrite"}
}

func runGit(t *testing.T, f *servertest.Fixture, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Need(t, "git"),
		append([]string{"-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	command.Dir = f.Workspace
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// dummyKey makes a key that protects nothing.
func dummyKey(t *testing.T) (der []byte, armoured string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testenv.Must(t, err)
	der, err = x509.MarshalPKCS8PrivateKey(key)
	testenv.Must(t, err)
	return der, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func TestBackupsAndVariantsOfSecretsAreSecrets(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	for _, name := range []string{
		".env~", ".env-local", ".dev.vars", ".dev.vars.staging", "terraform.tfstate.backup",
		"terraform.tfstate.1700000000.backup",
		"prod.tfvars.json", "id_rsa_work", "server.key.bak", "AuthKey_X.p8", "service-account.json", "#.npmrc#",
		".npmrc.swp",
		"secrets.yaml.orig", "credentials (1).json", "secrets - Copy.json", "prod.env.2024-01-31",
		"secrets.prod.yaml", "credentials-prod.json", "kubeconfig-prod", ".netrc.local", "prod.env.local", "..env.un~",
		"bare/objects/ab/" + strings.Repeat("c", 38),
	} {
		f.Write(name, "needle")
		wantAsks(f, "read_file", reading(name))
	}
	ordinary := []string{
		".env.example", ".env-sample", "id_rsa.pub", ".envoy.yaml", "environment.bak", "keys.go", "report-2024",
		"secrets.go", "secrets.example.yaml", "chart/templates/secret.yaml", "next.env.js", "objects/ab/cd.png",
	}
	for _, name := range ordinary {
		f.OK("read_file", reading(f.Write(name, "needle")))
	}
	found := f.OK("search_files", servertest.Args{"path": ".", "query": "needle"})
	if found.Field("total") != strconv.Itoa(len(ordinary)) {
		t.Errorf("found:\n%s", found.Text)
	}
}

func TestAPrivateKeyIsKnownByItsContent(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	der, armoured := dummyKey(t)
	for name, content := range map[string]string{
		"deploy":      armoured,
		"gcp.json":    `{"private_key": ` + strconv.Quote(armoured) + `}`,
		"key.bin":     string(der),
		"values.yaml": "key: |\n  " + strings.ReplaceAll(armoured, "\n", "\r\n  "),
		"mail.txt":    "> " + strings.ReplaceAll(armoured, "\n", "\n> "),
		"tls.yaml":    "tls.key: " + base64.StdEncoding.EncodeToString([]byte(armoured)),
		"wg0.conf":    "PrivateKey = " + base64.StdEncoding.EncodeToString(der[:32]),
	} {
		f.Write(name, content)
		wantAsks(f, "read_file", servertest.Args{"path": name, "encoding": "ibm437"})
	}
	f.OK("read_file", reading(f.Write("parse.go", `const header = "-----BEGIN PRIVATE KEY-----"`)))
	if found := f.OK("search_files", servertest.Args{"path": ".", "query": "PRIVATE"}); found.Field("total") != "1" {
		t.Errorf("found:\n%s", found.Text)
	}

	f.Write("keys.go", "package keys\n\nconst Key = `"+armoured+"`\n")
	found := f.Call("find_symbol", servertest.Args{"path": ".", "name": "Key"})
	if strings.Contains(found.Text, "keys.go") || !strings.Contains(found.Head, "Left out 1 file") {
		t.Error(found.Head, found.Text)
	}

	runGit(t, f, "init")
	runGit(t, f, "add", "deploy", "parse.go")
	runGit(t, f, "commit", "-m", "first")
	testenv.Must(t, os.Remove(f.Path("deploy")))
	for _, tool := range []string{"git_diff", "git_show"} {
		if shown := f.OK(tool, nil); strings.Contains(shown.Text, strings.Split(armoured, "\n")[1]) {
			t.Errorf("%s shows the key", tool)
		}
	}
	f.Fails(fault.Denied, "git_show", servertest.Args{"file": "deploy"})
}

func TestAKeynoteFileIsNoKey(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	f.Write("Sales pitch.key", "PK\x03\x04 slides")
	f.Write("server.key", "bytes")
	listed := f.OK("list_directory", reading("."))
	if !strings.Contains(listed.Head, "Sales pitch.key") || strings.Contains(listed.Head, "server.key") {
		t.Error(listed.Head)
	}
	f.OK("move_file", servertest.Args{"source": "Sales pitch.key", "destination": "talks/Sales pitch.key"})
	f.OK("get_file_info", reading("talks/Sales pitch.key"))
}

func TestEveryNameOfAFileCounts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("making a link needs a privilege")
	}
	home := servertest.TempDir(t)
	t.Setenv("HOME", home)
	f := servertest.Start(t, servertest.Options{})
	testenv.Must(t, os.Symlink(f.Write("config/dev.conf", "needle"), f.Path(".env")))
	testenv.Must(t, os.Link(f.Write("api/.env", "needle"), f.Path("notes.txt")))
	testenv.Must(t, os.Symlink(f.Write("bash/rc", ""), filepath.Join(home, ".bashrc")))
	testenv.Must(t, os.Symlink(filepath.Dir(filepath.Dir(f.Write("xdg/fish/config.fish", ""))),
		filepath.Join(home, ".config")))
	for _, name := range []string{".env", "config/dev.conf", "notes.txt"} {
		wantAsks(f, "read_file", reading(name))
	}
	for _, name := range []string{"~/.bashrc", "bash/rc", "xdg/fish/config.fish"} {
		wantAsks(f, "write_file", writing(name))
	}
	f.OK("write_file", writing("xdg/htop/htoprc"))
	if found := f.OK("search_files", servertest.Args{"path": ".", "query": "needle"}); found.Field("total") != "0" {
		t.Errorf("found:\n%s", found.Text)
	}
}

func TestGitsOwnFilesAndHooks(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	f.Write("a.txt", "a")
	runGit(t, f, "init")
	runGit(t, f, "add", "a.txt")
	runGit(t, f, "remote", "add", "origin", "https://me@example.com/a.git")
	f.OK("read_file", reading(".git/config"))
	runGit(t, f, "remote", "set-url", "origin", "https://me:dummy@example.com/a.git")
	wantAsks(f, "read_file", reading(".git/config"))
	objects, _ := filepath.Glob(f.Path(".git/objects/??/*"))
	wantAsks(f, "read_file", servertest.Args{"path": objects[0], "encoding": "ibm437"})

	f.OK("write_file", writing("tools/checks/lint"))
	runGit(t, f, "config", "core.hooksPath", "tools/checks")
	runGit(t, f, "config", "core.fsmonitor", "./watch.sh")
	f.Write("bare/HEAD", "ref: refs/heads/main")
	for _, name := range []string{
		"tools/checks/pre-commit", ".gitlab-ci.yml", ".circleci/config.yml", "Jenkinsfile", "sub/HEAD", "bare/config",
		"bare/hooks/update",
		"watch.sh", ".drone.yaml", "venv/lib/site-packages/a.pth",
	} {
		wantAsks(f, "write_file", writing(name))
	}
	f.OK("write_file", writing("app/config"))
}

func TestEditingAHardLinkedFileAsks(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	testenv.Must(t, os.Link(f.Write("node_modules/a/index.js", "old"), filepath.Join(f.Outside, "store")))
	asked := wantAsks(f, "replace_exact", servertest.Args{
		"path": "node_modules/a/index.js",
		"old":  "old",
		"new":  "other",
	})
	if !strings.Contains(asked.Reasons[0], "hard links") {
		t.Error(asked.Reasons)
	}
}

func TestDenyRulesAsPeopleWriteThem(t *testing.T) {
	home := servertest.TempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	f.Reopen(func() {
		rules := `{"deny_paths": ["/closed", "$HOME/tax", "%USERPROFILE%/bank", "$RECYCLE.BIN"]}`
		testenv.Must(t, os.WriteFile(filepath.Join(f.Home, "config.json"), []byte(rules), 0o600))
	})
	for _, name := range []string{"closed/a", "~/tax/a", "~/bank/a", "x/$RECYCLE.BIN/a"} {
		f.Fails(fault.Denied, "write_file", writing(name))
	}
	f.OK("write_file", writing("src/closed/a"))
}
