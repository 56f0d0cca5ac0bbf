package policy

// Inspector knows more of a resolved path than its name tells.
type Inspector interface {
	IsSecret(path string) bool
	RunsByItself(path string) bool
	// Typed notes the name by which a client has asked for a path.
	Typed(name, path string)
	// Examine looks into a file whose content may be shown.
	Examine(path string)
}

// ByName is the Inspector that never looks at the disk.
type ByName struct{}

// IsSecret implements Inspector.
func (ByName) IsSecret(path string) bool { return IsSecret(path) }

// RunsByItself implements Inspector.
func (ByName) RunsByItself(path string) bool { return RunsByItself(path) }

// Typed implements Inspector.
func (ByName) Typed(_, _ string) {}

// Examine implements Inspector.
func (ByName) Examine(string) {}
