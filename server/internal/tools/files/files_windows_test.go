package files_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv/servertest"
)

func wide(text string) *uint16 { return windows.StringToUTF16Ptr(text) }

// appendThrough checks that each spelling reaches a.txt without asking.
func appendThrough(t *testing.T, f *servertest.Fixture, spellings ...string) {
	t.Helper()
	f.Write("a.txt", "")
	for _, path := range spellings {
		reply := f.Call("write_file", args{"path": path, "content": "x", "mode": "append"})
		if reply.Code() == fault.ApprovalPending {
			t.Errorf("%s asks: %s", path, f.Answer(control.Deny).Summary)
		} else if !reply.OK {
			t.Errorf("%s: %s", path, reply.Head)
		}
	}
	found := f.OK("search_files", args{"path": ".", "query": "x"}).Text
	if want := "a.txt:1:" + strings.Repeat("x", len(spellings)) + "\n"; found != want {
		t.Errorf("found %q, want %q", found, want)
	}
}

func TestWindowsSpellings(t *testing.T) {
	f := start(t)
	path := f.Path("a.txt")
	slashed := filepath.ToSlash(path)
	appendThrough(t, f, path, strings.ToLower(path), strings.ToUpper(path), slashed, `\\?\`+path, `.\A.TXT`,
		"file:///"+strings.ToLower(path[:1])+"%3A"+slashed[2:], "file:///"+slashed)
	f.Fails(fault.ApprovalPending, "write_file", args{"path": f.Workspace + `2\a.txt`, "content": "x"})
}

func TestWorkspaceOnAMappedDrive(t *testing.T) {
	const drive = "Q:"
	if _, err := os.Stat(drive + `\`); err == nil {
		t.Skip(drive + " is taken")
	}
	dir := servertest.TempDir(t)
	must(t, windows.DefineDosDevice(0, wide(drive), wide(dir)))
	t.Cleanup(func() { _ = windows.DefineDosDevice(windows.DDD_REMOVE_DEFINITION, wide(drive), nil) })
	if _, err := os.Stat(drive + `\`); err != nil {
		t.Skip("Wine does not honour DefineDosDevice")
	}
	f := servertest.Start(t, servertest.Options{Workspace: drive + `\ws`})
	appendThrough(t, f, "a.txt", `q:\WS\a.txt`, filepath.Join(dir, "ws", "a.txt"))
}

// Wine serves a share from a folder in its prefix, with no network involved.
func TestWorkspaceOnAShare(t *testing.T) {
	prefix, underWine := strings.CutPrefix(os.Getenv("WINECONFIGDIR"), `\??\`)
	if !underWine {
		t.Skip("only Wine can make a share without a server")
	}
	must(t, os.MkdirAll(filepath.Join(prefix, `dosdevices\unc\localhost\share\ws`), 0o755))
	f := servertest.Start(t, servertest.Options{Workspace: `\\localhost\share\ws`})
	for _, path := range []string{
		"a.txt", `\\LOCALHOST\Share\ws\a.txt`, "//localhost/share/ws/a.txt", `\\?\UNC\localhost\share\ws\a.txt`,
	} {
		reply := f.Call("write_file", args{"path": path, "content": "x", "mode": "append"})
		// Wine resolves the workspace to that folder, so the share counts as a
		// place not yet visited. Leave to look is all that may be asked for.
		if reply.Code() == fault.ApprovalPending && strings.HasPrefix(f.Answer(control.AllowOnce).Summary, "Look at") {
			reply = f.Call("approval_wait", args{"approval_id": reply.Field("approval_id")})
		}
		if !reply.OK {
			t.Errorf("%s: %s", path, reply.Head)
		}
	}
	if got := f.Read("a.txt"); got != "xxxx" {
		t.Errorf("a.txt holds %q", got)
	}
}

func TestFileHeldOpen(t *testing.T) {
	f := trusting(t)
	// Office shares reading only; many editors and tails share writing too.
	for _, sharing := range []uint32{windows.FILE_SHARE_READ, windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE} {
		held, err := windows.CreateFile(wide(f.Write("a.txt", "old")), windows.GENERIC_READ, sharing, nil,
			windows.OPEN_EXISTING, 0, 0)
		must(t, err)
		edit := args{"path": "a.txt", "old": "old", "new": "new"}
		for name, arguments := range map[string]args{"replace_exact": edit, "delete_file": {"path": "a.txt"}} {
			if reply := f.Call(name, arguments); reply.Code() != fault.Busy || !strings.Contains(reply.Head, "in use") {
				t.Errorf("%s with sharing %d: %s", name, sharing, reply.Head)
			}
		}
		names := namesIn(t, f.Workspace)
		text := f.OK("read_file", args{"path": "a.txt"}).Text
		if names != "a.txt" || text != "old" {
			t.Errorf("left %s with %q", names, text)
		}
		must(t, windows.CloseHandle(held))
		f.OK("replace_exact", edit)
	}
}

func TestFileNamedNul(t *testing.T) {
	f := start(t)
	for _, path := range []string{"nul", `d\NUL`, "con"} {
		f.Fails(fault.InvalidArgument, "write_file", args{"path": path, "content": "x", "mode": "overwrite"})
	}
	f.Write("a.txt", "needle")
	device := `\\?\` + f.Workspace + `\nul`
	must(t, os.WriteFile(device, []byte("needle"), 0o600))
	t.Cleanup(func() { must(t, os.Remove(device)) })
	reply := f.OK("search_files", args{"path": ".", "query": "needle"})
	if reply.Text != "a.txt:1:needle\n" || !strings.Contains(reply.Head, "1 (nul)") {
		t.Errorf("got %s\n%s", reply.Head, reply.Text)
	}
}

func TestEditKeepsAttributesAndHardLinks(t *testing.T) {
	f := trusting(t)
	const attributes = windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_ATTRIBUTE_SYSTEM
	must(t, windows.SetFileAttributes(wide(f.Write("hidden", "old")), attributes))
	must(t, os.Link(f.Write("linked", "old"), f.Path("other")))
	for _, name := range []string{"hidden", "linked"} {
		f.OK("replace_exact", args{"path": name, "old": "old", "new": "new"})
	}
	got, err := windows.GetFileAttributes(wide(f.Path("hidden")))
	if got&attributes != attributes || f.Read("other") != "new" {
		t.Errorf("the attributes are %#x (%v), and the hard link holds %q", got, err, f.Read("other"))
	}
}

func TestRenameToAnotherCase(t *testing.T) {
	f := start(t)
	// Wine reports success for such a rename, and keeps the old name.
	must(t, os.Rename(f.Write("README.md", "x"), f.Path("readme.md")))
	before := namesIn(t, f.Workspace)
	moved := f.OK("move_file", args{"source": "readme.md", "destination": "ReadMe.md"})
	names := namesIn(t, f.Workspace)
	if moved.Field("destination") != f.Path("ReadMe.md") || before == "readme.md" && names != "ReadMe.md" {
		t.Errorf("the folder holds %s after %s", names, moved.Head)
	}
	f.OK("undo_operation", args{"operation_id": moved.Field("operation_id")})
	if names := namesIn(t, f.Workspace); names != before || f.Read(names) != "x" {
		t.Errorf("after undo the folder holds %s", names)
	}
}
