package platform

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	maxTokenSize = 32 << 10
	maxCallers   = 16384
	// clockSkew is how far the provider's clock may run ahead. Expiry gets no
	// such allowance.
	clockSkew = time.Minute
)

// Why a token is refused. These texts go into a WWW-Authenticate header.
var (
	errMalformed = errors.New("the token is not a JWT signed with a public-key algorithm")
	errSignature = errors.New("the token is not signed by a known key")
	errIssuer    = errors.New("the token is from another issuer")
	errAudience  = errors.New("the token is for another audience")
	errNoExpiry  = errors.New("the token has no expiry")
	errExpired   = errors.New("the token has expired")
	errEarly     = errors.New("the token is not valid yet")
	errBound     = errors.New("the token is bound to a key, so it is not a bearer token")
	errInactive  = errors.New("the identity provider does not know the token as an active access token")
	errNoSignIn  = errors.New("this platform has no sign-in")
)

// A resource is a group of routes that share an audience.
type resource struct {
	path, audience string
	scopes         []string
	// takesSigned is false where credentials are issued, so that a signed one
	// cannot renew itself.
	takesSigned bool
}

// A caller is the owner of a verified token.
type caller struct {
	claims  Claims
	subject string // may be empty
	// limitKey is who the rate limit counts against.
	limitKey string
	// thumbprint is that of the provider's key, if one signed the token.
	thumbprint string
	// The positions of what the caller is entitled to.
	profiles, rooms, agents []int
}

type tokenKey struct {
	digest   [sha256.Size]byte
	resource *resource
}

func (p *Platform) newCaller(claims Claims) *caller {
	return &caller{
		claims:   claims,
		subject:  claims.text("sub"),
		limitKey: cmp.Or(claims.text("sub"), claims.text("client_id"), claims.text("azp")),
		profiles: p.profileRules.admitting(claims),
		rooms:    p.roomRules.admitting(claims),
		agents:   p.agentRules.admitting(claims),
	}
}

// handle is the name that a person knows themselves by.
func (c *caller) handle() string {
	return cmp.Or(c.claims.text("preferred_username"), c.claims.text("username"), c.claims.text("email"), c.claims.text("upn"), c.subject)
}

func bearerToken(r *http.Request) string {
	values := r.Header["Authorization"]
	if len(values) != 1 {
		return ""
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// admit identifies the caller and counts the request against them. A caller
// over the limit is returned along with the refusal.
func (p *Platform) admit(r *http.Request, res *resource) (*caller, *refusal) {
	who, refused := p.authenticate(r, res)
	if refused != nil {
		return nil, refused
	}
	if wait, ok := p.opts.Limiter.AllowKey(who.limitKey); !ok {
		return who, tooMany(wait)
	}
	return who, nil
}

// authenticate identifies the caller. A failure counts against the address.
func (p *Platform) authenticate(r *http.Request, res *resource) (*caller, *refusal) {
	who, err := p.identify(r, res)
	if err == nil {
		return who, nil
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		return nil, refused
	}
	if errors.Is(err, errUnavailable) {
		return nil, &refusal{status: http.StatusServiceUnavailable, code: "temporarily_unavailable", detail: errUnavailable.Error(), wait: fetchEvery}
	}
	if wait, ok := p.opts.Limiter.Allow(r); !ok {
		return nil, tooMany(wait)
	}
	refused := &refusal{status: http.StatusUnauthorized, code: "invalid_token", detail: err.Error()}
	var params []string
	if r.Header["Authorization"] == nil {
		refused.code, refused.detail = "unauthorized", "sign in first, and send the access token as a bearer token"
	} else {
		params = append(params, fmt.Sprintf("error=%q, error_description=%q", refused.code, refused.detail))
	}
	if p.signIn != nil {
		params = slices.Insert(params, 0, fmt.Sprintf("resource_metadata=%q", p.origin+metadataPath+res.path))
	}
	refused.challenge = "Bearer " + strings.Join(params, ", ")
	return nil, refused
}

func (p *Platform) identify(r *http.Request, res *resource) (*caller, error) {
	if p.signIn == nil {
		return nil, errNoSignIn
	}
	token := bearerToken(r)
	if token == "" || len(token) > maxTokenSize {
		return nil, errMalformed
	}
	ctx, now := r.Context(), time.Now()
	key := tokenKey{sha256.Sum256([]byte(token)), res}
	if who, ok := p.callers.get(key, now); ok {
		if who.thumbprint == "" || p.issuer.currentKeys(ctx, now, p.signIn.KeyRefresh).holds(who.thumbprint) {
			return who, nil
		}
	}
	var who *caller
	var until time.Time
	jws, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
	})
	switch {
	case err == nil:
		who, until, err = p.verifyJWT(ctx, jws, res, now)
	case p.signIn.Introspection != nil:
		who, until, err = p.introspect(r, token, res, now)
	default:
		err = errMalformed
	}
	if err != nil {
		return nil, err
	}
	p.callers.put(key, who, until)
	return who, nil
}

// verifyJWT reads the claims before the signature, so that a token which is
// no good anyway costs the provider nothing.
func (p *Platform) verifyJWT(ctx context.Context, jws *jose.JSONWebSignature, res *resource, now time.Time) (*caller, time.Time, error) {
	claims, err := ParseClaims(jws.UnsafePayloadWithoutVerification())
	if err != nil {
		return nil, time.Time{}, errMalformed
	}
	own := p.keys.public.Key(jws.Signatures[0].Header.KeyID)
	issuer, audiences := p.signIn.Issuer, []string{res.audience}
	signed := res.takesSigned && claims.text("iss") == p.origin && (len(own) > 0 || issuer != p.origin)
	if signed {
		issuer, audiences = p.origin, p.signedAudiences()
	}
	if claims.text("iss") != issuer {
		return nil, time.Time{}, errIssuer
	}
	expiry, err := checkClaims(claims, audiences, now)
	if err != nil {
		return nil, time.Time{}, err
	}
	thumbprint := ""
	if !signed {
		thumbprint, err = p.issuer.verify(ctx, jws, p.issuer.currentKeys(ctx, now, p.signIn.KeyRefresh))
	} else if len(own) == 0 || !signedBy(jws, own[0]) {
		err = errSignature
	}
	if err != nil {
		return nil, time.Time{}, err
	}
	who := p.newCaller(claims)
	who.thumbprint = thumbprint
	return who, expiry, nil
}

// checkClaims returns the expiry of a token that is good now for one of the audiences.
func checkClaims(claims Claims, audiences []string, now time.Time) (time.Time, error) {
	expiry, expires := claims.time("exp")
	notBefore, _ := claims.time("nbf")
	switch {
	case !slices.ContainsFunc(claims.values("aud"), func(aud string) bool { return slices.Contains(audiences, aud) }):
		return expiry, errAudience
	case !expires:
		return expiry, errNoExpiry
	case !now.Before(expiry):
		return expiry, errExpired
	case notBefore.After(now.Add(clockSkew)):
		return expiry, errEarly
	case claims["cnf"] != nil:
		return expiry, errBound
	}
	return expiry, nil
}
