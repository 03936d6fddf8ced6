package render

import (
	"slices"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// Resource is a Pulumi resource as people name it.
type Resource struct {
	Type string
	Name string
}

// ResourceOf reads urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME. Anything else becomes the name.
func ResourceOf(urn string) Resource {
	parts := strings.SplitN(urn, "::", 4)
	if len(parts) < 4 {
		return Resource{Name: urn}
	}
	return Resource{Type: parts[2][strings.LastIndex(parts[2], "$")+1:], Name: parts[3]}
}

func (r Resource) String() string { return Safe(strings.TrimSpace(r.Type + " " + r.Name)) }

// DriftedResource is a resource with its findings.
type DriftedResource struct {
	Resource
	// Severity is that of the worst finding.
	Severity v1alpha1.Severity
	// Gone means that the whole resource was deleted.
	Gone bool
	// Fixed means that the check has since fixed or adopted the drift, and proven it.
	Fixed bool
	// Findings are those that have a path.
	Findings []v1alpha1.Finding
}

// ByResource groups a check's findings, in the order of each resource's first and so worst.
func ByResource(status *v1alpha1.DriftCheckStatus) []DriftedResource {
	var resources []DriftedResource
	index := map[string]int{}
	for _, finding := range status.Findings {
		at, seen := index[finding.URN]
		if !seen {
			at = len(resources)
			index[finding.URN] = at
			resources = append(resources, DriftedResource{
				Resource: Resource{Type: finding.Type, Name: finding.Name},
				Severity: finding.Severity,
				Fixed:    fixed(status.Remediation, finding.URN),
			})
		}
		if finding.Path == "" && finding.Change == v1alpha1.ChangeRemoved {
			resources[at].Gone = true
		} else {
			resources[at].Findings = append(resources[at].Findings, finding)
		}
	}
	return resources
}

func fixed(remediation *v1alpha1.Remediation, urn string) bool {
	return remediation != nil && slices.ContainsFunc(remediation.Plan, func(step v1alpha1.PlanStep) bool {
		return step.URN == urn && step.Decision == v1alpha1.DecisionVerified
	})
}
