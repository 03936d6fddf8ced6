package web

import (
	"maps"
	"net/url"
	"slices"
	"strconv"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/fleet"
)

const rowsPerPage = 100

// fleetPage is the list of Stacks.
type fleetPage struct {
	fleet.Filter
	// Total and Drifted count the whole fleet, whatever the filter.
	Total, Drifted       int
	Namespaces, Policies []string
	Tiles                []tile

	Rows []fleet.Stack
	// First and Last number the rows, among the Matching.
	First, Last, Matching int
	Previous, Next        string
}

// tile counts a group within the other filters, and links to it.
type tile struct {
	Group   fleet.Group
	Label   string
	Count   int
	Link    string
	Current bool
}

func newFleetPage(stacks []fleet.Stack, query url.Values) *fleetPage {
	p := &fleetPage{
		Filter: fleet.Filter{
			Namespace: query.Get("namespace"), Policy: query.Get("policy"), Search: query.Get("q"),
			Severity: v1alpha1.Severity(query.Get("severity")), Group: fleet.Group(query.Get("show")),
		},
		Total:   len(stacks),
		Drifted: fleet.CountGroups(stacks)[fleet.GroupDrifted],
	}
	p.Namespaces, p.Policies = choices(stacks, p.Filter)

	anyGroup := p.Filter
	anyGroup.Group = ""
	stacks = anyGroup.Apply(stacks)
	p.Tiles = tiles(stacks, p.Filter)
	stacks = fleet.Filter{Group: p.Group}.Apply(stacks)

	number, _ := strconv.Atoi(query.Get("page"))
	pages := max(1, (len(stacks)+rowsPerPage-1)/rowsPerPage)
	number = min(max(number, 1), pages)
	p.First, p.Last, p.Matching = (number-1)*rowsPerPage+1, min(number*rowsPerPage, len(stacks)), len(stacks)
	p.Rows = stacks[p.First-1 : p.Last]
	if number > 1 {
		p.Previous = fleetLink(p.Filter, number-1)
	}
	if number < pages {
		p.Next = fleetLink(p.Filter, number+1)
	}
	return p
}

// choices fills the menus. What is chosen stays on offer even if it has gone, so that it can be seen and cleared.
func choices(stacks []fleet.Stack, chosen fleet.Filter) (namespaces, policies []string) {
	namespaceSet, policySet := map[string]bool{chosen.Namespace: true}, map[string]bool{chosen.Policy: true}
	for i := range stacks {
		namespaceSet[stacks[i].Namespace] = true
		if chosen.Namespace == "" || chosen.Namespace == stacks[i].Namespace {
			policySet[stacks[i].Policy] = true
		}
	}
	delete(namespaceSet, "")
	delete(policySet, "")
	return slices.Sorted(maps.Keys(namespaceSet)), slices.Sorted(maps.Keys(policySet))
}

func tiles(stacks []fleet.Stack, chosen fleet.Filter) []tile {
	counts := fleet.CountGroups(stacks)
	counts[""] = len(stacks)
	tiles := []tile{
		{Label: "All Stacks"},
		{Group: fleet.GroupDrifted, Label: "Drifted"},
		{Group: fleet.GroupApproval, Label: "Need approval"},
		{Group: fleet.GroupUnknown, Label: "Unknown"},
		{Group: fleet.GroupUnwatched, Label: "Unwatched"},
		{Group: fleet.GroupInSync, Label: "In sync"},
	}
	for i, t := range tiles {
		linked := chosen
		linked.Group = t.Group
		tiles[i].Count, tiles[i].Link, tiles[i].Current = counts[t.Group], fleetLink(linked, 1), t.Group == chosen.Group
	}
	return tiles
}

func fleetLink(filter fleet.Filter, page int) string {
	query := url.Values{}
	for name, value := range map[string]string{
		"namespace": filter.Namespace, "policy": filter.Policy, "severity": string(filter.Severity),
		"show": string(filter.Group), "q": filter.Search,
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if page > 1 {
		query.Set("page", strconv.Itoa(page))
	}
	return (&url.URL{Path: "/", RawQuery: query.Encode()}).String()
}
