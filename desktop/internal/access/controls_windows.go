package access

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lxn/win"
	"golang.org/x/sys/windows"

	"deskhand/desktop/internal/com"
	"deskhand/desktop/internal/user32"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// topLevel is a window, read without UI Automation.
type topLevel struct {
	scope  *com.Scope
	handle win.HWND
}

func (t topLevel) act(*system.Element, system.Action, string) error { return system.ErrNoPattern }

func (t topLevel) children(parent *system.Element) []foundNode {
	var children []foundNode
	if bar, ok := accessibleOf(t.scope, t.handle, win.OBJID_MENU); ok {
		if element := bar.describe("menu of " + parent.Key); element != nil && element.Role == system.RoleMenuBar {
			children = append(children, foundNode{element, bar})
		}
	}
	return append(children, childWindow{scope: t.scope, handle: t.handle}.children(parent)...)
}

// childWindow is a control that is a window. A standard one is asked by its own messages.
type childWindow struct {
	scope  *com.Scope
	handle win.HWND
	// standard is the role that its class gives it, if any.
	standard system.Role
}

// send sends a message, and returns 0 if the control does not answer.
//
//go:uintptrescapes
func (c childWindow) send(message uint32, wParam, lParam uintptr) uintptr {
	result, _ := user32.Send(c.handle, system.AnswerWithin, message, wParam, lParam)
	return result
}

func (c childWindow) text() string {
	text := make([]uint16, min(c.send(win.WM_GETTEXTLENGTH, 0, 0), system.MaxValue)+1)
	c.send(win.WM_GETTEXT, uintptr(len(text)), uintptr(unsafe.Pointer(&text[0])))
	return strings.ReplaceAll(user32.Text(text), "\r\n", "\n")
}

// mnemonics mark the letter that Alt reaches.
var mnemonics = strings.NewReplacer("&&", "&", "&", "")

func standardRole(handle win.HWND) system.Role {
	class := strings.ToLower(user32.Class(handle))
	if parts := strings.Split(class, "."); strings.HasPrefix(class, "windowsforms") && len(parts) > 1 {
		class = parts[1]
	}
	const buttonKind = 0xF
	kind := user32.Style(handle) & buttonKind
	switch {
	case class == "edit" || strings.HasPrefix(class, "richedit"):
		return system.RoleTextBox
	case class == "static":
		return system.RoleText
	case class == "combobox" || class == "comboboxex32":
		return system.RoleComboBox
	case class == "listbox":
		return system.RoleList
	case class == "scrollbar":
		return system.RoleOrnament
	case class != "button":
		return ""
	case kind == win.BS_GROUPBOX:
		return system.RoleGroup
	case kind == win.BS_RADIOBUTTON || kind == win.BS_AUTORADIOBUTTON:
		return system.RoleRadio
	case slices.Contains([]uint32{win.BS_CHECKBOX, win.BS_AUTOCHECKBOX, win.BS_3STATE, win.BS_AUTO3STATE}, kind):
		return system.RoleCheckBox
	}
	return system.RoleButton
}

func (c childWindow) children(parent *system.Element) []foundNode {
	containers := []system.Role{"", system.RoleComboBox, system.RoleList, system.RoleGroup}
	if !slices.Contains(containers, c.standard) {
		return nil
	}
	var children []foundNode
	var label string
	if c.standard == system.RoleComboBox {
		label = parent.Name
	}
	for _, handle := range user32.Children(c.handle) {
		if !win.IsWindowVisible(handle) {
			continue
		}
		child := childWindow{c.scope, handle, standardRole(handle)}
		element := child.describe(label)
		children = append(children, foundNode{element, child})
		label = ""
		if element.Role == system.RoleText { // by Windows' convention it names the control after it
			label = element.Name
		}
	}
	if client, ok := accessibleOf(c.scope, c.handle, win.OBJID_CLIENT); ok && c.standard != system.RoleComboBox {
		children = append(children, client.children(parent)...)
	}
	return children
}

func (c childWindow) describe(label string) *system.Element {
	e := &system.Element{Key: fmt.Sprint("window ", c.handle), Role: c.standard}
	style := user32.Style(c.handle)
	switch c.standard {
	case "":
		e.Role = system.RoleGroup
		if client, ok := accessibleOf(c.scope, c.handle, win.OBJID_CLIENT); ok {
			e = cmp.Or(client.describe(e.Key), e)
		}
	case system.RoleTextBox:
		e.Name = label
		e.State = system.Password.If(style&win.ES_PASSWORD != 0) | system.ReadOnly.If(style&win.ES_READONLY != 0)
		if !e.State.Has(system.Password) {
			e.Value = c.text()
		}
	case system.RoleComboBox:
		e.Name = label
		e.Value = c.text()
	case system.RoleList:
		e.Name = label
	case system.RoleCheckBox, system.RoleRadio:
		check := c.send(win.BM_GETCHECK, 0, 0)
		e.State = system.Checked.If(check == win.BST_CHECKED) | system.Mixed.If(check == win.BST_INDETERMINATE)
		fallthrough
	default:
		e.Name = mnemonics.Replace(c.text())
	}
	if id := c.id(); id > 0 && id < 0xFFFF && e.Role != system.RoleText && e.Role != system.RoleGroup {
		e.AutomationID = strconv.Itoa(int(id))
	}
	e.Bounds = user32.Bounds(c.handle)
	e.State |= system.Focused.If(user32.Focus(c.handle) == c.handle) | system.Disabled.If(!c.enabled())
	return e
}

func (c childWindow) id() int32 { return win.GetWindowLong(c.handle, win.GWL_ID) }

// enabled is false too while a dialog has disabled the whole window.
func (c childWindow) enabled() bool {
	return win.IsWindowEnabled(c.handle) && win.IsWindowEnabled(win.GetAncestor(c.handle, win.GA_ROOT))
}

// notify sends the parent the message that the control would. It is posted, since the answer may be a dialog.
func (c childWindow) notify(code uintptr) error {
	return post(win.GetParent(c.handle), win.WM_COMMAND, code<<16|uintptr(uint16(c.id())), uintptr(c.handle))
}

func post(window win.HWND, message uint32, wParam, lParam uintptr) error {
	if win.PostMessage(window, message, wParam, lParam) == 0 {
		return system.ErrNoPattern
	}
	return nil
}

func (c childWindow) act(element *system.Element, action system.Action, value string) error {
	switch {
	case c.standard == "":
		if client, ok := accessibleOf(c.scope, c.handle, win.OBJID_CLIENT); ok {
			return client.act(element, action, value)
		}
	case action == system.Invoke && c.standard == system.RoleButton:
		return c.notify(win.BN_CLICKED)
	case action == system.Invoke && (c.standard == system.RoleCheckBox || c.standard == system.RoleRadio):
		return post(c.handle, win.BM_CLICK, 0, 0)
	case action == system.SetValue && c.standard == system.RoleTextBox:
		// Unlike WM_SETTEXT this counts as an edit, so that the app asks before it discards the text.
		c.send(win.EM_SETSEL, 0, ^uintptr(0))
		_, ok := user32.Send(c.handle, system.AnswerWithin, win.EM_REPLACESEL, 1,
			uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(user32.WithCRLF(value)))))
		if ok {
			return nil
		}
		return fault.Errorf(fault.Timeout, "the control did not answer; its text may yet change")
	case action == system.Choose && c.standard == system.RoleComboBox:
		return c.choose(value, win.CB_FINDSTRINGEXACT, win.CB_SETCURSEL, win.CBN_SELENDOK, win.CBN_SELCHANGE)
	case action == system.Choose && c.standard == system.RoleList:
		return c.choose(value, win.LB_FINDSTRINGEXACT, win.LB_SETCURSEL, win.LBN_SELCHANGE)
	}
	return system.ErrNoPattern
}

func (c childWindow) choose(option string, find, set uint32, notifications ...uintptr) error {
	index, ok := user32.Send(c.handle, system.AnswerWithin, find, ^uintptr(0),
		uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(option))))
	if !ok || int32(index) < 0 {
		return fault.Errorf(fault.NoMatch, "the %s has no option %.80q", c.standard, option).
			WithHint("Open it with ui_invoke, and take a screenshot.")
	}
	if int32(c.send(set, index, 0)) < 0 {
		return system.ErrNoPattern
	}
	for _, code := range notifications {
		if err := c.notify(code); err != nil {
			return err
		}
	}
	return nil
}
