package drift

import (
	"slices"
	"strings"
	"testing"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/report"
)

// edits are model-labelled: what a default policy makes of an undeclared field, its type, its path, its writer and its item.
const edits = `
High    apps/v1:Deployment   spec.template.spec.hostPID                                  kubectl-edit
High    apps/v1:DaemonSet    spec.template.spec.initContainers[0]                        kubectl-edit
High    apps/v1:Deployment   spec.template.spec.containers[0].ports[1]                   kubectl-edit
High    apps/v1:Deployment   spec.template.spec.containers[0].livenessProbe.httpGet.host kubectl-edit
High    batch/v1:CronJob     spec.jobTemplate.spec.template.spec.volumes[0]              unknown
High    core/v1:Pod          spec.ephemeralContainers[0]                                 kubectl-debug
High    example.com/v1:App   spec.podTemplate.spec.securityContext.sysctls[0]            kubectl-edit
High    apps/v1:Deployment   spec.template.metadata.annotations["container.apparmor.security.beta.kubernetes.io/web"] kubectl-edit
High    networking.k8s.io/v1:Ingress metadata.annotations["nginx.ingress.kubernetes.io/auth-url"] unknown
High    networking.k8s.io/v1:Ingress spec.rules[1]                                       kubectl-edit
High    core/v1:ServiceAccount metadata.annotations["iam.gke.io/gcp-service-account"]    kubectl-annotate
High    rbac.authorization.k8s.io/v1:ClusterRole metadata.labels["rbac.authorization.k8s.io/aggregate-to-view"] kubectl-label
High    core/v1:Service      spec.ports[0].nodePort                                      kubectl-edit
Medium  apps/v1:Deployment   spec.paused                                                 kubectl-rollout
Medium  apps/v1:Deployment   spec.replicas                                               keda-lookalike
Medium  core/v1:ConfigMap    data.ports                                                  k9s
Medium  example.com/v1:App   data.key                                                    some-operator
Medium  apps/v1:Deployment   spec.template.spec.containers[0].env[0]                     Reloader container web, env DEBUG
High    apps/v1:Deployment   spec.template.spec.hostNetwork                              kube-controller-manager
High    rbac.authorization.k8s.io/v1:Role rules[1]                                       clusterrole-aggregation-controller
ignored apps/v1:StatefulSet  spec.replicas                                               kube-controller-manager
ignored example.com/v1:App   spec.replicas                                               keda
ignored apps/v1:Deployment   spec.template.spec.containers[0].env[0]                     Reloader container web, env STAKATER_APP_CONFIGMAP
ignored apiextensions.k8s.io/v1:CustomResourceDefinition spec.conversion.webhook.clientConfig.caBundle cainjector
ignored core/v1:Service      spec.selector.rollouts-pod-template-hash                    rollouts-controller
ignored networking.istio.io/v1:VirtualService spec.http[0].route[1].weight               rollouts-controller
ignored core/v1:Service      spec.clusterIP
quiet   core/v1:Secret       data["tls.crt"]                                             cert-manager
quiet   apps/v1:Deployment   spec.template.metadata.labels.team                          kubectl-edit
quiet   networking.k8s.io/v1:Ingress metadata.annotations["ingress.kubernetes.io/ssl-cert"] glbc
quiet   core/v1:Service      metadata.annotations["cloud.google.com/neg-status"]         glbc
`

func TestWhatAnUndeclaredKubernetesFieldIs(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(edits)) {
		fields := append(strings.Fields(line), "")
		d := report.Difference{
			Path: fields[2], Change: report.Added, Origin: report.UndeclaredKey, Writer: fields[3],
			Item: strings.TrimSpace(strings.Join(fields[4:], " ")),
		}
		ofRelease := d
		ofRelease.Object, ofRelease.ObjectType, ofRelease.ByOwner = "Kind/shop/x", "kubernetes:"+fields[1], true
		for resourceType, d := range map[string]report.Difference{fields[1]: d, "helm.sh/v3:Release": ofRelease} {
			refresh := refreshed(d)
			refresh.Drifted[0].URN = "urn:pulumi:dev::app::kubernetes:" + resourceType + "::x"
			a, got := Assess(Evidence{Refresh: refresh}, rulesOf(spec{})), "quiet"
			if len(a.Findings) > 0 {
				got = string(a.Severity)
			} else if a.Counts.Ignored > 0 {
				got = "ignored"
			}
			if got != fields[0] {
				t.Errorf("in a %s, this is %s: %s", resourceType, got, line)
			}
		}
	}
}

func TestEveryControllersPathParses(t *testing.T) {
	for _, c := range controllers {
		for _, path := range c.paths {
			if _, err := propertypath.Parse(path); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestWhoAndWhenAreNoPartOfAFingerprintAndTheObjectIs(t *testing.T) {
	fingerprint := func(d report.Difference) string { return Fingerprint([]Finding{newFinding(web, d)}) }
	plain := changed("size", "s", "l")
	attributed, ofObject := plain, plain
	attributed.Writer, attributed.WrittenAt, ofObject.Object = "kubectl", "2030-01-01T00:00:00Z", "Service/shop/web"
	if fingerprint(plain) != fingerprint(attributed) || fingerprint(plain) == fingerprint(ofObject) {
		t.Fail()
	}
}

func TestAFieldThatAFailedFixWroteIntoTheStateStaysUnverified(t *testing.T) {
	const urn = "urn:pulumi:dev::app::kubernetes:core/v1:Pod::x"
	byOwner := func(path string) report.Difference {
		return report.Difference{Path: path, Change: report.Added, Origin: report.UndeclaredKey, ByOwner: true, Writer: "kubectl"}
	}
	refresh := refreshed(byOwner("spec.hostPID"), byOwner("spec.hostname"))
	refresh.Drifted[0].URN = urn
	unverified := []v1alpha1.UnverifiedResource{{URN: urn, Paths: []string{"spec.hostPID"}}}
	a := Assess(Evidence{Refresh: refresh, Program: planned(), Unverified: unverified}, rulesOf(spec{}))
	if got := summary(a); got != "Drifted Changes x:spec.hostPID:Added:High unverified=1" {
		t.Error(got)
	}
}

func TestARuleWithManagersNeedsAWriter(t *testing.T) {
	rules := rulesOf(spec{Ignore: []v1alpha1.PathRule{{Managers: []string{"*"}}}})
	written := changed("a", "1", "2")
	written.Writer = "anyone"
	a := Assess(Evidence{Refresh: refreshed(written, changed("b", "1", "2"))}, rules)
	if len(a.Ignored) != 1 || !slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Path == "b" }) {
		t.Error(summary(a))
	}
}
