package tunnel

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"deskhand/server/internal/core/config"
)

func TestReadinessFollowsThePolls(t *testing.T) {
	var r readiness
	for _, step := range []struct {
		polled, failures, now int64
		want                  error
	}{
		{0, 0, 10, errStarting},
		{0, 2, 20, errUnreachable},
		{30, 2, 31, nil},
		{30, 3, 40, errUnreachable},
		{50, 3, 51, nil},
		{50, 3, 500, errUnreachable},
	} {
		metrics := fmt.Sprintf("commands_poll_last_successful_timestamp_seconds{a=\"} 9\"} %d\n"+
			"commands_poll_errors_total %d\ncommands_poll_errors_totally 9\n", step.polled, step.failures)
		if got := r.checkPolls(metrics, time.Unix(step.now, 0)); !errors.Is(got, step.want) {
			t.Errorf("%+v: %v", step, got)
		}
	}
}

func TestOnlyHTTPSLeavesThisComputer(t *testing.T) {
	for address, want := range map[string]bool{
		"https://example.com": true,
		"http://127.0.0.1:1":  true,
		"http://example.com":  false,
		"file:///x":           false,
	} {
		if parsed, _ := url.Parse(address); config.IsSafeURL(parsed) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
	if err := download(t.Context(), "file:///x", 1, nil); err == nil || !strings.Contains(err.Error(), "https") {
		t.Errorf("got %v", err)
	}
}

func TestNoPartOfAKeyReachesTheLog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := strings.Repeat("K", rapid.IntRange(8, 1000).Draw(t, "key"))
		text := strings.Repeat(".", rapid.IntRange(0, 2*maxLine).Draw(t, "before")) + key + ".\nend\n"
		var log string
		sink := &transcript{secrets: []string{key}, emit: func(line string) { log += line }}
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		_, _ = sink.Write([]byte(text[:cut]))
		_, _ = sink.Write([]byte(text[cut:]))
		if strings.Contains(log, "K") || !strings.HasSuffix(log, "end") || len(log) > maxLine+len("…end") {
			t.Fatalf("the log is %q", log)
		}
	})
}
