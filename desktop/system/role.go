package system

import "cmp"

// Role is a kind of control, named the same on every platform and in every language.
type Role string

// The roles. Group is any mere container.
const (
	RoleButton      Role = "button"
	RoleCell        Role = "cell"
	RoleCheckBox    Role = "checkbox"
	RoleComboBox    Role = "combobox"
	RoleDocument    Role = "document"
	RoleGroup       Role = "group"
	RoleHeader      Role = "header"
	RoleImage       Role = "image"
	RoleLink        Role = "link"
	RoleList        Role = "list"
	RoleListItem    Role = "listitem"
	RoleMenu        Role = "menu"
	RoleMenuBar     Role = "menubar"
	RoleMenuItem    Role = "menuitem"
	RoleProgressBar Role = "progressbar"
	RoleRadio       Role = "radio"
	RoleSlider      Role = "slider"
	RoleSpinButton  Role = "spinbutton"
	RoleStatusBar   Role = "statusbar"
	RoleTab         Role = "tab"
	RoleTabList     Role = "tablist"
	RoleTable       Role = "table"
	RoleText        Role = "text"
	RoleTextBox     Role = "textbox"
	RoleToolBar     Role = "toolbar"
	RoleTree        Role = "tree"
	RoleTreeItem    Role = "treeitem"
	RoleWindow      Role = "window"
	// RoleOrnament is of no use to an agent: a separator, a scroll bar, a title bar.
	RoleOrnament Role = "ornament"
)

// HasValue reports whether elements of a role hold one.
func (r Role) HasValue() bool {
	switch r {
	case RoleTextBox, RoleDocument, RoleComboBox, RoleSlider, RoleSpinButton, RoleProgressBar, RoleCell:
		return true
	}
	return false
}

// Roles maps a platform's own role numbers to roles.
type Roles map[uint32]Role

// NewRoles takes the numbers that each role stands for.
func NewRoles(numbers map[Role][]uint32) Roles {
	roles := Roles{}
	for role, list := range numbers {
		for _, number := range list {
			roles[number] = role
		}
	}
	return roles
}

// Of is RoleGroup for a number that has no name.
func (r Roles) Of(number uint32) Role { return cmp.Or(r[number], RoleGroup) }
