package drift

import (
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/propertypath"
)

// builtInSeverity applies the lists in severity_data.go, in the order that the docs give.
func builtInSeverity(found Finding, path propertypath.Path) v1alpha1.Severity {
	keys := keysOf(path)
	tags := slices.IndexFunc(keys, func(key string) bool { return slices.Contains(tagMaps, key) })

	switch {
	case len(path) == 0 && found.Change == v1alpha1.ChangeRemoved:
		return v1alpha1.SeverityHigh
	case tags == 0 && keys[0] == "tags" && slices.ContainsFunc(networkTagTypes, matchesType(found.ObjectType)):
		return v1alpha1.SeverityHigh
	case tags >= 0 && anyHas(keys[tags+1:], securityTagWords), found.IsKubernetes() && grants(keys):
		return v1alpha1.SeverityHigh
	case tags >= 0:
		return v1alpha1.SeverityLow
	case found.Secret:
		return v1alpha1.SeverityHigh
	case isCosmetic(keys):
		return v1alpha1.SeverityLow
	case isSecurityType(found.ObjectType), anyHas(keys, securityWords), found.IsKubernetes() && isPodSecurity(found, keys):
		return v1alpha1.SeverityHigh
	case slices.ContainsFunc(securityPaths, func(p typedPath) bool { return p.covers(found.ObjectType, path) }):
		return v1alpha1.SeverityHigh
	case isSafeguard(found, keys) && found.Actual != "true" && found.Actual != "Enabled":
		return v1alpha1.SeverityHigh
	default:
		return v1alpha1.SeverityMedium
	}
}

// isSafeguard is true of a setting that protects data or records access.
func isSafeguard(found Finding, keys []string) bool {
	_, moduleAndName, _ := strings.Cut(found.ObjectType, ":")
	return !found.IsKubernetes() && (anyHas(keys, safeguardWords) || propertypath.WordsOf(moduleAndName).HasAny(safeguardTypeWords))
}

// keysOf leaves out the path's indexes.
func keysOf(path propertypath.Path) (keys []string) {
	for _, segment := range path {
		if key, ok := segment.Key(); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// isCosmetic is false in a map such as a ConfigMap's data, whose keys mean whatever their reader makes of them.
func isCosmetic(keys []string) bool {
	return len(keys) > 0 && keys[0] != "data" && slices.Contains(cosmeticKeys, strings.ToLower(keys[len(keys)-1]))
}

func matchesType(resourceType string) func(pattern string) bool {
	return func(pattern string) bool { return propertypath.MatchWildcards(pattern, resourceType) }
}

func anyHas(keys, phrases []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return propertypath.WordsOf(key).HasAny(phrases) })
}

func isSecurityType(resourceType string) bool {
	// The name of the package says nothing about one resource in it.
	_, moduleAndName, _ := strings.Cut(resourceType, ":")
	return propertypath.WordsOf(moduleAndName).HasAny(securityTypeWords)
}

// typedPath is a property that matters on some types only.
type typedPath struct{ resourceType, path string }

func (p typedPath) covers(resourceType string, path propertypath.Path) bool {
	return propertypath.MatchWildcards(p.resourceType, resourceType) && propertypath.Concrete(p.path).Covers(path)
}
