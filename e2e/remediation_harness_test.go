package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
	"plumbline.dev/plumbline/internal/report"
)

// fixableProgram has a resource that another refers to by ID, and one that stands alone.
const fixableProgram = `
resources:
  db:
    type: folder:index:Thing
    properties: {size: small, zone: east, securityGroupIds: [sg-prod]}
  app:
    type: folder:index:Thing
    properties: {size: small, ref: "${db.id}"}
  cache:
    type: folder:index:Thing
    properties: {size: small, description: a cache}
outputs:
  dbId: ${db.id}
`

// fixable is a Stack on the test provider, and its cloud.
type fixable struct {
	*testStack
	cloud cloud.Cloud
	// deployed counts the provider's calls up to the end of the deployment.
	deployed int
}

func deployFixable(program string, changes ...func(*operator.StackSpec)) *fixable {
	GinkgoHelper()
	s := &fixable{cloud: cloud.Cloud(GinkgoT().TempDir())}
	s.testStack = newNamespace().Stack("shop").Program(program).Env(cloud.DirVariable, string(s.cloud))
	for _, change := range changes {
		s.With(change)
	}
	s.Deploy()
	s.deployed = len(s.calls())
	return s
}

// calls lists what the provider has been asked to change since the deployment.
func (s *fixable) calls() []string {
	GinkgoHelper()
	lines, err := s.cloud.Lines(cloud.Calls)
	Expect(err).NotTo(HaveOccurred())
	return lines[s.deployed:]
}

func (s *fixable) set(name, property, value string) {
	GinkgoHelper()
	Expect(s.cloud.Set(name, property, value)).To(Succeed())
}

func (s *fixable) live(name string) cloud.Properties {
	GinkgoHelper()
	properties, err := s.cloud.Get(name)
	Expect(err).NotTo(HaveOccurred())
	return properties
}

func (s *fixable) misbehave(name string, behaviour cloud.Behaviour) {
	GinkgoHelper()
	Expect(s.cloud.Misbehave(name, behaviour)).To(Succeed())
}

// govern gives the Stack a policy that fixes drift, and lets its first check end.
func (s *testStack) govern(changes ...func(*v1alpha1.DriftPolicySpec)) *testPolicy {
	GinkgoHelper()
	s.ns.SetLimit("1")
	policy := s.ns.Policy("fix").AutoRemediate()
	for _, change := range changes {
		policy.With(change)
	}
	policy.Create()
	s.FirstCheck().WaitEnded()
	return policy
}

func (s *testStack) startFix() testCheck {
	GinkgoHelper()
	return s.StartCheck(v1alpha1.ActionRemediate)
}

// fixAtSlot moves to the policy's next slot, and returns its check once that has ended.
func (s *testStack) fixAtSlot(policy *testPolicy) *v1alpha1.Remediation {
	GinkgoHelper()
	return s.SlotCheck(policy.NextSlot()).WaitEnded().Status.Remediation
}

func (s *testStack) ourUpdates() []operator.Update { return s.ns.Updates(v1alpha1.DriftCheckKind) }

func (s *testStack) setHold(kind, name string) (release func()) {
	GinkgoHelper()
	until := managerNow().Add(48 * time.Hour).UTC().Format(time.RFC3339)
	s.ns.Kubectl("annotate", kind, name, v1alpha1.AnnotationHoldUntil+"="+until, v1alpha1.AnnotationHoldReason+"=incident 42")
	return func() {
		s.ns.Kubectl("annotate", kind, name, v1alpha1.AnnotationHoldUntil+"-", v1alpha1.AnnotationHoldReason+"-")
	}
}

// ended is the remediation of the check once it has ended.
func (c testCheck) ended() *v1alpha1.Remediation {
	GinkgoHelper()
	return c.WaitEnded().Status.Remediation
}

// held is the remediation of the check once it waits for approval.
func (c testCheck) held() *v1alpha1.Remediation {
	GinkgoHelper()
	return c.WaitPhase(v1alpha1.PhaseAwaitingApproval).Status.Remediation
}

func haveOutcome(outcome v1alpha1.Outcome) OmegaMatcher { return HaveField("Outcome", outcome) }

// haveHolds matches a remediation whose holds are exactly these, each as "Reason" or "Reason resource".
func haveHolds(want ...string) OmegaMatcher {
	return WithTransform(func(fix *v1alpha1.Remediation) (holds []string) {
		for _, hold := range fix.Holds {
			if hold.URN != "" {
				hold.Reason += " " + report.URNName(hold.URN)
			}
			holds = append(holds, hold.Reason)
		}
		return holds
	}, ConsistOf(want))
}

// blockWrites makes writes to one resource in the Stack's namespace fail, as when a webhook is down.
// It holds the manager between two of its steps. probe is a dry run of such a write.
func (s *testStack) blockWrites(group, resource string, probe func() error) (unblock func()) {
	GinkgoHelper()
	blocker := &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "blocker-"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:                    "blocker.e2e.plumbline.dev",
			ClientConfig:            admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: s.ns.Name, Name: "absent"}},
			NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.ns.Name}},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{resource}},
			}},
		}},
	}
	Expect(kube.Create(ctx, blocker)).To(Succeed())
	DeferCleanup(func() error { return client.IgnoreNotFound(kube.Delete(ctx, blocker)) })
	Eventually(probe).Should(MatchError(ContainSubstring("blocker")))
	return func() {
		Expect(kube.Delete(ctx, blocker)).To(Succeed())
		Eventually(probe).Should(Succeed())
	}
}

// callsFromNow makes calls forget what the provider has been asked so far.
func (s *fixable) callsFromNow() { s.deployed += len(s.calls()) }

// holdReads holds every read of the resource in the provider, until it is given another behaviour.
// The returned function waits for a read to be held.
func (s *fixable) holdReads(name string, behaviour cloud.Behaviour) (waitReached func()) {
	GinkgoHelper()
	before, err := s.cloud.Lines(cloud.HeldReads)
	Expect(err).NotTo(HaveOccurred())
	behaviour.ReadBlocks = true
	s.misbehave(name, behaviour)
	return func() {
		GinkgoHelper()
		Eventually(s.cloud.Lines).WithArguments(cloud.HeldReads).ShouldNot(HaveLen(len(before)))
	}
}

// beAbout matches a Finding, an OpenFinding or an UnverifiedResource of the named resource.
func beAbout(name string) OmegaMatcher { return HaveField("URN", HaveSuffix("::"+name)) }

// runSuggestedDeployment pastes the command that ends a fix's message into a shell, and waits for PKO's deployment.
func (s *testStack) runSuggestedDeployment(fix *v1alpha1.Remediation) {
	GinkgoHelper()
	command := regexp.MustCompile(`kubectl .*`).FindString(fix.Message)
	Expect(command).To(And(ContainSubstring("annotate"), ContainSubstring("--field-manager=plumbline")), fix.Message)
	s.ns.paste(command)
	Expect(s.Get().Annotations).To(HaveKey(operator.ReconcileRequestAnnotation))
	s.WaitReady()
}

// paste runs a kubectl command in a shell.
func (ns *testNamespace) paste(command string) {
	GinkgoHelper()
	shell := exec.Command("sh", "-c", command)
	shell.Env = append(ns.Command("kubectl").Env, "PATH="+checkout.Dir()+":"+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s: %s", command, output)
}
