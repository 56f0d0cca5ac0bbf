package devtools

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzEventIsHeardAfterAnyMessage(f *testing.F) {
	f.Add(`{"id":1,"result":{}}`+"\x00"+`{"method":"a","params":"\ud800"}`, "name")
	f.Add("\x00{", "\x00\"")
	f.Fuzz(func(t *testing.T, before, name string) {
		method := "Page." + strings.ToValidUTF8(name, "?")
		event, _ := json.Marshal(map[string]string{"method": method, "sessionId": "s"})
		var last Event
		c := &conn{ended: make(chan struct{})}
		c.read(strings.NewReader(before+"\x00"+string(event)+"\x00"+`{"method":"unfinished"}`),
			func(heard Event) { last = heard })
		if last.Method != method || last.From.session != "s" {
			t.Fatalf("the last was %+v", last)
		}
	})
}
