package pko

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WorkspaceSpec has every field of PKO's, so that a Stack's template can be merged into it as PKO does.
//
// +kubebuilder:object:generate=false
type WorkspaceSpec struct {
	ServiceAccountName string                      `json:"serviceAccountName,omitempty"`
	SecurityProfile    string                      `json:"securityProfile,omitempty"`
	Image              string                      `json:"image,omitempty"`
	ImagePullPolicy    string                      `json:"imagePullPolicy,omitempty"`
	PulumiLogLevel     uint                        `json:"pulumiLogLevel,omitempty"`
	Git                *gitSource                  `json:"git,omitempty"`
	Flux               *Artifact                   `json:"flux,omitempty"`
	Local              json.RawMessage             `json:"local,omitempty"`
	Env                []corev1.EnvVar             `json:"env,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	EnvFrom            []corev1.EnvFromSource      `json:"envFrom,omitempty"`
	Resources          corev1.ResourceRequirements `json:"resources"`
	PodTemplate        *corev1.PodTemplateSpec     `json:"podTemplate,omitempty"`
	ServiceTemplate    json.RawMessage             `json:"serviceTemplate,omitempty"`
	Stacks             []workspaceStack            `json:"stacks,omitempty"`
}

// Artifact is a revision that a Flux source or a Program serves.
//
// +kubebuilder:object:generate=false
type Artifact struct {
	URL    string `json:"url"`
	Digest string `json:"digest"`
	Dir    string `json:"dir,omitempty"`
}

type gitSource struct {
	URL     string  `json:"url"`
	Ref     string  `json:"ref"`
	Dir     string  `json:"dir,omitempty"`
	Shallow bool    `json:"shallow,omitempty"`
	Auth    gitAuth `json:"auth,omitzero"`
}

type gitAuth struct {
	SSHPrivateKey *corev1.SecretKeySelector            `json:"sshPrivateKey,omitempty"`
	Username      *corev1.SecretKeySelector            `json:"username,omitempty"`
	Password      *corev1.SecretKeySelector            `json:"password,omitempty"`
	Token         *corev1.SecretKeySelector            `json:"token,omitempty"`
	GitHubApp     map[string]*corev1.SecretKeySelector `json:"githubApp,omitempty"`
}

type workspaceStack struct {
	Name            string       `json:"name"`
	Create          bool         `json:"create"`
	SecretsProvider string       `json:"secretsProvider,omitempty"`
	Environment     []string     `json:"environment,omitempty"`
	Config          []configItem `json:"config,omitempty"`
}

type configItem struct {
	Key       string          `json:"key"`
	Path      bool            `json:"path,omitempty"`
	Secret    bool            `json:"secret"`
	Value     json.RawMessage `json:"value,omitempty"`
	ValueFrom *configSource   `json:"valueFrom,omitempty"`
}

type configSource struct {
	Env  string `json:"env,omitempty"`
	Path string `json:"path,omitempty"`
	JSON bool   `json:"json,omitempty"`
}

// WholeSpec has every field of a Stack's spec. It is decoded strictly, since one that we do not know could change the workspace.
//
// +kubebuilder:object:generate=false
type WholeSpec struct {
	Stack              string                     `json:"stack"`
	Backend            string                     `json:"backend"`
	AccessTokenSecret  string                     `json:"accessTokenSecret"`
	ServiceAccountName string                     `json:"serviceAccountName"`
	SecretsProvider    string                     `json:"secretsProvider"`
	Environment        []string                   `json:"environment"`
	Envs               []string                   `json:"envs"`
	EnvSecrets         []string                   `json:"envSecrets"`
	EnvRefs            map[string]reference       `json:"envRefs"`
	Config             map[string]json.RawMessage `json:"config"`
	ConfigRef          map[string]configMapKey    `json:"configRef"`
	Secrets            map[string]string          `json:"secrets"`
	SecretsRef         map[string]reference       `json:"secretsRef"`

	ProjectRepo   string `json:"projectRepo"`
	RepoDir       string `json:"repoDir"`
	Shallow       bool   `json:"shallow"`
	GitAuthSecret string `json:"gitAuthSecret"`
	GitAuth       struct {
		AccessToken *reference `json:"accessToken"`
		BasicAuth   struct {
			UserName *reference `json:"userName"`
			Password *reference `json:"password"`
		} `json:"basicAuth"`
		SSHAuth struct {
			SSHPrivateKey *reference `json:"sshPrivateKey"`
			Password      *reference `json:"password"`
		} `json:"sshAuth"`
		GitHubApp map[string]*reference `json:"githubApp"`
	} `json:"gitAuth"`
	ProgramRef *corev1.LocalObjectReference `json:"programRef"`
	FluxSource *struct {
		Dir       string    `json:"dir"`
		SourceRef SourceRef `json:"sourceRef"`
	} `json:"fluxSource"`

	WorkspaceTemplate struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            json.RawMessage   `json:"spec"`
		Status          json.RawMessage   `json:"status"`
	} `json:"workspaceTemplate"`
}

// notForWorkspace are the other fields of a Stack's spec.
var notForWorkspace = []string{
	"branch", "commit", "continueResyncOnCommitMatch", "destroyOnFinalize", "expectNoRefreshChanges", "prerequisites", "preview",
	"refresh", "resyncFrequencySeconds", "retryMaxBackoffDurationSeconds", "retryOnUpdateConflict", "runProgram",
	"targetDependents", "targets", "updateTemplate", "useLocalStackOnly", "workspaceReclaimPolicy",
}

// SourceRef names what serves a Stack's artifact.
//
// +kubebuilder:object:generate=false
type SourceRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// reference is a literal, or a Secret's key.
type reference struct {
	Type    string `json:"type"`
	Literal struct {
		Value string `json:"value"`
	} `json:"literal"`
	Secret *struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Key       string `json:"key"`
	} `json:"secret"`
}

type configMapKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	JSON bool   `json:"json"`
}
