package upstream_test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// authority is an authorization server whose refresh tokens are good once.
type authority struct {
	url string

	mu                         sync.Mutex
	challenge, access, refresh string
	seconds, outages           int
	expiry                     time.Time
	logins, renewals           int
	issued                     []string
}

func (a *authority) with(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

// answer reports whether it has answered the request, or else admits it.
func (a *authority) answer(w http.ResponseWriter, r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	reply := func(status int, value args) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(value)
	}
	switch r.URL.Path {
	case "/metadata":
		reply(http.StatusOK, args{"resource": a.url + "/mcp", "authorization_servers": []string{a.url}})
	case "/.well-known/oauth-authorization-server":
		reply(http.StatusOK, args{
			"issuer": a.url, "authorization_endpoint": a.url + "/authorize", "token_endpoint": a.url + "/token",
			"registration_endpoint": a.url + "/register", "code_challenge_methods_supported": []string{"S256"},
		})
	case "/register":
		reply(http.StatusCreated, args{"client_id": "client", "token_endpoint_auth_method": "none"})
	case "/authorize":
		a.logins++
		a.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+
			url.Values{"code": {"code"}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	case "/token":
		reply(a.token(r))
	default:
		if r.Header.Get("Authorization") == "Bearer "+a.access && time.Now().Before(a.expiry) {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+a.url+`/metadata"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
	return true
}

func (a *authority) token(r *http.Request) (int, args) {
	renewing := r.FormValue("grant_type") == "refresh_token"
	switch {
	case a.outages > 0:
		a.outages--
		return http.StatusServiceUnavailable, nil
	case r.FormValue("resource") != a.url+"/mcp" || r.FormValue("client_id") != "client",
		renewing && r.FormValue("refresh_token") != a.refresh,
		!renewing && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != a.challenge:
		return http.StatusBadRequest, args{"error": "invalid_grant"}
	case renewing:
		a.renewals++
	}
	a.access, a.refresh, a.expiry = rand.Text(), rand.Text(), time.Now().Add(time.Duration(a.seconds)*time.Second)
	a.issued = append(a.issued, a.access, a.refresh)
	return http.StatusOK, args{
		"access_token":  a.access,
		"refresh_token": a.refresh,
		"token_type":    "Bearer",
		"expires_in":    a.seconds,
	}
}

func (f *fixture) visit(page string) int {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, page, nil)
	must(f.t, err)
	response, err := http.DefaultClient.Do(request)
	must(f.t, err)
	must(f.t, response.Body.Close())
	return response.StatusCode
}

func (f *fixture) logIn() {
	f.t.Helper()
	login, err := f.Operator.BeginLogin(f.t.Context(), "up")
	must(f.t, err)
	page, _ := url.Parse(login.URL)
	if status := f.visit(page.Query().Get("redirect_uri") + "?code=stray"); status != http.StatusBadRequest {
		f.t.Errorf("an answer without the state got %d", status)
	}
	f.visit(login.URL)
	if s, err := f.Operator.AwaitLogin(f.t.Context(), "up"); err != nil || s.State != control.ServerConnected {
		f.t.Fatalf("after the login: %+v, %v", s, err)
	}
}

func guarded(t *testing.T, kind string, seconds int) (*fixture, *authority) {
	t.Helper()
	f := start(t, control.ModeTrust, writing("echo"))
	a := &authority{seconds: seconds}
	handler := f.handler(kind)
	site := f.host(func(w http.ResponseWriter, r *http.Request) {
		if !a.answer(w, r) {
			handler.ServeHTTP(w, r)
		}
	})
	a.with(func() { a.url = site.URL })
	if s := f.add(control.ServerEntry{Name: "up", URL: site.URL + "/mcp"}); s.State != control.ServerNeedsLogin {
		t.Fatalf("before the login: %+v", s)
	}
	f.logIn()
	f.approve("up")
	return f, a
}

func TestLogOutRestartLogIn(t *testing.T) {
	for _, kind := range []string{"http", "sse"} {
		t.Run(kind, func(t *testing.T) {
			f, a := guarded(t, kind, 3600)
			f.Reopen(nil)
			f.up("", "echo", nil)
			_, err := f.Operator.Logout(t.Context(), "up")
			must(t, err)
			f.Reopen(nil)
			has(t, f.up(fault.Unavailable, "echo", nil).Head, "deskhand upstream login up")
			f.logIn()
			f.up("", "echo", nil)
			a.with(func() {
				if a.logins != 2 || a.renewals != 0 {
					t.Errorf("%d logins and %d renewals", a.logins, a.renewals)
				}
				f.checkKeptSecret(a.issued...)
			})
		})
	}
}

func TestShortTokensAreRenewed(t *testing.T) {
	f, a := guarded(t, "http", 5)
	var expiry time.Time
	a.with(func() { expiry, a.seconds = a.expiry, 3600 })
	time.Sleep(time.Until(expiry))
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if reply, err := f.Try(t.Context(), "up:echo", nil); !reply.OK {
				t.Errorf("%s, %v", reply.Head, err)
			}
		})
	}
	calls.Wait()
	a.with(func() {
		if a.logins != 1 || a.renewals == 0 || strings.Count(text(f.Noted("calls")), "echo") != 8 {
			t.Errorf("%d logins, %d renewals, and the calls %v", a.logins, a.renewals, f.Noted("calls"))
		}
	})
}

func TestTheTokenEndpointFails(t *testing.T) {
	f, a := guarded(t, "http", 3600)
	a.with(func() { a.access, a.outages = "revoked", 1 })
	has(t, f.up(fault.Unavailable, "echo", nil).Head, "could not be renewed")
	f.up("", "echo", nil)

	a.with(func() { a.access, a.refresh = "revoked", "revoked" })
	has(t, f.up(fault.Unavailable, "echo", nil).Head, "log in")
	f.awaitState(control.ServerNeedsLogin)
	f.logIn()
	f.up("", "echo", nil)
	if len(f.Noted("calls")) != 2 {
		t.Errorf("the calls were %v", f.Noted("calls"))
	}
}
