package kubernetes

import (
	"encoding/json"
	"slices"
	"strings"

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
	for _, entry := range live.Field("metadata").Field("managedFields").List() {
		manager := entry.Field("manager").Text()
		if entry.Field("subresource").Text() != "status" && (strings.HasPrefix(manager, "kubectl") || manager == "before-first-apply") {
			paths = append(paths, undeclared(entry.Field("fieldsV1"), nil, live, program)...)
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

// isItem matches a list's item by its key fields, or by its value. A program may leave a key field to its default.
func isItem(identity string) func(*value.Value) bool {
	var keys map[string]json.RawMessage
	if json.Unmarshal([]byte(identity), &keys) != nil {
		return func(item *value.Value) bool { return item.JSON() == identity }
	}
	return func(item *value.Value) bool {
		matched := false
		for key, want := range keys {
			if field := item.Field(key); field != nil {
				if matched = field.JSON() == string(want); !matched {
					break
				}
			}
		}
		return matched
	}
}
