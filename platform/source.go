package platform

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sync/singleflight"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/keyerr"
)

// A Source says where a credential comes from. Exactly one of Env, File,
// Signed, Exchange, Vault and LiteLLM is set.
type Source struct {
	Secret   `yaml:",inline"`
	TTL      time.Duration `yaml:"ttl" jsonschema:"With env or file: how long a client may use the value before it asks again."`
	Signed   *Signed       `yaml:"signed" jsonschema:"A short-lived JWT that this platform signs."`
	Exchange *Exchange     `yaml:"exchange" jsonschema:"A token got from the identity provider in exchange for the person's (RFC 8693)."`
	Vault    *Vault        `yaml:"vault" jsonschema:"A secret in Vault's KV version 2."`
	LiteLLM  *LiteLLM      `yaml:"litellm" jsonschema:"A short-lived LiteLLM virtual key for each person."`
}

// A source yields credentials.
type source interface {
	// kind is the source's key in a [Source].
	kind() string
	validate(at keyerr.Path, c *checker)
	// issue returns a *refusal when the person lacks something. Any other error
	// is logged, so it must not quote a secret or another server's reply.
	issue(ctx context.Context, req *request) (asp.Credential, error)
}

// open checks s and returns the source that it chooses.
func (s Source) open(at keyerr.Path, cfg *Config, c *checker) source {
	var chosen []source
	if s.Secret != (Secret{}) {
		chosen = append(chosen, static{s.Secret, s.TTL})
	}
	if s.Signed != nil {
		chosen = append(chosen, s.Signed)
		if len(cfg.SigningKeys) == 0 {
			c.errs.Add(at.Key("signed"), "needs signing_keys\n%s", newKeyHint)
		}
	}
	if s.Exchange != nil {
		chosen = append(chosen, s.Exchange)
	}
	if s.Vault != nil {
		chosen = append(chosen, s.Vault)
	}
	if s.LiteLLM != nil {
		chosen = append(chosen, s.LiteLLM)
	}
	if len(chosen) != 1 {
		c.errs.Add(at, "needs exactly one of env, file, signed, exchange, vault and litellm")
		return nil
	}
	if s.Secret == (Secret{}) {
		if s.TTL != 0 {
			c.errs.Add(at.Key("ttl"), "goes with env or file\nsigned, vault and litellm take a ttl of their own")
		}
		at = at.Key(chosen[0].kind())
	}
	chosen[0].validate(at, c)
	return chosen[0]
}

// A Secret says where the server finds a value, in one of two ways.
type Secret struct {
	Env  string `yaml:"env" jsonschema:"The name of one of the server's environment variables."`
	File Path   `yaml:"file" jsonschema:"A file, read each time that it is needed."`
}

// validate only warns of a secret that is absent: it may be mounted later, and
// the rest of the platform works without it.
func (s Secret) validate(at keyerr.Path, c *checker) {
	notName := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	switch {
	case (s.Env == "") == (s.File == ""):
		c.errs.Add(at, "needs exactly one of env and file, as in {env: NAME}")
	case strings.ContainsFunc(s.Env, notName):
		c.errs.Add(at.Key("env"), "must be the name of a variable, such as GATEWAY_KEY, and not its value")
	case !c.secrets[s]:
		c.secrets[s] = true
		if _, err := s.read(c.p); err != nil {
			c.warnings.Add(at, "%v", err)
		}
	}
}

func (s Secret) read(p *Platform) (string, error) {
	if s.File != "" {
		return readText(s.File)
	}
	value, _ := p.opts.LookupEnv(s.Env)
	if value = strings.TrimSpace(value); value == "" {
		return "", fmt.Errorf("the variable %s is not set", s.Env)
	}
	return value, nil
}

// readText returns a small file without the marks that editors add around text.
func readText(name Path) (string, error) {
	const limit = 64 << 10
	f, err := os.Open(string(name))
	if err != nil {
		return "", err
	}
	defer f.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s is larger than 64 KiB", name)
	}
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); len(data) == 0 {
		return "", fmt.Errorf("%s is empty", name)
	}
	return string(data), nil
}

// static is the env and file sources: one value for everybody.
type static struct {
	Secret
	ttl time.Duration
}

func (s static) kind() string {
	if s.File != "" {
		return "file"
	}
	return "env"
}

func (s static) issue(_ context.Context, req *request) (asp.Credential, error) {
	value, err := s.read(req.p)
	return asp.Credential{Value: value, ExpiresAt: after(s.ttl)}, err
}

// after returns the zero time for a ttl of zero.
func after(ttl time.Duration) time.Time {
	if ttl == 0 {
		return time.Time{}
	}
	return time.Now().Add(ttl)
}

// A mint remembers secrets that another server made, so that it is not asked
// for a new one each time.
type mint struct {
	made      *cache[string, asp.Credential]
	confirmed *cache[string, struct{}] // those that were lately known to exist
	making    singleflight.Group
}

func newMint() *mint {
	const size = 1 << 17
	return &mint{made: newCache[string, asp.Credential](size), confirmed: newCache[string, struct{}](size)}
}

// get returns the secret called key, making one when a quarter or less of the
// last one's life is left. Requests that overlap share one making, which goes
// on if the first of them leaves.
func (m *mint) get(ctx context.Context, key string, create func(context.Context) (asp.Credential, error)) (asp.Credential, error) {
	cred, err, _ := m.making.Do(key, func() (any, error) {
		if cred, ok := m.made.get(key, time.Now()); ok {
			return cred, nil
		}
		cred, err := create(context.WithoutCancel(ctx))
		if err == nil {
			m.made.put(key, cred, time.Now().Add(time.Until(cred.ExpiresAt)/4*3))
		}
		return cred, err
	})
	return cred.(asp.Credential), err
}

func (m *mint) forget(key string) { m.made.put(key, asp.Credential{}, time.Time{}) }
