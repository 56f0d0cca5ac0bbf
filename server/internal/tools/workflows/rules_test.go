package workflows_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// addRule makes a rule, and allows it.
func (f fixture) addRule(name string, trigger, source args) servertest.Reply {
	f.t.Helper()
	source["name"], source["trigger"] = name, trigger
	f.Fails(fault.ApprovalPending, "automation_create", source)
	f.Answer(control.AllowOnce)
	return f.OK("automation_create", source)
}

func (f fixture) awaitRule(id, what string, holds func(control.Rule) bool) (found control.Rule) {
	f.t.Helper()
	testenv.Eventually(f.t, what, func() bool {
		rules, err := f.Operator.Rules(f.t.Context())
		testenv.Must(f.t, err)
		for _, rule := range rules {
			if rule.ID == id {
				found = rule
			}
		}
		return holds(found)
	})
	return found
}

func (f fixture) awaitFiring(id string, times int) control.Rule {
	f.t.Helper()
	return f.awaitRule(id, "the rule has fired", func(rule control.Rule) bool { return rule.Fired >= times })
}

func (f fixture) callHook(rule servertest.Reply, secret, body string) (status int, workflowID string) {
	f.t.Helper()
	panel, err := f.Operator.Status(f.t.Context())
	testenv.Must(f.t, err)
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodPost,
		panel.PanelURL+control.HookPath+rule.Field("rule_id"), strings.NewReader(body))
	testenv.Must(f.t, err)
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	testenv.Must(f.t, err)
	defer response.Body.Close()
	var started control.Workflow
	testenv.Must(f.t, json.NewDecoder(response.Body).Decode(&started))
	return response.StatusCode, started.ID
}

func TestARulesPopupSaysWhatEveryRunMayDo(t *testing.T) {
	f := start(t, "")
	source := defining(step("run", "run_process", acting("append="+f.mark("run"))))
	source["name"], source["trigger"] = "nightly", args{"type": "schedule", "cron": "0 3 29 2 *"}
	f.Fails(fault.ApprovalPending, "automation_create", source)
	wantIn(t, shown(f.Asked()), "On every run: It runs a command with your full rights.")
}

func TestFaultyRulesAskNobody(t *testing.T) {
	f := start(t, control.ModeTrust)
	hook := args{"type": "webhook"}
	status, err := f.Operator.Status(t.Context())
	testenv.Must(t, err)
	for _, c := range []struct {
		trigger, step args
		notify        string
		says          string
	}{
		{trigger: args{"type": "schedule"}, says: "needs cron"},
		{trigger: args{"type": "schedule", "cron": "61 * * * *"}, says: "trigger.cron"},
		{trigger: args{"type": "schedule", "cron": "CRON_TZ=UTC"}, says: "five fields"},
		{trigger: args{"type": "schedule", "cron": "0 0 30 2 *"}, says: "no day that will come"},
		{trigger: args{"type": "webhook", "path": "."}, says: "has no path"},
		{trigger: args{"type": "file_change", "path": f.Home}, says: "Deskhand's own"},
		{trigger: hook, step: step("a", "approval_wait", args{"approval_id": "x"}), says: "cannot call approval_wait"},
		{
			trigger: hook,
			step:    step("a", "acknowledge_uncertain_operation", args{"operation_id": "x"}),
			says:    "cannot call",
		},
		{
			trigger: hook,
			step:    step("a", "upstream_servers", args{"operation": "list"}),
			says:    "cannot call upstream_servers",
		},
		{trigger: hook, step: step("a", "quarantine_security", args{"operation": "list"}), says: "cannot call"},
		{trigger: hook, step: step("a", "automation_create", nil), says: "cannot call"},
		{trigger: hook, step: step("a", "submit_job", acting("hang"), args{"background": true}), says: "background"},
		{trigger: hook, notify: status.PanelURL + "/hooks/x", says: "Deskhand's own"},
		{trigger: hook, notify: "file:///etc/passwd", says: "http or https"},
	} {
		if c.step == nil {
			c.step = step("a", "server_health", nil)
		}
		source := defining(c.step)
		source["name"], source["trigger"], source["notify_url"] = "x", c.trigger, c.notify
		wantIn(t, f.Call("automation_create", source).Head, `"ok":false`, c.says)
	}
	f.wantNoQuestion()
}

func TestWebhookInAndOut(t *testing.T) {
	f := start(t, "")
	reports := make(chan string, 8)
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reports <- r.URL.Path + string(body)
	}))
	defer listener.Close()
	source := defining(
		step("note", "write_file", args{"path": "note.txt", "mode": "overwrite", "content": "{{event.body.text}}"}),
		step("run", "run_process", acting("append="+f.mark("run"), "await="+f.mark("go"))),
	)
	source["name"], source["trigger"], source["notify_url"] = "hook", args{"type": "webhook"}, listener.URL+"/done"
	f.Fails(fault.ApprovalPending, "automation_create", source)
	wantIn(t, shown(f.Answer(control.AllowOnce)), "when its webhook is called", "append=", listener.URL+"/done",
		"without asking")
	rule := f.OK("automation_create", source)
	secret := rule.Field("webhook_secret")
	f.Reopen(nil)
	wantStatus := func(want int, secret, body string) string {
		t.Helper()
		status, id := f.callHook(rule, secret, body)
		if status != want {
			t.Fatalf("the webhook answered %d, not %d", status, want)
		}
		return id
	}
	wantStatus(http.StatusUnauthorized, "", "")
	wantStatus(http.StatusUnauthorized, f.Secret, "")
	wantStatus(http.StatusBadRequest, secret, "{")
	wantStatus(http.StatusRequestEntityTooLarge, secret, strings.Repeat(" ", 65<<10))
	id := wantStatus(http.StatusAccepted, secret, `{"text": "{{steps.run.data.x}} $(x)"}`)
	wantStatus(http.StatusConflict, secret, "")
	f.release()
	f.reaches(id, control.WorkflowCompleted)
	wantIn(t, f.Read("note.txt")+<-reports, "{{steps.run.data.x}} $(x)/done", id, `"state":"completed"`)
	if list := f.OK("automation_list", nil).Head; strings.Contains(list, secret) {
		t.Fatalf("the secret is shown again: %s", list)
	}

	// A later token of the same name does not bring the rule back.
	_, err := f.Operator.RevokeToken(t.Context(), "agent")
	testenv.Must(t, err)
	f.NewClient(control.Token{Name: "agent"})
	wantStatus(http.StatusServiceUnavailable, secret, "")
	f.wantRuns("run", 1)
}

func TestSendWebhookAsksAndFollowsNoRedirect(t *testing.T) {
	f := start(t, "")
	reached := make(chan string, 8)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached <- r.URL.Path
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer listener.Close()
	call := args{"url": listener.URL + "/secret-part", "body": args{"text": "hello"}}
	f.Fails(fault.ApprovalPending, "send_webhook", call)
	if asked := f.Answer(control.AllowAlways); len(reached) > 0 || strings.Contains(asked.Summary, "secret-part") {
		t.Fatalf("the request is %+v", asked)
	}
	wantIn(t, f.Fails(fault.CommandFailed, "send_webhook", call).Head, "answered 307")
	if len(reached) != 1 {
		t.Fatalf("%d requests were made", len(reached))
	}
	listener.Close()
	w := f.reaches(f.begin(defining(step("send", "send_webhook", call, args{"max_retries": 1}))),
		control.WorkflowFailed)
	if w.Steps[0].Attempts != 2 {
		t.Fatalf("what was never sent was not retried: %+v", w)
	}
}

func TestScheduleFiresOnceForAllThatWasMissed(t *testing.T) {
	f := start(t, control.ModeTrust)
	id := f.addRule("tick", args{"type": "schedule", "cron": "@every 1s"},
		defining(step("look", "server_health", nil))).
		Field("rule_id")
	f.awaitFiring(id, 1)
	_, err := f.Operator.Stop(t.Context())
	testenv.Must(t, err)
	before := f.awaitFiring(id, 1)
	var back time.Time
	f.Reopen(func() {
		time.Sleep(3 * time.Second)
		back = time.Now()
	})
	after := f.awaitFiring(id, before.Fired+1)
	// Each further time needs a new second to have begun.
	times := after.Fired + after.Skipped - before.Fired - before.Skipped
	most := 1 + int(time.Now().Unix()-back.Unix())
	if times > most {
		t.Fatalf("it came due %d times, not at most %d", times, most)
	}
	f.OK("automation_delete", args{"rule_id": id})
	f.Reopen(nil)
	wantIn(t, f.OK("automation_list", nil).Head, "0 rules")
}

func TestRulesCannotTriggerEachOtherInALoop(t *testing.T) {
	f := start(t, control.ModeTrust)
	f.Write(".git/HEAD", "ref: refs/heads/main\n")
	f.Write(".gitignore", "*.log\n")
	relay := func(from, to string) string {
		return f.addRule(from, args{"type": "file_change", "path": ".", "glob": from + "*"}, defining(
			step("pass", "write_file", args{"path": to + ".txt", "mode": "append", "content": "{{event.path}}"}),
		)).Field("rule_id")
	}
	ping := relay("ping", "pong")
	pong := relay("pong", "ping")
	for round := 1; round <= 2; round++ {
		time.Sleep(1200 * time.Millisecond) // ample for a loop to go round; a slow machine only makes this weaker
		f.Write("ping.log", "ignored")
		f.Write("ping-by-hand.txt", strings.Repeat("x", round))
		f.reaches(f.awaitFiring(pong, round).LastWorkflowID, control.WorkflowCompleted)
		time.Sleep(1200 * time.Millisecond)
		if fired := f.awaitFiring(ping, round).Fired; fired != round {
			t.Fatalf("after %d changes by hand, the rule has fired %d times", round, fired)
		}
	}
	if got := f.Read("pong.txt"); got != strings.Repeat(f.Path("ping-by-hand.txt"), 2) {
		t.Fatalf("the events named %q", got)
	}
}

func TestJobRuleIgnoresItsOwnJobsAndOtherClients(t *testing.T) {
	f := start(t, control.ModeTrust)
	id := f.addRule("again", args{"type": "job_succeeded"}, defining(
		step("note", "write_file", args{"path": "jobs.txt", "mode": "append", "content": "{{event.job_id}}"}),
		step("job", "submit_job", acting("say=own")),
	)).Field("rule_id")
	other := f.NewClient(control.Token{Name: "other"})
	other.OK("job_wait", args{"job_id": other.OK("submit_job", acting("say=x")).Field("job_id")})
	job := f.OK("submit_job", acting("await="+f.mark("go"))).Field("job_id")
	f.Reopen(func() { f.release() })
	f.reaches(f.awaitFiring(id, 1).LastWorkflowID, control.WorkflowCompleted)
	f.awaitRule(id, "its own job has been passed over", func(rule control.Rule) bool { return rule.Skipped == 1 })
	if got := f.Read("jobs.txt"); got != job {
		t.Fatalf("it fired for %s, not just %s", got, job)
	}
}

func TestSelfHealingNeedsBothSwitches(t *testing.T) {
	f := start(t, control.ModeTrust)
	heal := func(name string) string {
		reply := f.addRule(name, args{"type": "job_failed", "contains": name},
			defining(step("heal", "run_process", acting("append="+f.mark("heal")))))
		return reply.Field("rule_id")
	}
	fail := func(name string) { f.OK("submit_job", acting("say="+name, "exit=1")) }
	set := func(change control.SettingsChange) {
		_, err := f.Operator.ChangeSettings(t.Context(), change)
		testenv.Must(t, err)
	}
	skipped := func(id string, times int) string {
		return f.awaitRule(id, "a failure has been passed over", func(rule control.Rule) bool {
			return rule.Skipped == times
		}).Detail
	}
	mild := heal("mild-one")
	strong := heal("strong-one")
	fail("mild-one")
	wantIn(t, skipped(mild, 1), "Self-healing is off")

	set(control.SettingsChange{SelfHealing: new(true)})
	fail("mild-one")
	wantIn(t, f.reaches(f.awaitFiring(mild, 1).LastWorkflowID, control.WorkflowFailed).Detail, "self-healing")
	f.wantRuns("heal", 0)

	set(control.SettingsChange{SelfHealingDestructive: new(true)})
	fail("strong-one")
	f.reaches(f.awaitFiring(strong, 1).LastWorkflowID, control.WorkflowCompleted)
	time.Sleep(5 * time.Millisecond) // times are kept to the millisecond
	fail("strong-one")
	wantIn(t, skipped(strong, 1), "once a minute")
	f.wantRuns("heal", 1)
}

func TestHealthRuleFiresOnTheChange(t *testing.T) {
	f := start(t, control.ModeTrust)
	_, err := f.Operator.ChangeSettings(t.Context(), control.SettingsChange{SelfHealing: new(true)})
	testenv.Must(t, err)
	note := func(kind string) string {
		return f.addRule(kind, args{"type": kind},
			defining(step("note", "write_file", writing(kind+".txt", "{{event.level}}")))).Field("rule_id")
	}
	degraded := note("health_degraded")
	recovered := note("health_recovered")
	good := f.config("{")
	f.reaches(f.awaitFiring(degraded, 1).LastWorkflowID, control.WorkflowCompleted)
	time.Sleep(2500 * time.Millisecond) // so that the other rule has seen it too
	f.config(good)
	f.reaches(f.awaitFiring(recovered, 1).LastWorkflowID, control.WorkflowCompleted)
	wantIn(t, f.Read("health_degraded.txt")+f.Read("health_recovered.txt"), "degradedhealthy")
}

func TestAStepWithAnUnknownValueIsNotSaidToChangeNothing(t *testing.T) {
	f := start(t, "")
	source := defining(step("note", "write_file", writing("note.txt", "{{event.body.text}}")))
	source["name"], source["trigger"] = "hook", args{"type": "webhook"}
	f.Fails(fault.ApprovalPending, "automation_create", source)
	wantIn(t, f.Asked().UndoNote, `Step "note": Whether it changes anything is not known yet.`)
}
