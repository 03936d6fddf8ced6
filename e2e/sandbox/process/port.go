package process

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
)

// Loopback is the one address that the sandbox listens on.
var Loopback = netip.MustParseAddr("127.0.0.1")

var handedOut sync.Map

// FreeAddress returns a loopback address for a program to listen on. Its port is
// below those that the kernel gives to clients, so it stays free over a restart.
func FreeAddress() (netip.AddrPort, error) {
	var err error
	for range 100 {
		address := netip.AddrPortFrom(Loopback, 12000+rand.N[uint16](20000))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", address.String()); err == nil {
			return address, listener.Close()
		}
	}
	return netip.AddrPort{}, fmt.Errorf("finding a free port: %w", err)
}
