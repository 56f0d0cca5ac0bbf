//go:build headless

package app

import (
	"context"
	"errors"

	"deskhand/server/control"
)

var errHeadless = errors.New("this is a headless build")

func guiProblem(context.Context) error { return errHeadless }

func runGUIProbe([]string) (handled bool) { return false }

func runGUI(context.Context, func() (*control.Client, error)) error { return errHeadless }

var runIconOnly = runGUI

func desktopHasTray(context.Context) bool { return false }
