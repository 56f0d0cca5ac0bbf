package gitdir

import (
	"errors"
	"maps"
	"path"
	"slices"

	"deskhand/server/fault"
)

var errPrunedIndex = errors.New("Git has since pruned what it held") //nolint:staticcheck // a name

func (t *takingBack) takeBackIndexes(newestFirst []Change) error {
	runs := map[string][]IndexChange{}
	for _, change := range newestFirst {
		for _, index := range change.Indexes {
			runs[index.Name] = joined(runs[index.Name], index)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		if slices.Contains(t.stuck, path.Dir(name)) {
			t.Left = append(t.Left, "what is staged stays, since the work tree is on another commit")
			continue
		}
		err := t.takeBackIndex(name, runs[name])
		switch {
		case errors.Is(err, errOddIndex), errors.Is(err, errPrunedIndex):
			t.Left = append(t.Left, "the index stays, since "+err.Error())
		case fault.CodeOf(err) == fault.NotFound:
			t.Left = append(t.Left, "the index stays, since its earlier content is no longer kept")
		case err != nil:
			return err
		}
	}
	return nil
}

// joined adds an earlier change to a list of them, as part of the last one if nobody staged in between.
func joined(newestFirst []IndexChange, earlier IndexChange) []IndexChange {
	last := len(newestFirst) - 1
	if last < 0 || newestFirst[last].Before.Digest != earlier.After.Digest {
		return append(newestFirst, earlier)
	}
	newestFirst[last].Before = earlier.Before
	return newestFirst
}

func (t *takingBack) takeBackIndex(name string, newestFirst []IndexChange) error {
	idSize, err := idSizeOf(t.draft)
	if err != nil {
		return err
	}
	now, err := versionOfIndex(t.draft, name)
	if err != nil {
		return err
	}
	original, err := t.draft.Read(name)
	if err != nil {
		return err
	}
	content, version := original, now
	var isKept bool // whether version is a file that was kept, and not a merge
	for _, change := range newestFirst {
		switch version.Digest {
		case change.Before.Digest:
		case change.After.Digest:
			version, isKept = change.Before, true
			content, err = t.draft.Kept(version.State)
		default:
			content, err = t.mergeIndex(content, change, idSize)
			version, isKept = IndexVersion{Digest: digestOfIndex(content, idSize)}, false
		}
		if err != nil {
			return err
		}
	}
	if version.Digest == now.Digest {
		return nil
	}
	if t.lacksStaged(content, original, idSize) {
		return errPrunedIndex
	}
	if err := t.requireUnlocked(name); err != nil {
		return err
	}
	if isKept {
		err = t.draft.Restore(name, version.State)
	} else {
		err = t.draft.Write(name, content)
	}
	if err != nil {
		return err
	}
	version.State, err = t.draft.State(name)
	t.Done.Indexes = append(t.Done.Indexes, IndexChange{Name: name, Before: now, After: version})
	return err
}

// mergeIndex takes a change out of an index in which someone else has staged since.
func (t *takingBack) mergeIndex(content []byte, change IndexChange, idSize int) ([]byte, error) {
	before, beforeErr := t.draft.Kept(change.Before.State)
	after, afterErr := t.draft.Kept(change.After.State)
	if beforeErr != nil || afterErr != nil {
		return nil, errors.Join(beforeErr, afterErr)
	}
	var parsed []*index
	for _, content := range [][]byte{content, before, after} {
		one, err := parseIndex(content, idSize)
		if err != nil || one.isPartial {
			return nil, errOddIndex
		}
		parsed = append(parsed, one)
	}
	parsed[0].takeBack(parsed[1], parsed[2])
	return parsed[0].encode(), nil
}

func (t *takingBack) lacksStaged(content, original []byte, idSize int) bool {
	wanted, wantedErr := parseIndex(content, idSize)
	now, nowErr := parseIndex(original, idSize)
	if wantedErr != nil || nowErr != nil {
		return false
	}
	ids := wanted.idsNotIn(now)
	return len(ids) > 0 && t.draft.Lacks(ids)
}
