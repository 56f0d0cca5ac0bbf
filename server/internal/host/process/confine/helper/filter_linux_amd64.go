package helper

import (
	"slices"

	"golang.org/x/sys/unix"
)

const architecture = unix.AUDIT_ARCH_X86_64

// olderWrites are the calls that newer processors have dropped.
func olderWrites() filter {
	return slices.Concat(
		onFlags(notify, unix.SYS_OPEN, 1, writingFlags),
		onAny(notify, unix.SYS_CREAT, unix.SYS_RENAME, unix.SYS_RENAMEAT, unix.SYS_LINK, unix.SYS_SYMLINK),
		onAny(notify, unix.SYS_MKNOD),
	)
}
