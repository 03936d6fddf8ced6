package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
)

var _ = Describe("A namespace gets its checks", Ordered, ContinueOnFailure, needsSandbox, func() {
	var (
		noisy []*testStack
		quiet *testStack
	)

	BeforeAll(func() {
		ns := newNamespace()
		noisy = []*testStack{ns.Stack("one").Program(emptyProgram).Create(), ns.Stack("two").Program(emptyProgram).Create()}
		quiet = newNamespace().Stack("app").Program(emptyProgram).Deploy()
		for _, stack := range noisy {
			stack.WaitReady()
		}
	})

	It("while another has more hanging checks by hand than the pool has places", func() {
		restartManagerWith("--max-concurrent-checks=2")
		var gates []pulumiGate
		var hanging []testCheck
		for _, stack := range noisy {
			gates = append(gates, stack.HoldPulumi("refresh"))
			hanging = append(hanging, stack.StartCheck(v1alpha1.ActionDetect), stack.StartCheck(v1alpha1.ActionDetect))
		}
		gates[0].WaitReached()

		Expect(quiet.Check().Status.Result).To(Equal(v1alpha1.ResultInSync))

		for _, gate := range gates {
			gate.Release()
		}
		for _, check := range hanging {
			Expect(check.WaitEnded().Status.Result).To(Equal(v1alpha1.ResultInSync))
		}
	})

	It("while another has a finished run whose status cannot be written", func() {
		restartManagerWith("--max-concurrent-checks=1")
		gate := noisy[0].HoldPulumi("refresh")
		stuck := noisy[0].StartCheck(v1alpha1.ActionDetect)
		gate.WaitReached()
		unblock := noisy[0].blockWrites(v1alpha1.GroupVersion.Group, "driftchecks/status", func() error {
			return kube.Status().Update(ctx, stuck.Get(), client.DryRunAll)
		})
		gate.Release()

		Expect(quiet.Check().Status.Result).To(Equal(v1alpha1.ResultInSync))

		unblock()
		Expect(stuck.WaitEnded().Status.Result).To(Equal(v1alpha1.ResultInSync))
		Expect(gate.Runs()).To(Equal(1), "the finished run's result was not kept")
	})
})
