package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	lifetime    = 365 * 24 * time.Hour
	renewBefore = 90 * 24 * time.Hour
	// clockSkew backdates certificates, for API servers whose clocks run behind ours.
	clockSkew = time.Hour

	authorityKey = "ca.crt"
)

// credential is the content of a TLS Secret.
type credential struct {
	pair          tls.Certificate
	intermediates []*x509.Certificate
	authorities   []*x509.Certificate // none if the Secret has no ca.crt
}

func parseCredential(data map[string][]byte) (*credential, error) {
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		// The library's text can quote from the key.
		return nil, errors.New("tls.crt and tls.key are not a PEM certificate and its key")
	}
	chain, err := cert.ParseCertsPEM(data[corev1.TLSCertKey])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", corev1.TLSCertKey, err)
	}
	parsed := &credential{pair: pair, intermediates: chain[1:]}
	if len(data[authorityKey]) > 0 {
		if parsed.authorities, err = cert.ParseCertsPEM(data[authorityKey]); err != nil {
			return nil, fmt.Errorf("%s: %w", authorityKey, err)
		}
	}
	return parsed, nil
}

func (c *credential) same(other *credential) bool {
	return other != nil && c.pair.Leaf.Equal(other.pair.Leaf)
}

// verify checks the certificate as an API server that trusts roots would at the given time.
func (c *credential) verify(host string, roots []*x509.Certificate, at time.Time) error {
	_, err := c.pair.Leaf.Verify(x509.VerifyOptions{
		DNSName: host, Roots: pool(roots), Intermediates: pool(c.intermediates), CurrentTime: at,
	})
	return err
}

// lasts reports whether the certificate is good now and not yet due for renewal.
func (c *credential) lasts(host string) bool {
	now := time.Now()
	return c.verify(host, c.authorities, now) == nil && c.verify(host, c.authorities, now.Add(renewBefore)) == nil
}

func pool(certificates []*x509.Certificate) *x509.CertPool {
	set := x509.NewCertPool()
	for _, certificate := range certificates {
		set.AddCert(certificate)
	}
	return set
}

// issue makes a Secret's data: a new authority and the one certificate that it will ever sign,
// since its key is not kept.
func issue(host string) (map[string][]byte, error) {
	signer, signerErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(signerErr, keyErr); err != nil {
		return nil, err
	}
	now := time.Now()
	authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "pulwark-ca", NotBefore: now.Add(-clockSkew)}, signer)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "pulwark"},
		DNSNames:    []string{host},
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    now.Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, authority, key.Public(), signer)
	if err != nil {
		return nil, err
	}
	authorityPEM, authorityErr := cert.EncodeCertificates(authority)
	leafPEM, leafErr := cert.EncodeCertificates(&x509.Certificate{Raw: leaf})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	data := map[string][]byte{authorityKey: authorityPEM, corev1.TLSCertKey: leafPEM, corev1.TLSPrivateKeyKey: keyPEM}
	return data, errors.Join(authorityErr, leafErr, keyErr)
}
