package kubernetes

import (
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/runner/value"
)

// bookkeeping is what the API server and its controllers write on objects.
var bookkeeping = mustParse(
	"status", "metadata.managedFields", "metadata.resourceVersion", "metadata.generation", "metadata.uid",
	"metadata.creationTimestamp", "metadata.selfLink", "metadata.finalizers", "metadata.ownerReferences",
	`metadata.annotations["deployment.kubernetes.io/*"]`, `metadata.annotations["deprecated.daemonset.*"]`,
	`metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`,
	`spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]`,
	`metadata.annotations["pv.kubernetes.io/*"]`, `metadata.annotations["volume.*kubernetes.io/*"]`,
	`metadata.annotations["kubernetes.io/service-account.uid"]`, `metadata.labels["kubernetes.io/metadata.name"]`,
	"spec.volumeName", "spec.claimRef", "spec.nodeName",
)

// IsBookkeeping reports whether the API server or one of its controllers writes this path.
func (t Type) IsBookkeeping(path propertypath.Path, live *value.Value) bool {
	// A controller fills the rules of an aggregated ClusterRole, and the tokens of a ServiceAccount.
	key, _ := path[0].Key()
	if key == "rules" && live.Field("aggregationRule") != nil || key == "secrets" && strings.HasSuffix(string(t), ":ServiceAccount") {
		return true
	}
	return slices.ContainsFunc(bookkeeping, func(pattern propertypath.Path) bool { return pattern.Covers(path) })
}

func mustParse(texts ...string) []propertypath.Path {
	paths := make([]propertypath.Path, len(texts))
	for i, text := range texts {
		var err error
		if paths[i], err = propertypath.Parse(text); err != nil {
			panic(err)
		}
	}
	return paths
}
