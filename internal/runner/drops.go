package runner

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"plumbline.dev/plumbline/internal/propertypath"
)

// fieldSet is Kubernetes' FieldsV1: the fields that one manager owns, as a tree.
type fieldSet map[string]fieldSet

// lastApplied is kubectl's own note of what it applied, and nobody's setting.
var lastApplied = propertypath.Concrete(`metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`)

// drops lists what updating a Kubernetes object would remove, though no preview
// shows it. The real update first takes over every field that kubectl has set,
// and its apply then deletes those that the program does not declare.
func (c *collector) drops(event apitype.StepEventMetadata) []string {
	if event.Op != apitype.OpUpdate || !strings.HasPrefix(event.Type, "kubernetes:") || strings.HasSuffix(event.Type, "Patch") {
		return nil
	}
	var metadata struct {
		ManagedFields []struct {
			Manager, Subresource string
			FieldsV1             fieldSet
		}
	}
	if raw, err := json.Marshal(event.Old.Outputs["metadata"]); err != nil || json.Unmarshal(raw, &metadata) != nil {
		return nil
	}
	live, program := c.converter.properties(event.Type, event.Old.Outputs), c.converter.properties(event.Type, event.New.Inputs)
	var paths []string
	for _, entry := range metadata.ManagedFields {
		if entry.Subresource != "status" && (strings.HasPrefix(entry.Manager, "kubectl") || entry.Manager == "before-first-apply") {
			paths = append(paths, entry.FieldsV1.undeclared(nil, live, program)...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// undeclared lists the owned fields that the live object has and the program does not.
func (owned fieldSet) undeclared(at propertypath.Path, live, program *value) []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(owned)) {
		kind, name, _ := strings.Cut(key, ":")
		var segment propertypath.Segment
		var declared *value
		switch kind {
		case "f":
			segment, declared = propertypath.Key(name), program.field(name)
		case "k", "v":
			index := slices.IndexFunc(live.list(), isItem(name))
			if index < 0 {
				continue
			}
			segment = propertypath.Index(index)
			if i := slices.IndexFunc(program.list(), isItem(name)); i >= 0 {
				declared = program.list()[i]
			}
		default:
			continue
		}

		path, there := at.Child(segment), live.step(segment)
		_, ownsWhole := owned[key]["."]
		isLeaf := len(owned[key]) == 0 || ownsWhole && (kind == "k" || len(owned[key]) == 1)
		switch {
		case there.isEmpty() || isBlinded(declared) || isUnknown(declared) || lastApplied.Covers(path):
		case declared == nil && isLeaf:
			paths = append(paths, path.String())
		default:
			paths = append(paths, owned[key].undeclared(path, there, declared)...)
		}
	}
	return paths
}

// isItem matches a list's item by its key fields, or by its value. A program may leave a key field to its default.
func isItem(identity string) func(*value) bool {
	var keys map[string]json.RawMessage
	if json.Unmarshal([]byte(identity), &keys) != nil {
		return func(item *value) bool { return item.json() == identity }
	}
	return func(item *value) bool {
		matched := false
		for key, want := range keys {
			if field := item.field(key); field != nil {
				if matched = field.json() == string(want); !matched {
					break
				}
			}
		}
		return matched
	}
}
