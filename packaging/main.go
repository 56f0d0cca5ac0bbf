// Packaging packs the programs that `make package` has built. Nothing of the
// machine or the moment goes in, so two runs on one commit give the same bytes.
package main

import (
	"cmp"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sync/errgroup"
)

// release is what all packages share.
type release struct {
	version, commit string
	modified        bool // the work tree differs from the commit
	time            time.Time
	out             string
}

// flavour is one build of the program, such as headless-linux-arm64.
type flavour struct {
	release
	name, os, arch string
	headless       bool
	built          string // the folder of its programs
	stage          string // a folder to lay packages out in
	info           *buildinfo.BuildInfo
}

func main() {
	from := flag.String("from", "bin/release", "has a folder for each flavour")
	to := flag.String("to", "bin/dist", "gets the packages")
	flag.Parse()
	if err := packAll(*from, *to, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "packaging:", err)
		os.Exit(1)
	}
}

func packAll(from, to string, names []string) error {
	r, err := describeRelease(to)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "deskhand-packaging")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	artifacts := make([][]artifact, len(names))
	var packing errgroup.Group
	for i, name := range names {
		packing.Go(func() (err error) {
			f := flavour{release: r, name: name, built: filepath.Join(from, name), stage: filepath.Join(scratch, name)}
			if artifacts[i], err = f.pack(); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	if err := packing.Wait(); err != nil {
		return err
	}
	return r.writeManifest(artifacts)
}

func describeRelease(out string) (r release, err error) {
	version, err := readVersion()
	if err != nil {
		return r, err
	}
	head, headErr := run("git", "log", "-1", "--format=%H %ct")
	changes, statusErr := run("git", "status", "--porcelain")
	if err := errors.Join(headErr, statusErr); err != nil {
		return r, err
	}
	commit, epoch, _ := strings.Cut(head, " ")
	epoch = cmp.Or(os.Getenv("SOURCE_DATE_EPOCH"), epoch)
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	if err != nil {
		return r, fmt.Errorf("SOURCE_DATE_EPOCH: %w", err)
	}
	r = release{
		version:  version,
		commit:   commit,
		modified: changes != "",
		time:     time.Unix(seconds, 0).UTC(),
	}
	r.out, err = filepath.Abs(out)
	return r, errors.Join(err, os.MkdirAll(out, 0o755), os.Setenv("SOURCE_DATE_EPOCH", epoch))
}

func readVersion() (string, error) {
	text, err := os.ReadFile("FyneApp.toml")
	if err != nil {
		return "", err
	}
	var metadata struct{ Details struct{ Version string } }
	err = toml.Unmarshal(text, &metadata)
	return metadata.Details.Version, err
}

func (f *flavour) pack() (_ []artifact, err error) {
	platform, headless := strings.CutPrefix(f.name, "headless-")
	f.os, f.arch, _ = strings.Cut(platform, "-")
	f.headless = headless
	program := filepath.Join(f.built, "deskhand")
	if f.os == "windows" {
		program += ".exe"
	}
	if f.info, err = buildinfo.ReadFile(program); err != nil {
		return nil, err
	}
	if err := os.CopyFS(f.filesDir(), os.DirFS(f.built)); err != nil {
		return nil, err
	}
	if err := f.writeLicences(f.filesDir()); err != nil {
		return nil, err
	}
	var made []string
	switch {
	case f.os == "windows":
		made, err = f.packWindows()
	case f.headless && f.os == "linux":
		made, err = f.packHeadlessLinux()
	case f.headless:
		made, err = f.archive(".tar.gz", f.filesDir())
	case f.os == "darwin":
		made, err = f.packMacOS()
	default:
		made, err = f.packLinux(program)
	}
	if err != nil {
		return nil, err
	}
	return f.describeArtifacts(made)
}

// baseName starts the names of its packages, and is the folder in its archives.
func (f *flavour) baseName() string { return "deskhand-" + f.version + "-" + f.name }

// filesDir is the folder with its programs and their licences.
func (f *flavour) filesDir() string { return filepath.Join(f.stage, f.baseName()) }

// run returns what a program prints.
func run(program string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", program, err, output, &complaint)
	}
	return strings.TrimSpace(string(output)), err
}

func write(path string, content []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
}
