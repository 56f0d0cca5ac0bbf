package reversal

import (
	"io"
	"path/filepath"

	"deskhand/server/fault"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/text/textfile"
	"deskhand/server/internal/state/undo"
)

// settle takes a node's span back from what the node really holds.
func (r *reverser) settle(n *node) error {
	s := n.span
	if s == nil {
		return nil
	}
	n.span = nil
	now := n.actual.state
	switch {
	case s.isIgnored && n.isStillWritten(s):
		n.holdFor(busy)
	case now.Matches(s.left):
		if s.onlyAppends {
			s.wanted.merged, s.wanted.image = n.actual.merged, n.actual.image
		}
		s.wanted.isMerge = n.actual.isMerge
	case now.Matches(s.wanted.state), s.left.Matches(s.wanted.state):
		return nil // it is back already, or the steps came to nothing
	default:
		merged, why, err := r.merge(n, s)
		if err != nil {
			return err
		}
		n.holdFor(why)
		if why == free {
			s.wanted = merged
		}
	}
	n.actual = s.wanted
	return nil
}

// isStillWritten reports whether it is a file such as a running server's log.
func (n *node) isStillWritten(s *span) bool {
	now := n.actual.state
	if now.Matches(s.left) {
		return now.Kind == fschange.File && now.Matches(n.disk) && fschange.InUse(n.origin)
	}
	return !now.Matches(s.wanted.state) && s.wanted.state.Kind != fschange.Dir && s.left.Kind != fschange.Absent
}

// merge takes a span out of a file that others have changed since, or says why it cannot.
func (r *reverser) merge(n *node, s *span) (_ version, why hold, _ error) {
	for _, state := range []fschange.State{n.actual.state, s.left, s.wanted.state} {
		if state.Kind != fschange.File || state.Size > undo.MaxMerged {
			return version{}, conflicting, nil
		}
	}
	if gitdir.IsInside(n.origin) && filepath.Base(n.origin) != "config" {
		return version{}, conflicting, nil // its lines make sense only together
	}
	current, err := r.read(n, n.actual)
	if fault.CodeOf(err) == fault.NotFound {
		return version{}, expired, nil
	} else if err != nil {
		return version{}, free, err
	}
	base, isKnown := r.images.Find(r.ctx, s.left, current)
	if !isKnown {
		return version{}, conflicting, nil
	}
	wanted, isKnown := r.images.Find(r.ctx, s.wanted.state, base)
	if !isKnown && s.wanted.image != "" {
		longer, _ := r.images.Read(r.ctx, s.wanted.image) // without it, nothing is found
		wanted, isKnown = r.images.Find(r.ctx, s.wanted.state, longer)
	}
	if !isKnown {
		return version{}, expired, nil
	}
	content, ok := textfile.Merge(base, current, wanted)
	if !ok {
		return version{}, conflicting, nil
	}
	merged := versionOf(content)
	merged.state.Mode, merged.isMerge = s.wanted.state.Mode, true
	return merged, free, nil
}

func versionOf(content []byte) version {
	state := fschange.State{Kind: fschange.File, Size: int64(len(content)), SHA256: fschange.Hash(content)}
	return version{state: state, merged: append([]byte{}, content...)}
}

// read gives the bytes of a version of a node.
func (r *reverser) read(n *node, v version) ([]byte, error) {
	source, err := r.contentOf(v, fschange.FileContent(n.origin))()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return io.ReadAll(source)
}

func (r *reverser) contentOf(v version, onDisk fschange.Content) fschange.Content {
	whole := onDisk
	if v.merged != nil {
		whole = fschange.Bytes(v.merged)
	} else if v.image != "" {
		whole = r.images.Content(r.ctx, v.image)
	}
	return fschange.Prefix(whole, v.state.Size)
}

// differ reports whether an entry must change to be in a wanted state.
func (r *reverser) differ(disk, wanted fschange.State) bool {
	if !disk.Matches(wanted) {
		return true
	}
	hasOtherMode := disk.Kind == fschange.File && wanted.Mode != 0 && wanted.Mode != disk.Mode
	hasOtherDate := disk.Kind != fschange.Dir && wanted.ModTime != 0 && wanted.ModTime != disk.ModTime
	return hasOtherMode || hasOtherDate && r.restoresDates
}
