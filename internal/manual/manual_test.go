package manual_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manual"
)

func TestTheRuleReferenceIsUpToDate(t *testing.T) {
	rules, err := engine.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	if err := manual.Reference(&want, rules.Rules()); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../../docs/rules.md"); err != nil || string(got) != want.String() {
		t.Errorf("docs/rules.md does not match the rules' METADATA; run make generate (%v)", err)
	}
}
