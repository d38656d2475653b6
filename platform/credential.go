package platform

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/asp"
)

const maxCredentialRequest = 4 << 10

// errNoSource is the answer for a variable that is the person's own.
var errNoSource = errors.New("the variable has no source")

// A request is one person's wish for one credential, as far as it is known.
// Profile and variable are the configuration's words, never the caller's.
type request struct {
	p        *Platform
	who      *caller
	token    string // the caller's own
	profile  string
	position int // of the profile
	variable string
	source   string // the kind
}

func (p *Platform) serveCredential(w http.ResponseWriter, r *http.Request) {
	if !allow(w, r, http.MethodGet, http.MethodPost) {
		return
	}
	req := &request{p: p, token: bearerToken(r)}
	cred, err := req.answer(w, r)
	refused, isRefusal := errors.AsType[*refusal](err)
	switch {
	case err == nil:
		req.audit(slog.LevelInfo, "issued", "expires_at", expiry(cred.ExpiresAt))
		sendPrivate(w, http.StatusOK, "application/json", mustMarshal(cred))
	case errors.Is(err, errNoSource):
		req.audit(slog.LevelInfo, "refused", "reason", err.Error())
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(http.StatusNoContent)
	case isRefusal:
		// Strangers over the limit could otherwise fill the log.
		if req.who != nil || refused.status != http.StatusTooManyRequests {
			req.audit(slog.LevelWarn, "refused", "reason", refused.detail)
		}
		refused.send(w)
	default:
		req.audit(slog.LevelError, "failed", "reason", err.Error())
		(&refusal{
			status: http.StatusBadGateway, code: "source_failed",
			detail: "the " + req.source + " source of " + req.variable + " failed; the platform's log has the cause",
		}).send(w)
	}
}

func (req *request) answer(w http.ResponseWriter, r *http.Request) (cred asp.Credential, err error) {
	p := req.p
	id := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, profilesPath+"/"), "/credential")
	position, exists := p.profileByID[id]
	if exists {
		req.profile, req.position = id, position
	}
	who, refused := p.admit(r, &p.api)
	if req.who = who; refused != nil {
		return cred, refused
	}
	// Somebody else's profile and no profile at all get the same answer.
	if !exists || !has(who.profiles, position) {
		return cred, forbidden("you have no such profile")
	}
	name, err := wantedVariable(w, r)
	if err != nil {
		return cred, err
	}
	pr := &p.profiles[position]
	if name == "" {
		i := slices.IndexFunc(pr.variables, func(v string) bool { return pr.sources[v] != nil })
		if i < 0 {
			return cred, errNoSource
		}
		name = pr.variables[i]
	}
	if !slices.Contains(pr.variables, name) {
		return cred, notFound("the profile names no such variable")
	}
	req.variable = name
	src := pr.sources[name]
	if src == nil {
		return cred, errNoSource
	}
	req.source = src.kind()
	ctx, cancel := context.WithTimeout(r.Context(), upstreamTimeout)
	defer cancel()
	if cred, err = src.issue(ctx, req); err != nil {
		return cred, err
	}
	if errs := cred.Validate(); len(errs) > 0 {
		return cred, errs
	}
	if strings.Contains(cred.Value, req.token) {
		return cred, errors.New("it returned the person's own access token")
	}
	cred.Env, cred.ExpiresAt = name, cred.ExpiresAt.UTC().Truncate(time.Second)
	return cred, nil
}

func wantedVariable(w http.ResponseWriter, r *http.Request) (string, error) {
	want := asp.CredentialRequest{EnvVar: r.URL.Query().Get("env_var")}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxCredentialRequest))
	if errors.As(err, new(*http.MaxBytesError)) {
		return "", &refusal{status: http.StatusRequestEntityTooLarge, code: "invalid_request", detail: "the body is larger than 4 KiB"}
	}
	if err != nil || len(bytes.TrimSpace(body)) > 0 && json.Unmarshal(body, &want) != nil {
		return "", &refusal{status: http.StatusBadRequest, code: "invalid_request", detail: `the body must be JSON such as {"env_var": "NAME"}`}
	}
	return want.EnvVar, nil
}

// audit writes the one line that each request for a credential leaves.
func (req *request) audit(level slog.Level, outcome string, more ...any) {
	var subject, handle string
	if req.who != nil {
		subject, handle = req.who.subject, req.who.handle()
	}
	req.p.opts.Logger.Log(context.Background(), level, "credential "+outcome, append([]any{
		"audit", "credential", "outcome", outcome, "subject", subject, "handle", handle,
		"profile", req.profile, "env_var", req.variable, "source", req.source,
	}, more...)...)
	req.p.opts.OnCredential(req.source, outcome)
}

func expiry(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Format(time.RFC3339)
}
