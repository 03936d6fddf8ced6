package fleet

import (
	"strings"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// Group is a set of Stacks that is counted at a glance.
type Group string

// The groups. All but GroupApproval divide the fleet between them.
const (
	GroupDrifted   Group = "drifted"
	GroupApproval  Group = "approval"
	GroupUnknown   Group = "unknown"
	GroupUnwatched Group = "unwatched"
	GroupInSync    Group = "in-sync"
)

// Group is the one of the dividing groups that the state belongs to.
func (s State) Group() Group {
	switch s {
	case Drifted:
		return GroupDrifted
	case InSync:
		return GroupInSync
	case Unwatched:
		return GroupUnwatched
	default:
		return GroupUnknown
	}
}

// CountGroups counts the Stacks of each group.
func CountGroups(stacks []Stack) map[Group]int {
	counts := map[Group]int{}
	for i := range stacks {
		counts[stacks[i].State.Group()]++
		if stacks[i].Approval != nil {
			counts[GroupApproval]++
		}
	}
	return counts
}

// Filter picks Stacks. A field that is empty picks them all.
type Filter struct {
	Namespace string
	Policy    string
	// Severity picks drift at least this bad.
	Severity v1alpha1.Severity
	Group    Group
	// Search is a part of namespace/name, in any letter case.
	Search string
}

// Apply keeps the order of the Stacks that it picks.
func (f Filter) Apply(stacks []Stack) []Stack {
	search := strings.ToLower(strings.TrimSpace(f.Search))
	var picked []Stack
	for i := range stacks {
		s := &stacks[i]
		if (f.Namespace == "" || s.Namespace == f.Namespace) &&
			(f.Policy == "" || s.Policy == f.Policy) &&
			s.Severity.Rank() >= f.Severity.Rank() &&
			(f.Group == "" || s.State.Group() == f.Group || f.Group == GroupApproval && s.Approval != nil) &&
			(search == "" || strings.Contains(s.Namespace+"/"+s.Name, search)) {
			picked = append(picked, *s)
		}
	}
	return picked
}
