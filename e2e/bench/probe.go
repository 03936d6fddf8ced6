package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
)

const probePeriod = 100 * time.Millisecond

// probeWebhook times the two calls that the API server makes for each new check,
// from a slot on. The API server's own histogram has no bucket at the target.
func probeWebhook(ctx context.Context, c *cluster, from time.Time) (stop func() ([]time.Duration, error), err error) {
	caller, err := webhookClient(ctx, c)
	if err != nil {
		return nil, err
	}
	review, err := newReview()
	if err != nil {
		return nil, err
	}
	var latencies []time.Duration
	probing, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		for wait := time.Until(from); pause(probing, wait) == nil; wait = probePeriod {
			for _, stage := range []string{"mutate", "validate"} {
				began := time.Now()
				url := fmt.Sprintf("https://%s/%s-drift-plumbline-dev-v1alpha1-driftcheck",
					c.Manager.WebhookAddress, stage)
				if err := admit(ctx, caller, url, review); err != nil {
					ended <- fmt.Errorf("probing the webhook: %w", err)
					return
				}
				latencies = append(latencies, time.Since(began))
			}
		}
		ended <- nil
	}()
	return func() ([]time.Duration, error) {
		cancel()
		err := <-ended
		return latencies, err
	}, nil
}

// webhookClient trusts what the API server does.
func webhookClient(ctx context.Context, c *cluster) (*http.Client, error) {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	err := c.Client.Get(ctx, client.ObjectKey{Name: "plumbline-validating-webhook-configuration"}, &configuration)
	if err != nil {
		return nil, err
	}
	hook := configuration.Webhooks[0].ClientConfig
	return rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		CAData: hook.CABundle, ServerName: hook.Service.Name + "." + hook.Service.Namespace + ".svc",
	}})
}

func newReview() ([]byte, error) {
	stack := &pko.Stack{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "probe", UID: "probe"}}
	check := scheduledCheck(stack, "probe", time.Now())
	return json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "probe", Operation: admissionv1.Create, Namespace: check.Namespace, Name: check.Name,
			Kind:     metav1.GroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.DriftCheckKind)),
			UserInfo: authenticationv1.UserInfo{Username: managerUser},
			Object:   runtime.RawExtension{Object: check},
		},
	})
}

func admit(ctx context.Context, caller *http.Client, url string, review []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(review))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	body, err := send(caller, request)
	if err != nil {
		return err
	}
	var answer admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &answer); err != nil || answer.Response == nil || !answer.Response.Allowed {
		return fmt.Errorf("the check was not admitted: %s", body)
	}
	return nil
}

// newPolicy times the slowest admission: the webhook reads every Stack that a new policy selects.
func (b *bench) newPolicy(ctx context.Context, c *cluster) error {
	policies, err := c.listPolicies(ctx)
	if err != nil {
		return err
	}
	var times []time.Duration
	for range 5 {
		rival := &v1alpha1.DriftPolicy{
			ObjectMeta: metav1.ObjectMeta{Namespace: policies[0].Namespace, Name: "rival"}, Spec: policies[0].Spec,
		}
		began := time.Now()
		if err := c.Client.Create(ctx, rival, client.DryRunAll); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	b.report("dry run of a new policy between slots, median", 1000*median(times), "ms", under(500))
	return nil
}
