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
	// steady is how long a run must last for the pauses to start over.
	steady = time.Minute
	// A client is probed often at first, and seldom once it has run for a while.
	firstProbe, slowestProbe = 50 * time.Millisecond, 5 * time.Second
	// muteLimit is how long a client may go without answering before it is replaced.
	muteLimit = 45 * time.Second
	// falseStarts is how often a new release may fail to come up before the last good one is used.
	falseStarts = 2
)

// supervision keeps one client running, for as long as its settings stay the same.
type supervision struct {
	*Service
	order
	client client
	// mute counts the runs in a row in which the client never answered.
	mute int
}

func (s *supervision) keep(ctx context.Context) {
	pauses := backoff.Doubling{First: firstPause, Longest: longestPause}
	for failures := 0; ctx.Err() == nil; failures++ {
		began := time.Now()
		err := s.run(ctx)
		s.report(ctx, control.TunnelFailed, err)
		if time.Since(began) > steady {
			failures = 0
		}
		select {
		case <-ctx.Done():
		case <-time.After(pauses.Pause(failures)):
		}
	}
}

// run returns why the client could not start, or why it ended.
func (s *supervision) run(ctx context.Context) error {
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
	if err := s.choose(ctx); err != nil {
		return err
	}
	ready := &readiness{urlFile: s.shelf.at("health-url")}
	if err := errors.Join(os.MkdirAll(string(s.shelf), 0o700), os.RemoveAll(ready.urlFile)); err != nil {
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
	s.mute++
	err = s.watch(ctx, helper, ready, records, token)
	_ = helper.Input.Close()
	<-helper.Gone
	_ = helper.Output.Close()
	<-copied
	if err == nil {
		err = fmt.Errorf("the tunnel client ended: %s", reasons.complaint())
	}
	return err
}

// choose settles on a client. Only the first run asks for the latest; the others check the files again.
func (s *supervision) choose(ctx context.Context) (err error) {
	s.shelving.Lock()
	defer s.shelving.Unlock()
	free := s.settings.Binary == "" && s.settings.Version == ""
	_, err = s.shelf.open(s.client.version)
	if err != nil || !free {
		s.client, err = s.shelf.wanted(ctx, s.settings, func() { s.report(ctx, control.TunnelDownloading, nil) })
	} else if s.mute >= falseStarts {
		err = fmt.Errorf("the tunnel client %s does not start", s.client.version)
	}
	if err != nil && free && ctx.Err() == nil {
		if good, ok := s.shelf.lastGood(); ok {
			if good.version != s.client.version {
				s.client = good
				s.client.warning = fmt.Sprintf("%s is used, since this failed: %v", good.version, err)
				s.Log.Warn("the tunnel falls back on its last good client", "version", good.version, "why", err)
			}
			s.mute = 0
			err = nil
		}
	}
	s.note(s.client)
	return err
}

func (s *supervision) command(key, token, urlFile string) proc.Command {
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
	return proc.Command{Path: s.client.path, Args: args, Dir: string(s.shelf), Env: env}
}

// watch reports on a client until it ends, or returns why it must be ended.
func (s *supervision) watch(
	ctx context.Context,
	helper *worker.Helper,
	ready *readiness,
	records *transcript,
	token string,
) error {
	if s.mute == 1 { // a client that keeps ending at once keeps showing why
		s.report(ctx, control.TunnelConnecting, nil)
	}
	began := time.Now()
	heard := time.Now()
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
		if errors.Is(err, errMute) {
			if time.Since(heard) > muteLimit {
				return err
			}
			if s.mute == 0 {
				s.report(ctx, control.TunnelFailed, err)
			}
			continue
		}
		heard = time.Now()
		if s.mute > 0 {
			s.mute = 0
			s.prove()
		}
		switch {
		case err == nil:
			s.report(ctx, control.TunnelReady, nil)
		case errors.Is(err, errStarting) && time.Since(began) < silence:
			s.report(ctx, control.TunnelConnecting, nil)
		case errors.Is(err, errStarting), errors.Is(err, errCutOff):
			s.report(ctx, control.TunnelFailed, fmt.Errorf("%w: %.400s", errCutOff, records.complaint()))
		default:
			// The client tries Deskhand only once, so only a new run can do better.
			return errors.New(records.masked(err.Error()))
		}
	}
}

// prove records the running client as the last good one, and drops the others.
func (s *supervision) prove() {
	// The user's own binary is not a download, and a fallback must not push out a newer release.
	if s.settings.Binary != "" || s.client.warning != "" {
		return
	}
	if !s.shelving.TryLock() { // a download may hold it for long
		return
	}
	defer s.shelving.Unlock()
	if err := s.shelf.prove(s.client.version); err != nil {
		s.Log.Warn("older tunnel clients could not be removed", "error", err)
	}
}
