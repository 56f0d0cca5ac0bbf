//go:build !cgo

package syntax

func checkPython(_, _ string) *Problem {
	return Unchecked("this build of Deskhand was made without cgo")
}
