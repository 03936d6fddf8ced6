// Package drift turns reports into findings: it applies ignore rules, grades
// severity, and sums up. It is pure.
package drift

import (
	"slices"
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
	valuePatterns    []string
}

type pathRule struct {
	resources v1alpha1.ResourceMatch
	paths     []propertypath.Path
	managers  []string
	// value is the rule's place among the value patterns, or -1.
	value    int
	severity v1alpha1.Severity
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
		rules.ignore = append(rules.ignore, rules.compile(defaultIgnores, ""))
	}
	for _, rule := range spec.Ignore {
		rules.ignore = append(rules.ignore, rules.compile(rule, ""))
	}
	for _, rule := range spec.SeverityRules {
		rules.grades = append(rules.grades, rules.compile(rule.PathRule, rule.Severity))
	}
	return rules
}

func (r *Rules) compile(rule v1alpha1.PathRule, severity v1alpha1.Severity) pathRule {
	compiled := pathRule{resources: rule.ResourceMatch, managers: rule.Managers, severity: severity, value: -1}
	if rule.Value != "" {
		compiled.value, r.valuePatterns = len(r.valuePatterns), append(r.valuePatterns, strings.TrimSpace(rule.Value))
	}
	if len(rule.Paths) == 0 && len(rule.Managers) > 0 {
		rule.Paths = []string{"*"}
	}
	for _, text := range rule.Paths {
		// A malformed path that got past the webhook matches nothing, so it hides nothing.
		if path, err := propertypath.Parse(text); err == nil {
			compiled.paths = append(compiled.paths, path)
		}
	}
	return compiled
}

func (r Rules) ignores(found Finding) bool { return r.firstMatch(r.ignore, found) != nil }

func (r Rules) severity(found Finding) v1alpha1.Severity {
	if rule := r.firstMatch(r.grades, found); rule != nil {
		return rule.severity
	}
	return builtInSeverity(found, propertypath.Concrete(found.Path))
}

func (r Rules) firstMatch(rules []pathRule, found Finding) *pathRule {
	path := propertypath.Concrete(found.Path)
	covers := func(pattern propertypath.Path) bool { return pattern.Covers(path) }
	wrote := func(manager string) bool {
		return manager != "" && found.ChangedBy != "" && fits(manager, found.ChangedBy)
	}
	for i, rule := range rules {
		fitsValue := rule.value < 0 || rule.value < len(found.matched) && found.matched[rule.value] == '1'
		if fitsValue && Matches(rule.resources, r.stack, found.URN, found.Object) && slices.ContainsFunc(rule.paths, covers) &&
			(len(rule.managers) == 0 || slices.ContainsFunc(rule.managers, wrote)) {
			return &rules[i]
		}
	}
	return nil
}

// Matches reports whether m picks this resource of this Stack or, if object is not empty, that object of it.
func Matches(m v1alpha1.ResourceMatch, stackName, urn, object string) bool {
	return fits(m.Stack, stackName) && fits(m.Type, report.URNType(urn)) && fits(m.Name, report.URNName(urn)) &&
		(m.Object == "" || object != "" && fits(m.Object, object))
}

func fits(pattern, name string) bool {
	return pattern == "" || pattern == name || propertypath.MatchWildcards(strings.TrimSpace(pattern), name)
}
