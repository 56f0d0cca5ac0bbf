package journal

import (
	"encoding/json"
	"reflect"
	"testing"

	"deskhand/server/internal/host/fs/fschange"
)

func FuzzChangesSurviveTheirStorage(f *testing.F) {
	f.Add("/a/caf\xe9", "C:\\b \"c\"", "../\x00\n")
	f.Add(`[{"path":"\"a\"","before":{}}]`, "", "")
	f.Fuzz(func(t *testing.T, path, from, target string) {
		changes := []fschange.Change{
			{Path: path, From: from, Before: fschange.State{Target: target}, After: fschange.State{Target: from}},
		}
		encoded, err := encodeChanges(changes)
		decoded, decodeErr := decodeChanges(encoded)
		if err != nil || decodeErr != nil || !reflect.DeepEqual(decoded, changes) {
			t.Fatalf("%s gives %+v: %v, %v", encoded, decoded, err, decodeErr)
		}
		if decoded, err := decodeChanges(path); err == nil && !json.Valid([]byte(path)) {
			t.Fatalf("rubbish gives %+v", decoded)
		}
	})
}
