package files

import (
	"bytes"
	"io/fs"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/text/textfile"
)

// draft is a file's content on its way from what is on disk to what is planned.
type draft struct {
	reserve   func(bytes int64) error // memory, if it was read from a file
	path      string
	state     fschange.State // on disk
	encoding  string         // as the call names it
	original  []byte
	content   []byte
	mode      fs.FileMode // 0 keeps the file's own
	mayAppend bool        // the call asks to add to the file's end, wherever that is by then

	// before and after are the two contents decoded, once someone has asked.
	before, after *textfile.Document
}

// copiesInMemory are a draft's two contents, their texts, and the diff.
const copiesInMemory = 5

// sizeToRead is how much reading a file whole would hold.
func sizeToRead(path string) int64 {
	if state, _ := fschange.Stat(path); state.Size <= maxFileBytes { // the read reports an error
		return state.Size
	}
	return 0
}

// grow makes room for an edit that multiplies its text.
func (d *draft) grow(added int64) error {
	size := int64(len(d.content)) + added
	if added > 0 && size > 2*maxFileBytes {
		return fault.Errorf(fault.TooLarge, "the edit would make %s %d MiB; the limit is %d",
			d.path, size>>20, 2*maxFileBytes>>20)
	}
	return d.reserve(copiesInMemory * max(added, 0))
}

// openDraft reads a file, if there is one, in order to change it.
func openDraft(call tool.Call, typed, encoding string) (*draft, error) {
	path, err := call.Path(typed, tool.Edit)
	if err != nil {
		return nil, err
	}
	if err := call.Reserve(copiesInMemory * sizeToRead(path)); err != nil {
		return nil, err
	}
	raw, state, err := fschange.Read(path, maxFileBytes)
	return &draft{reserve: call.Reserve, path: path, state: state, encoding: encoding, original: raw, content: raw}, err
}

// openText is openDraft for a text file that must exist.
func openText(call tool.Call, typed, encoding, expectedSHA256 string) (*draft, error) {
	d, err := openDraft(call, typed, encoding)
	if err == nil {
		err = requireFile(d.path, d.state)
	}
	if err == nil {
		err = fschange.RequireHash(d.path, d.state, expectedSHA256)
	}
	if err == nil {
		err = d.decode()
	}
	return d, err
}

func (d *draft) decode() (err error) {
	d.before, err = textfile.Parse(d.original, d.encoding)
	d.after = d.before
	return explainBinary(err, d.path, d.original, d.state.Size)
}

// edit changes the text of a decoded draft.
func (d *draft) edit(edits ...textfile.Edit) (err error) {
	if d.content, err = d.after.Apply(edits); err != nil {
		return err
	}
	d.after = d.after.Reparse(d.content)
	return nil
}

func (d *draft) changed() bool {
	return d.state.Kind != fschange.File || d.mode != 0 && d.mode != d.state.Mode || !bytes.Equal(d.original, d.content)
}

// appends reports whether the new content can be reached by adding to the file.
func (d *draft) appends() bool {
	return d.mayAppend && d.state.Kind == fschange.File && bytes.HasPrefix(d.content, d.original)
}
