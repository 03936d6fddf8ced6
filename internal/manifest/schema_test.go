package manifest

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// defaultsOf returns what the API server makes of an empty object.
func defaultsOf(schema spec.Schema) map[string]any {
	object := map[string]any{}
	for name, property := range schema.Properties {
		if _, nested := property.Default.(map[string]any); nested {
			object[name] = defaultsOf(property)
		} else if property.Default != nil {
			object[name] = property.Default
		}
	}
	return object
}

func TestSetDefaultsAgreesWithTheCRD(t *testing.T) {
	var fromCRD, fromCode v1alpha1.DriftPolicySpec
	if err := json.Unmarshal(must(json.Marshal(defaultsOf(policySchema().Properties["spec"]))), &fromCRD); err != nil {
		t.Fatal(err)
	}
	fromCode.SetDefaults()
	if diff := cmp.Diff(fromCRD, fromCode); diff != "" {
		t.Errorf("-CRD +SetDefaults:\n%s", diff)
	}
}
