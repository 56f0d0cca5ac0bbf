package oauth_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

const (
	// The pair from RFC 7636's appendix B.
	verifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
	// No redirect is ever followed.
	callback = "http://127.0.0.1:1/callback?own=1"
)

type pairing struct {
	*servertest.Fixture
	t    *testing.T
	base string
}

func start(t *testing.T) pairing {
	f := servertest.Start(t, servertest.Options{})
	return pairing{f, t, strings.TrimSuffix(f.URL(), "/mcp")}
}

type response struct {
	status int
	header http.Header
	body   string
}

func (r response) field(name string) string {
	var members map[string]json.RawMessage
	var text string
	_ = json.Unmarshal([]byte(r.body), &members)
	_ = json.Unmarshal(members[name], &text)
	return text
}

func (r response) redirected() url.Values {
	_, query, _ := strings.Cut(r.header.Get("Location"), "?")
	values, _ := url.ParseQuery(query)
	return values
}

func (p pairing) send(ctx context.Context, method, path, body string, header http.Header) response {
	request, _ := http.NewRequestWithContext(ctx, method, p.base+path, strings.NewReader(body))
	maps.Copy(request.Header, header)
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return response{body: err.Error()}
	}
	defer reply.Body.Close()
	var text bytes.Buffer
	_, _ = io.Copy(&text, reply.Body)
	return response{reply.StatusCode, reply.Header, text.String()}
}

func (p pairing) register(name string, redirects ...string) response {
	body, _ := json.Marshal(oauthex.ClientRegistrationMetadata{ClientName: name, RedirectURIs: redirects})
	return p.send(p.t.Context(), http.MethodPost, "/oauth/register", string(body), nil)
}

func (p pairing) asking(name string) url.Values {
	return url.Values{
		"client_id":             {p.register(name, "http://127.0.0.1/callback?own=1").field("client_id")},
		"redirect_uri":          {callback},
		"response_type":         {"code"},
		"code_challenge":        {challenge},
		"code_challenge_method": {"S256"},
		"state":                 {"a b&c"},
		"resource":              {p.URL()},
	}
}

func (p pairing) authorize(ctx context.Context, query url.Values, header http.Header) <-chan response {
	done := make(chan response, 1)
	go func() { done <- p.send(ctx, http.MethodGet, "/oauth/authorize?"+query.Encode(), "", header) }()
	return done
}

// allowed returns the form that trades the user's consent for a token.
func (p pairing) allowed(name string) url.Values {
	query := p.asking(name)
	done := p.authorize(p.t.Context(), query, nil)
	p.Answer(control.AllowOnce)
	got := (<-done).redirected()
	if got.Get("state") != "a b&c" || got.Get("iss") != p.base || got.Get("own") != "1" {
		p.t.Fatalf("the redirect has %v", got)
	}
	return url.Values{
		"grant_type":    {"authorization_code"},
		"code":          got["code"],
		"code_verifier": {verifier},
		"client_id":     query["client_id"],
		"redirect_uri":  {callback},
	}
}

func (p pairing) exchange(form url.Values) response {
	return p.send(p.t.Context(), http.MethodPost, "/oauth/token", form.Encode(), http.Header{
		"Content-Type": {"application/x-www-form-urlencoded"},
	})
}

func (p pairing) awaitWaiting(count int) {
	p.t.Helper()
	testenv.Eventually(p.t, fmt.Sprint(count, " questions"), func() bool {
		open, err := p.Operator.Approvals(p.t.Context())
		return err == nil && len(open) == count
	})
}

func TestARefusedClientFindsItsWay(t *testing.T) {
	p := start(t)
	challenges, err := oauthex.ParseWWWAuthenticate(p.send(t.Context(), http.MethodPost, "/mcp", "{}",
		nil).header.Values("WWW-Authenticate"))
	testenv.Must(t, err)
	resource, err := oauthex.GetProtectedResourceMetadata(t.Context(),
		challenges[0].Params["resource_metadata"], p.URL(), nil)
	testenv.Must(t, err)
	issuer := resource.AuthorizationServers[0]
	server, err := oauthex.GetAuthServerMeta(t.Context(), issuer+"/.well-known/oauth-authorization-server", issuer, nil)
	testenv.Must(t, err)
	client, err := oauthex.RegisterClient(t.Context(), server.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		RedirectURIs: []string{"https://relay.example/r", callback},
	}, nil)
	if err != nil || len(client.RedirectURIs) != 1 || client.RedirectURIs[0] != callback {
		t.Errorf("%+v: %v", client, err)
	}
}

func TestANewcomerTakesOverNobody(t *testing.T) {
	p := start(t)
	first := p.Connect(p.exchange(p.allowed("Agent")).field("access_token"), "")
	outside := servertest.Args{"path": p.Outside}
	first.Fails(fault.ApprovalPending, "list_directory", outside)
	if asked := p.Answer(control.AllowAlways); asked.Client != "oauth-agent" {
		t.Errorf("it is called %s", asked.Client)
	}
	second := p.Connect(p.exchange(p.allowed("agent")).field("access_token"), "")
	second.Fails(fault.ApprovalPending, "list_directory", outside)
	first.OK("list_directory", outside)
	p.OK("server_health", nil)

	_, err := p.Operator.RevokeToken(t.Context(), p.Asked().Client)
	testenv.Must(t, err)
	p.exchange(p.allowed("agent"))
	if _, err := p.Operator.Token(t.Context(), "oauth-agent-3"); err != nil {
		t.Errorf("a revoked client's name was used again: %v", err)
	}
}

func TestACodeIsBoundToItsRequestAndUsedOnce(t *testing.T) {
	p := start(t)
	for name, wrong := range map[string]string{
		"code_verifier": challenge,
		"client_id":     p.asking("other").Get("client_id"),
		"redirect_uri":  "http://127.0.0.1:2/callback?own=1",
		"resource":      "http://127.0.0.1:1/mcp",
	} {
		form := p.allowed("a")
		changed := maps.Clone(form)
		changed.Set(name, wrong)
		first := p.exchange(changed)
		second := p.exchange(form)
		if first.status != http.StatusBadRequest || second.field("error") != "invalid_grant" {
			t.Errorf("a wrong %s gave %s, and then the right one %s", name, first.body, second.body)
		}
	}
	form := p.allowed("a")
	first := p.exchange(form)
	second := p.exchange(form)
	if first.status != http.StatusOK || second.field("error") != "invalid_grant" {
		t.Errorf("got %s, then %s", first.body, second.body)
	}
}

func TestBadRequestsAskNobody(t *testing.T) {
	p := start(t)
	for _, uri := range []string{
		"https://example.com/cb", "http://127.0.0.1.example.com/", "http://127.0.0.1@example.com/",
		`http://example.com\@127.0.0.1/`, "http://0.0.0.0/",
		"editor://127.0.0.1/cb", "javascript:alert(1)", "http://localhost/#x",
		"http://localhost/" + strings.Repeat("a", 300),
	} {
		if got := p.register("a", uri); got.field("error") != "invalid_redirect_uri" {
			t.Errorf("%s gave %s", uri, got.body)
		}
	}
	got := p.send(t.Context(), http.MethodPost, "/oauth/register", "{}", http.Header{"Origin": {"https://example.com"}})
	if got.status != http.StatusForbidden {
		t.Errorf("a web page got %d", got.status)
	}
	for _, test := range []struct{ name, value, wantError string }{
		{"client_id", strings.Split(p.asking("a").Get("client_id"), ".")[0] + ".00", ""},
		{"redirect_uri", "http://127.0.0.1:1/elsewhere", ""},
		{"redirect_uri", "http://example.com/callback?own=1", ""},
		{"code_challenge_method", "plain", "invalid_request"},
		{"code_challenge", "", "invalid_request"},
		{"response_type", "token", "unsupported_response_type"},
		{"resource", "https://example.com/mcp", "invalid_target"},
	} {
		query := p.asking("a")
		query.Set(test.name, test.value)
		got := <-p.authorize(t.Context(), query, nil)
		if got.redirected().Get("error") != test.wantError ||
			(test.wantError == "") != (got.status == http.StatusBadRequest) {
			t.Errorf("%+v gave %+v", test, got)
		}
	}
	if got := <-p.authorize(t.Context(), p.asking("a"),
		http.Header{"Sec-Fetch-Dest": {"image"}}); got.status != http.StatusForbidden {
		t.Errorf("a page's image got %d", got.status)
	}
}

func TestTheNameStaysText(t *testing.T) {
	p := start(t)
	query := p.asking("<b>\"x\"\n\u202e" + strings.Repeat("é", 500))
	page := <-p.authorize(t.Context(), query, http.Header{"Accept": {"text/html"}})
	done := p.authorize(t.Context(), query, nil)
	asked := p.Answer(control.Deny)
	if strings.Contains(page.body, "<b>") || strings.ContainsAny(asked.Summary, "\n\u202e") ||
		len(asked.Summary) > 200 {
		t.Errorf("the page is %s, and the pop-up says %s", page.body, asked.Summary)
	}
	if _, code, _ := strings.Cut(page.body, "<strong>"); !strings.Contains(asked.Preview.Notes[0], code[:7]) {
		t.Errorf("the pop-up says %q, and the page %.7s", asked.Preview.Notes, code)
	}
	if got := (<-done).redirected(); got.Get("error") != "access_denied" || got.Has("code") {
		t.Errorf("a denial gave %v", got)
	}
}

func TestAFloodCannotBuryTheUser(t *testing.T) {
	p := start(t)
	tabs, closeTabs := context.WithCancel(t.Context())
	for i := range 2 {
		p.authorize(tabs, p.asking(fmt.Sprint("open", i)), nil)
		p.awaitWaiting(i + 1)
	}
	if got := <-p.authorize(t.Context(), p.asking("third"), nil); got.status != http.StatusTooManyRequests {
		t.Errorf("a third question got %d", got.status)
	}
	closeTabs()
	p.awaitWaiting(0)
	for i := range 3 {
		done := p.authorize(t.Context(), p.asking(fmt.Sprint("denied", i)), nil)
		p.Answer(control.Deny)
		<-done
	}
	if got := <-p.authorize(t.Context(), p.asking("sixth"), nil); got.status != http.StatusTooManyRequests {
		t.Errorf("a sixth question got %d", got.status)
	}
}
