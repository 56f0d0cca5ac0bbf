package workflows

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/work/automation"
)

const (
	maxWebhook     = 64 << 10
	webhookTimeout = 20 * time.Second
)

type webhookArgs struct {
	URL  string      `json:"url"`
	Body tool.Object `json:"body,omitempty"`
}

func (ts toolset) webhookTool() *tool.Tool {
	return tool.New(tool.Spec{
		Name: automation.NotifyTool,
		Risk: control.Destructive,
		Description: "POSTs a JSON body to an origin that the user allows, as a step of a workflow or a rule. It " +
			"follows no redirect, and gives only the status.",
		Keywords: "notify notification post http slack chat alert",
		Uses: "post, send JSON, a payload, message or notification to a URL, endpoint, hook or API; notify, " +
			"ping Slack, Discord or another service by HTTP",
	}, ts.planWebhook)
}

func (ts toolset) destination(address string) (netguard.Origin, error) {
	origin, ok := netguard.OriginOf(address)
	if !ok || !strings.HasPrefix(strings.ToLower(address), "http") || len(address) > 4096 {
		return origin, fault.Errorf(fault.InvalidArgument, "a webhook needs an http or https URL of at most 4096 bytes")
	}
	rules := netguard.Rules{IsOwnPort: ts.IsOwnPort}
	if reason := rules.Refuses(origin); reason != "" {
		return origin, fault.Errorf(fault.Denied, "%s cannot be reached: %s", origin, reason)
	}
	return origin, nil
}

func (ts toolset) planWebhook(_ context.Context, _ tool.Call, args webhookArgs) (*tool.Plan, error) {
	origin, err := ts.destination(args.URL)
	if len(args.Body) > maxWebhook {
		err = fault.Errorf(fault.TooLarge, "body is over %d KiB", maxWebhook>>10)
	} else if len(args.Body) == 0 {
		args.Body = tool.Object("{}")
	}
	return &tool.Plan{
		// Only the origin is named, since a webhook's path is often its secret.
		Summary: "Send a webhook to " + origin.String(),
		Effects: []tool.Effect{automation.Notification(origin.String())},
		Preview: control.Preview{Notes: []string{"POST " + args.URL, string(args.Body)}},
		Run:     func(ctx context.Context, _ string) (*tool.Result, error) { return ts.post(ctx, origin, args) },
	}, err
}

func (ts toolset) post(ctx context.Context, origin netguard.Origin, args webhookArgs) (*tool.Result, error) {
	ctx, stop := context.WithTimeout(ctx, webhookTimeout)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, args.URL, bytes.NewReader(args.Body))
	if err != nil {
		return nil, fault.Errorf(fault.InvalidArgument, "the URL is not valid")
	}
	conn, err := netguard.Dial(ctx, origin, ts.IsOwnPort)
	if err != nil { // so it can be retried
		return &tool.Result{
			Errors: []*fault.Error{fault.Errorf(fault.Unavailable, "nothing was sent to %s: %v", origin, err)},
			Settle: func(settle func(opstate.State)) { settle(opstate.NotDone) },
		}, nil
	}
	defer conn.Close()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Deskhand")
	client := http.Client{
		Transport: &http.Transport{
			DisableKeepAlives: true,
			DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, cmp.Or[error](ctx.Err(),
			fault.Errorf(fault.Unavailable, "%s did not answer, and may have got it: %v", origin, failure.Err))
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	result := &tool.Result{Summary: fmt.Sprintf("%s answered %d", origin, response.StatusCode), Data: struct {
		Status int `json:"status"`
	}{response.StatusCode}}
	if response.StatusCode/100 != 2 {
		result.Errors = []*fault.Error{fault.Errorf(fault.CommandFailed, "%s", result.Summary)}
	}
	return result, nil
}
