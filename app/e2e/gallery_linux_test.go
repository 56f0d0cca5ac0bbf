package e2e

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
)

// TestGallery walks through every window in both themes, and saves a picture
// of each in DESKHAND_SCREENSHOTS, for a person to look at.
func TestGallery(t *testing.T) {
	if os.Getenv("DESKHAND_SCREENSHOTS") == "" {
		t.Skip("DESKHAND_SCREENSHOTS names no folder")
	}
	for _, theme := range []string{"light", "dark"} {
		t.Run(theme, func(t *testing.T) { gallery(t, theme) })
	}
}

const checkoutSource = `package checkout

// Total is what the customer pays, in cents.
func Total(cart Cart) int {
	total := 0
	for _, item := range cart.Items {
		total += item.Price
	}
	return total
}
`

func gallery(t *testing.T, theme string) {
	d := newDesktop(t)
	in := d.install("FYNE_THEME=" + theme)
	in.workspace = filepath.Join(os.TempDir(), "webshop") // a tidy path
	must(t, os.Mkdir(in.workspace, 0o755))
	t.Cleanup(func() { os.RemoveAll(in.workspace) })
	in.write("checkout/total.go", checkoutSource)
	in.start("--mode", "ask", "--approval-wait", "10s")
	agent := in.agentOverHTTP("claude-code")
	shoot := func(title, name string) {
		d.xdotool("mousemove", "0", "400", "sleep", "1.5")
		d.photograph(d.awaitWindow(title), theme+"-"+name)
	}
	ask := func(name, tool string, arguments args) func() reply {
		waiting := agent.begin(tool, arguments)
		d.armed(popupWindow)
		shoot(popupWindow, name)
		return waiting
	}

	editing := ask("diff", "replace_exact", args{
		"path": in.path("checkout/total.go"),
		"old":  "item.Price\n\t}\n\treturn total",
		"new":  "item.Price * item.Quantity\n\t}\n\treturn max(total-cart.Discount, 0)",
	})
	d.clickAllow()
	editing().wantOK(t)

	serving := ask("command", "submit_job", args{"command": "echo Listening on port 3000; sleep 600"})
	d.clickAllow()
	serving().wantOK(t)

	sly := ask("sly", "run_shell", args{"command": "echo \"safe\u202E\u200B \U00013000 中文 é\"" + strings.Repeat("\n", 200) + "echo " + strings.Repeat("and more ", 40)})
	var lines strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&lines, "row %d, value %x\n", i, i*7919)
	}
	long := agent.begin("write_file", args{"path": filepath.Join(t.TempDir(), "rows.csv"), "content": lines.String()})
	sly().wantError(t, control.ApprovalPending)
	shoot(popupWindow, "stopped-waiting")
	d.xdotool("key", "Escape")
	long().wantError(t, control.ApprovalPending)
	d.xdotool("sleep", "1", "key", "Next", "Next")
	shoot(popupWindow, "long")
	d.xdotool("key", "Escape")
	d.awaitClosed(popupWindow)

	d.chooseInTray("Open Deskhand")
	d.awaitWindow(mainWindow)
	for i, page := range []string{"overview", "activity", "jobs", "log"} {
		d.xdotool("key", fmt.Sprint("ctrl+", i+1))
		shoot(mainWindow, page)
	}
	d.xdotool("key", "ctrl+2", "sleep", "1")
	d.click(d.capture(d.window(mainWindow)).Rect.Min.Add(image.Pt(500, 255)))
	shoot(mainWindow, "call")
	d.chooseInTray("Add workspace")
	shoot(mainWindow, "add-workspace")
	d.chooseInTray("Quit")
	shoot(dialogWindow, "quit")
	d.xdotool("key", "alt+e")
	d.awaitClosed(mainWindow)
}
