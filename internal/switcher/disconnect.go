package switcher

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Disconnect undoes, revokes and forgets the accounts at origin, or all of them
// when it is empty. A non-empty as picks one of an origin's accounts.
func (s *Switcher) Disconnect(ctx context.Context, origin, as string) ([]*Account, error) {
	leaving := func(r ref) bool { return (origin == "" || r.Origin == origin) && (as == "" || r.As == as) }
	in, err := s.readApplied()
	if err != nil {
		return nil, err
	}
	if in.Profile != nil && leaving(*in.Profile) || in.Profile == nil && len(in.Tools) > 0 {
		if _, err := s.Use(nil, UseOptions{}); err != nil {
			return nil, err
		}
	}
	var gone []*Account
	for _, a := range s.state.Accounts {
		if !leaving(a.ref("")) {
			continue
		}
		session, err := s.store.Load(a.id())
		if err == nil {
			err = session.Revoke(ctx, s.client)
		}
		if err != nil && s.store.Has(a.id()) {
			s.ui.Notef("the sign-in to %s is forgotten here, but could not be revoked: %v", a.Origin, err)
		}
		if err := s.store.Delete(ctx, a.id()); err != nil {
			return gone, err
		}
		gone = append(gone, a)
	}
	if len(gone) == 0 {
		if origin == "" {
			return nil, nil
		}
		return nil, s.notConnectedTo(origin, as)
	}
	err = s.update(func(st *state) {
		st.Accounts = slices.DeleteFunc(st.Accounts, func(a *Account) bool { return leaving(a.ref("")) })
		maps.DeleteFunc(st.Checkouts, func(_ string, r ref) bool { return leaving(r) })
	})
	if err == nil && len(s.state.Accounts) == 0 {
		err = os.RemoveAll(filepath.Join(s.dir, "run"))
	}
	return gone, err
}

// Origins returns the platforms that the person has connected to.
func (s *Switcher) Origins() []string {
	var origins []string
	for _, a := range s.state.Accounts {
		if !slices.Contains(origins, a.Origin) {
			origins = append(origins, a.Origin)
		}
	}
	return origins
}

func (s *Switcher) notConnectedTo(origin, as string) error {
	switch origins := s.Origins(); {
	case len(origins) == 0:
		return fmt.Errorf("not connected to %s, or to any other platform", origin)
	case slices.Contains(origins, origin):
		return fmt.Errorf("not connected to %s as %s\n'foyer status' shows your accounts", origin, as)
	default:
		return fmt.Errorf("not connected to %s\nyour platforms are %s", origin, strings.Join(origins, ", "))
	}
}
