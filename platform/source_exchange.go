package platform

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/fetch"
	"github.com/foyer/foyer/internal/keyerr"
)

// Exchange trades the person's token for another at the identity provider (RFC 8693).
type Exchange struct {
	Client     `yaml:",inline"`
	Audience   string            `yaml:"audience" jsonschema:"The audience to ask for."`
	Resource   string            `yaml:"resource" jsonschema:"The resource to ask for."`
	Scopes     []string          `yaml:"scopes" jsonschema:"The scopes to ask for."`
	Parameters map[string]string `yaml:"parameters" jsonschema:"Further parameters, such as Dex's connector_id."`
}

func (*Exchange) kind() string { return "exchange" }

func (e *Exchange) validate(at keyerr.Path, c *checker) {
	e.Client.validate(at, c)
	if e.Audience == "" && e.Resource == "" && len(e.Scopes) == 0 {
		c.errs.Add(at, "needs audience, resource or scopes, or the new token could do all that the person's own can")
	}
	for _, name := range slices.Sorted(maps.Keys(e.Parameters)) {
		if name == "grant_type" || name == "subject_token" || name == "client_secret" {
			c.errs.Add(at.Key("parameters", name), "cannot be set here")
		}
	}
}

func (e *Exchange) issue(ctx context.Context, req *request) (asp.Credential, error) {
	const accessToken = "urn:ietf:params:oauth:token-type:access_token"
	form := url.Values{
		"grant_type":           {"urn:ietf:params:oauth:grant-type:token-exchange"},
		"subject_token":        {req.token},
		"subject_token_type":   {accessToken},
		"requested_token_type": {accessToken},
		"audience":             {e.Audience},
		"resource":             {e.Resource},
		"scope":                {strings.Join(e.Scopes, " ")},
	}
	for name, value := range e.Parameters {
		form.Set(name, value)
	}
	maps.DeleteFunc(form, func(_ string, values []string) bool { return values[0] == "" })
	resp, err := e.post(ctx, req.p, func(m *fetch.IssuerMetadata) string { return m.TokenEndpoint }, form)
	if err != nil {
		return asp.Credential{}, err
	}
	if resp.Status != http.StatusOK {
		if code := oauthError(resp); code != "" {
			return asp.Credential{}, fmt.Errorf("%w: %s", resp.StatusError(), code)
		}
		return asp.Credential{}, resp.StatusError()
	}
	var reply struct {
		AccessToken string      `json:"access_token"`
		ExpiresIn   json.Number `json:"expires_in"`
	}
	if json.Unmarshal(resp.Body, &reply) != nil || reply.AccessToken == "" {
		return asp.Credential{}, fmt.Errorf("%s answered with no access_token", resp.URL)
	}
	seconds, _ := reply.ExpiresIn.Int64() // absent: no known expiry
	return asp.Credential{Value: reply.AccessToken, ExpiresAt: after(time.Duration(seconds) * time.Second)}, nil
}
