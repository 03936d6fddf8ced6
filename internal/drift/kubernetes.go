package drift

import (
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fieldmanager"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
)

// isAlwaysReported is true of an undeclared field that is drift whatever undeclaredFields says.
func isAlwaysReported(found Finding) bool {
	keys := keysOf(propertypath.Concrete(found.Path))
	switch {
	case !found.IsKubernetes():
		return false
	case labelOrAnnotation(keys) != "":
		return grants(keys)
	case slices.ContainsFunc(filledByOperators, func(p typedPath) bool { return p.covers(found.ObjectType, propertypath.Concrete(found.Path)) }):
		return fieldmanager.IsPersonsTool(found.ChangedBy)
	}
	return true
}

// labelOrAnnotation gives the name of the one that the keys lead to, in an object or in a template. It is empty for any other field.
func labelOrAnnotation(keys []string) string {
	if n := len(keys); n >= 3 && keys[n-3] == "metadata" && (keys[n-2] == "labels" || keys[n-2] == "annotations") {
		return keys[n-1]
	}
	return ""
}

func grants(keys []string) bool { return matchesAny(grantingKeys, labelOrAnnotation(keys)) }

// isPodSecurity covers what the Pod Security Standards govern and securityWords do not. A new container can hold any of it.
func isPodSecurity(found Finding, keys []string) bool {
	if len(keys) < 2 || keys[0] != "spec" && keys[0] != "template" {
		return false
	}
	dotted := strings.Join(keys, ".") + "."
	return found.Change == v1alpha1.ChangeAdded && slices.Contains(containerLists, keys[len(keys)-1]) ||
		slices.ContainsFunc(podSecurityFields, func(field string) bool { return strings.Contains(dotted, "."+field+".") })
}

// isControlled reports whether a known controller wrote the finding, on one of its own kinds and paths.
func isControlled(found Finding) bool {
	if !found.IsKubernetes() || found.Path == "" {
		// Elsewhere the runner names a writer only for a rule of one of AWS's own controllers.
		return !found.IsKubernetes() && found.ChangedBy != ""
	}
	path := propertypath.Concrete(found.Path)
	covers := func(pattern string) bool {
		parsed, err := propertypath.Parse(pattern)
		return err == nil && parsed.Covers(path)
	}
	return slices.ContainsFunc(controllers, func(c controller) bool {
		wrote := matchesAny(c.writers, found.ChangedBy) || len(c.writers) == 0 && found.ChangedBy == ""
		return wrote && matchesAny(c.types, found.ObjectType) && slices.ContainsFunc(c.paths, covers) &&
			(c.item == "" || propertypath.MatchWildcards(c.item, found.Item)) && (!c.undeclaredOnly || found.Origin == report.UndeclaredKey)
	})
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return propertypath.MatchWildcards(pattern, name) })
}

// countsByOwner reports whether a field that the state does not show as added is drift. That is
// so where the state is not the baseline, unless the field was adopted.
func (e Evidence) countsByOwner(found Finding, rules Rules) bool {
	unverified := slices.ContainsFunc(e.Unverified, func(u v1alpha1.UnverifiedResource) bool { return isUnverified(found, u) })
	known := slices.ContainsFunc(e.Known, func(known Finding) bool { return known.Location() == found.Location() })
	return !e.isAdopted(found) && (found.Object != "" || known || rules.againstProgram && e.Undeployed == "" || unverified)
}

func isUnverified(found Finding, resource v1alpha1.UnverifiedResource) bool {
	overlaps := func(path string) bool { return propertypath.Overlaps(path, found.Path) }
	return found.URN == resource.URN && found.Object == "" && (len(resource.Paths) == 0 || slices.ContainsFunc(resource.Paths, overlaps))
}
