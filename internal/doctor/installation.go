package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const leaseName = "plumbline"

// Installation is one Deployment of the manager.
type Installation struct{ appsv1.Deployment }

// FindInstallations looks in one namespace, or in all if it is empty.
func FindInstallations(ctx context.Context, c client.Reader, namespace string) ([]Installation, error) {
	var deployments appsv1.DeploymentList
	err := c.List(ctx, &deployments, client.InNamespace(namespace),
		client.MatchingLabels{"app.kubernetes.io/name": "plumbline"})
	var found []Installation
	for _, deployment := range deployments.Items {
		found = append(found, Installation{deployment})
	}
	return found, err
}

func (i Installation) String() string { return i.Namespace + "/" + i.Name }

// values are all those that the manager is given for a flag.
func (i Installation) values(flag string) []string {
	var values []string
	for _, container := range i.Spec.Template.Spec.Containers {
		words := slices.Concat(container.Command, container.Args)
		for n, word := range words {
			if joined, ok := strings.CutPrefix(word, "--"+flag+"="); ok {
				values = append(values, joined)
			} else if word == "--"+flag && n+1 < len(words) {
				values = append(values, words[n+1])
			}
		}
	}
	return values
}

// flag is the value that counts, which is the last. It is empty if there is none.
func (i Installation) flag(name string) string {
	values := append([]string{""}, i.values(name)...)
	return values[len(values)-1]
}

// watched lists the namespaces that the manager is confined to. One empty name is the whole cluster.
func (i Installation) watched() []string {
	return strings.Split(strings.Join(i.values("watch-namespaces"), ","), ",")
}

// Watches reports whether the manager looks after a namespace.
func (i Installation) Watches(namespace string) bool {
	return slices.Contains(i.watched(), "") || slices.Contains(i.watched(), namespace)
}

func (i Installation) user() string {
	return "system:serviceaccount:" + i.Namespace + ":" + i.Spec.Template.Spec.ServiceAccountName
}

// Leader names the replica that leads now. It is empty if none does.
func (i Installation) Leader(ctx context.Context, c client.Reader, now time.Time) (string, error) {
	var lease coordinationv1.Lease
	key := client.ObjectKey{Namespace: i.Namespace, Name: cmp.Or(i.flag("leader-election-id"), leaseName)}
	if err := c.Get(ctx, key, &lease); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	term := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	if lease.Spec.RenewTime == nil || now.Sub(lease.Spec.RenewTime.Time) > term {
		return "", nil
	}
	pod, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return pod, nil
}
