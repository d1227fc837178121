package engine_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestNoRuleThatWouldFindSomethingIsSkipped(t *testing.T) {
	bodies := []string{
		`spec.refresh == false`,
		`not spec.absent`,
		`fallback == "x"`,
		`otherwise == "x"`,
		`nothing`,
		`keyed.stack`,
		`pairs[["a", "b"]]`,
		`spec.targets[1] == "b"`,
		`some key in ["absent", "stack"]; spec[key]`,
		`some key in ["absent", spec.targets[0]]; spec.config[key]`,
		`some i, _ in ["absent"]; spec.targets[i]`,
		`some key in spec.targets; spec.config[key] == "1"`,
		`list := [x | x := spec.absent[_]]; list == []`,
		`list := array.concat([x | x := spec.absent[_]], spec.targets); list[0] == "a"`,
		`every x in spec.targets { not spec[x] }`,
		`spec.absent with input.review.object.spec.absent as true`,
		`spec.absent or spec.refresh == false`,
		`{ spec.absent; spec.stack } or { spec.stack and spec.targets }`,
		`not { spec.stack; spec.absent }`,
		`not is_string(spec.absent)`,
	}
	text := `package acme.mine
import rego.v2
spec := input.review.object.spec
default fallback := "x"
fallback := spec.absent
otherwise := spec.absent if { true } else := "x"
nothing contains spec.absent
keyed[key] := value if some key, value in spec
keyed.absent := spec.absent
pairs contains spec.targets
`
	// Each has a set of its own, since a set is skipped as a whole.
	sets := make([]string, len(bodies))
	for i, body := range bodies {
		sets[i] = fmt.Sprintf("deny_%d contains %q if { %s }", i, body, body)
	}
	text += strings.Join(sets, "\n")
	verdict := judge(t, load(t, module("p", text)), stack(t, `refresh: false, targets: [a, b], config: {a: "1"}`), none)
	says(t, verdict, bodies...)
}
