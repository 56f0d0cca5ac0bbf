package code_test

import (
	"testing"

	"deskhand/server/testenv/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }
