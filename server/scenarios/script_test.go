package scenarios

import (
	"testing"

	"deskhand/server/testenv/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata/script") }
