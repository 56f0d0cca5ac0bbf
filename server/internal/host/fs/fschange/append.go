package fschange

import (
	"errors"
	"io"
	"os"

	"deskhand/server/internal/host/fs/fspath"
)

// Append adds tail to the end of a file. original is the content that Read
// gave with before. The bytes go to wherever the end is by then, so a program
// that writes to the same file loses nothing.
func (s *Set) Append(path string, before State, original, tail []byte) error {
	after := State{Kind: File, Size: before.Size + int64(len(tail)), SHA256: Hash(original, tail)}
	return s.Add(Change{Path: path, Before: before, After: after, Appends: true, Content: Bytes(tail)})
}

// append uses a single write, so that another program's cannot land in the middle of it.
func (c Change) append(journalled func() error) error {
	content, err := c.Content()
	if err != nil {
		return err
	}
	defer content.Close()
	tail, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	var file *os.File
	err = retryInUse(func() (err error) {
		file, err = fspath.OpenFile(c.Path, os.O_WRONLY|os.O_APPEND)
		return err
	})
	if err != nil {
		return err
	}
	defer file.Close()
	if err := journalled(); err != nil {
		return err
	}
	written, err := file.Write(tail)
	if err == nil {
		err = file.Sync()
	}
	if err != nil && written > 0 {
		return errors.Join(err, c.dropTail(file, int64(written)))
	}
	return err
}

// dropTail takes back the bytes of a failed append, unless others have come since.
func (c Change) dropTail(file *os.File, written int64) error {
	if info, err := file.Stat(); err != nil || info.Size() != c.Before.Size+written {
		return errTorn
	}
	whole, err := fspath.OpenFile(c.Path, os.O_RDWR) // on Windows, a handle that appends cannot truncate
	if err != nil {
		return errTorn
	}
	defer whole.Close()
	if whole.Truncate(c.Before.Size) != nil {
		return errTorn
	}
	return nil
}

// Joined is some content with a tail.
func Joined(content, tail Content) Content {
	return func() (io.ReadCloser, error) {
		first, err := content()
		if err != nil {
			return nil, err
		}
		rest, err := tail()
		if err != nil {
			return nil, errors.Join(err, first.Close())
		}
		return struct {
			io.Reader
			io.Closer
		}{io.MultiReader(first, rest), first}, nil // a tail lies in memory
	}
}

// Prefix is the first size bytes of some content.
func Prefix(content Content, size int64) Content {
	return func() (io.ReadCloser, error) {
		whole, err := content()
		if err != nil {
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{io.LimitReader(whole, size), whole}, nil
	}
}
