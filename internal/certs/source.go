// Package certs serves the webhook's TLS certificate from a Secret, and can issue
// and renew that certificate where cert-manager is not used.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
)

// Source serves the certificate in a Secret. It watches the Secret, because a
// kubelet can take a minute to refresh a mounted one. If the Secret has no name,
// the Source does nothing and the webhook server reads its certificate from files.
type Source struct {
	Secret types.NamespacedName
	// Rotation is nil when something else, such as cert-manager, fills the Secret.
	Rotation *Rotation

	secrets corev1client.CoreV1Interface
	current atomic.Pointer[tls.Certificate]
}

// TLSOptions make a webhook server use the Source.
func (s *Source) TLSOptions() []func(*tls.Config) {
	if s.Secret.Name == "" {
		return nil
	}
	return []func(*tls.Config){func(config *tls.Config) { config.GetCertificate = s.certificate }}
}

// AddToManager runs the Source on every replica. A replica is not ready until it has a certificate.
func (s *Source) AddToManager(mgr ctrl.Manager) error {
	if s.Secret.Name == "" {
		if s.Rotation != nil {
			return errors.New("--webhook-cert-rotation needs --webhook-cert-secret")
		}
		return nil
	}
	var err error
	if s.secrets, err = corev1client.NewForConfig(mgr.GetConfig()); err != nil {
		return err
	}
	if s.Rotation != nil {
		if err := s.Rotation.addToManager(mgr, s.Secret); err != nil {
			return fmt.Errorf("setting up certificate rotation: %w", err)
		}
	}
	return errors.Join(mgr.Add(s), mgr.AddReadyzCheck("certificate", func(*http.Request) error {
		_, err := s.certificate(nil)
		return err
	}))
}

// NeedLeaderElection is false because every replica serves the webhook.
func (*Source) NeedLeaderElection() bool { return false }

// Start watches the Secret until ctx ends.
func (s *Source) Start(ctx context.Context) error {
	changed := func(object any) {
		if err := s.load(object.(*corev1.Secret)); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "The webhook's Secret has no usable certificate", "secret", s.Secret)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(s.secrets.RESTClient(), "secrets", s.Secret.Namespace,
			fields.OneTermEqualSelector("metadata.name", s.Secret.Name)),
		ObjectType: &corev1.Secret{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) },
		},
	})
	informer.RunWithContext(ctx)
	return nil
}

// load keeps the last good certificate when the Secret is emptied or damaged.
func (s *Source) load(secret *corev1.Secret) error {
	if len(secret.Data) == 0 {
		return nil
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return err
	}
	s.current.Store(&pair)
	return nil
}

func (s *Source) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if pair := s.current.Load(); pair != nil {
		return pair, nil
	}
	return nil, fmt.Errorf("the Secret %s has no certificate yet", s.Secret)
}
