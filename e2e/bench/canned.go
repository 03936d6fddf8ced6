package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"

	"plumbline.dev/plumbline/e2e/sandbox"
	"plumbline.dev/plumbline/e2e/sandbox/process"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/report"
)

const (
	nodeName = "canned"
	// exitNotDelivered is how a pod says that it lacks the runner.
	exitNotDelivered = 97
)

// cannedNode stands in for a kubelet, the runner and Pulumi: it answers each exec with a ready-made report.
type cannedNode struct {
	// takes is how long each run lasts.
	takes  time.Duration
	server *http.Server
	// delivered is false until the manager has sent its runner, as it must in a real fleet.
	delivered atomic.Bool

	mu   sync.Mutex
	runs []run
}

// run is one exec that asked for a report.
type run struct {
	namespace, stack string
	began            time.Time
}

func startCannedNode(ctx context.Context, box *sandbox.Sandbox, takes time.Duration) (*cannedNode, error) {
	config, err := box.ControlPlane.NodeTLS()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", netip.AddrPortFrom(process.Loopback, 0).String())
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	n := &cannedNode{takes: takes, server: &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}}
	mux.HandleFunc("/exec/{namespace}/{pod}/{container}", n.serve)
	go func() { _ = n.server.Serve(tls.NewListener(listener, config)) }()

	return n, box.Client.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName},
		Status: corev1.NodeStatus{
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: process.Loopback.String()}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{
				KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(listener.Addr().(*net.TCPAddr).Port)},
			},
		},
	})
}

func (n *cannedNode) serve(w http.ResponseWriter, r *http.Request) {
	streams, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, r, n, r.PathValue("namespace")+"/"+r.PathValue("pod"),
		"", pko.Container, r.URL.Query()["command"],
		streams, time.Hour, remotecommand.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
}

// ExecInContainer implements remotecommand.Executor.
func (n *cannedNode) ExecInContainer(ctx context.Context, pod, _, _ string, command []string,
	stdin io.Reader, stdout, _ io.WriteCloser, _ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	if slices.Contains(command, "gzip") {
		_, err := io.Copy(io.Discard, stdin)
		n.delivered.Store(true)
		return err
	}
	if _, err := report.DecodeRequest(stdin); err != nil {
		return err
	}
	if !n.delivered.Load() {
		fmt.Fprintln(stdout, "Linux", map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH], "gzip")
		return utilexec.CodeExitError{Err: errors.New("no runner"), Code: exitNotDelivered}
	}

	namespace, name, _ := strings.Cut(pod, "/")
	stack := pko.WorkspaceOfPod(name)
	n.mu.Lock()
	n.runs = append(n.runs, run{namespace, stack, time.Now()})
	n.mu.Unlock()
	if err := pause(ctx, n.takes); err != nil {
		return err
	}
	return cannedReport(stack).Encode(stdout)
}

// runsSince lists runs in the order that they began.
func (n *cannedNode) runsSince(then time.Time) []run {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.runs), func(r run) bool { return r.began.Before(then) })
}

// stackName marks every twentieth Stack as one that has drifted.
func stackName(number int) string {
	if number%20 == 19 {
		return fmt.Sprintf("service-%04d-drifted", number)
	}
	return fmt.Sprintf("service-%04d", number)
}

func hasDrifted(stack string) bool { return strings.HasSuffix(stack, "-drifted") }

// cannedReport has ten findings for a Stack that has drifted, and none for the rest.
func cannedReport(stack string) *report.Report {
	canned := &report.Report{Version: report.Version, Mode: report.ModeRefresh, Finished: true, Resources: 200}
	if !hasDrifted(stack) {
		return canned
	}
	for i := range 10 {
		canned.Drifted = append(canned.Drifted, report.Resource{
			URN: fmt.Sprintf("urn:pulumi:production::%s::aws:ec2/instance:Instance::web-%d", stack, i),
			Differences: []report.Difference{{
				Path: "vpcSecurityGroupIds[0]", Change: report.Changed,
				Old: "sg-0123456789abcdef0", New: "sg-0fedcba9876543210",
				OldDigest: "0123456789abcdef", NewDigest: "fedcba9876543210",
			}},
		})
	}
	return canned
}
