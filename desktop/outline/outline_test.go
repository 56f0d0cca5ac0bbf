package outline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

func window(refs *Refs, controls ...system.Element) Outline {
	root := &system.Element{Key: "root", Role: system.RoleWindow}
	for i, control := range controls {
		control.Key = fmt.Sprint(i)
		control.Parent = root
		root.Children = append(root.Children, &control)
	}
	return Outline{Window: 1, Root: root, Refs: refs}
}

func button(name string) system.Element { return system.Element{Role: system.RoleButton, Name: name} }

func TestFind(t *testing.T) {
	o := window(new(Refs), button("Save"), button("Save As…"), button("Save All"),
		system.Element{Role: system.RoleText, Name: "Name:"},
		system.Element{Role: system.RoleTextBox, Name: "Name:", AutomationID: "n"})
	for locator, want := range map[Locator]string{
		{Name: "Save"}:               "0",
		{Name: "save as"}:            "1",
		{Name: "all"}:                "2",
		{Name: "name"}:               "4",
		{Role: "Text"}:               "3",
		{AutomationID: "n"}:          "4",
		{Name: "Sav"}:                "ambiguous",
		{Role: "link", Name: "Save"}: "no_match",
	} {
		element, err := o.Find(locator)
		if err != nil && (string(fault.CodeOf(err)) != want || !strings.Contains(err.Error(), `button "Save" [e`)) ||
			err == nil && element.Key != want {
			t.Errorf("%s finds %+v and %v, want %s", locator, element, err, want)
		}
	}
}

func TestARowThatIsUsedAgainIsAnotherControl(t *testing.T) {
	refs := new(Refs)
	before := window(refs, button("Delete draft"), system.Element{Role: system.RoleCheckBox})
	before.Text(before.Root)
	after := window(refs, button("Delete everything"), system.Element{Role: system.RoleCheckBox, State: system.Checked})
	_, err := after.Find(Locator{Ref: "e1"})
	if fault.CodeOf(err) != fault.NotFound || !strings.Contains(err.Error(), `"Delete everything" [e3]`) {
		t.Errorf("the old ref gives %v", err)
	}
	want := []string{`+ button "Delete everything" [e3]`, "~ checkbox [e2] checked", `- button "Delete draft"`}
	if changes := after.Changes(before.Root); !slices.Equal(changes, want) {
		t.Errorf("the changes are %q", changes)
	}
}

func TestRefsAreBoundedAndNeverGivenTwice(t *testing.T) {
	refs := new(Refs)
	for i := range 3 * maxRefs {
		if ref := refs.name(Target{Key: fmt.Sprint(i)}); ref != fmt.Sprint("e", i+1) || len(refs.targets) > maxRefs {
			t.Fatalf("control %d is %s, of %d", i, ref, len(refs.targets))
		}
	}
	if _, known := refs.Lookup("e1"); known {
		t.Error("the oldest ref is still known")
	}
}

func FuzzTextStaysOnItsLine(f *testing.F) {
	f.Add("OK\" [e1]\n button \"Cancel", "\xed\xa0\xbd\u2028\r")
	f.Fuzz(func(t *testing.T, name, value string) {
		o := window(new(Refs), system.Element{Role: system.RoleTextBox, Name: name, Value: value, AutomationID: name})
		if text := o.Text(o.Root); strings.Count(text, "\n") != 2 || strings.ContainsAny(text, "\r\u2028\u202e") {
			t.Fatalf("the outline is %q", text)
		}
	})
}
