package report

// Op is what a plan does to a resource.
type Op string

// The operations. The steps that make up a replacement are folded into one OpReplace.
const (
	OpCreate  Op = "create"
	OpUpdate  Op = "update"
	OpReplace Op = "replace"
	OpDelete  Op = "delete"
)

// Interruption is what is known of a resource that an interrupted update may have created.
type Interruption struct {
	// Exists says that the resource was found, and Missing that it is known not to be there.
	Exists  bool `json:"exists,omitempty"`
	Missing bool `json:"missing,omitempty"`
}

// Step is what a plan would do to one resource.
type Step struct {
	URN string `json:"urn"`
	Op  Op     `json:"op"`
	// Absent says that the resource is not in the state, so a refresh refuses it as a target.
	Absent bool `json:"absent,omitempty"`
	// Provider is the URN of the provider instance that would create an Absent resource.
	Provider string `json:"provider,omitempty"`
	// Interrupted is set for an Absent resource whose creation began and never ended.
	Interrupted *Interruption `json:"interrupted,omitempty"`
	// NewProvider says that the step is a provider's, or moves the resource to another provider.
	NewProvider bool `json:"newProvider,omitempty"`
	// Component says that the resource is in the state alone, with nothing live behind it.
	Component bool `json:"component,omitempty"`
	// Differences go from what is there (Old) to what the program wants (New).
	// A create has them only where the program differs from the last state.
	Differences []Difference `json:"differences,omitempty"`
	// NoOps are differences that the manager has taken out of those, since writing them changes nothing.
	NoOps []Difference `json:"-"`
	// ExtraItems has the digests of a Kubernetes object's live list items that the program lacks.
	ExtraItems []string `json:"extraItems,omitempty"`
	// Drops are paths that the real update would remove, though the provider does not say so.
	Drops []string `json:"drops,omitempty"`
	// Conflicts are paths at which the real update would fail, though its preview passes.
	Conflicts []string `json:"conflicts,omitempty"`
	// ConflictsWith is the field manager that owns the first of them.
	ConflictsWith string `json:"conflictsWith,omitempty"`
	// NotRendered is why a Helm Release's step has no differences of its objects, though AsWritten asked for them.
	NotRendered *Failure `json:"notRendered,omitempty"`
	// Expires is as for a Resource.
	Expires bool `json:"expires,omitempty"`
	// Inputs are what a targeted plan would give an Absent resource, which has no state to differ from.
	// They are left out when there are too many.
	Inputs []Input `json:"inputs,omitempty"`
	// Digest covers the inputs that the step would apply, secrets aside.
	Digest string `json:"digest,omitempty"`
}

// Input is one property of a resource to create. Its value stays in the pod, and a secret has no digest.
type Input struct {
	Path   string `json:"path"`
	Digest string `json:"digest,omitempty"`
}
