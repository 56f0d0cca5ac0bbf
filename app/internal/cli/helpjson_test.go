package cli

import (
	"slices"
	"testing"
)

func TestTheTunnelClientsProfileIsAStringAndNoneOfDeskhands(t *testing.T) {
	profileOf := func(words ...string) flagHelp {
		cmd, _, err := new(cli).rootCommand().Find(words)
		if err != nil {
			t.Fatal(err)
		}
		flags := describeCommand(cmd).Flags
		return flags[slices.IndexFunc(flags, func(f flagHelp) bool { return f.Name == "profile" })]
	}
	if flag := profileOf("tunnel", "set"); flag.Type != "string" || flag.Choices != nil {
		t.Errorf("tunnel set has %+v", flag)
	}
	if flag := profileOf("serve"); !slices.Contains(flag.Choices, "core") {
		t.Errorf("serve has %+v", flag)
	}
}
