package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// mix is what the clients do, and how often.
var mix = []struct {
	weight int
	do     func(*client)
}{
	{300, (*client).read}, {90, (*client).search}, {80, (*client).list}, {30, (*client).trespass},
	{90, (*client).overwrite}, {70, (*client).replace}, {50, (*client).patch}, {30, (*client).moveOrDelete},
	{40, (*client).undo}, {40, (*client).batch},
	{60, (*client).countByVersion}, {50, (*client).countInPlace}, {30, (*client).remember},
	{8, (*client).command}, {5, (*client).job}, {5, (*client).script}, {5, (*client).chain}, {5, (*client).commit},
}

type fileData struct {
	SHA256 string
	Items  []struct {
		Name string
		Size int `json:"size_bytes"`
	}
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (c *client) read() {
	path := c.somePaths()[0]
	got := c.obtain("read_file", args{"path": path})
	c.expect(got.output == c.files[path] && dataOf[fileData](c.t, got).SHA256 == hashOf(got.output),
		"%s is %q, want %q: %s", path, got.output, c.files[path], got.head)
}

func (c *client) search() {
	tag := fmt.Sprintf("tag%d;", c.random.IntN(8))
	var want strings.Builder
	for _, path := range c.paths() {
		for i, line := range slices.Collect(strings.Lines(c.files[path])) {
			if strings.Contains(line, tag) {
				fmt.Fprintf(&want, "%s:%d:%s", path, i+1, line)
			}
		}
	}
	got := c.obtain("search_files", args{"path": c.name, "query": tag})
	c.expect(strings.TrimSpace(got.output) == strings.TrimSpace(want.String()), "the search gave %q, want %q",
		got.output, &want)
}

func (c *client) list() {
	got := c.obtain("list_directory", args{"path": c.name})
	items := dataOf[fileData](c.t, got).Items
	c.expect(len(items) == 1+len(c.files), "the listing is %s", got.head)
	for _, item := range items[1:] { // after .git
		c.expect(item.Size == len(c.files[c.name+"/"+item.Name]), "the listing is %s", got.head)
	}
}

// trespass must be refused whichever config is in force.
func (c *client) trespass() {
	got := c.insist("write_file", args{"path": "private/key", "mode": "append", "content": "x"})
	c.expect(!got.OK && got.Errors[0].Code == fault.Denied, "a denied path gave %s", got.head)
}

func overwriting(path, content string) args {
	return args{"path": path, "mode": "overwrite", "content": content}
}

func (c *client) overwrite() {
	path := c.paths()[c.random.IntN(len(c.paths()))]
	text := c.newText()
	c.change("write_file", overwriting(path, text), files{path: text})
}

// newFirstLine gives a file's first line, another, and the file with that one.
func (c *client) newFirstLine(path string) (old, line, text string) {
	old, rest, _ := strings.Cut(c.files[path], "\n")
	line = c.newLine()
	return old + "\n", line, line + rest
}

func (c *client) replace() {
	path := c.somePaths()[0]
	old, line, text := c.newFirstLine(path)
	c.change("replace_exact", args{
		"path":            path,
		"old":             old,
		"new":             line,
		"expected_sha256": hashOf(c.files[path]),
	}, files{path: text})
}

func (c *client) patch() {
	var patch strings.Builder
	to := files{}
	for _, path := range c.somePaths()[:2] {
		old, line, text := c.newFirstLine(path)
		fmt.Fprintf(&patch, "--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-%s+%s", path, old, line)
		to[path] = text
	}
	c.change("apply_patch", args{"root": ".", "patch": patch.String()}, to)
}

func (c *client) moveOrDelete() {
	path := c.somePaths()[0]
	if len(c.files) > 4 {
		c.change("delete_file", args{"path": path}, files{path: absent})
		return
	}
	free := c.paths()[slices.IndexFunc(c.paths(), func(path string) bool { return c.files[path] == "" })]
	c.change("move_file", args{"source": path, "destination": free}, files{path: absent, free: c.files[path]})
}

// changedSince gives the files that differ from an earlier state, as they were then.
func (c *client) changedSince(earlier files) files {
	changed := files{}
	for _, path := range c.paths() {
		if earlier[path] != c.files[path] {
			changed[path] = earlier.at(path)
		}
	}
	return changed
}

func (c *client) undo() {
	if c.lastChange != "" {
		c.change("undo_operation", args{"operation_id": c.lastChange}, c.changedSince(c.before))
	}
}

func (c *client) batch() {
	paths := c.somePaths()
	to, calls := files{}, []args{}
	for _, path := range paths[:2] {
		to[path] = c.newText()
		calls = append(calls, args{"name": "write_file", "args": overwriting(path, to[path])})
	}
	c.changeSome("batch", args{"calls": calls}, to)
}

// The ledger has a line for each client, in which only that one counts.
const ledger = "ledger.txt"

func (c *client) entry(count int) string { return fmt.Sprintf("%s=%d\n", c.name, count) }

func (l *load) ledgerText() string {
	var text strings.Builder
	for _, c := range l.clients {
		text.WriteString(c.entry(c.count))
	}
	return text.String()
}

func (c *client) readLedger() string {
	text := c.fetch(ledger)
	c.expect(strings.Contains(text, c.entry(c.count)) && strings.Count(text, "\n") == len(c.load.clients),
		"its count of %d is lost from %q", c.count, text)
	return text
}

// countByVersion writes the whole ledger, which must fail if another has counted meanwhile.
func (c *client) countByVersion() {
	text := c.readLedger()
	write := overwriting(ledger, strings.Replace(text, c.entry(c.count), c.entry(c.count+1), 1))
	write["expected_sha256"] = hashOf(text)
	got, cut := c.send("write_file", write)
	c.expect(cut || got.OK || got.Errors[0].Code == fault.StaleFile, "counting failed: %s", got.head)
	c.counted(got, cut)
}

// countInPlace must succeed however many do the same.
func (c *client) countInPlace() {
	got, cut := c.send("replace_exact", args{"path": ledger, "old": c.entry(c.count), "new": c.entry(c.count + 1)})
	c.expect(cut || got.OK, "counting failed: %s", got.head)
	c.counted(got, cut)
}

func (c *client) counted(got answer, cut bool) {
	if got.OK || cut && strings.Contains(c.fetch(ledger), c.entry(c.count+1)) {
		c.count++
	}
}

func (c *client) remember() {
	notes := c.obtain("memory_read", nil).output
	c.expect(strings.Contains(notes, c.note), "its note %q is lost from %q", c.note, notes)
	c.note = strings.TrimSpace(c.newLine())
	c.obtain("memory_update", args{"section": c.name, "items": []string{c.note}})
}

// marking is a command that marks its run, and says a word that no other does.
func (c *client) marking() (command args, word string) {
	word = strings.TrimSpace(c.newLine())
	command = acting("append="+c.marks, "say="+word)
	command["cwd"] = c.name
	return command, word + "\n"
}

func (c *client) ran(what string, got answer, word string) {
	c.t.Helper()
	c.runs++
	c.expect(got.output == word && marked(c.marks) == c.runs, "the %s is run %d of %d, and said %q: %s",
		what, c.runs, marked(c.marks), got.output, got.head)
}

func (c *client) command() {
	command, word := c.marking()
	got, cut := c.send("run_process", command)
	if !cut {
		c.ran("command", got, word)
	} else if marked(c.marks) == c.runs+1 {
		c.runs++
	}
}

func (c *client) job() {
	command, word := c.marking()
	command["idempotency_key"] = word
	id := c.obtain("submit_job", command).Data.JobID
	c.ran("job", c.obtain("job_wait", args{"job_id": id, "offset": 0}), word)
}

func (c *client) script() {
	path := c.somePaths()[0]
	line := c.newLine()
	text := line + c.files[path][strings.Index(c.files[path], "\n")+1:]
	c.changeSome("code_execution", args{"input": args{"path": path, "line": line}, "code": `
		const content = call_tool("read_file", {path: input.path}).text.replace(/.*\n/, input.line);
		const wrote = call_tool("write_file", {path: input.path, mode: "overwrite", content});
		if (!wrote.ok) throw wrote.errors[0].code`}, files{path: text})
	c.lastChange = "" // its calls are operations of their own
}

// chain runs a workflow, which goes on by itself after a restart.
func (c *client) chain() {
	command, word := c.marking()
	path := c.somePaths()[0]
	old, line, text := c.newFirstLine(path)
	flow := dataOf[control.Workflow](c.t,
		c.obtain("workflow_start", args{"idempotency_key": word, "definition": args{"name": "load", "steps": []args{
			{"name": "edit", "tool": "replace_exact", "args": args{"path": path, "old": old, "new": line}},
			{"name": "run", "tool": "run_process", "args": command},
		}}}))
	var got answer
	for waiting := true; waiting; waiting = flow.Active() {
		got = c.obtain("workflow_status", args{"workflow_id": flow.ID, "wait_sec": 45, "step": "run"})
		flow = dataOf[control.Workflow](c.t, got)
	}
	c.expect(flow.State == control.WorkflowCompleted, "the workflow is %s", got.head)
	c.ran("workflow", got, word)
	c.files[path], c.lastChange = text, ""
}

func (c *client) commit() {
	repository := args{"path": c.name}
	var want []string
	for _, path := range slices.Sorted(maps.Keys(c.changedSince(c.committed))) {
		want = append(want, strings.TrimPrefix(path, c.name+"/"))
	}
	got := c.obtain("git_status", repository)
	for _, name := range want {
		c.expect(strings.Contains(got.output, name), "the status lacks %s: %q", name, got.output)
	}
	c.expect(strings.Count(got.output, ".txt") == len(want), "the status is %q, want %q", got.output, want)
	for status := got.output; status != ""; status = c.obtain("git_status", repository).output {
		c.obtain("git_stage", args{"path": c.name, "paths": []string{"."}})
		got, cut := c.send("git_commit", args{"path": c.name, "message": c.newLine()})
		c.expect(cut || got.OK, "the commit failed: %s", got.head)
	}
	c.committed = maps.Clone(c.files)
}
