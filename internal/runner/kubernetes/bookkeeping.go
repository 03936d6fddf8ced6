package kubernetes

import (
	"slices"

	"plumbline.dev/plumbline/internal/propertypath"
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
)

// IsBookkeeping reports whether the path is a record of what happened to the object, and not a setting.
func (Type) IsBookkeeping(path propertypath.Path) bool {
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
