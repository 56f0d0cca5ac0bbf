//go:build linux

package atspi

import "deskhand/desktop/system"

// The members of AtspiRole that need more than a name.
const (
	rolePasswordText = 40
	roleTerminal     = 60
)

// roles names the members of AtspiRole. The others are groups.
var roles = system.NewRoles(map[system.Role][]uint32{
	system.RoleButton:      {43, 62, 129},
	system.RoleCell:        {56},
	system.RoleCheckBox:    {7, 130},
	system.RoleComboBox:    {11},
	system.RoleDocument:    {roleTerminal, 82, 92, 93, 94, 95, 96},
	system.RoleHeader:      {10, 47, 57, 58},
	system.RoleImage:       {26, 27},
	system.RoleLink:        {88},
	system.RoleList:        {31, 98},
	system.RoleListItem:    {32, 90},
	system.RoleMenu:        {33, 41},
	system.RoleMenuBar:     {34},
	system.RoleMenuItem:    {8, 35, 45},
	system.RoleOrnament:    {48, 50, 59, 64},
	system.RoleProgressBar: {42, 103},
	system.RoleRadio:       {44},
	system.RoleSlider:      {15, 51},
	system.RoleSpinButton:  {52},
	system.RoleStatusBar:   {54},
	system.RoleTab:         {37},
	system.RoleTabList:     {38},
	system.RoleTable:       {55, 66},
	system.RoleText:        {29, 73, 81, 83, 116},
	system.RoleTextBox:     {rolePasswordText, 61, 77, 79},
	system.RoleToolBar:     {63},
	system.RoleTree:        {65},
	system.RoleTreeItem:    {91},
	system.RoleWindow:      {2, 16, 23, 69},
})

// The members of AtspiStateType, as bits.
const (
	stateChecked       = 1 << 4
	stateEditable      = 1 << 7
	stateExpandable    = 1 << 9
	stateExpanded      = 1 << 10
	stateFocused       = 1 << 12
	statePressed       = 1 << 20
	stateSelected      = 1 << 23
	stateSensitive     = 1 << 24
	stateShowing       = 1 << 25
	stateIndeterminate = 1 << 32
)

const relationLabelledBy = 2

func stateOf(bits uint64, role uint32) system.State {
	// GTK never calls a tab sensitive.
	disabled := bits&stateSensitive == 0 && roles.Of(role) != system.RoleTab
	return system.Focused.If(bits&stateFocused != 0) |
		system.Disabled.If(disabled) |
		system.Checked.If(bits&(stateChecked|statePressed) != 0) |
		system.Mixed.If(bits&stateIndeterminate != 0) |
		system.Selected.If(bits&stateSelected != 0) |
		system.Expanded.If(bits&stateExpanded != 0) |
		system.Collapsed.If(bits&(stateExpandable|stateExpanded) == stateExpandable) |
		system.ReadOnly.If(roles.Of(role) == system.RoleTextBox && bits&stateEditable == 0) |
		system.Password.If(role == rolePasswordText)
}
