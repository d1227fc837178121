package certs_test

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/cert"
)

const selfManaged, external = true, false

func inCluster(t *testing.T, test func(*testing.T, cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.applyHooks(nil, nil)
		test(t, c)
	})
}

func mustMention(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error that mentions %q", err, text)
	}
}

func TestReplicasShareOneCertificateAndThenWriteNothing(t *testing.T) {
	inCluster(t, func(t *testing.T, c cluster) {
		keepers := c.start(3, selfManaged)
		c.mustAccept(c.bundles(), keepers)
		for _, keeper := range keepers {
			if !served(keeper).Equal(served(keepers[0])) || !keeper.Expiry().Equal(served(keeper).NotAfter) {
				t.Error("the replicas disagree on the certificate")
			}
		}
		before := c.writes()
		advance(6 * time.Minute)
		if extra := c.writes() - before; extra != 0 {
			t.Errorf("%d writes with nothing to do", extra)
		}
	})
}

func TestRotationFailsNoCallAndEndsTrustInTheOldAuthority(t *testing.T) {
	for cause, act := range map[string]func(cluster){
		"renewal is due":        func(cluster) {},
		"the Secret is deleted": cluster.deleteSecret,
		"the Secret is garbled": func(c cluster) { c.putSecret(map[string][]byte{"tls.crt": []byte("?")}) },
	} {
		t.Run(cause, func(t *testing.T) {
			inCluster(t, func(t *testing.T, c cluster) {
				c.putSecret(secretFor(host, 900*day, 90*day+7*time.Minute))
				keepers := c.start(1, selfManaged)
				advance(time.Second) // replicas are rarely in step
				keepers = append(keepers, c.start(1, selfManaged)...)
				advance(6 * time.Minute)
				old := served(keepers[0])

				act(c)
				c.mustFailNoCall(7*time.Minute, keepers)

				if now := served(keepers[0]); now.Equal(old) || !now.Equal(served(keepers[1])) {
					t.Error("the replicas did not move to one new certificate")
				}
				for _, bundle := range c.bundles() {
					if trusted := must(cert.ParseCertsPEM(bundle)); len(trusted) != 1 {
						t.Errorf("a hook trusts %d authorities, want 1", len(trusted))
					}
				}
			})
		})
	}
}

func TestAStartFromAnUnusableSecretRecoversAtOnce(t *testing.T) {
	for state, data := range map[string]func() map[string][]byte{
		"empty":               func() map[string][]byte { return nil },
		"expired authority":   func() map[string][]byte { return secretFor(host, -day, 300*day) },
		"expired certificate": func() map[string][]byte { return secretFor(host, 300*day, -day) },
		"another name":        func() map[string][]byte { return secretFor("other.system.svc", 300*day, 300*day) },
	} {
		t.Run(state, func(t *testing.T) {
			inCluster(t, func(_ *testing.T, c cluster) {
				stored := data()
				c.putSecret(stored)
				c.applyHooks(stored["ca.crt"], nil)
				keepers := c.start(2, selfManaged)
				c.mustAccept(c.bundles(), keepers)
			})
		})
	}
}

func TestALostBundleComesBackEvenDuringARotation(t *testing.T) {
	for _, bundle := range [][]byte{nil, []byte("garbled")} {
		inCluster(t, func(_ *testing.T, c cluster) {
			keepers := c.start(2, selfManaged)
			c.deleteSecret()
			advance(2 * time.Second)
			c.applyHooks(bundle, nil)
			advance(2 * time.Second)
			c.mustFailNoCall(10*time.Second, keepers)
		})
	}
}

func TestHooksMayBeInstalledLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		keepers := c.start(1, selfManaged)
		c.mustAccept(nil, keepers)
		c.applyHooks(nil, nil)
		advance(2 * time.Second)
		c.mustAccept(c.bundles(), keepers)
	})
}

func TestAReplicaIsNotReadyWhileAHookDistrustsIt(t *testing.T) {
	inCluster(t, func(t *testing.T, c cluster) {
		c.refuse("update", "mutatingwebhookconfigurations")
		mustMention(t, c.start(1, selfManaged)[0].Ready(), "MutatingWebhookConfiguration hook has no caBundle")
	})
}

func TestTheOldCertificateIsServedUntilTheHooksTrustTheNew(t *testing.T) {
	inCluster(t, func(_ *testing.T, c cluster) {
		keepers := c.start(2, selfManaged)
		c.refuse("update", "validatingwebhookconfigurations")
		c.deleteSecret()
		c.mustFailNoCall(time.Minute, keepers)
	})
}

func TestAReplicaStaysReadyWhileTheAPIServerIsAway(t *testing.T) {
	inCluster(t, func(_ *testing.T, c cluster) {
		keepers := c.start(1, selfManaged)
		bundles := c.bundles()
		c.refuse("*", "*")
		advance(time.Minute)
		c.mustAccept(bundles, keepers)
	})
}

func TestAGivenSecretIsAwaitedFollowedAndNeverWritten(t *testing.T) {
	inCluster(t, func(t *testing.T, c cluster) {
		c.refuse("update", "secrets")
		c.refuse("patch", "secrets")
		keepers := c.start(2, external)
		_, err := keepers[0].GetCertificate(nil)
		mustMention(t, err, `"hook-tls" not found`)
		mustMention(t, keepers[0].Ready(), "system/hook-tls")

		c.putSecret(secretFor(host, day, day))
		advance(2 * time.Second)
		c.deleteSecret()
		c.mustFailNoCall(10*time.Second, keepers)

		c.putSecret(secretFor(host, 5*day, 5*day))
		c.mustFailNoCall(10*time.Second, keepers)
		if time.Until(keepers[0].Expiry()) < 4*day {
			t.Error("the renewed certificate is not served")
		}
	})
}

func TestAGivenSecretThatCannotWorkIsExplained(t *testing.T) {
	for explanation, spoil := range map[string]func(map[string][]byte){
		"has no caBundle":                       func(data map[string][]byte) { delete(data, "ca.crt") },
		"ca.crt: data does not contain":         func(data map[string][]byte) { data["ca.crt"] = []byte("?") },
		"are not a PEM certificate and its key": func(data map[string][]byte) { data["tls.key"] = secretFor(host, day, day)["tls.key"] },
		"unknown authority":                     func(data map[string][]byte) { data["ca.crt"] = secretFor(host, day, day)["ca.crt"] },
	} {
		inCluster(t, func(t *testing.T, c cluster) {
			data := secretFor(host, day, day)
			spoil(data)
			c.putSecret(data)
			mustMention(t, c.start(1, external)[0].Ready(), explanation)
		})
	}
}

func TestCertManagerKeepsTheBundlesThatItInjects(t *testing.T) {
	inCluster(t, func(t *testing.T, c cluster) {
		injected := map[string]string{"cert-manager.io/inject-ca-from": "system/hook"}
		first, second := secretFor(host, day, day), secretFor(host, day, day)
		c.putSecret(first)
		c.applyHooks(first["ca.crt"], injected)
		keepers := c.start(1, external)

		c.putSecret(second)
		c.mustFailNoCall(10*time.Second, keepers)
		if !bytes.Equal(c.bundles()[0], first["ca.crt"]) {
			t.Error("the bundle was changed")
		}

		c.applyHooks(second["ca.crt"], injected)
		advance(2 * time.Second)
		c.mustAccept(c.bundles(), keepers)
	})
}
