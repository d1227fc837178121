package cluster

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

const (
	loopback = "127.0.0.1"
	// Ports come from below the range that kernels give to outgoing connections,
	// one of which could otherwise take a port before its server has started.
	firstPort, portCount = 12000, 20000
)

var givenPorts sync.Map

// FreePort returns a loopback port that is not in use and that it has not returned before.
func FreePort() int {
	for range portCount {
		port := firstPort + rand.IntN(portCount)
		if _, given := givenPorts.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", address(port)); err == nil && listener.Close() == nil {
			return port
		}
	}
	panic("cannot listen on any port of " + loopback)
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
