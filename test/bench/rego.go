package main

import (
	"regexp"
	"slices"
	"strings"
)

// A definition is one rule or function of a module.
type definition struct{ name, text string }

var (
	definitionStart = regexp.MustCompile(`^(?:default )?([A-Za-z_]\w*)`)
	literalText     = regexp.MustCompile("\"(?:[^\"\\\\\n]|\\\\.)*\"|`[^`]*`|#.*")
	reference       = regexp.MustCompile(`[A-Za-z_][\w.]*`)
)

// definitionsOf splits a module. It relies on the layout of opa fmt, which Regal enforces:
// nothing but a definition starts a line with a letter.
func definitionsOf(module string) []definition {
	var definitions []definition
	for line := range strings.Lines(module) {
		switch start := definitionStart.FindStringSubmatch(line); {
		case start != nil && (start[1] == "package" || start[1] == "import"), strings.HasPrefix(line, "#"):
		case start != nil && start[1] != "else":
			definitions = append(definitions, definition{start[1], line})
		case len(definitions) > 0:
			definitions[len(definitions)-1].text += line
		}
	}
	return definitions
}

// referencesIn lists the dotted names in Rego, outside its strings and comments.
func referencesIn(text string) []string {
	return reference.FindAllString(literalText.ReplaceAllString(text, " "), -1)
}

// neededBy returns the part of the library that the rules reach.
func neededBy(library []definition, rules ...rule) string {
	needed := map[string]bool{}
	var visit func(text, prefix string)
	visit = func(text, prefix string) {
		for _, ref := range referencesIn(text) {
			ref, inLibrary := strings.CutPrefix(ref, prefix)
			if name, _, _ := strings.Cut(ref, "."); inLibrary && !needed[name] {
				needed[name] = true
				visit(textOf(library, func(d definition) bool { return d.name == name }), "")
			}
		}
	}
	for _, r := range rules {
		visit(r.text(), "lib.")
	}
	return textOf(library, func(d definition) bool { return needed[d.name] })
}

func textOf(definitions []definition, wanted func(definition) bool) string {
	var text strings.Builder
	for _, d := range definitions {
		if wanted(d) {
			text.WriteString(d.text)
		}
	}
	return text.String()
}

func defines(definitions []definition, name string) bool {
	return slices.ContainsFunc(definitions, func(d definition) bool { return d.name == name })
}
