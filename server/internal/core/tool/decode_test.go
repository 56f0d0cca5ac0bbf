package tool

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"deskhand/server/control"
	"deskhand/server/fault"
)

type sampleArgs struct {
	Path  string            `json:"path"`
	Count int               `json:"count,omitempty" min:"1" max:"100"`
	Deep  *bool             `json:"deep,omitempty"`
	Mode  string            `json:"mode,omitempty" enum:"create,append"`
	Env   map[string]string `json:"env,omitempty"`
	Args  Object            `json:"args,omitempty"`
	Edits []struct {
		Line int `json:"line"`
	} `json:"edits,omitempty"`
}

var sample = New(Spec{Name: "sample", Risk: control.Write, Description: "A sample."},
	func(context.Context, Call, sampleArgs) (*Plan, error) { return new(Plan), nil })

var decodings = map[string]string{
	`{"path":"a","count":"5","deep":"True"}`:                     `{"count":5,"deep":true,"path":"a"}`,
	`{"path":"a","count":5.0,"mode":"","deep":null,"edits":""}`:  `{"count":5,"path":"a"}`,
	`{"path":"a","edits":"[{\"line\":\"2\"}]"}`:                  `{"edits":[{"line":2}],"path":"a"}`,
	`{"path":"[1, 2]"}`:                                          `{"path":"[1, 2]"}`,
	`{"path":1.50}`:                                              `{"path":"1.50"}`,
	`{"path":"","dry_run":true}`:                                 `{"path":""}`,
	`{"path":"a","env":{"A":1,"B":""}}`:                          `{"env":{"A":"1","B":""},"path":"a"}`,
	`{"path":"a","args":"{\"n\":12345678901234567890,\"s\":1}"}`: `{"args":{"n":12345678901234567890,"s":1},"path":"a"}`,
	`"{\"path\":\"a\"}"`:                                         `{"path":"a"}`,

	`null`:                              `the argument "path" is missing`,
	`[]`:                                `the arguments must be an object, not an array`,
	`{"path":"a"} x`:                    `the arguments are not valid JSON`,
	`{"path":{}}`:                       `path must be a string, not an object`,
	`{"path":"a","cuont":1}`:            `unknown argument "cuont"; the nearest is "count"`,
	`{"path":"a","count":"many"}`:       `count must be an integer, not "many"`,
	`{"path":"a","count":1.5}`:          `count must be an integer, not 1.5`,
	`{"path":"a","count":0}`:            `count must be at least 1, not 0`,
	`{"path":"a","count":1e999}`:        `count is too large`,
	`{"path":"a","mode":"add"}`:         `mode must be one of [create append], not "add"`,
	`{"path":"a","edits":[{"lin":1}]}`:  `unknown argument "edits[0].lin"; the nearest is "line"`,
	`{"path":"a","dry_run":"probably"}`: `dry_run must be a boolean, not "probably"`,
}

func TestDecode(t *testing.T) {
	for sent, want := range decodings {
		args, err := sample.Decode(json.RawMessage(sent))
		got := string(args.JSON)
		if err != nil {
			got = err.Error()
		}
		if got != want || err == nil && args.DryRun != strings.Contains(sent, "dry_run") {
			t.Errorf("%s\n got %s\nwant %s", sent, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for sent := range decodings {
		f.Add(sent)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		args, err := sample.Decode(json.RawMessage(sent))
		if err != nil {
			if fault.CodeOf(err) != fault.InvalidArgument {
				t.Fatal(err)
			}
			return
		}
		again, err := sample.Decode(args.JSON)
		_, planErr := sample.Plan(t.Context(), nil, args)
		if err != nil || planErr != nil || string(again.JSON) != string(args.JSON) {
			t.Fatalf("%s became %s: %v, %v", args.JSON, again.JSON, err, planErr)
		}
	})
}

func TestCutSplitsNoCharacterAndWastesLittle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("a\né中😀"))).Draw(t, "text")
		budget := rapid.IntRange(0, 60).Draw(t, "budget")
		cut := Cut(text, budget)
		if !strings.HasPrefix(text, cut) || !utf8.ValidString(cut) || len(cut) > budget ||
			len(cut) < min(len(text), budget/2-3) {
			t.Fatalf("got %q", cut)
		}
	})
}
