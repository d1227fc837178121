package main

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
)

func serve(t *testing.T, handler http.HandlerFunc) *server {
	t.Helper()
	mock := httptest.NewTLSServer(handler)
	t.Cleanup(mock.Close)
	trust := &tls.Config{RootCAs: mock.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	return &server{name: "mock", address: mock.Listener.Addr().String(), path: "/", trust: trust}
}

func TestAServerThatAllowsEverythingFailsADeniedCase(t *testing.T) {
	s := serve(t, allowEverything)
	for _, r := range comparedReviews() {
		if _, err := s.ask(t.Context(), r); (err == nil) != (r.deniedBy == "") {
			t.Errorf("%s: got the error %v", r.name, err)
		}
	}
}

func TestAnAnswerToAnotherRequestIsAnError(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"response":{"uid":"`+uid+`000000000000","allowed":true}}`)
	})
	if _, err := s.ask(t.Context(), stackCreate()); err == nil {
		t.Error("the answer was accepted")
	}
}

func TestNoTwoRequestsHoldTheSameObject(t *testing.T) {
	objects := make(chan json.RawMessage, 1)
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var sent struct {
			Request struct{ Object json.RawMessage }
		}
		if err := json.Unmarshal(body, &sent); err != nil {
			t.Error(err)
		}
		objects <- sent.Request.Object
		r.Body = io.NopCloser(bytes.NewReader(body))
		allowEverything(w, r)
	})
	for _, r := range comparedReviews() {
		r.deniedBy = ""
		c, err := connect(t.Context(), s, r)
		cluster.Must(t, err)
		cluster.Must(t, c.exchange())
		first := <-objects
		cluster.Must(t, c.exchange())
		if bytes.Equal(first, <-objects) {
			t.Errorf("%s sent one object twice", r.name)
		}
		cluster.Must(t, c.Close())
	}
}

func TestThePeersGetEveryDefaultRuleThatNeedsNoIndex(t *testing.T) {
	set, err := readRules()
	cluster.Must(t, err)
	if !slices.Equal(set.switchedOff, []string{"duplicate-stack"}) {
		t.Errorf("switched off: %v", set.switchedOff)
	}
	for id, wanted := range map[string]bool{"plaintext-secret": true, "stack-orphan": true, "service-account": false, "mark-managed": false, "mass-delete": false} {
		if slices.ContainsFunc(set.rules, func(r rule) bool { return r.id == id }) != wanted {
			t.Errorf("want the peers to have %s: %t", id, wanted)
		}
	}
}

func TestATemplateGetsOnlyTheLibraryThatItReaches(t *testing.T) {
	library := definitionsOf("package lib\n\ndirect if {\n\tindirect\n}\n\nindirect := \"unused\"\n\nunused := 1\n")
	needed := neededBy(library, rule{definitions: definitionsOf("deny contains 1 if lib.direct\n")})
	if !strings.Contains(needed, "indirect :=") || strings.Contains(needed, "unused :=") {
		t.Errorf("got:\n%s", needed)
	}
}
