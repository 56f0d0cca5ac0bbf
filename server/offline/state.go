// Package offline is what the command line can do while no Deskhand runs.
package offline

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/state/backup"
	"deskhand/server/internal/state/folder"
	"deskhand/server/internal/state/logs"
)

// Home returns the folder of this user's state.
func Home() (string, error) { return folder.Default() }

// LogDir is where the logs and crash reports of a home are.
func LogDir(home string) string { return folder.LogDir(home) }

// TailLog returns the last lines of the log of a home, oldest first.
func TailLog(home string, count int) ([]string, error) { return logs.Tail(LogDir(home), count) }

// AwaitRelease waits until no Deskhand holds the state in home.
func AwaitRelease(ctx context.Context, home string) error { return folder.AwaitRelease(ctx, home) }

// DatabaseCopy describes the last good copy of a home's database, if there is one.
func DatabaseCopy(home string) *control.DatabaseCopy {
	keeper, err := backup.In(home)
	if err != nil {
		return nil
	}
	return keeper.Offer()
}

// RequestRestore makes the next start restore the last good copy of a home's database.
func RequestRestore(home string) error {
	keeper, err := backup.In(home)
	if err != nil {
		return err
	}
	return keeper.Request()
}
