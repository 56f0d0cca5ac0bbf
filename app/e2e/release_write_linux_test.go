package e2e

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"deskhand/server/control"
	"deskhand/server/testenv/standin"
)

// manifest lies beside a release's state folder and workspace. It holds what
// the release gave to its clients. The secrets open nothing but that folder.
type manifest struct {
	Root      string    `json:"root"`
	WrittenAt time.Time `json:"written_at"`

	AgentSecret   string `json:"agent_secret"`
	ReaderSecret  string `json:"reader_secret"`
	RevokedSecret string `json:"revoked_secret"`
	PanelKey      string `json:"panel_key"`
	HookSecret    string `json:"hook_secret"`

	SmallEdit string `json:"small_edit"`
	LargeEdit string `json:"large_edit"`
	Move      string `json:"move"`
	Delete    string `json:"delete"`
	Command   string `json:"command"`

	EndedJob            string `json:"ended_job"`
	UnfinishedJob       string `json:"unfinished_job"`
	UnfinishedOperation string `json:"unfinished_operation"`
	EndedWorkflow       string `json:"ended_workflow"`
	HeldWorkflow        string `json:"held_workflow"`
	Rule                string `json:"rule"`
}

const (
	manifestName   = "manifest.json"
	upstreamSecret = "dummy-secret-of-an-upstream-server"
	releaseNote    = "Prices are kept in cents."
	firstText      = "as it was at first\n"
	laterText      = "overwritten\n"
)

// greeting runs outside the sandbox, so it needs a grant.
var greeting = args{"executable": "./greet", "args": []string{"warmly", "you"}, "sandbox": false}

// largeText is too large for a before-image in the database.
var largeText = strings.Repeat(firstText, 20_000)

// installAt is an install in a folder that the caller chooses, with a stand-in
// for its upstream server. The config names that by variables, so its approval
// holds wherever the folder and the test program lie.
func installAt(t *testing.T, root string) *install {
	t.Helper()
	folder := standin.Folder(t.TempDir())
	must(t, folder.Offer(standin.Tool("env", "Shows its variables.", true), standin.Tool("echo", "Repeats.", true)))
	in := newInstall(t, "DESKHAND_KEYRING=file", "STAND_IN="+folder.Entry("").Command,
		"STAND_IN_FOLDER="+string(folder))
	in.home = filepath.Join(root, "state")
	in.workspace = filepath.Join(root, "project")
	in.env = append(in.env, "DESKHAND_HOME="+in.home)
	return in
}

// TestWriteRelease adds a release to testdata/releases. docs/architecture.md says how to run it.
func TestWriteRelease(t *testing.T) {
	name := os.Getenv("DESKHAND_WRITE_RELEASE")
	if name == "" {
		t.Skip("DESKHAND_WRITE_RELEASE names the release")
	}
	const root = "/tmp/deskhand-release" // it tells nothing about the computer
	must(t, os.Mkdir(root, 0o700))
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })
	writeRelease(t, root, filepath.Join("testdata", "releases", name+".zip"))
}

// writeRelease has the program under test fill a state folder in root, and packs it.
func writeRelease(t *testing.T, root, archive string) {
	in := installAt(t, root)
	m := &manifest{Root: root, WrittenAt: time.Now().UTC()}
	for _, name := range []string{"small", "moved", "folder/deleted", "by-command", "gone-by-command", "by-job",
		"gone-by-job", "by-workflow", "by-rule", "by-grant"} {
		in.write(name, firstText)
	}
	in.write("large", largeText)
	in.write("greet", "#!/bin/sh\necho hello \"$2\"\n")
	must(t, os.Chmod(in.path("greet"), 0o755))

	m.writeAccess(in)
	in.launchFresh("serve", "--profile", "full")
	agent := in.connect(m.AgentSecret)
	m.writeAutomation(in, agent)
	m.writeHistory(in, agent)
	agent.ok("memory_update", args{"section": "decisions", "items": []string{releaseNote}})
	m.writeJobs(in, agent)

	must(t, os.WriteFile(filepath.Join(root, manifestName), control.Encode(m), 0o600))
	must(t, os.RemoveAll(filepath.Join(in.home, "logs")))
	pack(t, root, archive)
}

func (m *manifest) writeAccess(in *install) {
	create := func(arguments ...string) string {
		return query[control.Token](in, append([]string{"token", "create", "--name"}, arguments...)...).Secret
	}
	in.run("workspace", "add", in.workspace)
	m.AgentSecret = create("agent")
	m.ReaderSecret = create("reader", "--permissions", "read", "--expires", "30d")
	m.RevokedSecret = create("revoked")
	in.run("token", "revoke", "revoked")
	m.PanelKey = query[control.PanelKey](in, "panel", "key").Key
	in.run("upstream", "add", "up", "--env", "API_TOKEN="+upstreamSecret,
		"--", "${env:STAND_IN}", "--stand-in", "${env:STAND_IN_FOLDER}")
	in.run("upstream", "approve", "up", "env")
}

// allowed makes a call that asks, and allows it with the flags of `approvals allow`.
func (in *install) allowed(agent caller, tool string, arguments args, flags ...string) answer {
	in.t.Helper()
	var got answer
	failure := make(chan error, 1)
	go func() {
		var err error
		got, err = agent.try(tool, arguments)
		failure <- err
	}()
	in.run(append([]string{"approvals", "allow", in.awaitApprovals(1)[0].ID}, flags...)...)
	must(in.t, <-failure)
	got.wantOK(in.t)
	return got
}

func oneStep(tool string, arguments args) args {
	return args{"name": "one step", "steps": []args{{"name": "only", "tool": tool, "args": arguments}}}
}

func (m *manifest) writeAutomation(in *install, agent caller) {
	editing := oneStep("write_file", overwriting("by-workflow", laterText))
	ended := agent.workflow("workflow_start", args{"definition": editing})
	m.EndedWorkflow = agent.workflowAtRest(ended.ID).ID
	held := oneStep("write_file", args{"path": "by-held-workflow", "content": firstText})
	m.HeldWorkflow = agent.workflow("workflow_start", args{"definition": held, "hold": true}).ID

	// Its step would ask, but for the approval that is stored with the rule.
	copying := oneStep("copy_file", args{"source": "by-rule", "destination": filepath.Join(m.Root, "copied-by-rule")})
	proposal := args{"name": "hook", "trigger": args{"type": "webhook"}, "definition": copying}
	rule := dataOf[madeRule](in.t, in.allowed(agent, "automation_create", proposal))
	m.Rule, m.HookSecret = rule.ID, rule.Secret
}

// madeRule is the data of automation_create.
type madeRule struct {
	ID     string `json:"rule_id"`
	Secret string `json:"webhook_secret"`
}

func (m *manifest) writeHistory(in *install, agent caller) {
	m.SmallEdit = agent.ok("write_file", overwriting("small", laterText)).Data.OperationID
	m.LargeEdit = agent.ok("write_file", overwriting("large", laterText)).Data.OperationID
	m.Move = agent.ok("move_file", args{"source": "moved", "destination": "moved-here"}).Data.OperationID
	m.Delete = in.allowed(agent, "delete_file", args{"path": "folder", "recursive": true}, "--always").Data.OperationID
	in.allowed(agent, "run_process", greeting, "--always")
	const command = "echo changed > by-command; rm gone-by-command; echo new > made-by-command"
	m.Command = agent.ok("run_shell", args{"command": command}).Data.OperationID
}

// writeJobs ends as a shutdown would, with a job still at work.
func (m *manifest) writeJobs(in *install, agent caller) {
	m.EndedJob = agent.ok("submit_job", args{"command": "echo finished"}).Data.JobID
	agent.ok("job_wait", args{"job_id": m.EndedJob})
	const command = "echo changed > by-job; rm gone-by-job; echo working; exec sleep 600"
	unfinished := agent.ok("submit_job", args{"command": command}).Data
	m.UnfinishedJob, m.UnfinishedOperation = unfinished.JobID, unfinished.OperationID
	agent.ok("job_wait", args{"job_id": m.UnfinishedJob, "until": "working"})

	job, err := ps.NewProcess(int32(query[[]control.Job](in, "jobs", "list")[0].PID))
	must(in.t, err)
	worker, err := job.Parent()
	must(in.t, err)
	inSandbox, err := job.Children()
	must(in.t, err)
	in.run("quit")
	must(in.t, errors.Join(worker.Kill(), job.Kill(), inSandbox[0].Kill()))
	in.awaitNoOffspring("")
	inFolder(in.t, in.home, "find", "-type", "s", "-delete") // an archive cannot hold a socket
}

func pack(t *testing.T, root, archive string) {
	file, err := os.Create(archive)
	must(t, err)
	packer := zip.NewWriter(file)
	must(t, errors.Join(packer.AddFS(os.DirFS(root)), packer.Close(), file.Close()))
}
