package reconciler

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestNamespacesTakeTurnsInTheQueue(t *testing.T) {
	shared := &env{Options: Options{Clock: clock.RealClock{}}}
	q := shared.newQueue("", workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	defer q.ShutDown()
	order := func(keys string) string {
		for key := range strings.FieldsSeq(keys) {
			namespace, name, _ := strings.Cut(key, "/")
			q.Add(requestFor(namespace, name)[0])
		}
		var served []string
		for q.Len() > 0 {
			request, _ := q.Get()
			q.Done(request)
			served = append(served, request.String())
		}
		return strings.Join(served, " ")
	}
	g := NewWithT(t)
	g.Expect(order("a/1 a/2 a/3 a/1 a/4 b/1 b/2 c/1")).To(Equal("a/1 b/1 c/1 a/2 b/2 a/3 a/4"))
	g.Expect(order("b/1 a/1")).To(Equal("b/1 a/1"))
}
