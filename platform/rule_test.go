package platform

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestRulesReadClaimsAsProvidersSendThem(t *testing.T) {
	type accepts = map[string][]string
	for _, c := range []struct {
		rule   accepts
		claims string
		want   bool
	}{
		{accepts{"groups": {"a", "b"}}, `{"groups": ["x", "b"]}`, true},
		{accepts{"groups": {"a"}}, `{"groups": "a"}`, true},
		{accepts{"groups": {"a"}}, `{"groups": "a b"}`, false},
		{accepts{"groups": {"a"}}, `{"groups": ["A", "ab", ["a"], {"a": true}, null]}`, false},
		{accepts{"groups": {"a"}}, `{}`, false},
		{accepts{"realm_access.roles": {"a"}}, `{"realm_access": {"roles": ["a"]}}`, true},
		{accepts{"resource_access.my.app.roles": {"a"}}, `{"resource_access": {"my.app": {"roles": ["a"]}}}`, true},
		{accepts{"https://acme.example/groups": {"a"}}, `{"https://acme.example/groups": ["a"]}`, true},
		{accepts{"scope": {"b"}}, `{"scope": "a b"}`, true},
		{accepts{"admin": {"true"}}, `{"admin": true}`, true},
		{accepts{"org": {"9007199254740993"}}, `{"org": 9007199254740993}`, true},
		{accepts{"org": {"9007199254740993"}}, `{"org": 9007199254740992}`, false},
		{accepts{"groups": {"a"}, "tid": {"t"}}, `{"groups": ["a"], "tid": "t"}`, true},
		{accepts{"groups": {"a"}, "tid": {"t"}}, `{"groups": ["a"], "tid": "u"}`, false},
		{accepts{"email": {"Dev@acme.example"}}, `{"email": "dev@ACME.example", "email_verified": true}`, true},
		{accepts{"email": {"dev@acme.example"}}, `{"email": "dev@acme.example", "email_verified": "true"}`, true},
		{accepts{"email": {"dev@acme.example"}}, `{"email": "dev@acme.example", "email_verified": false}`, false},
		{accepts{"email": {"dev@acme.example"}}, `{"email": "dev@acme.example"}`, false},
		{accepts{"email": {"k@acme.example"}}, `{"email": "\u212a@acme.example", "email_verified": true}`, false},
		{accepts{"https://a.example/email": {"d@a"}}, `{"https://a.example/email": "d@a", "email_verified": true}`, false},
		{accepts{"https://a.example/email": {"d@a"}}, `{"https://a.example/email": "d@a", "https://a.example/email_verified": true}`, true},
		{accepts{}, `{"groups": ["a"]}`, false},
	} {
		claims, err := ParseClaims([]byte(c.claims))
		if err != nil {
			t.Fatal(err)
		}
		if got := len(newRuleIndex([]Rule{{Claims: c.rule}}).admitting(claims)) == 1; got != c.want {
			t.Errorf("%v admits %s: got %v", c.rule, c.claims, got)
		}
	}
}

func TestIndexAgreesWithTryingEveryRule(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func() map[string][]string {
		m := map[string][]string{}
		for range rng.IntN(6) {
			name := string(rune('a' + rng.IntN(3)))
			m[name] = append(m[name], string(rune('0'+rng.IntN(4))))
		}
		return m
	}
	for range 500 {
		held, claims := random(), Claims{}
		for name, values := range held {
			claims[name] = values
		}
		var rules []Rule
		var want []int
		for i := range 30 {
			r := Rule{Everyone: rng.IntN(20) == 0, Claims: random()}
			admits := len(r.Claims) > 0
			for name, accepted := range r.Claims {
				admits = admits && slices.ContainsFunc(held[name], func(v string) bool { return slices.Contains(accepted, v) })
			}
			if rules = append(rules, r); admits || r.Everyone {
				want = append(want, i)
			}
		}
		if got := newRuleIndex(rules).admitting(claims); !slices.Equal(got, want) {
			t.Fatalf("rules %v, claims %v: got %v, want %v", rules, claims, got, want)
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	c, now := newCache[int, int](100), time.Now()
	for i := range 1000 {
		c.put(i, i, now.Add(time.Hour))
	}
	equal(t, "size", len(c.newer)+len(c.older), 100)
	v, _ := c.get(999, now)
	equal(t, "newest", v, 999)
}
