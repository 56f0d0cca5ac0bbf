package tunnel_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

const flavor = "tunnel-client-runtime-cloudflared"

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "--version" && strings.HasPrefix(filepath.Base(os.Args[0]), "cloudflared"):
		fmt.Println("cloudflared version 2026.7.2 (built today)")
	case len(os.Args) > 1 && os.Args[1] == "--version":
		fmt.Println("0.0.12 git sha: 0 go: go1 flavor=runtime-cloudflared")
	case len(os.Args) > 1 && os.Args[1] == "run":
		fmt.Fprintln(os.Stderr, standIn())
		os.Exit(1)
	default:
		servertest.Main(m)
	}
}

// standIn takes the real client's flags, and answers as its health port does.
// Its /mcp is where ChatGPT's requests come in, with an Authorization of their own.
func standIn() error {
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	text := func(name string) *string { return flags.String(name, "", "") }
	server := text("mcp.server-url")
	header := text("mcp.extra-headers")
	key := text("control-plane.api-key")
	listen := text("health.listen-addr")
	urlFile := text("health.url-file")
	_ = text("control-plane.tunnel-id")
	_ = text("profile")
	_ = text("log.format")
	_ = flags.Bool("log.http-raw-unsafe", false, "")
	if err := flags.Parse(os.Args[2:]); err != nil {
		return err
	}
	name, variable, _ := strings.Cut(*header, ": env:")
	token := os.Getenv(variable)
	secret := os.Getenv(strings.TrimPrefix(*key, "env:"))
	fmt.Printf("time=now level=WARN msg=\"poll failed\" error=\"401 for %s\" token=%s \x1b[2J\n", secret, token)
	target, _ := url.Parse(*server)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host})
		r.Out.Header.Set(name, token)
		r.Out.Header.Set("Authorization", "Bearer of-the-connector")
	}}
	var verdict atomic.Pointer[string]
	var failures atomic.Int32
	verdict.Store(new("ready"))
	polled := time.Now().Unix()
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// Otherwise an early reply closes the request's body, and the proxy hangs up if it is still reading that.
		_ = http.NewResponseController(w).EnableFullDuplex()
		forward.ServeHTTP(w, r)
	})
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, *verdict.Load()) })
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w,
			"commands_poll_last_successful_timestamp_seconds{scope=\"a b\"} %e\ncommands_poll_errors_total %d\n",
			float64(polled+1000), failures.Load())
	})
	mux.HandleFunc("/given", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, os.Args[2:], "\nkey=", secret, "\npid=", os.Getpid())
	})
	mux.HandleFunc("/cut", func(http.ResponseWriter, *http.Request) { failures.Add(1) })
	mux.HandleFunc("/refused", func(http.ResponseWriter, *http.Request) {
		verdict.Store(new("ready (mcp initialize requires auth: 401)"))
	})
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	if err := os.WriteFile(*urlFile, []byte("http://"+listener.Addr().String()), 0o600); err != nil {
		return err
	}
	return http.Serve(listener, mux)
}

// release is what a release server offers. A test spoils one part or another.
type release struct {
	tag, digest, sums string
	archive           []byte
	// serve sends the archive.
	serve func(w http.ResponseWriter, archive []byte)
}

func (r release) name() string {
	return fmt.Sprintf("%s-%s-%s-%s.zip", flavor, r.tag, runtime.GOOS, runtime.GOARCH)
}

func pack(t *testing.T, tag string, files map[string]string) release {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range files {
		member, err := writer.CreateHeader(&zip.FileHeader{Name: name})
		testenv.Must(t, err)
		_, _ = io.WriteString(member, content)
	}
	testenv.Must(t, writer.Close())
	r := release{
		tag:     tag,
		archive: archive.Bytes(),
		serve:   func(w http.ResponseWriter, archive []byte) { _, _ = w.Write(archive) },
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(r.archive))
	r.digest, r.sums = "sha256:"+sum, sum+"  "+r.name()+"\n"
	return r
}

// releases answers as GitHub's API does. With no release it is out of order.
type releases struct {
	url      string
	offered  atomic.Pointer[release]
	requests atomic.Int32
}

func serveReleases(t *testing.T) *releases {
	t.Helper()
	s := new(releases)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *releases) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	s.requests.Add(1)
	type asset struct {
		Name   string `json:"name"`
		Size   int    `json:"size"`
		Digest string `json:"digest"`
		URL    string `json:"browser_download_url"`
	}
	switch r, path := s.offered.Load(), request.URL.Path; {
	case r == nil:
		w.WriteHeader(http.StatusBadGateway)
	case path == "/latest", path == "/tags/"+r.tag:
		assets, _ := json.Marshal([]asset{
			{r.name(), len(r.archive), r.digest, s.url + "/archive"},
			{"SHA256SUMS.txt", len(r.sums), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(r.sums))), s.url + "/sums"},
		})
		fmt.Fprintf(w, `{"tag_name": %q, "assets": %s}`, r.tag, assets)
	case path == "/sums":
		fmt.Fprint(w, r.sums)
	case path == "/archive":
		r.serve(w, r.archive)
	default:
		http.NotFound(w, request)
	}
}
