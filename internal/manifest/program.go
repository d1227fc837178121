package manifest

type program struct {
	header
	Program programBody `json:"program"`
}

type programBody struct {
	Configuration map[string]programSetting  `json:"configuration"`
	Outputs       map[string]any             `json:"outputs"`
	Packages      map[string]string          `json:"packages"`
	Resources     map[string]programResource `json:"resources"`
	Variables     map[string]any             `json:"variables"`
}

type programSetting struct {
	Type    string `json:"type"`
	Default any    `json:"default"`
}

type programResource struct {
	Type       string          `json:"type"`
	Get        programRead     `json:"get"`
	Options    resourceOptions `json:"options"`
	Properties map[string]any  `json:"properties"`
}

type programRead struct {
	ID    string         `json:"id"`
	State map[string]any `json:"state"`
}

type resourceOptions struct {
	AdditionalSecretOutputs []string       `json:"additionalSecretOutputs"`
	Aliases                 []string       `json:"aliases"`
	CustomTimeouts          customTimeouts `json:"customTimeouts"`
	DeleteBeforeReplace     bool           `json:"deleteBeforeReplace"`
	DependsOn               []any          `json:"dependsOn"`
	IgnoreChanges           []string       `json:"ignoreChanges"`
	Import                  string         `json:"import"`
	Parent                  any            `json:"parent"`
	Protect                 bool           `json:"protect"`
	Provider                any            `json:"provider"`
	Providers               map[string]any `json:"providers"`
	Version                 string         `json:"version"`
}

type customTimeouts struct {
	Create string `json:"create"`
	Delete string `json:"delete"`
	Update string `json:"update"`
}
