package api

import (
	"io"
	"net/http"

	"deskhand/server/internal/host/process/budget"
)

const (
	// smallBody is how many bytes are read before memory is borrowed from the budget.
	smallBody = 1 << 20
	// copiesOfBody is about how often a request is copied on its way to a tool.
	copiesOfBody = 8
)

// Body is a request's body that waits for memory once it turns out to be large.
type Body struct {
	io.ReadCloser
	request *http.Request
	read    int64
	release func()
}

// Budgeted replaces a request's body. Release it when the request has been answered.
func Budgeted(r *http.Request) *Body {
	body := &Body{ReadCloser: r.Body, request: r}
	r.Body = body
	return body
}

func (b *Body) Read(into []byte) (n int, err error) {
	if b.read > smallBody && b.release == nil {
		size := b.request.ContentLength
		if size < 0 {
			size = MaxBody
		}
		b.release, err = budget.Input.Borrow(b.request.Context(), copiesOfBody*size)
		if err != nil {
			return 0, err
		}
	}
	n, err = b.ReadCloser.Read(into)
	b.read += int64(n)
	return n, err
}

// Release gives the memory back.
func (b *Body) Release() {
	if b.release != nil {
		b.release()
	}
}
