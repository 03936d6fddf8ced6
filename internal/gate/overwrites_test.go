package gate

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/provider/rule"
	"plumbline.dev/plumbline/internal/report"
)

func edit(path string, change v1alpha1.Change, origin report.Origin) drift.Finding {
	return drift.Finding{Finding: v1alpha1.Finding{URN: urnOf("web"), Path: path, Change: change}, Origin: origin, ActualDigest: "live"}
}

func writing(op report.Op, differences ...report.Difference) report.Step {
	return report.Step{URN: urnOf("web"), Op: op, Differences: differences}
}

func TestWhatADeploymentOverwrites(t *testing.T) {
	const image, variable = "spec.containers[0].image", "spec.containers[0].env[1]"
	changed := edit(image, v1alpha1.ChangeChanged, report.FromProvider)
	added := edit(variable, v1alpha1.ChangeAdded, report.ListItem)
	added.Item = "container web, env DEBUG"
	gone := edit("", v1alpha1.ChangeRemoved, report.FromProvider)
	label := edit("metadata.labels.team", v1alpha1.ChangeAdded, report.UndeclaredKey)
	label.Rule = rule.UndeclaredKey
	unmanaged := edit("", v1alpha1.ChangeAdded, report.Unowned)
	unmanaged.Object = "AccessKey/second"
	secret := edit("data.password", v1alpha1.ChangeChanged, report.FromProvider)
	secret.Secret = true
	inChart := changed
	inChart.Object = "Deployment/shop/web"
	update := writing(report.OpUpdate)
	dropping := func(path string) report.Step {
		return report.Step{URN: urnOf("web"), Op: report.OpUpdate, Drops: []string{path}}
	}

	for name, c := range map[string]struct {
		held              drift.Finding
		written, fromLive report.Step
		lost              bool
	}{
		"the program has the old value":  {changed, update, writing(report.OpUpdate, report.Difference{Path: image}), true},
		"the program has the live value": {changed, update, writing(report.OpUpdate, report.Difference{Path: "spec.replicas"}), false},
		"the program spells it otherwise": {changed, update, writing(report.OpUpdate,
			report.Difference{Path: image, Facts: report.Facts{Default: true}}), false},
		"its container has moved": {changed, update, writing(report.OpUpdate,
			report.Difference{Path: "spec.containers[1].image", OldDigest: "live"}), true},
		"another container's image changes": {changed, update, writing(report.OpUpdate,
			report.Difference{Path: "spec.containers[1].image", OldDigest: "other"}), false},
		"the provider does not say what it changes": {changed, update, report.Step{URN: urnOf("web"), Op: report.OpUpdate, Digest: "inputs"}, true},
		"its list is only reordered": {changed, update, writing(report.OpUpdate,
			report.Difference{Path: "spec.containers", Facts: report.Facts{OrderOnly: true}}), false},
		"a secret is written under another name": {secret, update, writing(report.OpReplace,
			report.Difference{Path: "stringData.password", Secret: true}), true},
		"another secret is rotated": {secret, update, writing(report.OpReplace, report.Difference{Path: "data.token", Secret: true}), false},
		"an addition is dropped":    {added, update, dropping("spec.containers[1].env[2]"), true},
		"an addition stays":         {added, update, update, false},
		"another item takes its index": {added, update, writing(report.OpUpdate,
			report.Difference{Path: variable, Item: "container web, env OTHER"}), false},
		"a replacement lacks an addition":   {added, writing(report.OpReplace), update, true},
		"a replacement declares it":         {added, writing(report.OpReplace, report.Difference{Path: variable}), report.Step{}, false},
		"the resource is deleted":           {changed, writing(report.OpDelete), writing(report.OpDelete), true},
		"what was deleted comes back":       {gone, update, writing(report.OpCreate), true},
		"the program deletes it too":        {gone, writing(report.OpDelete), report.Step{}, false},
		"kubectl's label is dropped":        {label, update, dropping("metadata.labels.team"), true},
		"a controller's label is replaced":  {label, writing(report.OpReplace), report.Step{}, false},
		"an unmanaged thing stays":          {unmanaged, update, writing(report.OpUpdate, report.Difference{Path: "path"}), false},
		"an unmanaged thing loses its user": {unmanaged, writing(report.OpReplace), report.Step{}, true},
		"the chart renders the old value": {inChart, update, writing(report.OpUpdate,
			report.Difference{Object: inChart.Object, Path: image}), true},
		"the chart changes another object": {inChart, update, writing(report.OpUpdate,
			report.Difference{Object: "Deployment/shop/api", Path: image}), false},
		"the chart cannot be rendered": {inChart, update, report.Step{URN: urnOf("web"), NotRendered: &report.Failure{Message: "no such chart"}}, true},
	} {
		outcome := Judge([]drift.Finding{c.held}, Writes{c.held.URN: c.written}, &report.Report{Steps: []report.Step{c.fromLive}})
		isOverwritten := len(outcome.Overwrites) == 1
		NewWithT(t).Expect(isOverwritten).To(Equal(c.lost), name)
	}
}

func TestOnlyHeldEditsOnWrittenResourcesAreAtStake(t *testing.T) {
	g := NewWithT(t)
	holds := Holds{holdOn("web", time.Hour), holdOn("db", time.Hour)}
	preview := &report.Report{
		Steps:  []report.Step{writing(report.OpUpdate), {URN: urnOf("api"), Op: report.OpUpdate}},
		Listed: []report.Listed{{URN: urnOf("db")}},
	}
	g.Expect(holds.WritesOf(preview, []string{"*::db"})).To(HaveKeyWithValue(urnOf("db"), HaveField("Op", report.OpReplace)))
	writes := holds.WritesOf(preview, nil)
	g.Expect(writes).To(HaveLen(1))

	on := func(name, path string, excuse rule.Name) drift.Finding {
		return drift.Finding{Finding: v1alpha1.Finding{URN: urnOf(name), Path: path}, Rule: excuse}
	}
	seen := &drift.Assessment{
		Findings:       []drift.Finding{on("web", "found", ""), on("db", "unwritten", ""), on("api", "unheld", "")},
		BelowThreshold: []drift.Finding{on("web", "mild", "")},
		Ignored:        []drift.Finding{on("web", "accepted", ""), on("web", "scaled", rule.Autoscaler)},
	}
	g.Expect(holds.AtStake(seen, writes)).To(ConsistOf(HaveField("Path", "found"), HaveField("Path", "mild"), HaveField("Path", "accepted")))
}
