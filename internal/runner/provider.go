package runner

import (
	"strings"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/value"
)

// provider is what the runner knows of how a Pulumi provider treats one resource type.
type provider interface {
	// TrimsLists reports whether the provider always cuts a live list to the length of the declared one.
	TrimsLists() bool
	// IsPartial reports whether the resource declares only a part of an object that someone else owns.
	IsPartial() bool
	// IsSecret reports whether the resource's content is secret, so that a change to it may not show.
	IsSecret() bool
	// IsBookkeeping reports whether a path of the live outputs changes without anyone editing it.
	IsBookkeeping(path propertypath.Path, live *value.Value) bool
	// IsSetting reports whether a path of the outputs is something to set, and not a computed result.
	IsSetting(path propertypath.Path, inputs *value.Value) bool
	// IsUnchanged reports whether two reads prove that nothing was written between them.
	IsUnchanged(before, after *value.Value) bool
	// WithoutGeneratedName leaves out of the inputs a name that the provider generated.
	WithoutGeneratedName(inputs *value.Value) *value.Value
	// Drops lists the live paths that an update would remove, though no preview shows it.
	Drops(live, program *value.Value) []string
}

func providerOf(resourceType string) provider {
	if strings.HasPrefix(resourceType, kubernetes.TypePrefix) {
		return kubernetes.Type(resourceType)
	}
	return generalProvider{}
}

// generalProvider serves every provider that has no package of its own.
type generalProvider struct{}

// bookkeepingWords mark a top-level output that changes by itself.
var bookkeepingWords = []string{
	"etag", "status", "fingerprint", "timestamp", "last modified", "last updated", "modified at", "updated at",
	"update time", "system data", "provisioning state",
}

func (generalProvider) IsBookkeeping(path propertypath.Path, _ *value.Value) bool {
	key, _ := path[0].Key()
	return propertypath.WordsOf(key).HasAny(bookkeepingWords)
}

func (generalProvider) IsSetting(path propertypath.Path, inputs *value.Value) bool {
	return inputs.Declares(path[:1])
}

func (generalProvider) TrimsLists() bool                                      { return false }
func (generalProvider) IsPartial() bool                                       { return false }
func (generalProvider) IsSecret() bool                                        { return false }
func (generalProvider) IsUnchanged(_, _ *value.Value) bool                    { return false }
func (generalProvider) WithoutGeneratedName(inputs *value.Value) *value.Value { return inputs }
func (generalProvider) Drops(_, _ *value.Value) []string                      { return nil }
