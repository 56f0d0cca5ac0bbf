package sensitive

import (
	"os"

	"deskhand/server/internal/host/fs/walk"
)

// stamps holds, by path, what shows whether a file has changed. A missing file has the zero stamp.
type stamps map[string]walk.Stamp

// alwaysChanged is the stamp of a file that changed too recently for its real stamp to be trusted.
var alwaysChanged = walk.Stamp{Size: -1}

func stampOf(path string) walk.Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return walk.Stamp{}
	}
	return walk.StampOf(info)
}

func (s stamps) unchanged() bool {
	for path, stamp := range s {
		if stampOf(path) != stamp {
			return false
		}
	}
	return true
}
