package policyfile

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/manifest"
)

// As in an OPA bundle, only these files are data, and their folder says where under data they lie.
var dataFiles = []string{"data.json", "data.yaml", "data.yml"}

func isData(within string) bool { return slices.Contains(dataFiles, path.Base(within)) }

func (l *loader) data(name, within string, source io.Reader) error {
	value, err := manifest.ReadValue(name, source)
	if value == nil {
		return err
	}
	if folder := path.Dir(within); folder != "." {
		value = document.Object{}.With(value, strings.Split(folder, "/")...).Term()
	}
	switch added := document.AsObject(value); {
	case !added.Exists():
		return fmt.Errorf("%s: data at the top must be an object", name)
	case added.Get("pulwark") != nil:
		return fmt.Errorf("%s: data.pulwark is reserved", name)
	case !l.loose.Data.Exists():
		l.loose.Data = added
		return nil
	}
	merged, ok := l.loose.Data.Term().Value.(ast.Object).Merge(value.Value.(ast.Object))
	if !ok {
		return fmt.Errorf("%s: it sets data that another file has set", name)
	}
	l.loose.Data = document.AsObject(ast.NewTerm(merged))
	return nil
}
