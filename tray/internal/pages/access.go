//go:build !headless

package pages

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

func newAccess(w *Window) *page {
	workspaces := container.NewStack()
	grants := container.NewStack()
	rules := container.NewStack()
	tokens := container.NewStack()
	pattern := look.NewField("A path or a glob, such as ~/Documents/tax or *.sqlite")
	pattern.OnSubmitted = func(text string) {
		add := func(ctx context.Context) (struct{}, error) {
			return struct{}{}, w.link.Client.AddDenyRule(ctx, control.DenyRule{Pattern: text})
		}
		link.Request(w.link, "add the rule", add, func(struct{}) {
			pattern.SetText("")
			w.clearToast()
		})
	}
	addButton := secondaryButton("Add rule", func() { pattern.OnSubmitted(pattern.Text) })
	adding := look.Between(nil, pattern, look.Inset(0, 4, 0, 0, addButton))
	drawWorkspaces := drawInto(workspaces, w.drawWorkspaces)
	var refresh func()
	drawGrants := drawInto(grants, func(fetched []control.Grant) fyne.CanvasObject {
		return w.drawGrants(fetched, refresh)
	})
	refresh = inOrder(
		link.Watch(w.link, (*control.Client).Grants, drawGrants),
		link.Watch(w.link, (*control.Client).DenyRules, drawInto(rules, w.drawDenyRules)),
		link.Watch(w.link, (*control.Client).Tokens, drawInto(tokens, w.drawTokens)))
	return &page{
		subtitle: "Where agents may go, what they need not ask again, and who may call.",
		content: scrollingPage(
			section("Workspaces", "Folders that agents may work in without asking for each file.", workspaces,
				iconButton(theme.ContentAddIcon(), "Add workspace…", w.chooseWorkspace)),
			section("Grants", "What you allowed for an hour, or for always.", grants),
			section("Deny rules", "Paths that no tool may touch, in any mode. They do not bind a command once it runs.",
				look.Column(8, rules, adding)),
			section("Tokens", "One for each client. A token can only narrow what the mode allows.", tokens,
				iconButton(theme.ContentAddIcon(), "New token…", w.newToken))),
		events:  []control.Event{control.EventStatus, control.EventClients},
		tick:    5 * time.Second, // grants expire, and a terminal drops them, without an event
		refresh: refresh,
		find:    pattern,
		draw:    func() { drawWorkspaces(w.link.Status.Workspaces) },
	}
}

func (w *Window) drawGrants(grants []control.Grant, refresh func()) fyne.CanvasObject {
	row := func(grant control.Grant) fyne.CanvasObject {
		term := "Always"
		if !grant.ExpiresAt.IsZero() {
			term = "Until " + formatMinute(grant.ExpiresAt)
		}
		revoke := secondaryButton("Revoke", func() {
			w.link.Send("revoke the grant", func(ctx context.Context) error {
				defer refresh()
				return w.link.Client.RevokeGrant(ctx, grant.ID)
			})
		})
		detail := joinDots(term, "granted "+formatMinute(grant.CreatedAt))
		return cardRow(emblem(theme.ConfirmIcon(), look.Good), grant.Description, detail, revoke)
	}
	return cardOr("None. “Always allow” and “Allow for an hour” in a pop-up make one.", rowsOf(grants, row)...)
}

func (w *Window) drawDenyRules(rules []control.DenyRule) fyne.CanvasObject {
	return cardOr("None. Secrets, such as keys and .env files, ask first even without a rule.",
		rowsOf(rules, w.denyRuleRow)...)
}

func (w *Window) denyRuleRow(rule control.DenyRule) fyne.CanvasObject {
	remove := secondaryButton("Remove", func() {
		w.link.Send("remove the rule", func(ctx context.Context) error {
			return w.link.Client.RemoveDenyRule(ctx, rule.Pattern)
		})
	})
	return cardRow(emblem(theme.VisibilityOffIcon(), look.Bad), rule.Pattern, "", remove)
}
