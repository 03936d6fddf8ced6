package controlplane

import (
	"context"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// WriteAdminKubeconfig writes a kubeconfig that may do anything.
func (c *ControlPlane) WriteAdminKubeconfig(path, namespace string) error {
	return c.writeKubeconfig(path, namespace, c.Config.BearerToken)
}

// WriteServiceAccountKubeconfig writes a kubeconfig that acts as a ServiceAccount, with a real token.
func (c *ControlPlane) WriteServiceAccountKubeconfig(ctx context.Context, path, namespace, name string) error {
	const year = 365 * 24 * 60 * 60
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(year))}}
	request, err := c.clientset.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("getting a token for the ServiceAccount %s/%s: %w", namespace, name, err)
	}
	return c.writeKubeconfig(path, namespace, request.Status.Token)
}

func (c *ControlPlane) writeKubeconfig(path, namespace, token string) error {
	const name = "plumbline-sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
