package e2e

import (
	"testing"

	"deskhand/server/control"
)

// deleteUnseen has a script delete some files of the user's, which no plan can foresee.
func (in *install) deleteUnseen(agent *agent, names string) {
	in.write("tidy.sh", `rm "$@"`)
	agent.call("run_shell", args{"command": "sh tidy.sh " + names, "cwd": in.workspace}).wantOK(in.t)
}

func TestDeletedFilesComeBackFromTheTray(t *testing.T) {
	d := newDesktop(t)
	notified := d.notifications()
	in := d.install()
	in.write("a.txt", "a")
	in.write("b.txt", "b")
	in.start("--sandbox", "on")
	agent := in.agentOverHTTP("agent")

	in.deleteUnseen(agent, "a.txt")
	eventually(t, "a notification comes", func() bool { return notified.Load() > 0 })
	in.deleteUnseen(agent, "b.txt")
	d.awaitTrayStatus("Files were deleted")
	d.awaitMenuItem("Review 2 deleted files", true)
	if d.window(deletedWindow) != 0 {
		t.Error("the notice has opened a window by itself")
	}

	d.chooseInTray("Review 2 deleted files")
	_, undo := d.armed(deletedWindow)
	d.click(undo)
	d.awaitClosed(deletedWindow)
	d.awaitTrayStatus("Running")
	in.wantFile("a.txt", "a")
	in.wantFile("b.txt", "b")
	if count := notified.Load(); count != 1 {
		t.Errorf("the burst sent %d notifications", count)
	}
}

func TestDeletedFilesComeBackFromAMenuWithoutWindows(t *testing.T) {
	d := bareDesktop(t, "-extension", "GLX").withBus().withPanel()
	in := d.install()
	in.write("a.txt", "a")
	in.start("--sandbox", "on")
	in.deleteUnseen(in.agentOverHTTP("agent"), "a.txt")
	d.awaitMenuItem("Ran sh tidy.sh a.txt", false)
	d.chooseInTray("Undo")
	eventually(t, "the file is back", func() bool { return in.read("a.txt") == "a" })
}

func TestNoticesOnTheCommandLine(t *testing.T) {
	in := newInstall(t)
	in.write("a.txt", "a")
	in.write("b.txt", "b")
	in.start("serve", "--sandbox", "on")
	agent := in.agentOverHTTP("agent")
	latest := func() string { return query[[]control.Notice](in, "notices")[0].ID }

	in.deleteUnseen(agent, "a.txt")
	in.wantOutput("sh tidy.sh a.txt\n        "+in.path("a.txt"), "notices")
	in.wantOutput("deskhand notices", "status")
	in.run("notices", "dismiss", latest())

	in.deleteUnseen(agent, "b.txt")
	in.run("quit")
	in.run("notices", "undo", latest())
	in.wantFile("a.txt", absent)
	in.wantFile("b.txt", "b")
	in.wantOutput("no notices", "notices")
}
