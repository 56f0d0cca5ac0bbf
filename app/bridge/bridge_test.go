package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func FuzzAnyInputGetsOnlyJSONRPCBack(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"ping"}`, `{"id":"a","method":"tools/call","params":{"name":5}}`,
		"\uFEFF[]\r\n{\n", `{"method":"notifications/cancelled","params":{"requestId":1}}`,
	} {
		f.Add(seed)
	}
	refusing := control.NewClient(func(context.Context) (net.Conn, error) {
		return nil, fault.Errorf(fault.Denied, "no")
	})
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		if err := New(refusing, "agent", &out).Serve(t.Context(), strings.NewReader(input)); err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(out.Bytes()) {
			var reply response
			err := json.Unmarshal(line, &reply)
			if err != nil || reply.Version != "2.0" || (reply.Error == nil) == (reply.Result == nil) {
				t.Fatalf("it wrote %q", line)
			}
		}
	})
}
