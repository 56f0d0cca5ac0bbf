package bridge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// restartTimeout is how long a call waits for a Deskhand that is not there.
const restartTimeout = 8 * time.Second

// transport keeps no connection open. A kept one could break unseen, and then nobody could tell
// whether a request had arrived.
var transport = &http.Transport{DisableKeepAlives: true}

var errNotSent = errors.New("not sent")

// forward sends one request and passes on all that comes back.
func (b *Bridge) forward(ctx context.Context, m message, line []byte) {
	response, err := b.send(ctx, m, line)
	deadline := time.Now().Add(restartTimeout)
	for errors.Is(err, errNotSent) && time.Now().Before(deadline) && ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
		response, err = b.send(ctx, m, line)
	}
	if err == nil {
		defer response.Body.Close()
		err = b.relay(m, response)
	}
	failure, explained := errors.AsType[*fault.Error](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return
	case errors.Is(err, errNotSent):
		failure = fault.Errorf(fault.Unavailable, "Deskhand is not running; the call was not made").
			WithHint("Ask the user to start Deskhand.")
	case !explained:
		failure = fault.Errorf(fault.Uncertain,
			"Deskhand went away during the call, which was not sent again: it may or may not have run").
			WithHint("Check with list_changes, list_jobs and list_uncertain_operations before you repeat a change.")
	}
	b.refuse(m, failure)
}

// send fails with errNotSent only if Deskhand cannot have seen the request.
func (b *Bridge) send(ctx context.Context, m message, line []byte) (*http.Response, error) {
	// Asked each time, so that the token never goes to a port that Deskhand has left.
	status, err := b.operator.Status(ctx)
	var token control.Token
	if err == nil {
		token, err = b.operator.BridgeToken(ctx, b.client)
	}
	switch {
	case fault.CodeOf(err) != "":
		return nil, err
	case err != nil:
		return nil, errNotSent
	case status.State != control.StateRunning && status.Health.Level == control.Unhealthy:
		return nil, fault.Errorf(fault.Unavailable, "Deskhand could not start: %s", status.Health.Detail).
			WithHint("%s", status.Health.Action)
	case status.State != control.StateRunning && status.Health.AdminState == control.StateStopped:
		return nil, fault.Errorf(fault.Unavailable, "the user has stopped Deskhand; the call was not made").
			WithHint("Ask the user to press Start.")
	case status.State != control.StateRunning:
		return nil, errNotSent
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, status.MCPURL, bytes.NewReader(line))
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	protocol := cmp.Or(m.Params.Meta.Protocol, b.protocol)
	b.mu.Unlock()
	headers := map[string]string{
		"Authorization":        "Bearer " + token.Secret,
		control.BridgeHeader:   "1",
		"Content-Type":         "application/json",
		"Accept":               "application/json, text/event-stream",
		"Mcp-Protocol-Version": protocol,
		"Mcp-Method":           m.Method,
		"Mcp-Name":             m.Params.Name,
	}
	for name, value := range headers {
		if value != "" && control.Visible(value) == value {
			request.Header.Set(name, value)
		}
	}
	response, err := transport.RoundTrip(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return nil, errNotSent
	}
	if err != nil {
		return response, err
	}
	// The server gives both before it reads the request: it has been replaced, or is stopping.
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusServiceUnavailable {
		return nil, errors.Join(errNotSent, response.Body.Close())
	}
	return response, nil
}

// relay passes a response's messages on, up to the request's own reply.
func (b *Bridge) relay(m message, received *http.Response) error {
	if !strings.HasPrefix(received.Header.Get("Content-Type"), "text/event-stream") {
		body, err := io.ReadAll(received.Body)
		if err != nil {
			return err
		}
		var reply response
		if json.Unmarshal(body, &reply) != nil {
			reply.Error = &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: strings.TrimSpace(string(body))}
			if strings.Contains(reply.Error.Message, "unsupported") {
				reply.Error.Code = jsonrpc.CodeMethodNotFound
			}
		}
		reply.ID = m.ID
		b.reply(reply)
		return nil
	}
	events := bufio.NewReader(received.Body)
	for {
		line, err := events.ReadBytes('\n')
		if err != nil {
			return err
		}
		data, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("data: "))
		if !ok {
			continue
		}
		var seen struct {
			Method string `json:"method"`
			Result struct {
				Protocol string `json:"protocolVersion"`
			} `json:"result"`
		}
		if err := json.Unmarshal(data, &seen); err != nil {
			return err
		}
		if m.Method == "initialize" {
			b.mu.Lock()
			b.protocol = seen.Result.Protocol
			b.mu.Unlock()
		}
		b.write(data)
		if seen.Method == "" {
			return nil
		}
	}
}

// refuse answers a tool call as a failed tool would, so that the model reads why.
func (b *Bridge) refuse(m message, failure *fault.Error) {
	head, headErr := json.Marshal(control.Head{Errors: []*fault.Error{failure}})
	result, err := json.Marshal(struct {
		Content    []*mcp.TextContent `json:"content"`
		IsError    bool               `json:"isError"`
		ResultType string             `json:"resultType"`
	}{[]*mcp.TextContent{{Text: string(head)}}, true, "complete"})
	if m.Method != "tools/call" || errors.Join(headErr, err) != nil {
		b.fail(m.ID, jsonrpc.CodeInternalError, failure.Message+". "+failure.Hint)
		return
	}
	b.reply(response{ID: m.ID, Result: result})
}
