package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"deskhand/server/internal/core/config"
)

const (
	probeTimeout = 5 * time.Second
	// maxPollGap is how long OpenAI may go without answering. One long poll is far shorter.
	maxPollGap = 3 * time.Minute
)

var (
	errStarting    = errors.New("the tunnel client is starting")
	errNoAnswer    = errors.New("the tunnel client does not answer")
	errUnreachable = errors.New("the tunnel client cannot reach OpenAI, or is refused")
)

// readiness reads one run of a client. Its /readyz says nothing of OpenAI's
// end, and is 200 even if Deskhand refused it, so the body and the metrics decide.
type readiness struct {
	urlFile string
	// polled is when the control plane last answered, and failures how many polls had failed by then.
	polled, failures float64
}

// probe returns nil if ChatGPT can get through.
func (r *readiness) probe(ctx context.Context) error {
	text, _ := os.ReadFile(r.urlFile)
	base, err := url.Parse(strings.TrimSpace(string(text)))
	if err != nil || base.Scheme != "http" || !config.IsLoopback(base.Hostname()) {
		return errNoAnswer
	}
	verdict, err := get(ctx, base.JoinPath("readyz"))
	if err != nil {
		return errNoAnswer
	}
	verdict = strings.TrimSpace(verdict)
	if strings.HasSuffix(verdict, "pending") {
		return errStarting
	}
	if verdict != "ready" {
		return fmt.Errorf("the tunnel client is not ready: %.300s", verdict)
	}
	metrics, err := get(ctx, base.JoinPath("metrics"))
	if err != nil {
		return errNoAnswer
	}
	return r.checkPolls(metrics, time.Now())
}

func (r *readiness) checkPolls(metrics string, now time.Time) error {
	polled := metric(metrics, "commands_poll_last_successful_timestamp_seconds")
	failures := metric(metrics, "commands_poll_errors_total")
	if polled > r.polled {
		r.polled = polled
		r.failures = failures
	}
	switch {
	case failures > r.failures, polled > 0 && now.Sub(time.Unix(int64(polled), 0)) > maxPollGap:
		return errUnreachable
	case polled == 0:
		return errStarting
	}
	return nil
}

// metric adds up the samples of one name in Prometheus's text form.
func metric(metrics, name string) (sum float64) {
	for line := range strings.Lines(metrics) {
		if rest, ok := strings.CutPrefix(line, name); ok && strings.IndexAny(rest, "{ ") == 0 {
			afterLabels := rest[strings.LastIndex(rest, "}")+1:]
			sample, _, _ := strings.Cut(strings.TrimSpace(afterLabels), " ")
			value, _ := strconv.ParseFloat(sample, 64)
			sum += value
		}
	}
	return sum
}

func get(ctx context.Context, address *url.URL) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxListBytes))
	return string(body), err
}
