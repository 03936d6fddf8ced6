package runner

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

type kind uint8

const (
	absent kind = iota
	scalar
	list
	object
	// blinded is a secret that Pulumi withheld. It may be a whole list or map.
	blinded
	// unknown is a value that a preview cannot know yet.
	unknown
)

// value is a property's value. nil is an absent one, and every method accepts it.
type value struct {
	kind kind
	// plain is a scalar's string, number, boolean or null.
	plain  any
	items  []*value
	fields map[string]*value
	// secret marks a scalar that may be compared but not shown.
	secret bool
	// ordered marks a list whose order has a meaning.
	ordered bool
	// weighty marks a map that means something even when it is empty.
	weighty bool

	cachedSum string
}

// emptySum is the sum of all that is absent or empty.
const emptySum = "empty"

const (
	digestLength = 32
	// rawValueBytes is how much of a value is kept until its secrets have been scrubbed.
	rawValueBytes = 2 * report.MaxValueBytes
)

func (v *value) is(k kind) bool {
	if v == nil {
		return k == absent
	}
	return v.kind == k
}

func (v *value) field(key string) *value {
	if v == nil {
		return nil
	}
	return v.fields[key]
}

func (v *value) list() []*value {
	if v == nil {
		return nil
	}
	return v.items
}

func (v *value) keys() []string {
	if v == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(v.fields))
}

func (v *value) text() string {
	if v == nil {
		return ""
	}
	s, _ := v.plain.(string)
	return s
}

func (v *value) step(segment propertypath.Segment) *value {
	if key, isKey := segment.Key(); isKey {
		return v.field(key)
	}
	if index, _ := segment.Index(); index >= 0 && index < len(v.list()) {
		return v.items[index]
	}
	return nil
}

// at follows a path. What is under a blinded or unknown value is so too.
func (v *value) at(path propertypath.Path) *value {
	for _, segment := range path {
		if v.is(blinded) || v.is(unknown) {
			break
		}
		v = v.step(segment)
	}
	return v
}

// declares reports whether the path is there, taking any item of a list for any other.
func (v *value) declares(path propertypath.Path) bool {
	if v == nil || len(path) == 0 || v.is(blinded) {
		return v != nil
	}
	if key, isKey := path[0].Key(); isKey {
		return v.field(key).declares(path[1:])
	}
	return slices.ContainsFunc(v.items, func(item *value) bool { return item.declares(path[1:]) })
}

// has reports whether the value, or anything in it, passes the test.
func (v *value) has(test func(*value) bool) bool {
	if v == nil {
		return false
	}
	for _, field := range v.fields {
		if field.has(test) {
			return true
		}
	}
	return test(v) || slices.ContainsFunc(v.items, func(item *value) bool { return item.has(test) })
}

func isBlinded(v *value) bool { return v.is(blinded) }
func isUnknown(v *value) bool { return v.is(unknown) }
func isSecret(v *value) bool  { return v != nil && (v.secret || v.is(blinded)) }

// identical is equality to the letter.
func identical(a, b *value) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.kind == b.kind && a.plain == b.plain &&
		slices.EqualFunc(a.items, b.items, identical) && maps.EqualFunc(a.fields, b.fields, identical)
}

// equivalent is equality but for the order of lists, and for empty against absent.
func equivalent(a, b *value) bool { return a.sum() == b.sum() }

func (v *value) isEmpty() bool { return v.sum() == emptySum }

// sum is the same for equivalent values. It covers secrets, so it stays in the pod.
func (v *value) sum() string {
	if v == nil {
		return emptySum
	}
	if v.cachedSum == "" {
		v.cachedSum = v.computeSum()
	}
	return v.cachedSum
}

func (v *value) computeSum() string {
	var parts []string
	switch v.kind {
	case scalar:
		if s, isString := v.plain.(string); isString && s != "" {
			parts = []string{"string", s}
		} else if !isString && v.plain != nil {
			parts = []string{fmt.Sprint(v.plain)}
		}
	case list:
		// An empty item still counts: an empty rule allows everything.
		for _, item := range v.items {
			parts = append(parts, item.sum())
		}
		if !v.ordered {
			slices.Sort(parts)
		}
	case object:
		for _, key := range v.keys() {
			if field := v.fields[key]; !field.isEmpty() {
				parts = append(parts, key, field.sum())
			}
		}
	default:
		parts = []string{""}
	}
	if len(parts) == 0 && !v.weighty {
		return emptySum
	}
	hash := sha256.New()
	hash.Write([]byte{byte(v.kind)})
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:", len(part))
		_, _ = io.WriteString(hash, part) // a hash takes every write
	}
	return hex.EncodeToString(hash.Sum(nil))[:digestLength]
}

// digest identifies the value without telling anything of a secret.
func (v *value) digest() string {
	switch {
	case v == nil || isSecret(v) || v.is(unknown):
		return ""
	case v.has(isSecret):
		return text.Digest(digestLength, v.json())
	default:
		return v.sum()
	}
}

// display is a string as it is and anything else as JSON, masked and cut.
func (v *value) display() string {
	if v == nil {
		return ""
	}
	shown, isString := v.masked().(string)
	if !isString {
		shown = v.json()
	}
	// The clone lets go of a huge original.
	return strings.Clone(text.Cut(shown, rawValueBytes))
}

func (v *value) json() string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v.masked()) // it was decoded from JSON
	return strings.TrimSuffix(out.String(), "\n")
}

func (v *value) masked() any {
	switch {
	case v == nil:
		return nil
	case isSecret(v):
		return report.Masked
	case v.is(unknown):
		return "[unknown]"
	case v.is(list):
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = item.masked()
		}
		return items
	case v.is(object):
		fields := make(map[string]any, len(v.fields))
		for key, field := range v.fields {
			fields[key] = field.masked()
		}
		return fields
	default:
		return v.plain
	}
}
