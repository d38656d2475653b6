package fetch

import (
	"crypto/x509"
	"fmt"
	"os"
)

// CAVariable names a PEM file of authorities to trust besides the system's.
const CAVariable = "FOYER_CA_FILE"

// caVariables also lists the variables that company laptops already set for
// other programs.
func caVariables() []string { return []string{CAVariable, "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"} }

// Variables returns the environment variables that decide how a request leaves
// the machine.
func Variables() []string {
	return append(caVariables(), "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy")
}

// roots returns the system's roots plus the extra ones, or nil for the system's
// alone. Only foyer's own variable must be usable: the others may be stale.
func roots() (*x509.CertPool, error) {
	var pool *x509.CertPool
	for _, name := range caVariables() {
		path := os.Getenv(name)
		if path == "" {
			continue
		}
		if pool == nil {
			var err error
			if pool, err = x509.SystemCertPool(); err != nil {
				return nil, err
			}
		}
		pem, err := os.ReadFile(path)
		if err == nil && !pool.AppendCertsFromPEM(pem) {
			err = fmt.Errorf("%s holds no PEM certificate", path)
		}
		if err != nil && name == CAVariable {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return pool, nil
}

func trustSource() string {
	source := "the system's roots"
	for _, name := range caVariables() {
		if path := os.Getenv(name); path != "" {
			source += fmt.Sprintf(" and %s (%s)", path, name)
		}
	}
	return source
}
