// Package value holds a resource's properties as a tree that knows which of
// them are secret, and lists the differences between two such trees.
package value

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/text"
)

type Kind uint8

const (
	Absent Kind = iota
	Scalar
	List
	Object
	// Withheld is a secret that Pulumi left out of its events. It may be a whole list or map.
	Withheld
	// Unknown is a value that a preview cannot know yet.
	Unknown
)

// Value is a property's value. nil is an absent one, and every method accepts it.
type Value struct {
	kind Kind
	// plain is a scalar's string, number, boolean or null.
	plain  any
	items  []*Value
	fields map[string]*Value
	// secret marks a scalar that may be compared but not shown.
	secret bool
	// ordered marks a list whose order has a meaning.
	ordered bool
	// selector marks a label selector, which matches everything when it is empty.
	selector bool

	cachedSum string
}

// State is one view of a resource: the state's, the program's or the live one.
type State struct{ Inputs, Outputs *Value }

// emptySum is the sum of all that is absent or empty.
const emptySum = "empty"

const (
	DigestLength = 32
	// DisplayBytes is how much of a value is kept until its secrets have been scrubbed.
	DisplayBytes = 1 << 20
)

// Text makes a string.
func Text(s string) *Value { return &Value{kind: Scalar, plain: s} }

// ListOf makes a list.
func ListOf(items ...*Value) *Value { return &Value{kind: List, items: items} }

// Plain is a string as it is and anything else as JSON, for comparing. It must not reach a report.
func (v *Value) Plain() string {
	if v.IsEmpty() || v.Text() != "" {
		return v.Text()
	}
	return v.withoutEmptyFields().UnmaskedJSON()
}

func (v *Value) Is(k Kind) bool {
	if v == nil {
		return k == Absent
	}
	return v.kind == k
}

func (v *Value) Field(key string) *Value {
	if v == nil {
		return nil
	}
	return v.fields[key]
}

func (v *Value) List() []*Value {
	if v == nil {
		return nil
	}
	return v.items
}

func (v *Value) Keys() []string {
	if v == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(v.fields))
}

func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	s, _ := v.plain.(string)
	return s
}

func (v *Value) Step(segment propertypath.Segment) *Value {
	if key, isKey := segment.Key(); isKey {
		return v.Field(key)
	}
	if index, _ := segment.Index(); index >= 0 && index < len(v.List()) {
		return v.items[index]
	}
	return nil
}

// Without copies a map, less some of its keys.
func (v *Value) Without(keys ...string) *Value {
	if !v.Is(Object) {
		return v
	}
	rest := &Value{kind: Object, fields: maps.Clone(v.fields), selector: v.selector}
	for _, key := range keys {
		delete(rest.fields, key)
	}
	return rest
}

// With copies a map, and sets one of its keys.
func (v *Value) With(key string, field *Value) *Value {
	changed := v.Without()
	changed.fields[key] = field
	return changed
}

// At follows a path. What is under a withheld or unknown value is withheld or unknown too.
func (v *Value) At(path propertypath.Path) *Value {
	for _, segment := range path {
		if v.Is(Withheld) || v.Is(Unknown) {
			break
		}
		v = v.Step(segment)
	}
	return v
}

// Declares reports whether the path is there, taking any item of a list for any other.
func (v *Value) Declares(path propertypath.Path) bool {
	if v == nil || len(path) == 0 || v.Is(Withheld) {
		return v != nil
	}
	if key, isKey := path[0].Key(); isKey {
		return v.Field(key).Declares(path[1:])
	}
	return slices.ContainsFunc(v.items, func(item *Value) bool { return item.Declares(path[1:]) })
}

// Has reports whether the value, or anything in it, passes the test.
func (v *Value) Has(test func(*Value) bool) bool {
	if v == nil {
		return false
	}
	for _, field := range v.fields {
		if field.Has(test) {
			return true
		}
	}
	return test(v) || slices.ContainsFunc(v.items, func(item *Value) bool { return item.Has(test) })
}

func IsWithheld(v *Value) bool { return v.Is(Withheld) }
func IsUnknown(v *Value) bool  { return v.Is(Unknown) }
func IsSecret(v *Value) bool   { return v != nil && (v.secret || v.Is(Withheld)) }

// Identical is exact equality.
func Identical(a, b *Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.kind == b.kind && a.plain == b.plain &&
		slices.EqualFunc(a.items, b.items, Identical) && maps.EqualFunc(a.fields, b.fields, Identical)
}

// equivalent ignores the order of lists, and takes an empty value for an absent one.
func equivalent(a, b *Value) bool { return a.sum() == b.sum() }

func (v *Value) IsEmpty() bool { return v.sum() == emptySum }

// sum is the same for equivalent values. It covers secrets, so it stays in the pod.
func (v *Value) sum() string {
	if v == nil {
		return emptySum
	}
	if v.cachedSum == "" {
		v.cachedSum = v.computeSum()
	}
	return v.cachedSum
}

func (v *Value) computeSum() string {
	var parts []string
	switch v.kind {
	case Scalar:
		if s, isString := v.plain.(string); isString && s != "" {
			parts = []string{"string", s}
		} else if !isString && v.plain != nil {
			parts = []string{fmt.Sprint(v.plain)}
		}
	case List:
		// An empty item still counts: an empty rule allows everything.
		for _, item := range v.items {
			parts = append(parts, item.sum())
		}
		if !v.ordered {
			slices.Sort(parts)
		}
	case Object:
		for _, key := range v.Keys() {
			if field := v.fields[key]; !field.IsEmpty() {
				parts = append(parts, key, field.sum())
			}
		}
	default:
		parts = []string{""}
	}
	if len(parts) == 0 && !v.selector {
		return emptySum
	}
	hash := sha256.New()
	hash.Write([]byte{byte(v.kind)})
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:", len(part))
		_, _ = io.WriteString(hash, part) // a hash takes every write
	}
	return hex.EncodeToString(hash.Sum(nil))[:DigestLength]
}

// Digest identifies the value without revealing any secret in it.
func (v *Value) Digest() string {
	switch {
	case v == nil || IsSecret(v) || v.Is(Unknown):
		return ""
	case v.Has(IsSecret):
		return text.Digest(DigestLength, v.JSON())
	default:
		return v.sum()
	}
}

// Display is a string as it is and anything else as JSON, masked and cut.
func (v *Value) Display() string {
	if v == nil {
		return ""
	}
	shown, isString := v.decoded(true).(string)
	if !isString {
		shown = v.withoutEmptyFields().JSON()
	}
	return text.Cut(shown, DisplayBytes)
}

func (v *Value) withoutEmptyFields() *Value {
	switch {
	case v.Is(List):
		items := make([]*Value, len(v.items))
		for i, item := range v.items {
			items[i] = item.withoutEmptyFields()
		}
		return ListOf(items...)
	case v.Is(Object):
		rest := &Value{kind: Object, fields: map[string]*Value{}}
		for key, field := range v.fields {
			// An empty map can say what kind of thing its parent is, as emptyDir does.
			if !field.IsEmpty() || field.Is(Object) {
				rest.fields[key] = field.withoutEmptyFields()
			}
		}
		return rest
	}
	return v
}

// JSON is the value with its secrets masked.
func (v *Value) JSON() string { return encode(v.decoded(true)) }

// UnmaskedJSON is for the API server, and for comparing. It must not reach a report.
func (v *Value) UnmaskedJSON() string { return encode(v.decoded(false)) }

func encode(decoded any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded) // it was decoded from JSON
	return strings.TrimSuffix(out.String(), "\n")
}

func (v *Value) decoded(mask bool) any {
	switch {
	case v == nil:
		return nil
	case v.Is(Withheld), v.secret && mask:
		return report.Masked
	case v.Is(Unknown):
		return "[unknown]"
	case v.Is(List):
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = item.decoded(mask)
		}
		return items
	case v.Is(Object):
		fields := make(map[string]any, len(v.fields))
		for key, field := range v.fields {
			fields[key] = field.decoded(mask)
		}
		return fields
	default:
		return v.plain
	}
}
