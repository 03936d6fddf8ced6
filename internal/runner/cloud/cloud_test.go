package cloud

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"plumbline.dev/plumbline/internal/provider"
	"plumbline.dev/plumbline/internal/provider/general"
	"plumbline.dev/plumbline/internal/provider/rule"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/value"
)

type revealing struct{}

func (revealing) Revealed(_ string, raw map[string]any) *value.Value {
	return value.Converter{Reveal: true}.Properties(raw, nil)
}

// stackOf takes resources as "type ID outputs", under the names that the providers' SDKs have. It returns their URNs too.
func stackOf(t *testing.T, resources ...string) (in *Inspector, urns []string) {
	t.Helper()
	in = NewInspector(revealing{}, report.Request{Unmanaged: report.UnmanagedAccess})
	for _, resource := range resources {
		parts := strings.SplitN(resource, " ", 3)
		r := Resource{URN: "urn:pulumi:dev::app::" + parts[0] + "::" + parts[1], Type: parts[0], ID: parts[1], Provider: "provider::id"}
		NewWithT(t).Expect(json.Unmarshal([]byte(parts[2]), &r.Outputs)).To(Succeed(), resource)
		in.Keep(r)
		urns = append(urns, r.URN)
	}
	return in, urns
}

func changed(path, from, to string) report.Difference {
	return report.Difference{Path: path, Change: report.Changed, Origin: report.FromProvider, Old: from, New: to}
}

func added(path, to string) report.Difference {
	return report.Difference{Path: path, Change: report.Added, Origin: report.FromProvider, New: to}
}

func TestWhatTheRestOfAStackExcuses(t *testing.T) {
	const (
		nodes    = `aws:eks/nodeGroup:NodeGroup main:work {"scalingConfig": {"minSize": 2, "maxSize": 10}}`
		service  = `aws:ecs/service:Service web {"name": "web", "cluster": "arn:aws:ecs:us-east-1:1:cluster/main"}`
		scaler   = `aws:appautoscaling/target:Target t {"resourceId": "service/main/web", "scalableDimension": "ecs:service:DesiredCount", "minCapacity": 2, "maxCapacity": 8}`
		table    = `aws:dynamodb/table:Table carts {"arn": "arn:carts"}`
		replica  = `aws:dynamodb/tableReplica:TableReplica r {"globalTableArn": "arn:carts", "region": "eu-west-1"}`
		postgres = `aws:rds/instance:Instance db {"engine": "postgres", "autoMinorVersionUpgrade": true}`
		mysql    = `aws:rds/instance:Instance db {"engine": "mysql", "autoMinorVersionUpgrade": true}`
		vpc      = `aws:ec2/vpc:Vpc vpc-1 {}`
		tag      = `aws:ec2/tag:Tag t {"resourceId": "vpc-1", "key": "Owner"}`
	)
	for name, c := range map[string]struct {
		stack  []string
		d      report.Difference
		want   rule.Name
		raised bool
	}{
		"a node group within its bounds": {stack: []string{nodes}, d: changed("scalingConfig.desiredSize", "2", "10"), want: rule.Autoscaler},
		"a node group above them":        {stack: []string{nodes}, d: changed("scalingConfig.desiredSize", "2", "11"), raised: true},
		"a node group below them":        {stack: []string{nodes}, d: changed("scalingConfig.desiredSize", "2", "1")},
		"the bounds themselves":          {stack: []string{nodes}, d: changed("scalingConfig.maxSize", "10", "9")},
		"a service with its scaler":      {stack: []string{service, scaler}, d: changed("desiredCount", "2", "8"), want: rule.Autoscaler},
		"a service beyond its scaler":    {stack: []string{service, scaler}, d: changed("desiredCount", "2", "9")},
		"a service alone":                {stack: []string{service}, d: changed("desiredCount", "2", "8"), raised: true},
		"a pool on GKE": {
			stack: []string{`gcp:container/nodePool:NodePool p {"autoscaling": {"minNodeCount": 1, "maxNodeCount": 5}}`},
			d:     changed("nodeCount", "1", "4"), want: rule.Autoscaler,
		},
		"a pool on AKS": {
			stack: []string{`azure-native:containerservice:AgentPool p {"minCount": 1, "maxCount": 5}`}, d: changed("count", "1", "4"), want: rule.Autoscaler,
		},
		"a minor version":          {stack: []string{postgres}, d: changed("engineVersion", "16.9", "16.10"), want: rule.MinorUpgrade},
		"a major version":          {stack: []string{postgres}, d: changed("engineVersion", "16.9", "17.1")},
		"a major version of MySQL": {stack: []string{mysql}, d: changed("engineVersion", "8.0.40", "8.4.3")},
		"a version that is pinned": {stack: []string{strings.Replace(postgres, "true", "false", 1)}, d: changed("engineVersion", "16.9", "16.10")},
		"a declared replica":       {stack: []string{table, replica}, d: added("replicas[0]", `{"regionName":"eu-west-1"}`), want: rule.OtherResource},
		"another replica":          {stack: []string{table, replica}, d: added("replicas[0]", `{"regionName":"ap-east-1"}`)},
		"a declared tag":           {stack: []string{vpc, tag}, d: added("tags.Owner", "platform"), want: rule.OtherResource},
		"another tag":              {stack: []string{vpc, tag}, d: added("tags.Team", "platform")},
		"a tag of another parent":  {stack: []string{strings.Replace(vpc, "vpc-1", "vpc-2", 1), tag}, d: added("tags.Owner", "platform")},
		"an attribute that the state lacks": {
			stack: []string{`aws:sqs/queue:Queue q {"policy": null}`}, d: added("fairQueueing", "true"), want: rule.NewAttribute,
		},
		"an attribute that was null":   {stack: []string{`aws:sqs/queue:Queue q {"redrivePolicy": null}`}, d: added("redrivePolicy", "{}")},
		"a state that stores no nulls": {stack: []string{`aws:sqs/queue:Queue q {"name": "q"}`}, d: added("redrivePolicy", "{}")},
	} {
		t.Run(name, func(t *testing.T) {
			in, urns := stackOf(t, c.stack...)
			differences := []report.Difference{c.d}
			in.Relate(urns[0], differences)
			g := NewWithT(t)
			g.Expect(provider.Of(urns[0]).Excuse(differences[0], false)).To(Equal(c.want))
			g.Expect(differences[0].Raised).To(Equal(c.raised))
		})
	}
}

func TestAnEmptyDocumentIsNoPolicy(t *testing.T) {
	in, urns := stackOf(t, `aws:kinesis/stream:Stream clicks {}`)
	things := func(policy string) []general.Thing {
		return in.lookupsOn(urns)[0].Things(revealing{}.Revealed("", map[string]any{"policy": policy}))
	}
	g := NewWithT(t)
	g.Expect(things("{}")).To(BeEmpty())
	g.Expect(things(`{"Statement": [{"Effect": "Allow"}]}`)).To(HaveLen(1))
}

func TestTheCallsUnderPulumisOwnNames(t *testing.T) {
	for resource, want := range map[string]general.Call{
		`aws:iam/user:User ci {"name": "ci"}`: {Verb: general.Invoke, Tokens: []string{"aws:iam/getAccessKeys:getAccessKeys"}},
		`aws:ecr/repository:Repository images {"region": "eu-west-1"}`: {
			Tokens: []string{"aws:ecr/repositoryPolicy:RepositoryPolicy"}, ID: "images@eu-west-1",
		},
		`aws:s3/bucket:Bucket of-version-6 {"region": "eu-west-1"}`: {Tokens: []string{"aws:s3/bucketPolicy:BucketPolicy"}, ID: "of-version-6"},
		`gcp:projects/iAMMember:IAMMember prod/roles/viewer/allUsers {"role": "roles/viewer"}`: {
			Tokens: []string{"gcp:projects/iAMPolicy:IAMPolicy"}, ID: "prod",
		},
		`gcp:storage/bucketIAMBinding:BucketIAMBinding b/assets/roles/storage.admin {"role": "roles/storage.admin"}`: {
			Tokens: []string{"gcp:storage/bucketIAMPolicy:BucketIAMPolicy"}, ID: "b/assets",
		},
		`gcp:cloudrun/service:Service locations/us/namespaces/prod/services/web {}`: {
			Tokens: []string{"gcp:cloudrun/iamPolicy:IamPolicy"}, ID: "projects/prod/locations/us/services/web",
		},
		`azure:core/resourceGroup:ResourceGroup /group {}`: {
			Verb: general.Invoke, Tokens: []string{"azure:authorization/getRoleAssignments:getRoleAssignments"},
		},
	} {
		in, urns := stackOf(t, resource)
		NewWithT(t).Expect(in.lookupsOn(urns)).To(ContainElement(And(
			HaveField("Verb", want.Verb), HaveField("Tokens", want.Tokens), HaveField("ID", want.ID))), resource)
	}
}

func TestAProviderThatCannotBeSetUpIsNoMissingRight(t *testing.T) {
	in, urns := stackOf(t, `aws:iam/user:User ci {"name": "ci"}`)
	reading := Reading{Errors: map[string]error{}}
	in.lookUp(t.Context(), nil, errors.New("no region"), in.lookupsOn(urns), &reading)
	NewWithT(t).Expect(reading.Errors[urns[0]]).To(MatchError(HaveSuffix("could not be read, since the provider could not be set up: no region")))
}
