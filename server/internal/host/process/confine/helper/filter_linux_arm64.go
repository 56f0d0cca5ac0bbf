package helper

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

// olderWrites are the calls that newer processors have dropped.
func olderWrites() filter { return onAny(notify, unix.SYS_RENAMEAT) }
