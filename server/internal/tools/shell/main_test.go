package shell_test

import (
	"testing"

	"deskhand/server/internal/servertest"
	"deskhand/server/testenv/puppet"
)

func TestMain(m *testing.M) {
	puppet.Enter()
	servertest.Main(m)
}

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata") }
