package platform

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/keyerr"
)

// Signed is a JWT that the platform signs for the person. It carries their
// subject, and the values by which they meet the rules that its audience applies.
type Signed struct {
	Audience string        `yaml:"audience" jsonschema:"Who accepts the token. The default is this platform's rooms and agents."`
	TTL      time.Duration `yaml:"ttl" jsonschema:"How long it lasts, up to 24h. The default is 15m."`
	Claims   []string      `yaml:"claims" jsonschema:"Further claims to copy from the person's token."`
}

func (*Signed) kind() string { return "signed" }

func (s *Signed) validate(at keyerr.Path, c *checker) {
	if s.TTL > 24*time.Hour {
		c.errs.Add(at.Key("ttl"), "must be at most 24h, since a signed token cannot be revoked")
	}
	for i, name := range s.Claims {
		if isRegistered(name) {
			c.errs.Add(at.Key("claims").Index(i), "%s is set by the platform", name)
		}
	}
}

func isRegistered(claim string) bool {
	return slices.Contains([]string{"iss", "sub", "aud", "exp", "nbf", "iat", "jti", "cnf"}, claim)
}

// signedAudiences are those by which a signed token reaches rooms and agents.
func (p *Platform) signedAudiences() []string {
	return []string{p.origin + roomsPath, p.mcp.audience}
}

func (s *Signed) issue(_ context.Context, req *request) (asp.Credential, error) {
	p, who := req.p, req.who
	subject, err := who.claim("sub")
	if err != nil {
		return asp.Credential{}, err
	}
	audience := cmp.Or(s.Audience, p.origin+roomsPath)
	// Only rules that the person meets leave a trace, so the token tells them
	// nothing about other people's rooms.
	needed := map[string][]string{}
	p.profileRules.evidence(who.claims, []int{req.position}, needed)
	if slices.Contains(p.signedAudiences(), audience) {
		p.roomRules.evidence(who.claims, who.rooms, needed)
		p.agentRules.evidence(who.claims, who.agents, needed)
	}
	for _, name := range s.Claims {
		needed[name] = who.claims.values(name)
	}
	claims := Claims{}
	for name, values := range needed {
		if len(values) == 0 || isRegistered(name) {
			continue
		}
		claims[name] = carry(lookup(who.claims, name), values)
		if isEmail(name) {
			claims[name+"_verified"] = true
		}
	}
	now := time.Now()
	until := now.Add(cmp.Or(s.TTL, 15*time.Minute))
	claims["iss"], claims["sub"], claims["aud"] = p.origin, subject, audience
	claims["iat"], claims["exp"], claims["jti"] = now.Unix(), until.Unix(), rand.Text()
	jws, err := p.keys.signer.Sign(mustMarshal(claims))
	if err != nil {
		return asp.Credential{}, err
	}
	token, err := jws.CompactSerialize()
	return asp.Credential{Value: token, ExpiresAt: until}, err
}

// carry gives values the shape of the claim that they came from.
func carry(original any, values []string) any {
	switch original.(type) {
	case bool, json.Number:
		return original
	case string:
		if len(values) == 1 {
			return values[0]
		}
	}
	return values
}
