package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"deskhand/server/fault"
)

// Prefix starts every route.
const Prefix = "/api/v1"

// ErrNotRunning means that nothing answers on the control socket.
var ErrNotRunning = errors.New("no Deskhand is running")

var errWentAway = errors.New(
	"the connection closed before Deskhand answered, so what was asked may or may not have been done")

// Client speaks the operator's API. It is safe for concurrent use.
type Client struct {
	http *http.Client
}

// NewClient makes a client whose connections come from dial.
func NewClient(dial func(context.Context) (net.Conn, error)) *Client {
	return &Client{http: &http.Client{Transport: &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableKeepAlives: true, // a kept connection would outlive a restart
	}}}
}

func (c *Client) do(ctx context.Context, method, route string, body any) (*http.Response, error) {
	var content io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://deskhand"+Prefix+route, content)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if errors.Is(err, io.EOF) {
		return nil, errWentAway
	}
	if err != nil {
		return nil, errors.Unwrap(err) // the URL is of no use to a reader
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	failure := new(fault.Error)
	if err := json.NewDecoder(response.Body).Decode(failure); err != nil {
		return nil, fmt.Errorf("%s %s: %s", method, route, response.Status)
	}
	return nil, failure
}

// send makes a request whose reply is of no interest.
func (c *Client) send(ctx context.Context, method, route string, body any) error {
	response, err := c.do(ctx, method, route, body)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// fetch makes a request and decodes its reply.
func fetch[T any](ctx context.Context, c *Client, method, route string, body any) (T, error) {
	var reply T
	response, err := c.do(ctx, method, route, body)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}
