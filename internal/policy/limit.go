package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// Limit is how many Stacks of a namespace may be fixed automatically.
type Limit struct {
	Max       int
	Unlimited bool
	// Default says that the Namespace has no annotation.
	Default bool
	// Malformed says that it has one that does not parse, which counts as 0.
	Malformed bool

	written string
}

// LimitOf reads a Namespace's limit. Without the annotation, or without a
// Namespace, the fallback applies.
func LimitOf(namespace metav1.Object, fallback int) Limit {
	written, found := annotationOf(namespace, v1alpha1.AnnotationLimit)
	if !found {
		return Limit{Max: max(fallback, 0), Default: true}
	}
	return ParseLimit(written)
}

// ParseLimit reads the value of the limit's annotation.
func ParseLimit(written string) Limit {
	text := strings.TrimSpace(written)
	if strings.EqualFold(text, v1alpha1.LimitUnlimited) {
		return Limit{Unlimited: true}
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return Limit{Malformed: true, written: written}
	}
	return Limit{Max: count}
}

// Allows reports whether count Stacks may be fixed automatically.
func (l Limit) Allows(count int) bool { return l.Unlimited || count <= l.Max }

// String gives the limit, to follow "the limit is". It says if that is the default, or is malformed.
func (l Limit) String() string {
	switch {
	case l.Unlimited:
		return v1alpha1.LimitUnlimited
	case l.Malformed:
		return fmt.Sprintf("0 (the Namespace's annotation is malformed: %.40q is neither a whole number nor %q)",
			l.written, v1alpha1.LimitUnlimited)
	case l.Default:
		return fmt.Sprintf("%d (the default)", l.Max)
	default:
		return strconv.Itoa(l.Max)
	}
}

// RaiseCommand is the kubectl command that sets a namespace's limit to count.
func RaiseCommand(namespace string, count int) string {
	return fmt.Sprintf("kubectl annotate namespace %s %s=%d --overwrite --field-manager=plumbline", namespace, v1alpha1.AnnotationLimit, count)
}

// AutoRemediated returns the Stacks that count towards the limit: those whose
// governing policy has an autoRemediate schedule, suspended or not.
func (s Set) AutoRemediated(stacks []metav1.Object) []metav1.Object {
	var counted []metav1.Object
	for _, stack := range stacks {
		if policy := s.Governing(stack); policy != nil && policy.Spec.AutoRemediates() {
			counted = append(counted, stack)
		}
	}
	return counted
}

// BeyondLimit returns the names of the Stacks that count towards the limit and
// exceed it. The oldest Stacks are the ones within it.
func (s Set) BeyondLimit(stacks []metav1.Object, limit Limit) map[string]bool {
	beyond := map[string]bool{}
	counted := s.AutoRemediated(stacks)
	if limit.Allows(len(counted)) {
		return beyond
	}
	slices.SortFunc(counted, oldestFirst)
	for _, stack := range counted[limit.Max:] {
		beyond[stack.GetName()] = true
	}
	return beyond
}
