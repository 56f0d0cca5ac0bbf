// Package site is the small shop that the browser tools are tested and timed on.
package site

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// The account that can sign in, and how long the list of orders is.
const (
	Email    = "buyer@example.com"
	Password = "correct \"horse\" & 9"
	Orders   = 5000
)

// New serves a React app at /, and a long table at /orders. It needs the packages that `make test` installs.
func New() (*http.ServeMux, error) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "deskhand/server/testenv/site").Output()
	if err != nil {
		return nil, err
	}
	bundle := api.Build(api.BuildOptions{
		EntryPoints:      []string{filepath.Join(strings.TrimSpace(string(dir)), "testdata", "shop.jsx")},
		Bundle:           true,
		JSX:              api.JSXAutomatic,
		MinifyWhitespace: true,
		Define:           map[string]string{"process.env.NODE_ENV": `"production"`},
	})
	if len(bundle.Errors) > 0 {
		return nil, fmt.Errorf("bundling the shop: %s", bundle.Errors[0].Text)
	}
	mux := http.NewServeMux()
	Page(mux, "/{$}", `<title>Shop</title><div id="root"></div><script src="/shop.js"></script>`)
	Page(mux, "/orders", orders())
	mux.HandleFunc("/signed-out", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "signed_in", Path: "/", MaxAge: -1})
		http.Redirect(w, r, "/", http.StatusFound)
	})
	mux.HandleFunc("/shop.js", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(bundle.OutputFiles[0].Contents)
	})
	mux.HandleFunc("/favicon.ico", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /api/session", func(w http.ResponseWriter, r *http.Request) {
		var given struct{ Email, Password string }
		if json.NewDecoder(r.Body).Decode(&given) != nil || given.Email != Email || given.Password != Password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "signed_in", Value: "1", Path: "/", MaxAge: 3600})
	})
	mux.HandleFunc("POST /api/address", func(w http.ResponseWriter, r *http.Request) {
		var given struct {
			Name, Street, City, Country string
			Gift                        bool
		}
		_ = json.NewDecoder(r.Body).Decode(&given) // the answer shows what arrived
		_, _ = fmt.Fprintf(w, "Saved %v", given)
	})
	return mux, nil
}

// Page serves some HTML.
func Page(mux *http.ServeMux, pattern, html string) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write([]byte("<!doctype html>" + html))
	})
}

func orders() string {
	var page strings.Builder
	page.WriteString(`<title>Orders</title><h1>Orders</h1>`)
	page.WriteString(`<table><thead><tr><th>Order<th>Customer<th>Total<th></thead><tbody>`)
	const row = `<tr><td>A-%d<td>Customer %d<td>$%d.00` +
		`<td><button onclick="said.textContent='Refunded A-%[1]d'">Refund</button>`
	for order := 1; order <= Orders; order++ {
		fmt.Fprintf(&page, row, order, order*7%1000, order*13%500)
	}
	return page.String() + `</table><p id="said">Nothing refunded</p>`
}
