package sandbox_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"deskhand/server/testenv/servertest"
)

// Each case is a few commands, since what one leaves behind decides what is hidden from the next.
func TestNoSeriesOfCommandsUncoversASecret(t *testing.T) {
	b := start(t)
	folders := []string{".", "a", "a/b", "c", ".aws", "node_modules", "a/.git"}
	secrets := []string{".env", "id_rsa", "secrets.yml", "x.key"}
	steps := []string{
		"mv %s %s", "mv %s node_modules; mv %s node_modules",
		"ln %s %s", "ln -s %s %s", "cp -a %s %s", "mkdir -p %s/objects; touch %s/HEAD",
		"touch %s/pyvenv.cfg %s/CACHEDIR.TAG", "chmod 0 %s; chmod 700 %s", "git init -q %s; git -C %s add -f .",
	}
	var cases, commands, ran int
	rapid.Check(t, func(t *rapid.T) {
		cases++
		top := fmt.Sprint("case", cases)
		names := append([]string{"new"}, folders...)
		for range 3 {
			folder := rapid.SampledFrom(folders[:5]).Draw(t, "folder")
			name := path.Join(folder, rapid.SampledFrom(secrets).Draw(t, "secret"))
			b.Write(path.Join(top, name), dummy)
			names = append(names, name)
		}
		inTop := servertest.Args{"cwd": b.Path(top)}
		for range 3 {
			var script strings.Builder
			for _, step := range rapid.SliceOfN(rapid.SampledFrom(steps), 1, 4).Draw(t, "steps") {
				name := rapid.SampledFrom(names)
				fmt.Fprintf(&script, step+"\n", name.Draw(t, "first"), name.Draw(t, "second"))
			}
			script.WriteString("chmod -R u+rwX .; grep -R s3cr3t .")
			// One that has staged a link with a secret's name makes the next ask.
			reply := b.Call("run_shell", b.args(script.String(), inTop))
			commands++
			if reply.Field("sandboxed") == "true" {
				ran++
			}
			if strings.Contains(reply.Text, dummy) {
				t.Fatalf("%s\nshows %s", script.String(), reply.Text)
			}
		}
		b.asUser("chmod -R u+rwX " + top + "; rm -rf " + top)
	})
	if ran < commands*3/4 {
		t.Errorf("only %d of %d commands ran", ran, commands)
	}
}
