package survey

import (
	"path/filepath"
	"testing"

	"deskhand/server/internal/run/shells/script"
)

func TestPowerShell(t *testing.T) {
	p := newProject(t)
	p.install("npm go")
	p.want(script.PowerShell, runs, `
		Get-ChildItem src -Recurse | Select-Object -First 5 Name, Length | Format-Table -AutoSize
		gci -Path src,conf -Recurse -Filter *.go | Select-String -Pattern 'line' | select -ExpandProperty Line
		Get-Content a.txt -TotalCount 5; type "b c.txt" | Measure-Object -Line
		Select-String line src/*.go 2>$null
		cd src; Get-Content main.go && Get-Location
		gc a.txt,1.txt -ErrorAction SilentlyContinue | sls line -Context 0,2
		Get-ChildItem -Force -Directory conf
		Test-Path a.txt; echo 'it''s done'; Get-Command go`)
	p.want(script.PowerShell, asks, `
		Get-Content conf/.env
		gc a.txt, conf/.env
		Get-Content 'conf/*'
		Set-Location conf; gc -LiteralPath .env
		Get-ChildItem keys | Select-String line
		sls -Path keys/innocent.txt line
		Get-ChildItem -Recurse -Force .env
		Get-ChildItem OUTSIDE`)
	p.want(script.PowerShell, names, "Get-ChildItem -Force conf")
	p.want(script.PowerShell, exact, `
		Get-Content env:HOME
		Get-ChildItem Env:
		Get-Content ~/notes.txt
		Get-Content conf/.en[v]
		Get-Content */.env
		Get-Content -Pa conf/.env
		Get-Content -Path:conf/.env
		Get-Content "$HOME/notes.txt"
		Get-Content (echo a.txt)
		Get-Content a.txt > b.txt
		Get-Content 'a.txt’; rm x; ’'
		Get-Content missing -ErrorAction Break
		Get-Content missing -ea 6
		Get-Content a.txt,0x10
		Get-Content 1kb,a.txt
		Get-ChildItem -Recurse closed
		Get-ChildItem | Get-Content
		Get-ChildItem | ForEach-Object Delete
		Get-Item . | Select-Object -ExpandProperty Parent
		Remove-Item a.txt
		$env:NODE_OPTIONS='x'; npm test
		npm test --% x
		go test -run 'a" -exec "x'`)
	p.want(script.PowerShell, "npm test", `$env:CI='1'; cd src; npm test 2>&1 | Select-Object -Last 20`)
}

func TestCmd(t *testing.T) {
	p := newProject(t)
	p.install("npm go")
	p.want(script.Cmd, runs, `
		dir /b src & type a.txt "b c.txt" 2>nul
		cd src && dir /s /b *.go
		type *.txt || echo none`)
	p.want(script.Cmd, asks, "cd conf && type .env\ncd conf && type E*\ncd keys & type *.txt")
	p.want(script.Cmd, exact, `
		type %USERPROFILE%
		type a.txt,x
		type a.txt > b.txt
		echo a ^& del x
		echo "a\" & del x & "
		dir /s closed
		del a.txt
		set PATH=x&& npm test`)
	p.want(script.Cmd, names, "dir /a conf")
	p.want(script.Cmd, "npm test", "set CI=1&& npm test 2>&1")

	// cmd looks in its folder first, so a grant for the go on PATH must not cover this one.
	usual, _ := p.env.Find("go", p.root)
	own := p.write(filepath.Base(usual), "")
	if _, found := p.survey(p.newCall(), script.Cmd, "go test"); found.Parts[0].Executable != own {
		t.Errorf("the folder's own go is taken for %s", found.Parts[0].Executable)
	}
}

func TestProgramsOfWindows(t *testing.T) {
	if !onWindows {
		t.Skip("findstr and where are Windows's")
	}
	p := newProject(t)
	p.install("findstr where sort find")
	p.want(script.Cmd, runs, `
		type src\main.go | findstr /i /c:"line of"
		findstr /s /n line src\*.go
		where go`)
	p.want(script.Cmd, asks, `
		findstr line conf\.env
		findstr /s line conf\*
		findstr /s line keys\innocent.txt`)
	p.want(script.Cmd, exact, `
		findstr /f:a.txt line
		findstr -f:a.txt line
		findstr /s line *
		sort /o b.txt a.txt
		type \notes.txt
		type C:notes.txt`)
	p.want(script.PowerShell, runs, `ls src; cat src\main.go | sort`)
	p.want(script.Bash, exact, "echo a")
}
