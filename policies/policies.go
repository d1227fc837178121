// Package policies embeds the built-in Rego, its data and the schema of its input.
package policies

import (
	"embed"
	"encoding/json"
	"io/fs"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed lib rules data schema
var files embed.FS

// Modules returns the library and the rules by path, without their tests.
func Modules() map[string]string {
	modules := map[string]string{}
	for _, pattern := range []string{"lib/*.rego", "rules/*/*.rego"} {
		for _, path := range must(fs.Glob(files, pattern)) {
			if !strings.HasSuffix(path, "_test.rego") {
				modules[path] = string(must(files.ReadFile(path)))
			}
		}
	}
	return modules
}

// Data returns what rules find under data.pulwark.data.
func Data() map[string]any {
	return map[string]any{"stateful_types": decode("data/stateful_types.yaml", yaml.Unmarshal)}
}

// InputSchema returns the JSON Schema of a rule's input.
func InputSchema() map[string]any {
	schema := decode("schema/input.json", json.Unmarshal)
	preview := decode("schema/preview.json", json.Unmarshal)
	schema["properties"].(map[string]any)["preview"] = preview
	maps.Copy(schema["definitions"].(map[string]any), preview["definitions"].(map[string]any))
	return schema
}

func decode(path string, unmarshal func([]byte, any) error) map[string]any {
	var value map[string]any
	err := unmarshal(must(files.ReadFile(path)), &value)
	return must(value, err)
}

// must is for the embedded files, which every test of the engine reads.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
