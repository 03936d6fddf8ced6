package doctor

import (
	"context"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/internal/text"
)

func kubernetesVersion(reported string) ([]Result, error) {
	running, err := version.ParseGeneric(reported)
	if err != nil {
		return nil, err
	}
	if running.LessThan(version.MajorMinor(1, 30)) {
		return problem(reported+" has no stable ValidatingAdmissionPolicy", "upgrade to Kubernetes 1.30 or later"), nil
	}
	return ok("%s", reported), nil
}

// crds returns the named CRDs that exist, and the names of those that do not.
func (d Doctor) crds(
	ctx context.Context, names ...string,
) (found []apiextensionsv1.CustomResourceDefinition, missing []string, err error) {
	for _, name := range names {
		var crd apiextensionsv1.CustomResourceDefinition
		switch err := d.Client.Get(ctx, client.ObjectKey{Name: name}, &crd); {
		case apierrors.IsNotFound(err):
			missing = append(missing, name)
		case err != nil:
			return nil, nil, err
		default:
			found = append(found, crd)
		}
	}
	return found, missing, nil
}

func (d Doctor) ourCRDs(ctx context.Context) ([]Result, error) {
	_, missing, err := d.crds(ctx,
		"driftpolicies.drift.plumbline.dev", "driftchecks.drift.plumbline.dev", "stackdrifts.drift.plumbline.dev",
		"driftexceptions.drift.plumbline.dev", "clusterdriftpolicies.drift.plumbline.dev", "driftledgers.drift.plumbline.dev")
	switch {
	case err != nil:
		return nil, err
	case len(missing) > 0:
		return problem("missing: "+text.List(missing), reinstall+", with crds.install on"), nil
	}
	return ok("all of Plumbline's kinds are installed"), nil
}

func (d Doctor) pkoCRDs(ctx context.Context) ([]Result, error) {
	found, missing, err := d.crds(ctx, "stacks.pulumi.com", "workspaces.auto.pulumi.com", "updates.auto.pulumi.com")
	switch {
	case err != nil:
		return nil, err
	case len(missing) > 0:
		return problem("missing: "+text.List(missing),
			"install the Pulumi Kubernetes Operator, 2.6 or later; the manager carries on by itself once it is there"), nil
	case !sharesConditions(found[0]):
		return problem("this Stack CRD lets one writer of conditions replace another's",
			"upgrade the Pulumi Kubernetes Operator and its CRDs to 2.6 or later"), nil
	}
	return ok("Stack, Workspace and Update are installed"), nil
}

func sharesConditions(stacks apiextensionsv1.CustomResourceDefinition) bool {
	for _, served := range stacks.Spec.Versions {
		if served.Name == "v1" && served.Schema != nil && served.Schema.OpenAPIV3Schema != nil {
			conditions := served.Schema.OpenAPIV3Schema.Properties["status"].Properties["conditions"]
			return ptr.Deref(conditions.XListType, "") == "map"
		}
	}
	return false
}
