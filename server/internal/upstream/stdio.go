package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/process/confine"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/shells"
	"deskhand/server/worker"
)

// inherited are the user's variables that a server gets: what a program needs
// to run, find its files and open a window. A proxy with a password is a secret.
var inherited = regexp.MustCompile(`(?i)^(?:(?:PATH|PATHEXT|HOME|USER|USERNAME|USERPROFILE|LOGNAME|SHELL|COMSPEC|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TMP|TEMP|` +
	`DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|SSL_CERT_FILE|SSL_CERT_DIR|NODE_EXTRA_CA_CERTS|APPDATA|LOCALAPPDATA|HOMEDRIVE|HOMEPATH|` +
	`SYSTEMDRIVE|SYSTEMROOT|WINDIR|PROGRAMDATA|PROGRAMFILES|PROGRAMFILES\(X86\)|PROCESSOR_ARCHITECTURE|NO_PROXY)=|HTTPS?_PROXY=[^@]*$)`)

func (h *Hub) commandOf(entry control.ServerEntry) (proc.Command, error) {
	env := proc.NewEnv(slices.DeleteFunc(proc.UserEnv().List(), func(variable string) bool {
		return !inherited.MatchString(variable)
	}))
	if entry.Sandbox != nil {
		env = confine.Env(env)
	}
	for name, value := range entry.Env {
		env = env.With([]string{name + "=" + value})
	}
	dir, err := fspath.ResolveTyped(cmp.Or(entry.Cwd, "~"))
	if err != nil {
		return proc.Command{}, err
	}
	program := entry.Command
	if strings.HasPrefix(program, "~") {
		if program, err = fspath.Expand(program); err != nil {
			return proc.Command{}, err
		}
	}
	run, err := shells.Place{Dir: dir, Env: env}.Program(program, entry.Args)
	if fault.CodeOf(err) == fault.NotFound {
		err = fault.Errorf(fault.NotFound, "no program %q was found", entry.Command).
			WithHint("Install it, or give its whole path as command. Its arguments go in args.")
	}
	run.Command.Env = env.List()
	if err != nil || entry.Sandbox == nil {
		return run.Command, err
	}
	limits := confine.Limits{
		Read: slices.Clone(entry.Sandbox.Read), Write: slices.Clone(entry.Sandbox.Write),
		Hide: []string{h.services.Home}, Ports: entry.Sandbox.Ports, Network: entry.Sandbox.Network,
	}
	for _, paths := range [][]string{limits.Read, limits.Write} {
		for i := range paths {
			if paths[i], err = fspath.ResolveTyped(paths[i]); err != nil {
				return proc.Command{}, err
			}
		}
	}
	return confine.Wrap(run.Command, limits)
}

// child is a connection to a process. Unlike the SDK's, it outlives a line
// that is no message: many servers print a banner.
type child struct {
	helper *worker.Helper
	log    *serverLog
	stderr *stderr
	lines  *bufio.Scanner
	pace   pace
	// unasked bounds the requests and notifications, which the SDK would queue.
	unasked *rate.Limiter
	writing sync.Mutex
}

func (s *server) overStdio(command proc.Command) way {
	return func(l *link) (mcp.Transport, error) {
		c := &child{
			log:     s.log,
			pace:    newPace(),
			stderr:  &stderr{log: s.log, pace: newPace()},
			unasked: rate.NewLimiter(100, 1000),
		}
		var err error
		if c.helper, err = worker.Tether(command, c.stderr); err != nil {
			return nil, err
		}
		c.lines = bufio.NewScanner(pacedReader{c.helper.Output, c.pace})
		c.lines.Buffer(make([]byte, 16<<10), maxMessage)
		l.release = c.end
		return c, nil
	}
}

func (c *child) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *child) SessionID() string { return "" }

func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	const messageCost = 8 << 10
	for c.lines.Scan() {
		if line := c.lines.Bytes(); !bytes.Contains(line, []byte(`"jsonrpc"`)) {
			c.log.heard("stdout", line)
		} else if message := messageIn(line); message == nil {
			c.log.heard("stdout", []byte("(a malformed message)"))
		} else if _, answer := message.(*jsonrpc.Response); answer || c.unasked.Allow() {
			return message, nil
		} else {
			c.pace.charge(messageCost)
		}
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	}
	return nil, c.exited()
}

// messageIn finds a line's message, behind what was printed without a line
// end. A malformed answer fails its call, which would else wait out its time.
func messageIn(line []byte) jsonrpc.Message {
	const tries = 8
	for range tries {
		start := bytes.IndexByte(line, '{')
		if start < 0 {
			break
		}
		line = line[start:]
		if json.Valid(line) {
			message, err := jsonrpc.DecodeMessage(line)
			if err != nil {
				return failedAnswer(line)
			}
			return message
		}
		line = line[1:]
	}
	return nil
}

func failedAnswer(line []byte) jsonrpc.Message {
	var head struct {
		Version string  `json:"jsonrpc"`
		ID      float64 `json:"id"`
		Method  string  `json:"method"`
	}
	if json.Unmarshal(line, &head) != nil || head.Version == "" || head.ID == 0 || head.Method != "" {
		return nil
	}
	id, _ := jsonrpc.MakeID(head.ID) // a number is one
	return &jsonrpc.Response{ID: id, Error: errMalformed}
}

func (c *child) exited() error {
	select {
	case <-c.helper.Gone: // all that it printed has been read
	case <-time.After(time.Second):
	}
	if last := c.stderr.lastWords(); last != "" {
		return fmt.Errorf("its process ended; its last words: %s", last)
	}
	return errors.New("its process ended")
}

func (c *child) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.helper.Input.Write(append(data, '\n')); err != nil {
		return c.exited()
	}
	return nil
}

// Close has the tether end the process and all that it started.
func (c *child) Close() error {
	_ = c.helper.Input.Close() // it may be closed already
	return nil
}

func (c *child) end() {
	_ = c.Close()
	select {
	case <-c.helper.Gone:
	case <-time.After(10 * time.Second):
		_ = c.helper.ID.Kill()
	}
	_ = c.helper.Output.Close()
}
