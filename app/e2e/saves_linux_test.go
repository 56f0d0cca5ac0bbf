package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestNoSaveIsLostToAnAgent(t *testing.T) { raceAnEditor(t, 1, 400) }

func TestSoakNoSaveIsLostToAnAgent(t *testing.T) {
	needSoak(t)
	for seed := range uint64(10) {
		raceAnEditor(t, seed+2, 3000)
	}
}

// editor keeps saving one file. It is in the test's process, so to Deskhand another program.
type editor struct {
	path  string
	save  func(path, content string) error
	saves int
	// replaced are the acknowledged saves that were in no file of the workspace at the next.
	replaced []string
}

var waysToSave = map[string]func(path, content string) error{
	"in place": func(path, content string) error { return os.WriteFile(path, []byte(content), 0o600) },
	"by rename": func(path, content string) error {
		staged := filepath.Join(filepath.Dir(path), "..", "..", filepath.Base(path))
		if err := os.WriteFile(staged, []byte(content), 0o600); err != nil {
			return err
		}
		return os.Rename(staged, path)
	},
	"by append": func(path, content string) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = file.WriteString(strings.TrimPrefix(content, editedLine))
		return err
	},
}

const editedLine = "edited\n"

// pauseAfterSave is mostly shorter than a call, and now and then long enough for one on a slow disk.
func pauseAfterSave(random *rand.Rand) time.Duration {
	longest := 8 * time.Millisecond
	if random.IntN(40) == 0 {
		longest = 200 * time.Millisecond
	}
	return time.Duration(random.Int64N(int64(longest)))
}

// run takes calling, which is held during each call, only to look for a save that has gone.
func (e *editor) run(ctx context.Context, t *testing.T, random *rand.Rand, calling *sync.Mutex) {
	workspace := filepath.Dir(filepath.Dir(e.path))
	for attempt := 0; ctx.Err() == nil; attempt++ {
		mark := fmt.Sprintf("<%s %d>", filepath.Base(e.path), attempt)
		if e.save(e.path, editedLine+mark+"\n") != nil {
			_ = os.Mkdir(filepath.Dir(e.path), 0o700) // the agent has deleted it
			continue
		}
		e.saves++
		time.Sleep(pauseAfterSave(random))
		if content, _ := os.ReadFile(e.path); strings.Contains(string(content), mark) {
			continue
		}
		calling.Lock()
		if !strings.Contains(allContent(t, workspace), mark) {
			e.replaced = append(e.replaced, mark)
		}
		calling.Unlock()
	}
}

// meddler draws the agent's calls.
type meddler struct {
	random     *rand.Rand
	files      []string
	operations []string
}

// kindsOfCall is how many tools next draws from.
const kindsOfCall = 8

func (m *meddler) next(turn int) (tool string, arguments args) {
	picks := m.random.Perm(len(m.files))
	file, other := m.files[picks[0]], m.files[picks[1]]
	edit := func(path string) args { return args{"path": path, "old": "edited", "new": fmt.Sprint("edited ", turn)} }
	overwrite := args{"path": other, "mode": "overwrite", "content": fmt.Sprintln("edited anew", turn)}
	switch kind := m.random.IntN(20); {
	case kind < 6:
		return "replace_exact", edit(file)
	case kind < 8:
		return "safe_refactor", args{"edits": []args{edit(file), edit(other)}}
	case kind < 9:
		return "write_file", args{"path": file, "mode": "append", "content": "appended\n"}
	case kind < 11:
		return "batch", args{
			"calls": []args{{"name": "replace_exact", "args": edit(file)}, {"name": "write_file", "args": overwrite}},
		}
	case kind < 12:
		return "delete_file", args{"path": []string{file, "saved"}[turn%2], "recursive": true}
	case kind < 13:
		return "move_file", args{"source": file, "destination": fmt.Sprint("moved/", turn)}
	case kind < 15 || len(m.operations) == 0:
		return "run_shell", args{"command": fmt.Sprintf("echo %d > made", turn)}
	}
	last := m.operations[len(m.operations)-1]
	m.operations = m.operations[:len(m.operations)-1]
	return "undo_operation", args{"operation_id": last}
}

func raceAnEditor(t *testing.T, seed uint64, calls int) {
	data := t.TempDir()
	in := newInstall(t, "XDG_DATA_HOME="+data)
	_, agent := in.serveTrusting(in.newSecret())
	m := &meddler{random: rand.New(rand.NewPCG(seed, 0))}
	ctx, stop := context.WithCancel(t.Context())
	var saving sync.WaitGroup
	defer saving.Wait()
	defer stop()
	var calling sync.Mutex
	var editors []*editor
	for i, way := range []string{"in place", "by rename", "by append"} {
		in.write("saved/"+way, editedLine)
		e := &editor{path: in.path("saved/" + way), save: waysToSave[way]}
		editors = append(editors, e)
		m.files = append(m.files, "saved/"+way)
		saving.Go(func() { e.run(ctx, t, rand.New(rand.NewPCG(seed, uint64(i+1))), &calling) })
	}
	succeeded := map[string]int{}
	// The editors decide which calls get through, so go on until each kind has.
	for turn := range 10 * calls {
		if turn >= calls && len(succeeded) == kindsOfCall {
			break
		}
		tool, arguments := m.next(turn)
		calling.Lock()
		got, err := agent.try(tool, arguments)
		calling.Unlock()
		must(t, err)
		if got.OK {
			succeeded[tool]++
		}
		if got.Data.OperationID != "" {
			m.operations = append(m.operations, got.Data.OperationID)
		}
	}
	stop()
	saving.Wait()
	in.run("quit")

	kept := knowinglyReplaced(t, in) + allContent(t, data)
	for _, e := range editors {
		lost := slices.DeleteFunc(slices.Clone(e.replaced), func(mark string) bool {
			return strings.Contains(kept, mark)
		})
		t.Logf("seed %d, %s: %d saves, %d knowingly replaced",
			seed, filepath.Base(e.path), e.saves, len(e.replaced)-len(lost))
		if len(lost) > 0 || e.saves == 0 {
			t.Errorf("of %d saves, these are lost: %v", e.saves, lost)
		}
	}
	t.Log(succeeded)
	if len(succeeded) < kindsOfCall {
		t.Error("some kind of call never succeeded")
	}
}

// knowinglyReplaced is what undo holds for the calls that were meant to
// replace a whole file. An edit must keep a save, so its copies do not count.
func knowinglyReplaced(t *testing.T, in *install) (content string) {
	db, err := sql.Open("sqlite", filepath.Join(in.home, "deskhand.db"))
	must(t, err)
	defer db.Close()
	must(t, db.QueryRowContext(t.Context(), `SELECT coalesce(group_concat(content), '') FROM images WHERE sha256 IN (
		SELECT sha256 FROM image_uses JOIN journal USING (seq)
		WHERE state = 'done' AND undoable AND tool IN ('write_file', 'delete_file', 'undo_operation'))`).Scan(&content))
	return content
}

func allContent(t *testing.T, root string) string {
	var all strings.Builder
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { // an editor may be saving
		if strings.HasPrefix(filepath.Base(path), ".deskhand-") {
			t.Errorf("%s is left behind", path)
		}
		content, _ := os.ReadFile(path)
		all.Write(content)
		return nil
	})
	return all.String()
}
