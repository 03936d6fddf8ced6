package audit

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"plumbline.dev/plumbline/api/v1alpha1"
)

const healedCheck = `
metadata:
  namespace: prod
  name: network-1
  uid: uid-1
  annotations: {drift.plumbline.dev/requested-by: manager, drift.plumbline.dev/approved-by: "on\ncall"}
spec:
  stackRef: {name: network}
  action: Remediate
  approvedPlan: digest
  scheduled: {policyName: production, time: "2026-03-01T03:00:00Z"}
status:
  result: Drifted
  reason: Changes
  message: text from a provider
  severity: High
  policyName: production
  revision: abc
  fingerprint: print
  startTime: "2026-03-01T03:00:01Z"
  completionTime: "2026-03-01T03:09:00Z"
  counts: {added: 0, removed: 0, changed: 1, high: 1, resources: 2}
  findings: [{urn: "urn:web", path: cidr, expected: a value, actual: another value}]
  remediation:
    outcome: Healed
    updates: [{name: network-1-1, state: Succeeded, approved: true, targets: ["urn:web"], message: text from a provider}]
`

// Others parse this line, so a field here may never change or go.
func TestLine(t *testing.T) {
	g := NewWithT(t)
	var check v1alpha1.DriftCheck
	g.Expect(yaml.UnmarshalStrict([]byte(healedCheck), &check)).To(Succeed())
	var out strings.Builder
	(&Log{Out: &out}).CheckEnded(&check)

	g.Expect(strings.Count(out.String(), "\n")).To(Equal(1))
	g.Expect(out.String()).To(MatchJSON(`{
		"schema": "drift.plumbline.dev/audit/v1", "time": "2026-03-01T03:09:00Z",
		"namespace": "prod", "stack": "network", "check": "network-1", "checkUID": "uid-1", "policy": "production", "action": "Remediate",
		"slot": "2026-03-01T03:00:00Z", "startTime": "2026-03-01T03:00:01Z", "revision": "abc",
		"result": "Drifted", "reason": "Changes", "severity": "High", "fingerprint": "print",
		"counts": {"added": 0, "removed": 0, "changed": 1, "high": 1, "resources": 2}, "findings": [{"urn": "urn:web", "path": "cidr"}],
		"requestedBy": "manager", "approvedBy": "on\ncall", "approvedPlan": "digest", "outcome": "Healed",
		"updates": [{"name": "network-1-1", "state": "Succeeded", "approved": true, "targets": ["urn:web"]}]}`))
}
