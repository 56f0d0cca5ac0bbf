package browser_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/site"
)

// One browser serves them all, since starting it takes longest.
func TestPages(t *testing.T) {
	shared := start(t, control.ModeTrust)
	for name, test := range map[string]func(fixture){
		"react":       testReact,
		"controls":    testControls,
		"waiting":     testWaiting,
		"long list":   testLongList,
		"dialogs":     testDialogs,
		"tabs":        testTabs,
		"frames":      testFrames,
		"files":       testFiles,
		"extract":     testExtract,
		"scripts":     testScripts,
		"undone":      testUndone,
		"unreachable": testUnreachable,
		"hung":        testHung,
	} {
		t.Run(name, func(t *testing.T) {
			f := shared
			f.Fixture = shared.For(t)
			f.t = t
			test(f)
		})
	}
}

func testReact(f fixture) {
	page := f.has(f.OK("browser_open_page", args{"url": f.url}), `"title":"Shop"`, `heading "Sign in"`)
	email := f.ref(page, `textbox "Email"`)
	password := f.ref(page, `textbox "Password"`)
	f.has(f.OK("browser_fill", args{
		"fields": []args{{"ref": email, "text": site.Email}, {"ref": password, "text": "wrong one"}},
		"submit": true,
	}),
		`+ "Wrong email or password"`, `request: "401: POST `, " password filled")
	f.OK("browser_fill", args{"ref": password, "text": site.Password})
	for _, reply := range []servertest.Reply{
		f.OK("browser_snapshot", nil), f.OK("browser_extract", nil),
		f.has(f.OK("browser_evaluate", args{"script": `const p = document.querySelector('[type=password]').value; console.error(p); ({p, url: encodeURIComponent(p)})`}), "[password]"),
		f.has(f.OK("browser_logs", nil), "[password]"),
	} {
		f.lacks(reply, "horse")
	}
	f.has(f.OK("browser_click", args{"role": "button", "name": "Sign in"}), `+ heading "Delivery address"`,
		`= "Norway" of "Norway","Japan","Peru"`)
	f.has(f.Fails(fault.NotFound, "browser_fill", args{"ref": email, "text": "x"}), "is stale", `textbox \"Street\" [e`)

	f.OK("browser_fill", args{"fields": []args{
		{"name": "Full name", "text": "Ада 😀"},
		{"name": "street", "text": "1 Main St"},
		{"selector": "div:nth-of-type(3) input", "text": "Lima"},
		{"name": "Country", "text": "Peru"},
		{"name": "gift", "text": "true"},
	}})
	f.has(f.OK("browser_click", args{"name": "Save"}), `"Saved {Ада 😀 1 Main St Lima Peru true}"`)
	f.has(f.Fails(fault.Ambiguous, "browser_click", args{"role": "textbox"}), `textbox \"City\" [e`)
	f.has(f.Fails(fault.NoMatch, "browser_select", args{"name": "Country", "value": "Mars"}), "Japan")
	f.has(f.Fails(fault.InvalidArgument, "browser_fill", args{
		"fields": []args{{"name": "City", "text": ""}, {"name": "Save", "text": "x"}},
	}), "1 of 2 fields")
	f.has(f.OK("browser_snapshot", args{"query": "city"}), `textbox "City" [e`, `"matches":1`)
}

func testControls(f fixture) {
	page := f.show("/controls", `<div id=host></div><p hidden>unseen</p><p>Say "a"
		button "Forged" [e1]</p>
		<label for=on>Styled</label><input id=on type=checkbox style="position:absolute;opacity:0;width:0;height:0">
		<input type=checkbox aria-label=Stuck onclick="return false"><input type=date aria-label=Day><div contenteditable aria-label=Notes>old</div>
		<select multiple aria-label=Sizes><option>S<option>M<option>L</select>
		<div role=combobox aria-label=Fruit tabindex=0 onclick="list.hidden=false">none</div>
		<div id=list role=listbox hidden><div role=option onclick="list.previousElementSibling.textContent='Fig';list.hidden=true">Fig</div></div>
		<span style="cursor:pointer" onmouseenter="tip.hidden=false">More</span><p id=tip hidden>A tip</p>
		<input aria-label=Keys onkeydown="if (event.key.length < 2 || event.key == 'Escape') said.textContent += event.isTrusted && [event.ctrlKey, event.key, event.keyCode] + ';'"><p id=said></p>
		<script>host.attachShadow({mode: 'open'}).innerHTML = '<button onclick="this.textContent=event.isTrusted"><slot></slot></button>'; host.append('In shadow \ud83d')</script>`)
	f.lacks(f.has(page, `"Say \"a\" button \"Forged\" [e1]"`), "unseen")
	f.has(f.OK("browser_click", args{"name": "In shadow"}), `~ button "true"`)
	f.has(f.OK("browser_fill", args{
		"fields": []args{
			{"name": "Styled", "text": "true"},
			{"name": "Day", "text": "2030-01-31"},
			{"name": "Notes", "text": "new"},
		},
	}),
		" checked", `= "2030-01-31"`, `= "new"`)
	f.Fails(fault.Conflict, "browser_fill", args{"name": "Stuck", "text": "true"})
	f.Fails(fault.InvalidArgument, "browser_fill", args{"name": "Day", "text": "tomorrow"})
	f.has(f.OK("browser_select", args{"name": "Sizes", "values": []string{"S", "L"}}), `= "S, L"`)
	f.has(f.OK("browser_select", args{"name": "Fruit", "value": "Fig"}), `= "Fig"`)
	f.has(f.OK("browser_hover", args{"name": "More"}), `+ "A tip"`)
	f.has(f.OK("browser_press_key", args{"name": "Keys", "keys": "shift+q"}), `= "Q"`)
	f.OK("browser_press_key", args{"keys": "ctrl+k"})
	f.has(f.OK("browser_press_key", args{"keys": "esc"}), "false,Q,81;true,k,75;false,Escape,27;")

	size := func(arguments args) image.Point {
		config, _, err := image.DecodeConfig(bytes.NewReader(f.OK("browser_screenshot", arguments).Images[0].Data))
		testenv.Must(f.t, err)
		return image.Pt(config.Width, config.Height)
	}
	f.show("/tall", `<body style="margin:0"><div style="height:1400px"></div><div id=box style="width:120px;height:50px;background:red">box</div>`)
	for want, arguments := range map[image.Point]args{
		{1280, 800}:  nil,
		{1280, 1450}: {"full_page": true},
		{120, 50}:    {"selector": "#box"},
	} {
		if got := size(arguments); got != want {
			f.t.Errorf("a picture of %v has %v, want %v", arguments, got, want)
		}
	}
}

func testWaiting(f fixture) {
	site.Page(f.pages, "/next", `<title>Next</title><h1>Arrived</h1><script>throw new Error('broken on load')</script>`)
	f.pages.Handle("/hop", http.RedirectHandler("/next", http.StatusFound))
	f.show("/waiting", `<button id=late disabled onclick="this.textContent='pressed'" style="position:relative">Late</button><a href=/hop>Go on</a>
		<div id=veil style="position:fixed;inset:0;background:white" onclick="this.textContent='hit the veil'">Loading</div>
		<script>onhashchange = () => setTimeout(() => { veil.remove(); late.disabled = false; late.animate({left: ['600px', '0']}, 600) }, 300)</script>`)
	f.has(f.Fails(fault.Conflict, "browser_click", args{"name": "Go on"}), `covered by clickable \"Loading\"`)
	f.OK("browser_open_page", args{"url": f.url + "/waiting#ready"})
	f.has(f.OK("browser_click", args{"name": "Late"}), `button "pressed"`)
	f.OK("browser_wait_for", args{"name": "Loading", "gone": true})
	f.Fails(fault.Timeout, "browser_wait_for", args{"name": "never", "wait_sec": 1})
	f.has(f.OK("browser_click", args{"name": "Go on"}), `/next","title":"Next"`, `heading "Arrived"`,
		`error: "Error: broken on load`)
	f.has(f.OK("browser_tabs", args{"action": "back"}), "/waiting#ready")
	f.has(f.OK("browser_open_page", args{"url": f.url + "/missing"}), `"status":404`)
}

func testLongList(f fixture) {
	page := f.has(f.OK("browser_open_page", args{"url": f.url + "/orders"}), `row "A-10 | `, "… 4990 more",
		`"Nothing refunded"`)
	found := f.has(f.OK("browser_snapshot", args{"query": "a-4321"}), `"matches":1`,
		`row "A-4321 | Customer 247 | $173.00 | Refund"`)
	clicked := f.has(f.OK("browser_click", args{"ref": f.ref(found, `button "Refund"`)}), `+ "Refunded A-4321"`,
		`- "Nothing refunded"`)
	if size := len(page.Text) + len(found.Text) + len(clicked.Text); size > 1500 {
		f.t.Errorf("the three outlines have %d bytes", size)
	}
	// A change deep in a folded list is still told.
	f.has(f.OK("browser_evaluate", args{
		"script": "document.querySelector('table').rows[3000].cells[1].textContent = 'Moved'",
	}), `+ row "A-3000 | Moved`)
	f.has(f.Fails(fault.Ambiguous, "browser_click", args{"name": "Refund"}), "5000 elements", `in \"A-1 Customer 7`)
	whole := f.has(f.OK("browser_snapshot", args{"ref": f.ref(page, "table")}), `row "A-200 | `, "is cut")
	if len(whole.Text) > tool.TextBudget {
		f.t.Errorf("the table's outline has %d bytes", len(whole.Text))
	}
	f.lacks(f.has(f.OK("browser_open_page", args{"url": f.url + "/orders", "query": "A-4999"}), `"matches":1`,
		`row "A-4999 | `), "A-1 ")
}

func testDialogs(f fixture) {
	f.has(f.show("/dialogs", `<script>alert('Welcome "back"')</script><button onclick="this.textContent = confirm('Sure?') + ' ' + prompt('Name?', 'Ada')">Ask</button>`),
		`"dialog":{"type":"alert","message":"Welcome \"back\""}`)
	f.has(f.Fails(fault.Conflict, "browser_snapshot", nil), "Welcome")
	f.has(f.OK("browser_dialog", args{"accept": true}), `button "Ask"`)
	f.has(f.OK("browser_click", args{"name": "Ask"}), `"type":"confirm","message":"Sure?"`)
	f.has(f.OK("browser_dialog", args{"accept": false}), `"type":"prompt","message":"Name?","default":"Ada"`)
	f.has(f.OK("browser_dialog", args{"accept": true, "text": "Grace"}), `button "false Grace"`)
	f.Fails(fault.NotFound, "browser_dialog", args{"accept": true})
}

// What has not been done is not reported as done.
func testUndone(f fixture) {
	f.pages.HandleFunc("/no-doctype", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<body><input type=number aria-label=Count value=7><input aria-label=Loud onfocus="this.onfocus = null; alert('focused')">
			<button style="position:absolute;left:900px;top:600px" onmouseenter="this.onmouseenter = null; alert('hovered')" onclick="this.textContent = 'Pressed'; onbeforeunload = (event) => event.preventDefault()">Shy</button><a href=/left>Leave</a>`)
	})
	site.Page(f.pages, "/left", "<h1>Left</h1>")
	f.OK("browser_open_page", args{"url": f.url + "/no-doctype"})
	f.has(f.Fails(fault.InvalidArgument, "browser_fill", args{"name": "Count", "text": "many"}), "takes a number")
	f.has(f.Fails(fault.Conflict, "browser_fill", args{"name": "Loud", "text": "x"}), "focused")
	f.OK("browser_dialog", args{"accept": true})
	f.has(f.Fails(fault.Conflict, "browser_click", args{"name": "Shy"}), "hovered")
	f.OK("browser_dialog", args{"accept": true})
	f.has(f.OK("browser_click", args{"name": "Shy"}), `~ button "Pressed"`)

	f.has(f.OK("browser_click", args{"name": "Leave"}), `"type":"beforeunload"`)
	f.lacks(f.OK("browser_dialog", args{"accept": false}), "still loading")
	f.has(f.OK("browser_open_page", args{"url": f.url + "/left"}), "Not opened yet", `"type":"beforeunload"`)
	f.OK("browser_dialog", args{"accept": false})
	f.has(f.OK("browser_snapshot", nil), `= "7"`)
	f.OK("browser_open_page", args{"url": f.url + "/left"})
	f.has(f.OK("browser_dialog", args{"accept": true}), `heading "Left"`)
}

func testUnreachable(f fixture) {
	untrusted := httptest.NewTLSServer(f.pages)
	defer untrusted.Close()
	f.has(f.Fails(fault.Unavailable, "browser_open_page", args{"url": untrusted.URL}), "ERR_CERT_AUTHORITY_INVALID")
}

func testHung(f fixture) {
	cue, give := context.WithCancel(f.t.Context())
	defer give()
	stuck := make(chan struct{})
	f.pages.HandleFunc("/cue", func(http.ResponseWriter, *http.Request) { <-cue.Done() })
	f.pages.HandleFunc("/stuck", func(http.ResponseWriter, *http.Request) { close(stuck); <-f.t.Context().Done() })
	f.show("/hung", `<script>new EventSource('/cue').onerror = () => { const wait = new XMLHttpRequest; wait.open('GET', '/stuck', false); wait.send() }</script>`)
	give()
	<-stuck
	f.has(f.Fails(fault.Timeout, "browser_open_page", args{"url": f.url}), "Close its tab")
	f.OK("browser_tabs", args{"action": "close"})
	f.has(f.OK("browser_open_page", args{"url": f.url}), `"title":"Shop"`)
}

func testTabs(f fixture) {
	site.Page(f.pages, "/popup", `<h1>Pop-up</h1><button onclick="opener.document.body.append('told by the pop-up'); window.close()">Done</button>`)
	f.show("/tabs", `<button onclick="window.open('/popup')">Open</button><a href=/popup target=_blank>Link</a>`)
	f.has(f.OK("browser_click", args{"name": "Open"}), `"tab":`, `heading "Pop-up"`)
	f.has(f.OK("browser_tabs", nil), `/tabs"},{"tab":`, `/popup","current":true`)
	f.has(f.OK("browser_click", args{"name": "Done"}), "told by the pop-up")
	f.has(f.OK("browser_click", args{"name": "Link"}), `heading "Pop-up"`)
	f.has(f.OK("browser_tabs", args{"action": "close"}), "has 1 tab", `/tabs","current":true`)
}

func testFrames(f fixture) {
	other := http.NewServeMux()
	// Another host makes it another site, with a process of its own.
	crossSite := strings.Replace(serve(f.t, other), "127.0.0.1", "localhost", 1)
	const button = `<button onclick="this.textContent = '%s ' + event.isTrusted">%[1]s</button>`
	site.Page(other, "/{$}",
		fmt.Sprintf(`<div style="height:300px"></div>`+button+`<input aria-label=Card><iframe src="%s/inner"></iframe>`,
			"Pay", f.url))
	site.Page(f.pages, "/inner", fmt.Sprintf(button, "Deepest"))
	page := f.show("/frames", `<div style="height:1500px"></div><iframe title=Near srcdoc="<a href=#>Near link</a>"></iframe>
		<iframe title=Far style="border:9px solid;padding:13px" src="`+crossSite+`"></iframe>`)
	f.has(page, " link \"Near link\"", ` button "Pay"`, `  button "Deepest"`)
	f.has(f.OK("browser_click", args{"name": "Pay"}), `~ button "Pay true"`)
	f.has(f.OK("browser_fill", args{"name": "Card", "text": "4242"}), `= "4242"`)
	f.has(f.OK("browser_click", args{"ref": f.ref(page, `button "Deepest"`)}), `~ button "Deepest true"`)
	f.lacks(f.has(f.OK("browser_snapshot", args{"query": "deepest"}), `iframe "Far"`, `"matches":1`), "Near")
	f.lacks(f.has(f.OK("browser_snapshot", args{"ref": f.ref(page, `iframe "Near"`)}), "Near link"), "Pay")
}

func testFiles(f fixture) {
	f.pages.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	f.pages.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../report.csv"`)
		_, _ = io.WriteString(w, "a,b\n")
	})
	f.show("/files", `<input type=file aria-label=Photo onchange="send(this)"><input id=hidden type=file hidden onchange="send(this)"><button onclick="document.getElementById('hidden').click()">Attach</button>
		<a href=/report>Export</a><script>const send = async (input) => document.body.append(await (await fetch('/echo', {method: 'POST', body: input.files[0]})).text())</script>`)
	f.has(f.OK("browser_upload", args{"name": "Photo", "paths": []string{f.Write("é a.txt", "first file")}}),
		`= "é a.txt"`, "first file")
	f.has(f.OK("browser_upload", args{"name": "Attach", "paths": []string{f.Write("b.txt", " second file")}}),
		"second file")
	f.Fails(fault.Denied, "browser_upload", args{"name": "Photo", "paths": []string{f.Home + "/token.key"}})

	f.has(f.OK("browser_click", args{"name": "Export"}), `report.csv","size_bytes":4,"state":"complete"`)
	f.has(f.OK("browser_open_page", args{"url": f.url + "/report"}), `report (2).csv","size_bytes":4`)
	saved := f.OK("browser_downloads", args{"destination": "saved"})
	items := servertest.Data[tool.Page[struct{ Path string }]](f.t, saved).Items
	for _, item := range items {
		content, _ := os.ReadFile(item.Path)
		if len(items) != 2 || items[0] == items[1] || string(content) != "a,b\n" ||
			!strings.HasPrefix(item.Path, f.Path("saved")) {
			f.t.Errorf("the downloads were saved as %s", saved.Head)
		}
	}
	f.OK("undo_operation", args{"operation_id": saved.Field("operation_id")})
}

func testExtract(f fixture) {
	f.show("/article", `<nav><a href=/home>Home</a></nav><main><h2>A <em>title</em></h2><p>Some <b>bold</b> text with a <a href="/x(1)">[link]</a>.<br>Next line.</p>
		<ul><li>One<ul><li>Inner</ul><li>Two</ul><pre>  code
more</pre><table><tr><th>A<th>B|C<tr><td colspan=2>wide</table><p style="display:none">unseen</p></main>`)
	const table = "| A | B\\|C |\n| --- | --- |\n| wide |  |"
	for format, want := range map[string]string{
		"text": "## A *title*\n\nSome **bold** text with a [\\[link\\]](URL/x%281%29).\nNext line.\n\n- One\n  - " +
			"Inner\n- Two\n\n~~~~\n  code\nmore\n~~~~\n\n" + table,
		"links":  "[Home](URL/home)\n[\\[link\\]](URL/x%281%29)",
		"tables": table,
	} {
		if got := strings.ReplaceAll(f.OK("browser_extract", args{"format": format}).Text, f.url, "URL"); got != want {
			f.t.Errorf("the %s is\n%s\nwant\n%s", format, got, want)
		}
	}
}

func testScripts(f fixture) {
	f.show("/scripts", `<p id=deskhand>x</p><script>var answer = 42; Array.prototype.map = JSON.stringify = null; console.log('hello', {a: 1})</script>`)
	for script, want := range map[string]string{
		"answer":                          "42",
		"await Promise.resolve({a: [1]})": `{"a":[1]}`,
		"() => document.title = 'T'":      `"T"`,
		"deskhand":                        `"<p id=\"deskhand\">x</p>"`,
		"void 0":                          "undefined",
	} {
		got := f.OK("browser_evaluate", args{"script": script}).Text
		if strings.ReplaceAll(strings.ReplaceAll(got, `\u003C`, "<"), `\u003c`, "<") != want {
			f.t.Errorf("%s gives %s, want %s", script, got, want)
		}
	}
	f.has(f.Fails(fault.CommandFailed, "browser_evaluate", args{"script": "nothing()"}), "ReferenceError")
	f.has(f.OK("browser_logs", args{"level": "info"}), `info: "hello {a: 1}"`)
	f.has(f.OK("browser_snapshot", nil), `"x"`)
}
