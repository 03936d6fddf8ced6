package webhook

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/policy"
)

// +kubebuilder:webhook:name=mdriftexception.drift.plumbline.dev,path=/mutate-drift-plumbline-dev-v1alpha1-driftexception,mutating=true,failurePolicy=fail,sideEffects=None,reinvocationPolicy=IfNeeded,groups=drift.plumbline.dev,resources=driftexceptions,verbs=create;update,versions=v1alpha1,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"spec-or-stamp-changes","expression":"oldObject == null || object.?spec != oldObject.?spec || object.metadata.?annotations[?'drift.plumbline.dev/requested-by'] != oldObject.metadata.?annotations[?'drift.plumbline.dev/requested-by']"}]}`
// +kubebuilder:webhook:name=vdriftexception.drift.plumbline.dev,path=/validate-drift-plumbline-dev-v1alpha1-driftexception,mutating=false,failurePolicy=fail,sideEffects=None,groups=drift.plumbline.dev,resources=driftexceptions,verbs=create;update,versions=v1alpha1,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"spec-stamp-or-owners-change","expression":"oldObject == null || object.?spec != oldObject.?spec || has(object.metadata.ownerReferences) && object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences || object.metadata.?annotations[?'drift.plumbline.dev/requested-by'] != oldObject.metadata.?annotations[?'drift.plumbline.dev/requested-by']"}]}`

// As for a policy, a delete never waits for a manager that is down.
//
// +kubebuilder:webhook:name=vdriftexceptiondelete.drift.plumbline.dev,path=/validate-drift-plumbline-dev-v1alpha1-driftexception-delete,mutating=false,failurePolicy=ignore,timeoutSeconds=5,sideEffects=None,groups=drift.plumbline.dev,resources=driftexceptions,verbs=delete,versions=v1alpha1,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"not-kubernetes-clean-up","expression":"!(request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:serviceaccount:kube-system:namespace-controller'])"}]}`

// authorOf is whoever last wrote the exception's spec.
func authorOf(req admission.Request, exception, old *v1alpha1.DriftException) string {
	if old != nil && equality.Semantic.DeepEqual(old.Spec, exception.Spec) {
		return old.Annotations[v1alpha1.AnnotationRequestedBy]
	}
	return req.UserInfo.Username
}

func stampException(_ context.Context, req admission.Request) admission.Response {
	exception, old, err := decode[v1alpha1.DriftException](req)
	if err != nil {
		return respond(nil) // the schema refuses it next, and names the field
	}
	object, _, err := decode[unstructured.Unstructured](req)
	if err != nil {
		return respond(err)
	}
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{v1alpha1.AnnotationRequestedBy: authorOf(req, exception, old)}))
	stamped, err := object.MarshalJSON()
	if err != nil {
		return respond(err)
	}
	return admission.PatchResponseFromRaw(req.Object.Raw, stamped)
}

func (a *admitter) validateException(ctx context.Context, req admission.Request) admission.Response {
	exception, old, err := decode[v1alpha1.DriftException](req)
	if err != nil {
		return respond(err)
	}
	errs := policy.ValidateException(exception, a.Clock.Now())
	if exception.Annotations[v1alpha1.AnnotationRequestedBy] != authorOf(req, exception, old) {
		errs = append(errs, forgedStamp(v1alpha1.AnnotationRequestedBy))
	}
	if old != nil && old.Spec.StackRef != exception.Spec.StackRef {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "stackRef"), "cannot change; create another DriftException instead"))
	}
	if err := invalid(req, errs); err != nil {
		return respond(err)
	}
	if exception.Spec.Effect == v1alpha1.EffectAccept {
		if err := a.requireVerbIfEnforced(ctx, req, exception.Spec.StackRef.Name); err != nil {
			return respond(err)
		}
	}
	var warnings []string
	if !exception.InForce(a.Clock.Now()) {
		warnings = []string{"spec.until has passed, so this exception has no effect"}
	}
	return respond(a.requireRight(ctx, req, exception.Spec.StackRef.Name, "create or change an exception"), warnings...)
}

func (a *admitter) validateExceptionDelete(ctx context.Context, req admission.Request) admission.Response {
	ctx, cancel := context.WithTimeout(ctx, deleteDeadline)
	defer cancel()
	var old v1alpha1.DriftException
	if err := json.Unmarshal(req.OldObject.Raw, &old); err != nil || a.byManager(req) && !old.InForce(a.Clock.Now()) {
		return respond(err)
	}
	req.Name = old.Name // the requests of a deletecollection have none
	return respond(a.requireRight(ctx, req, old.Spec.StackRef.Name, "delete an exception"))
}
