package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/policies"
)

var (
	// A block is a file's text if the sentence before it ends with the file's name.
	fencedBlock = regexp.MustCompile("(?ms)(?:`([\\w./-]+\\.(?:yaml|rego))`[^`:]*:\n\n)?^```(\\w+)\n(.*?)^```$")
	prompt      = regexp.MustCompile(`(?m)^\$ `)
)

// In a guide's console blocks, a line of "..." stands for any lines.
func TestTheGuidesCommandsPrintWhatTheyShow(t *testing.T) {
	for _, guide := range []string{"writing-rules.md", "gatekeeper.md"} {
		t.Run(guide, func(t *testing.T) {
			t.Parallel()
			folder, commands := t.TempDir(), 0
			for _, block := range fencedBlock.FindAllStringSubmatch(readGuide(t, guide), -1) {
				switch name, language, text := block[1], block[2], block[3]; {
				case language == "console":
					for _, step := range prompt.Split(text, -1)[1:] {
						runStep(t, folder, step)
						commands++
					}
				case name != "":
					path := filepath.Join(folder, name)
					if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
						t.Fatal(err)
					}
				case language != "sh":
					t.Errorf("no command can use this block, since no file name comes before it:\n%s", text)
				}
			}
			if commands == 0 {
				t.Error("the guide has no commands")
			}
		})
	}
}

func readGuide(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func runStep(t *testing.T, folder, step string) {
	t.Helper()
	line, shown, _ := strings.Cut(step, "\n")
	words := strings.Fields(line)
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	pattern := `(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", ".*") + `\z`
	if !regexp.MustCompile(pattern).Match(output) {
		t.Errorf("$ %s (%v)\n%s\nThe guide shows:\n%s", line, err, output, shown)
	}
}

func TestTheHelpersThatTheGuideListsExist(t *testing.T) {
	var library strings.Builder
	for name, text := range policies.Modules() {
		if strings.HasPrefix(name, "lib/") {
			library.WriteString(text)
		}
	}
	for _, helper := range regexp.MustCompile("`lib\\.(\\w+)").FindAllStringSubmatch(readGuide(t, "writing-rules.md"), -1) {
		if !regexp.MustCompile(`(?m)^` + helper[1] + `\b`).MatchString(library.String()) {
			t.Errorf("the library has no %s", helper[1])
		}
	}
}
