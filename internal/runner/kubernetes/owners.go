package kubernetes

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/fieldmanager"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/runner/value"
)

// owner is an entry of metadata.managedFields.
type owner struct {
	manager, time, subresource string
	fields                     *value.Value
}

func (o owner) isDeployer() bool    { return fieldmanager.IsDeployer(o.manager) }
func (o owner) isForeign() bool     { return !o.isDeployer() }
func (o owner) isPersonsTool() bool { return fieldmanager.IsPersonsTool(o.manager) }

// isTakenOver reports whether the provider makes the entry's fields its own before it updates the object.
func (o owner) isTakenOver() bool {
	return o.subresource == "" && (strings.HasPrefix(o.manager, "kubectl") || o.manager == "before-first-apply")
}

// allOwners lists those who manage anything but the object's status, the latest first.
func allOwners(live *value.Value) (owners []owner) {
	for _, entry := range live.Field("metadata").Field("managedFields").List() {
		text := func(key string) string { return entry.Field(key).Text() }
		if text("subresource") != "status" {
			owners = append(owners, owner{text("manager"), text("time"), text("subresource"), entry.Field("fieldsV1")})
		}
	}
	slices.SortStableFunc(owners, func(a, b owner) int { return cmp.Compare(b.time, a.time) })
	return owners
}

// ownersAt lists those whose claim on a live path is the most exact.
func ownersAt(live *value.Value, path propertypath.Path) (owners []owner) {
	best := 1
	for _, o := range allOwners(live) {
		if claim := claimOn(o.fields, live, path); claim > best {
			best, owners = claim, []owner{o}
		} else if claim == best {
			owners = append(owners, o)
		}
	}
	return owners
}

// claimOn is 0 if the fields do not cover the path. It is the higher the further along the path they
// reach, and higher for the value there than for a part of it.
func claimOn(fields, live *value.Value, path propertypath.Path) int {
	if len(path) == 0 {
		if len(fields.Keys()) == 0 || fields.Field(".") != nil {
			return 2
		}
		return 1
	}
	claim := 0
	for _, key := range keysFor(fields, live, path[0]) {
		child, rest := fields.Field(key), path[1:]
		if len(child.Keys()) == 0 {
			rest = nil // an atomic list or map is owned whole
		}
		if deeper := claimOn(child, live.At(path[:1]), rest); deeper > 0 {
			claim = max(claim, deeper+2)
		}
	}
	return claim
}

// keysFor finds a step of a path among managed fields. In a list that Pulumi withholds, it could be any item.
func keysFor(fields, live *value.Value, step propertypath.Segment) []string {
	if key, isKey := step.Key(); isKey {
		if fields.Field("f:"+key) == nil {
			return nil
		}
		return []string{"f:" + key}
	}
	return slices.DeleteFunc(fields.Keys(), func(key string) bool {
		kind, identity, _ := strings.Cut(key, ":")
		return kind != "k" && kind != "v" || !value.IsWithheld(live) && !isItem(identity)(live.Step(step))
	})
}

// isItem matches a list's item by its key fields, or by its value. A program may leave a key field to its default.
func isItem(identity string) func(*value.Value) bool {
	var decoded any
	_ = json.Unmarshal([]byte(identity), &decoded) // one that is malformed matches nothing
	keys, isKeyed := decoded.(map[string]any)
	if !isKeyed {
		keys = map[string]any{"": decoded}
	}
	want := value.Converter{}.Properties(keys, nil)
	return func(item *value.Value) bool {
		if !isKeyed {
			return item != nil && value.Identical(item, want.Field(""))
		}
		matched := false
		for _, key := range want.Keys() {
			if field := item.Field(key); field != nil {
				if matched = value.Identical(field, want.Field(key)); !matched {
					break
				}
			}
		}
		return matched
	}
}

// ownersOf lists who wrote a change. A default inside something new belongs to whoever added that.
func ownersOf(change value.Change, live *value.Value) []owner {
	owners := ownersAt(live, change.LivePath)
	if len(owners) == 0 && change.Shared+1 < len(change.LivePath) {
		return ownersAt(live, change.LivePath[:change.Shared+1])
	}
	return owners
}
