package checkpoint

// On Windows a listing brings every file's dates, and asking for each is slower.
const statIsCheap = false

func (*folder) isUnchanged() bool { return false }
