package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
)

// openDesktop starts an X desktop for this process and all that it starts.
func (b *bench) openDesktop(ctx context.Context) error {
	home, err := b.newFolder()
	if err != nil {
		return err
	}
	xvfb := desktopProgram(ctx, home, "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset",
		"-screen", "0", "1920x1080x24")
	display, err := b.firstLine(xvfb)
	if err != nil {
		return err
	}
	for name, value := range map[string]string{
		"DISPLAY":                  ":" + display,
		"XDG_SESSION_TYPE":         "x11",
		"GDK_BACKEND":              "x11",
		"DBUS_SESSION_BUS_ADDRESS": "disabled:",
	} {
		err = errors.Join(err, b.setEnv(name, value))
	}
	_, managerErr := b.firstLine(desktopProgram(ctx, home, "openbox", "--sm-disable", "--startup", "echo ready"))
	return errors.Join(err, managerErr)
}

// setEnv holds to the end of the measure.
func (b *bench) setEnv(name, value string) error {
	before := os.Getenv(name)
	b.stops = append(b.stops, func() { _ = os.Setenv(name, before) })
	return os.Setenv(name, value)
}

// desktopProgram is kept from the user's own settings.
func desktopProgram(ctx context.Context, home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "HOME="+home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "NO_AT_BRIDGE=1",
		"GSETTINGS_BACKEND=memory")
	return cmd
}

// firstLine starts a program, and waits until it prints a line.
func (b *bench) firstLine(cmd *exec.Cmd) (string, error) {
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	b.stops = append(b.stops, func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(output).ReadString('\n')
	return strings.TrimSpace(line), err
}
