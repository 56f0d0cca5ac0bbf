package upstream

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAnAnswerIsFoundInItsLine(t *testing.T) {
	const answer = `"jsonrpc":"2.0","id":7,"result":{"content":[]}}`
	for line, want := range map[string]error{
		"{" + answer:                            nil,
		"{ " + answer + "\r":                    nil,
		"\ufeffloading {50%}… {" + answer:       nil,
		`{"log":"no line end"}{` + answer:       nil,
		`{"jsonrpc":"2.0","id":7,"error":"no"}`: errMalformed,
	} {
		got, ok := messageIn([]byte(line)).(*jsonrpc.Response)
		if !ok || got.ID.Raw() != int64(7) || !errors.Is(got.Error, want) {
			t.Errorf("%s gives %+v", line, got)
		}
	}
	for _, line := range []string{
		`{"id":7,"logged":{` + answer + `}`, `{"jsonrpc":"2.0","id":7,"resu`,
		`{"jsonrpc":"1.0","id":7,"method":"ping"}`,
	} {
		if got := messageIn([]byte(line)); got != nil {
			t.Errorf("%s gives %+v", line, got)
		}
	}
}

func TestStructuredContentIsGivenOnce(t *testing.T) {
	for answer, want := range map[string]string{
		`{"structuredContent":{"n":1}}`: `{"n":1}`,
		`{"structuredContent":{"n":1},"content":[{"type":"text","text":"{ \"n\": 1 }"}]}`:    `{ "n": 1 }`,
		`{"structuredContent":{"content":"a\nb"},"content":[{"type":"text","text":"a\nb"}]}`: "a\nb",
		`{"structuredContent":{"rows":[1,2]},"content":[{"type":"text","text":"2 rows"}]}`:   `2 rows|{"rows":[1,2]}`,
	} {
		var result mcp.CallToolResult
		err := json.Unmarshal([]byte(answer), &result)
		if got := strings.Join(resultOf(t.Context(), "t", &result).Text, "|"); err != nil || got != want {
			t.Errorf("%s gives %s, %v", answer, got, err)
		}
	}
}
