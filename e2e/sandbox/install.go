package sandbox

import (
	"cmp"
	"context"
	"os"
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
		return s.awaitCRDs(ctx)
	}
}

// Helm installs or upgrades the chart, with more arguments such as --set.
func Helm(args ...string) Installer {
	return func(ctx context.Context, s *Sandbox) error {
		install := []string{"upgrade", "--install", Release, "charts/plumbline", "--namespace", Namespace, "--create-namespace"}
		if _, err := s.Run(ctx, "helm", append(install, args...)...); err != nil {
			return err
		}
		return s.awaitCRDs(ctx)
	}
}

// installPKOCRDs installs the sandbox's small ones, unless PKO_CRDS names a folder of real ones.
func (s *Sandbox) installPKOCRDs(ctx context.Context) error {
	crds := cmp.Or(os.Getenv("PKO_CRDS"), "e2e/sandbox/operator/crds")
	if _, err := s.Run(ctx, "kubectl", "create", "--validate=false", "--filename", crds); err != nil {
		return err
	}
	return s.awaitCRDs(ctx)
}

func (s *Sandbox) awaitCRDs(ctx context.Context) error {
	_, err := s.Run(ctx, "kubectl", "wait", "--for=condition=Established", "--timeout=2m", "crd", "--all")
	return err
}
