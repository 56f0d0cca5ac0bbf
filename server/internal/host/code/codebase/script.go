package codebase

import (
	"encoding/json"
	"path"
	"strings"

	"deskhand/server/internal/host/code/outline"
)

type npmPackage struct {
	Name    string                     `json:"name"`
	Source  string                     `json:"source"`
	Main    string                     `json:"main"`
	Exports json.RawMessage            `json:"exports"`
	Imports map[string]json.RawMessage `json:"imports"`
	// Any of these makes a name that of a library.
	Dependencies     map[string]string `json:"dependencies"`
	DevDependencies  map[string]string `json:"devDependencies"`
	PeerDependencies map[string]string `json:"peerDependencies"`
}

type tsconfig struct {
	Extends         json.RawMessage `json:"extends"`
	CompilerOptions struct {
		BaseURL *string             `json:"baseUrl"`
		Paths   map[string][]string `json:"paths"`
	} `json:"compilerOptions"`
	References []struct {
		Path string `json:"path"`
	} `json:"references"`
}

// aliases are the paths of a tsconfig.json, with what it inherits.
type aliases struct {
	paths             map[string][]string
	baseURL, pathsDir string
}

func (r *Resolver) scriptModule(from *File, specifier string) Target {
	specifier, _, _ = strings.Cut(specifier, "?")
	if strings.HasPrefix(specifier, ".") {
		files := r.scriptFile(path.Join(from.Dir(), specifier))
		return Target{Files: files, Unknown: files == nil}
	}
	if files := r.aliased(from, specifier); files != nil {
		return Target{Files: files}
	}
	for name := range Upward(specifier) {
		if manifest := r.packages[name]; manifest != nil {
			return Target{Files: r.inPackage(manifest, strings.TrimPrefix(specifier[len(name):], "/"))}
		}
	}
	return Target{Unknown: !r.isLibrary(from, specifier)}
}

// isLibrary tells a dependency or a module of Node from an alias that only a
// bundler's config explains.
func (r *Resolver) isLibrary(from *File, specifier string) bool {
	isPlainName := !strings.Contains(specifier, "/") && !strings.ContainsAny(specifier, "@~#$")
	if isPlainName || strings.HasPrefix(specifier, "node:") {
		return true
	}
	for dir := range Upward(from.Dir()) {
		manifest := r.npmManifest(dir)
		for name := range Upward(specifier) {
			if manifest.Dependencies[name]+manifest.DevDependencies[name]+manifest.PeerDependencies[name] != "" {
				return true
			}
		}
	}
	return strings.HasSuffix(specifier, "/promises") || strings.HasPrefix(specifier, "@jest/")
}

func (r *Resolver) npmManifest(dir string) npmPackage {
	r.mu.Lock()
	defer r.mu.Unlock()
	manifest, known := r.manifests[dir]
	if !known {
		manifest = DecodeJSON[npmPackage](r.File(path.Join(dir, "package.json")))
		r.manifests[dir] = manifest
	}
	return manifest
}

var scriptExtensions = []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json"}

// scriptFile tries the extensions and index files. TypeScript writes a.js for a.ts.
func (r *Resolver) scriptFile(rel string) []*File {
	candidates := []string{rel}
	stems := []string{rel, path.Join(rel, "index")}
	if outline.LanguageOf(rel) != nil {
		stems = append(stems, strings.TrimSuffix(rel, path.Ext(rel)))
	}
	for _, stem := range stems {
		for _, extension := range scriptExtensions {
			candidates = append(candidates, stem+extension)
		}
	}
	return r.first(candidates...)
}

func (r *Resolver) aliased(from *File, specifier string) []*File {
	if manifest := r.Nearest(from.Dir(), "package.json"); manifest != nil && strings.HasPrefix(specifier, "#") {
		targets := map[string][]string{}
		for pattern, target := range r.npmManifest(manifest.Dir()).Imports {
			targets[pattern] = stringsIn(target)
		}
		if files := r.mapped(targets, manifest.Dir(), specifier); files != nil {
			return files
		}
	}
	config := r.Nearest(from.Dir(), "tsconfig.json", "jsconfig.json")
	if config == nil {
		return nil
	}
	r.mu.Lock()
	settings := r.aliases[config]
	if settings == nil {
		settings = new(aliases)
		r.inherit(settings, config, map[*File]bool{})
		r.aliases[config] = settings
	}
	r.mu.Unlock()
	if settings.baseURL == "" {
		return r.mapped(settings.paths, settings.pathsDir, specifier)
	}
	if files := r.mapped(settings.paths, settings.baseURL, specifier); files != nil {
		return files
	}
	return r.scriptFile(path.Join(settings.baseURL, specifier))
}

// mapped follows the pattern with the longest start that fits, as TypeScript does.
func (r *Resolver) mapped(targets map[string][]string, base, specifier string) (files []*File) {
	longest := -1
	for pattern, places := range targets {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(specifier, prefix)
		rest, ends := strings.CutSuffix(rest, suffix)
		fits := starts && ends && (wild || rest == "")
		if !fits || len(prefix) <= longest {
			continue
		}
		for _, place := range places {
			if found := r.scriptFile(path.Join(base, strings.Replace(place, "*", rest, 1))); found != nil {
				files = found
				longest = len(prefix)
				break
			}
		}
	}
	return files
}

// inherit fills in what is not yet set from a config, those that it extends,
// and those beside it that it refers to.
func (r *Resolver) inherit(into *aliases, file *File, seen map[*File]bool) {
	if seen[file] {
		return
	}
	seen[file] = true
	config := DecodeJSON[tsconfig](file)
	if options := config.CompilerOptions; into.baseURL == "" && options.BaseURL != nil {
		into.baseURL = path.Join(file.Dir(), *options.BaseURL)
	}
	if into.paths == nil {
		into.paths = config.CompilerOptions.Paths
		into.pathsDir = file.Dir()
	}
	for _, parent := range stringsIn(config.Extends) {
		rel := path.Join(file.Dir(), parent)
		for name := range Upward(parent) {
			if manifest := r.packages[name]; manifest != nil {
				rel = path.Join(manifest.Dir(), strings.TrimPrefix(parent, name))
			}
		}
		for _, found := range r.first(rel, rel+".json", path.Join(rel, "tsconfig.json")) {
			r.inherit(into, found, seen)
		}
	}
	for _, reference := range config.References {
		if found := r.File(path.Join(file.Dir(), reference.Path)); found != nil && found.Dir() == file.Dir() {
			r.inherit(into, found, seen)
		}
	}
}

// inPackage finds a module of one of the tree's own packages. If it is not clear
// which sources the module is built from, the result is all of them.
func (r *Resolver) inPackage(manifest *File, subpath string) []*File {
	dir := manifest.Dir()
	declared := r.npmManifest(manifest.Dir())
	candidates := []string{path.Join("src", subpath), subpath}
	if subpath == "" {
		var exports map[string]json.RawMessage
		if json.Unmarshal(declared.Exports, &exports) == nil && exports["."] != nil {
			declared.Exports = exports["."]
		}
		candidates = []string{declared.Source, declared.Main}
		candidates = append(candidates, stringsIn(declared.Exports)...)
		candidates = append(candidates, "src", "index")
	}
	var files []*File
	for _, candidate := range candidates {
		if candidate != "" {
			files = append(files, r.scriptFile(path.Join(dir, candidate))...)
		}
	}
	if files == nil {
		files = Select(r.Under(dir), func(f *File) bool { return f.In(outline.TypeScript) && !f.IsTest() })
	}
	return Unique(files)
}

// stringsIn gives the strings of a JSON value that is one, or a list or a map of conditions.
func stringsIn(raw json.RawMessage) (found []string) {
	decoder := json.NewDecoder(strings.NewReader(string(raw)))
	for {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		isKey := strings.HasPrefix(strings.TrimSpace(string(raw[decoder.InputOffset():])), ":")
		if text, ok := token.(string); ok && !isKey {
			found = append(found, text)
		}
	}
	return found
}
