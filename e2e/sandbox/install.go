package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Namespace and Release are where and as what Plumbline is installed.
const (
	Namespace = "plumbline-system"
	Release   = "plumbline"
)

// Installer applies Plumbline's manifests to a sandbox.
type Installer func(context.Context, *Sandbox) error

// Kustomize installs a Kustomize folder of the checkout, such as config/default.
func Kustomize(dir string) Installer {
	return func(ctx context.Context, s *Sandbox) error {
		if _, err := s.Run(ctx, "kubectl", "apply", "--server-side", "--kustomize", dir); err != nil {
			return err
		}
		return s.AwaitCRDs(ctx)
	}
}

// Helm installs or upgrades the chart, with more arguments such as --set.
func Helm(args ...string) Installer {
	return func(ctx context.Context, s *Sandbox) error {
		install := []string{"upgrade", "--install", Release, "charts/plumbline", "--namespace", Namespace, "--create-namespace"}
		if _, err := s.Run(ctx, "helm", append(install, args...)...); err != nil {
			return err
		}
		return s.AwaitCRDs(ctx)
	}
}

// installPKOCRDs installs the sandbox's small ones, unless PKO_CRDS names a folder of real ones.
func (s *Sandbox) installPKOCRDs(ctx context.Context) error {
	crds := cmp.Or(os.Getenv("PKO_CRDS"), "e2e/sandbox/operator/crds")
	if _, err := s.Run(ctx, "kubectl", "create", "--validate=false", "--filename", crds); err != nil {
		return err
	}
	return s.AwaitCRDs(ctx)
}

// AwaitCRDs returns once the API server serves every CRD that it has. (kubectl wait
// fails, and does not wait, on one that has no conditions yet.)
func (s *Sandbox) AwaitCRDs(ctx context.Context) error {
	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := s.Client.List(ctx, &crds); err != nil {
		return err
	}
	for _, crd := range crds.Items {
		kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
		err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) {
			_, err := s.Client.RESTMapper().RESTMapping(kind, crd.Spec.Versions[0].Name)
			return err == nil, nil
		})
		if err != nil {
			return fmt.Errorf("waiting for the CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}
