package access

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unicode/utf16"
	"unsafe"

	"github.com/go-ole/go-ole"
	"golang.org/x/sys/windows"

	"deskhand/desktop/internal/com"
)

// widget is a control of the fake app. Its properties and patterns have the header's names.
type widget struct {
	kind       string // such as "Button"
	properties map[string]any
	patterns   []string // such as "Invoke"
	children   []*widget
	// gone makes it fail as a control does that has been removed.
	gone bool
}

// fakeUIA is UI Automation in this process. It takes every slot, id and GUID
// from the header, so that it shares no number with the code that it tests.
type fakeUIA struct {
	t      *testing.T
	header map[string]string
	root   *widget

	mu      sync.Mutex
	objects []*fakeObject
	// requested are the properties in the cache request, and did what was done to controls.
	requested []string
	did       []string
	live      int
}

type fakeMethod func(args [3]uintptr) uintptr

type fakeObject struct {
	vtable  *[128]uintptr
	owner   *fakeUIA
	methods map[int]fakeMethod
}

const (
	hresultOK    = 0
	notAvailable = 0x80040201
	noSuchMethod = 0x80004001
)

// The arguments are pointers or small numbers, so a callback takes them as numbers.
var fakeVtable = sync.OnceValue(func() *[128]uintptr {
	var vtable [128]uintptr
	for slot := range vtable {
		vtable[slot] = syscall.NewCallback(func(o *fakeObject, a, b, c uintptr) uintptr {
			o.owner.mu.Lock()
			defer o.owner.mu.Unlock()
			if method := o.methods[slot]; method != nil {
				return method([3]uintptr{a, b, c})
			}
			o.owner.t.Errorf("slot %d was called, which the fake lacks", slot)
			return noSuchMethod
		})
	}
	return &vtable
})

// at is what an argument points to.
func at[T any](argument uintptr) *T { return *(**T)(unsafe.Pointer(&argument)) }

func (f *fakeUIA) number(name string) int {
	number, err := strconv.Atoi(f.header[name])
	if err != nil {
		f.t.Errorf("the header has no %s", name)
	}
	return number
}

func (f *fakeUIA) object(kind string, methods map[string]fakeMethod) *com.Object {
	o := &fakeObject{vtable: fakeVtable(), owner: f, methods: map[int]fakeMethod{}}
	methods["Release"] = func([3]uintptr) uintptr { f.live--; return 0 }
	for name, method := range methods {
		o.methods[f.number(kind+"."+name)] = method
	}
	f.objects = append(f.objects, o)
	f.live++
	return (*com.Object)(unsafe.Pointer(o))
}

func give(argument uintptr, object *com.Object) uintptr {
	*at[*com.Object](argument) = object
	return hresultOK
}

func (f *fakeUIA) create(scope *com.Scope) (*com.Object, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return scope.Hold(f.object("IUIAutomation", map[string]fakeMethod{
		"ElementFromHandle": func(args [3]uintptr) uintptr { return give(args[1], f.element(f.root)) },
		"CreateCacheRequest": func(args [3]uintptr) uintptr {
			return give(args[0], f.object("IUIAutomationCacheRequest", map[string]fakeMethod{
				"put_TreeScope": func(args [3]uintptr) uintptr {
					if int(args[0]) != f.number("TreeScope_Element")|f.number("TreeScope_Children") {
						f.t.Errorf("the scope is %d", args[0])
					}
					return hresultOK
				},
				"AddProperty": func(args [3]uintptr) uintptr {
					f.requested = append(f.requested, f.nameOf(args[0], "PropertyId"))
					return hresultOK
				},
			}))
		},
	})), nil
}

// nameOf turns 30005 into "Name".
func (f *fakeUIA) nameOf(id uintptr, suffix string) string {
	for name, value := range f.header {
		if short, ok := strings.CutSuffix(name, suffix); ok && value == fmt.Sprint(id) {
			return strings.TrimPrefix(short, "UIA_")
		}
	}
	return ""
}

func (f *fakeUIA) element(w *widget) *com.Object {
	return f.object("IUIAutomationElement", map[string]fakeMethod{
		"BuildUpdatedCache": func(args [3]uintptr) uintptr {
			if w.gone {
				return notAvailable
			}
			return give(args[1], f.element(w))
		},
		"GetCachedChildren": func(args [3]uintptr) uintptr {
			if len(w.children) == 0 {
				return give(args[0], nil)
			}
			return give(args[0], f.object("IUIAutomationElementArray", map[string]fakeMethod{
				"get_Length": func(args [3]uintptr) uintptr {
					*at[int32](args[0]) = int32(len(w.children))
					return hresultOK
				},
				"GetElement": func(args [3]uintptr) uintptr { return give(args[1], f.element(w.children[args[0]])) },
			}))
		},
		"GetCachedPropertyValue": func(args [3]uintptr) uintptr {
			name := f.nameOf(args[0], "PropertyId")
			if !slices.Contains(f.requested, name) {
				f.t.Errorf("%s was read from a cache that lacks it", name)
			}
			return f.store(at[ole.VARIANT](args[1]), f.property(w, name))
		},
		"GetCurrentPropertyValue": func(args [3]uintptr) uintptr {
			f.note(w, "read")
			return f.store(at[ole.VARIANT](args[1]), f.property(w, f.nameOf(args[0], "PropertyId")))
		},
		"GetCurrentPatternAs": func(args [3]uintptr) uintptr {
			name := f.nameOf(args[0], "PatternId")
			if !slices.Contains(w.patterns, name) {
				return give(args[2], nil)
			}
			onlyDigits := strings.NewReplacer("{", "", "}", "", "-", "")
			asked := strings.ToLower(onlyDigits.Replace(at[ole.GUID](args[1]).String()))
			if asked != f.header["IID_IUIAutomation"+name+"Pattern"] {
				f.t.Errorf("the %s pattern was asked for as %s", name, asked)
			}
			return give(args[2], f.pattern(w, name))
		},
		"SetFocus": f.doing(w, "SetFocus"),
	})
}

func (f *fakeUIA) note(w *widget, what string) {
	f.did = append(f.did, fmt.Sprint(what, " ", w.properties["AutomationId"]))
}

func (f *fakeUIA) doing(w *widget, what string) fakeMethod {
	return func([3]uintptr) uintptr { f.note(w, what); return hresultOK }
}

func (f *fakeUIA) pattern(w *widget, name string) *com.Object {
	methods := map[string]fakeMethod{}
	plainMethods := map[string][]string{
		"Invoke":         {"Invoke"},
		"Toggle":         {"Toggle"},
		"SelectionItem":  {"Select"},
		"ExpandCollapse": {"Expand", "Collapse"},
	}
	for _, plain := range plainMethods[name] {
		methods[plain] = f.doing(w, plain)
	}
	switch name {
	case "Value":
		methods["SetValue"] = func(args [3]uintptr) uintptr {
			return f.doing(w, "SetValue "+ole.BstrToString(at[uint16](args[0])))(args)
		}
	case "RangeValue":
		methods["SetValue"] = func(args [3]uintptr) uintptr {
			return f.doing(w, fmt.Sprint("SetValue ", math.Float64frombits(uint64(args[0]))))(args)
		}
	case "Text":
		methods["get_DocumentRange"] = func(args [3]uintptr) uintptr {
			return give(args[0], f.object("IUIAutomationTextRange", map[string]fakeMethod{
				"GetText": func(args [3]uintptr) uintptr {
					f.note(w, "read")
					text := utf16.Encode([]rune(w.properties["Text"].(string)))
					*at[uintptr](args[1]) = bstr(text[:min(len(text), int(args[0]))])
					return hresultOK
				},
			}))
		}
	}
	return f.object("IUIAutomation"+name+"Pattern", methods)
}

// property gives UI Automation's defaults for what a widget does not say.
func (f *fakeUIA) property(w *widget, name string) any {
	if value, ok := w.properties[name]; ok {
		return value
	}
	if pattern, ok := strings.CutSuffix(strings.TrimPrefix(name, "Is"), "PatternAvailable"); ok {
		return slices.Contains(w.patterns, pattern)
	}
	return map[string]any{
		"ControlType":                       f.number("UIA_" + w.kind + "ControlTypeId"),
		"RuntimeId":                         []int32{42, int32(uintptr(unsafe.Pointer(w)) >> 3)},
		"IsEnabled":                         true,
		"ToggleToggleState":                 2,
		"ExpandCollapseExpandCollapseState": 3,
		"ValueIsReadOnly":                   !slices.Contains(w.patterns, "Value"),
	}[name]
}

var oleaut = windows.NewLazySystemDLL("oleaut32.dll")

func bstr(units []uint16) uintptr {
	text, _, _ := oleaut.NewProc("SysAllocStringLen").
		Call(uintptr(unsafe.Pointer(unsafe.SliceData(units))), uintptr(len(units)))
	return text
}

func array[T any](kind ole.VT, values []T) ole.VARIANT {
	made, _, _ := oleaut.NewProc("SafeArrayCreateVector").Call(uintptr(kind), 0, uintptr(len(values)))
	for i := range int32(len(values)) {
		_, _, _ = oleaut.NewProc("SafeArrayPutElement").
			Call(made, uintptr(unsafe.Pointer(&i)), uintptr(unsafe.Pointer(&values[i])))
	}
	return ole.NewVariant(ole.VT_ARRAY|kind, int64(made))
}

func (f *fakeUIA) store(into *ole.VARIANT, value any) uintptr {
	switch value := value.(type) {
	case string:
		return f.store(into, utf16.Encode([]rune(value)))
	case []uint16:
		*into = ole.NewVariant(ole.VT_BSTR, int64(bstr(value)))
	case int:
		*into = ole.NewVariant(ole.VT_I4, int64(value))
	case bool:
		*into = ole.NewVariant(ole.VT_BOOL, map[bool]int64{true: 0xFFFF}[value])
	case float64:
		*into = ole.NewVariant(ole.VT_R8, int64(math.Float64bits(value)))
	case []int32:
		*into = array(ole.VT_I4, value)
	case []float64:
		*into = array(ole.VT_R8, value)
	}
	return hresultOK
}
