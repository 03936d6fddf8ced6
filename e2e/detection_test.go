package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
	"plumbline.dev/plumbline/e2e/sandbox/process"
)

const oneChange = "0 additions, 0 deletions, and 1 change"

var (
	beClean   = And(beCondition(metav1.ConditionFalse, v1alpha1.ReasonNoChanges), HaveField("Message", "No changes detected"))
	beDrifted = beCondition(metav1.ConditionTrue, v1alpha1.ReasonChanges)
)

var _ = Describe("Detection on a schedule", Ordered, func() {
	var (
		selected, other *testStack
		policy          *testPolicy
	)

	BeforeAll(func() {
		ns := newNamespace()
		selected = ns.Stack("network").Label("env", "production").Create()
		other = ns.Stack("staging").Label("env", "staging").Create()
		selected.WaitReady()
		other.WaitReady()
		policy = ns.Policy("production").Selecting("env", "production").Create()
	})

	It("checks a Stack as soon as it is selected", func() {
		check := selected.FirstCheck().WaitEnded()
		Expect(check.Status.Result).To(Equal(v1alpha1.ResultInSync), check.Status.Message)
		Expect(check.Labels).To(And(HaveKeyWithValue(v1alpha1.LabelStack, "network"), HaveKeyWithValue(v1alpha1.LabelPolicy, "production")))
		Expect(check.OwnerReferences).To(ConsistOf(HaveField("UID", selected.Get().UID)))
		Eventually(selected.Condition).Should(beClean)
		Eventually(policy.Status).Should(HaveField("Summary", Equal(&v1alpha1.PolicySummary{Selected: 1, InSync: 1})))
	})

	It("finds drift at the next slot, on the selected Stack only", func() {
		selected.SetCIDR(openCIDR)
		other.SetCIDR(openCIDR)
		deployment := selected.Get().Status.LastUpdate

		check := selected.SlotCheck(policy.NextSlot()).WaitEnded()

		Expect(check.Status.Result).To(Equal(v1alpha1.ResultDrifted), check.Status.Message)
		Expect(check.Status.Findings).To(ConsistOf(And(HaveField("ChangedAt", Not(BeNil())), HaveField("FirstSeen", &check.Status.Standing.Time))))
		found := check.Status.Findings[0]
		Expect(found).To(Equal(v1alpha1.Finding{
			ID: selected.ns.Name + "/network", ChangedBy: "kubectl-patch", ChangedAt: found.ChangedAt, FirstSeen: found.FirstSeen,
			URN:  selected.URN("kubernetes:networking.k8s.io/v1:NetworkPolicy", "web"),
			Type: "kubernetes:networking.k8s.io/v1:NetworkPolicy", Name: "web", Path: cidrPath,
			Severity: v1alpha1.SeverityHigh, Change: v1alpha1.ChangeChanged, Expected: declaredCIDR, Actual: openCIDR,
		}))
		Eventually(selected.Condition).Should(And(beDrifted, HaveField("Message", oneChange)))
		Eventually(selected.Get).Should(HaveField("Annotations", And(
			HaveKeyWithValue(v1alpha1.AnnotationLastCheckName, check.Name), HaveKey(v1alpha1.AnnotationLastCheckTime))))
		Expect(selected.CIDR()).To(Equal(openCIDR))
		Expect(selected.Get().Status.LastUpdate).To(Equal(deployment), "PKO was woken")

		Expect(other.Checks()).To(BeEmpty())
		Expect(other.Condition()).To(BeNil())
		Expect(other.Get().Annotations).To(BeEmpty())
	})

	It("shows the drift on the policy, which stays Ready", func() {
		Eventually(policy.Status).Should(And(
			HaveField("Summary", Equal(&v1alpha1.PolicySummary{Selected: 1, Drifted: 1})),
			HaveField("Stacks", ConsistOf(And(HaveField("Name", "network"), HaveField("Severity", v1alpha1.SeverityHigh)))),
		))
		Expect(policy.Condition(v1alpha1.ConditionDriftDetected)).To(beDrifted)
		Expect(policy.Condition(v1alpha1.ConditionReady)).To(HaveField("Status", metav1.ConditionTrue))
	})

	It("leaves the backend as it was, byte for byte", needsSandbox, func() {
		before, err := process.ReadTree(selected.BackendDir())
		Expect(err).NotTo(HaveOccurred())
		Expect(before).To(ContainElement(selected.State()))
		Expect(selected.Check().Status.Result).To(Equal(v1alpha1.ResultDrifted))
		Expect(process.ReadTree(selected.BackendDir())).To(Equal(before))
	})

	It("announces the same drift once", func() {
		again := selected.SlotCheck(policy.NextSlot()).WaitEnded()
		Eventually(selected.Get).Should(HaveField("Annotations", HaveKeyWithValue(v1alpha1.AnnotationLastCheckName, again.Name)))

		announcements := func(g Gomega) {
			g.Expect(selected.Events(v1alpha1.EventStackDriftDetected)).To(ConsistOf(HaveField("Type", corev1.EventTypeNormal)))
			g.Expect(selected.Events(v1alpha1.EventHighSeverityDrift)).To(ConsistOf(HaveField("Type", corev1.EventTypeWarning)))
			g.Expect(policy.Events(v1alpha1.EventDriftDetected)).To(ConsistOf(HaveField("Type", corev1.EventTypeWarning)))
		}
		Eventually(announcements).Should(Succeed())
		Consistently(announcements, time.Second).Should(Succeed())
	})

	It("keeps known drift when a check fails", needsSandbox, func() {
		selected.SetEnvFile("PULUMI_CONFIG_PASSPHRASE=wrong\n")
		DeferCleanup(selected.SetEnvFile, "")

		check := selected.Check()

		Expect(check.Status.Result).To(Equal(v1alpha1.ResultFailed))
		Expect(check.Status.Message).To(ContainSubstring("passphrase"))
		Eventually(selected.Condition).Should(And(beDrifted, HaveField("Message", And(HavePrefix(oneChange), ContainSubstring("passphrase")))))
	})

	It("clears the condition once the drift is undone, and again after PKO writes a stale copy back", needsSandbox, func() {
		stale := selected.Get()
		selected.SetCIDR(declaredCIDR)
		Expect(selected.SlotCheck(policy.NextSlot()).WaitEnded().Status.Result).To(Equal(v1alpha1.ResultInSync))
		Eventually(selected.Condition).Should(beClean)
		Eventually(policy.Condition).WithArguments(v1alpha1.ConditionDriftDetected).Should(HaveField("Status", metav1.ConditionFalse))

		cleared := selected.Get().ResourceVersion
		Expect(box.Operator.WriteStatus(ctx, stale)).To(Succeed())
		Expect(selected.Get().ResourceVersion).NotTo(Equal(cleared), "the stale write changed nothing")
		Eventually(selected.Condition).Should(beClean)
	})

	It("never reads a failed check as clean", needsSandbox, func() {
		selected.SetEnvFile("PULUMI_BACKEND_URL=file://" + GinkgoT().TempDir() + "\n")
		DeferCleanup(selected.SetEnvFile, "")
		failures := len(selected.Events(v1alpha1.EventDriftCheckFailed))

		check := selected.Check()

		Expect(check.Status.Result).To(Equal(v1alpha1.ResultFailed))
		Expect(check.Status.Message).To(ContainSubstring("no stack named"))
		Eventually(selected.Condition).Should(beCondition(metav1.ConditionUnknown, v1alpha1.ReasonCheckFailed))
		Eventually(policy.Status).Should(HaveField("Summary", Equal(&v1alpha1.PolicySummary{Selected: 1, Unknown: 1})))
		Eventually(selected.Events).WithArguments(v1alpha1.EventDriftCheckFailed).Should(HaveLen(failures + 1))
	})

	It("keeps its condition through a deployment, and removes it when no policy selects the Stack", func() {
		selected.SetCIDR(declaredCIDR)
		selected.SlotCheck(policy.NextSlot()).WaitEnded()
		Eventually(selected.Condition).Should(beClean)
		selected.RequestReconcile().WaitReady() // PKO now owns the condition too
		Expect(selected.Condition()).To(beClean)

		policy.Delete()

		Eventually(selected.Condition).Should(BeNil())
		Eventually(selected.Get).Should(HaveField("Annotations", SatisfyAll(HaveLen(1), HaveKey(operator.ReconcileRequestAnnotation))))
		Expect(selected.Get().Status.Conditions).To(ConsistOf(HaveField("Type", "Ready")))
		Expect(selected.Get().Finalizers).NotTo(ContainElement(ContainSubstring("plumbline")))
	})

	It("reports a check made by hand without any policy, and lets the checks go with their Stack", func() {
		Expect(other.Check().Status.Result).To(Equal(v1alpha1.ResultDrifted))
		Eventually(other.Condition).Should(beDrifted)

		Expect(kube.Delete(ctx, other.Get())).To(Succeed())
		Eventually(other.Checks).Should(BeEmpty())
	})
})
