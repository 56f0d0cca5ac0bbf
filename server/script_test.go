package server_test

import (
	"testing"

	"deskhand/server/internal/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata/script") }
