//go:build !headless

package tray

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

func newAccess(u *ui) *page {
	workspaces := container.NewStack()
	grants := container.NewStack()
	rules := container.NewStack()
	tokens := container.NewStack()
	pattern := look.NewField("A path or a glob, such as ~/Documents/tax or *.sqlite")
	pattern.OnSubmitted = func(text string) {
		u.act("add the rule", func(ctx context.Context) error {
			err := u.client.AddDenyRule(ctx, control.DenyRule{Pattern: text})
			if err == nil {
				u.do(func() {
					pattern.SetText("")
					u.window.tell("", look.Good)
				})
			}
			return err
		})
	}
	adding := look.Between(nil, pattern,
		look.Inset(0, 4, 0, 0, secondary("Add rule", func() { pattern.OnSubmitted(pattern.Text) })))
	drawWorkspaces := showing(workspaces, u.drawWorkspaces)
	var refresh func()
	refresh = all(
		watch(u.link, (*control.Client).Grants,
			showing(grants, func(all []control.Grant) fyne.CanvasObject { return u.drawGrants(all, refresh) })),
		watch(u.link, (*control.Client).DenyRules, showing(rules, u.drawRules)),
		watch(u.link, (*control.Client).Tokens, showing(tokens, u.drawTokens)))
	return &page{
		subtitle: "Where agents may go, what they need not ask again, and who may call.",
		content: sheet(
			section("Workspaces", "Folders that agents may work in without asking for each file.", workspaces,
				withIcon(theme.ContentAddIcon(), "Add workspace…", u.chooseWorkspace)),
			section("Grants", "What you allowed for an hour, or for always.", grants),
			section("Deny rules", "Paths that no tool may touch, in any mode. They do not bind a command once it runs.",
				look.Column(8, rules, adding)),
			section("Tokens", "One for each client. A token can only narrow what the mode allows.", tokens,
				withIcon(theme.ContentAddIcon(), "New token…", u.newToken))),
		events:  []control.Event{control.EventStatus, control.EventClients},
		tick:    5 * time.Second, // grants expire, and a terminal drops them, without an event
		refresh: refresh, find: pattern,
		draw: func() { drawWorkspaces(u.status.Workspaces) },
	}
}

func (u *ui) drawWorkspaces(workspaces []control.Workspace) fyne.CanvasObject {
	return cardOr("None yet. Add the folder of a project.",
		rowsOf(workspaces, func(workspace control.Workspace) fyne.CanvasObject {
			access := look.NewSegments([]string{"Read and write", "Read only"},
				slices.Index([]bool{false, true}, workspace.ReadOnly), func(index int) {
					u.addWorkspace(control.Workspace{Path: workspace.Path, ReadOnly: index == 1}, func() {})
				})
			return entry(emblem(theme.FolderIcon(), look.Accent), filepath.Base(workspace.Path),
				workspace.Path, access.Box,
				secondary("Remove", func() {
					u.act("remove the workspace", func(ctx context.Context) error {
						return u.client.RemoveWorkspace(ctx, workspace.Path)
					})
				}))
		})...)
}

func (u *ui) addWorkspace(workspace control.Workspace, then func()) {
	ask(u.link, "add the workspace", func(ctx context.Context) (control.Workspace, error) {
		return u.client.AddWorkspace(ctx, workspace)
	},
		func(control.Workspace) {
			u.window.tell("", look.Good)
			then()
		})
}

func (u *ui) chooseWorkspace() {
	u.window.closeModal()
	chooser := dialog.NewFolderOpen(func(folder fyne.ListableURI, err error) {
		if err != nil {
			u.report("Could not open the folder", err)
		} else if folder != nil {
			u.addWorkspace(control.Workspace{Path: folder.Path()}, func() {})
		}
	}, u.window.frame)
	chooser.SetTitleText("Choose a folder that agents may work in")
	chooser.SetConfirmText("Add workspace")
	u.window.showChooser(chooser)
}

func (w *window) showChooser(chooser *dialog.FileDialog) {
	chooser.SetView(dialog.ListView)
	chooser.Show()
	chooser.Resize(w.frame.Canvas().Size().SubtractWidthHeight(80, 80))
}

func (u *ui) drawGrants(grants []control.Grant, refresh func()) fyne.CanvasObject {
	return cardOr("None. “Always allow” and “Allow for an hour” in a pop-up make one.",
		rowsOf(grants, func(grant control.Grant) fyne.CanvasObject {
			term := "Always"
			if !grant.ExpiresAt.IsZero() {
				term = "Until " + minute(grant.ExpiresAt)
			}
			return entry(emblem(theme.ConfirmIcon(), look.Good), grant.Description,
				dotted(term, "granted "+minute(grant.CreatedAt)), secondary("Revoke", func() {
					u.act("revoke the grant", func(ctx context.Context) error {
						defer refresh()
						return u.client.RevokeGrant(ctx, grant.ID)
					})
				}))
		})...)
}

func (u *ui) drawRules(rules []control.DenyRule) fyne.CanvasObject {
	return cardOr("None. Secrets, such as keys and .env files, ask first even without a rule.",
		rowsOf(rules, func(rule control.DenyRule) fyne.CanvasObject {
			return entry(emblem(theme.VisibilityOffIcon(), look.Bad), rule.Pattern, "", secondary("Remove", func() {
				u.act("remove the rule", func(ctx context.Context) error {
					return u.client.RemoveDenyRule(ctx, rule.Pattern)
				})
			}))
		})...)
}
