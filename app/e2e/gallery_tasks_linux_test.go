package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
)

// TestTasksGallery is TestGallery for the Tasks page and the ways to take work back, also at the smallest size.
func TestTasksGallery(t *testing.T) {
	if os.Getenv("DESKHAND_SCREENSHOTS") == "" {
		t.Skip("DESKHAND_SCREENSHOTS names no folder")
	}
	for _, theme := range []string{"light", "dark"} {
		t.Run(theme, gallery{name: theme, theme: theme, scale: 1}.walkTasks)
	}
}

func (g gallery) walkTasks(t *testing.T) {
	user := filepath.Join(os.TempDir(), "home") // a tidy path
	must(t, os.Mkdir(user, 0o755))
	t.Cleanup(func() { os.RemoveAll(user) })
	g.desktop = bareDesktop(t, "-screen", "0", "1280x720x24").withBus().withPanel()
	g.in = g.install("FYNE_THEME="+g.theme, "HOME="+user)
	g.in.workspace = filepath.Join(user, "webshop")
	g.in.write("checkout/total.go", checkoutSource)
	g.in.write("checkout/legacy.go", "package checkout\n")
	g.in.write("docs/prices.md", "Prices are in euros.\n")
	g.in.write("README.md", "# Webshop\n\nTotals are net.\n\n## Running\n\nmake run\n")
	git := commitAll(g.in)
	git("init", "--quiet", "--bare", "../remote.git")
	git("remote", "add", "origin", "../remote.git")
	g.in.start("--mode", "trust")
	g.chooseInTray("Undo the last task")
	g.shoot(mainWindow, "tasks-none-to-undo")
	g.xdotool("key", "Escape")
	g.shoot(mainWindow, "tasks-empty")
	g.closeWindow(g.window(mainWindow))

	g.workOnTasks()
	g.openPage("tasks")
	g.xdotool("sleep", "2")
	g.lookAtTask("tasks", 204)
	g.openPage("recovery")
	g.shoot(mainWindow, "tasks-recovery")
	g.tap(-80, 350)
	g.shoot(mainWindow, "tasks-undo-recent")

	window := g.openPage("tasks")
	g.xdotool("windowsize", fmt.Sprint(window), "820", "420", "sleep", "2")
	g.lookAtTask("tasks-small", 192)
	g.chooseInTray("Undo the last task")
	g.click(g.mainButton(window))
	g.shoot(mainWindow, "tasks-small-rewound")
	g.xdotool("windowsize", fmt.Sprint(window), "1060", "640", "sleep", "2")
	g.tap(390, 206)
	g.shoot(mainWindow, "tasks-rewound")
}

// lookAtTask goes through the tabs, which lie at a height, and the preview.
func (g gallery) lookAtTask(name string, tabs int) {
	g.tap(255, tabs)
	g.tap(300, tabs+40+2*28)
	g.shoot(mainWindow, name)
	g.tap(320, tabs)
	g.shoot(mainWindow, name+"-git")
	g.tap(390, tabs)
	g.tap(330, tabs+50)
	g.shoot(mainWindow, name+"-timeline")
	g.tap(520, tabs)
	g.shoot(mainWindow, name+"-irreversible")
	g.tap(-70, tabs)
	g.shoot(mainWindow, name+"-preview")
	g.xdotool("key", "Escape")
}

// workOnTasks ends with a task that has commits, a push, a job, a merge and a conflict.
func (g gallery) workOnTasks() {
	t, in := g.t, g.in
	agent := in.agentOverStdio("cursor")
	begin := func(title string) { agent.call("begin_task", args{"title": title}).wantOK(t) }
	run := func(command string) { agent.call("run_shell", args{"command": command}).wantOK(t) }
	write := func(name, content string) {
		agent.call("write_file", args{"path": in.path(name), "content": content}).wantOK(t)
	}
	replace := func(name, before, after string) {
		agent.call("replace_exact", args{"path": in.path(name), "old": before, "new": after}).wantOK(t)
	}
	begin("Add a licence")
	write("LICENSE", "MIT\n")
	begin("Explain in the contributors' guide how to run the tests against a local copy of the payment service")
	write("CONTRIBUTING.md", "Run make test.\n")
	run("git add . && git commit -qm 'Add a guide and a licence' && git push -q origin main")

	agent = in.agentOverStdio("claude-code")
	begin("Fix the checkout total")
	replace("checkout/total.go", "item.Price\n\t}\n\treturn total",
		"item.Price * item.Quantity\n\t}\n\treturn max(total-cart.Discount, 0)")
	replace("checkout/total.go", "total := 0", "total := cart.Shipping")
	replace("checkout/total.go", "the customer pays, in cents", "the buyer pays with shipping, in cents")
	write("checkout/total_test.go", "package checkout\n")
	run("git rm -q checkout/legacy.go && git add . && git commit -qm 'Count quantities and shipping in the total'")
	run("git push -q origin main")
	write("web/src/components/checkout/summary/OrderTotal.tsx", "export const OrderTotal = () => null\n")
	replace("README.md", "are net", "include shipping")
	replace("docs/prices.md", "euros", "cents")
	run("git add . && git commit -qm 'Show the total in the order summary' && git tag v1.4.1")
	agent.call("submit_job", args{"command": "echo 'mode: set' > coverage.out # go test -cover"}).wantOK(t)
	eventually(t, "the job has ended", func() bool {
		isActive := func(job control.Job) bool { return job.Status.Active() }
		return !slices.ContainsFunc(query[[]control.Job](in, "jobs", "list"), isActive)
	})
	in.write("README.md", strings.Replace(in.read("README.md"), "make run", "make serve", 1))
	in.write("docs/prices.md", "Prices are in whole cents.\n")
}
