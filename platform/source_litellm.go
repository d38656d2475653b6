package platform

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/keyerr"
)

// confirmEvery is how long a remembered key is taken to exist.
const confirmEvery = time.Minute

// LiteLLM is a virtual key that a LiteLLM proxy makes for the person. Each
// replica hands out the same key until a quarter of its life is left.
type LiteLLM struct {
	URL            string        `yaml:"url" required:"true" jsonschema:"The proxy's URL, without /v1."`
	AdminKey       Secret        `yaml:"admin_key" required:"true" jsonschema:"Where a key that may make keys is."`
	User           string        `yaml:"user" jsonschema:"The key's user_id. {claim} stands for the person's. The default is {sub}."`
	Team           string        `yaml:"team" jsonschema:"The key's team_id. {claim} stands for the person's."`
	Models         []string      `yaml:"models" jsonschema:"The models that the key may call. The default is all that its team or user may."`
	MaxBudget      *float64      `yaml:"max_budget" jsonschema:"What one key may spend, in US dollars."`
	BudgetDuration string        `yaml:"budget_duration" jsonschema:"How often that budget starts again, such as 1h or 1d."`
	TTL            time.Duration `yaml:"ttl" jsonschema:"How long a key lasts. The default is 8h."`
}

func (*LiteLLM) kind() string { return "litellm" }

func (l *LiteLLM) validate(at keyerr.Path, c *checker) {
	if c.required(at.Key("url"), l.URL) {
		c.url(at.Key("url"), l.URL)
	}
	l.AdminKey.validate(at.Key("admin_key"), c)
	c.template(at.Key("user"), l.User)
	c.template(at.Key("team"), l.Team)
	if l.MaxBudget != nil && !(*l.MaxBudget >= 0 && *l.MaxBudget < 1e15) {
		c.errs.Add(at.Key("max_budget"), "must be an amount of 0 or more")
	}
	if l.TTL != 0 && l.TTL < time.Second {
		c.errs.Add(at.Key("ttl"), "must be at least 1s")
	}
}

// keyRequest is the body of POST /key/generate. It has no key_alias, because
// aliases must be unique and an expired key keeps its own.
type keyRequest struct {
	Duration       string            `json:"duration"`
	KeyType        string            `json:"key_type"`
	UserID         string            `json:"user_id"`
	TeamID         string            `json:"team_id,omitempty"`
	Models         []string          `json:"models,omitempty"`
	MaxBudget      *float64          `json:"max_budget,omitempty"`
	BudgetDuration string            `json:"budget_duration,omitempty"`
	Metadata       map[string]string `json:"metadata"`
}

func (l *LiteLLM) issue(ctx context.Context, req *request) (asp.Credential, error) {
	subject, err := req.who.claim("sub")
	if err != nil {
		return asp.Credential{}, err
	}
	ttl := cmp.Or(l.TTL, 8*time.Hour).Truncate(time.Second)
	want := keyRequest{
		Duration: fmt.Sprintf("%ds", ttl/time.Second),
		KeyType:  "llm_api", // so that the key cannot make further keys
		Models:   l.Models, MaxBudget: l.MaxBudget, BudgetDuration: l.BudgetDuration,
		Metadata: map[string]string{"foyer_issuer": req.p.signIn.Issuer, "foyer_subject": subject, "foyer_profile": req.profile},
	}
	if want.UserID, err = expand(cmp.Or(l.User, "{sub}"), req.who.claim); err != nil {
		return asp.Credential{}, err
	}
	if want.TeamID, err = expand(l.Team, req.who.claim); err != nil {
		return asp.Credential{}, err
	}
	// The request names the person and every setting, so it tells keys apart.
	body := mustMarshal(want)
	name := l.URL + " " + req.variable + " " + string(body)
	m, now := req.p.minted, time.Now()
	if _, recent := m.confirmed.get(name, now); !recent {
		m.confirmed.put(name, struct{}{}, now.Add(confirmEvery))
		if known, ok := m.made.get(name, now); ok && l.deleted(ctx, req.p, known.Value) {
			m.forget(name)
		}
	}
	return m.get(ctx, name, func(ctx context.Context) (asp.Credential, error) {
		return l.generate(ctx, req.p, body, ttl)
	})
}

// deleted reports whether LiteLLM says that key is gone. A blocked key is not,
// so it stays blocked, and neither is one that LiteLLM gives no answer about.
func (l *LiteLLM) deleted(ctx context.Context, p *Platform, key string) bool {
	adminKey, err := l.AdminKey.read(p)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, staleWait)
	defer cancel()
	// LiteLLM takes the digest, which keeps the key out of its access log.
	resp, err := p.client.Get(ctx, fmt.Sprintf("%s/key/info?key=%x", strings.TrimSuffix(l.URL, "/"), sha256.Sum256([]byte(key))), adminKey)
	var reply struct {
		Info  struct{ Status string } `json:"info"`
		Error struct{ Type string }   `json:"error"`
	}
	// Older versions forget a deleted key. A proxy's own 404 says nothing of it.
	return err == nil && json.Unmarshal(resp.Body, &reply) == nil && (reply.Info.Status == "deleted" || reply.Error.Type == "not_found_error")
}

func (l *LiteLLM) generate(ctx context.Context, p *Platform, body []byte, ttl time.Duration) (asp.Credential, error) {
	adminKey, err := l.AdminKey.read(p)
	if err != nil {
		return asp.Credential{}, err
	}
	until := after(ttl)
	resp, err := p.client.PostJSON(ctx, strings.TrimSuffix(l.URL, "/")+"/key/generate", adminKey, body)
	if err != nil {
		return asp.Credential{}, err
	}
	if resp.Status != http.StatusOK {
		return asp.Credential{}, resp.StatusError()
	}
	var reply struct {
		Key     string `json:"key"`
		Expires string `json:"expires"`
	}
	if json.Unmarshal(resp.Body, &reply) != nil || reply.Key == "" {
		return asp.Credential{}, fmt.Errorf("%s answered with no key", resp.URL)
	}
	if stated, err := time.Parse(time.RFC3339, reply.Expires); err == nil && stated.Before(until) {
		until = stated
	}
	return asp.Credential{Value: reply.Key, ExpiresAt: until}, nil
}
