package cache

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/stackdrift"
)

func checkWithFindings(stack *pko.Stack, name string, ended bool) *v1alpha1.DriftCheck {
	check := (&order{stack: stack, suffix: name, action: v1alpha1.ActionDetect, at: at("02:45")}).check(nightly())
	check.Annotations = map[string]string{v1alpha1.AnnotationRequestedBy: "manager"}
	check.Status = v1alpha1.DriftCheckStatus{Phase: v1alpha1.PhasePending, Findings: []v1alpha1.Finding{{Path: "size"}}}
	if ended {
		check.Status.Phase, check.Status.CompletionTime = v1alpha1.PhaseComplete, new(metav1.NewTime(at("02:46")))
		check.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionComplete, Status: metav1.ConditionTrue, Message: "1 change"}}
	}
	return check
}

// asCached is what a reconciler reads of an object.
func asCached[T runtime.Object](obj T) T { return unpacked(slim(obj.DeepCopyObject())).(T) }

func TestOnlyChecksThatAreNeverWrittenAgainAreSlimmed(t *testing.T) {
	g := NewWithT(t)
	held := checkWithFindings(readyStack(), "held", true)
	held.Finalizers = []string{v1alpha1.FinalizerUnverified}
	for _, open := range []*v1alpha1.DriftCheck{held, checkWithFindings(readyStack(), "pending", false)} {
		g.Expect(asCached(open)).To(Equal(open))
	}

	stored := slim(checkWithFindings(readyStack(), "ended", true))
	g.Expect(slim(stored)).To(BeIdenticalTo(stored), "an informer may slim an object twice")
	ended := unpacked(stored).(*v1alpha1.DriftCheck)
	g.Expect(ended.Status.Findings).To(BeEmpty())

	successor := readyStack()
	successor.UID = "another"
	g.Expect(readyStack().IsCheckedBy(ended)).To(BeTrue())
	g.Expect(successor.IsCheckedBy(ended)).To(BeFalse())
}

func TestSlimPodsKeepTheirIdentityAndLoseTheirEnvironment(t *testing.T) {
	g := NewWithT(t)
	for _, initialized := range []string{"true", ""} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{UID: "pod", Annotations: map[string]string{pko.AnnotationInitialized: initialized, "saved": "hunter2"}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Env: []corev1.EnvVar{{Value: "hunter2"}}}}},
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
				{Name: "sidecar"}, {Name: pko.Container, RestartCount: 2, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
			}},
		}
		want := pko.PodIdentity(pod) + pko.PodNotReady(pod)
		pod = asCached(pod)
		g.Expect(pko.PodIdentity(pod) + pko.PodNotReady(pod)).To(Equal(want))
		g.Expect(pod.String()).NotTo(ContainSubstring("hunter2"))
	}
}

func TestDecisionsAreTheSameOnWhatIsKept(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		stack, whole := randomHistory(random)
		due := []*slot{nil, {time: at("03:00")}, {time: at("03:15"), remediates: at("03:00")}}[random.IntN(3)]
		var slimmed []v1alpha1.DriftCheck
		for i := range whole {
			slimmed = append(slimmed, *asCached(&whole[i]))
		}

		ofStack := func(checks []v1alpha1.DriftCheck) (said []string) {
			view := stackdrift.OfStack(stack, checks)
			news, marker := view.Announce(`{"drift":"earlier"}`)
			for _, item := range news {
				said = append(said, fmt.Sprint(item.Event, item.Reason, item.Severity, item.Message, item.Check.Name))
			}
			history := v1alpha1.History{Limit: new(int32(2))}
			for _, check := range stackdrift.Prunable(checks, history, at("04:00")) {
				said = append(said, check.Name)
			}
			return append(said, marker, fmt.Sprint(view.Condition()))
		}
		g.Expect(ofStack(slimmed)).To(Equal(ofStack(whole)))

		ofPolicy := func(checks []v1alpha1.DriftCheck) account {
			return governedStack{Stack: stack, checks: checks, view: stackdrift.OfStack(stack, checks)}.account(nightly(), due, at("03:20"))
		}
		g.Expect(ofPolicy(slimmed)).To(Equal(ofPolicy(whole)))
	}
}

// randomHistory has checks around a slot at 03:00: scheduled and not, ended and not, some deleted since.
func randomHistory(random *rand.Rand) (*pko.Stack, []v1alpha1.DriftCheck) {
	stack, now := readyStack(), metav1.NewTime(at("02:30"))
	var checks []v1alpha1.DriftCheck
	for i := range random.IntN(7) {
		now = metav1.NewTime(now.Add(time.Duration(random.IntN(2)) * 15 * time.Minute))
		check := checkWithFindings(stack, strconv.Itoa(i), random.IntN(6) > 0)
		check.Spec.Action = []v1alpha1.Action{v1alpha1.ActionDetect, v1alpha1.ActionRemediate}[random.IntN(2)]
		check.Spec.Scheduled.Time.Time = now.Add(-time.Duration(random.IntN(2)) * 15 * time.Minute)
		if random.IntN(3) == 0 {
			check.Spec.Scheduled = nil
		}
		if status := &check.Status; check.Ended() && random.IntN(6) > 0 {
			status.Result = []v1alpha1.Result{v1alpha1.ResultInSync, v1alpha1.ResultDrifted, v1alpha1.ResultFailed}[random.IntN(3)]
			status.StartTime, status.CompletionTime, status.PolicyName, status.Severity = new(now), new(now), "nightly", v1alpha1.SeverityHigh
			status.Standing = new(stackdrift.Of(checks).Next(stackdrift.Observation{Check: check.Name, Time: now.Time, Result: status.Result, Fingerprint: "seen"}))
			if check.Spec.Action == v1alpha1.ActionRemediate {
				status.Remediation = &v1alpha1.Remediation{Outcome: v1alpha1.OutcomeFailed, Message: "refused", Updates: []v1alpha1.UpdateRecord{{}}}
			}
			if random.IntN(3) > 0 {
				stack.Annotations = map[string]string{v1alpha1.AnnotationLastCheckName: check.Name, v1alpha1.AnnotationLastCheckTime: now.Format(time.RFC3339)}
			}
		}
		if random.IntN(8) > 0 {
			checks = append(checks, *check)
		}
	}
	return stack, checks
}

func TestAnInformerPacksAndHandsOutWholeTypes(t *testing.T) {
	t.Run("listed page by page", func(t *testing.T) { checkInformer(t, false, 3) })
	t.Run("streamed", func(t *testing.T) { checkInformer(t, true, 0) })
}

func checkInformer(t *testing.T, streams bool, wantPages int) {
	g := NewWithT(t)
	const total = 1200
	var pages atomic.Int32
	changes := watch.NewFake()
	server := &toolscache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			page := &v1alpha1.DriftCheckList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
			next, _ := strconv.Atoi(options.Continue)
			for ; next < total && len(page.Items) < int(options.Limit); next++ {
				page.Items = append(page.Items, *checkWithFindings(readyStack(), strconv.Itoa(next), true))
			}
			if next < total {
				page.Continue = strconv.Itoa(next)
			}
			pages.Add(1)
			return page, nil
		},
		WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if options.SendInitialEvents != nil && !streams {
				return nil, errors.New("this server cannot stream lists")
			}
			return changes, nil
		},
	}
	informer := newInformer(server, &v1alpha1.DriftCheck{}, 0, toolscache.Indexers{})
	g.Expect(informer.SetTransform(transform)).To(Succeed())
	g.Expect(informer.AddIndexers(toolscache.Indexers{byStack: func(item any) ([]string, error) {
		return []string{item.(*v1alpha1.DriftCheck).Spec.StackRef.Name}, nil
	}})).To(Succeed())
	heard := make(chan any, total+3)
	g.Expect(informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(item any) { heard <- item }, UpdateFunc: func(before, after any) { heard <- before; heard <- after }, DeleteFunc: func(item any) { heard <- item },
	})).Error().NotTo(HaveOccurred())
	go informer.RunWithContext(t.Context())

	if streams {
		for i := range total {
			changes.Add(checkWithFindings(readyStack(), strconv.Itoa(i), true))
		}
		end := metav1.ObjectMeta{ResourceVersion: "7", Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}
		changes.Action(watch.Bookmark, &v1alpha1.DriftCheck{ObjectMeta: end})
	}
	changes.Modify(checkWithFindings(readyStack(), "0", true))
	changes.Delete(checkWithFindings(readyStack(), "1", true))
	slimCheck := And(BeAssignableToTypeOf(&v1alpha1.DriftCheck{}), HaveField("Status.Findings", BeEmpty()))
	for range cap(heard) {
		g.Expect(<-heard).To(slimCheck)
	}
	g.Expect(pages.Load()).To(BeEquivalentTo(wantPages))
	g.Expect(informer.GetStore().List()).To(HaveEach(BeAssignableToTypeOf(&packedCheck{})))
	g.Expect(informer.GetIndexer().ByIndex(byStack, "net")).To(And(HaveLen(total-1), HaveEach(slimCheck)))
	g.Expect(informer.GetIndexer().List()).To(HaveEach(slimCheck))
	first, _, _ := informer.GetIndexer().GetByKey("net-0")
	g.Expect(first).To(slimCheck)
	g.Expect(unpacked(toolscache.DeletedFinalStateUnknown{Obj: informer.GetStore().List()[0]})).To(HaveField("Obj", slimCheck))
}
