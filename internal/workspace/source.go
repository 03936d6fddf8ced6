package workspace

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plumbline.dev/plumbline/internal/inspect"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/report"
)

// Source gives a check the pod to run in, which is the one that PKO keeps for the Stack.
type Source struct {
	// Live reads from the API server.
	Live   client.Reader
	Client *Client
}

// Find reads the Stack's workspace pod from pods. If there is none, expected says whether its Workspace exists.
func (s *Source) Find(ctx context.Context, pods client.Reader, stack *pko.Stack) (pod *corev1.Pod, expected bool, err error) {
	pod = &corev1.Pod{}
	err = pods.Get(ctx, client.ObjectKey{Namespace: stack.Namespace, Name: pko.PodName(stack.Name)}, pod)
	if !apierrors.IsNotFound(err) {
		return pod, true, err
	}
	workspace := &metav1.PartialObjectMetadata{}
	workspace.SetGroupVersionKind(pko.WorkspaceKind)
	err = s.Live.Get(ctx, client.ObjectKeyFromObject(stack), workspace)
	return nil, err == nil && workspace.DeletionTimestamp.IsZero(), client.IgnoreNotFound(err)
}

// Open gives a way to run previews in the pod, if it is the Stack's own.
func (s *Source) Open(ctx context.Context, stack *pko.Stack, pod *corev1.Pod) (inspect.Runner, error) {
	if err := CheckOwner(ctx, s.Live, pod, stack); err != nil {
		return nil, err
	}
	return func(ctx context.Context, request report.Request) (*report.Report, error) {
		return s.Client.Run(ctx, pod, request)
	}, nil
}
