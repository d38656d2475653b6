package platform

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"github.com/foyer/foyer/internal/keyerr"
)

const newKeyHint = "make one with 'openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out FILE'"

// signingKeys are the platform's own keys, for signed credentials.
type signingKeys struct {
	signer jose.Signer // nil when there are no keys
	public jose.JSONWebKeySet
}

func loadSigningKeys(files []Path, errs *keyerr.List) signingKeys {
	var keys signingKeys
	for i, file := range files {
		at := keyerr.At("signing_keys").Index(i)
		text, err := readText(file)
		if err != nil {
			errs.Add(at, "%v\n%s", err, newKeyHint)
			continue
		}
		key, err := parseKey(text)
		if err != nil {
			errs.Add(at, "%s: %v\n%s", file, err, newKeyHint)
			continue
		}
		if len(keys.public.Key(key.KeyID)) == 0 {
			keys.public.Keys = append(keys.public.Keys, key.Public())
		}
		if i > 0 {
			continue
		}
		if key.IsPublic() {
			errs.Add(at, "%s holds a public key, but the first key signs\nput a private key first", file)
			continue
		}
		signing := jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}
		if keys.signer, err = jose.NewSigner(signing, new(jose.SignerOptions).WithType("at+jwt")); err != nil {
			errs.Add(at, "%s: %v", file, err)
		}
	}
	return keys
}

// parseKey reads the first key in PEM text. The key's id is its thumbprint, so
// that every replica gives it the same one.
func parseKey(text string) (jose.JSONWebKey, error) {
	block, rest := pem.Decode([]byte(text))
	for block != nil && !strings.HasSuffix(block.Type, " KEY") {
		block, rest = pem.Decode(rest)
	}
	key := jose.JSONWebKey{Use: "sig"}
	var err error
	switch {
	case block == nil:
		return key, errors.New("no PEM key found")
	case block.Type == "PRIVATE KEY":
		key.Key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		key.Key, err = x509.ParseECPrivateKey(block.Bytes)
	case block.Type == "RSA PRIVATE KEY":
		key.Key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "PUBLIC KEY":
		key.Key, err = x509.ParsePKIXPublicKey(block.Bytes)
	default:
		return key, errors.New("the key is encrypted, or in a format other than PKCS #8, PKCS #1 and SEC 1")
	}
	if err != nil {
		return key, errors.New("the key is encrypted or damaged")
	}
	public := key.Public()
	if key.Algorithm = string(algorithmFor(public.Key)); key.Algorithm == "" {
		return key, errors.New("the key is not P-256, P-384, P-521, Ed25519 or RSA of 2048 bits or more")
	}
	thumbprint, err := public.Thumbprint(crypto.SHA256)
	key.KeyID = base64.RawURLEncoding.EncodeToString(thumbprint)
	return key, err
}

// algorithmFor returns "" for a key that is unfit to sign.
func algorithmFor(public crypto.PublicKey) jose.SignatureAlgorithm {
	switch k := public.(type) {
	case ed25519.PublicKey:
		return jose.EdDSA
	case *rsa.PublicKey:
		if k.N.BitLen() >= 2048 {
			return jose.RS256
		}
	case *ecdsa.PublicKey:
		switch k.Curve {
		case elliptic.P256():
			return jose.ES256
		case elliptic.P384():
			return jose.ES384
		case elliptic.P521():
			return jose.ES512
		}
	}
	return ""
}
