//go:build unix

package survey

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"deskhand/server/internal/run/shells/script"
	"deskhand/server/testenv"
)

func linkedProject(tb testing.TB) *project {
	p := newProject(tb)
	p.link("links/plain", "../conf/.env")
	p.link("links/out", "../../outside")
	p.link("shortcut", "src/deep")
	return p
}

func TestReadsOfAWorkspaceRunUnasked(t *testing.T) {
	p := linkedProject(t)
	p.install("tree jq file node cargo")
	p.want(script.Bash, runs, `
		ls
		ls -la src && pwd; echo "done: $?"
		cat a.txt 'b c.txt' src/*.go | head -5 | tail -n +2 | wc -l
		cat missing 2>/dev/null || echo none
		cd src && cat deep/util.go ../a.txt
		cd WORK/src; ls -R
		(cd src && ls)
		grep -rn "line" src 2>&1 | sort -u | uniq -c | cut -d: -f1 | tr a-z A-Z
		grep -rn --include=*.go line src conf keys
		grep -r line conf --exclude=.env
		grep -r line links
		grep -c .env a.txt
		sed -n '10,20p;/^func [A-Z]/,/^}/p' src/main.go
		sed -E 's/(a|b)/c/g' a.txt
		sed 's|^./||; s#a/b#c#g' a.txt
		[ ! -d built ] && echo missing
		find . -name '*.go' -not -path './closed/*'
		find src missing -type f
		diff -u a.txt src/main.go
		wc -l < a.txt
		CI=1 LC_ALL=C sort a.txt
		export NO_COLOR=1 && du -sh src
		tree -L 2 src; stat -c %s a.txt; stat -f %z a.txt; file a.txt; which node; command -v go
		jq -r '.scripts.env' conf/app.json
		[ -f a.txt ] && printf '%s\n' yes # a comment
		node --version; cargo -V
		timeout 5 cat a.txt; sleep 1`)
}

func TestEachPathIsJudgedAsItsReadWouldBe(t *testing.T) {
	p := linkedProject(t)
	p.want(script.Bash, asks, `
		tail conf/.env
		cd conf && cat .env
		cat co"nf"/.e\nv
		cat conf/.e*
		cat links/plain
		cat links/*
		cat keys/innocent.txt
		cat ~/notes.txt
		cat ../outside/notes.txt
		ls links/out
		cd OUTSIDE && pwd
		wc -c < conf/.env
		grep -f conf/.env a.txt
		grep -e line conf/.env
		grep -r line conf
		grep -r line keys
		grep -r --exclude=x --include=*.go line conf
		grep -R --exclude=out --exclude=plain line links
		diff -r src conf
		head a.txt -n conf/.env`)
	p.want(script.Bash, names, "ls -a conf\nfind . -name '.e*'\nls -l conf/.e*")
	p.want(script.Bash, refused, "cat closed/denied/plan.txt")
	p.want(script.Bash, exact, `
		grep -r line closed
		cat closed/*/plan.txt
		echo closed/*
		ls -R closed
		echo OUTSIDE/*
		cat .*/outside/notes.txt
		cat /proc/self/environ
		cat /dev/stdin
		cat shortcut/../main.go
		cd shortcut && cat ../main.go`)
}

func TestWhatIsNotUnderstoodAsks(t *testing.T) {
	p := linkedProject(t)
	p.install("jq tree rg yarn")
	p.write("flags/-o", "")
	p.want(script.Bash, exact, `
		sort -o x a.txt
		sort --out=x a.txt
		sort --compress-program=sh a.txt
		cd flags && sort *
		uniq a.txt x
		uniq *.txt
		sed -i s/a/b/ a.txt
		sed -n 'w x' a.txt
		sed 's/a/b/e' a.txt
		sed 's/[/x/;s/]/;w f/' a.txt
		sed 's|a|b|w x|' a.txt
		sed '1r conf/.env' a.txt
		find . -delete
		find . -exec cat {} +
		find . -fprint x
		find -L . -name x
		tree -o x
		tree -Lo 1 x
		rg --pre sh x
		rg -z x
		jq -n env
		jq -n '$ENV.HOME'
		jq -n 'import "conf/app" as $a; $a'
		wc --files0-from=a.txt
		tail +1f a.txt
		stat -t -c OUTSIDE/notes.txt
		date 01010000
		printf -v PATH x
		command ls -v
		yarn --version
		cat a.txt > x
		cat $HOME/notes.txt
		cat $(echo a.txt)
		cat {a.txt,conf/.env}
		cat ~root/x
		cat a.txt &
		LD_PRELOAD=x cat a.txt
		PATH=.; cat a.txt
		false && cd src; cat main.go
		cd src | cat main.go
		(cd src); cat main.go
		cd missing; cat conf/.env
		cd src < missing; cat main.go
		cd -
		sleep 5; cat a.txt
		ls | xargs cat
		cat() { :; }; cat a.txt`)
}

func TestAHereDocumentDoesNotHideAPipe(t *testing.T) {
	newProject(t).wantOne(script.Bash, exact, "cd src | cat \"$(cat <<'E'\nconf/x\nE\n)\"")
}

func TestAProgramThatTheAgentCouldWriteIsNotKnown(t *testing.T) {
	p := newProject(t)
	p.install("cargo")
	p.write("bin/cat", "#!/bin/sh\n")
	p.write("../outside/downloads/head", "#!/bin/sh\n")
	p.link("../outside/bin/wc", filepath.Join(p.root, "bin/cat"))
	p.write("rust-toolchain.toml", "[toolchain]\npath = 'mine'\n")
	p.want(script.Bash, runs, "cat a.txt")
	p.want(script.Bash, exact, "OUTSIDE/downloads/head a.txt\nwc a.txt\ncargo --version")
	p.putOnPath(filepath.Join(p.root, "bin"))
	p.want(script.Bash, exact, "cat a.txt")
	p.want(script.Bash, runs, "head a.txt")
	p.putOnPath(".")
	p.want(script.Bash, exact, "head a.txt")
}

func TestAVersionIsNotAskedWhereAPinCouldDownloadAToolchain(t *testing.T) {
	for _, c := range []struct{ file, content, command, verdict string }{
		{"go.mod", "module x\n\ngo 1.24\n", "go version", runs},
		{"go.mod", "module x\n\ngo 1.25.0\n", "go version", exact},
		{"go.work", "go 1.24\ntoolchain go1.24.9\n", "go version", exact},
		{"rust-toolchain.toml", "[toolchain]\nchannel = '1.60'\n", "cargo -V", exact},
		{"rust-toolchain.toml", "[toolchain]\nchannel = '1.60'\n", "node -v", runs},
		{"package.json", `{"main": "src/a.js"}`, "node -v", runs},
		{"package.json", `{"volta": {"node": "18.0.0"}}`, "node -v", exact},
		{".tool-versions", "node 18\n", "node -v", exact},
		{".node-version", "18\n", "node -v", runs},
		{".node-version", "../mine\n", "node -v", exact},
	} {
		p := newProject(t)
		p.install("go cargo node")
		p.write("../outside/VERSION", "go1.24.2\ntime 2025\n")
		p.write(c.file, c.content)
		p.wantOne(script.Bash, c.verdict, "cd src && "+c.command)
	}
}

func TestRipgrepIsJudgedByTheFilesThatItSearches(t *testing.T) {
	testenv.Need(t, "rg")
	p := linkedProject(t)
	p.write(".ignore", "keys\nclosed\n")
	p.want(script.Bash, runs, "rg -n line\nrg --files\nrg -uu line -g '*.go'\ncat a.txt | rg -uu line\nrg x -t rust")
	p.want(script.Bash, asks, "rg --hidden line\nrg line keys\nrg -L line links\nrg line -g .env")
	p.want(script.Bash, names, "rg --files --hidden")
	p.want(script.Bash, exact, "rg -u line\necho | rg -u line < a.txt")
}

func TestAnIgnoreFileThatChangesLaterLetsNoSecretThrough(t *testing.T) {
	testenv.Need(t, "rg")
	p := newProject(t)
	p.write("built/server.pem", "line of a secret\n")
	p.write(".ignore", "keys\nclosed\nbuilt\n")
	const text = "rg line -g '*.{pem,txt,go}'; rg line"
	verdict, found := p.survey(p.newCall(), script.Sh, text)
	p.write(".ignore", "!.env\n")
	search := exec.Command("sh", "-c", script.Insert(script.Sh, text, found.Guards))
	search.Dir = p.root
	out, _ := search.CombinedOutput() // what it prints tells
	leaks := regexp.MustCompile(`\.env|secret|denied`).Match(out)
	if verdict != runs || leaks || !bytes.Contains(out, []byte("main.go")) {
		t.Errorf("it %s, and printed:\n%s", verdict, out)
	}
}

func TestPrefixesAreOnlyForBuilds(t *testing.T) {
	p := linkedProject(t)
	p.install("go npm npx pnpm make cargo python3 uv docker curl rake tox")
	p.write("node_modules/.bin/vitest", "#!/bin/sh\n")
	p.write("node_modules/.bin/rimraf", "#!/bin/sh\n")
	p.write(".venv/pyvenv.cfg", "")
	p.write(".venv/bin/activate", "# sets PATH\n")
	p.write(".venv/bin/pytest", "#!/bin/sh\n")
	p.write("check.sh", "#!/bin/sh\n")
	for text, prefixes := range map[string]string{
		"go test ./... -run 'A|B' -count=1 2>&1 | tail -5":    "go test",
		"cd src && CI=1 go vet && go build -o app .":          "go vet, go build",
		"npm ci && npm run build:prod":                        "npm ci, npm run build:prod",
		"npm test -- --grep 'a; b' src/main.go | grep -v ok":  "npm test",
		"PORT=3000 pnpm dev --host 127.0.0.1":                 "pnpm dev",
		"npx vitest run src -t adds":                          "npx vitest run",
		"timeout 60 python3 -m pytest -xq 'a.txt::test_b[c]'": "python3 -m pytest",
		".venv/bin/pytest -k 'a and b' --tb=short":            ".venv/bin/pytest",
		"source .venv/bin/activate && pytest -q":              "activate, pytest",
		"python3 -m pip install -e '.[test]' -r a.txt":        "python3 -m pip install",
		"uv run flask --app web run --port 5001":              "uv run flask --app web",
		"cargo test -p core parse -- --nocapture":             "cargo test",
		"tox -e py312 -q":                                     "tox -e py312",
		"rake test":                                           "rake test",
		"uv run pytest --cov-report=term:skip-covered":        "uv run pytest",
		"make":                      "make",
		"make lint test -j4":        "make lint test",
		"./check.sh quick src":      "./check.sh quick",
		"git checkout -b fix/login": "git checkout -b",
		"git commit -m \"$(cat <<'EOF'\nFix it\n\nBecause.\nEOF\n)\"": "git commit",
	} {
		p.wantOne(script.Bash, prefixes, text)
	}
	p.want(script.Bash, asks, `
		go test | tail conf/.env
		python3 -m pytest conf/.env
		go build -o .git/hooks/pre-commit
		git commit -F conf/.env`)
	p.want(script.Bash, exact, `
		go test -exec x
		go test -overlay=x
		go test OUTSIDE
		go build -o ~/bin/ls
		go run example.com/x@latest
		cd OUTSIDE && go test
		NODE_OPTIONS=--require=x npm test
		npm install left-pad
		npm install -g
		npm test --script-shell=x
		npm test -- --reporter OUTSIDE/x.js
		npm publish
		pnpm dev --host 0.0.0.0
		npx jest
		npx rimraf src
		node_modules/.bin/rimraf src
		python3 -m pip install requests
		python3 -m pip install -r https://example.com/r.txt
		python3 -m http.server
		python3 -m pytest '--junitxml=$HOME/x'
		python3 -m pytest --cov-report=xml:.git/config
		python3 x.py
		rake test -e 'puts 1'
		rake test db:drop
		tox -q -e release
		make -f a.txt
		make test SHELL=x
		make -j4 install
		echo x | make test
		./check.sh --force
		bash check.sh
		docker compose up
		curl localhost
		curl -L localhost:3000
		curl -d a localhost:3000
		curl -o a.txt localhost:3000
		curl localhost:3000 localhost:3001
		curl 'localhost:3000@example.com/'
		curl 'localhost:[3000-3001]/'
		curl localhost:3000; cat a.txt
		git branch -D main
		git clean -n
		git push --dry-run
		git checkout -- .
		git checkout -b x -- .
		git commit --amend`)
}

func TestScriptsAreFoundInCommandsThatAreNotUnderstood(t *testing.T) {
	p := newProject(t)
	for text, file := range map[string]string{
		"bash check.sh":                       "check.sh",
		"X=$Y sh -e 'my check.sh' > log":      "my check.sh",
		"cd src && uv run python3 -u tool.py": "src/tool.py",
		"if true; then ./run; fi":             "run",
		"sh -c '. ./vars.sh; echo $A'":        "vars.sh",
	} {
		missing := Scripts(p.root, script.Rough(text))
		p.write(file, "first")
		first := Scripts(p.root, script.Rough(text))
		p.write(file, "second")
		if second := Scripts(p.root, script.Rough(text)); first == missing || second == first {
			t.Errorf("%s is not bound to %s", text, file)
		}
	}
	p.write("app", "\x7fELF")
	for _, text := range []string{"./app", "cp a.txt . && cat a.txt", "find . -newer a.txt"} {
		if Scripts(p.root, script.Rough(text)) != "" {
			t.Errorf("%s runs no script", text)
		}
	}
}
