// Package drift turns reports into findings: it applies ignore rules, grades
// severity, and sums up. It is pure.
package drift

import (
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
)

// defaultIgnores are what defaultIgnores: true adds to a policy's own.
var defaultIgnores = v1alpha1.PathRule{Paths: []string{"tags.aws:*", "lastModified", "status.*"}}

// Rules are one policy's rules for one Stack.
type Rules struct {
	stack            string
	ignore           []pathRule
	grades           []pathRule
	minSeverity      v1alpha1.Severity
	againstProgram   bool
	reportUndeclared bool
	hideValues       bool
}

type pathRule struct {
	resources v1alpha1.ResourceMatch
	paths     []propertypath.Path
	severity  v1alpha1.Severity
}

// RulesFor prepares a spec, with its defaults filled in, for the Stack object of that name.
func RulesFor(spec *v1alpha1.DriftPolicySpec, stackName string) Rules {
	rules := Rules{
		stack:            stackName,
		minSeverity:      spec.MinSeverity,
		againstProgram:   spec.CompareWith == v1alpha1.CompareWithProgram,
		reportUndeclared: spec.UndeclaredFields == v1alpha1.UndeclaredReport,
		hideValues:       spec.FindingValues == v1alpha1.ValuesHide,
	}
	if spec.DefaultIgnores == nil || *spec.DefaultIgnores {
		rules.ignore = append(rules.ignore, compile(defaultIgnores, ""))
	}
	for _, rule := range spec.Ignore {
		rules.ignore = append(rules.ignore, compile(rule, ""))
	}
	for _, rule := range spec.SeverityRules {
		rules.grades = append(rules.grades, compile(rule.PathRule, rule.Severity))
	}
	return rules
}

func compile(rule v1alpha1.PathRule, severity v1alpha1.Severity) pathRule {
	compiled := pathRule{resources: rule.ResourceMatch, severity: severity}
	for _, text := range rule.Paths {
		// A malformed path that got past the webhook matches nothing, so it hides nothing.
		if path, err := propertypath.Parse(text); err == nil {
			compiled.paths = append(compiled.paths, path)
		}
	}
	return compiled
}

// Ignores reports whether an ignore rule covers this path of a resource. "" is the whole resource.
func (r Rules) Ignores(urn, path string) bool {
	return r.firstMatch(r.ignore, urn, propertypath.Concrete(path)) != nil
}

func (r Rules) severity(found Finding) v1alpha1.Severity {
	path := propertypath.Concrete(found.Path)
	if rule := r.firstMatch(r.grades, found.URN, path); rule != nil {
		return rule.severity
	}
	return builtInSeverity(found, path)
}

func (r Rules) firstMatch(rules []pathRule, urn string, path propertypath.Path) *pathRule {
	for i, rule := range rules {
		if !Matches(rule.resources, r.stack, urn) {
			continue
		}
		for _, pattern := range rule.paths {
			if pattern.Covers(path) {
				return &rules[i]
			}
		}
	}
	return nil
}

// Matches reports whether m picks this resource of this Stack.
func Matches(m v1alpha1.ResourceMatch, stackName, urn string) bool {
	return fits(m.Stack, stackName) && fits(m.Type, report.URNType(urn)) && fits(m.Name, report.URNName(urn))
}

func fits(pattern, name string) bool {
	return pattern == "" || pattern == name || propertypath.MatchWildcards(strings.TrimSpace(pattern), name)
}
