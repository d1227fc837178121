// Package integration tests what a user sees of Pulwark on a real API server, with the chart installed by Helm.
package integration

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
)

var shared cluster.Shared

func TestMain(m *testing.M) {
	defer shared.Stop()
	m.Run()
}

const (
	apiStack            = "stacks.pulumi.com/api"
	protectedNamespace  = "pulwark.dev/protect=true"
	disposableNamespace = "pulwark.dev/protect=false"
	restricted          = "spec: {profile: restricted}"
	pastedToken         = "spec: {envRefs: {PULUMI_ACCESS_TOKEN: {type: Literal, literal: {value: pasted-by-mistake}}}}"
	succeeded           = "status: {lastUpdate: {type: up, state: succeeded, lastSuccessfulCommit: abc123}}"
)

// A finding is an entry of the JSON output of check and audit.
type finding struct {
	Rule, Action, Field, Message, Fix string
	Subject                           json.RawMessage
}

// findingsIn reads JSON output, and keeps the findings whose subject mentions the text.
func findingsIn(t *testing.T, result cluster.Result, subject string) []finding {
	t.Helper()
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%s: %v\n%s", result.What, err, result.Output())
	}
	var findings []finding
	for _, finding := range report.Findings {
		if strings.Contains(string(finding.Subject), subject) {
			findings = append(findings, finding)
		}
	}
	return findings
}

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	cluster.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	cluster.Must(t, err)
	return string(content)
}

// awaitOutput repeats a command until its output holds each of the texts, and returns that output.
func awaitOutput(t *testing.T, command func() cluster.Result, texts ...string) (output string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		output = command().Output()
		for _, text := range texts {
			if !strings.Contains(output, text) {
				return errors.New("no " + text + " in:\n" + output)
			}
		}
		return nil
	})
	return output
}

func events(user *cluster.User) func() cluster.Result {
	return func() cluster.Result { return user.Kubectl("get", "events", "--output=yaml") }
}
