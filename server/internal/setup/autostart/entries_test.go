//go:build unix

package autostart

import (
	"encoding/xml"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestLaunchAgentHoldsTheCommandAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		command := rapid.SliceOfN(rapid.StringMatching(`[ -~é中]+`), 1, 5).Draw(t, "command")
		var plist struct {
			Arguments []string `xml:"dict>array>string"`
		}
		err := xml.Unmarshal([]byte(launchAgent(command)), &plist)
		if err != nil || !slices.Equal(plist.Arguments, command) {
			t.Fatalf("read back %q: %v", plist.Arguments, err)
		}
	})
}
