package platform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/fetch"
	"github.com/foyer/foyer/internal/keyerr"
)

// Vault is one field of a secret in a KV version 2 engine, read at each request.
type Vault struct {
	Address    string           `yaml:"address" required:"true" jsonschema:"Vault's URL."`
	Namespace  string           `yaml:"namespace" jsonschema:"The Vault namespace, if there is one."`
	Mount      string           `yaml:"mount" jsonschema:"Where the engine is mounted. The default is secret."`
	Path       string           `yaml:"path" required:"true" jsonschema:"The secret's path in the engine. {sub} or any other {claim} stands for the person's."`
	Field      string           `yaml:"field" jsonschema:"The secret's field. The default is value."`
	TTL        time.Duration    `yaml:"ttl" jsonschema:"How long a client may use the value before it asks again."`
	Token      *Secret          `yaml:"token" jsonschema:"Where a Vault token is."`
	Kubernetes *VaultKubernetes `yaml:"kubernetes" jsonschema:"Log in with the pod's service account, in place of token."`
}

// VaultKubernetes is a login by Vault's Kubernetes method.
type VaultKubernetes struct {
	Role      string `yaml:"role" required:"true" jsonschema:"The Vault role."`
	Mount     string `yaml:"mount" jsonschema:"Where the method is mounted. The default is kubernetes."`
	TokenFile Path   `yaml:"token_file" jsonschema:"The service account's token. The default is where Kubernetes mounts it."`
}

func (*Vault) kind() string { return "vault" }

func (v *Vault) validate(at keyerr.Path, c *checker) {
	if c.required(at.Key("address"), v.Address) {
		c.url(at.Key("address"), v.Address)
	}
	if c.required(at.Key("path"), v.Path) {
		c.template(at.Key("path"), v.Path)
	}
	mount := strings.Trim(cmp.Or(v.Mount, "secret"), "/")
	if path := strings.TrimLeft(v.Path, "/"); strings.HasPrefix(path, mount+"/") {
		c.warnings.Add(at.Key("path"), "starts with the mount, so foyer would read %s/data/%s\ngive only the part after %[1]s/ or %[1]s/data/", mount, path)
	}
	switch {
	case (v.Token == nil) == (v.Kubernetes == nil):
		c.errs.Add(at, "needs exactly one of token and kubernetes, as in 'token: {env: VAULT_TOKEN}'")
	case v.Token != nil:
		v.Token.validate(at.Key("token"), c)
	default:
		c.required(at.Key("kubernetes", "role"), v.Kubernetes.Role)
	}
}

func (v *Vault) issue(ctx context.Context, req *request) (asp.Credential, error) {
	path, err := expand(v.Path, func(claim string) (string, error) {
		value, err := req.who.claim(claim)
		// Vault decodes an escaped slash, so escaping would not keep it as data.
		if err == nil && !isSegment(value) {
			err = forbidden("your %s claim cannot be part of a path", claim)
		}
		return value, err
	})
	if err != nil {
		return asp.Credential{}, err
	}
	resp, err := v.read(ctx, req.p, path)
	if err == nil && resp.Status == http.StatusForbidden && v.Kubernetes != nil {
		req.p.minted.forget(v.loginKey()) // it may have been revoked
		resp, err = v.read(ctx, req.p, path)
	}
	if err != nil {
		return asp.Credential{}, err
	}
	if resp.Status != http.StatusOK {
		return asp.Credential{}, resp.StatusError()
	}
	var reply struct {
		Data struct {
			Data map[string]json.RawMessage `json:"data"`
		} `json:"data"`
	}
	cred, field := asp.Credential{ExpiresAt: after(v.TTL)}, cmp.Or(v.Field, "value")
	if json.Unmarshal(resp.Body, &reply) != nil || json.Unmarshal(reply.Data.Data[field], &cred.Value) != nil {
		return cred, fmt.Errorf("%s is not a KV version 2 secret with text in the field %q", resp.URL, field)
	}
	cred.Value = strings.TrimSpace(cred.Value)
	return cred, nil
}

func (v *Vault) read(ctx context.Context, p *Platform, path string) (*fetch.Response, error) {
	token, err := v.token(ctx, p)
	if err != nil {
		return nil, err
	}
	return v.call(ctx, p, http.MethodGet, cmp.Or(v.Mount, "secret")+"/data/"+path, token, nil)
}

func (v *Vault) token(ctx context.Context, p *Platform) (string, error) {
	if v.Token != nil {
		return v.Token.read(p)
	}
	login, err := p.minted.get(ctx, v.loginKey(), func(ctx context.Context) (asp.Credential, error) { return v.login(ctx, p) })
	return login.Value, err
}

func (v *Vault) loginKey() string {
	return string(mustMarshal([]any{v.kind(), v.Address, v.Namespace, v.Kubernetes}))
}

func (v *Vault) login(ctx context.Context, p *Platform) (asp.Credential, error) {
	k := v.Kubernetes
	jwt, err := readText(cmp.Or(k.TokenFile, "/var/run/secrets/kubernetes.io/serviceaccount/token"))
	if err != nil {
		return asp.Credential{}, err
	}
	resp, err := v.call(ctx, p, http.MethodPost, "auth/"+cmp.Or(k.Mount, "kubernetes")+"/login", "",
		mustMarshal(map[string]string{"role": k.Role, "jwt": jwt}))
	if err != nil {
		return asp.Credential{}, err
	}
	if resp.Status != http.StatusOK {
		return asp.Credential{}, resp.StatusError()
	}
	var reply struct {
		Auth struct {
			ClientToken   string `json:"client_token"`
			LeaseDuration int32  `json:"lease_duration"`
		} `json:"auth"`
	}
	if json.Unmarshal(resp.Body, &reply) != nil || reply.Auth.ClientToken == "" {
		return asp.Credential{}, fmt.Errorf("%s answered with no token", resp.URL)
	}
	life := cmp.Or(time.Duration(reply.Auth.LeaseDuration)*time.Second, time.Hour)
	return asp.Credential{Value: reply.Auth.ClientToken, ExpiresAt: after(life)}, nil
}

func (v *Vault) call(ctx context.Context, p *Platform, method, path, token string, body []byte) (*fetch.Response, error) {
	steps := slices.DeleteFunc(strings.Split(path, "/"), func(s string) bool { return s == "" })
	for i, step := range steps {
		steps[i] = url.PathEscape(step)
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(v.Address, "/")+"/v1/"+strings.Join(steps, "/"), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("X-Vault-Request", "true") // a Vault agent may insist on it
	if token != "" {
		req.Header.Set("X-Vault-Token", token)
	}
	if v.Namespace != "" {
		req.Header.Set("X-Vault-Namespace", v.Namespace)
	}
	return p.client.Do(req)
}
