package manifest

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The fields of the operator's kinds, as of operator 2.9. A status is the operator's to write, so any will do.

type header struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Status     map[string]any    `json:"status"`
}

type stack struct {
	header
	Spec stackSpec `json:"spec"`
}

type stackSpec struct {
	AccessTokenSecret              string                 `json:"accessTokenSecret"`
	Backend                        string                 `json:"backend"`
	Branch                         string                 `json:"branch"`
	Commit                         string                 `json:"commit"`
	Config                         any                    `json:"config"`
	ConfigRef                      map[string]configRef   `json:"configRef"`
	ContinueResyncOnCommitMatch    bool                   `json:"continueResyncOnCommitMatch"`
	DestroyOnFinalize              bool                   `json:"destroyOnFinalize"`
	EnvRefs                        map[string]resourceRef `json:"envRefs"`
	EnvSecrets                     []string               `json:"envSecrets"`
	Environment                    []string               `json:"environment"`
	Envs                           []string               `json:"envs"`
	ExpectNoRefreshChanges         bool                   `json:"expectNoRefreshChanges"`
	FluxSource                     fluxSource             `json:"fluxSource"`
	GitAuth                        stackGitAuth           `json:"gitAuth"`
	GitAuthSecret                  string                 `json:"gitAuthSecret"`
	Prerequisites                  []prerequisite         `json:"prerequisites"`
	Preview                        bool                   `json:"preview"`
	ProgramRef                     named                  `json:"programRef"`
	ProjectRepo                    string                 `json:"projectRepo"`
	Refresh                        bool                   `json:"refresh"`
	RepoDir                        string                 `json:"repoDir"`
	ResyncFrequencySeconds         int64                  `json:"resyncFrequencySeconds"`
	RetryMaxBackoffDurationSeconds int64                  `json:"retryMaxBackoffDurationSeconds"`
	RetryOnUpdateConflict          bool                   `json:"retryOnUpdateConflict"`
	RunProgram                     bool                   `json:"runProgram"`
	Secrets                        map[string]string      `json:"secrets"`
	SecretsProvider                string                 `json:"secretsProvider"`
	SecretsRef                     map[string]resourceRef `json:"secretsRef"`
	ServiceAccountName             string                 `json:"serviceAccountName"`
	Shallow                        bool                   `json:"shallow"`
	Stack                          string                 `json:"stack"`
	TargetDependents               bool                   `json:"targetDependents"`
	Targets                        []string               `json:"targets"`
	UpdateTemplate                 update                 `json:"updateTemplate"`
	UseLocalStackOnly              bool                   `json:"useLocalStackOnly"`
	WorkspaceReclaimPolicy         string                 `json:"workspaceReclaimPolicy"`
	WorkspaceTemplate              workspace              `json:"workspaceTemplate"`
}

type named struct {
	Name string `json:"name"`
}

type configRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	JSON bool   `json:"json"`
}

type resourceRef struct {
	Type       string        `json:"type"`
	Env        named         `json:"env"`
	Filesystem filesystemRef `json:"filesystem"`
	Literal    literalRef    `json:"literal"`
	Secret     secretRef     `json:"secret"`
}

type filesystemRef struct {
	Path string `json:"path"`
}

type literalRef struct {
	Value string `json:"value"`
}

type secretRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Key       string `json:"key"`
}

type fluxSource struct {
	Dir       string    `json:"dir"`
	SourceRef sourceRef `json:"sourceRef"`
}

type sourceRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

type stackGitAuth struct {
	AccessToken resourceRef            `json:"accessToken"`
	BasicAuth   basicAuth              `json:"basicAuth"`
	GithubApp   githubApp[resourceRef] `json:"githubApp"`
	SSHAuth     sshAuth                `json:"sshAuth"`
}

type basicAuth struct {
	UserName resourceRef `json:"userName"`
	Password resourceRef `json:"password"`
}

type sshAuth struct {
	SSHPrivateKey resourceRef `json:"sshPrivateKey"`
	Password      resourceRef `json:"password"`
}

type githubApp[Ref any] struct {
	AppID          Ref `json:"appID"`
	InstallationID Ref `json:"installationID"`
	PrivateKey     Ref `json:"privateKey"`
}

type prerequisite struct {
	Name        string      `json:"name"`
	Requirement requirement `json:"requirement"`
}

type requirement struct {
	SucceededWithinDuration string `json:"succeededWithinDuration"`
}
