package check

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/foyer/foyer/doors"
)

const (
	maxResources     = 8
	maxResourceBytes = 1_000_000
)

func (c *checker) checkXENIA() {
	if !c.door(doors.PathManifest).found {
		return
	}
	for _, r := range c.manifest.Resources[:min(len(c.manifest.Resources), maxResources)] {
		if r.Href = c.local(r.Href); originOf(r.Href) == c.origin {
			c.tasks.Go(func() { c.checkResource(r) })
		}
	}
	notFound := func(prefix string) *reply {
		return c.do(request{url: c.origin + prefix + madeUpPath(), header: accept(doors.TypeProblem), keep: keepDocument})
	}
	at, r := c.at(familyXENIA, c.origin+"/no-such-page"), notFound("")
	if !at.observed(r) || r.ok() && c.madeUp.ok() {
		return
	}
	// On a shared host the doors' server sees only the paths under its own.
	if r.gone() && r.MediaType() != doors.TypeProblem {
		if own := notFound(doors.PathManifest); own.gone() && own.MediaType() == doors.TypeProblem {
			at.fault("xenia.shared-host", "404 "+doors.TypeProblem, r.String())
			r = own
		}
	}
	c.checkProblem(at, "xenia.not-found", r, http.StatusNotFound, doors.CodeNotFound,
		doors.Action{Rel: doors.RelDiscover, Href: c.origin + doors.PathManifest})
}

func (c *checker) checkResource(res doors.Resource) {
	at := c.at(familyXENIA, res.Href)
	r := c.do(request{url: res.Href, header: accept(doors.TypeJSON), keep: maxResourceBytes})
	if !at.observed(r) {
		return
	}
	var doc struct {
		SchemaVersion string `json:"schema_version"`
	}
	ok := r.ok() && r.MediaType() == doors.TypeJSON && !r.endless && json.Unmarshal(r.Body, &doc) == nil && doc.SchemaVersion != ""
	if !at.expect("xenia.resource", ok, ruleByID("xenia.resource").Holds, r.String()) {
		return
	}
	at.varies("door.vary", r, "Accept")
	for _, header := range []string{
		"", "*/*", "text/html;q=0, application/json;q=1", "application/*;q=1, text/html;q=0.2",
		"text/html", "application/json;q=0, */*;q=1", "application/x-xenia-unsupported",
	} {
		want, best := res.DefaultMediaType, 0.0
		if header != "" {
			want = ""
			for _, offer := range slices.Concat([]string{res.DefaultMediaType}, res.Representations) {
				if q := doors.Quality([]string{header}, offer); q > best {
					want, best = offer, q
				}
			}
		}
		at.try(request{url: res.Href, header: accept(header), keep: doors.MaxManifestBytes + 1}, func(r *reply) {
			if want != "" {
				if at.expect("xenia.negotiation", r.ok() && r.MediaType() == want, fmt.Sprintf("200 %s to Accept: %q", want, header), r.String()) {
					at.varies("door.vary", r, "Accept")
				}
			} else if at.expect("xenia.negotiation", r.Status == http.StatusNotAcceptable, fmt.Sprintf("406 to Accept: %q", header), r.String()) {
				c.checkProblem(at, "xenia.not-acceptable", r, http.StatusNotAcceptable, doors.CodeNotAcceptable, doors.Action{Rel: doors.RelRetry, Href: res.Href})
			}
		})
	}
}

func (c *checker) checkProblem(at subject, id string, r *reply, status int, code string, next doors.Action) {
	var p doors.Problem
	if !at.expect(id, r.Status == status && r.MediaType() == doors.TypeProblem, fmt.Sprintf("%d %s", status, doors.TypeProblem), r.String()) ||
		!at.valid(id, decode(r, &p)) {
		return
	}
	at.varies("door.vary", r, "Accept")
	const summary = "status %d, code %s, retryable %t and terminal %t"
	want, got := fmt.Sprintf(summary, status, code, false, false), fmt.Sprintf(summary, p.Status, p.Code, p.Retryable, p.Terminal)
	if !at.expect(id, want == got, want, got) {
		return
	}
	var actions []string
	for _, a := range p.NextActions {
		actions = append(actions, fmt.Sprintf("%s %s as %s", a.Rel, c.local(a.Href), a.Accept))
	}
	want = fmt.Sprintf("%s %s as %s", next.Rel, next.Href, doors.TypeJSON)
	at.expect(id, slices.Contains(actions, want) && (status != http.StatusNotFound || len(actions) == 1), "the next action "+want, few(actions))
}
