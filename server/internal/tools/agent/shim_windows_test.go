package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/testenv"
	"deskhand/server/testenv/testprogram"
)

// npm installs Codex as a batch file, through which cmd reads every argument.
func TestCodexBehindABatchFile(t *testing.T) {
	p := newProject(t, "")
	shim := filepath.Join(p.Outside, "codex.cmd")
	testenv.Must(t, os.WriteFile(shim,
		fmt.Appendf(nil, "@\"%s\" %s \"%s\" %%*\r\n", testprogram.Program(), standInArgument, p.Outside), 0o600))
	p.useCodex(shim)
	const prompt = "\"100%\" & more\né"
	if reply, _ := p.allowed("codex_task", args{"prompt": prompt}); !reply.OK || p.turns()[0].Prompt != prompt {
		t.Fatalf("got %s, and it heard %+v", reply.Head, p.turns())
	}
	wantIn(t, strings.Join(p.turns()[0].Args, "|"), "|approval_policy='never'|",
		"|mcp_servers={'own'={enabled=false},'a b.c'={enabled=false}}|")
}
