package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
)

var _ = Describe("A fix that does not work", needsSandbox, func() {
	It("leaves the drift reported until the live value is really back, even if every check is deleted", func() {
		s := deployFixable(fixableProgram)
		s.set("db", "size", "huge")
		s.misbehave("db", cloud.Behaviour{UpdateError: "not today"})
		fix := s.startFix()
		Expect(fix.ended()).To(And(haveOutcome(v1alpha1.OutcomeFailed), HaveField("Unverified", HaveLen(1))))
		Expect(s.State()).To(ContainSubstring("huge"), "the refresh was saved, so only the program can show the drift")
		Eventually(s.Events).WithArguments(v1alpha1.EventRemediationFailed).Should(HaveLen(1))

		for range 2 {
			Expect(s.Check().Status.Findings).To(ConsistOf(And(HaveField("Path", "size"), HaveField("Expected", "small"), HaveField("Actual", "huge"))))
			Eventually(s.Condition).Should(beDrifted)
			Expect(kube.DeleteAllOf(ctx, &v1alpha1.DriftCheck{}, client.InNamespace(s.ns.Name))).To(Succeed())
		}

		s.set("db", "size", "small")
		Expect(s.Check().Status.Result).To(Equal(v1alpha1.ResultInSync))
		Eventually(s.Condition).Should(beClean)
		Eventually(s.Checks).ShouldNot(ContainElement(HaveField("Name", fix.Name)))
		Expect(s.Check().Status.Result).To(Equal(v1alpha1.ResultInSync))
	})

	It("can be tried again when it has left a resource out of the state", func() {
		s := deployFixable(fixableProgram)
		Expect(s.cloud.Delete("db")).To(Succeed())
		s.misbehave("db", cloud.Behaviour{CreateError: "not today"})
		Expect(s.startFix().ended()).To(haveOutcome(v1alpha1.OutcomeFailed))
		Expect(s.Check().Status.Findings).To(ContainElement(And(HaveField("Name", "db"), HaveField("Change", v1alpha1.ChangeRemoved))))

		s.misbehave("db", cloud.Behaviour{})
		Expect(s.startFix().ended()).To(haveOutcome(v1alpha1.OutcomeHealed))
		Expect(s.calls()).To(Equal([]string{"create db", "create db", "update app"}))
	})
})
