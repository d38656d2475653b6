package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/internal/fetch"
	"github.com/foyer/foyer/internal/plain"
)

// CardOptions bound [ReadCard].
type CardOptions struct {
	// Timeout covers the whole read. It defaults to 30 seconds, and may be up to 300.
	Timeout time.Duration
	// MaxBytes caps the body. It defaults to 64 KiB, and may be from 1 KiB to 1 MiB.
	MaxBytes int64
}

// The values of [CardError.Code].
const (
	CardInvalidOptions       = "kingdom_framework_invalid_options"
	CardUnreachable          = "kingdom_framework_unreachable"
	CardRedirectRefused      = "kingdom_framework_redirect_refused"
	CardHTTPError            = "kingdom_framework_http_error"
	CardUnsupportedMediaType = "kingdom_framework_unsupported_media_type"
	CardResponseTooLarge     = "kingdom_framework_response_too_large"
	CardInvalidResponse      = "kingdom_framework_invalid_response"
)

// A CardError says why [ReadCard] returned no card.
type CardError struct {
	Code string
	Err  error
}

func (e *CardError) Error() string { return e.Code + ": " + plain.Text(e.Err.Error()) }
func (e *CardError) Unwrap() error { return e.Err }

// ReadCard reads the framework card under baseURL with one GET, on a client of
// its own that holds no credential or cookie and follows no redirect. baseURL
// must be https, except on loopback. opts may be nil. Any error is a [*CardError].
func ReadCard(ctx context.Context, baseURL string, opts *CardOptions) (*doors.Card, error) {
	fail := func(code, format string, args ...any) error {
		return &CardError{code, fmt.Errorf(format, args...)}
	}
	opts = cmp.Or(opts, new(CardOptions))
	c := fetch.Client{Timeout: cmp.Or(opts.Timeout, 30*time.Second), MaxBytes: cmp.Or(opts.MaxBytes, 64<<10), NoRedirects: true}
	defer c.CloseIdleConnections()
	if c.Timeout < 0 || c.Timeout > 300*time.Second || c.MaxBytes < 1<<10 || c.MaxBytes > 1<<20 {
		return nil, fail(CardInvalidOptions, "the timeout must be at most 300s, and the size from 1 KiB to 1 MiB")
	}
	u, err := url.Parse(baseURL)
	if err != nil || u.Hostname() == "" || !asp.Secure(u) || u.User != nil || strings.ContainsAny(baseURL, "?#") {
		return nil, fail(CardInvalidOptions, "the base URL must be https, or http on loopback, with no user name, query or fragment")
	}
	r, err := c.Get(ctx, strings.TrimRight(baseURL, "/")+doors.PathCard, "")
	switch {
	case errors.Is(err, fetch.ErrTooLarge):
		return nil, fail(CardResponseTooLarge, "%w", err)
	case err != nil:
		return nil, fail(CardUnreachable, "%w", err)
	case r.Status/100 == 3:
		return nil, fail(CardRedirectRefused, "%w", r.StatusError())
	case r.Status != http.StatusOK:
		return nil, fail(CardHTTPError, "%w", r.StatusError())
	}
	if t := r.MediaType(); t != doors.TypeJSON && (!strings.HasPrefix(t, "application/") || !strings.HasSuffix(t, "+json")) {
		return nil, fail(CardUnsupportedMediaType, "%s is %q, not JSON", r.URL, t)
	}
	card := new(doors.Card)
	if err := decode(&reply{Response: *r}, card); err != nil {
		return nil, fail(CardInvalidResponse, "%s: %w", r.URL, err)
	}
	return card, nil
}
