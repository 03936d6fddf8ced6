package operator

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"
)

// Paths in a workspace pod.
const (
	ProjectDir = "/share/workspace"
	EnvFile    = "/share/.env"
	sourceDir  = "/share/source"
)

const (
	workspaceNameLabel = "auto.pulumi.com/workspace-name"
	revisionAnnotation = "auto.pulumi.com/revision-hash"
)

// PodName is that of a Stack's workspace pod.
func PodName(stack string) string { return stack + "-workspace-0" }

// ProjectFile renders a Program as the Pulumi.yaml that its workspace gets.
func ProjectFile(program *Program) ([]byte, error) {
	project := map[string]json.RawMessage{"name": []byte(strconv.Quote(program.Name)), "runtime": []byte(`"yaml"`)}
	maps.Copy(project, program.Program)
	return yaml.Marshal(project)
}

func (o *Operator) applyWorkspace(ctx context.Context, stack *Stack, program *Program) (*Workspace, error) {
	project, err := ProjectFile(program)
	if err != nil {
		return nil, err
	}
	artifact := Artifact{
		URL:    fmt.Sprintf("sandbox:programs/%s/%s/%s", program.Namespace, program.Name, revision(program)),
		Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(project)),
	}
	o.artifacts.Store(artifact.Digest, project)
	env, err := o.environment(stack)
	if err != nil {
		return nil, err
	}

	workspace := &Workspace{
		TypeMeta:   metav1.TypeMeta{APIVersion: autoGroup.String(), Kind: "Workspace"},
		ObjectMeta: stack.childMeta(stack.Name),
		Spec: WorkspaceSpec{
			ServiceAccountName: stack.Spec.ServiceAccountName,
			Flux:               artifact,
			Env:                env,
			Stacks: []WorkspaceStack{{
				Name:   stack.Spec.Stack,
				Config: append(configItems(stack.Spec.Config, false), configItems(stack.Spec.Secrets, true)...),
			}},
		},
	}
	if err := controllerutil.SetControllerReference(stack, workspace, o.Client.Scheme()); err != nil {
		return nil, err
	}
	return workspace, o.apply(ctx, workspace)
}

// environment gives a Stack without a backend a folder, where PKO would use Pulumi Cloud.
func (o *Operator) environment(stack *Stack) ([]corev1.EnvVar, error) {
	const backend = "PULUMI_BACKEND_URL"
	variables := map[string]corev1.EnvVar{backend: {Name: backend, Value: stack.Spec.Backend}}
	if stack.Spec.Backend == "" {
		dir := filepath.Join(o.StateDir, stack.Namespace)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		variables[backend] = corev1.EnvVar{Name: backend, Value: "file://" + dir}
	}
	for name, ref := range stack.Spec.EnvRefs {
		switch {
		case ref.Literal != nil:
			variables[name] = corev1.EnvVar{Name: name, Value: ref.Literal.Value}
		case ref.Secret != nil:
			variables[name] = corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: ref.Secret}}
		default:
			return nil, fmt.Errorf("spec.envRefs.%s must be a literal or a secret", name)
		}
	}
	var env []corev1.EnvVar
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, variables[name])
	}
	return env, nil
}

func configItems(values map[string]string, secret bool) []ConfigItem {
	var items []ConfigItem
	for _, key := range slices.Sorted(maps.Keys(values)) {
		items = append(items, ConfigItem{Key: key, Value: values[key], Secret: secret})
	}
	return items
}

// applyStatefulSet leaves the pod to the real StatefulSet controller, which rolls it for each new generation.
func (o *Operator) applyStatefulSet(ctx context.Context, workspace *Workspace) error {
	labels := map[string]string{"auto.pulumi.com/component": "workspace", workspaceNameLabel: workspace.Name}
	set := &appsv1.StatefulSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: "StatefulSet"},
		ObjectMeta: metav1.ObjectMeta{Namespace: workspace.Namespace, Name: workspace.Name + "-workspace", Labels: labels},
		Spec: appsv1.StatefulSetSpec{
			Selector:            &metav1.LabelSelector{MatchLabels: labels},
			ServiceName:         workspace.Name + "-workspace",
			PodManagementPolicy: appsv1.ParallelPodManagement,
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{revisionAnnotation: workspace.revision()}},
				Spec: corev1.PodSpec{
					ServiceAccountName: workspace.Spec.ServiceAccountName,
					Volumes:            []corev1.Volume{{Name: "share", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
					Containers: []corev1.Container{{
						Name:         "pulumi",
						Image:        "pulumi/pulumi",
						WorkingDir:   ProjectDir,
						Env:          append(slices.Clone(workspace.Spec.Env), corev1.EnvVar{Name: "PULUMI_ENV", Value: EnvFile}),
						VolumeMounts: []corev1.VolumeMount{{Name: "share", MountPath: "/share"}},
					}},
				},
			},
		},
	}
	if err := controllerutil.SetControllerReference(workspace, set, o.Client.Scheme()); err != nil {
		return err
	}
	return o.apply(ctx, set)
}

func (w *Workspace) revision() string { return fmt.Sprintf("%s-%d", w.UID, w.Generation) }
