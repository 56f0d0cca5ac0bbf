package e2e

import (
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jezek/xgb/xproto"

	"deskhand/server/testenv"
	"deskhand/server/testenv/site"
)

func browserStage(t *testing.T, env []string) *stage {
	testenv.Need(t, "chromium")
	return plainStage(t, env)
}

// tellingPage reports to its server, before it goes on, all that is done to it.
const tellingPage = `<script>
  function tell(what) { const request = new XMLHttpRequest(); request.open("GET", "/told/" + what, false); request.send() }
  for (const type of ["click", "input", "change", "keydown", "mousemove"]) addEventListener(type, () => tell(type), true)
</script>
<button id="button">Press</button> <input id="text"> <input id="file" type="file"> <select id="choice"><option>red<option>blue</select>
<button id="ask" onclick="tell(confirm('Sure?'))">Ask</button> <a id="download" href="/report" download="report.txt">Report</a>`

// openPage looks at the requests that the page's server has had, and at the fixture's folder.
func (s *stage) openPage() (url string, _ look) {
	var mu sync.Mutex
	var requests []string
	pages := http.NewServeMux()
	site.Page(pages, "/{$}", tellingPage)
	pages.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a report") })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		if r.URL.Path != "/favicon.ico" {
			requests = append(requests, r.URL.Path)
		}
		mu.Unlock()
		pages.ServeHTTP(w, r)
	}))
	s.t.Cleanup(server.Close)
	s.do("browser_open_page", args{"url": server.URL})
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprintln(requests) + s.files()
	}
}

func onPage(name string, prepare func(s *stage) args) mutation {
	return mutation{name: name, prepare: func(s *stage) (args, look) {
		_, look := s.openPage()
		return prepare(s), look
	}}
}

func given(arguments args) func(*stage) args { return func(*stage) args { return arguments } }

var browserMutations = []mutation{
	onPage("browser_click", given(args{"selector": "#button"})),
	onPage("browser_hover", given(args{"selector": "#text"})),
	onPage("browser_fill", given(args{"selector": "#text", "text": "hello"})),
	onPage("browser_press_key", given(args{"keys": "a"})),
	onPage("browser_select", given(args{"selector": "#choice", "value": "blue"})),
	onPage("browser_evaluate", given(args{"script": "tell('script')"})),
	onPage("browser_tabs reload", given(args{"action": "reload"})),
	onPage("browser_upload", func(s *stage) args {
		return args{"selector": "#file", "paths": []string{s.file("a.txt", "a")}}
	}),
	onPage("browser_dialog", func(s *stage) args {
		s.do("browser_click", args{"selector": "#ask"})
		return args{"accept": true}
	}),
	onPage("browser_downloads", func(s *stage) args {
		s.do("browser_click", args{"selector": "#download"})
		saving := args{"destination": s.folder}
		eventually(s.t, "the download is complete", func() bool {
			return s.head("browser_downloads", with(saving, "dry_run", true)).OK
		})
		return saving
	}),
	{name: "browser_open_page", onlyReads: true, prepare: func(s *stage) (args, look) {
		url, look := s.openPage()
		return args{"url": url}, look
	}},
	{name: "browser_close", onlyReads: true, prepare: func(s *stage) (args, look) {
		s.openPage()
		return args{}, func() string { return fmt.Sprint("it has a session: ", s.head("browser_tabs", args{}).OK) }
	}},
}

func desktopStage(t *testing.T, _ []string) *stage {
	d := accessibleDesktop(t)
	d.env = append(d.env, "XDG_DATA_HOME="+t.TempDir())
	return &stage{t: t, venue: &venue{in: d.install(), desktop: d}}
}

// screen is the scene's desktop, where what is opened closes with the row.
func (s *stage) screen() *desktop {
	d := *s.desktop
	d.t = s.t
	return &d
}

// onPane is a row on a plain window. It looks at the window's events and place, the pointer and the clipboard.
func onPane(name string, arguments args) mutation {
	return mutation{name: name, prepare: func(s *stage) (args, look) {
		d := s.screen()
		xproto.WarpPointer(d.x, 0, d.root, 0, 0, 0, 0, 700, 600)
		window := d.openPane(s.unique(), "Paint", image.Rect(100, 100, 500, 400), 0xFF0000)
		arguments := arguments
		if name == "clipboard_write" {
			arguments = args{"text": s.unique()}
		} else if !strings.HasPrefix(name, "mouse_") {
			arguments = with(arguments, "window", s.unique())
		}
		return arguments, func() string {
			pointer, err := xproto.QueryPointer(d.x, d.root).Reply()
			must(s.t, err)
			pasted, _ := d.command("xclip", "-out", "-selection", "clipboard").Output() // it fails if there is nothing
			return fmt.Sprintln(window.heard(), d.capture(window.id).Rect, pointer.RootX, pointer.RootY, string(pasted))
		}
	}}
}

// onForm is a row on a form of GTK's. It looks at what the form says of its controls.
func onForm(name string, arguments args) mutation {
	return mutation{name: name, prepare: func(s *stage) (args, look) {
		d := s.screen()
		window := args{"window": s.unique()}
		d.service(d.command("zenity", "--forms", "--title", s.unique(), "--add-entry", "Name", "--add-combo", "Colour",
			"--combo-values", "red|blue"))
		d.awaitWindow(s.unique())
		s.do("ui_wait_for_element", args{
			"window":   s.unique(),
			"role":     "button",
			"name":     "OK",
			"state":    "enabled",
			"wait_sec": 40,
		})
		return with(arguments, "window", s.unique()), func() string {
			shown, err := s.agent.try("ui_snapshot", window)
			must(s.t, err)
			return strings.ReplaceAll(shown.output, " focused", "")
		}
	}}
}

var desktopMutations = []mutation{
	onPane("mouse_move", args{"x": 200, "y": 200}),
	onPane("mouse_click", args{"x": 200, "y": 200}),
	onPane("mouse_drag", args{"x": 200, "y": 200, "to_x": 300, "to_y": 300}),
	onPane("mouse_scroll", args{"x": 200, "y": 200, "direction": "down"}),
	onPane("keyboard_type", args{"text": "a"}),
	onPane("hotkey", args{"keys": "ctrl+a"}),
	onPane("ui_manage_window", args{"action": "move", "x": 300}),
	onPane("clipboard_write", nil),
	onForm("ui_set_value", args{"role": "textbox", "value": "hello"}),
	onForm("ui_select", args{"role": "combobox", "value": "blue"}),
	onForm("ui_invoke", args{"role": "button", "name": "OK"}),
	onFiles("launch_app", func(s *stage) args {
		menu := filepath.Join(s.desktop.variable("XDG_DATA_HOME"), "applications")
		entry := fmt.Sprintf("[Desktop Entry]\nType=Application\nName=%s\nExec=sh -c 'touch %s; exec zenity --info'\n",
			s.unique(), s.path("launched"))
		must(s.t, os.MkdirAll(menu, 0o700))
		must(s.t, os.WriteFile(filepath.Join(menu, s.unique()+".desktop"), []byte(entry), 0o600))
		return args{"app": s.unique()}
	}),
}
