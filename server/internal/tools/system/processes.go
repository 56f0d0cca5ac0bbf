package system

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/activity"
)

type processRow struct {
	PID         int32   `json:"pid"`
	Name        string  `json:"name"`
	User        string  `json:"user,omitempty"`
	MemoryBytes uint64  `json:"memory_bytes,omitempty"`
	CPUPercent  float64 `json:"cpu_percent,omitempty"` // of one core

	process *process.Process
}

func rowOf(ctx context.Context, p *process.Process) processRow {
	row := processRow{PID: p.Pid, Name: orZero(p.NameWithContext(ctx)), process: p}
	if memory, err := p.MemoryInfoWithContext(ctx); err == nil {
		row.MemoryBytes = memory.RSS
	}
	return row
}

type processesArgs struct {
	Search
	Sort string `json:"sort,omitempty" enum:"memory,cpu,name,pid" desc:"Default memory. cpu measures for half a second."`
}

var processOrders = map[string]func(a, b processRow) int{
	"memory": func(a, b processRow) int { return cmp.Compare(b.MemoryBytes, a.MemoryBytes) },
	"cpu":    func(a, b processRow) int { return cmp.Compare(b.CPUPercent, a.CPUPercent) },
	"name":   func(a, b processRow) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) },
	"pid":    func(a, b processRow) int { return cmp.Compare(a.PID, b.PID) },
}

func listProcesses(ctx context.Context, args processesArgs) (*tool.Result, error) {
	all, err := process.ProcessesWithContext(ctx)
	if err != nil {
		return nil, err
	}
	var rows []processRow
	for _, p := range all {
		row := rowOf(ctx, p)
		if args.finds(row.Name) {
			row.User = orZero(p.UsernameWithContext(ctx))
			rows = append(rows, row)
		}
	}
	if args.Sort == "cpu" {
		measureCPU(ctx, rows)
	}
	slices.SortStableFunc(rows, processOrders[cmp.Or(args.Sort, "memory")])
	return paged("processes", rows, args.Paging), nil
}

// measureCPU relies on Percent, which compares with its own previous call.
func measureCPU(ctx context.Context, rows []processRow) {
	for _, row := range rows {
		orZero(row.process.PercentWithContext(ctx, 0))
	}
	time.Sleep(500 * time.Millisecond)
	for i, row := range rows {
		rows[i].CPUPercent = math.Round(10*orZero(row.process.PercentWithContext(ctx, 0))) / 10
	}
}

// ProcessID is the argument that names a process.
type ProcessID struct {
	PID int32 `json:"pid" min:"1" max:"2147483647"`
}

type processDetails struct {
	processRow
	ParentPID  int32     `json:"parent_pid,omitempty"`
	Executable string    `json:"executable,omitempty"`
	Command    string    `json:"command,omitempty"`
	Dir        string    `json:"cwd,omitempty"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	Threads    int32     `json:"threads,omitempty"`
	Children   []int32   `json:"children,omitempty"`
	Ports      []port    `json:"ports,omitempty"`
}

func describe(ctx context.Context, pid int32) (processDetails, error) {
	p, err := process.NewProcessWithContext(ctx, pid)
	if err != nil {
		return processDetails{}, noProcess(pid)
	}
	details := processDetails{
		processRow: rowOf(ctx, p),
		ParentPID:  orZero(p.PpidWithContext(ctx)),
		Executable: orZero(p.ExeWithContext(ctx)),
		Command:    orZero(p.CmdlineWithContext(ctx)),
		Dir:        orZero(p.CwdWithContext(ctx)),
		Threads:    orZero(p.NumThreadsWithContext(ctx)),
	}
	details.User = orZero(p.UsernameWithContext(ctx))
	if created, err := p.CreateTimeWithContext(ctx); err == nil {
		details.StartedAt = time.UnixMilli(created).UTC().Truncate(time.Second)
	}
	return details, nil
}

func noProcess(pid int32) error {
	return fault.Errorf(fault.NotFound, "there is no process %d", pid).WithHint("list_processes shows those that run.")
}

func processInfo(ctx context.Context, args ProcessID) (*tool.Result, error) {
	details, err := describe(ctx, args.PID)
	if err != nil {
		return nil, err
	}
	details.Command = activity.Redact(details.Command)
	for _, child := range orZero(details.process.ChildrenWithContext(ctx)) {
		details.Children = append(details.Children, child.Pid)
	}
	details.Ports = slices.DeleteFunc(orZero(openPorts(ctx)), func(p port) bool { return p.PID != args.PID })
	return &tool.Result{Summary: fmt.Sprintf("Process %d is %s", args.PID, details.Name), Data: details}, nil
}
