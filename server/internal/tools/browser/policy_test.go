package browser_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/site"
)

func TestOriginsAreEffects(t *testing.T) {
	f := start(t, control.ModeAuto)
	var reached atomic.Int32
	other := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		_, _ = fmt.Fprint(w, "<body><button>the other's secret</button>")
	}))
	status, err := f.Operator.Status(t.Context())
	testenv.Must(t, err)
	f.pages.Handle("/away", http.RedirectHandler(other, http.StatusFound))
	f.pages.Handle("/panel", http.RedirectHandler(status.PanelURL+"/healthz", http.StatusFound))
	site.Page(f.pages, "/reach", fmt.Sprintf(`<iframe src=%q></iframe><img src=%[1]q><button>Go</button>
		<script>fetch(%[1]q).catch(() => {}); new WebSocket(%[1]q.replace('http', 'ws'))</script>`, other))

	asked, reply := f.allowed(control.AllowAlways, "browser_open_page", args{"url": f.url + "/reach"})
	if len(asked.Grants) != 1 || asked.Grants[0] != "agent may see "+f.url {
		t.Errorf("the pop-up offers %q", asked.Grants)
	}
	f.has(reply, other+" was not reached", "allow_origins")
	f.has(f.Fails(fault.Denied, "browser_open_page", args{"url": f.url + "/away"}), "has not allowed")
	if reached.Load() != 0 {
		t.Fatalf("another origin got %d requests unasked", reached.Load())
	}
	_, reply = f.allowed(control.AllowOnce, "browser_open_page", args{
		"url":           f.url + "/away",
		"allow_origins": []string{other},
	})
	f.lacks(f.has(reply, "may not see yet"), "secret")
	_, reply = f.allowed(control.AllowOnce, "browser_snapshot", nil)
	f.has(reply, "the other's secret")

	f.OK("browser_open_page", args{"url": f.url + "/reach"})
	asked, _ = f.allowed(control.Deny, "browser_click", args{"name": "Go"})
	if asked.Summary != `Click the button "Go" in `+f.url {
		t.Errorf("the pop-up says %q", asked.Summary)
	}
	f.allowed(control.Deny, "browser_evaluate", args{"script": "1"})

	// An error lists candidates, and the tab may move on while a call waits for its element.
	f.show("/leaving", fmt.Sprintf(`<script>setTimeout(() => location = %q, 1500)</script>`, other))
	f.lacks(f.Call("browser_click", args{"name": "never"}), "secret")

	_, err = f.Operator.SetMode(t.Context(), control.ModeTrust)
	testenv.Must(t, err)
	for _, own := range []string{
		status.PanelURL, strings.Replace(status.MCPURL, "127.0.0.1", "LOCALHOST", 1), f.url + "/panel",
	} {
		f.has(f.Fails(fault.Denied, "browser_open_page", args{"url": own}), "Deskhand's own")
	}
	for _, address := range []string{
		"chrome://version", "javascript:1", "data:text/html,x", "view-source:" + f.url, "example.com",
	} {
		f.Fails(fault.InvalidArgument, "browser_open_page", args{"url": address})
	}
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

func TestLocalFilesFollowThePathPolicy(t *testing.T) {
	f := start(t, control.ModeAuto)
	outside := filepath.Join(f.Outside, "private.html")
	testenv.Must(t, os.WriteFile(outside, []byte("outside words"), 0o644))
	f.Write("secrets.json", "secret words")
	f.Write("inner.html", "inner words")
	page := f.Write("a b#.html", fmt.Sprintf(`<iframe src=inner.html></iframe><iframe src=secrets.json></iframe><iframe src=%q></iframe><iframe src=.></iframe>`, fileURL(outside)))
	_, reply := f.allowed(control.AllowAlways, "browser_open_page", args{
		"url": strings.NewReplacer(" ", "%20", "#", "%23").Replace(fileURL(page)),
	})
	f.lacks(f.has(reply, "inner words"), "secret words", "outside words", `link "secrets.json"`)
	_, reply = f.allowed(control.AllowOnce, "browser_open_page", args{"url": fileURL(outside)})
	f.has(reply, "outside words")
	f.Fails(fault.Denied, "browser_open_page", args{"url": fileURL(filepath.Join(f.Home, "token.key"))})
}

func TestSessionsAreApartAndAProfileLasts(t *testing.T) {
	f := start(t, control.ModeTrust)
	signIn := func() {
		f.has(f.OK("browser_fill", args{
			"fields": []args{{"name": "Email", "text": site.Email}, {"name": "Password", "text": site.Password}},
			"submit": true,
		}), "Delivery address")
	}
	session := f.OK("browser_open_page", args{"url": f.url}).Field("session_id")
	signIn()
	second := f.NewClient(control.Token{Name: "second"})
	f.has(second.OK("browser_open_page", args{"url": f.url}), `heading "Sign in"`)
	second.Fails(fault.NotFound, "browser_snapshot", args{"session_id": session})
	f.has(f.OK("browser_open_page", args{"url": f.url}), "Delivery address")
	for range 2 {
		second.OK("browser_open_page", args{"url": f.url, "in": "new_session"})
	}
	second.Fails(fault.Busy, "browser_open_page", args{"url": f.url, "in": "new_session"})
	second.Fails(fault.Ambiguous, "browser_snapshot", nil)
	f.OK("browser_close", nil)

	profile := args{"url": f.url, "profile": "shop"}
	f.has(f.OK("browser_open_page", profile), `heading "Sign in"`)
	signIn()
	f.Reopen(nil)
	careful := f.NewClient(control.Token{Name: "careful", TokenLimits: control.TokenLimits{MaxMode: control.ModeAuto}})
	careful.Fails(fault.ApprovalPending, "browser_open_page", profile)
	asked := f.Answer(control.AllowOnce)
	if !strings.Contains(strings.Join(asked.Grants, " "), "the browser profile shop") {
		t.Errorf("the pop-up offers %q", asked.Grants)
	}
	f.has(careful.OK("browser_open_page", profile), "Delivery address")
	f.Fails(fault.Busy, "browser_open_page", profile)
}

func TestADeniedSiteIsNotSeenEvenInTrustMode(t *testing.T) {
	f := start(t, control.ModeTrust)
	var reached atomic.Int32
	bank := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		_, _ = fmt.Fprint(w, "<body><button>the balance</button>")
	}))
	bank = strings.Replace(bank, "127.0.0.1", "localhost", 1)
	f.pages.Handle("/away", http.RedirectHandler(bank, http.StatusFound))
	f.has(f.OK("browser_open_page", args{"url": bank}), "the balance")

	testenv.Must(t, f.Operator.AddDenyRule(t.Context(), control.DenyRule{Pattern: "site:localhost"}))
	f.has(f.Fails(fault.Denied, "browser_snapshot", nil), "site:localhost")
	f.Fails(fault.Denied, "browser_click", args{"name": "the balance"})
	before := reached.Load()
	f.Fails(fault.Denied, "browser_open_page", args{"url": bank})
	f.Fails(fault.Denied, "browser_open_page", args{"url": f.url, "allow_origins": []string{bank}})
	f.lacks(f.Call("browser_open_page", args{"url": f.url + "/away"}), "the balance")
	f.lacks(f.show("/framing", fmt.Sprintf(`<iframe src=%q></iframe>`, bank)), "the balance")

	f.Fails(fault.Denied, "send_webhook", args{"url": bank})
	if reached.Load() != before {
		t.Error("the site got a request after it was denied")
	}
}
