package switcher

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/fetch"
	"github.com/foyer/foyer/internal/plain"
)

// credentials fetches the platform's values for some of c's variables (P9). A
// variable that is missing from the result is the person's own.
func (s *Switcher) credentials(ctx context.Context, c *Choice, variables []string) (map[string]*asp.Credential, error) {
	found := map[string]*asp.Credential{}
	if c.Credential == "" || len(variables) == 0 {
		return found, nil
	}
	answers, statuses := make([]*asp.Credential, len(variables)), make([]int, len(variables))
	var group errgroup.Group
	group.SetLimit(16)
	for i, variable := range variables {
		group.Go(func() (err error) {
			answers[i], statuses[i], err = s.credential(ctx, c, variable)
			return err
		})
	}
	err := group.Wait()
	if slices.ContainsFunc(statuses, func(status int) bool {
		return status == http.StatusForbidden || status == http.StatusNotFound || status == http.StatusGone
	}) {
		// This is also how a platform answers for a profile that is gone.
		if _, gone := s.refetch(ctx, c); gone != nil {
			return nil, gone
		}
	}
	if err != nil {
		return nil, err
	}
	first := c.Variables()[0]
	for i, variable := range variables {
		if answers[i] != nil && (answers[i].Env == "" || answers[i].Env == variable) {
			found[variable] = answers[i]
		}
	}
	// A platform that ignores env_var answers for the first variable every time.
	// That value must not go where the others do.
	unlabelled := func(variable string) bool {
		return variable != first && found[variable] != nil && found[variable].Env == ""
	}
	if !slices.ContainsFunc(variables, unlabelled) {
		return found, nil
	}
	firsts := found[first]
	if !slices.Contains(variables, first) {
		if firsts, _, err = s.credential(ctx, c, first); err != nil {
			return nil, err
		}
	}
	for _, variable := range variables {
		if unlabelled(variable) && firsts != nil && found[variable].Value == firsts.Value {
			delete(found, variable)
		}
	}
	return found, nil
}

// credential asks for one variable. The result is nil if the platform has none.
func (s *Switcher) credential(ctx context.Context, c *Choice, variable string) (_ *asp.Credential, status int, _ error) {
	body, err := json.Marshal(asp.CredentialRequest{EnvVar: variable})
	if err != nil {
		return nil, 0, err
	}
	u, err := url.Parse(c.Credential)
	if err != nil {
		return nil, 0, err
	}
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&env_var="+variable, "&")
	var sent string
	resp, err := s.signedIn(ctx, c.Account, func(token string) (*fetch.Response, error) {
		sent = token
		resp, err := s.client.PostJSON(ctx, c.Credential, token, body)
		if err != nil || resp.Status != http.StatusNotFound && resp.Status != http.StatusMethodNotAllowed {
			return resp, err
		}
		again, err := s.client.Get(ctx, u.String(), token)
		if err == nil && again.Status == http.StatusMethodNotAllowed {
			return resp, nil
		}
		return again, err
	})
	switch {
	case err != nil:
		return nil, 0, err
	case resp.Status == http.StatusNoContent, resp.Status == http.StatusNotFound:
		return nil, resp.Status, nil
	case resp.Status/100 != 2:
		return nil, resp.Status, fmt.Errorf("cannot get %s: %w", variable, serverFailure(resp, sent))
	}
	credential, err := asp.ParseCredential(resp.Body)
	return credential, resp.Status, s.judge(resp, nil, err)
}

// unconsented returns the hosts to which the person's own variables would go
// without their having agreed.
func (c *Choice) unconsented(variables []string) []consent {
	var missing []consent
	destinations := c.destinations()
	for _, variable := range variables {
		for _, host := range destinations[variable] {
			if wanted := (consent{variable, host}); !slices.Contains(c.Account.Consents, wanted) {
				missing = append(missing, wanted)
			}
		}
	}
	return missing
}

// askConsent asks before the person's own variables may go to the profile's hosts.
func (s *Switcher) askConsent(c *Choice, variables []string) error {
	missing := c.unconsented(variables)
	if len(missing) == 0 {
		return nil
	}
	var question strings.Builder
	fmt.Fprintf(&question, "the profile %s takes values from your own environment, not from the platform\n", plain.Line(c.Name))
	for _, m := range missing {
		fmt.Fprintf(&question, "%s would be sent to %s\n", m.Variable, m.Host)
	}
	if err := s.ui.Confirm(question.String() + "allow that?"); err != nil {
		return err
	}
	return s.updateAccount(c.Account, func(a *Account) { a.Consents = append(a.Consents, missing...) })
}
