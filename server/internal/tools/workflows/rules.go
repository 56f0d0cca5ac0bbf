package workflows

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/work/automation"
	"deskhand/server/internal/work/workflow"
)

func (ts toolset) ruleTools() []*tool.Tool {
	create := tool.Spec{
		Name: "automation_create",
		Risk: control.Destructive,
		Description: "Adds a rule that starts a workflow on a schedule, a file change, a job or health event, or a " +
			"webhook. It always asks the user, who approves the steps for every run. An argument that is exactly " +
			"{{event.FIELD}} takes the event's path, paths, job_id, exit_code, level or body.NAME.",
		Keywords: "schedule cron nightly daily every recurring trigger watch whenever self-healing",
		Uses: "every day, night, morning, hour, week or Monday at this time do it; schedule a recurring task; " +
			"whenever a new file arrives, appears or changes in a folder, or a job fails, do it automatically; set " +
			"up a rule or trigger",
	}
	create.AfterCrash = func(step opstate.Interrupted) (opstate.State, string) {
		if ts.Rules.MadeBy(step.OperationID) {
			return opstate.Done, "The rule is there."
		}
		return opstate.NotDone, "There is no such rule."
	}
	remove := tool.Spec{
		Name:        "automation_delete",
		Risk:        control.Write,
		Description: "Deletes one of your rules, and cancels its workflow if that is under way.",
		Keywords:    "remove schedule cron stop",
		Uses: "remove, delete, turn off, disable, unschedule a rule, automation, scheduled or recurring task; " +
			"stop doing that every night, no more",
	}
	remove.AfterCrash = func(step opstate.Interrupted) (opstate.State, string) {
		if _, err := ts.Rules.Get("", step.Evidence); err == nil {
			return opstate.NotDone, "The rule is still there."
		}
		return opstate.Done, "The rule has gone."
	}
	return []*tool.Tool{
		tool.New(create, ts.createRule),
		tool.New(tool.Spec{
			Name:        "automation_list",
			Risk:        control.Read,
			Description: "Lists your rules: when each fires, whether it is on, and its last workflow.",
			Keywords:    "schedules cron triggers",
			Uses: "what is scheduled; which automations, rules, triggers or recurring tasks are set up, " +
				"active or enabled; what runs automatically, when next",
		}, ts.listRules),
		tool.New(remove, ts.deleteRule),
	}
}

type ruleArgs struct {
	Name    string             `json:"name"`
	Trigger automation.Trigger `json:"trigger"`
	workflow.Source
	NotifyURL   string `json:"notify_url,omitempty" desc:"Where to POST each run's state, as JSON."`
	MaxAttempts int    `json:"max_attempts,omitempty" min:"1" max:"10" desc:"For job_failed and health_degraded: the rule turns itself off after so many runs without a quiet hour. Default 3."`
}

type createdRule struct {
	control.Rule
	WebhookURL    string `json:"webhook_url,omitempty"`
	WebhookSecret string `json:"webhook_secret,omitempty"`
}

func (ts toolset) createRule(ctx context.Context, call tool.Call, args ruleArgs) (*tool.Plan, error) {
	rule, warnings, err := ts.specOf(ctx, call, args)
	if err != nil {
		return nil, err
	}
	subcall := call.Subcall()
	subcall.Barred = append(subcall.Barred, automation.Barred...)
	outlook := ts.Workflows.Foresee(ctx, subcall, rule.Definition)
	rule.Approved = outlook.Approved()
	approved, err := json.Marshal(rule.Approved)
	err = cmp.Or(err, outlook.Refusal(), ts.Rules.Admits(subcall.Client, args.Name, rule))
	if err != nil {
		return nil, err
	}
	question := outlook.Question("")
	plan := &tool.Plan{
		Summary: fmt.Sprintf("Add the rule %q, which runs the workflow %q %s",
			args.Name, rule.Definition.Name, rule.Trigger),
		Effects:     []tool.Effect{{Kind: tool.Extend, Target: "the rule " + args.Name}},
		Preview:     question.Preview,
		ForUserOnly: true,
		Pin:         fschange.Hash(approved),
		UndoNote:    "You can delete the rule at any time. On each run: " + question.UndoNote,
		Run: func(ctx context.Context, operationID string) (*tool.Result, error) {
			rule.OperationID = operationID
			added, secret, err := ts.Rules.Add(ctx, subcall.Client, args.Name, rule)
			data := createdRule{Rule: added}
			result := &tool.Result{
				Summary:  "Added " + added.ID + ", which fires " + added.When,
				Warnings: warnings,
			}
			if secret != "" {
				data.WebhookURL = ts.PanelURL() + control.HookPath + added.ID
				data.WebhookSecret = secret
				result.NextActions = []string{"POST to webhook_url with the header \"Authorization: Bearer\" and the " +
					"secret, which is not shown again."}
			}
			result.Data = data
			if added.Detail != "" {
				result.Warnings = append(result.Warnings, added.Detail)
			}
			return result, err
		},
	}
	plan.Preview.Notes = []string{
		"The listed steps then run each time without asking, also while you are away. Anything else waits for you.",
	}
	if len(question.Reasons) > 0 {
		plan.Preview.Notes = append(plan.Preview.Notes, "On every run: "+strings.Join(question.Reasons, " "))
	}
	if rule.Trigger.IsFailure() {
		plan.Preview.Notes = append(plan.Preview.Notes, "This is self-healing. It runs only while you have that "+
			"turned on, and commands and deletions have a switch of their own.")
	}
	if args.NotifyURL != "" {
		origin, err := ts.destination(args.NotifyURL)
		if err != nil {
			return nil, err
		}
		plan.Effects = append(plan.Effects, automation.Notification(origin.String()))
		plan.Preview.Notes = append(plan.Preview.Notes,
			"After each run it sends the rule's name and the run's state to "+args.NotifyURL)
	}
	return plan, nil
}

func (ts toolset) specOf(
	ctx context.Context,
	call tool.Call,
	args ruleArgs,
) (rule automation.Spec, warnings []string, err error) {
	rule = automation.Spec{
		Trigger:     args.Trigger,
		Ceiling:     call.Subcall().Ceiling,
		NotifyURL:   args.NotifyURL,
		MaxAttempts: cmp.Or(args.MaxAttempts, 3),
	}
	if strings.TrimSpace(args.Name) == "" || len(args.Name) > 80 {
		return rule, nil, fault.Errorf(fault.InvalidArgument, "a rule needs a name of at most 80 bytes")
	}
	if err := rule.Trigger.Check(); err != nil {
		return rule, nil, err
	}
	if rule.Trigger.Type == automation.FileChange {
		if rule.Trigger.Path, err = call.Path(rule.Trigger.Path, tool.Read); err != nil {
			return rule, nil, err
		}
		files, err := automation.Scan(ctx, rule.Trigger)
		if err != nil {
			return rule, nil, err
		}
		if len(files) == 0 {
			warnings = []string{"No file there fits the trigger yet."}
		}
	}
	var more []string
	rule.Definition, more, err = ts.Workflows.Resolve(args.Source, workflow.Setting{
		Client:  call.Client(),
		Barred:  automation.Barred,
		ForRule: true,
	})
	return rule, append(warnings, more...), err
}

func (ts toolset) listRules(_ context.Context, call tool.Call, args Paging) (*tool.Plan, error) {
	all := ts.Rules.List(call.Client().Owner())
	return planRead("List the rules", &tool.Result{
		Summary: tool.Counted(len(all), "rule", "rules"),
		Data:    pageOf(all, args),
	}), nil
}

type deleteArgs struct {
	RuleID string `json:"rule_id"`
}

func (ts toolset) deleteRule(_ context.Context, call tool.Call, args deleteArgs) (*tool.Plan, error) {
	rule, err := ts.Rules.Get(call.Client().Owner(), args.RuleID)
	return &tool.Plan{
		Summary:  fmt.Sprintf("Delete the rule %q", rule.Name),
		Effects:  []tool.Effect{{Kind: tool.Manage, Target: rule.ID}},
		Evidence: rule.ID,
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			err := ts.Rules.Delete(ctx, "", rule.ID)
			return &tool.Result{Summary: fmt.Sprintf("Deleted the rule %q", rule.Name)}, err
		},
	}, err
}
