// Package manager wires the webhook and the reconcilers into one process.
package manager

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/fluxcd/pkg/runtime/logger"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	webhookserver "sigs.k8s.io/controller-runtime/pkg/webhook"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/audit"
	"plumbline.dev/plumbline/internal/cache"
	"plumbline.dev/plumbline/internal/notify"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/reconciler"
	"plumbline.dev/plumbline/internal/webhook"
	"plumbline.dev/plumbline/internal/workspace"
)

// gcPercent trades CPU, of which a check takes little, for memory: nearly all of
// the heap is a cache that lasts, and Go's default would let it double.
const gcPercent = 40

// Run serves the webhook, and runs the reconcilers while it leads, until ctx ends.
func Run(ctx context.Context, o *Options) error {
	if err := o.validate(); err != nil {
		return err
	}
	logger.SetLogger(logger.NewLogger(o.Log))
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	mgr, err := newManager(o)
	if err != nil {
		return err
	}
	notifier, err := o.Outputs.notifier(ctx, mgr, o.Namespace)
	if err != nil {
		return fmt.Errorf("setting up notifications: %w", err)
	}
	if err := addWebhook(ctx, mgr, o, notifier.Receivers); err != nil {
		return fmt.Errorf("setting up the webhook: %w", err)
	}
	if err := addReconcilers(mgr, o, notifier); err != nil {
		return fmt.Errorf("setting up the reconcilers: %w", err)
	}
	return mgr.Start(ctx)
}

func newManager(o *Options) (ctrl.Manager, error) {
	host, port, err := o.webhookHostPort()
	if err != nil {
		return nil, err
	}
	newCache, err := o.newCache()
	if err != nil {
		return nil, err
	}
	config, err := o.connect()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), pko.AddToScheme(scheme)); err != nil {
		return nil, err
	}

	certificate := o.Certs.source(o.Namespace)
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cache.Options(o.WatchNamespaces),
		NewCache:                      newCache,
		PprofBindAddress:              o.PprofAddress,
		Metrics:                       metricsserver.Options{BindAddress: o.MetricsAddress},
		HealthProbeBindAddress:        o.HealthAddress,
		WebhookServer:                 webhookserver.NewServer(webhookserver.Options{Host: host, Port: port, CertDir: o.Certs.Dir, TLSOpts: certificate.TLSOptions()}),
		LeaderElection:                o.LeaderElect,
		LeaderElectionID:              o.LeaseName,
		LeaderElectionNamespace:       o.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &o.Election.LeaseDuration,
		RenewDeadline:                 &o.Election.RenewDeadline,
		RetryPeriod:                   &o.Election.RetryPeriod,
	})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return mgr, errors.Join(certificate.AddToManager(mgr), mgr.AddHealthzCheck("ping", healthz.Ping))
}

func addWebhook(ctx context.Context, mgr ctrl.Manager, o *Options, receivers func() notify.Receivers) error {
	// Only the manager may make scheduled checks, so the webhook must know its name.
	self := &authenticationv1.SelfSubjectReview{}
	if err := mgr.GetClient().Create(ctx, self); err != nil {
		return fmt.Errorf("asking the API server for the manager's user name: %w", err)
	}
	options := webhook.Options{ManagerUser: self.Status.UserInfo.Username, DefaultLimit: o.DefaultLimit, Receivers: receivers, Clock: o.Clock}
	options.DeploymentGate = o.DeploymentGate
	if err := webhook.Register(mgr, options); err != nil {
		return err
	}
	if err := addChangeEvents(ctx, mgr, o, options.ManagerUser); err != nil {
		return fmt.Errorf("change events: %w", err)
	}
	return mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker())
}

func addReconcilers(mgr ctrl.Manager, o *Options, notifier *notify.Notifier) error {
	runners, err := workspace.FindRunners(o.RunnerDir)
	if err != nil {
		return err
	}
	if len(runners.Platforms()) == 0 {
		mgr.GetLogger().Info("no plumbline-runner was found, so every check will fail: put it beside the manager, or give --runner-dir")
	}
	exec, err := workspace.PodExec(mgr.GetConfig())
	if err != nil {
		return err
	}
	log := &audit.Log{Out: os.Stdout, Errors: mgr.GetLogger()}
	reconcilers := reconciler.New(mgr, reconciler.Options{
		Clock: o.Clock, Notifier: notifier, FindingLog: log,
		Workspaces: &workspace.Source{
			Live: mgr.GetAPIReader(), Writer: mgr.GetClient(), Client: &workspace.Client{Exec: exec, Runners: runners},
		},
		MaxConcurrentChecks: o.MaxConcurrentChecks,
		DefaultLimit:        o.DefaultLimit,
		DeploymentGate:      o.DeploymentGate,
		Namespaces:          o.WatchNamespaces, KeepLedgersFor: o.KeepLedgersFor.Or(""),
	})
	observers, err := newObservers(mgr, reconcilers, log)
	if err != nil {
		return err
	}
	return reconcilers.Register(observers...)
}
