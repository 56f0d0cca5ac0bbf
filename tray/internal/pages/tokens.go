//go:build !headless

package tray

import (
	"context"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// inForce leaves out the tokens that are revoked or have expired.
func inForce(tokens []control.Token) []control.Token {
	return slices.DeleteFunc(slices.Clone(tokens), func(token control.Token) bool {
		return !token.RevokedAt.IsZero() || !token.ExpiresAt.IsZero() && token.ExpiresAt.Before(time.Now())
	})
}

func (u *ui) drawTokens(tokens []control.Token) fyne.CanvasObject {
	return cardOr("None yet. Connecting a client makes one.",
		rowsOf(inForce(tokens), func(token control.Token) fyne.CanvasObject {
			renew := secondary("Regenerate", func() {
				u.window.confirm("Give "+token.Name+" a new secret?",
					"The old one stops working at once. Its limits and grants stay.", "Regenerate", func() {
						ask(u.link, "regenerate the token", func(ctx context.Context) (control.Token, error) {
							return u.client.RegenerateToken(ctx, token.Name)
						}, u.showSecret)
					})
			})
			revoke := secondary("Revoke", func() {
				u.window.confirm("Revoke "+token.Name+"?", "It is shut out at once, and its grants are dropped.",
					"Revoke", func() {
						u.act("revoke the token", func(ctx context.Context) error {
							return errorOf(u.client.RevokeToken(ctx, token.Name))
						})
					})
			})
			return entry(emblem(theme.AccountIcon(), look.Muted), token.Name,
				dotted(lastSeen(token.LastSeen), limits(token.TokenLimits)), renew, revoke)
		})...)
}

func limits(l control.TokenLimits) string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	var permissions []string
	for _, permission := range l.Permissions {
		permissions = append(permissions, string(permission))
	}
	add("", strings.Join(permissions, ", "))
	add("at most ", modes[l.MaxMode].name)
	add("profile ", l.Profile)
	add("only in ", strings.Join(l.Workspaces, ", "))
	add("servers ", strings.Join(l.Servers, ", "))
	if !l.ExpiresAt.IsZero() {
		add("until ", minute(l.ExpiresAt))
	}
	return dotted(parts...)
}

// choice is Segments that keep what was pressed in chosen.
func choice(chosen *int, changed func(), labels ...string) look.Segments {
	var segments look.Segments
	segments = look.NewSegments(labels, *chosen, func(index int) {
		*chosen = index
		segments.Set(index)
		changed()
	})
	return segments
}

func (u *ui) newToken() {
	name := look.NewField("such as my-script")
	reach := len(control.Permissions) - 1
	term := 0
	create := func() {
		token := control.Token{
			Name:        name.Text,
			TokenLimits: control.TokenLimits{Permissions: control.Permissions[:reach+1]},
		}
		if days := []int{0, 1, 30}[term]; days > 0 {
			token.ExpiresAt = time.Now().AddDate(0, 0, days)
		}
		ask(u.link, "make the token", func(ctx context.Context) (control.Token, error) {
			return u.client.CreateToken(ctx, token)
		}, u.showSecret)
	}
	name.OnSubmitted = func(string) { create() }
	u.window.openModal("New token", "For a client that you set up by hand.", card(
		entry(nil, "Name", "", look.Wide(300, name)),
		entry(nil, "May", "", choice(&reach, func() {}, "Read", "Also edit", "Also delete and run").Box),
		entry(nil, "Expires", "", choice(&term, func() {}, "Never", "In a day", "In 30 days").Box),
	), 0, "Cancel", primary("Create", create))
	u.window.frame.Canvas().Focus(name)
}

func (u *ui) showSecret(token control.Token) {
	copier := primary("Copy", all(u.window.closeModal, func() { u.window.copy(token.Secret) }))
	copier.Icon = theme.ContentCopyIcon()
	u.window.openModal("The secret of "+token.Name,
		"It is shown only now. The client sends it as “Authorization: Bearer …”.",
		listing.NewPlainView(listing.Value("", token.Secret)), 0, "Close", copier)
}
