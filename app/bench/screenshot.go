package main

import (
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jezek/xgb"
	"github.com/kbinani/screenshot"
)

var screenshotMeasure = measure{name: "screenshot-1080p", atMost: 1, rounds: 30, prepare: prepareScreenshot}

func prepareScreenshot(ctx context.Context, b *bench) (comparison, error) {
	xgb.Logger.SetOutput(io.Discard) // it complains of every display that needs no authority file
	if err := b.showEditor(ctx); err != nil {
		return comparison{}, err
	}
	workspace, err := b.newFolder()
	if err != nil {
		return comparison{}, err
	}
	deskhand, err := b.serve(ctx, workspace, "--mode", "trust")
	if err != nil || !maximizeEditor(ctx, deskhand) {
		return comparison{}, errors.Join(err, errors.New("the editor did not fill the screen"))
	}
	return comparison{
		peer: "kbinani/screenshot and image/png, in process",
		ours: func() error { return deskhand.call(ctx, "desktop_screenshot", nil, "1920 by 1080") },
		theirs: func() error {
			picture, err := screenshot.CaptureRect(image.Rect(0, 0, 1920, 1080))
			if err != nil {
				return err
			}
			return png.Encode(io.Discard, picture)
		},
	}, nil
}

// maximizeEditor tries until the editor's window has opened, and reports whether it did.
func maximizeEditor(ctx context.Context, deskhand *session) bool {
	maximize := arguments{"name": "ui_manage_window", "args": arguments{"window": "Mousepad", "action": "maximize"}}
	deadline := time.Now().Add(30 * time.Second)
	for time.Now().Before(deadline) {
		if deskhand.call(ctx, "call_tool_destructive", maximize, `"width":1920`) == nil {
			return true
		}
		time.Sleep(200 * time.Millisecond)
	}
	return false
}

// showEditor starts an X desktop for this process, with an editor full of text.
func (b *bench) showEditor(ctx context.Context) error {
	home, err := b.newFolder()
	if err != nil {
		return err
	}
	text := filepath.Join(home, "text.txt")
	line := "func (s *Server) handle(ctx context.Context, request *Request) (*Reply, error) { return " +
		"s.gate.Call(ctx, request) } // "
	var content strings.Builder
	for row := range 80 {
		content.WriteString(line[row:] + line[:row/2] + "\n")
	}
	if err := os.WriteFile(text, []byte(content.String()), 0o600); err != nil {
		return err
	}
	if err := b.openDesktop(ctx); err != nil {
		return err
	}
	_, err = b.firstLine(desktopProgram(ctx, home, "sh", "-c", `echo; exec mousepad --disable-server "$0"`, text))
	return err
}
