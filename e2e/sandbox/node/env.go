package node

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// resolveEnv builds the container's environment. None of the user's own gets in.
func (c *Container) resolveEnv(ctx context.Context) error {
	path := append([]string{c.Path("/bin")}, c.node.Image.Path...)
	c.env = []string{
		"PATH=" + strings.Join(path, string(os.PathListSeparator)),
		"HOME=" + c.Path("/home"),
		"TMPDIR=" + c.Path("/tmp"),
		"KUBECONFIG=" + c.Path("kubeconfig"),
		"HOSTNAME=" + c.pod.Name,
	}

	for _, variable := range slices.Concat(c.node.Image.Env, c.spec().Env) {
		value, err := c.value(ctx, variable)
		if err != nil {
			return fmt.Errorf("the variable %s: %w", variable.Name, err)
		}
		c.env = append(c.env, variable.Name+"="+value)
	}
	return nil
}

// value resolves literals, Secret keys and the pod's names. Anything else, such as a resource limit, is empty.
func (c *Container) value(ctx context.Context, variable corev1.EnvVar) (string, error) {
	switch from := variable.ValueFrom; {
	case from == nil:
		return c.localize(variable.Value), nil
	case from.SecretKeyRef != nil:
		data, err := c.secret(ctx, from.SecretKeyRef.Name)
		return string(data[from.SecretKeyRef.Key]), err
	case from.FieldRef != nil:
		return map[string]string{
			"metadata.name":           c.pod.Name,
			"metadata.namespace":      c.pod.Namespace,
			"spec.serviceAccountName": c.pod.Spec.ServiceAccountName,
		}[from.FieldRef.FieldPath], nil
	}
	return "", nil
}

// localize expands $(VARIABLE), and moves a path that is inside a volume under the container's root.
func (c *Container) localize(value string) string {
	for _, mount := range c.spec().VolumeMounts {
		if strings.HasPrefix(value+"/", mount.MountPath+"/") {
			value = c.Path(value)
			break
		}
	}
	for _, variable := range slices.Backward(c.env) {
		name, set, _ := strings.Cut(variable, "=")
		value = strings.ReplaceAll(value, "$("+name+")", set)
	}
	return value
}
