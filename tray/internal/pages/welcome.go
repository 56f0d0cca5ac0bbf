//go:build !headless

package tray

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/assets"
	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// welcome leads the first start through a workspace and a client.
type welcome struct {
	ui        *ui
	steps     []welcomeStep
	at        int
	connected bool

	head, body, foot *fyne.Container
}

type welcomeStep struct {
	title, explanation string
	content            fyne.CanvasObject
	done               func() bool
}

func newWelcome(u *ui) *page {
	w := &welcome{ui: u, head: container.NewStack(), body: container.NewStack(), foot: container.NewStack()}
	workspaces := container.NewStack()
	apps := container.NewStack()
	settings := container.NewStack()
	folder := look.NewField("Or type a folder, such as ~/code/shop")
	folder.OnSubmitted = func(path string) {
		u.addWorkspace(control.Workspace{Path: path}, func() { folder.SetText("") })
	}
	adding := look.Between(nil, folder,
		look.Inset(0, 4, 0, 0, secondary("Add", func() { folder.OnSubmitted(folder.Text) })))
	w.steps = []welcomeStep{
		{
			"Choose a folder for agents to work in",
			"They can read and edit there, and you can undo each edit. For anything else they must ask you.",
			look.Column(gap, workspaces, adding), func() bool { return len(u.status.Workspaces) > 0 },
		},
		{
			"Connect an AI client",
			"Deskhand adds itself to the app's config, with a token of its own, and leaves a backup.",
			look.Column(gap, apps, card(u.otherClients()...)), func() bool { return w.connected },
		},
		{"Decide how much agents may do", "You can change this at any time, in the tray's menu or in Settings.",
			look.Column(gap, settings, expectations()), func() bool { return true }},
	}
	drawWorkspaces := showing(workspaces, func(chosen []control.Workspace) fyne.CanvasObject {
		if len(chosen) > 0 {
			return look.Column(gap, u.drawWorkspaces(chosen),
				look.Row(0, withIcon(theme.ContentAddIcon(), "Add another…", u.chooseWorkspace)))
		}
		return look.Card(look.Pad(14, 0,
			vacancy(theme.FolderOpenIcon(), "Drop a project's folder here",
				"You can add more, and read-only ones, at any time.",
				primary("Choose a folder…", u.chooseWorkspace))))
	})
	drawFrame := changes(func([2]bool) { w.drawFrame() })
	draw := func() {
		drawWorkspaces(u.status.Workspaces)
		drawFrame([2]bool{w.steps[0].done(), w.steps[1].done()})
	}
	w.turnTo(0)
	centred := func(content fyne.CanvasObject) fyne.CanvasObject {
		return look.Pad(0, margin, look.AtMost(680, content))
	}
	return &page{
		content: container.NewBorder(centred(w.head),
			look.Band(look.Chrome, centred(look.Pad(gap, 0, w.foot))), nil, nil,
			container.NewVScroll(centred(look.Inset(0, 0, gap, 0, w.body)))),
		events: []control.Event{control.EventClients, control.EventStatus}, draw: draw, find: folder,
		refresh: all(
			follow(u.link, u.fetchApps, showing(apps, u.drawApps)),
			watch(u.link, (*control.Client).Tokens, func(tokens []control.Token) {
				w.connected = len(inForce(tokens)) > 0
				draw()
			}),
			follow(u.link, u.fetchPreferences,
				showing(settings, func(p preferences) fyne.CanvasObject {
					return card(u.modeRow(p.mode), u.loginRow(p.Settings))
				}))),
	}
}

func expectations() fyne.CanvasObject {
	return card(
		entry(emblem(look.Plug, look.Accent), "Try it",
			"Restart your client, and ask it to look round the folder with Deskhand."),
		entry(emblem(theme.QuestionIcon(), look.Caution), "A pop-up asks before anything risky",
			"It shows the exact diff or command. Deskhand waits in the tray until then."),
		entry(emblem(theme.ContentUndoIcon(), look.Good), "File changes can be taken back",
			"Activity lists every call, with its diff and an Undo button."))
}

func (w *welcome) turnTo(step int) {
	if step == len(w.steps) {
		step = 0 // for the next time
		w.ui.window.open(overviewPage)
	}
	w.at = step
	w.ui.window.tell("", look.Good)
	look.Fill(w.body, w.steps[step].content)
	w.drawFrame()
}

func (w *welcome) drawFrame() {
	step := w.steps[w.at]
	progress := look.Row(6)
	for i := range w.steps {
		fill := look.Track
		if i <= w.at {
			fill = theme.ColorNamePrimary
		}
		progress.Add(container.NewCenter(look.Sized(28, 5, look.Band(fill, look.Row(0)))))
	}
	brand := look.Between(look.Row(9, logo(assets.Running, 30),
		look.NewText("Welcome to Deskhand", look.Strong)), look.Row(0),
		look.Row(gap, look.NewText(fmt.Sprintf("Step %d of %d", w.at+1, len(w.steps)), look.Caption), progress))
	look.Fill(w.head, look.Inset(margin, 0, 14, 0,
		look.Column(22, brand, look.Column(3, look.NewText(step.title, look.Heading),
			look.NewText(step.explanation, look.Aside)))))

	next := primary("Continue", func() { w.turnTo(w.at + 1) })
	if w.at == len(w.steps)-1 {
		next.Text = "Finish"
	} else if !step.done() {
		next.Text, next.Importance = "Skip for now", widget.MediumImportance
	}
	back := tertiary("Back", func() { w.turnTo(w.at - 1) })
	back.Hidden = w.at == 0
	look.Fill(w.foot, look.Between(back, look.Row(0), look.Wide(130, next)))
}
