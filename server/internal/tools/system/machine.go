package system

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/mem"

	"deskhand/server/internal/core/tool"
)

type machine struct {
	OS        string    `json:"os"`
	Name      string    `json:"os_name,omitempty"`
	Kernel    string    `json:"kernel,omitempty"`
	Arch      string    `json:"arch"`
	Hostname  string    `json:"hostname,omitempty"`
	User      string    `json:"user,omitempty"`
	UptimeSec uint64    `json:"uptime_sec,omitempty"`
	CPU       processor `json:"cpu"`
	Memory    capacity  `json:"memory"`
	Disks     []volume  `json:"disks"`
}

type processor struct {
	Model string `json:"model,omitempty"`
	Cores int    `json:"cores"` // logical
}

type capacity struct {
	TotalBytes uint64 `json:"total_bytes"`
	FreeBytes  uint64 `json:"free_bytes"`
}

type volume struct {
	Path       string `json:"path"`
	FileSystem string `json:"file_system,omitempty"`
	capacity
}

func machineInfo(ctx context.Context, _ struct{}) (*tool.Result, error) {
	memory, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return nil, err
	}
	platform, _, version, _ := host.PlatformInformationWithContext(ctx)
	info := machine{
		OS:        runtime.GOOS,
		Name:      strings.TrimSpace(platform + " " + version),
		Kernel:    orZero(host.KernelVersionWithContext(ctx)),
		Arch:      runtime.GOARCH,
		Hostname:  orZero(os.Hostname()),
		UptimeSec: orZero(host.UptimeWithContext(ctx)),
		CPU:       processor{Model: processorModel(ctx), Cores: runtime.NumCPU()},
		Memory:    capacity{TotalBytes: memory.Total, FreeBytes: memory.Available},
		Disks:     volumes(ctx),
	}
	if account, err := user.Current(); err == nil {
		info.User = account.Username
	}
	summary := fmt.Sprintf("%s on %s, %d cores, %.1f GiB of memory",
		info.Name, info.Arch, info.CPU.Cores, float64(memory.Total)/(1<<30))
	return &tool.Result{Summary: summary, Data: info}, nil
}

func volumes(ctx context.Context) []volume {
	partitions := orZero(disk.PartitionsWithContext(ctx, false))
	isRoot := func(p disk.PartitionStat) bool { return p.Mountpoint == "/" }
	if runtime.GOOS != "windows" && !slices.ContainsFunc(partitions, isRoot) { // a container's is on no device
		partitions = append(partitions, disk.PartitionStat{Mountpoint: "/"})
	}
	found := []volume{}
	seen := map[string]bool{}
	for _, partition := range partitions {
		if seen[partition.Device] || partition.Fstype == "squashfs" { // each snap is one, and always full
			continue
		}
		if usage, err := disk.UsageWithContext(ctx, partition.Mountpoint); err == nil && usage.Total > 0 {
			seen[partition.Device] = true
			found = append(found, volume{partition.Mountpoint, partition.Fstype, capacity{usage.Total, usage.Free}})
		}
	}
	return found
}
