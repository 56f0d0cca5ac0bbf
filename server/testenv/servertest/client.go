package servertest

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

// Args are a call's arguments.
type Args map[string]any

// Client is a connected MCP client of the official SDK.
type Client struct {
	Session *mcp.ClientSession
	Secret  string
	// Progress gets the messages of calls that asked for them.
	Progress <-chan string
	tb       testing.TB
}

// head lends Reply its members under a name that leaves Head free.
type head = control.Head

// Reply is a tool's reply, taken apart.
type Reply struct {
	head

	// Head is the line of JSON, and Text the other blocks, joined by line ends.
	Head   string              `json:"-"`
	Text   string              `json:"-"`
	Images []*mcp.ImageContent `json:"-"`
}

// Code is that of the first error, or "".
func (r Reply) Code() fault.Code {
	if len(r.Errors) == 0 {
		return ""
	}
	return r.Errors[0].Code
}

// Field is a member of the data as text, or "".
func (r Reply) Field(name string) string {
	var members map[string]json.RawMessage
	var text string
	if json.Unmarshal(r.Data, &members) != nil || json.Unmarshal(members[name], &text) == nil {
		return text
	}
	return string(members[name])
}

type bearer struct {
	secret string
	*http.Transport
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.secret)
	return b.Transport.RoundTrip(request)
}

// Connect connects with a secret, in a protocol version; "" is the newest.
func (f *Fixture) Connect(secret, protocol string) *Client {
	f.tb.Helper()
	progress := make(chan string, 100)
	transport := bearer{secret, &http.Transport{MaxIdleConnsPerHost: 64}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			select {
			case progress <- request.Params.Message:
			default:
			}
		},
	}).Connect(context.Background(), &mcp.StreamableClientTransport{
		Endpoint: f.URL(), HTTPClient: &http.Client{Transport: transport}, MaxRetries: -1, DisableStandaloneSSE: true,
	}, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	testenv.Must(f.tb, err)
	f.tb.Cleanup(func() {
		_ = session.Close() // its server may be gone
		transport.CloseIdleConnections()
	})
	return &Client{Session: session, Secret: secret, Progress: progress, tb: f.tb}
}

// Try calls a tool. Unlike Call, it may be used from any goroutine.
func (c *Client) Try(ctx context.Context, tool string, args Args) (Reply, error) {
	result, err := c.Session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return Reply{}, err
	}
	var reply Reply
	var texts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.ImageContent:
			reply.Images = append(reply.Images, content)
		}
	}
	reply.Head = texts[0]
	reply.Text = strings.Join(texts[1:], "\n")
	err = json.Unmarshal([]byte(reply.Head), &reply)
	if err == nil && (result.IsError == reply.OK || result.StructuredContent != nil) {
		c.tb.Errorf("%s: isError is %t, and structuredContent %v, with %s",
			tool, result.IsError, result.StructuredContent, reply.Head)
	}
	return reply, err
}

// Call calls a tool, whatever comes of it.
func (c *Client) Call(tool string, args Args) Reply {
	c.tb.Helper()
	reply, err := c.Try(context.Background(), tool, args)
	testenv.Must(c.tb, err)
	return reply
}

// OK calls a tool that must succeed.
func (c *Client) OK(tool string, args Args) Reply {
	c.tb.Helper()
	return c.Fails("", tool, args)
}

// Fails calls a tool that must fail with a code.
func (c *Client) Fails(code fault.Code, tool string, args Args) Reply {
	c.tb.Helper()
	reply := c.Call(tool, args)
	if reply.Code() != code {
		c.tb.Fatalf("%s: want code %q, got %s\n%.2000s", tool, code, reply.Head, reply.Text)
	}
	return reply
}
