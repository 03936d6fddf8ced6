package webhook

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// +kubebuilder:webhook:name=vdriftledger.drift.plumbline.dev,path=/validate-drift-plumbline-dev-v1alpha1-driftledger,mutating=false,failurePolicy=fail,sideEffects=None,groups=drift.plumbline.dev,resources=driftledgers,verbs=create;update;delete,versions=v1alpha1,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"not-a-namespace-being-deleted","expression":"request.userInfo.username != 'system:serviceaccount:kube-system:namespace-controller'"}]}`

func (a *admitter) validateLedger(ctx context.Context, req admission.Request) admission.Response {
	if a.byManager(req) {
		return respond(nil)
	}
	// The namespace controller does not have its usual ServiceAccount in every cluster.
	if req.Operation == admissionv1.Delete {
		var namespace corev1.Namespace
		if err := a.live.Get(ctx, client.ObjectKey{Name: req.Namespace}, &namespace); err != nil {
			return respond(fmt.Errorf("reading the Namespace: %w", err))
		}
		if !namespace.DeletionTimestamp.IsZero() {
			return respond(nil)
		}
	}
	return respond(forbidden(req, "only Plumbline's manager writes or deletes a DriftLedger"))
}
