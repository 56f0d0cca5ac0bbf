package access

import (
	"github.com/go-ole/go-ole"

	"deskhand/desktop/system"
)

// The comment on each number names it in uiautomationclient.h or oleacc.h, and
// a test checks the numbers against those headers.

var (
	classAutomation  = ole.NewGUID("ff48dba4-60ef-4201-aa87-54103eef594e") // CLSID_CUIAutomation
	classAutomation8 = ole.NewGUID("e22ad333-b25f-460c-83d0-0581107395c9") // CLSID_CUIAutomation8
	idAutomation     = ole.NewGUID("30cbe57d-d9d0-452a-ab13-7ac5ac4825ee") // IID_IUIAutomation
	idAutomation2    = ole.NewGUID("34723aff-0c9d-49d0-9896-7ab52df8cd8a") // IID_IUIAutomation2
	idAccessible     = ole.NewGUID("618736e0-3c3d-11cf-810c-00aa00389b71") // IID_IAccessible

	idInvoke         = ole.NewGUID("fb377fbe-8ea6-46d5-9c73-6499642d3059") // IID_IUIAutomationInvokePattern
	idValue          = ole.NewGUID("a94cd8b1-0844-4cd6-9d2d-640537ab39e9") // IID_IUIAutomationValuePattern
	idRangeValue     = ole.NewGUID("59213f4f-7346-49e5-b120-80555987a148") // IID_IUIAutomationRangeValuePattern
	idExpandCollapse = ole.NewGUID("619be086-1f4e-4ee4-bafa-210128738730") // IID_IUIAutomationExpandCollapsePattern
	idSelectionItem  = ole.NewGUID("a8efa66a-0fda-421a-9194-38021f3578ea") // IID_IUIAutomationSelectionItemPattern
	idText           = ole.NewGUID("32eba289-3583-42c9-9c59-3b6d9a1e9b6a") // IID_IUIAutomationTextPattern
	idToggle         = ole.NewGUID("94cf8058-9b8d-4ab9-8bfd-4cd0a33c8c70") // IID_IUIAutomationTogglePattern
)

// Slots of vtables.
const (
	elementFromHandle       = 6  // IUIAutomation.ElementFromHandle
	createCacheRequest      = 20 // IUIAutomation.CreateCacheRequest
	putConnectionTimeout    = 61 // IUIAutomation2.put_ConnectionTimeout
	putTransactionTimeout   = 63 // IUIAutomation2.put_TransactionTimeout
	addProperty             = 3  // IUIAutomationCacheRequest.AddProperty
	putTreeScope            = 7  // IUIAutomationCacheRequest.put_TreeScope
	setFocus                = 3  // IUIAutomationElement.SetFocus
	buildUpdatedCache       = 9  // IUIAutomationElement.BuildUpdatedCache
	getCurrentPropertyValue = 10 // IUIAutomationElement.GetCurrentPropertyValue
	getCachedPropertyValue  = 12 // IUIAutomationElement.GetCachedPropertyValue
	getCurrentPatternAs     = 14 // IUIAutomationElement.GetCurrentPatternAs
	getCachedChildren       = 19 // IUIAutomationElement.GetCachedChildren
	arrayLength             = 3  // IUIAutomationElementArray.get_Length
	arrayElement            = 4  // IUIAutomationElementArray.GetElement
	invokeInvoke            = 3  // IUIAutomationInvokePattern.Invoke
	valueSet                = 3  // IUIAutomationValuePattern.SetValue
	rangeValueSet           = 3  // IUIAutomationRangeValuePattern.SetValue
	expand                  = 3  // IUIAutomationExpandCollapsePattern.Expand
	collapse                = 4  // IUIAutomationExpandCollapsePattern.Collapse
	selectionItemSelect     = 3  // IUIAutomationSelectionItemPattern.Select
	toggleToggle            = 3  // IUIAutomationTogglePattern.Toggle
	documentRange           = 7  // IUIAutomationTextPattern.get_DocumentRange
	rangeText               = 12 // IUIAutomationTextRange.GetText

	accChildCount      = 8  // IAccessible.get_accChildCount
	accName            = 10 // IAccessible.get_accName
	accValue           = 11 // IAccessible.get_accValue
	accRole            = 13 // IAccessible.get_accRole
	accState           = 14 // IAccessible.get_accState
	accSelect          = 21 // IAccessible.accSelect
	accLocation        = 22 // IAccessible.accLocation
	accDoDefaultAction = 25 // IAccessible.accDoDefaultAction
	accPutValue        = 27 // IAccessible.put_accValue
)

// Patterns and properties of UI Automation.
const (
	patternInvoke         = 10000 // UIA_InvokePatternId
	patternValue          = 10002 // UIA_ValuePatternId
	patternRangeValue     = 10003 // UIA_RangeValuePatternId
	patternExpandCollapse = 10005 // UIA_ExpandCollapsePatternId
	patternSelectionItem  = 10010 // UIA_SelectionItemPatternId
	patternText           = 10014 // UIA_TextPatternId
	patternToggle         = 10015 // UIA_TogglePatternId

	propertyRuntimeID    = 30000 // UIA_RuntimeIdPropertyId
	propertyBounds       = 30001 // UIA_BoundingRectanglePropertyId
	propertyControlType  = 30003 // UIA_ControlTypePropertyId
	propertyName         = 30005 // UIA_NamePropertyId
	propertyFocused      = 30008 // UIA_HasKeyboardFocusPropertyId
	propertyEnabled      = 30010 // UIA_IsEnabledPropertyId
	propertyAutomationID = 30011 // UIA_AutomationIdPropertyId
	propertyPassword     = 30019 // UIA_IsPasswordPropertyId
	propertyOffscreen    = 30022 // UIA_IsOffscreenPropertyId
	hasExpandCollapse    = 30028 // UIA_IsExpandCollapsePatternAvailablePropertyId
	hasInvoke            = 30031 // UIA_IsInvokePatternAvailablePropertyId
	hasRangeValue        = 30033 // UIA_IsRangeValuePatternAvailablePropertyId
	hasSelectionItem     = 30036 // UIA_IsSelectionItemPatternAvailablePropertyId
	hasText              = 30040 // UIA_IsTextPatternAvailablePropertyId
	hasToggle            = 30041 // UIA_IsTogglePatternAvailablePropertyId
	hasValue             = 30043 // UIA_IsValuePatternAvailablePropertyId
	propertyValue        = 30045 // UIA_ValueValuePropertyId
	propertyReadOnly     = 30046 // UIA_ValueIsReadOnlyPropertyId
	propertyRangeValue   = 30047 // UIA_RangeValueValuePropertyId
	propertyExpansion    = 30070 // UIA_ExpandCollapseExpandCollapseStatePropertyId
	propertySelected     = 30079 // UIA_SelectionItemIsSelectedPropertyId
	propertyToggle       = 30086 // UIA_ToggleToggleStatePropertyId

	scopeElement  = 0x1 // TreeScope_Element
	scopeChildren = 0x2 // TreeScope_Children
)

var controlTypes = system.Roles{
	50000: system.RoleButton,      // UIA_ButtonControlTypeId
	50002: system.RoleCheckBox,    // UIA_CheckBoxControlTypeId
	50003: system.RoleComboBox,    // UIA_ComboBoxControlTypeId
	50004: system.RoleTextBox,     // UIA_EditControlTypeId
	50005: system.RoleLink,        // UIA_HyperlinkControlTypeId
	50006: system.RoleImage,       // UIA_ImageControlTypeId
	50007: system.RoleListItem,    // UIA_ListItemControlTypeId
	50008: system.RoleList,        // UIA_ListControlTypeId
	50009: system.RoleMenu,        // UIA_MenuControlTypeId
	50010: system.RoleMenuBar,     // UIA_MenuBarControlTypeId
	50011: system.RoleMenuItem,    // UIA_MenuItemControlTypeId
	50012: system.RoleProgressBar, // UIA_ProgressBarControlTypeId
	50013: system.RoleRadio,       // UIA_RadioButtonControlTypeId
	50014: system.RoleOrnament,    // UIA_ScrollBarControlTypeId
	50015: system.RoleSlider,      // UIA_SliderControlTypeId
	50016: system.RoleSpinButton,  // UIA_SpinnerControlTypeId
	50017: system.RoleStatusBar,   // UIA_StatusBarControlTypeId
	50018: system.RoleTabList,     // UIA_TabControlTypeId
	50019: system.RoleTab,         // UIA_TabItemControlTypeId
	50020: system.RoleText,        // UIA_TextControlTypeId
	50021: system.RoleToolBar,     // UIA_ToolBarControlTypeId
	50022: system.RoleOrnament,    // UIA_ToolTipControlTypeId
	50023: system.RoleTree,        // UIA_TreeControlTypeId
	50024: system.RoleTreeItem,    // UIA_TreeItemControlTypeId
	50027: system.RoleOrnament,    // UIA_ThumbControlTypeId
	50028: system.RoleTable,       // UIA_DataGridControlTypeId
	50029: system.RoleCell,        // UIA_DataItemControlTypeId
	50030: system.RoleDocument,    // UIA_DocumentControlTypeId
	50031: system.RoleButton,      // UIA_SplitButtonControlTypeId
	50032: system.RoleWindow,      // UIA_WindowControlTypeId
	50035: system.RoleHeader,      // UIA_HeaderItemControlTypeId
	50036: system.RoleTable,       // UIA_TableControlTypeId
	50037: system.RoleOrnament,    // UIA_TitleBarControlTypeId
	50038: system.RoleOrnament,    // UIA_SeparatorControlTypeId
}

// States and flags of MSAA.
const (
	stateUnavailable = 0x00000001 // STATE_SYSTEM_UNAVAILABLE
	stateSelected    = 0x00000002 // STATE_SYSTEM_SELECTED
	stateFocused     = 0x00000004 // STATE_SYSTEM_FOCUSED
	stateChecked     = 0x00000010 // STATE_SYSTEM_CHECKED
	stateMixed       = 0x00000020 // STATE_SYSTEM_MIXED
	stateReadOnly    = 0x00000040 // STATE_SYSTEM_READONLY
	stateExpanded    = 0x00000200 // STATE_SYSTEM_EXPANDED
	stateCollapsed   = 0x00000400 // STATE_SYSTEM_COLLAPSED
	stateInvisible   = 0x00008000 // STATE_SYSTEM_INVISIBLE
	stateOffscreen   = 0x00010000 // STATE_SYSTEM_OFFSCREEN
	stateProtected   = 0x20000000 // STATE_SYSTEM_PROTECTED

	takeFocus     = 0x1 // SELFLAG_TAKEFOCUS
	takeSelection = 0x2 // SELFLAG_TAKESELECTION
)

// A child window is an ornament here, since it is read as a control of its own.
var accessibleRoles = system.Roles{
	1:  system.RoleOrnament,    // ROLE_SYSTEM_TITLEBAR
	2:  system.RoleMenuBar,     // ROLE_SYSTEM_MENUBAR
	3:  system.RoleOrnament,    // ROLE_SYSTEM_SCROLLBAR
	4:  system.RoleOrnament,    // ROLE_SYSTEM_GRIP
	9:  system.RoleOrnament,    // ROLE_SYSTEM_WINDOW
	11: system.RoleMenu,        // ROLE_SYSTEM_MENUPOPUP
	12: system.RoleMenuItem,    // ROLE_SYSTEM_MENUITEM
	15: system.RoleDocument,    // ROLE_SYSTEM_DOCUMENT
	21: system.RoleOrnament,    // ROLE_SYSTEM_SEPARATOR
	22: system.RoleToolBar,     // ROLE_SYSTEM_TOOLBAR
	23: system.RoleStatusBar,   // ROLE_SYSTEM_STATUSBAR
	24: system.RoleTable,       // ROLE_SYSTEM_TABLE
	25: system.RoleHeader,      // ROLE_SYSTEM_COLUMNHEADER
	29: system.RoleCell,        // ROLE_SYSTEM_CELL
	30: system.RoleLink,        // ROLE_SYSTEM_LINK
	33: system.RoleList,        // ROLE_SYSTEM_LIST
	34: system.RoleListItem,    // ROLE_SYSTEM_LISTITEM
	35: system.RoleTree,        // ROLE_SYSTEM_OUTLINE
	36: system.RoleTreeItem,    // ROLE_SYSTEM_OUTLINEITEM
	37: system.RoleTab,         // ROLE_SYSTEM_PAGETAB
	40: system.RoleImage,       // ROLE_SYSTEM_GRAPHIC
	41: system.RoleText,        // ROLE_SYSTEM_STATICTEXT
	42: system.RoleTextBox,     // ROLE_SYSTEM_TEXT
	43: system.RoleButton,      // ROLE_SYSTEM_PUSHBUTTON
	44: system.RoleCheckBox,    // ROLE_SYSTEM_CHECKBUTTON
	45: system.RoleRadio,       // ROLE_SYSTEM_RADIOBUTTON
	46: system.RoleComboBox,    // ROLE_SYSTEM_COMBOBOX
	48: system.RoleProgressBar, // ROLE_SYSTEM_PROGRESSBAR
	51: system.RoleSlider,      // ROLE_SYSTEM_SLIDER
	52: system.RoleSpinButton,  // ROLE_SYSTEM_SPINBUTTON
	60: system.RoleTabList,     // ROLE_SYSTEM_PAGETABLIST
}
