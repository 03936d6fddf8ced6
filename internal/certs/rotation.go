package certs

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
)

// Rotation issues a CA and a certificate, renews both before they expire, and
// puts the CA into the webhook configurations.
type Rotation struct {
	// Service is the webhook's Service, in the Secret's namespace.
	Service                 string
	MutatingConfiguration   string
	ValidatingConfiguration string
}

func (r *Rotation) addToManager(mgr ctrl.Manager, secret types.NamespacedName) error {
	if r.Service == "" || r.MutatingConfiguration == "" || r.ValidatingConfiguration == "" {
		return errors.New("it needs --webhook-service, " +
			"--mutating-webhook-configuration and --validating-webhook-configuration")
	}
	certDir, err := newPlaceholderCertDir()
	if err != nil {
		return err
	}
	injected := make(chan struct{})
	return errors.Join(
		mgr.Add(certDir),
		rotator.AddRotator(mgr, &rotator.CertRotator{
			SecretKey:      secret,
			CertDir:        string(certDir),
			CAName:         "plumbline-ca",
			CAOrganization: "plumbline",
			DNSName:        r.Service + "." + secret.Namespace + ".svc",
			FieldOwner:     "plumbline",
			IsReady:        injected,
			Webhooks: []rotator.WebhookInfo{
				{Name: r.MutatingConfiguration, Type: rotator.Mutating},
				{Name: r.ValidatingConfiguration, Type: rotator.Validating},
			},
		}),
		mgr.AddReadyzCheck("ca-injected", func(*http.Request) error {
			select {
			case <-injected:
				return nil
			default:
				return errors.New("the webhook configurations do not have the CA yet")
			}
		}),
	)
}

// placeholderCertDir is a folder with an empty tls.crt. The rotator stops the manager
// unless it sees that file, although the certificate is never read from disk.
type placeholderCertDir string

func newPlaceholderCertDir() (placeholderCertDir, error) {
	dir, err := os.MkdirTemp("", "plumbline-certs-")
	if err != nil {
		return "", err
	}
	return placeholderCertDir(dir), os.WriteFile(filepath.Join(dir, corev1.TLSCertKey), nil, 0o600)
}

func (placeholderCertDir) NeedLeaderElection() bool { return false }

func (d placeholderCertDir) Start(ctx context.Context) error {
	<-ctx.Done()
	return os.RemoveAll(string(d))
}
