package connect

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// BridgeEnv is what the stdio bridge needs to find the state in home.
func BridgeEnv(home string) map[string]string {
	if os.Getenv("DESKHAND_HOME") == "" {
		return nil
	}
	return map[string]string{"DESKHAND_HOME": home}
}

// BridgeProgram is this program, or on Windows its twin that has a console.
func BridgeProgram() string {
	program, err := os.Executable()
	if err != nil {
		return "deskhand"
	}
	if strings.EqualFold(filepath.Base(program), "deskhandw.exe") {
		if twin, err := exec.LookPath(filepath.Join(filepath.Dir(program), "deskhand.exe")); err == nil {
			return twin
		}
	}
	return program
}
