package main

import (
	"regexp"
	"testing"
)

func TestTheVersionIsReadFromFyneApp(t *testing.T) {
	t.Chdir("..")
	version, err := readVersion()
	if err != nil || !regexp.MustCompile(`^\d+\.\d+\.\d+`).MatchString(version) {
		t.Errorf("the version is %q (%v)", version, err)
	}
}
