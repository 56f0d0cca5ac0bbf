package upstream

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
)

func FuzzMessageAmidNoise(f *testing.F) {
	f.Add("Listening on {port} ", `{"jsonrpc":"2.0","id":1,"result":{}}`)
	f.Add("", `{"jsonrpc":"2.0","id":1,"error":"no"}`)
	f.Add("\uFEFF", `{"jsonrpc":"2.0","method":"a","params":[]}`)
	f.Fuzz(func(t *testing.T, noise, line string) {
		const answer = `{"jsonrpc":"2.0","id":7,"result":{"a":"{"}}`
		got, ok := messageIn([]byte(noise + answer)).(*jsonrpc.Response)
		if strings.Count(noise, "{") < 8 && (!ok || got.ID.Raw() != int64(7)) {
			t.Fatalf("after the noise came %+v", got)
		}
		if message := messageIn([]byte(line)); message != nil {
			if _, err := jsonrpc.EncodeMessage(message); err != nil {
				t.Fatalf("%+v cannot be encoded: %v", message, err)
			}
		}
	})
}

func FuzzAnyAnswerMakesAReply(f *testing.F) {
	f.Add(`{"content":[{"type":"text","text":"{\"a\":1}"},{"type":"image","data":"iVBORw0KGgoAAAAAdEVYdAAAAAA="}],"structuredContent":{"a":1}}`)
	f.Add(`{"content":[{"type":"resource","resource":{"uri":"a","blob":"AA=="}},{"type":"resource_link"},{"type":"audio"}],"isError":true}`)
	f.Fuzz(func(t *testing.T, raw string) {
		var answer mcp.CallToolResult
		if json.Unmarshal([]byte(raw), &answer) != nil {
			return
		}
		result := resultOf(t.Context(), "a:b", &answer)
		for _, content := range answer.Content {
			if text, ok := content.(*mcp.TextContent); ok && !slices.Contains(result.Text, text.Text) {
				t.Fatalf("%q is lost", text.Text)
			}
		}
		if answer.IsError && len(result.Errors) == 0 || len(result.Images) > maxPictures {
			t.Fatalf("it comes to %+v", result)
		}
	})
}

func FuzzSoundPictureKeepsItsChunks(f *testing.F) {
	var sound bytes.Buffer
	_ = png.Encode(&sound, image.NewGray(image.Rect(0, 0, 2, 2)))
	f.Add(sound.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		kept := withoutBadChunks(data)
		_, before := png.DecodeConfig(bytes.NewReader(data))
		if len(kept) > len(data) || !bytes.Equal(withoutBadChunks(kept), kept) ||
			before == nil && !bytes.HasPrefix(kept, data[:33]) {
			t.Fatalf("it became %q", kept)
		}
	})
}

func FuzzSealedEntryLosesNothing(f *testing.F) {
	f.Add("--token", "ghp_"+strings.Repeat("a1B2c3", 6), "API_KEY")
	f.Add("-c", "postgres://me:hunter2pass@db/x ${env:A} ${B:-c}", "URL")
	f.Fuzz(func(t *testing.T, flag, text, name string) {
		entry := control.ServerEntry{Args: []string{flag, text}, Env: map[string]string{name: text}, URL: text}
		if len(referencesOf(entry, true)) > 0 {
			return
		}
		sealed, found := seal(entry)
		opened := rewrite(sealed, func(_ place, text string) string {
			return reference.ReplaceAllStringFunc(text, func(whole string) string {
				if match := reference.FindStringSubmatch(whole); match[1] == "keyring" {
					return found[match[2]]
				}
				return whole
			})
		})
		if !reflect.DeepEqual(opened, entry) {
			t.Fatalf("%+v with %v opens as %+v", sealed, found, opened)
		}
	})
}
