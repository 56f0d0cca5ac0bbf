//go:build unix

package system

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"

	"deskhand/server/fault"
	"deskhand/server/internal/host/process/proc"
)

func processorModel(ctx context.Context) string {
	if processors := orZero(cpu.InfoWithContext(ctx)); len(processors) > 0 {
		return processors[0].ModelName
	}
	return ""
}

// outputWords runs one of the system's own programs, and splits its lines into words.
func outputWords(ctx context.Context, program string, args ...string) ([][]string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = proc.OwnEnv().With([]string{"LC_ALL=C"}).List()
	output, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fault.Errorf(fault.Unavailable, "%s is not installed", program)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fault.Errorf(fault.Unavailable, "%s failed: %.300s",
			program, strings.TrimSpace(string(exit.Stderr)))
	}
	var rows [][]string
	for line := range strings.Lines(string(output)) {
		if words := strings.Fields(line); len(words) > 0 {
			rows = append(rows, words)
		}
	}
	return rows, err
}
