package check

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

// explaining returns the context to judge under, and the function that then writes the explanation, if one is wanted.
func (c *checker) explaining(ctx context.Context, title string) (context.Context, func() error) {
	if c.Explain == nil {
		return ctx, func() error { return nil }
	}
	var explanation engine.Explanation
	return engine.Explain(ctx, &explanation), func() error {
		var input bytes.Buffer
		if err := json.Indent(&input, document.Encode(explanation.Input.Term()), "  ", "  "); err != nil {
			return err
		}
		lines := append([]string{"=== " + title}, strings.Split("input: "+input.String(), "\n")...)
		for _, ran := range explanation.Rules {
			lines = append(lines, fmt.Sprintf("ran %s: mode %s, parameters %s, %d found", ran.Rule, ran.Mode, document.Encode(ran.Parameters.Term()), ran.Results))
		}
		for _, text := range explanation.Prints {
			lines = append(lines, "print "+text)
		}
		for i, line := range lines {
			lines[i] = engine.Printable(line)
		}
		_, err := fmt.Fprintln(c.Explain, strings.Join(lines, "\n")+"\n")
		return err
	}
}
