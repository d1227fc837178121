package manifest

import corev1 "k8s.io/api/core/v1"

type workspace struct {
	header
	Spec workspaceSpec `json:"spec"`
}

type workspaceSpec struct {
	Env                []corev1.EnvVar             `json:"env"`
	EnvFrom            []corev1.EnvFromSource      `json:"envFrom"`
	Flux               fluxArtifact                `json:"flux"`
	Git                gitSource                   `json:"git"`
	Image              string                      `json:"image"`
	ImagePullPolicy    string                      `json:"imagePullPolicy"`
	Local              localSource                 `json:"local"`
	PodTemplate        podTemplate                 `json:"podTemplate"`
	ProjectInfo        projectInfo                 `json:"projectInfo"`
	PulumiLogLevel     int64                       `json:"pulumiLogLevel"`
	Resources          corev1.ResourceRequirements `json:"resources"`
	SecurityProfile    string                      `json:"securityProfile"`
	ServiceAccountName string                      `json:"serviceAccountName"`
	ServiceTemplate    serviceTemplate             `json:"serviceTemplate"`
	Stacks             []workspaceStack            `json:"stacks"`
}

type fluxArtifact struct {
	URL    string `json:"url"`
	Digest string `json:"digest"`
	Dir    string `json:"dir"`
}

type gitSource struct {
	URL     string           `json:"url"`
	Ref     string           `json:"ref"`
	Dir     string           `json:"dir"`
	Shallow bool             `json:"shallow"`
	Auth    workspaceGitAuth `json:"auth"`
}

type workspaceGitAuth struct {
	GithubApp     githubApp[corev1.SecretKeySelector] `json:"githubApp"`
	Password      corev1.SecretKeySelector            `json:"password"`
	SSHPrivateKey corev1.SecretKeySelector            `json:"sshPrivateKey"`
	Token         corev1.SecretKeySelector            `json:"token"`
	Username      corev1.SecretKeySelector            `json:"username"`
}

type localSource struct {
	Dir string `json:"dir"`
}

type podTemplate struct {
	Metadata templateMetadata `json:"metadata"`
	Spec     corev1.PodSpec   `json:"spec"`
}

type serviceTemplate struct {
	Metadata templateMetadata `json:"metadata"`
}

type templateMetadata struct {
	Annotations map[string]string `json:"annotations"`
	Labels      map[string]string `json:"labels"`
}

type projectInfo struct {
	Name    string `json:"name"`
	Runtime string `json:"runtime"`
}

type workspaceStack struct {
	Name            string       `json:"name"`
	Config          []configItem `json:"config"`
	Create          bool         `json:"create"`
	Environment     []string     `json:"environment"`
	SecretsProvider string       `json:"secretsProvider"`
}

type configItem struct {
	Key       string       `json:"key"`
	Path      bool         `json:"path"`
	Secret    bool         `json:"secret"`
	Value     any          `json:"value"`
	ValueFrom configSource `json:"valueFrom"`
}

type configSource struct {
	Env  string `json:"env"`
	JSON bool   `json:"json"`
	Path string `json:"path"`
}

type update struct {
	header
	Spec updateSpec `json:"spec"`
}

type updateSpec struct {
	ContinueOnError   bool     `json:"continueOnError"`
	ExpectNoChanges   bool     `json:"expectNoChanges"`
	Message           string   `json:"message"`
	Parallel          int64    `json:"parallel"`
	Refresh           bool     `json:"refresh"`
	Remove            bool     `json:"remove"`
	Replace           []string `json:"replace"`
	RunProgram        bool     `json:"runProgram"`
	StackName         string   `json:"stackName"`
	Target            []string `json:"target"`
	TargetDependents  bool     `json:"targetDependents"`
	TTLAfterCompleted string   `json:"ttlAfterCompleted"`
	Type              string   `json:"type"`
	WorkspaceName     string   `json:"workspaceName"`
}
