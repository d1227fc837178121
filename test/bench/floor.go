package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"

	"github.com/pulwark/pulwark/test/cluster"
)

// floorCommand makes this program the handler that does nothing, so that it has a process of its own.
const floorCommand = "floor"

func (r *rig) startFloor(ctx context.Context) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s := &server{name: "Floor", address: loopback(cluster.FreePort()), path: "/", trust: r.trust}
	if s.Process, err = r.Spawn(exec.Command(self, floorCommand, s.address, r.certificates)); err != nil {
		return nil, err
	}
	return s, s.Await(ctx, func() error {
		_, err := s.ask(ctx, stackCreate())
		return err
	})
}

func serveFloor(address, certificates string) error {
	certificate, key := keyPair(certificates)
	return http.ListenAndServeTLS(address, certificate, key, http.HandlerFunc(allowEverything))
}

// allowEverything parses nothing: the uid is near the start of the body.
func allowEverything(w http.ResponseWriter, r *http.Request) {
	var head [256]byte
	read, _ := io.ReadFull(r.Body, head[:])
	_, _ = io.Copy(io.Discard, r.Body)
	_, id, _ := bytes.Cut(head[:read], []byte(`"uid":"`))
	id, _, _ = bytes.Cut(id, []byte(`"`))
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"%s","allowed":true}}`, id)
}
