package controlplane

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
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
	routes sync.Map // from netip.AddrPort to netip.AddrPort
}

func startNetwork(socket string) (*Network, error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	n := &Network{}
	n.server = &http.Server{Handler: http.HandlerFunc(n.connect), ReadHeaderTimeout: time.Minute}
	go func() { _ = n.server.Serve(listener) }()
	return n, nil
}

// Route sends connections for a Service's cluster IP and port to a local program.
func (n *Network) Route(service, local netip.AddrPort) { n.routes.Store(service, local) }

func (n *Network) resolve(address string) (netip.AddrPort, error) {
	target, _ := netip.ParseAddrPort(address) // a name is not loopback either
	if local, ok := n.routes.Load(target); ok {
		target = local.(netip.AddrPort)
	}
	if !target.Addr().IsLoopback() {
		return netip.AddrPort{}, fmt.Errorf("nothing in the sandbox serves %s", address)
	}
	return target, nil
}

func (n *Network) connect(w http.ResponseWriter, r *http.Request) {
	var server net.Conn
	target, err := n.resolve(r.URL.Host)
	if err == nil {
		server, err = net.Dial("tcp", target.String())
	}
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
