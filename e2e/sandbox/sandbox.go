// Package sandbox runs a local cluster with Plumbline on it, without Docker or root.
// docs/sandbox.md says what is real in it, and what is a stand-in.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/sandbox/controlplane"
	"plumbline.dev/plumbline/e2e/sandbox/hostenv"
	"plumbline.dev/plumbline/e2e/sandbox/node"
	"plumbline.dev/plumbline/e2e/sandbox/operator"
	"plumbline.dev/plumbline/e2e/sandbox/process"
	"plumbline.dev/plumbline/e2e/sandbox/tools"
)

// Options say what goes on a sandbox.
type Options struct {
	// Install applies Plumbline's manifests. Nil leaves Plumbline out.
	Install Installer
	// ManagerProgram runs in place of the Deployment's image, with the runner beside it.
	// Empty leaves the manager stopped.
	ManagerProgram string
	// PluginDirs hold more Pulumi plugins for the workspace pods.
	PluginDirs []string
	// WithoutPKO leaves PKO and its CRDs out, until StartPKO is called.
	WithoutPKO bool
	// Bare is for load tests, which write PKO's objects themselves. PKO's CRDs are
	// there, but neither the stand-ins nor kube-controller-manager run.
	Bare bool
	// Progress, if set, is told of each step.
	Progress func(step string)
}

// Sandbox is a running cluster.
type Sandbox struct {
	Checkout tools.Checkout
	// Dir holds all the sandbox's files and logs, and goes when it stops.
	Dir string
	// Client acts as the admin, and has no cache.
	Client       client.WithWatch
	ControlPlane *controlplane.ControlPlane
	Node         *node.Node
	Operator     *operator.Operator
	Manager      *Manager

	supervisor   *process.Supervisor
	moreManagers atomic.Int32
	logFile      *os.File
	log          logr.Logger
	// life ends when the sandbox stops, and standIns waits for what runs during it.
	life     context.Context
	end      context.CancelFunc
	standIns sync.WaitGroup
}

// Start runs a sandbox until Stop is called, or this process dies. ctx limits only the start.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	checkout, err := tools.Find()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"pulumi", "pulumi-language-yaml", "pulumi-resource-kubernetes"} {
		// A bare sandbox has no workspace pods to run these in.
		if _, err := checkout.Tool(name); err != nil && !options.Bare {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp("", "plumbline-sandbox-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Checkout: checkout, Dir: dir}
	s.Manager = &Manager{Deployment: Release + "-manager", Program: options.ManagerProgram, LogFile: s.LogFile("manager"), sandbox: s}
	if s.supervisor, err = process.NewSupervisor(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.start(ctx, options); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Stop ends every process of the sandbox and removes its files.
func (s *Sandbox) Stop() error {
	s.end()
	err := s.supervisor.Close()
	s.standIns.Wait()
	if s.ControlPlane != nil {
		err = errors.Join(err, s.ControlPlane.Close())
	}
	// A stand-in may have written a file after the supervisor cleared up.
	return errors.Join(err, s.logFile.Close(), os.RemoveAll(s.Dir))
}

func (s *Sandbox) start(ctx context.Context, options Options) error {
	if err := hostenv.LinkPrograms(s.systemPrograms()); err != nil {
		return err
	}
	runsManager := options.Install != nil && options.ManagerProgram != ""
	for _, step := range []struct {
		name   string
		wanted bool
		run    func(context.Context) error
	}{
		{"starting etcd and kube-apiserver", true, s.startControlPlane},
		{"starting the node stand-in", true, func(ctx context.Context) error { return s.startNode(ctx, options) }},
		{"starting the PKO stand-in", !options.WithoutPKO && !options.Bare, s.StartPKO},
		{"installing PKO's CRDs", options.Bare, s.installPKOCRDs},
		{"installing Plumbline", options.Install != nil, func(ctx context.Context) error { return options.Install(ctx, s) }},
		{"starting kube-controller-manager", !options.Bare, func(context.Context) error { return s.ControlPlane.StartControllers() }},
		{"starting the manager", runsManager, s.Manager.Start},
	} {
		if !step.wanted {
			continue
		}
		if options.Progress != nil {
			options.Progress(step.name)
		}
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

func (s *Sandbox) startControlPlane(ctx context.Context) (err error) {
	if s.logFile, err = os.Create(s.LogFile("stand-ins")); err != nil {
		return err
	}
	s.log = textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(s.logFile)))
	// The libraries' global loggers would write to the terminal. The first sandbox in a process takes them.
	takeGlobalLoggers.Do(func() {
		ctrl.SetLogger(s.log)
		klog.SetLogger(s.log)
	})

	if s.ControlPlane, err = controlplane.Start(ctx, s.Checkout, s.supervisor, s.Dir); err != nil {
		return err
	}
	s.Client, err = NewClient(s.ControlPlane.Config)
	return err
}

var takeGlobalLoggers sync.Once

func (s *Sandbox) startNode(ctx context.Context, options Options) error {
	s.Node = &node.Node{
		Dir: filepath.Join(s.Dir, "pods"), Client: s.Client, ControlPlane: s.ControlPlane, Supervisor: s.supervisor,
		Image: node.Image{
			Path: slices.Concat([]string{s.Checkout.Dir()}, options.PluginDirs, []string{s.systemPrograms()}),
			Env: []corev1.EnvVar{
				// Pulumi takes its home from the user database, which would be the developer's own.
				{Name: "PULUMI_HOME", Value: "$(HOME)/.pulumi"},
				{Name: "PULUMI_CONFIG_PASSPHRASE", Value: "sandbox"},
				// These keep Pulumi off the network.
				{Name: "PULUMI_SKIP_UPDATE_CHECK", Value: "true"},
				{Name: "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", Value: "true"},
				{Name: "PULUMI_DISABLE_REGISTRY_RESOLVE", Value: "true"},
			},
		},
	}
	if err := os.Mkdir(s.Node.Dir, 0o700); err != nil || options.Bare {
		return err
	}
	return s.runControllers(func(mgr ctrl.Manager) error { return s.Node.SetupWithManager(ctx, mgr) })
}

// StartPKO installs PKO's CRDs and runs the stand-in.
func (s *Sandbox) StartPKO(ctx context.Context) error {
	if err := s.installPKOCRDs(ctx); err != nil {
		return err
	}
	s.Operator = &operator.Operator{Client: s.Client, Node: s.Node, StateDir: filepath.Join(s.Dir, "state")}
	return s.runControllers(s.Operator.SetupWithManager)
}

func (s *Sandbox) runControllers(setup func(ctrl.Manager) error) error {
	mgr, err := ctrl.NewManager(s.ControlPlane.Config, ctrl.Options{
		Scheme:     s.Client.Scheme(),
		Logger:     s.log,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)}, // a process may have several sandboxes
	})
	if err != nil {
		return err
	}
	if err := setup(mgr); err != nil {
		return err
	}
	s.standIns.Go(func() {
		if err := mgr.Start(s.life); err != nil {
			s.log.Error(err, "A stand-in has stopped")
		}
	})
	return nil
}

// Run runs a tool such as kubectl or helm in the checkout, as the admin, and returns all its output.
func (s *Sandbox) Run(ctx context.Context, tool string, args ...string) (string, error) {
	path, err := s.Checkout.Tool(tool)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = s.Checkout.Path()
	cmd.Env = []string{"KUBECONFIG=" + s.ControlPlane.Kubeconfig, "HOME=" + s.Dir, "PATH=" + s.systemPrograms()}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %v: %w\n%s", tool, args, err, output)
	}
	return string(output), err
}

// systemPrograms is the folder that stands in for the user's PATH.
func (s *Sandbox) systemPrograms() string { return filepath.Join(s.Dir, "system-bin") }

// LogFile is where a program logs: manager, stand-ins, etcd, kube-apiserver or kube-controller-manager.
func (s *Sandbox) LogFile(program string) string { return filepath.Join(s.Dir, program+".log") }

// KubectlCache is a value for KUBECACHEDIR that keeps kubectl's files out of the user's home.
func (s *Sandbox) KubectlCache() string { return filepath.Join(s.Dir, ".kube", "cache") }

// NewClient returns a client that knows Kubernetes' kinds, Plumbline's and PKO's.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(
		clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), operator.AddToScheme(scheme),
	))
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}
