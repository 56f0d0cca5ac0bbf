package sensitive

import (
	"os"

	"deskhand/server/internal/host/fs/walk"
)

// stamps are by path. A missing file has the zero stamp.
type stamps map[string]walk.Stamp

var neverStands = walk.Stamp{Size: -1}

func stampOf(path string) walk.Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return walk.Stamp{}
	}
	return walk.StampOf(info)
}

func (s stamps) stand() bool {
	for path, stamp := range s {
		if stampOf(path) != stamp {
			return false
		}
	}
	return true
}
