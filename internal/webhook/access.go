package webhook

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
)

// requireRight refuses a user who could not have changed the infrastructure
// without Plumbline, and was not given the right to remediate. No stack name
// means every Stack in the namespace, since a selector may come to match any.
func (a *admitter) requireRight(ctx context.Context, req admission.Request, stackName, deed string) error {
	user := req.UserInfo
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	for _, right := range []authorizationv1.ResourceAttributes{
		{Namespace: req.Namespace, Verb: v1alpha1.VerbRemediate, Group: v1alpha1.GroupVersion.Group, Resource: "driftchecks"},
		{Namespace: req.Namespace, Verb: "update", Group: pko.StackKind.Group, Resource: "stacks", Name: stackName},
	} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra, ResourceAttributes: &right,
		}}
		if err := a.reviews.Create(ctx, review); err != nil {
			return fmt.Errorf("asking whether %q may %s: %w", user.Username, deed, err)
		}
		if review.Status.Allowed {
			return nil
		}
	}

	stacks := "every Stack"
	if stackName != "" {
		stacks = "Stack " + stackName
	}
	return forbidden(req, fmt.Sprintf("user %q may not %s: in namespace %s that takes the verb update on %s, "+
		"or the verb remediate on driftchecks, which the ClusterRole plumbline-remediator has", user.Username, deed, req.Namespace, stacks))
}
