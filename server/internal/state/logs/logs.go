// Package logs writes Deskhand's rotated log and reads its end.
package logs

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	fileName = "deskhand.log"

	maxFileMiB = 5
	maxFiles   = 4
	maxDays    = 30
)

// Log is a logger with the file that it writes.
type Log struct {
	*slog.Logger
	file     *lumberjack.Logger
	echo     io.Writer
	onChange func()
}

// Open starts the log in dir. Every text in it passes through mask. echo,
// which may be nil, gets a copy.
func Open(dir string, echo io.Writer, mask func(string) string, onChange func()) *Log {
	file := &lumberjack.Logger{
		Filename:   filepath.Join(dir, fileName),
		MaxSize:    maxFileMiB,
		MaxBackups: maxFiles - 1,
		MaxAge:     maxDays,
	}
	l := &Log{file: file, echo: echo, onChange: onChange}
	// The text handler quotes values, so nobody's text can forge a line.
	l.Logger = slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				attr.Value = slog.StringValue(mask(attr.Value.String()))
			}
			return attr
		},
	}))
	return l
}

func (l *Log) Write(line []byte) (int, error) {
	defer l.onChange()
	if l.echo != nil {
		_, _ = l.echo.Write(line) // a GUI program has no stderr
	}
	return l.file.Write(line)
}

// Tail returns up to count of the last lines of the log in dir, oldest first.
func Tail(dir string, count int) ([]string, error) {
	lines := []string{}
	file, err := os.Open(filepath.Join(dir, fileName))
	if errors.Is(err, fs.ErrNotExist) {
		return lines, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	for window := int64(64 << 10); ; window *= 8 {
		start := max(size-window, 0)
		end, err := io.ReadAll(io.NewSectionReader(file, start, window))
		if err != nil || len(end) == 0 {
			return lines, err
		}
		text := strings.TrimSuffix(string(end), "\n")
		lines = strings.Split(text, "\n")
		// The first line may be partial, so one more than count is needed.
		if len(lines) > count || start == 0 {
			return lines[max(len(lines)-count, 0):], nil
		}
	}
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }
