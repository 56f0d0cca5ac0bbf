//go:build !headless

package pages

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/assets"
	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

// welcome leads the first start through a workspace and a client.
type welcome struct {
	window    *Window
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

func newWelcome(w *Window) *page {
	guide := &welcome{window: w, head: container.NewStack(), body: container.NewStack(), foot: container.NewStack()}
	workspaces := container.NewStack()
	apps := container.NewStack()
	settings := container.NewStack()
	folder := look.NewField("Or type a folder, such as ~/code/shop")
	folder.OnSubmitted = func(path string) {
		w.addWorkspace(control.Workspace{Path: path}, func() { folder.SetText("") })
	}
	addButton := secondaryButton("Add", func() { folder.OnSubmitted(folder.Text) })
	adding := look.Between(nil, folder, look.Inset(0, 4, 0, 0, addButton))
	guide.steps = []welcomeStep{
		{
			title: "Choose a folder for agents to work in",
			explanation: "They can read and edit there, and you can undo each edit. For anything else they must " +
				"ask you.",
			content: look.Column(gap, workspaces, adding),
			done:    func() bool { return len(w.link.Status.Workspaces) > 0 },
		},
		{
			title:       "Connect an AI client",
			explanation: "Deskhand adds itself to the app's config, with a token of its own, and leaves a backup.",
			content:     look.Column(gap, apps, card(w.otherClients()...)),
			done:        func() bool { return guide.connected },
		},
		{
			title:       "Decide how much agents may do",
			explanation: "You can change this at any time, in the tray's menu or in Settings.",
			content:     look.Column(gap, settings, whatToExpect()),
			done:        func() bool { return true },
		},
	}
	drawWorkspaces := drawInto(workspaces, w.drawChosenWorkspaces)
	drawFrame := onChange(func([2]bool) { guide.drawFrame() })
	draw := func() {
		drawWorkspaces(w.link.Status.Workspaces)
		drawFrame([2]bool{guide.steps[0].done(), guide.steps[1].done()})
	}
	guide.goToStep(0)
	centred := func(content fyne.CanvasObject) fyne.CanvasObject {
		return look.Pad(0, margin, look.AtMost(680, content))
	}
	foot := look.Band(look.Chrome, centred(look.Pad(gap, 0, guide.foot)))
	body := container.NewVScroll(centred(look.Inset(0, 0, gap, 0, guide.body)))
	noteTokens := func(tokens []control.Token) {
		guide.connected = len(inForce(tokens)) > 0
		draw()
	}
	drawSettings := func(p preferences) fyne.CanvasObject {
		return card(w.modeRow(p.mode), w.loginRow(p.Settings))
	}
	return &page{
		content: container.NewBorder(centred(guide.head), foot, nil, nil, body),
		events:  []control.Event{control.EventClients, control.EventStatus},
		draw:    draw,
		find:    folder,
		refresh: inOrder(
			link.Follow(w.link, w.fetchApps, drawInto(apps, w.drawApps)),
			link.Watch(w.link, (*control.Client).Tokens, noteTokens),
			link.Follow(w.link, w.fetchPreferences, drawInto(settings, drawSettings))),
	}
}

func (w *Window) drawChosenWorkspaces(chosen []control.Workspace) fyne.CanvasObject {
	if len(chosen) > 0 {
		addAnother := iconButton(theme.ContentAddIcon(), "Add another…", w.chooseWorkspace)
		return look.Column(gap, w.drawWorkspaces(chosen), look.Row(0, addAnother))
	}
	invitation := emptyState(theme.FolderOpenIcon(), "Drop a project's folder here",
		"You can add more, and read-only ones, at any time.",
		primaryButton("Choose a folder…", w.chooseWorkspace))
	return look.Card(look.Pad(14, 0, invitation))
}

func whatToExpect() fyne.CanvasObject {
	return card(
		cardRow(emblem(look.Plug, look.Accent), "Try it",
			"Restart your client, and ask it to look round the folder with Deskhand."),
		cardRow(emblem(theme.QuestionIcon(), look.Caution), "A pop-up asks before anything risky",
			"It shows the exact diff or command. Deskhand waits in the tray until then."),
		cardRow(emblem(theme.ContentUndoIcon(), look.Good), "File changes can be taken back",
			"Activity lists every call, with its diff and an Undo button."))
}

func (guide *welcome) goToStep(step int) {
	if step == len(guide.steps) {
		step = 0 // for the next time
		guide.window.open(overviewPage)
	}
	guide.at = step
	guide.window.clearToast()
	look.Fill(guide.body, guide.steps[step].content)
	guide.drawFrame()
}

func (guide *welcome) drawFrame() {
	step := guide.steps[guide.at]
	progress := look.Row(6)
	for i := range guide.steps {
		fill := look.Track
		if i <= guide.at {
			fill = theme.ColorNamePrimary
		}
		progress.Add(container.NewCenter(look.Sized(28, 5, look.Band(fill, look.Row(0)))))
	}
	name := look.Row(9, logo(assets.Running, 30), look.NewText("Welcome to Deskhand", look.Strong))
	counter := look.NewText(fmt.Sprintf("Step %d of %d", guide.at+1, len(guide.steps)), look.Caption)
	brand := look.Between(name, look.Row(0), look.Row(gap, counter, progress))
	heading := look.Column(3, look.NewText(step.title, look.Heading), look.NewText(step.explanation, look.Aside))
	look.Fill(guide.head, look.Inset(margin, 0, 14, 0, look.Column(22, brand, heading)))

	next := primaryButton("Continue", func() { guide.goToStep(guide.at + 1) })
	if guide.at == len(guide.steps)-1 {
		next.Text = "Finish"
	} else if !step.done() {
		next.Text, next.Importance = "Skip for now", widget.MediumImportance
	}
	back := flatButton("Back", func() { guide.goToStep(guide.at - 1) })
	back.Hidden = guide.at == 0
	look.Fill(guide.foot, look.Between(back, look.Row(0), look.Wide(130, next)))
}
