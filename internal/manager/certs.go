package manager

import (
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"plumbline.dev/plumbline/internal/certs"
)

// CertOptions say where the webhook's certificate comes from.
type CertOptions struct {
	Dir      string
	Secret   string
	Rotate   bool
	Rotation certs.Rotation
}

func (o *CertOptions) bindFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.Dir, "webhook-cert-dir", "",
		"folder with the webhook's tls.crt and tls.key; not read when --webhook-cert-secret is set")
	fs.StringVar(&o.Secret, "webhook-cert-secret", "",
		"the Secret, in the manager's namespace, with the webhook's tls.crt and tls.key")
	fs.BoolVar(&o.Rotate, "webhook-cert-rotation", false,
		"issue and renew the certificate in --webhook-cert-secret, and put its CA into the webhook configurations")
	fs.StringVar(&o.Rotation.Service, "webhook-service", "",
		"the Service, in the manager's namespace, that the certificate is issued for")
	fs.StringVar(&o.Rotation.MutatingConfiguration, "mutating-webhook-configuration", "",
		"the MutatingWebhookConfiguration that gets the CA")
	fs.StringVar(&o.Rotation.ValidatingConfiguration, "validating-webhook-configuration", "",
		"the ValidatingWebhookConfiguration that gets the CA")
}

func (o *CertOptions) source(namespace string) *certs.Source {
	source := &certs.Source{Secret: types.NamespacedName{Namespace: namespace, Name: o.Secret}}
	if o.Rotate {
		source.Rotation = &o.Rotation
	}
	return source
}
