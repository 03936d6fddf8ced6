package runner

import (
	"strings"

	"plumbline.dev/plumbline/internal/awstype"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/runner/aws"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/value"
)

// provider is what the runner knows of how a Pulumi provider treats one resource type.
type provider interface {
	// TrimsLists reports whether the provider always cuts a live list to the length of the declared one.
	TrimsLists() bool
	// IsSecret reports whether the resource's content is secret, so that a change to it may not show.
	IsSecret() bool
	// IsBookkeeping reports whether a path of the live outputs changes without anyone editing it.
	IsBookkeeping(path propertypath.Path) bool
	// OriginOf says what kind of edit a change of the outputs is, if it is one, when the provider has not mentioned it.
	OriginOf(change value.Change, declared, live *value.Value) (report.Origin, bool)
	// Attribute adds to a difference what the live outputs tell of who made the change, and where.
	Attribute(d *report.Difference, change value.Change, expected, live *value.Value)
	// Expires reports whether the resource removes itself when its work is done.
	Expires(properties *value.Value) bool
	// IsUnchanged reports whether two reads prove that nothing was written between them.
	IsUnchanged(before, after *value.Value) bool
	// WithoutGeneratedName leaves out of the inputs a name that the provider generated.
	WithoutGeneratedName(inputs *value.Value) *value.Value
	// Drops lists the live paths that an update would remove, though no preview shows it.
	Drops(live, program *value.Value) []string
	// Conflicts reports whether an update that writes a live path would fail, though its preview passes.
	Conflicts(path propertypath.Path, live, program *value.Value) bool
}

func providerOf(resourceType string) provider {
	if strings.HasPrefix(resourceType, kubernetes.TypePrefix) {
		return kubernetes.Type(resourceType)
	}
	if awstype.Kind(resourceType) != "" {
		return awsProvider{}
	}
	return generalProvider{}
}

type awsProvider struct{ generalProvider }

func (p awsProvider) IsBookkeeping(path propertypath.Path) bool {
	key, _ := path[0].Key()
	return aws.IsComputed(key) || p.generalProvider.IsBookkeeping(path)
}

func (awsProvider) Attribute(d *report.Difference, change value.Change, _, _ *value.Value) {
	if d.Change == report.Added && len(change.Path) > 0 && aws.IsRule(change.Path) {
		d.Writer = aws.ControllerOf(change.Live)
	}
}

// generalProvider serves every provider that has no package of its own.
type generalProvider struct{}

// bookkeepingWords mark a top-level output that changes by itself.
var bookkeepingWords = []string{
	"etag", "status", "fingerprint", "timestamp", "last modified", "last updated", "modified at", "updated at",
	"update time", "system data", "provisioning state",
}

func (generalProvider) IsBookkeeping(path propertypath.Path) bool {
	key, _ := path[0].Key()
	return propertypath.WordsOf(key).HasAny(bookkeepingWords)
}

// OriginOf counts items added to declared lists, and keys added under a declared property.
func (generalProvider) OriginOf(change value.Change, declared, _ *value.Value) (report.Origin, bool) {
	if change.IsItem() && declared.Declares(change.Path[:len(change.Path)-1]) {
		return report.ListItem, change.Expected == nil
	}
	if change.Expected != nil && change.Live != nil && isInExtraItem(change.Path, declared) {
		return report.ListItem, true
	}
	return report.UndeclaredKey, change.Expected == nil && !declared.Declares(change.Path) && declared.Declares(change.Path[:1])
}

// isInExtraItem is true within an item past the end of a declared list. The state has one once it was adopted.
func isInExtraItem(path propertypath.Path, declared *value.Value) bool {
	for i, segment := range path {
		if index, isIndex := segment.Index(); isIndex {
			if list := declared.At(path[:i]); list.Is(value.List) && index >= len(list.List()) {
				return true
			}
		}
	}
	return false
}

func (generalProvider) Attribute(*report.Difference, value.Change, *value.Value, *value.Value) {}

func (generalProvider) Conflicts(propertypath.Path, *value.Value, *value.Value) bool { return false }

func (generalProvider) TrimsLists() bool                                      { return false }
func (generalProvider) Expires(*value.Value) bool                             { return false }
func (generalProvider) IsSecret() bool                                        { return false }
func (generalProvider) IsUnchanged(_, _ *value.Value) bool                    { return false }
func (generalProvider) WithoutGeneratedName(inputs *value.Value) *value.Value { return inputs }
func (generalProvider) Drops(_, _ *value.Value) []string                      { return nil }
