package confine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"deskhand/server/internal/host/process/confine/helper"
	"deskhand/server/internal/host/process/proc"
)

func supported(limits Limits) error {
	switch abi := helper.LandlockABI(); {
	case abi < helper.ReferABI:
		return errors.New("it needs Linux 5.19 or later, with Landlock turned on")
	case limits.Network && abi < helper.ScopedABI:
		return errors.New("for one that uses the network, it needs Linux 6.12 or later")
	}
	return trial()
}

// trial sets up confinement without a command, since no setting tells whether a container or AppArmor forbids it.
var trial = sync.OnceValue(func() error {
	view, _ := Limits{}.view(nil) // it names no path that could be missing
	command, err := underHelper(proc.Command{}, helper.Plan{View: view})
	if err != nil {
		return err
	}
	if output, err := command.Cmd().CombinedOutput(); err != nil {
		cause := cmp.Or(strings.TrimSpace(string(output)), err.Error())
		return fmt.Errorf("the system does not allow user namespaces (%s)", cause)
	}
	return nil
})
