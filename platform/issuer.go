package platform

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/foyer/foyer/internal/fetch"
)

const (
	// However many unknown keys callers name, the provider's are read
	// fetchBurst times at once and then once every fetchEvery.
	fetchBurst = 3
	fetchEvery = 3 * time.Second
	// staleWait is how long a request waits for keys that are long overdue.
	staleWait = 2 * time.Second
	// metadataLife is how long the provider's endpoints are taken as known.
	metadataLife = time.Hour
)

// errUnavailable means that a token could not be judged either way.
var errUnavailable = errors.New("the identity provider cannot be reached")

// An issuer is what is known of the identity provider. It is refreshed by the
// requests that use it, and what it last learnt stays good through an outage.
type issuer struct {
	url     string
	client  *fetch.Client
	log     *slog.Logger
	observe func(call string, ok bool)

	keys    atomic.Pointer[keySet]
	failing atomic.Bool // the last attempt to read the keys failed
	fetches *rate.Limiter

	mu       sync.Mutex
	fetching chan struct{} // closed when the fetch under way ends
	metadata *fetch.IssuerMetadata
	learnt   time.Time

	discovery singleflight.Group
}

type keySet struct {
	keys    []publicKey
	fetched time.Time
}

type publicKey struct {
	jose.JSONWebKey
	thumbprint string
}

func (s *keySet) holds(thumbprint string) bool {
	return slices.ContainsFunc(s.keys, func(k publicKey) bool { return k.thumbprint == thumbprint })
}

func newIssuer(url string, client *fetch.Client, log *slog.Logger, observe func(string, bool)) *issuer {
	is := &issuer{url: url, client: client, log: log, observe: observe, fetches: rate.NewLimiter(rate.Every(fetchEvery), fetchBurst)}
	is.keys.Store(&keySet{})
	return is
}

// endpoints returns the provider's metadata.
func (is *issuer) endpoints() (*fetch.IssuerMetadata, error) {
	is.mu.Lock()
	known, fresh := is.metadata, time.Since(is.learnt) < metadataLife
	is.mu.Unlock()
	if fresh {
		return known, nil
	}
	found, err, _ := is.discovery.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), upstreamTimeout)
		defer cancel()
		m, err := is.client.Issuer(ctx, is.url)
		if err != nil && known == nil {
			return nil, err
		}
		if err != nil {
			m = known
		}
		is.mu.Lock()
		defer is.mu.Unlock()
		is.metadata, is.learnt = m, time.Now()
		return m, nil
	})
	if err != nil {
		return nil, err
	}
	return found.(*fetch.IssuerMetadata), nil
}

// currentKeys returns the known keys, and has them read again once they are
// older than maxAge. It waits for that only after a quiet spell, when a
// withdrawn key would otherwise get one more use.
func (is *issuer) currentKeys(ctx context.Context, now time.Time, maxAge time.Duration) *keySet {
	set := is.keys.Load()
	age := now.Sub(set.fetched)
	if age < maxAge || set.fetched.IsZero() {
		return set
	}
	// One read is kept for a new key, which may come as an outage ends.
	if done := is.refresh(1); done != nil && age >= 2*maxAge && !is.failing.Load() {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(staleWait):
		}
	}
	return is.keys.Load()
}

// refresh starts to read the keys, or joins the read under way. It returns nil
// when a read would not leave spare ones within the limit.
func (is *issuer) refresh(spare float64) <-chan struct{} {
	is.mu.Lock()
	defer is.mu.Unlock()
	if is.fetching != nil || is.fetches.Tokens() < 1+spare || !is.fetches.Allow() {
		return is.fetching
	}
	done := make(chan struct{})
	is.fetching = done
	go func() {
		set, err := is.fetchKeys()
		is.observe("keys", err == nil)
		if err == nil {
			is.keys.Store(set)
		}
		switch wasFailing := is.failing.Swap(err != nil); {
		case err != nil && !wasFailing && is.keys.Load().fetched.IsZero():
			is.log.Error("cannot read the identity provider's keys; its tokens get 503 until that is mended", "issuer", is.url, "error", err.Error())
		case err != nil && !wasFailing:
			is.log.Error("cannot read the identity provider's keys; those already known stay in use", "issuer", is.url, "error", err.Error())
		case err == nil && wasFailing:
			is.log.Info("the identity provider answers again", "issuer", is.url)
		}
		is.mu.Lock()
		is.fetching = nil
		is.mu.Unlock()
		close(done)
	}()
	return done
}

func (is *issuer) fetchKeys() (*keySet, error) {
	m, err := is.endpoints()
	if err != nil {
		return nil, err
	}
	if m.JWKSURI == "" {
		return nil, errors.New("its metadata has no jwks_uri")
	}
	resp, err := is.client.Get(context.Background(), m.JWKSURI, "")
	if err != nil {
		return nil, err
	}
	if resp.Status != http.StatusOK {
		is.mu.Lock()
		is.learnt = time.Time{} // the keys may have moved
		is.mu.Unlock()
		return nil, resp.StatusError()
	}
	var doc struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if json.Unmarshal(resp.Body, &doc) != nil || doc.Keys == nil {
		return nil, fmt.Errorf("%s is not a key set", resp.URL)
	}
	set := &keySet{fetched: time.Now()}
	for _, raw := range doc.Keys {
		// One key of an unknown or weak kind must not take the others with it.
		var key jose.JSONWebKey
		if json.Unmarshal(raw, &key) != nil || key.Use == "enc" || algorithmFor(key.Key) == "" {
			continue
		}
		if thumbprint, err := key.Thumbprint(crypto.SHA256); err == nil {
			set.keys = append(set.keys, publicKey{key, string(thumbprint)})
		}
	}
	return set, nil
}

// verify returns the thumbprint of the provider's key that made the signature.
func (is *issuer) verify(ctx context.Context, jws *jose.JSONWebSignature, set *keySet) (string, error) {
	for asked := false; ; asked = true {
		for _, key := range set.keys {
			if signedBy(jws, key.JSONWebKey) {
				return key.thumbprint, nil
			}
		}
		if asked {
			break
		}
		// The provider may have a new key.
		if done := is.refresh(0); done != nil {
			select {
			case <-done:
			case <-ctx.Done():
				return "", errUnavailable
			}
		}
		latest := is.keys.Load()
		if latest == set {
			break
		}
		set = latest
	}
	kid := jws.Signatures[0].Header.KeyID
	if is.failing.Load() && !slices.ContainsFunc(set.keys, func(k publicKey) bool { return k.KeyID == kid }) {
		return "", errUnavailable
	}
	return "", errSignature
}

func signedBy(jws *jose.JSONWebSignature, key jose.JSONWebKey) bool {
	h := jws.Signatures[0].Header
	if h.KeyID != "" && key.KeyID != "" && h.KeyID != key.KeyID || key.Algorithm != "" && key.Algorithm != h.Algorithm {
		return false
	}
	_, err := jws.Verify(key.Key)
	return err == nil
}
