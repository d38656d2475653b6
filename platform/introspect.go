package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/fetch"
)

// introspect asks the identity provider about an opaque token. Anyone can make
// one up, so each question counts against the address that caused it.
func (p *Platform) introspect(r *http.Request, token string, res *resource, now time.Time) (*caller, time.Time, error) {
	if wait, ok := p.opts.Limiter.Allow(r); !ok {
		return nil, time.Time{}, tooMany(wait)
	}
	cfg := p.signIn.Introspection
	claims, err := p.askAbout(r.Context(), cfg, token)
	p.opts.OnProvider("introspection", err == nil)
	if err != nil {
		p.opts.Logger.Error("cannot introspect a token", "issuer", p.signIn.Issuer, "error", err.Error())
		return nil, time.Time{}, errUnavailable
	}
	if claims["active"] != true || isOtherToken(claims) {
		return nil, time.Time{}, errInactive
	}
	if iss := claims.text("iss"); iss != "" && iss != p.signIn.Issuer {
		return nil, time.Time{}, errIssuer
	}
	until, err := checkClaims(claims, []string{res.audience}, now)
	if err != nil {
		return nil, time.Time{}, err
	}
	if limit := now.Add(cmp.Or(cfg.Cache, 30*time.Second)); limit.Before(until) {
		until = limit
	}
	return p.newCaller(claims), until, nil
}

// isOtherToken recognises a refresh or ID token, which is active too.
func isOtherToken(claims Claims) bool {
	for _, name := range []string{"token_use", "token_type", "typ"} {
		switch strings.ToLower(claims.text(name)) {
		case "refresh_token", "refresh", "offline", "id_token", "id":
			return true
		}
	}
	return false
}

func (p *Platform) askAbout(ctx context.Context, cfg *Introspection, token string) (Claims, error) {
	resp, err := cfg.post(ctx, p, func(m *fetch.IssuerMetadata) string { return m.IntrospectionEndpoint },
		url.Values{"token": {token}, "token_type_hint": {"access_token"}})
	if err != nil {
		return nil, err
	}
	// Some providers answer a token of a kind that they do not issue with an error.
	if resp.Status == http.StatusBadRequest && oauthError(resp) == "unsupported_token_type" {
		return Claims{}, nil
	}
	if resp.Status != http.StatusOK {
		return nil, resp.StatusError()
	}
	claims, err := ParseClaims(resp.Body)
	if err != nil {
		return nil, fmt.Errorf("%s did not answer with a JSON object", resp.URL)
	}
	return claims, nil
}

// post sends a form to the identity provider as the platform's own client.
func (cl *Client) post(ctx context.Context, p *Platform, endpoint func(*fetch.IssuerMetadata) string, form url.Values) (*fetch.Response, error) {
	secret, err := cl.ClientSecret.read(p)
	if err != nil {
		return nil, err
	}
	target := cl.URL
	if target == "" {
		m, err := p.issuer.endpoints()
		if err != nil {
			return nil, err
		}
		if target = endpoint(m); target == "" {
			return nil, errors.New("the provider's metadata names no such endpoint\nset url beside client_id")
		}
	}
	return p.client.PostFormAs(ctx, target, cl.ClientID, secret, form)
}

// oauthError returns the response's error code if it is a standard one. Any
// other text might echo a secret.
func oauthError(resp *fetch.Response) string {
	body, _ := ParseClaims(resp.Body)
	switch code := body.text("error"); code {
	case "invalid_request", "invalid_client", "invalid_grant", "invalid_scope", "invalid_target",
		"unauthorized_client", "unsupported_grant_type", "unsupported_token_type", "access_denied":
		return code
	}
	return ""
}
