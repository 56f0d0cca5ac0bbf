package workdays

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed home.txtar
var homeFiles string

// user has a home, with settings and one project in it.
type user struct {
	home, project string
	// state is Deskhand's folder.
	state string
	// port is that of the project's dev server.
	port int
}

func newUser(ctx context.Context, folder, registry string) (*user, error) {
	home, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	u := &user{home: home, project: filepath.Join(home, "shop"), state: filepath.Join(home, "deskhand")}
	if u.port, err = freePort(); err != nil {
		return nil, err
	}
	filled := strings.NewReplacer("$REGISTRY", registry, "$PORT", strconv.Itoa(u.port)).Replace(homeFiles)
	files, err := txtar.FS(txtar.Parse([]byte(filled)))
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(home, files); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "Open the shop"}} {
		if output, err := u.command(ctx, "git", args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("git %s: %w\n%s", args[0], err, output)
		}
	}
	return u, nil
}

// command has nothing of the real user's but the PATH.
func (u *user) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = u.project
	cmd.Env = []string{
		"HOME=" + u.home, "DESKHAND_HOME=" + u.state,
		"PATH=" + os.Getenv("PATH"), "SHELL=/bin/false", "LANG=C.UTF-8",
		"DBUS_SYSTEM_BUS_ADDRESS=unix:path=/dev/null", // so that no job holds off the computer's sleep
	}
	return cmd
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
