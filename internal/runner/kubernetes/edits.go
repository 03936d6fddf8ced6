package kubernetes

import (
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/value"
)

// OriginOf says what kind of edit a change from the deployed object to the live one is, if it is one.
// What the API server fills in is none, and nor is what Pulumi or Helm manages.
func (t Type) OriginOf(change value.Change, declared, live *value.Value) (report.Origin, bool) {
	origin := DeclaredOrigin(change, declared)
	switch owners := ownersOf(change, live); {
	case t.IsPartial(), t.IsRelease():
		return origin, false
	case change.Live == nil:
		return origin, origin == report.DeclaredKey
	case change.Expected == nil:
		return origin, IsForeignAddition(change, live)
	default:
		// It may have no owner: scaling to zero leaves none.
		return origin, !slices.ContainsFunc(owners, owner.isDeployer)
	}
}

// DeclaredOrigin places a change in what the program or the chart declares.
func DeclaredOrigin(change value.Change, declared *value.Value) report.Origin {
	switch {
	case change.IsItem() && change.Expected == nil && declared.Declares(change.Path[:len(change.Path)-1]):
		return report.ListItem
	case change.Expected != nil && declared.At(change.Path) != nil:
		return report.DeclaredKey
	}
	return report.UndeclaredKey
}

// IsForeignAddition reports whether someone other than Pulumi, Helm and the API server set a field.
// If the object's managed fields were wiped, anyone may have.
func IsForeignAddition(change value.Change, live *value.Value) bool {
	owners := ownersOf(change, live)
	return len(allOwners(live)) == 0 || len(owners) > 0 && !slices.ContainsFunc(owners, owner.isDeployer)
}

// IsPersonsAddition reports whether a person's tool set a field, which neither Pulumi nor Helm manages.
func IsPersonsAddition(change value.Change, live *value.Value) bool {
	owners := ownersOf(change, live)
	return slices.ContainsFunc(owners, owner.isPersonsTool) && !slices.ContainsFunc(owners, owner.isDeployer)
}

// MayHideEdits reports whether Pulumi's events cannot tell all that was done to the object, so that it must be read:
// they withhold a part of it, or it was scaled to zero, or the state may have taken in what a person added.
func (t Type) MayHideEdits(deployed, live *value.Value, stateMayHide bool) bool {
	owners := allOwners(live)
	edited := !t.IsUnchanged(deployed, live) && (len(owners) == 0 || slices.ContainsFunc(owners, owner.isForeign))
	return t.IsRelease() || !t.IsPartial() && (edited && live.Has(value.IsWithheld) ||
		IsScaledToZero(deployed, live) || stateMayHide && slices.ContainsFunc(owners, owner.isPersonsTool))
}

// IsScaledToZero reports whether the replicas went to zero through the scale subresource, which records no owner for that.
func IsScaledToZero(expected, live *value.Value) bool {
	return live.At(Replicas).JSON() == "0" && expected.At(Replicas).JSON() != "0" && len(ownersAt(live, Replicas)) == 0
}

// Attribute says which list items a change is in, and who wrote it.
func (Type) Attribute(d *report.Difference, change value.Change, expected, live *value.Value) {
	var items []string
	for i := 1; i < len(change.Path); i++ {
		if _, isIndex := change.Path[i].Index(); !isIndex {
			continue
		}
		item := live.At(change.LivePath[:i+1])
		if change.Live == nil && i == len(change.Path)-1 {
			item = expected.At(change.Path)
		}
		if list, _ := change.Path[i-1].Key(); itemName(item) != "" {
			items = append(items, strings.TrimSuffix(list, "s")+" "+itemName(item))
		}
	}
	d.Item, d.Writer, d.WrittenAt = strings.Join(items, ", "), "", ""

	owners := ownersOf(change, live)
	if i := slices.IndexFunc(owners, owner.isForeign); i >= 0 && d.Change != report.Removed {
		d.Writer, d.WrittenAt = owners[i].manager, owners[i].time
	}
}

// itemKeys identify the items of Kubernetes' keyed lists.
var itemKeys = []string{"name", "mountPath", "devicePath", "containerPort", "port", "host", "ip", "topologyKey"}

func itemName(item *value.Value) string {
	for _, key := range itemKeys {
		if field := item.Field(key); field.Is(value.Scalar) && !value.IsSecret(field) {
			return field.Display()
		}
	}
	return ""
}
