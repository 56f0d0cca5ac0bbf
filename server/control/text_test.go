package control

import (
	"math"
	"testing"
)

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Clip("naïve", 5), "naïve"}, {Clip("naïve", 3), "naï…"}, {Clip("", 0), ""},
		{Capital("état"), "État"}, {Capital(""), ""}, {Capital("\xff"), "\xff"},
		{string(Encode("<&>")), `"<&>"`},
		{string(Encode(math.NaN())), `{"unencodable":"json: unsupported value: NaN"}`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
