package policy

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// Freeze is a hold by the hold-until annotation: it stops every fix on a Stack, or in a Namespace.
// The name keeps it apart from v1alpha1.Hold, which is why a step of a plan was not applied.
type Freeze struct {
	// Until is zero if the hold is malformed.
	Until  time.Time
	Reason string
	// Malformed says that the time does not parse. Whoever wrote it meant to stop
	// fixes, so it lasts until it is corrected or removed.
	Malformed bool
}

// FreezeOn returns the hold on a Stack or a Namespace, if one is in force. The object may be nil.
func FreezeOn(obj metav1.Object, now time.Time) (Freeze, bool) {
	written, found := annotationOf(obj, v1alpha1.AnnotationHoldUntil)
	if !found {
		return Freeze{}, false
	}
	reason, _ := annotationOf(obj, v1alpha1.AnnotationHoldReason)
	reason = strings.TrimSpace(reason)
	until, err := ParseTime(written)
	if err != nil {
		return Freeze{Reason: reason, Malformed: true}, true
	}
	if !now.Before(until) {
		return Freeze{}, false
	}
	return Freeze{Until: until, Reason: reason}, true
}

// String describes the hold, to follow "the Stack is". It is a few hundred bytes at most.
func (f Freeze) String() string {
	text := "on hold until " + f.Until.UTC().Format(time.RFC3339)
	if f.Malformed {
		text = "on hold until " + v1alpha1.AnnotationHoldUntil + " is removed or made an RFC 3339 time"
	}
	if f.Reason != "" {
		text += fmt.Sprintf(" (%.150q)", f.Reason)
	}
	return text
}

// ParseTime reads an RFC 3339 time that a person typed, in any letter case.
func ParseTime(written string) (time.Time, error) {
	return time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(written)))
}

// annotationOf accepts a nil pointer, which callers pass for a missing Namespace.
func annotationOf(obj metav1.Object, key string) (string, bool) {
	if obj == nil || reflect.ValueOf(obj).IsNil() {
		return "", false
	}
	value, found := obj.GetAnnotations()[key]
	return value, found
}
