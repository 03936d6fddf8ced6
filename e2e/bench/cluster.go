package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/e2e/sandbox/process"
)

const managerUser = "system:serviceaccount:" + sandbox.Namespace + ":plumbline-manager"

// cluster is a real control plane and manager, with a seeded fleet and a canned node.
type cluster struct {
	*sandbox.Sandbox
	node                 *cannedNode
	stacks, policies     int
	resourcesPerStack    int
	pprof                netip.AddrPort
	isUnderClusterPolicy bool
}

// withCluster seeds the tenants, starts the shipped manager, and calls measure once that is at rest.
func (b *bench) withCluster(
	ctx context.Context, tenants []tenant, runTakes time.Duration, measure func(*cluster) error,
) (err error) {
	c := &cluster{isUnderClusterPolicy: tenants[0].cluster, resourcesPerStack: tenants[0].resources}
	c.Sandbox, err = sandbox.Start(ctx, sandbox.Options{Bare: true, Install: sandbox.Kustomize("config/default")})
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w\nThe end of the manager's log:\n%s", err, process.Tail(c.LogFile("manager"), 10))
		}
		err = errors.Join(err, c.Stop())
	}()
	if c.node, err = startCannedNode(ctx, c.Sandbox, runTakes); err != nil {
		return err
	}
	defer c.node.server.Close()
	for _, t := range tenants {
		if err := t.seed(ctx, c.Sandbox); err != nil {
			return fmt.Errorf("seeding %s: %w", t.namespace, err)
		}
		c.policies = c.policies + t.policies
		c.stacks = c.stacks + t.policies*t.stacks
	}

	if err := c.awaitAPIServer(ctx); err != nil {
		return err
	}
	if c.pprof, err = process.FreeAddress(); err != nil {
		return err
	}
	c.Manager.Program = b.checkout.Path("bin", "plumbline")
	if b.profiles != "" {
		c.Manager.ExtraArgs = []string{"--pprof-bind-address=" + c.pprof.String()}
	}
	if err := c.Manager.Start(ctx); err != nil {
		return err
	}
	if err := c.awaitStart(ctx); err != nil {
		return err
	}
	// This one has the runner delivered.
	if _, err := timeCheck(ctx, c.Client, tenants[0].namespace, stackName(0)); err != nil {
		return err
	}
	return measure(c)
}

// awaitAPIServer returns once the API server has the seeded checks in its own cache, as one in service would.
// Until then it refuses watches.
func (c *cluster) awaitAPIServer(ctx context.Context) error {
	return await(ctx, "the API server to read the fleet", time.Second, func(ctx context.Context) (bool, error) {
		changes, err := c.Client.Watch(ctx, &v1alpha1.DriftCheckList{}, client.InNamespace(metav1.NamespaceDefault))
		if apierrors.IsTooManyRequests(err) {
			return false, nil
		}
		if err == nil {
			changes.Stop()
		}
		return true, err
	})
}

// awaitStart returns once a new manager has looked at every Stack, and has nothing more to do.
func (c *cluster) awaitStart(ctx context.Context) error {
	err := await(ctx, "the manager to read the fleet", time.Second, func(ctx context.Context) (bool, error) {
		if err := c.awaitRest(ctx); err != nil {
			return false, err
		}
		all, err := scrape(ctx, http.DefaultClient, c.metricsURL(), "controller_runtime_reconcile_total")
		reconciled := map[string]int{}
		for _, series := range all {
			reconciled[label(series, "controller")] += int(series.GetCounter().GetValue())
		}
		return reconciled["stack"] >= c.stacks && reconciled["policy"] >= c.policies, err
	})
	if err != nil {
		return err
	}
	return c.awaitRest(ctx)
}

// awaitRest returns once the manager has used next to no CPU for two seconds.
func (c *cluster) awaitRest(ctx context.Context) error {
	last := -1.0
	return await(ctx, "the manager to come to rest", 2*time.Second, func(context.Context) (bool, error) {
		now, err := cpuSeconds(c.Manager.PID())
		resting := now-last < 0.025
		last = now
		return resting, errors.Join(c.Manager.Crash(), err)
	})
}

func (c *cluster) metricsURL() string {
	return "http://" + c.Manager.MetricsAddress.String() + "/metrics"
}

func (c *cluster) listPolicies(ctx context.Context) ([]v1alpha1.DriftPolicy, error) {
	var list v1alpha1.DriftPolicyList
	err := c.Client.List(ctx, &list)
	return list.Items, err
}

// schedule gives every policy the same cron expression.
func (c *cluster) schedule(ctx context.Context, cron string) error {
	policies, err := c.listPolicies(ctx)
	if err != nil {
		return err
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"schedules": [{"cron": %q}]}}`, cron))
	if c.isUnderClusterPolicy {
		return c.Client.Patch(ctx, &v1alpha1.ClusterDriftPolicy{ObjectMeta: metav1.ObjectMeta{Name: clusterPolicy}}, patch)
	}
	for i := range policies {
		if err := c.Client.Patch(ctx, &policies[i], patch); err != nil {
			return err
		}
	}
	return nil
}

// profile saves one of the manager's profiles, if they were asked for.
func (b *bench) profile(ctx context.Context, c *cluster, kind, query string) {
	if b.profiles == "" {
		return
	}
	file := filepath.Join(b.profiles, fmt.Sprintf("%d-stacks-%d-policies.%s", c.stacks, c.policies, kind))
	data, err := fetch(ctx, http.DefaultClient, fmt.Sprintf("http://%s/debug/pprof/%s", c.pprof, query))
	if err == nil {
		err = errors.Join(os.MkdirAll(b.profiles, 0o755), os.WriteFile(file, data, 0o644))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "bench: saving %s: %v\n", file, err)
	}
}
