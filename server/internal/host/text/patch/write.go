package patch

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"strings"

	"deskhand/server/internal/host/text/textfile"
)

// Git's modes.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
)

// Side is a file before or after a change. One with no Mode does not exist.
type Side struct {
	// Name is relative, with slashes.
	Name    string
	Mode    string
	Content []byte // of a link, its target
}

// Write gives the change of one file as `git apply` takes it. For a plain
// rename, both sides may leave their content out.
func Write(before, after Side) []byte {
	exist := before.Mode != "" && after.Mode != ""
	if exist && (before.Mode == ModeLink) != (after.Mode == ModeLink) {
		return append(Write(before, Side{Name: before.Name}), Write(Side{Name: after.Name}, after)...)
	}
	oldLabel, newLabel := quoteName("a/"+before.Name), quoteName("b/"+after.Name)
	out := fmt.Appendf(nil, "diff --git %s %s\n", oldLabel, newLabel)
	switch {
	case before.Mode == "":
		out = fmt.Appendf(out, "new file mode %s\n", after.Mode)
		oldLabel = "/dev/null"
	case after.Mode == "":
		out = fmt.Appendf(out, "deleted file mode %s\n", before.Mode)
		newLabel = "/dev/null"
	case before.Mode != after.Mode:
		out = fmt.Appendf(out, "old mode %s\nnew mode %s\n", before.Mode, after.Mode)
	}
	if exist && before.Name != after.Name {
		out = fmt.Appendf(out, "rename from %s\nrename to %s\n", quoteName(before.Name), quoteName(after.Name))
	}
	if bytes.Equal(before.Content, after.Content) {
		return out
	}
	if bytes.IndexByte(before.Content, 0) >= 0 || bytes.IndexByte(after.Content, 0) >= 0 {
		out = fmt.Appendf(out, "index %x..%x\nGIT binary patch\n", before.blobID(), after.blobID())
		return appendLiteral(appendLiteral(out, after.Content), before.Content)
	}
	out = fmt.Appendf(out, "--- %s\n+++ %s\n", endedLabel(oldLabel), endedLabel(newLabel))
	return append(out, textfile.Hunks(string(before.Content), string(after.Content))...)
}

// endedLabel marks where a name with spaces ends.
func endedLabel(label string) string {
	if strings.Contains(label, " ") && !strings.HasPrefix(label, `"`) {
		return label + "\t"
	}
	return label
}

// quoteName quotes as git does, so that no name can forge a line.
func quoteName(name string) string {
	needsEscape := func(c byte) bool { return c < ' ' || c == 0x7F || c == '"' || c == '\\' }
	var quoted strings.Builder
	for _, c := range []byte(name) {
		if needsEscape(c) {
			fmt.Fprintf(&quoted, `\%03o`, c)
		} else {
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(name) {
		return name
	}
	return `"` + quoted.String() + `"`
}

func (s Side) blobID() [sha1.Size]byte {
	if s.Mode == "" {
		return [sha1.Size]byte{}
	}
	return sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(s.Content)), s.Content...))
}

const base85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

// appendLiteral adds a whole content, deflated, in lines that start with a letter for their length.
func appendLiteral(out, content []byte) []byte {
	const lineBytes = 52
	var deflated bytes.Buffer
	writer := zlib.NewWriter(&deflated)
	_, _ = writer.Write(content) // a buffer takes it all
	_ = writer.Close()
	out = fmt.Appendf(out, "literal %d\n", len(content))
	for deflated.Len() > 0 {
		var line [lineBytes]byte
		size := copy(line[:], deflated.Next(lineBytes))
		out = append(out, base85[len("0123456789")+size-1])
		for at := 0; at < size; at += 4 {
			value := binary.BigEndian.Uint32(line[at:])
			for divisor := uint32(85 * 85 * 85 * 85); divisor > 0; divisor /= 85 {
				out = append(out, base85[value/divisor%85])
			}
		}
		out = append(out, '\n')
	}
	return append(out, '\n')
}
