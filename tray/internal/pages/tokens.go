//go:build !headless

package pages

import (
	"context"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

// inForce leaves out the tokens that are revoked or have expired.
func inForce(tokens []control.Token) []control.Token {
	return slices.DeleteFunc(slices.Clone(tokens), func(token control.Token) bool {
		return !token.RevokedAt.IsZero() || !token.ExpiresAt.IsZero() && token.ExpiresAt.Before(time.Now())
	})
}

func (w *Window) drawTokens(tokens []control.Token) fyne.CanvasObject {
	return cardOr("None yet. Connecting a client makes one.", rowsOf(inForce(tokens), w.tokenRow)...)
}

func (w *Window) tokenRow(token control.Token) fyne.CanvasObject {
	renew := secondaryButton("Regenerate", func() {
		regenerate := func() {
			send := func(ctx context.Context) (control.Token, error) {
				return w.link.Client.RegenerateToken(ctx, token.Name)
			}
			link.Request(w.link, "regenerate the token", send, w.showSecret)
		}
		w.confirm("Give "+token.Name+" a new secret?",
			"The old one stops working at once. Its limits and grants stay.", "Regenerate", regenerate)
	})
	revoke := secondaryButton("Revoke", func() {
		revokeToken := func() {
			w.link.Send("revoke the token", func(ctx context.Context) error {
				return link.ErrorOf(w.link.Client.RevokeToken(ctx, token.Name))
			})
		}
		w.confirm("Revoke "+token.Name+"?", "It is shut out at once, and its grants are dropped.",
			"Revoke", revokeToken)
	})
	detail := joinDots(lastSeen(token.LastSeen), describeLimits(token.TokenLimits))
	return cardRow(emblem(theme.AccountIcon(), look.Muted), token.Name, detail, renew, revoke)
}

func describeLimits(token control.TokenLimits) string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	var permissions []string
	for _, permission := range token.Permissions {
		permissions = append(permissions, string(permission))
	}
	add("", strings.Join(permissions, ", "))
	add("at most ", wording.Modes[token.MaxMode].Name)
	add("profile ", token.Profile)
	add("only in ", strings.Join(token.Workspaces, ", "))
	add("servers ", strings.Join(token.Servers, ", "))
	if !token.ExpiresAt.IsZero() {
		add("until ", formatMinute(token.ExpiresAt))
	}
	return joinDots(parts...)
}

func (w *Window) newToken() {
	name := look.NewField("such as my-script")
	highest := len(control.Permissions) - 1
	lifetime := 0
	create := func() {
		token := control.Token{
			Name:        name.Text,
			TokenLimits: control.TokenLimits{Permissions: control.Permissions[:highest+1]},
		}
		if days := []int{0, 1, 30}[lifetime]; days > 0 {
			token.ExpiresAt = time.Now().AddDate(0, 0, days)
		}
		send := func(ctx context.Context) (control.Token, error) {
			return w.link.Client.CreateToken(ctx, token)
		}
		link.Request(w.link, "make the token", send, w.showSecret)
	}
	name.OnSubmitted = func(string) { create() }
	form := card(
		cardRow(nil, "Name", "", look.Wide(300, name)),
		cardRow(nil, "May", "", boundSegments(&highest, func() {}, "Read", "Also edit", "Also delete and run").Box),
		cardRow(nil, "Expires", "", boundSegments(&lifetime, func() {}, "Never", "In a day", "In 30 days").Box),
	)
	w.openModal("New token", "For a client that you set up by hand.", form, 0, "Cancel",
		primaryButton("Create", create))
	w.frame.Canvas().Focus(name)
}

func (w *Window) showSecret(token control.Token) {
	copier := primaryButton("Copy", inOrder(w.closeModal, func() { w.copyToClipboard(token.Secret) }))
	copier.Icon = theme.ContentCopyIcon()
	w.openModal("The secret of "+token.Name,
		"It is shown only now. The client sends it as “Authorization: Bearer …”.",
		listing.NewPlainView(listing.Value("", token.Secret)), 0, "Close", copier)
}
