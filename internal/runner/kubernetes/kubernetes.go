// Package kubernetes holds what is particular to Pulumi's Kubernetes provider.
// It works on objects that it is given, and has no client.
package kubernetes

import (
	"strings"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/value"
)

// TypePrefix starts the type of each of the provider's resources, custom resources too.
const TypePrefix = "kubernetes:"

// ProviderType is the type of the provider itself.
const ProviderType = "pulumi:providers:kubernetes"

// PatchForceInput is the provider's input that patchForceVariable is the default of.
const PatchForceInput = "enablePatchForce"

const patchForceVariable = "PULUMI_K8S_ENABLE_PATCH_FORCE"

// Replicas is the path that the scale subresource writes.
var Replicas = propertypath.Concrete("spec.replicas")

// Type is a resource type, such as kubernetes:apps/v1:Deployment.
type Type string

// TrimsLists is always true: the provider cuts a live list to the declared one, position by position.
func (Type) TrimsLists() bool { return true }

// IsPartial is true of a Patch resource, which declares a part of somebody else's object.
func (t Type) IsPartial() bool { return strings.HasSuffix(string(t), "Patch") }

// IsSecret is true of a Secret.
func (t Type) IsSecret() bool { return strings.HasSuffix(string(t), "core/v1:Secret") }

// IsRelease is true of a Helm Release, whose objects are not resources of their own.
func (t Type) IsRelease() bool { return t == report.ReleaseType }

// Expires is true of a Job that has a time to live.
func (t Type) Expires(object *value.Value) bool {
	return t == "kubernetes:batch/v1:Job" && object.Field("spec").Field("ttlSecondsAfterFinished") != nil
}

// IsUnchanged compares the resourceVersion, since the provider may format a second read differently.
func (Type) IsUnchanged(before, after *value.Value) bool {
	version := after.Field("metadata").Field("resourceVersion").Text()
	return version != "" && version == before.Field("metadata").Field("resourceVersion").Text()
}

// WithoutGeneratedName leaves out the name of an auto-named object, which differs from one preview to the next.
func (Type) WithoutGeneratedName(inputs *value.Value) *value.Value {
	metadata := inputs.Field("metadata")
	if metadata.Field("annotations").Field("pulumi.com/autonamed").Text() != "true" {
		return inputs
	}
	return inputs.With("metadata", metadata.Without("name"))
}

// PlanEnvironment is what a preview of an update must run with. Without it the preview
// stops at a field that kubectl owns, though the real update takes that field over.
func PlanEnvironment() map[string]string {
	return map[string]string{patchForceVariable: "true"}
}

// WarnsOfUnreachableCluster recognizes the warning that, with deleteUnreachable
// or skipUpdateUnreachable, is the only sign that nothing was read.
func WarnsOfUnreachableCluster(warning string) bool {
	return strings.Contains(warning, "cluster is unreachable")
}
