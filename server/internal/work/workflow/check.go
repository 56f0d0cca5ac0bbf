package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// blanks are the values that replies leave out.
var blanks = []string{"", "false", "0", "null", "[]", "{}"}

// evaluate gives the error of a check that does not hold of a reply.
func (c Check) evaluate(reply tool.Outcome) *fault.Error {
	var problem string
	found := string(member(reply.Data, c.Field))
	_ = json.Unmarshal([]byte(found), &found) // a string loses its quotes
	within, where := found, c.Field
	if c.Field == "" {
		within = strings.Join(reply.Text, "\n")
		where = "the reply"
	}
	switch {
	case reply.Error != nil && string(reply.Error.Code) == c.FailsWith:
		return nil
	case reply.Error != nil:
		return reply.Error
	case c.FailsWith != "":
		problem = fmt.Sprintf("%s was to fail with %s, and succeeded", c.Tool, c.FailsWith)
	case c.Contains != "" && !strings.Contains(within, c.Contains):
		problem = fmt.Sprintf("%.60s does not hold %.200q", where, c.Contains)
	case c.Equals != "" && found != c.Equals && (found != "" || !slices.Contains(blanks, c.Equals)):
		problem = fmt.Sprintf("%.60s is %.200q, not %.200q", c.Field, found, c.Equals)
	case c.Field != "" && c.Equals == "" && slices.Contains(blanks, found):
		problem = fmt.Sprintf("%.60s is empty", c.Field)
	default:
		return nil
	}
	return fault.Errorf(fault.CheckFailed, "%s", tool.Cut(cmp.Or(c.Message, problem), 1000))
}
