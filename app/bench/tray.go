package main

import (
	"context"
	"errors"
	"time"

	"github.com/godbus/dbus/v5"

	"deskhand/server/control"
)

var trayMeasures = []measure{
	{name: "tray", atMost: 1.3, gauge: trayGauge(false)},
	{name: "tray-window", gauge: trayGauge(true)},
}

func compareIdle(ctx context.Context, ours, theirs int) []finding {
	const span, peer = time.Minute, "a bare Fyne tray app"
	sleep(ctx, settleTime)
	ourStart := cpuSeconds(ours)
	theirStart := cpuSeconds(theirs)
	sleep(ctx, span)
	percent := 100 / span.Seconds()
	ourCPU := (cpuSeconds(ours) - ourStart) * percent
	theirCPU := (cpuSeconds(theirs) - theirStart) * percent
	return append(compareMemory(ours, theirs, peer), finding{
		suffix: "-cpu",
		ours:   ourCPU,
		theirs: theirCPU,
		unit:   "%",
		peer:   peer,
	})
}

// trayGauge runs Deskhand, with a client connected, beside a bare tray app.
// Both show their windows, or neither does.
func trayGauge(windows bool) func(context.Context, *bench) ([]finding, error) {
	return func(ctx context.Context, b *bench) ([]finding, error) {
		program, buildErr := b.build(ctx, "baretray", "deskhand/app/bench/baretray")
		dir, dirErr := b.newFolder()
		h, err := b.newHome(ctx)
		err = errors.Join(buildErr, dirErr, err, dropFromPageCache(ctx, b.binary, program), b.openDesktop(ctx),
			b.hostTray(ctx, dir))
		if err != nil {
			return nil, err
		}
		ours, err := listTools(ctx)(h.launch(ctx, dir))
		if err != nil {
			return nil, err
		}
		var status control.Status
		if err := outputJSON(h.command(ctx, "status", "-o", "json"), &status); err != nil || !status.GUI {
			return nil, errors.Join(errors.New("deskhand runs without its GUI"), err)
		}
		bare := desktopProgram(ctx, dir, program)
		if windows {
			bare.Args = append(bare.Args, "show")
			_, err = output(h.command(ctx)) // a second start raises the window
		}
		if _, bareErr := b.firstLine(bare); err != nil || bareErr != nil {
			return nil, errors.Join(err, bareErr)
		}
		return compareIdle(ctx, ours.pid, bare.Process.Pid), nil
	}
}

// hostTray starts a session bus, on which this process takes tray icons.
func (b *bench) hostTray(ctx context.Context, home string) error {
	const watcher = "org.kde.StatusNotifierWatcher"
	address, err := b.firstLine(desktopProgram(ctx, home, "dbus-daemon", "--session", "--nofork", "--print-address"))
	if err != nil {
		return err
	}
	bus, err := dbus.Connect(address)
	if err != nil {
		return err
	}
	b.stops = append(b.stops, func() { _ = bus.Close() })
	exportErr := bus.ExportMethodTable(map[string]any{
		"RegisterStatusNotifierItem": func(string) *dbus.Error { return nil },
	}, "/StatusNotifierWatcher", watcher)
	_, err = bus.RequestName(watcher, 0)
	return errors.Join(exportErr, err, b.setEnv("DBUS_SESSION_BUS_ADDRESS", address))
}
