package ruletest

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pulwark/pulwark/internal/engine"
)

//go:embed scaffold
var scaffold embed.FS

var ruleName = regexp.MustCompile(`^[a-z][a-z0-9]*([-_][a-z0-9]+)*$`)

// Scaffold writes a rule and its test, and returns their paths. The name is the rule's id,
// after an optional folder. It writes neither file if either exists.
func Scaffold(name string) (rule, test string, err error) {
	folder, name := filepath.Split(strings.TrimSuffix(name, ".rego"))
	if !ruleName.MatchString(name) {
		return "", "", fmt.Errorf("%q cannot name a rule: use lower-case words with hyphens between them, as in require-refresh", name)
	}
	segment := strings.ReplaceAll(name, "-", "_")
	fill := func(template string) string {
		text, _ := scaffold.ReadFile("scaffold/" + template) // embedded
		return strings.ReplaceAll(string(text), "NAME", segment)
	}
	rule, test = filepath.Join(folder, segment+".rego"), filepath.Join(folder, segment+"_test.rego")
	ruleText, testText := fill("rule.txt"), fill("test.txt")
	if err := loadsAsRule(strings.ReplaceAll(name, "_", "-"), rule, ruleText); err != nil {
		return "", "", fmt.Errorf("%q cannot name a rule: %w", name, err)
	}

	if err := os.MkdirAll(filepath.Dir(rule), 0o755); err != nil { //nolint:gosec // Source code is for all to read.
		return "", "", err
	}
	if err := create(rule, ruleText); err != nil {
		return "", "", err
	}
	if err := create(test, testText); err != nil {
		return "", "", errors.Join(err, os.Remove(rule))
	}
	return rule, test, nil
}

// loadsAsRule catches the ids of built-in rules, and the names that mark a library or a test.
func loadsAsRule(id, file, text string) error {
	var source engine.Source
	source.Spec.Modules = map[string]string{file: text}
	loaded, err := engine.Load([]engine.Source{source})
	if err != nil {
		return err
	}
	if _, err := loaded.Rule(id); err != nil {
		return errors.New("it marks a library or a test")
	}
	return nil
}

func create(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // Source code is for all to read.
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
