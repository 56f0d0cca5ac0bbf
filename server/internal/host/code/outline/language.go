package outline

import (
	"path/filepath"
	"strings"
)

// Family is a set of languages whose files import one another, and that share
// a language server. The config names them so.
type Family string

// The families.
const (
	Go         Family = "go"
	Python     Family = "python"
	TypeScript Family = "typescript"
	Rust       Family = "rust"
	Java       Family = "java"
	CSharp     Family = "csharp"
	C          Family = "cpp"
)

// Language is a row of the table below.
type Language struct {
	Name   string
	Family Family
	// ID is what the Language Server Protocol calls it.
	ID         string
	extensions string
	grammar    string
	// queries names the files in queries/.
	queries string
}

var languages = []*Language{
	{"Go", Go, "go", ".go", "", ""},
	{"Python", Python, "python", ".py .pyi .pyw", "python", "python"},
	{"JavaScript", TypeScript, "javascript", ".js .mjs .cjs", "javascript", "javascript script jsx"},
	{"JavaScript", TypeScript, "javascriptreact", ".jsx", "javascript", "javascript script jsx"},
	{"TypeScript", TypeScript, "typescript", ".ts .mts .cts", "typescript", "typescript script"},
	{"TypeScript", TypeScript, "typescriptreact", ".tsx", "tsx", "typescript script jsx"},
	{"Rust", Rust, "rust", ".rs", "rust", "rust"},
	{"Java", Java, "java", ".java", "java", "java"},
	{"C#", CSharp, "csharp", ".cs", "csharp", "csharp"},
	{"C", C, "c", ".c", "c", "c"},
	// A header may be either, and the grammar of C++ reads both.
	{"C++", C, "cpp", ".h .cc .cpp .cxx .hh .hpp .hxx", "cpp", "cpp c"},
}

var byExtension = func() map[string]*Language {
	table := map[string]*Language{}
	for _, language := range languages {
		for extension := range strings.FieldsSeq(language.extensions) {
			table[extension] = language
		}
	}
	return table
}()

// Supported lists the languages for a message.
const Supported = "Python, Go, JavaScript, TypeScript, Rust, Java, C#, C and C++"

// LanguageOf returns the language of a file's name, or nil.
func LanguageOf(name string) *Language { return byExtension[strings.ToLower(filepath.Ext(name))] }
