package syntax

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// CheckTypeScript is replaced, as a program starts, by a check that can be stopped.
var CheckTypeScript = CheckScript

// CheckScript parses JavaScript or TypeScript, for as long as that takes.
func CheckScript(path, text string) *Problem {
	loader := api.LoaderJSX // React projects put JSX in .js files
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ts", ".mts", ".cts":
		loader = api.LoaderTS
	case ".tsx":
		loader = api.LoaderTSX
	}
	result := api.Transform(text, api.TransformOptions{
		Loader:      loader,
		LogLevel:    api.LogLevelSilent,
		JSX:         api.JSXPreserve,
		TsconfigRaw: `{"compilerOptions":{"experimentalDecorators":true}}`,
	})
	isDeclarationFile := strings.Contains(filepath.Base(path), ".d.")
	for _, message := range result.Errors {
		// In a declaration file a constant has a type and no value.
		if message.Location == nil || isDeclarationFile && strings.HasSuffix(message.Text, "must be initialized") {
			continue
		}
		offset := startOfLine(text, message.Location.Line) + message.Location.Column
		return problemAtOffset(text, offset, message.Text)
	}
	return nil
}

// startOfLine counts lines as JavaScript does, which ends them in more ways than an editor.
func startOfLine(text string, number int) int {
	endings := regexp.MustCompile(`\r\n|[\r\n\x{2028}\x{2029}]`).FindAllStringIndex(text, number-1)
	if len(endings) > 0 {
		return endings[len(endings)-1][1]
	}
	return 0
}
