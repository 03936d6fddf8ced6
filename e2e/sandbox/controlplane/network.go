package controlplane

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// egressConfig sends everything that the API server dials in the cluster, which
// is webhooks and nodes, through the proxy on a Unix socket.
const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection:
      proxyProtocol: HTTPConnect
      transport:
        uds: {udsName: %q}
`

// Network is the cluster's network as the API server sees it. It reaches loopback
// and the Services that were routed there, and refuses every other address.
type Network struct {
	server *http.Server

	mu     sync.Mutex
	routes map[netip.AddrPort][]netip.AddrPort
}

func startNetwork(socket string) (*Network, error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	n := &Network{routes: map[netip.AddrPort][]netip.AddrPort{}}
	n.server = &http.Server{Handler: http.HandlerFunc(n.connect), ReadHeaderTimeout: time.Minute}
	go func() { _ = n.server.Serve(listener) }()
	return n, nil
}

// Route adds a local program to those behind a Service's cluster IP and port.
func (n *Network) Route(service, local netip.AddrPort) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.routes[service], local) {
		n.routes[service] = append(n.routes[service], local)
	}
}

// resolve lists the loopback addresses that stand for an address.
func (n *Network) resolve(address string) []netip.AddrPort {
	n.mu.Lock()
	defer n.mu.Unlock()
	target, _ := netip.ParseAddrPort(address) // a name is not loopback either
	return slices.DeleteFunc(append(slices.Clone(n.routes[target]), target), func(candidate netip.AddrPort) bool {
		return !candidate.Addr().IsLoopback()
	})
}

// dial connects to the first program that is listening.
func (n *Network) dial(address string) (net.Conn, error) {
	for _, target := range n.resolve(address) {
		if conn, err := net.Dial("tcp", target.String()); err == nil {
			return conn, nil
		}
	}
	return nil, fmt.Errorf("nothing in the sandbox serves %s", address)
}

func (n *Network) connect(w http.ResponseWriter, r *http.Request) {
	server, err := n.dial(r.URL.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = server.Close() }()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = client.Close() }()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}

	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
