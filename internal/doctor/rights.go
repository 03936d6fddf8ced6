package doctor

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"plumbline.dev/plumbline/config/rbac"
	"plumbline.dev/plumbline/internal/text"
)

type right = authorizationv1.ResourceAttributes

var clusterScoped = []string{"namespaces", "clusterdriftpolicies", "subjectaccessreviews", "selfsubjectreviews"}

// neededRights spells out the role that this version ships, for the namespaces that are watched.
func neededRights(namespaces []string) ([]right, error) {
	var role rbacv1.ClusterRole
	if err := yaml.Unmarshal(rbac.ManagerRole, &role); err != nil {
		return nil, err
	}
	var rights []right
	for _, rule := range role.Rules {
		for _, group := range rule.APIGroups {
			for _, path := range rule.Resources {
				resource, subresource, _ := strings.Cut(path, "/")
				scopes := namespaces
				if slices.Contains(clusterScoped, resource) {
					scopes = []string{""}
				}
				for _, namespace := range scopes {
					for _, verb := range rule.Verbs {
						rights = append(rights, right{
							Namespace: namespace, Verb: verb, Group: group,
							Resource: resource, Subresource: subresource,
						})
					}
				}
			}
		}
	}
	return rights, nil
}

func describe(r right) string {
	words := r.Verb + " " + strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/")
	if r.Namespace != "" {
		words += " in " + r.Namespace
	}
	return words
}

func (v visit) managerMay(ctx context.Context, r right) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: v.Installation.user(),
		Groups: []string{
			"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + v.Installation.Namespace,
		},
		ResourceAttributes: &r,
	}}
	err := v.Client.Create(ctx, review)
	return review.Status.Allowed, err
}

func (v visit) rights(ctx context.Context) ([]Result, error) {
	needed, err := neededRights(v.Installation.watched())
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, r := range needed {
		allowed, err := v.managerMay(ctx, r)
		if err != nil {
			return nil, err
		}
		if !allowed {
			missing = append(missing, describe(r))
		}
	}
	var faults []Result
	if len(missing) > 0 {
		faults = problem("the manager may not "+text.List(missing), reinstall)
	}
	readsSecrets, err := v.managerMay(ctx, right{Verb: "get", Resource: "secrets"})
	if err != nil {
		return faults, err
	}
	if readsSecrets {
		faults = append(faults, warning("the manager may read every Secret, which it has no need of",
			"remove the binding that gives this to "+v.Installation.user())...)
	}
	return orOK(faults, "the manager has what it needs, and no cluster-wide access to Secrets"), nil
}

func (v visit) execPolicy(ctx context.Context) ([]Result, error) {
	var policies admissionv1.ValidatingAdmissionPolicyList
	if err := v.Client.List(ctx, &policies); err != nil {
		return nil, err
	}
	var bindings admissionv1.ValidatingAdmissionPolicyBindingList
	if err := v.Client.List(ctx, &bindings); err != nil {
		return nil, err
	}
	account := v.Installation.Spec.Template.Spec.ServiceAccountName
	for _, policy := range policies.Items {
		namesManager := slices.ContainsFunc(policy.Spec.MatchConditions, func(c admissionv1.MatchCondition) bool {
			return strings.Contains(c.Expression, ":"+account+"'")
		})
		denies := slices.ContainsFunc(bindings.Items, func(b admissionv1.ValidatingAdmissionPolicyBinding) bool {
			return b.Spec.PolicyName == policy.Name && slices.Contains(b.Spec.ValidationActions, admissionv1.Deny)
		})
		if namesManager && denies && strings.Contains(policy.Name, "workspace-exec") {
			return ok("%s is bound, and names the manager", policy.Name), nil
		}
	}
	return problem("no bound ValidatingAdmissionPolicy names the ServiceAccount "+account+
		", so the manager may exec into any pod", reinstall), nil
}
