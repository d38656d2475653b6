package fetch

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// IssuerMetadata is an authorization server's description of itself (RFC 8414).
type IssuerMetadata struct {
	Issuer                      string   `json:"issuer"`
	AuthorizationEndpoint       string   `json:"authorization_endpoint,omitempty"`
	TokenEndpoint               string   `json:"token_endpoint,omitempty"`
	DeviceAuthorizationEndpoint string   `json:"device_authorization_endpoint,omitempty"`
	RegistrationEndpoint        string   `json:"registration_endpoint,omitempty"`
	RevocationEndpoint          string   `json:"revocation_endpoint,omitempty"`
	IntrospectionEndpoint       string   `json:"introspection_endpoint,omitempty"`
	JWKSURI                     string   `json:"jwks_uri,omitempty"`
	ScopesSupported             []string `json:"scopes_supported,omitempty"`
	GrantTypesSupported         []string `json:"grant_types_supported,omitempty"`
	CodeChallengeMethods        []string `json:"code_challenge_methods_supported,omitempty"`
	// IssParameter promises an "iss" parameter on every callback (RFC 9207).
	IssParameter bool `json:"authorization_response_iss_parameter_supported,omitempty"`
}

// An IssuerMismatchError means that metadata was found, but for another issuer.
type IssuerMismatchError struct {
	URL, Want, Got string
}

func (e *IssuerMismatchError) Error() string {
	fix := "the platform must publish the issuer exactly as its identity provider spells it"
	if strings.Contains(e.Got, "{tenantid}") {
		fix = "the platform must publish its Entra tenant's own issuer, not a shared one"
	}
	return fmt.Sprintf("%s is for the issuer %q, not %q\n%s", e.URL, e.Got, e.Want, fix)
}

// IssuerURLs returns where an issuer's metadata may be, in the order to try:
// RFC 8414's inserted form, then OpenID's inserted and appended forms.
func IssuerURLs(issuer string) ([]string, error) {
	u, err := url.Parse(issuer)
	if err != nil || u.Host == "" {
		return nil, fmt.Errorf("the issuer %q is not a URL", issuer)
	}
	root, path := u.Scheme+"://"+u.Host, strings.TrimSuffix(u.EscapedPath(), "/")
	return slices.Compact([]string{
		root + "/.well-known/oauth-authorization-server" + path,
		root + "/.well-known/openid-configuration" + path,
		root + path + "/.well-known/openid-configuration",
	}), nil
}

// Issuer finds an authorization server's metadata.
func (c *Client) Issuer(ctx context.Context, issuer string) (*IssuerMetadata, error) {
	return FindIssuer(issuer, func(url string) (*Response, error) { return c.Get(ctx, url, "") })
}

// FindIssuer is like [Client.Issuer] but makes its requests with get.
func FindIssuer(issuer string, get func(url string) (*Response, error)) (*IssuerMetadata, error) {
	urls, err := IssuerURLs(issuer)
	if err != nil {
		return nil, err
	}
	failure := fmt.Errorf("the identity provider %s publishes no metadata\ntried %s", issuer, strings.Join(urls, ", "))
	for _, u := range urls {
		resp, err := get(u)
		if err != nil {
			return nil, err
		}
		m := new(IssuerMetadata)
		switch {
		case resp.Status >= http.StatusInternalServerError:
			failure = resp.StatusError()
		case resp.Status != http.StatusOK, json.Unmarshal(resp.Body, m) != nil, m.Issuer == "":
		case m.Issuer != issuer:
			failure = &IssuerMismatchError{URL: u, Want: issuer, Got: m.Issuer}
		default:
			return m, nil
		}
	}
	return nil, failure
}
