package asp

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

const (
	service = `{"v": 1, "platform": {"name": "Acme"}, "profiles": "https://api.example/p", "authorization": "https://acme.example/r",
		"loopback_redirect_uris": ["http://localhost:51789"]}`
	profiles = `{"v": 1, "source": {"id": "acme", "display_name": "Acme", "origin": "https://acme.example"}, "subject": {"handle": null},
		"profiles": [{"id": "prod", "display_name": "Production", "expires_at": "2030-01-02T03:04:05+01:00",
			"credential": "https://acme.example/c", "repository": "https://git.example/r.git", "model": {"default": "large"},
			"provider": {"base_url": "https://gateway.example/v1", "wire_api": "responses", "auth": {"env_var": "ACME_KEY"},
				"alternates": [{"base_url": "https://alternate.example", "wire_api": "messages"}]},
			"mcp_servers": [{"name": "wiki", "url": "https://wiki.example/mcp", "auth": {"env_var": "WIKI_TOKEN", "header": "X-Key"}}],
			"marketplaces": [{"name": "plugins", "url": "https://plugins.example/m.json"}]}]}`
	hint = `{"v": 1, "platform": "https://acme.example", "profile": "prod"}`
)

// parseEdited reads one of the documents above with its first old replaced.
func parseEdited(t *testing.T, doc, old, replacement string) (warnings []*FieldError, err error) {
	t.Helper()
	if !strings.Contains(doc, old) {
		t.Fatalf("the sample lacks %s", old)
	}
	data := []byte(strings.Replace(doc, old, replacement, 1))
	switch doc {
	case service:
		_, warnings, err = ParseService(data)
	case profiles:
		_, warnings, err = ParseProfiles(data)
	default:
		_, warnings, err = ParseHint(data)
	}
	return warnings, err
}

type fault struct{ doc, old, replacement, path string }

func wantFaults(t *testing.T, rule string, faults []fault) {
	t.Helper()
	for _, f := range faults {
		_, err := parseEdited(t, f.doc, f.old, f.replacement)
		var errs Errors
		if !errors.As(err, &errs) || len(errs) != 1 || errs[0].Path != f.path || errs[0].Rule != rule {
			t.Errorf("%s for %s: got %v, want one %s at %s", f.replacement, f.old, err, rule, f.path)
		} else if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes the secret: %v", err)
		}
	}
}

func TestMissingAndMistypedFieldsAreNamed(t *testing.T) {
	wantFaults(t, "W5", []fault{
		{service, `"v": 1,`, ``, "v"},
		{service, `"v": 1`, `"v": "1"`, "v"},
		{service, `"v": 1`, `"v": null`, "v"},
		{service, `"name"`, `"title"`, "platform.name"},
		{service, `{"name": "Acme"}`, `"Acme"`, "platform"},
		{service, `https://api.example/p`, `/p`, "profiles"},
		{service, `"authorization"`, `"auth"`, "authorization"},
		{profiles, `"source"`, `"from"`, "source"},
		{profiles, `"id": "acme"`, `"id": ""`, "source.id"},
		{profiles, `"origin"`, `"host"`, "source.origin"},
		{profiles, `"handle": null`, ``, "subject.handle"},
		{profiles, `"profiles"`, `"items"`, "profiles"},
		{profiles, `"profiles": [`, `"profiles": [null, `, "profiles[0]"},
		{profiles, `"id": "prod"`, `"id": 7`, "profiles[0].id"},
		{profiles, `"display_name": "Production",`, ``, "profiles[0].display_name"},
		{profiles, `"base_url"`, `"url"`, "profiles[0].provider.base_url"},
		{profiles, `"wire_api"`, `"api"`, "profiles[0].provider.wire_api"},
		{profiles, `"name": "wiki",`, ``, "profiles[0].mcp_servers[0].name"},
		{profiles, `"url": "https://plugins`, `"href": "https://plugins`, "profiles[0].marketplaces[0].url"},
		{profiles, `2030-01-02T03:04:05+01:00`, `tomorrow`, "profiles[0].expires_at"},
		{profiles, `+01:00`, `+24:00`, "profiles[0].expires_at"},
	})
}

func TestSecretsPathsAndCommandsRejectTheDocument(t *testing.T) {
	faults := []fault{
		{profiles, `https://gateway.`, `https://me:hunter2@gateway.`, "profiles[0].provider.base_url"},
		{profiles, `https://alternate.`, `ftp://alternate.`, "profiles[0].provider.alternates[0].base_url"},
		{profiles, `https://wiki.example`, `file://`, "profiles[0].mcp_servers[0].url"},
		{profiles, `https://plugins.example`, `/home/me`, "profiles[0].marketplaces[0].url"},
		{profiles, `https://git.example`, `ssh://git.example`, "profiles[0].repository"},
		{profiles, `https://acme.example/c`, `https://:hunter2@acme.example/c`, "profiles[0].credential"},
		{profiles, `ACME_KEY`, `sk-hunter2`, "profiles[0].provider.auth.env_var"},
		{profiles, `WIKI_TOKEN`, `1TOKEN`, "profiles[0].mcp_servers[0].auth.env_var"},
		{hint, `"profile"`, `"command": "make", "profile"`, "command"},
		{hint, `https://`, `https://me:hunter2@`, "platform"},
	}
	secrets := []string{"value", "token", "api_key", "apiKey", "secret", "Secret", "API_KEY"}
	for before, path := range map[string]string{
		`"id": "prod"`: "", `"base_url"`: "provider.", `"name": "wiki"`: "mcp_servers[0].", `"name": "plugins"`: "marketplaces[0].",
		`"env_var": "ACME_KEY"`: "provider.auth.", `"header"`: "mcp_servers[0].auth.",
	} {
		keys := secrets
		if !strings.HasSuffix(path, "auth.") {
			keys = slices.Concat(secrets, []string{"command", "args", "script", "cwd", "path"})
		}
		for _, key := range keys {
			faults = append(faults, fault{profiles, before, `"` + key + `": "hunter2", ` + before, "profiles[0]." + path + key})
		}
	}
	wantFaults(t, "P5", faults)
}

func TestOtherRulesAreNamed(t *testing.T) {
	wantFaults(t, "P6", []fault{{profiles, `"profiles": [`, `"profiles": [{"id": "prod", "display_name": "Again"}, `, "profiles[1].id"}})
	wantFaults(t, "P10", []fault{{profiles, `X-Key`, `X-Key: a\r\nB`, "profiles[0].mcp_servers[0].auth.header"}})
	wantFaults(t, "H1", []fault{{hint, `"v": 1`, `"v": 2`, "v"}, {hint, `"v": 1`, `"v": 0`, "v"}})
	wantFaults(t, "H2", []fault{{hint, `acme.example`, `acme.example/path`, "platform"}, {hint, `https:`, `http:`, "platform"}})
}

func TestLenientReading(t *testing.T) {
	for _, c := range []struct{ doc, old, replacement, warning string }{
		{service, `"v": 1`, `"v": 2`, "W4"},
		{profiles, `"v": 1`, `"v": 7`, "W4"},
		{service, `"v": 1`, `"v": 0`, ""},
		{service, `loopback_redirect_uris`, `loopbackRedirectURIs`, "W1"},
		{profiles, `base_url`, `baseUrl`, "W1"},
		{profiles, `"display_name": "Production"`, `"displayName": 7, "display_name": "Production"`, ""},
		{service, `{`, "\ufeff\r\n{", ""},
		{service, `"v"`, `"tools": ["unheard-of"], "later": {"command": []}, "v"`, ""},
		{profiles, `"id": "prod"`, `"later": {"token": 1}, "group": null, "id": "prod"`, ""},
		{hint, `"v"`, `"provider": {"base_url": "https://elsewhere.example"}, "v"`, ""},
	} {
		warnings, err := parseEdited(t, c.doc, c.old, c.replacement)
		got := ""
		for _, w := range warnings {
			got += w.Rule
		}
		if err != nil || got != c.warning {
			t.Errorf("%s: warnings %v and error %v, want %q", c.replacement, warnings, err, c.warning)
		}
	}
	doc, _, err := ParseProfiles([]byte(strings.Replace(profiles, `"env_var": "ACME_KEY"`, `"env": "ACME_KEY", "kind": "bearer"`, 1)))
	if err != nil || !slices.Equal(doc.Profiles[0].Variables(), []string{"ACME_KEY", "WIKI_TOKEN"}) {
		t.Errorf("auth.env: got %+v, %v", doc, err)
	}
}

func TestAnotherDocumentIsNotAMalformedOne(t *testing.T) {
	for body, other := range map[string]bool{
		"": true, "<!doctype html>": true, "[]": true, "null": true, `{"status": "ok"}`: true,
		`{"v": 1}`: false, `{"v": 1, "platform"`: false,
	} {
		if _, _, err := ParseService([]byte(body)); err == nil || errors.Is(err, ErrOtherDocument) != other {
			t.Errorf("%q: got %v", body, err)
		}
	}
	if _, _, err := ParseHint([]byte("{\n  \"v\": 1,,\n}")); err == nil || !strings.Contains(err.Error(), "line 2, column 10") {
		t.Errorf("got %v, want the place", err)
	}
}

func TestFaultsAreBounded(t *testing.T) {
	for _, item := range []string{"{},", "1,"} {
		_, err := parseEdited(t, profiles, `"profiles": [`, `"profiles": [`+strings.Repeat(item, 10_000))
		var errs Errors
		if !errors.As(err, &errs) || len(errs) > 2*maxErrors || strings.Count(err.Error(), "\n") != 10 {
			t.Errorf("%s gave %d faults", item, len(errs))
		}
		var doc Profiles
		if read([]byte(`{"profiles": [`+strings.Repeat(item, 10_000)+`{}]}`), &doc); len(doc.Profiles) > maxErrors {
			t.Errorf("%s: reading went on for %d profiles", item, len(doc.Profiles))
		}
	}
}

func TestValidateUse(t *testing.T) {
	for _, c := range []struct{ old, replacement, path string }{
		{`large`, `${HOME}`, "model.default"},
		{`/mcp`, `/{env:OPENAI_API_KEY}`, "mcp_servers[0].url"},
		{`/v1`, `/{file:~/.netrc}`, "provider.base_url"},
		{`"wiki"`, `"wi\u001bki"`, "mcp_servers[0].name"},
		{`X-Key`, `$KEY`, "mcp_servers[0].auth.header"},
		{`https://acme.example/c`, `http://acme.example/c`, "credential"},
		{`"mcp_servers": [`, `"mcp_servers": [{"name": "wiki", "url": "http://localhost:1"}, `, "mcp_servers[1].name"},
	} {
		doc, _, err := ParseProfiles([]byte(strings.Replace(profiles, c.old, c.replacement, 1)))
		if err != nil {
			t.Fatal(err)
		}
		if errs := doc.Profiles[0].ValidateUse(); len(errs) != 1 || errs[0].Path != c.path {
			t.Errorf("%s: got %v, want a fault at %s", c.replacement, errs, c.path)
		}
	}
}

func TestCredentialErrorsQuoteNothing(t *testing.T) {
	for _, body := range []string{`hunter2`, `"hunter2"`, `{"value": "hunter2\n"}`, `{"value": ["hunter2"]}`, `{"key": "hunter2"}`, `{"value": "a", "expires_at": "hunter2"}`} {
		if _, err := ParseCredential([]byte(body)); err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "'h'") {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestResourceIndicator(t *testing.T) {
	for _, c := range []struct {
		metadata ResourceMetadata
		want     string
	}{
		{ResourceMetadata{Resource: "https://acme.example/asp"}, "https://acme.example/asp"},
		{ResourceMetadata{Resource: "https://acme.example/asp", Audience: "api://acme"}, "api://acme"},
		{ResourceMetadata{Resource: "https://acme.example/asp", Audience: "acme"}, ""},
		{ResourceMetadata{Resource: "https://acme.example/asp", OmitResource: true}, ""},
		{ResourceMetadata{Resource: "https://acme.example/#part"}, ""},
	} {
		if got := c.metadata.ResourceIndicator(); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.metadata, got, c.want)
		}
	}
}

func TestParseOrigin(t *testing.T) {
	for typed, want := range map[string]string{
		"acme.example": "https://acme.example", "HTTPS://Acme.Example:443/\n": "https://acme.example", "acme.example:8443": "https://acme.example:8443",
		"localhost:8080": "http://localhost:8080", "[::1]:80": "http://[::1]", "https://127.0.0.1": "https://127.0.0.1",
		"": "", "http://acme.example": "", "http://localhost.acme.example": "", "ftp://localhost": "", "acme.example/docs": "", "acme.example?a": "",
		"me:hunter2@acme.example": "", "acme.example:0": "", "acme.example:70000": "", "acme\u202e.example": "",
	} {
		got, err := ParseOrigin(typed)
		if got != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestParseRedirectURI(t *testing.T) {
	for uri, ok := range map[string]bool{
		"http://localhost:51789": true, "http://[::1]:51789/back": true,
		"http://localhost": false, "http://localhost:0": false, "http://0.0.0.0:51789": false, "https://localhost:51789": false, "http://acme.example:51789": false,
	} {
		if _, err := ParseRedirectURI(uri); (err == nil) != ok {
			t.Errorf("%s: got %v", uri, err)
		}
	}
}

// Whatever is accepted can be stored and read back unchanged.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		service, profiles, hint, `{"value": "a", "env": "A", "expiresAt": "2030-01-02T03:04:05Z"}`,
		`{"resource": "r", "authorization_servers": ["https://login.example"]}`, "https://[::1]:443/", "Acme.example:8443",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		roundTrip(t, data, ParseService)
		roundTrip(t, data, ParseProfiles)
		roundTrip(t, data, ParseHint)
		roundTrip(t, data, ParseResourceMetadata)
		roundTrip(t, data, func(data []byte) (*Credential, []*FieldError, error) {
			c, err := ParseCredential(data)
			return c, nil, err
		})
		if origin, err := ParseOrigin(string(data)); err == nil {
			if again, err := ParseOrigin(origin); again != origin {
				t.Errorf("the origin %q became %q, %v", origin, again, err)
			}
		}
	})
}

func roundTrip[T any](t *testing.T, data []byte, parse func([]byte) (*T, []*FieldError, error)) {
	doc, _, err := parse(data)
	if err != nil {
		return
	}
	written, err := json.Marshal(doc)
	if err != nil {
		t.Fatal(err)
	}
	if doc, _, err = parse(written); err != nil {
		t.Fatalf("%s: %v", written, err)
	}
	if again, _ := json.Marshal(doc); string(again) != string(written) {
		t.Errorf("%s became %s", written, again)
	}
}
