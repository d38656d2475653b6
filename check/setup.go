package check

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/internal/fetch"
)

// maxIssuers is how many of a platform's authorization servers are read.
const maxIssuers = 3

// parse reads a body with one of package asp's functions.
func parse[T any](r *reply, f func([]byte) (*T, []*asp.FieldError, error)) (*T, []*asp.FieldError, error) {
	if tangled(trimBOM(r.Body)) {
		return nil, nil, errTangled
	}
	return f(r.Body)
}

// checkSetup follows the setup protocol from the service document to where a
// sign-in would begin.
func (c *checker) checkSetup(r *reply) {
	at := c.at(familySetup, r.asked)
	if !at.observed(r) || !at.expect("door.status", r.ok(), "200 without credentials (rule D1)", r.String()) || !at.whole(r) {
		return
	}
	at.expect("door.media-type", r.MediaType() == doors.TypeJSON, doors.TypeJSON, shown(r.Header, "Content-Type"))
	service, warnings, err := parse(r, asp.ParseService)
	at.spelling(warnings)
	if !at.valid("setup.service", err) {
		return
	}
	var bad []error
	for _, uri := range service.LoopbackRedirectURIs {
		_, err := asp.ParseRedirectURI(uri)
		bad = append(bad, err)
	}
	at.valid("setup.redirect-uri", errors.Join(bad...))
	if url := c.local(service.Platform.Documentation); url != "" && at.admissible(url) {
		c.tasks.Go(func() { c.checkLink(mention{url: url, by: c.door(asp.ServicePath)}) })
	}
	if url := c.local(service.Profiles); at.admissible(url) {
		c.checkProfiles(url)
	}
	if url := c.local(service.Authorization); at.admissible(url) {
		c.checkMetadata(url, service)
	}
}

func (s subject) spelling(warnings []*asp.FieldError) {
	faults := map[string]error{}
	for _, w := range warnings {
		faults[w.Rule] = w
	}
	s.valid("setup.camel-case", faults["W1"])
	s.valid("setup.version", faults["W4"])
}

func (c *checker) checkProfiles(url string) {
	at := c.at(familySetup, url)
	at.try(request{url: url, header: accept(doors.TypeJSON)}, func(r *reply) {
		r.Body = nil // it may hold somebody's profiles
		if at.expect("setup.profiles", r.Status == http.StatusUnauthorized, "401 without a token", r.String()) {
			bearer := strings.Contains(strings.ToLower(joined(r.Header, "WWW-Authenticate")), "bearer")
			at.expect("setup.challenge", bearer, "WWW-Authenticate: Bearer", shown(r.Header, "WWW-Authenticate"))
		}
	})
}

func (c *checker) checkMetadata(url string, service *asp.Service) {
	at, r := c.at(familySetup, url), c.getJSON(url)
	if !at.observed(r) || !at.expect("setup.metadata", r.ok(), "200 without credentials", r.String()) || !at.whole(r) {
		return
	}
	m, warnings, err := parse(r, asp.ParseResourceMetadata)
	at.spelling(warnings)
	if !at.valid("setup.metadata", err) {
		return
	}
	if origin := originOf(c.local(m.Resource)); strings.HasPrefix(origin, "http") {
		at.expect("setup.resource", origin == c.origin || origin == originOf(service.Profiles), "a resource on "+c.origin+" or on the profiles' origin", m.Resource)
	}
	for _, issuer := range m.AuthorizationServers[:min(len(m.AuthorizationServers), maxIssuers)] {
		if at.admissible(issuer) {
			c.tasks.Go(func() { c.checkIssuer(issuer, m, service) })
		}
	}
}

func (c *checker) checkIssuer(issuer string, resource *asp.ResourceMetadata, service *asp.Service) {
	at := c.at(familySetup, issuer)
	// Entra's second version fails a request that has both a scope and a resource.
	if strings.HasSuffix(strings.TrimSuffix(issuer, "/"), "/v2.0") {
		at.expect("setup.resource-parameter", resource.ResourceIndicator() == "", "no resource parameter for a Microsoft Entra issuer", "clients will send resource="+resource.ResourceIndicator())
	}
	var last *reply
	m, err := fetch.FindIssuer(issuer, func(url string) (*fetch.Response, error) {
		last = c.getJSON(url)
		return &last.Response, last.err
	})
	if mismatch, ok := errors.AsType[*fetch.IssuerMismatchError](err); ok {
		_, advice, _ := strings.Cut(mismatch.Error(), "\n")
		at.fault("setup.issuer-mismatch", fmt.Sprintf("the issuer %q", mismatch.Want), fmt.Sprintf("%q at %s; %s", mismatch.Got, mismatch.URL, advice))
		return
	}
	if last != nil && !at.observed(last) || !at.valid("setup.issuer", err) {
		return
	}
	device := m.DeviceAuthorizationEndpoint != ""
	at.expect("setup.endpoints", doors.IsURL(m.AuthorizationEndpoint) && doors.IsURL(m.TokenEndpoint), ruleByID("setup.endpoints").Holds,
		fmt.Sprintf("authorization_endpoint %q and token_endpoint %q", m.AuthorizationEndpoint, m.TokenEndpoint))
	if at.expect("setup.pkce-unstated", m.CodeChallengeMethods != nil, "code_challenge_methods_supported", "no such member") {
		at.expect("setup.pkce", slices.Contains(m.CodeChallengeMethods, "S256"), "S256 (rule A2)", fmt.Sprintf("%q", m.CodeChallengeMethods))
	}
	if m.RegistrationEndpoint == "" && at.expect("setup.client", resource.ClientID != "", "a client_id, or a registration_endpoint", "neither") {
		at.expect("setup.client", len(service.LoopbackRedirectURIs) > 0 || device, "loopback_redirect_uris, a registration_endpoint or the device grant (rule A8)", "none of them")
	}
}
