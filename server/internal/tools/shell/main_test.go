package shell_test

import (
	"testing"

	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/testprogram"
)

func TestMain(m *testing.M) {
	testprogram.Enter()
	servertest.Main(m)
}

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata") }
