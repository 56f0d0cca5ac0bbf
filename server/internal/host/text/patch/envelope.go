package patch

import "strings"

// The headers of the "*** Begin Patch" form.
const (
	addFile    = "*** Add File:"
	deleteFile = "*** Delete File:"
	updateFile = "*** Update File:"
	moveTo     = "*** Move to:"
)

func isEnvelopeFile(line string) bool { return hasAnyPrefix(line, addFile, deleteFile, updateFile) }

func (r *reader) envelopeFile() (*File, error) {
	header := r.peek(0)
	_, path, _ := strings.Cut(header, ":")
	path = strings.TrimSpace(path)
	if path == "" {
		return nil, r.errorf("the header names no file")
	}
	r.at++
	switch {
	case strings.HasPrefix(header, deleteFile):
		return &File{OldPath: path}, nil
	case strings.HasPrefix(header, addFile):
		start := r.at
		file := &File{NewPath: path, hunks: r.hunks(true)}
		if !file.HasHunks() && strings.TrimSpace(strings.Join(r.lines[start:r.at], "")) != "" {
			return nil, r.errorf("the lines of the new file %s do not start with +", path)
		}
		return file, nil
	}
	file := &File{OldPath: path, NewPath: path}
	if target, ok := strings.CutPrefix(r.peek(0), moveTo); ok && strings.TrimSpace(target) != "" {
		file.NewPath = strings.TrimSpace(target)
		r.at++
	}
	if strings.HasPrefix(r.peek(0), "--- ") && r.startsFile(0) {
		r.at += 2 // the two forms, mixed
	}
	file.hunks = r.hunks(true)
	if !file.HasHunks() && file.NewPath == path {
		return nil, r.errorf("no hunk follows the header of %s", path)
	}
	return file, nil
}
