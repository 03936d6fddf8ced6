package value

import (
	"maps"
	"slices"

	"plumbline.dev/plumbline/internal/propertypath"
)

// Undo returns live with some of its changes taken back. All the rest is shared with live.
func Undo(live *Value, changes []Change) *Value { return undo(live, changes, 0) }

func undo(live *Value, changes []Change, depth int) *Value {
	if len(changes) == 0 {
		return live
	}
	if len(changes[0].LivePath) == depth {
		return changes[0].Expected
	}
	var undone *Value
	if _, isIndex := changes[0].LivePath[depth].Index(); isIndex {
		undone = undoItems(live, changes, depth)
	} else {
		undone = undoFields(live, changes, depth)
	}
	// A map or a list that only held additions goes with them.
	if len(undone.items)+len(undone.fields) == 0 && changes[0].Shared < depth {
		return nil
	}
	return undone
}

func undoFields(live *Value, changes []Change, depth int) *Value {
	undone := &Value{kind: Object, fields: map[string]*Value{}}
	if live != nil {
		undone.selector = live.selector
		maps.Copy(undone.fields, live.fields)
	}
	byKey := map[string][]Change{}
	for _, change := range changes {
		key, _ := change.LivePath[depth].Key()
		byKey[key] = append(byKey[key], change)
	}
	for key, under := range byKey {
		if undone.fields[key] = undo(live.Field(key), under, depth+1); undone.fields[key] == nil {
			delete(undone.fields, key)
		}
	}
	return undone
}

func undoItems(live *Value, changes []Change, depth int) *Value {
	undone := &Value{kind: List, ordered: live != nil && live.ordered}
	byIndex := map[int][]Change{}
	var removed []Change
	for _, change := range changes {
		if index, _ := change.LivePath[depth].Index(); change.Live != nil || len(change.LivePath) > depth+1 {
			byIndex[index] = append(byIndex[index], change)
		} else {
			removed = append(removed, change)
		}
	}
	for i, item := range live.List() {
		if item = undo(item, byIndex[i], depth+1); item != nil {
			undone.items = append(undone.items, item)
		}
	}
	for _, change := range removed {
		index, _ := change.LivePath[depth].Index()
		undone.items = slices.Insert(undone.items, min(index, len(undone.items)), change.Expected)
	}
	return undone
}

// Operation is one step of a JSON patch. Value is nil for a removal.
type Operation struct {
	Op    string
	Path  propertypath.Path
	Value *Value
}

// Patch lists the operations that turn live into what Undo made of it. Each value that goes is tested first.
func Patch(at propertypath.Path, live, undone *Value) (operations []Operation) {
	isLive := func(item *Value) bool { return slices.Contains(live.items, item) }
	switch {
	case live == undone:
	case live == nil:
		return []Operation{{"add", at, undone}}
	case undone == nil:
		return []Operation{{"test", at, live}, {"remove", at, nil}}
	case live.Is(Object) && undone.Is(Object):
		keys := append(live.Keys(), undone.Keys()...)
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			operations = append(operations, Patch(at.Child(propertypath.Key(key)), live.Field(key), undone.Field(key))...)
		}
	case live.Is(List) && undone.Is(List) && len(live.items) == len(undone.items):
		for i, item := range live.items {
			path := at.Child(propertypath.Index(i))
			// The list may have been reordered by the time that the patch arrives.
			if name := item.Field("name"); name != nil && item != undone.items[i] && name == undone.items[i].Field("name") {
				operations = append(operations, Operation{"test", path.Child(propertypath.Key("name")), name})
			}
			operations = append(operations, Patch(path, item, undone.items[i])...)
		}
	case live.Is(List) && undone.Is(List) && !slices.ContainsFunc(undone.items, func(item *Value) bool { return !isLive(item) }):
		for i, item := range slices.Backward(live.items) {
			if !slices.Contains(undone.items, item) {
				operations = append(operations, Patch(at.Child(propertypath.Index(i)), item, nil)...)
			}
		}
	default:
		return []Operation{{"test", at, live}, {"replace", at, undone}}
	}
	return operations
}
