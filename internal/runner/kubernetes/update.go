package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/fieldmanager"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/runner/value"
)

// lastApplied is kubectl apply's own annotation, and not a setting.
var lastApplied = propertypath.Concrete(`metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`)

// Drops lists what updating a Kubernetes object would remove, though no preview
// shows it. The real update first takes over every field that kubectl has set,
// and its apply then deletes those that the program does not declare.
func (t Type) Drops(live, program *value.Value) []string {
	if t.IsPartial() {
		return nil
	}
	var paths []string
	for _, o := range allOwners(live) {
		// What a patch of ours put back is a default, which the API server fills in again.
		if o.isTakenOver() && o.manager != fieldmanager.Plumbline {
			paths = append(paths, undeclared(o.fields, nil, live, program)...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// undeclared lists the owned fields that the live object has and the program does not.
func undeclared(owned *value.Value, at propertypath.Path, live, program *value.Value) []string {
	var paths []string
	for _, key := range owned.Keys() {
		kind, name, _ := strings.Cut(key, ":")
		var segment propertypath.Segment
		var declared *value.Value
		switch kind {
		case "f":
			segment, declared = propertypath.Key(name), program.Field(name)
		case "k", "v":
			index := slices.IndexFunc(live.List(), isItem(name))
			if index < 0 {
				continue
			}
			segment = propertypath.Index(index)
			if i := slices.IndexFunc(program.List(), isItem(name)); i >= 0 {
				declared = program.List()[i]
			}
		default:
			continue
		}

		path, there := at.Child(segment), live.Step(segment)
		children := owned.Field(key).Keys()
		isLeaf := len(children) == 0 || slices.Contains(children, ".") && (kind == "k" || len(children) == 1)
		switch {
		case there.IsEmpty() || value.IsWithheld(declared) || value.IsUnknown(declared) || lastApplied.Covers(path):
		case declared == nil && isLeaf:
			paths = append(paths, path.String())
		default:
			paths = append(paths, undeclared(owned.Field(key), path, there, declared)...)
		}
	}
	return paths
}

// Conflicts reports whether an update that writes the live path would fail, since another manager owns it.
func (t Type) Conflicts(path propertypath.Path, live, program *value.Value) bool {
	forced := program.Field("metadata").Field("annotations").Field("pulumi.com/patchForce").Text() == "true"
	return !forced && slices.ContainsFunc(ownersAt(live, path), func(o owner) bool {
		return o.isForeign() && (t.IsPartial() || !o.isTakenOver())
	})
}

// AppliesByForce reports whether a provider with these inputs, in this environment, never meets a conflict.
func AppliesByForce(inputs *value.Value, getenv func(string) string) bool {
	setting := func(key, variable string) string { return cmp.Or(inputs.Field(key).Display(), getenv(variable)) }
	return setting(PatchForceInput, patchForceVariable) == "true" ||
		setting("enableServerSideApply", "PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY") == "false"
}
