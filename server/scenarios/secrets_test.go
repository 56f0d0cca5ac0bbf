package scenarios

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestSecretsAreFlaggedAndKeptOutOfTheRecordAndTheLog(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	configure(t, f, `{"secret_patterns": ["EMP-\\d{6}"]}`)
	cloud := "AKIA" + "Q3ZT7K2M5PLX9WBD"
	token := "ghp_" + strings.Repeat("a1", 18)

	f.OK("write_file", servertest.Args{"path": "EMP-004211.txt", "content": strings.Repeat("a line\n", 30_000) + cloud})
	reply := f.OK("read_file", servertest.Args{"path": f.Write("a.txt", "card 4111 1111 1111 1111")})
	if !strings.Contains(reply.Text, "4111 1111") {
		t.Errorf("the client's own reply is masked: %s", reply.Text)
	}
	f.Fails(fault.ApprovalPending, "run_shell", servertest.Args{"command": "send " + strings.Repeat("x ", 30) + token})
	f.OK("read_file", servertest.Args{"path": f.Write("b.go", "token := lexer.Next()")})
	_, err := f.Operator.CreateToken(t.Context(), control.Token{Name: "EMP-004211"})
	testenv.Must(t, err)
	_, err = f.Operator.RevokeToken(t.Context(), "EMP-004211") // which is logged
	testenv.Must(t, err)

	calls, err := f.Operator.Activity(t.Context(), control.ActivityFilter{Severity: control.Low})
	testenv.Must(t, err)
	worst := map[string]control.SensitiveData{}
	for _, call := range calls {
		worst[call.Tool] = call.Sensitive[0]
	}
	if diff := cmp.Diff(map[string]control.SensitiveData{
		"write_file": {Kind: "cloud_key", Severity: control.Critical, In: "arguments"},
		"read_file":  {Kind: "card_number", Severity: control.High, In: "reply"},
		"run_shell":  {Kind: "api_token", Severity: control.High, In: "arguments"},
	}, worst); diff != "" || len(calls) != 3 {
		t.Errorf("%d calls are flagged: %s", len(calls), diff)
	}

	var kept bytes.Buffer
	testenv.Must(t, f.Operator.ExportActivity(t.Context(), control.ActivityFilter{}, control.JSONL, &kept))
	log, err := f.Operator.Logs(t.Context(), 1000)
	testenv.Must(t, err)
	kept.WriteString(strings.Join(log, "\n"))
	for _, secret := range []string{cloud, token[:10], "4111 1111", "EMP-004211"} {
		if strings.Contains(kept.String(), secret) {
			t.Errorf("%s is in\n%s", secret, &kept)
		}
	}
	if !strings.Contains(kept.String(), `revoked" client=[redacted]`) {
		t.Errorf("the log has no mask:\n%s", &kept)
	}
}
