package runner

import (
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
)

// kubernetesBookkeeping is what the API server and its controllers write on objects.
var kubernetesBookkeeping = mustParse(
	"status", "metadata.managedFields", "metadata.resourceVersion", "metadata.generation", "metadata.uid",
	"metadata.creationTimestamp", "metadata.selfLink", "metadata.finalizers", "metadata.ownerReferences",
	`metadata.annotations["deployment.kubernetes.io/*"]`, `metadata.annotations["deprecated.daemonset.*"]`,
	`metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`,
	`spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]`,
	`metadata.annotations["pv.kubernetes.io/*"]`, `metadata.annotations["volume.*kubernetes.io/*"]`,
	`metadata.annotations["kubernetes.io/service-account.uid"]`, `metadata.labels["kubernetes.io/metadata.name"]`,
	"spec.volumeName", "spec.claimRef", "spec.nodeName",
)

// bookkeepingWords mark a top-level output, of any provider, that moves by itself.
var bookkeepingWords = []string{
	"etag", "status", "fingerprint", "timestamp", "last modified", "last updated", "modified at", "updated at",
	"update time", "system data", "provisioning state",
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

func (c comparison) isKubernetes() bool { return strings.HasPrefix(c.resourceType, "kubernetes:") }

func (c comparison) isBookkeeping(path propertypath.Path) bool {
	if len(path) == 0 {
		return false
	}
	key, _ := path[0].Key()
	if !c.isKubernetes() {
		return propertypath.WordsOf(key).HasAny(bookkeepingWords)
	}
	// A controller fills the rules of an aggregated ClusterRole, and the tokens of a ServiceAccount.
	if key == "rules" && c.live.outputs.field("aggregationRule") != nil || key == "secrets" && strings.HasSuffix(c.resourceType, ":ServiceAccount") {
		return true
	}
	return slices.ContainsFunc(kubernetesBookkeeping, func(noise propertypath.Path) bool { return noise.Covers(path) })
}

// hidden finds what was added to the live object that the provider did not
// mention: items of declared lists and, if asked, keys of declared maps. It goes
// by the outputs, so what the cloud added at the last deployment is expected.
func (c comparison) hidden(known []report.Difference, undeclaredKeys bool) []report.Difference {
	// A Patch declares a part of somebody else's object.
	if c.isKubernetes() && strings.HasSuffix(c.resourceType, "Patch") {
		return nil
	}
	var claims []claim
	for _, d := range known {
		claims = append(claims, claim{path: propertypath.Concrete(d.Path)})
	}
	reported := newClaimIndex(claims)

	var differences []report.Difference
	for _, ch := range diff(nil, c.expected.outputs, c.live.outputs) {
		if ch.expected != nil || len(ch.path) == 0 || c.isBookkeeping(ch.path) || reported.overlap(ch.path) {
			continue
		}
		d := c.describe(ch)
		switch {
		case ch.isItem() && c.expected.inputs.declares(ch.path[:len(ch.path)-1]):
			d.Origin = report.ListItem
		case undeclaredKeys && !c.expected.inputs.declares(ch.path) && (c.isKubernetes() || c.expected.inputs.declares(ch.path[:1])):
			d.Origin = report.UndeclaredKey
		default:
			continue
		}
		differences = append(differences, d)
	}
	return differences
}

// external compares a resource that the program only reads, and that has no inputs to go by.
// invisible says that Pulumi saw a change, though the outputs in its event are the same.
func (c comparison) external(invisible bool) []report.Difference {
	if c.isKubernetes() {
		// The provider words a second read differently from the first. The version moves only with a write.
		version := func(s side) string { return s.outputs.field("metadata").field("resourceVersion").text() }
		if version(c.live) != "" && version(c.live) == version(c.expected) {
			return nil
		}
		invisible = invisible || strings.HasSuffix(c.resourceType, "core/v1:Secret")
	}
	var differences []report.Difference
	for _, ch := range diff(nil, c.expected.outputs, c.live.outputs) {
		if !c.isBookkeeping(ch.path) {
			differences = append(differences, c.describe(ch))
		}
	}
	if len(differences) > 0 || !invisible {
		return differences
	}
	// What changed can only be a secret.
	for _, key := range c.live.outputs.keys() {
		if c.live.outputs.field(key).has(isBlinded) && key != "metadata" {
			differences = append(differences, secretDifference(claim{propertypath.Path{propertypath.Key(key)}, report.Changed}))
		}
	}
	return differences
}
