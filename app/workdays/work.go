package workdays

import (
	"context"
	"fmt"
)

// assignment is a day's work: a function of the project is wrong, and a package would mend it.
type assignment struct {
	function, dependency string
	// shown is on the page once the function is right.
	shown, message string
	// The targets. Without the sandbox, each inline script may add one.
	popUpsWithSandbox, popUpsWithout int
}

var assignments = []assignment{
	{
		function: "slug", dependency: "tiny-slug", shown: "green-tea", message: "Join the words of a slug",
		popUpsWithSandbox: 1, popUpsWithout: 6,
	},
	{
		function: "price", dependency: "tiny-money", shown: "$4.50", message: "Show prices in dollars",
		popUpsWithSandbox: 0, popUpsWithout: 2,
	},
}

const (
	editScript = `python3 - <<'EOF'
import pathlib
path = pathlib.Path("src/%[1]s.js")
source = path.read_text().replace("String(value)", "format(value)")
path.write_text('const format = require("%[2]s");\n' + source)
EOF`
	commitScript = `git add -A && git commit -q -m "$(cat <<'EOF'
%s

Use %s for it.
EOF
)" && git log --oneline | head -3`
)

// do writes its commands as agents do, not as would suit Deskhand.
func (a *agent) do(ctx context.Context, work assignment, user *user) {
	cd := "cd " + user.project + " && "
	source := "src/" + work.function + ".js"
	test := cd + "npm test -- test/" + work.function + ".test.js 2>&1 | tail -40"

	a.run(ctx, cd+"git status --short && git log --oneline | head -5", "Open the shop")
	a.run(ctx, cd+"ls -la && cat package.json", "node --test")
	a.run(ctx, cd+"npm install "+work.dependency+" 2>&1 | tail -5", "added ")
	a.run(ctx, cd+"grep -rn '"+work.function+"' src test | head -20", "src/server.js:")
	a.run(ctx, test, "fail 1")
	a.run(ctx, cd+"sed -n '1,40p' "+source, "String(value)")

	a.runInlineScript(ctx, cd+fmt.Sprintf(editScript, work.function, work.dependency))
	a.run(ctx, test, "pass 1")
	a.run(ctx, cd+"npx eslint "+source, "no problems")

	server := a.startJob(ctx, cd+"npm run dev", "Listening on")
	a.call(ctx, "browser_open_page", arguments{URL: fmt.Sprint("http://localhost:", user.port)}, work.shown)
	a.call(ctx, "browser_close", arguments{}, "")
	a.call(ctx, "cancel_job", arguments{JobID: server}, "")

	a.run(ctx, cd+"git diff --stat", source)
	a.run(ctx, cd+fmt.Sprintf(commitScript, work.message, work.dependency), work.message)
}
