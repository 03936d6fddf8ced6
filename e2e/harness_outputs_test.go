package e2e

import (
	"encoding/json"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/internal/audit"
	"plumbline.dev/plumbline/internal/notify"
)

// receiverName is what a policy's notify calls the receiver that newReceiver makes.
const receiverName = "webhook"

// notification is the part of a webhook receiver's payload that specs compare.
type notification struct {
	Event          v1alpha1.NotifyEvent
	Severity       v1alpha1.Severity
	Stack          string
	Title, Summary string
}

func beResolveOfHigh(stack string) OmegaMatcher {
	return And(HaveField("Event", v1alpha1.NotifyResolved), HaveField("Severity", v1alpha1.SeverityHigh), HaveField("Stack", stack))
}

// newReceiver serves a webhook receiver until the spec or its Ordered container ends.
// The returned function lists what it was told, in order.
func newReceiver() func() []notification {
	GinkgoHelper()
	return serveReceiver(&services{bodies: map[string][]string{}})
}

func serveReceiver(inbox *services) func() []notification {
	GinkgoHelper()
	server := httptest.NewServer(inbox)
	DeferCleanup(server.Close)
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: notify.DefaultSecret},
		StringData: map[string]string{receiverName: "type: webhook\nurl: " + server.URL + "/" + receiverName},
	}
	Expect(kube.Create(ctx, secret)).To(Succeed())
	DeferCleanup(func() error { return kube.Delete(ctx, secret) })

	return func() []notification {
		bodies := inbox.told(receiverName)
		told := make([]notification, len(bodies))
		for i, body := range bodies {
			Expect(json.Unmarshal([]byte(body), &told[i])).To(Succeed())
		}
		return told
	}
}

func notifying(spec *v1alpha1.DriftPolicySpec) {
	spec.Notify = []v1alpha1.NotifyRule{{Receiver: receiverName}}
}

// AuditLines lists what the audit log has of the check. It needs the sandbox.
func (c testCheck) AuditLines() (records []audit.Record) {
	GinkgoHelper()
	for line := range strings.Lines(managerLog()) {
		if !strings.Contains(line, audit.Schema) {
			continue
		}
		var record audit.Record
		if json.Unmarshal([]byte(line), &record) == nil && record.Namespace == c.ns.Name && record.Check == c.Name {
			records = append(records, record)
		}
	}
	return records
}
