//go:build !headless

package pages

import (
	"context"
	"path/filepath"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

func (w *Window) drawWorkspaces(workspaces []control.Workspace) fyne.CanvasObject {
	return cardOr("None yet. Add the folder of a project.", rowsOf(workspaces, w.workspaceRow)...)
}

func (w *Window) workspaceRow(workspace control.Workspace) fyne.CanvasObject {
	setAccess := func(index int) {
		w.addWorkspace(control.Workspace{Path: workspace.Path, ReadOnly: index == 1}, func() {})
	}
	chosen := 0
	if workspace.ReadOnly {
		chosen = 1
	}
	access := look.NewSegments([]string{"Read and write", "Read only"}, chosen, setAccess)
	remove := secondaryButton("Remove", func() {
		w.link.Send("remove the workspace", func(ctx context.Context) error {
			return w.link.Client.RemoveWorkspace(ctx, workspace.Path)
		})
	})
	return cardRow(emblem(theme.FolderIcon(), look.Accent), filepath.Base(workspace.Path),
		workspace.Path, access.Box,
		remove)
}

func (w *Window) addWorkspace(workspace control.Workspace, then func()) {
	add := func(ctx context.Context) (control.Workspace, error) {
		return w.link.Client.AddWorkspace(ctx, workspace)
	}
	link.Request(w.link, "add the workspace", add, func(control.Workspace) {
		w.clearToast()
		then()
	})
}

func (w *Window) chooseWorkspace() {
	w.closeModal()
	chooser := dialog.NewFolderOpen(func(folder fyne.ListableURI, err error) {
		if err != nil {
			w.link.Report("Could not open the folder", err)
		} else if folder != nil {
			w.addWorkspace(control.Workspace{Path: folder.Path()}, func() {})
		}
	}, w.frame)
	chooser.SetTitleText("Choose a folder that agents may work in")
	chooser.SetConfirmText("Add workspace")
	w.showChooser(chooser)
}
