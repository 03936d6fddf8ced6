package doctor

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
)

// expiry says nothing unless a policy has a ttl. It tells PKO's version by the tag of its image.
func (v visit) expiry(ctx context.Context) ([]Result, error) {
	policies, err := v.listPolicies(ctx)
	if err != nil || !slices.ContainsFunc(policies, func(p v1alpha1.DriftPolicy) bool { return p.Spec.TTL != nil }) {
		return nil, err
	}
	var operators appsv1.DeploymentList
	if err := v.Client.List(ctx, &operators, client.MatchingLabels{"app.kubernetes.io/name": "pulumi-kubernetes-operator"}); err != nil {
		return nil, err
	}
	for _, operator := range operators.Items {
		for _, container := range operator.Spec.Template.Spec.Containers {
			image, _, _ := strings.Cut(container.Image, "@")
			running, err := version.ParseGeneric(image[strings.LastIndexByte(image, ':')+1:])
			if err == nil && strings.Contains(image, "pulumi-kubernetes-operator") && running.AtLeast(version.MajorMinor(2, 8)) {
				return ok("PKO %s destroys what expires", running), nil
			}
		}
	}
	return warning("a policy has a ttl, and PKO is not seen to be 2.8 or later. Before that, it can delete a Stack and skip the destroy",
		"upgrade the Pulumi Kubernetes Operator to 2.8 or later"), nil
}
