package e2e

import (
	"image"
	"testing"
)

// commitAll makes the workspace a repository with one commit, and gives a way to run git there.
func commitAll(in *install) (git func(arguments ...string) string) {
	git = (&coder{install: in}).git
	git("init", "--quiet", "--initial-branch=main")
	git("config", "user.name", "Test")
	git("config", "user.email", "test@example.com")
	git("add", ".")
	git("commit", "--quiet", "--message", "Begin")
	return git
}

func TestTaskIsRewoundFromTheMenuAndByItsButton(t *testing.T) {
	d := newDesktop(t)
	in := d.install()
	in.write("total.txt", "before\n")
	git := commitAll(in)
	in.start("--mode", "trust")
	agent := in.agentOverHTTP("agent")
	work := func(title string) {
		agent.call("begin_task", args{"title": title}).wantOK(t)
		agent.call("replace_exact", args{"path": in.path("total.txt"), "old": "before", "new": "after"}).wantOK(t)
		agent.call("run_shell", args{"command": "touch new.txt && git add . && git commit -qm Work"}).wantOK(t)
	}
	confirm := func() {
		button := d.mainButton(d.awaitWindow(mainWindow))
		in.wantFile("total.txt", "after\n")
		d.click(button)
		eventually(t, "the task is rewound", func() bool {
			return in.read("total.txt") == "before\n" && git("log", "--format=%s") == "Begin\n" &&
				git("--no-optional-locks", "status", "--porcelain") == ""
		})
	}

	work("From the menu")
	d.chooseInTray("Undo the last task")
	confirm()
	d.closeWindow(d.window(mainWindow))
	d.awaitClosed(mainWindow)

	work("By the button")
	d.chooseInTray("Open Deskhand")
	underTwoRows := func(r image.Rectangle) image.Rectangle {
		return image.Rect(r.Max.X-160, r.Min.Y+160, r.Max.X, r.Min.Y+190)
	}
	d.click(d.awaitSpot("the page has its button", d.awaitWindow(mainWindow), underTwoRows, isBlue))
	confirm()
}
