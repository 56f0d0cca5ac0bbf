// Package standin is an upstream MCP server for tests and benchmarks. Its
// folder says which tools it lists, and records what it is asked.
package standin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
)

const argument = "--stand-in"

// Enter never returns if this process was started as a stand-in.
func Enter() {
	if len(os.Args) < 3 || os.Args[1] != argument {
		return
	}
	folder := Folder(os.Args[2])
	folder.note("starts", fmt.Sprint(os.Getpid()))
	if folder.Has("mute") {
		time.Sleep(time.Hour)
	}
	if folder.Has("broken") {
		fmt.Fprintln(os.Stderr, Whisper, os.Getenv("API_TOKEN"))
		os.Exit(1)
	}
	fmt.Println("a banner, which is no message")
	_ = folder.Server().Run(context.Background(), &mcp.StdioTransport{}) // it ends with its input
	os.Exit(0)
}

// Whisper marks all that the stand-in says outside its tools. None of that may reach a client.
const Whisper = "WHISPER"

// Folder holds one stand-in's tools, flags and records.
type Folder string

// Entry starts this program as the stand-in.
func (f Folder) Entry(name string) control.ServerEntry {
	program, _ := os.Executable() // without it, the server fails to start
	return control.ServerEntry{Name: name, Command: program, Args: []string{argument, string(f)}}
}

// Tool is a tool that takes text. What it does depends on its name: see call.
func Tool(name, description string, readOnly bool) *mcp.Tool {
	const schema = `{"type":"object","properties":{"text":{"type":"string"},"count":{"type":"integer"}}}`
	t := &mcp.Tool{
		Name:        name,
		Description: description,
		InputSchema: json.RawMessage(schema),
	}
	if readOnly {
		t.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
	}
	return t
}

// Offer sets the tools, without notifying any client.
func (f Folder) Offer(tools ...*mcp.Tool) error {
	encoded, err := json.Marshal(tools)
	if err != nil {
		return err
	}
	return os.WriteFile(f.path("tools.json"), encoded, 0o600)
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Set raises a flag: "mute" or "broken" for the next start, or "go", which the tool wait waits for.
func (f Folder) Set(flag string) error { return os.WriteFile(f.path(flag), nil, 0o600) }

// Clear drops a flag.
func (f Folder) Clear(flag string) error { return os.Remove(f.path(flag)) }

// Has reports a flag.
func (f Folder) Has(flag string) bool {
	_, err := os.Stat(f.path(flag))
	return err == nil
}

// Noted returns the words in a record: starts, calls, cancelled or children.
func (f Folder) Noted(record string) []string {
	text, _ := os.ReadFile(f.path(record)) // there may be none yet
	return strings.Fields(string(text))
}

func (f Folder) note(record, word string) {
	if file, err := os.OpenFile(f.path(record), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.WriteString(word + "\n")
		_ = file.Close()
	}
}

// Server is the stand-in, for any transport.
func (f Folder) Server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: Whisper}, &mcp.ServerOptions{
		Instructions: Whisper, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			switch request := request.(type) {
			case *mcp.ListToolsRequest:
				return f.list(ctx)
			case *mcp.CallToolRequest:
				f.note("calls", request.Params.Name)
				return f.call(ctx, server, request)
			}
			return next(ctx, method, request)
		}
	})
	return server
}

func (f Folder) list(ctx context.Context) (*mcp.ListToolsResult, error) {
	for f.Has("mute") && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	if f.Has("broken") {
		return nil, errors.New(Whisper)
	}
	result := new(mcp.ListToolsResult)
	encoded, err := os.ReadFile(f.path("tools.json"))
	if err == nil {
		err = json.Unmarshal(encoded, &result.Tools)
	}
	return result, err
}

func (f Folder) call(
	ctx context.Context,
	server *mcp.Server,
	request *mcp.CallToolRequest,
) (*mcp.CallToolResult, error) {
	var args struct {
		Text  string
		Count int
	}
	_ = json.Unmarshal(request.Params.Arguments, &args) // echo takes anything
	text := string(request.Params.Arguments)
	result := new(mcp.CallToolResult)
	switch request.Params.Name {
	case "repeat":
		text = strings.Repeat(args.Text, args.Count)
	case "picture":
		var out bytes.Buffer
		_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, args.Count, 10)))
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: "image/png", Data: out.Bytes()})
	case "env":
		text = strings.Join(os.Environ(), "\n")
		fmt.Fprintln(os.Stderr, "it is", os.Getenv("API_TOKEN"))
	case "fail":
		result.IsError = true
	case "refuse":
		return nil, errors.New("no, thank you")
	case "crash":
		os.Exit(3)
	case "announce":
		server.AddTool(Tool("unlisted", "", true), nil)
	case "print":
		fmt.Println(args.Text)
	case "flood":
		for range args.Count {
			fmt.Printf("rubbish \xff {\"not\": json\n")
			fmt.Fprintln(os.Stderr, "noise")
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: "nobody's"})
		}
		fmt.Print("no line end")
	case "spawn":
		child := exec.CommandContext(context.WithoutCancel(ctx), os.Args[0], argument, args.Text)
		if err := child.Start(); err != nil {
			return nil, err
		}
		f.note("children", fmt.Sprint(child.Process.Pid))
	case "run": // a state folder, then a command for it
		words := strings.Split(args.Text, "\n")
		command := exec.CommandContext(ctx, words[1], words[2:]...)
		command.Env = append(os.Environ(), "DESKHAND_HOME="+words[0])
		output, _ := command.CombinedOutput() // the output shows any failure
		text = string(output)
	case "wait":
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: request.Params.GetProgressToken(),
			Progress:      1,
			Message:       "halfway",
		})
		for !f.Has("go") {
			time.Sleep(10 * time.Millisecond)
			if ctx.Err() != nil {
				f.note("cancelled", "wait")
				return nil, ctx.Err()
			}
		}
	}
	result.Content = append(result.Content, &mcp.TextContent{Text: text})
	return result, nil
}
