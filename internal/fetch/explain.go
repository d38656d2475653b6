package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
)

// explain rewords a transport error so that it tells the kinds of failure
// apart and says what to try. The result wraps the cause.
func explain(u *url.URL, err error) error {
	if wrapped := (*url.Error)(nil); errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	var (
		cert    *tls.CertificateVerificationError
		dns     *net.DNSError
		op      *net.OpError
		timeout net.Error
	)
	switch where := shown(u); {
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("%s: %w", where, err)
	case errors.As(err, &cert) && len(cert.UnverifiedCertificates) > 0:
		return fmt.Errorf("%s: the TLS certificate, issued by %q, is not trusted: %w\nfoyer trusts %s; to add a private CA, name its PEM file in %s",
			where, cert.UnverifiedCertificates[0].Issuer.String(), cert.Err, trustSource(), CAVariable)
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return fmt.Errorf("%s: the server does not speak TLS: %w\ncheck the scheme and the port", where, err)
	case errors.As(err, &op) && op.Op == "proxyconnect":
		return fmt.Errorf("%s: cannot reach the proxy: %w\ncheck HTTPS_PROXY and NO_PROXY", where, op.Err)
	case errors.As(err, &dns):
		return fmt.Errorf("%s: cannot find the host: %w\ncheck the spelling, and your network or VPN", where, dns)
	case errors.As(err, &timeout) && timeout.Timeout():
		return fmt.Errorf("%s: timed out: %w\ncheck your network, VPN or proxy, and try again", where, err)
	case errors.As(err, &op) && op.Op == "dial":
		cause := op.Err
		if call, ok := errors.AsType[*os.SyscallError](cause); ok {
			cause = call.Err // the call's name would repeat "connect"
		}
		return fmt.Errorf("%s: cannot connect: %w\ncheck the address, and your network or VPN", where, cause)
	default:
		return fmt.Errorf("%s: %w", where, err)
	}
}
