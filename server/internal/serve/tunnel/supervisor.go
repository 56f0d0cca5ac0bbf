package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"deskhand/server/backoff"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/worker"
)

const (
	tokenVariable = "DESKHAND_TUNNEL_TOKEN"

	firstPause, longestPause = time.Second, 5 * time.Minute
	// steadyRun is how long a run must last for the pauses to start over.
	steadyRun = time.Minute
	// A client is probed often at first, and seldom once it has run for a while.
	firstProbe, slowestProbe = 50 * time.Millisecond, 5 * time.Second
	// noAnswerLimit is how long a client may go without answering before it is replaced.
	noAnswerLimit = 45 * time.Second
	// maxFailedStarts is how often a new release may fail to come up before the last good one is used.
	maxFailedStarts = 2
)

// supervisor keeps one client running, for as long as its settings stay the same.
type supervisor struct {
	*Service
	runSettings
	client client
	// unansweredRuns counts the runs in a row in which the client never answered.
	unansweredRuns int
}

func (s *supervisor) keepRunning(ctx context.Context) {
	pauses := backoff.Doubling{First: firstPause, Longest: longestPause}
	for failures := 0; ctx.Err() == nil; failures++ {
		began := time.Now()
		err := s.run(ctx)
		s.report(ctx, control.TunnelFailed, err)
		if time.Since(began) > steadyRun {
			failures = 0
		}
		select {
		case <-ctx.Done():
		case <-time.After(pauses.Pause(failures)):
		}
	}
}

// run returns why the client could not start, or why it ended.
func (s *supervisor) run(ctx context.Context) error {
	if s.settings.ID == "" && s.settings.Profile == "" {
		return fault.Errorf(fault.BadConfig, "the tunnel has no id").
			WithHint("Give it in Settings, or with `deskhand tunnel set --id ID`.")
	}
	key, err := s.key(s.settings)
	if err != nil {
		return err
	}
	token, err := s.Tokens.ForTunnel(ctx)
	if err != nil {
		return err
	}
	if err := s.chooseClient(ctx); err != nil {
		return err
	}
	ready := &readiness{urlFile: s.downloads.path("health-url")}
	if err := errors.Join(os.MkdirAll(string(s.downloads), 0o700), os.RemoveAll(ready.urlFile)); err != nil {
		return err
	}
	// Two streams, since their lines would else be mixed.
	records := &transcript{secrets: []string{key, token}, emit: s.Record}
	reasons := &transcript{secrets: records.secrets, emit: s.Record}
	helper, err := worker.Tether(s.command(key, token, ready.urlFile), reasons)
	if err != nil {
		return err
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(records, helper.Output) // it ends with the client
	}()
	s.unansweredRuns++
	err = s.watch(ctx, helper, ready, records, token)
	_ = helper.Input.Close()
	<-helper.Gone
	_ = helper.Output.Close()
	<-copied
	if err == nil {
		err = fmt.Errorf("the tunnel client ended: %s", reasons.lastProblem())
	}
	return err
}

// chooseClient settles on a client. Only the first run asks for the latest; the others check the files again.
func (s *supervisor) chooseClient(ctx context.Context) (err error) {
	s.downloadsMu.Lock()
	defer s.downloadsMu.Unlock()
	unpinned := s.settings.Binary == "" && s.settings.Version == ""
	_, err = s.downloads.open(s.client.version)
	if err != nil || !unpinned {
		s.client, err = s.downloads.wanted(ctx, s.settings, func() { s.report(ctx, control.TunnelDownloading, nil) })
	} else if s.unansweredRuns >= maxFailedStarts {
		err = fmt.Errorf("the tunnel client %s does not start", s.client.version)
	}
	if err != nil && unpinned && ctx.Err() == nil {
		if good, ok := s.downloads.lastGood(); ok {
			if good.version != s.client.version {
				s.client = good
				s.client.warning = fmt.Sprintf("%s is used, since this failed: %v", good.version, err)
				s.Log.Warn("the tunnel falls back on its last good client", "version", good.version, "why", err)
			}
			s.unansweredRuns = 0
			err = nil
		}
	}
	s.setCurrent(s.client)
	return err
}

func (s *supervisor) command(key, token, urlFile string) proc.Command {
	// These would send ChatGPT, the health port or the log somewhere else.
	env := slices.DeleteFunc(s.Env().List(), func(entry string) bool {
		return strings.HasPrefix(entry, "MCP_") || strings.HasPrefix(entry, "HEALTH_") ||
			strings.HasPrefix(entry, "LOG_")
	})
	env = append(env, tokenVariable+"="+token)
	args := []string{
		s.client.path, "run",
		"--mcp.server-url", s.url,
		"--mcp.extra-headers", control.TunnelHeader + ": env:" + tokenVariable,
		"--health.listen-addr", "127.0.0.1:0",
		"--health.url-file", urlFile,
		"--log.format", "struct-text",
		"--log.http-raw-unsafe=false",
	}
	if s.settings.Profile != "" {
		args = append(args, "--profile", s.settings.Profile)
	}
	if s.settings.ID != "" {
		args = append(args, "--control-plane.tunnel-id", s.settings.ID)
	}
	if key != "" {
		args = append(args, "--control-plane.api-key", "env:"+keyVariable)
		env = append(env, keyVariable+"="+key)
	}
	return proc.Command{Path: s.client.path, Args: args, Dir: string(s.downloads), Env: env}
}

// watch reports on a client until it ends, or returns why it must be ended.
func (s *supervisor) watch(
	ctx context.Context,
	helper *worker.Helper,
	ready *readiness,
	records *transcript,
	token string,
) error {
	if s.unansweredRuns == 1 { // a client that keeps ending at once keeps showing why
		s.report(ctx, control.TunnelConnecting, nil)
	}
	began := time.Now()
	lastAnswer := time.Now()
	for pause := firstProbe; ; pause = min(pause+pause/4, slowestProbe) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-helper.Gone:
			return nil
		case <-time.After(pause):
		}
		s.Settings() // asking for them reloads a config file that was edited
		if !s.Tokens.Holds(access.Tunnel, token) {
			return errors.New("the tunnel's token was revoked or replaced")
		}
		err := ready.probe(ctx)
		if errors.Is(err, errNoAnswer) {
			if time.Since(lastAnswer) > noAnswerLimit {
				return err
			}
			if s.unansweredRuns == 0 {
				s.report(ctx, control.TunnelFailed, err)
			}
			continue
		}
		lastAnswer = time.Now()
		if s.unansweredRuns > 0 {
			s.unansweredRuns = 0
			s.markGood()
		}
		switch {
		case err == nil:
			s.report(ctx, control.TunnelReady, nil)
		case errors.Is(err, errStarting) && time.Since(began) < maxPollGap:
			s.report(ctx, control.TunnelConnecting, nil)
		case errors.Is(err, errStarting), errors.Is(err, errUnreachable):
			s.report(ctx, control.TunnelFailed, fmt.Errorf("%w: %.400s", errUnreachable, records.lastProblem()))
		default:
			// The client tries Deskhand only once, so only a new run can do better.
			return errors.New(records.masked(err.Error()))
		}
	}
}

// markGood records the running client as the last good one, and drops the others.
func (s *supervisor) markGood() {
	// The user's own binary is not a download, and a fallback must not push out a newer release.
	if s.settings.Binary != "" || s.client.warning != "" {
		return
	}
	if !s.downloadsMu.TryLock() { // a download may hold it for long
		return
	}
	defer s.downloadsMu.Unlock()
	if err := s.downloads.markGood(s.client.version); err != nil {
		s.Log.Warn("older tunnel clients could not be removed", "error", err)
	}
}
