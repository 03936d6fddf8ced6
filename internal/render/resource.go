package render

import (
	"cmp"
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// Resource is a Pulumi resource as people name it.
type Resource struct {
	Type string
	Name string
}

// ResourceOf reads a URN. An empty one stands for whatever a failed run did not reach.
func ResourceOf(urn string) Resource {
	if urn == "" {
		return Resource{Name: "the rest of the Stack"}
	}
	return Resource{Type: report.URNType(urn), Name: report.URNName(urn)}
}

// Path is a finding's path. It is empty when a provider says that a resource differs, but not where.
func Path(path string) string { return cmp.Or(Safe(path), "(the provider does not say where)") }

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
				Fixed:    stackdrift.Verified(status, finding.URN),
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
