package cluster

import (
	"io"
	"net"
)

// balance plays kube-proxy until the listener closes: each connection goes to the next
// endpoint and stays there, and is dropped if there is none.
func balance(listener net.Listener, endpoints func() []string) {
	for turn := 0; ; turn++ {
		caller, err := listener.Accept()
		if err != nil {
			return
		}
		if ready := endpoints(); len(ready) > 0 {
			go relay(caller, ready[turn%len(ready)])
		} else {
			_ = caller.Close()
		}
	}
}

func relay(caller net.Conn, endpoint string) {
	defer caller.Close()
	server, err := net.Dial("tcp", endpoint)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, caller)
	}()
	_, _ = io.Copy(caller, server)
}
