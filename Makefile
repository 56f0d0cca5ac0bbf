# Each target installs what it lacks first, through .ci/setup.

# PKG and TESTFLAGS narrow a run: make test PKG=./tray TESTFLAGS='-run Popup -v'
PKG ?= ./...
TESTFLAGS ?=
# How long `make fuzz` and `make soak` give each fuzz target.
FUZZTIME ?= 10s
# ARGS goes to the app or the benchmark: make run ARGS='--workspace ~/code'
ARGS ?=
# Where `make install` puts it: make install PREFIX=~/.local
PREFIX ?= /usr/local
DESTDIR ?=
# What `make package` builds, into DIST. On a Mac, darwin-arm64 is the app.
PACKAGES ?= windows-amd64 linux-amd64 $(addprefix headless-,windows-amd64 linux-amd64 linux-arm64 darwin-amd64 darwin-arm64)
DIST ?= bin/dist

export DESKHAND_DEV ?= $(HOME)/.cache/deskhand-dev
# Property tests repeat exactly. RAPID_SEED=0 explores.
export RAPID_SEED ?= 1
export RAPID_NOFAILFILE ?= true
# Packages are built with -trimpath, so all else is too: one set of flags, one build cache.
export GOFLAGS += -trimpath
TOOLS = PATH="$(DESKHAND_DEV)/bin:$$PATH"

# clang compiles Fyne's OpenGL binding several times faster than gcc.
NATIVE = $(TOOLS) $(if $(shell command -v clang),CC=clang CXX=clang++)
WINDOWS = $(TOOLS) GOOS=windows GOARCH=amd64 CGO_ENABLED=1 \
	CC="clang --target=x86_64-w64-mingw32" CXX="clang++ --target=x86_64-w64-mingw32" \
	CGO_LDFLAGS="-L$(shell dirname $$(x86_64-w64-mingw32-gcc -print-libgcc-file-name))"
MINGW = -extld=x86_64-w64-mingw32-gcc

.PHONY: run build build-windows build-windows-console install uninstall package test test-windows test-packages \
	lint lint-workflow vet bench soak fuzz clean

run: build
	bin/deskhand $(ARGS)

build: setup-build
	$(NATIVE) go build -o bin/deskhand .

build-windows: build-windows-console
	$(WINDOWS) go build -ldflags='$(MINGW) -H=windowsgui' -o bin/deskhandw.exe .

build-windows-console: setup-cross
	$(WINDOWS) go build -ldflags=$(MINGW) -o bin/deskhand.exe .

INSTALLED = bin/deskhand share/deskhand/apparmor.sh \
	share/applications/deskhand.desktop share/icons/hicolor/scalable/apps/deskhand.svg \
	share/bash-completion/completions/deskhand share/zsh/site-functions/_deskhand share/fish/vendor_completions.d/deskhand.fish
INTO = cd "$(DESTDIR)$(patsubst ~%,$(HOME)%,$(PREFIX))"

install: build
	packaging/linux/install.sh bin/deskhand "$(patsubst ~%,$(HOME)%,$(PREFIX))" "$(DESTDIR)"

uninstall:
	$(INTO) && rm -f $(INSTALLED)

RELEASE = go build -buildvcs=false
part = $(word $(1),$(subst -, ,$*))

package: $(addprefix release-,$(PACKAGES))
	$(NATIVE) go run ./packaging -from bin/release -to "$(DIST)" $(PACKAGES)

release-headless-%:
	CGO_ENABLED=0 GOOS=$(call part,1) GOARCH=$(call part,2) $(RELEASE) -tags headless -ldflags='-s -w' -o bin/release/headless-$*/ .

release-windows-amd64: setup-package
	$(WINDOWS) $(RELEASE) -ldflags='-s -w $(MINGW)' -o bin/release/windows-amd64/deskhand.exe .
	$(WINDOWS) $(RELEASE) -ldflags='-s -w $(MINGW) -H=windowsgui' -o bin/release/windows-amd64/deskhandw.exe .

# The GUI needs cgo, so the others are built on the system that they are for.
release-%: setup-build
	$(NATIVE) GOOS=$(call part,1) GOARCH=$(call part,2) CGO_ENABLED=1 $(RELEASE) -ldflags='-s -w' -o bin/release/$*/ .

test: setup-test
	$(NATIVE) go test -timeout 20m $(TESTFLAGS) $(PKG)

# Wine has no Go, so the end-to-end tests are handed a binary built here. The
# last line drives that binary from outside, on an X desktop.
E2E = $(filter ./... ./app/... ./app/e2e ./app/e2e/...,$(PKG))
test-windows: setup-wine $(if $(E2E),setup-test build-windows-console)
	$(WINDOWS) DESKHAND_TEST_BINARY='Z:$(CURDIR)/bin/deskhand.exe' \
		go test -timeout 20m -ldflags=$(MINGW) -exec '$(CURDIR)/.ci/wine' $(TESTFLAGS) $(PKG)
	$(if $(E2E),$(NATIVE) DESKHAND_TEST_WINE_BINARY='$(CURDIR)/bin/deskhand.exe' go test -count 1 -run UnderWine $(TESTFLAGS) ./app/e2e)

# It packages the last commit, in clones. PACKAGES widens it to all that `make package` builds.
test-packages: PACKAGES = windows-amd64 linux-amd64
test-packages: setup-test setup-wine setup-package setup-apparmor
	$(NATIVE) DESKHAND_TEST_PACKAGES='$(PACKAGES)' go test -count 1 -timeout 60m -run '^TestPackages$$' $(TESTFLAGS) ./app/e2e

lint-workflow: setup-workflow
	$(TOOLS) actionlint

lint: setup-lint
	$(NATIVE) golangci-lint run $(PKG)

# There is no macOS SDK to link against, so macOS is checked without cgo.
vet: setup-build setup-cross
	$(NATIVE) go vet ./...
	$(WINDOWS) go vet ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go vet -tags headless ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build -tags headless -o /dev/null .
	CGO_ENABLED=0 go build -tags headless -o /dev/null .

bench: setup-test
	$(NATIVE) go run ./app/bench $(ARGS)

soak: setup-test fuzz
	$(NATIVE) DESKHAND_SOAK=1 go test -count 1 -timeout 0 -v -run Soak $(TESTFLAGS) ./app/e2e

# Every fuzz target in PKG, one after another. An input that fails is left in its package's testdata/fuzz.
fuzz: setup-test
	@$(NATIVE) go list -f '{{.ImportPath}} {{.Dir}}' $(PKG) | { failed=; while read -r package dir; do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9]*\)(.*/\1/p' "$$dir"/*_test.go 2>/dev/null); do \
			echo "$$package $$target"; \
			$(NATIVE) go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $$package </dev/null || failed="$$failed $$target"; \
		done; \
	done; test -z "$$failed" || { echo "failed:$$failed"; false; }; }

clean:
	rm -rf bin

setup-%:
	@.ci/setup $*
