package files_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestEditKeepsModeOwnerAttributesAndLinks(t *testing.T) {
	f := trusting(t)
	for _, name := range []string{"plain", "linked"} {
		path := f.Write(name, "old\n")
		if os.Getuid() == 0 {
			must(t, os.Chown(path, 1234, 5678))
		}
		must(t, os.Chmod(path, 0o751|os.ModeSetgid))
		hasAttribute := unix.Setxattr(path, "user.note", []byte("kept"), 0) == nil
		must(t, os.Symlink(name, path+".soft"))
		if name == "linked" {
			must(t, os.Link(path, f.Path("hard")))
		}
		var before, after unix.Stat_t
		must(t, unix.Stat(path, &before))

		f.OK("replace_exact", args{"path": name + ".soft", "old": "old", "new": "a longer new"})

		must(t, unix.Stat(path, &after))
		if after.Mode != before.Mode || after.Uid != before.Uid || after.Gid != before.Gid ||
			after.Nlink != before.Nlink {
			t.Errorf("%s was %+v and is %+v", name, before, after)
		}
		note := make([]byte, len("kept"))
		_, err := unix.Getxattr(path, "user.note", note)
		if hasAttribute && string(note) != "kept" {
			t.Errorf("%s lost its attribute: %v", name, err)
		}
		if target, _ := os.Readlink(path + ".soft"); target != name || f.Read(name) != "a longer new\n" {
			t.Errorf("the link leads to %q, and %s holds %q", target, name, f.Read(name))
		}
	}
	if got := f.Read("hard"); got != "a longer new\n" {
		t.Errorf("the hard link holds %q", got)
	}
}

func TestSpecialFilesAreNamedAndNeverBlock(t *testing.T) {
	f := trusting(t)
	must(t, unix.Mkfifo(f.Path("pipe"), 0o600))
	must(t, unix.Mkfifo(f.Path(".gitignore"), 0o600))
	for path, kind := range map[string]string{"pipe": "fifo", "/dev/zero": "device"} {
		for name, arguments := range map[string]args{
			"read_file":     {"path": path},
			"search_files":  {"path": path, "query": "a"},
			"replace_exact": {"path": path, "old": "a", "new": "b", "dry_run": true},
			"write_file":    {"path": path, "content": "a", "mode": "overwrite", "dry_run": true},
		} {
			if reply := f.Fails(fault.InvalidArgument, name, arguments); !strings.Contains(reply.Head, "is a "+kind) {
				t.Errorf("%s: %s", name, reply.Head)
			}
		}
		if got := f.OK("get_file_info", args{"path": path}).Field("type"); got != kind {
			t.Errorf("%s is described as %s", path, got)
		}
	}
	reply := f.OK("search_files", args{"path": ".", "query": "a"})
	if !strings.Contains(reply.Head, "special files 2") {
		t.Error(reply.Head)
	}
}

func TestWalksSkipDeadLinksAndLoops(t *testing.T) {
	f := start(t)
	f.Write("d/a.txt", "needle\n")
	f.Write("two\nlines", "needle\n")
	must(t, os.WriteFile(filepath.Join(f.Outside, "private.txt"), []byte("needle\n"), 0o600))
	for name, target := range map[string]string{"dead": "nowhere", "loop": "loop", "d/up": "..", "out": f.Outside} {
		must(t, os.Symlink(target, f.Path(name)))
	}
	reply := f.OK("search_files", args{"path": ".", "query": "needle"})
	if reply.Text != "d/a.txt:1:needle\n\"two\\nlines\":1:needle\n" ||
		!strings.Contains(reply.Head, "4 (dead, loop, out, d/up)") {
		t.Errorf("got %s\n%s", reply.Head, reply.Text)
	}
	if reply := f.OK("list_directory", args{"path": ".", "depth": 99}); reply.Field("total") != "7" ||
		!strings.Contains(reply.Head, `"target":"nowhere"`) {
		t.Error(reply.Head)
	}
	if reply := f.Fails(fault.InvalidArgument, "read_file", args{"path": "loop"}); !strings.Contains(reply.Head,
		"loop of links") {
		t.Error(reply.Head)
	}
}

func TestLinkOutOfTheWorkspaceAsks(t *testing.T) {
	f := start(t)
	must(t, os.Symlink("../outside", f.Path("out")))
	for name, arguments := range map[string]args{
		"write_file":  {"path": "out/new.txt", "content": "x"},
		"apply_patch": {"root": ".", "patch": "*** Add File: out/new.txt\n+x\n"},
	} {
		f.Fails(fault.ApprovalPending, name, arguments)
		if asked := f.Answer(control.Deny); !strings.HasSuffix(asked.Summary, filepath.Join(f.Outside, "new.txt")) {
			t.Errorf("the pop-up says %q", asked.Summary)
		}
	}
	if names := namesIn(t, f.Outside); names != "" {
		t.Errorf("%s was written", names)
	}
}

func TestRemovingALinkLeavesItsTarget(t *testing.T) {
	f := trusting(t)
	must(t, os.Symlink(f.Write("target", "kept"), f.Path("link")))
	f.Fails(fault.InvalidArgument, "apply_patch", args{"root": ".", "patch": "*** Delete File: link\n"})
	f.OK("move_file", args{"source": "link", "destination": "moved"})
	f.OK("delete_file", args{"path": "moved"})
	if names := namesIn(t, f.Workspace); names != "target" {
		t.Errorf("left: %s", names)
	}
}

func TestWorkspaceBehindALink(t *testing.T) {
	target := servertest.TempDir(t)
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(target, link))
	f := servertest.Start(t, servertest.Options{Workspace: link})
	for _, path := range []string{"a", link + "/a", target + "/a", "file://" + link + "/a"} {
		f.OK("write_file", args{"path": path, "content": "x", "mode": "append"})
	}
	if got := f.Read("a"); got != "xxxx" {
		t.Errorf("a holds %q", got)
	}
}

func TestHugeLogCostsFlatMemory(t *testing.T) {
	f := start(t)
	log, err := os.Create(f.Path("huge.log"))
	must(t, err)
	_, err = log.WriteString("first\nsecond\nthird\n")
	must(t, err)
	_, err = log.WriteAt([]byte("\nlast but one\nlast\n"), 5<<30)
	must(t, errors.Join(err, log.Close()))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for want, arguments := range map[string]args{
		"second\n":               {"start_line": 2, "end_line": 2},
		"last but one\nlast\n":   {"start_line": -2},
		"\nlast but one\nlast\n": {"start_line": -100},
		"last\n":                 {"offset": 5<<30 + len("\nlast but one\n")},
	} {
		arguments["path"] = "huge.log"
		if got := f.OK("read_file", arguments).Text; got != want {
			t.Errorf("%v gave %.100q", arguments, got)
		}
	}
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 32<<20 {
		t.Errorf("the reads allocated %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}

func TestFullDiskLeavesTheOldFileWhole(t *testing.T) {
	if !testenv.OwnMounts(t) {
		return
	}
	disk := servertest.TempDir(t)
	testenv.SmallDisk(t, disk, 256<<10)
	f := servertest.Start(t, servertest.Options{Workspace: disk, Mode: control.ModeTrust})
	f.Write("a", "old\n")
	must(t, os.Link(f.Write("linked", "old\n"), f.Path("other")))
	// The smaller size fits the staged copy, but not the hard-linked file as well.
	large := strings.Repeat("x", 300<<10)
	smaller := strings.Repeat("x", 200<<10)
	for name, arguments := range map[string]args{
		"write_file":    {"path": "a", "mode": "overwrite", "content": large},
		"replace_exact": {"path": "linked", "old": "old", "new": smaller},
		"apply_patch":   {"root": ".", "patch": "*** Update File: a\n-old\n+new\n*** Add File: new/b\n+" + large},
	} {
		if reply := f.Fails(fault.Unavailable, name, arguments); !strings.Contains(reply.Head, "the disk is full") {
			t.Errorf("%s: %s", name, reply.Head)
		}
		names := namesIn(t, disk)
		if f.Read("a") != "old\n" || f.Read("other") != "old\n" || names != "a linked other" {
			t.Fatalf("%s left %s; a holds %.20q and other %.20q", name, names, f.Read("a"), f.Read("other"))
		}
	}
}
