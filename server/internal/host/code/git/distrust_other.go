//go:build !linux

package git

import "os/exec"

// startAlone is never needed where there is no sandbox.
func (r *Repo) startAlone(cmd *exec.Cmd, _ []string) error { return cmd.Start() }
