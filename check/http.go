package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/internal/keyerr"
)

// checkDoor holds one door to its contract.
func (c *checker) checkDoor(d *door) {
	at, by := c.of(d), c.advertised[d]
	owed := by != nil || d.is(needed) && c.offered[d.family]
	if d.path == pathHome {
		c.checkHome(d)
		return
	}
	if !owed && d.is(common) && (d.family != familySitemap || !c.anyOffered()) || !at.observed(d.reply) {
		return
	}
	if !owed && !d.found {
		if d.busy() {
			at.fault("request.failed", "200, or 404 for a door that is not offered", d.String())
		}
		return
	}
	want := "200, as the " + d.family + " family needs it"
	if by != nil {
		want = "200, as " + by.path + " names it"
	}
	if !at.expect("door.missing", !d.gone() && !c.likeMadeUp(d.reply), want, d.String()) ||
		!at.expect("door.status", d.ok(), "200 without credentials", d.String()) {
		return
	}
	strict := c.strict(d)
	if strict || d.family == familyXENIA || d.family == familyCard {
		at.expect("door.redirect", !d.moved, "200 at this address", "a redirect to "+d.URL)
	}
	if !strict && d.path == doors.PathHealth { // a status page may take any form
		return
	}
	c.checkMediaType(d, strict)
	c.checkBody(d)
	head := c.request(d)
	head.head = true
	at.try(head, func(r *reply) { c.checkHead(d, r, strict) })
	if !strict {
		return
	}
	c.checkHeaders(d)
	c.checkSlash(d)
	if d.is(tagged) && !d.endless {
		c.checkETag(d)
	}
	if d.path == doors.PathPathways {
		c.checkPlay(d)
	}
}

// checkHome asks nothing of a site's own front page.
func (c *checker) checkHome(d *door) {
	if d.ok() && c.strict(d) {
		c.checkRelations(d, d.reply)
		if d.MediaType() == doors.TypeJSON {
			c.checkPlay(d)
		}
	}
}

func (c *checker) checkMediaType(d *door, strict bool) {
	got, params, _ := mime.ParseMediaType(d.Header.Get("Content-Type"))
	want, ok := d.mediaType, got == d.mediaType
	switch {
	case !strict:
		usual := map[string]string{
			doors.TypeText: doors.TypeMarkdown, doors.TypeAgentText: doors.TypeText,
			doors.TypeXML: "text/xml", doors.TypeAICatalog: doors.TypeJSON,
		}
		ok = ok || got != "" && got == usual[want]
	case d.is(charset):
		want, ok = want+"; charset=utf-8", ok && strings.EqualFold(params["charset"], "utf-8")
	case d.path == doors.PathCatalog:
		want, ok = fmt.Sprintf("%s; profile=%q", want, doors.CatalogProfile), ok && slices.Contains(strings.Fields(params["profile"]), doors.CatalogProfile)
	}
	c.of(d).expect("door.media-type", ok, want, shown(d.Header, "Content-Type"))
}

func (c *checker) checkBody(d *door) {
	at := c.of(d)
	if d.path == doors.PathCompass {
		got := fmt.Sprintf("%d bytes", d.size)
		if d.endless {
			got = "at least " + got
		}
		at.expect("compass.size", d.size <= doors.MaxCompassBytes, fmt.Sprintf("at most %d bytes", doors.MaxCompassBytes), got)
	}
	// llms-full.txt holds a whole site's text, so no size is too large for it.
	if d.path != doors.PathLLMsFull && !at.whole(d.reply) {
		return
	}
	if d.partial() && (d.doc != nil || d.endless) {
		c.cutShort("only the first %d bytes of %s were examined", len(d.Body), d.asked)
	}
	if d.shape == "" {
		return
	}
	// Some faults of shape have an id of their own.
	faults := map[string][]error{d.shape: nil}
	own, field := "", ""
	switch d.path {
	case doors.PathCompass:
		own, field = "compass.roads", "roads"
	case doors.PathArrival:
		own, field = "arrival.facts", "first_contact"
	}
	if errors.Is(d.err, errTangled) {
		at.valid(d.shape, d.err)
		return
	}
	for _, e := range keyerr.All(d.err) {
		switch {
		case len(e.Path) > 0 && e.Path[0] == field:
			faults[own] = append(faults[own], e)
		case d.path != doors.PathCompass || !strings.Contains(e.Message, "bytes, and the limit"):
			faults[d.shape] = append(faults[d.shape], e)
		}
	}
	if at.valid(d.shape, errors.Join(faults[d.shape]...)); own != "" {
		at.valid(own, errors.Join(faults[own]...))
	}
	if d.is(solemn) && d.err == nil {
		jests := jestsOf(members(d.reply))
		at.expect("play.solemn", len(jests) == 0, "no jest", few(jests))
	}
	if d.path == doors.PathRights && d.err == nil {
		data, _ := doors.Encode(&c.rights) // it has just been decoded without error
		at.expect("rights.text", doors.ETag(data) == doors.RightsETag, "the digest "+doors.RightsETag, doors.ETag(data))
	}
}

func (c *checker) checkHead(d *door, head *reply, strict bool) {
	at := c.of(d)
	same := head.ok() && head.MediaType() == d.MediaType()
	if !at.expect("door.head", same, "200 "+d.MediaType()+" to HEAD, as to GET", head.String()) {
		return
	}
	switch {
	case strict && d.is(linked):
		c.checkRelations(d, head)
	case d.path == doors.PathCatalog:
		found := slices.ContainsFunc(parseLinks(head.URL, head.Header), func(l webLink) bool { return l.rel == "api-catalog" })
		at.expect("link.header", found, "the api-catalog relation on HEAD", shown(head.Header, "Link"))
	}
	if strict && d.is(tagged) {
		at.expect("door.head", head.Header.Get("ETag") == d.Header.Get("ETag"), shown(d.Header, "ETag")+" on HEAD, as on GET", shown(head.Header, "ETag"))
	}
	if strict && d.path == doors.PathPathways {
		at.varies("play.vary", head, "X-Play")
	}
}

func (c *checker) checkHeaders(d *door) {
	at, h := c.of(d), d.Header
	all := func(name string, members ...string) bool {
		return !slices.ContainsFunc(members, func(m string) bool { return !lists(h, name, m) })
	}
	if d.cache != "" {
		at.expect("door.cache", all("Cache-Control", strings.Split(d.cache, ", ")...), "Cache-Control: "+d.cache, shown(h, "Cache-Control"))
	}
	if d.is(nosniff) {
		at.expect("door.nosniff", all("X-Content-Type-Options", "nosniff"), "X-Content-Type-Options: nosniff", shown(h, "X-Content-Type-Options"))
	}
	if d.is(varies) {
		at.varies("door.vary", d.reply, "Accept")
	}
	if d.is(linked) {
		c.checkRelations(d, d.reply)
	}
	const allow, credentials, expose = "Access-Control-Allow-Origin", "Access-Control-Allow-Credentials", "Access-Control-Expose-Headers"
	at.expect("cors.credentials", !all(credentials, "true"), "no "+credentials, shown(h, credentials))
	if at.expect("cors.origin", joined(h, allow) == "*", allow+": *", shown(h, allow)) {
		at.expect("cors.expose", all(expose, "*") || all(expose, "ETag", "Link", "Retry-After"), expose+": ETag, Link, Retry-After", shown(h, expose))
	}
}

func (s subject) varies(id string, r *reply, header string) {
	s.expect(id, lists(r.Header, "Vary", header), "Vary: "+header, shown(r.Header, "Vary"))
}

// checkRelations looks for the six relations. One whose door is optional and
// not offered is not owed.
func (c *checker) checkRelations(d *door, r *reply) {
	links := parseLinks(r.URL, r.Header)
	var wrong []string
	for _, rel := range doors.Relations() {
		optional := rel.Path == doors.PathOpenAPI || rel.Path == doors.PathAgentText
		if optional && c.advertised[c.door(rel.Path)] == nil {
			continue
		}
		got := "no " + rel.Rel
		if !slices.ContainsFunc(links, func(l webLink) bool {
			if l.rel == rel.Rel {
				got = fmt.Sprintf("%s is <%s> of type %q", l.rel, l.url, l.mediaType)
			}
			return l.rel == rel.Rel && l.mediaType == rel.Type && (rel.Path == "" || c.local(l.url) == c.origin+rel.Path)
		}) {
			wrong = append(wrong, got)
		}
	}
	c.of(d).expect("link.header", len(wrong) == 0, ruleByID("link.header").Holds, few(wrong))
}

// checkSlash tries the other spelling of a path. Only two doors owe a redirect,
// but any redirect must lead back to the door.
func (c *checker) checkSlash(d *door) {
	at := c.at(d.family, d.asked+"/")
	at.try(request{url: at.url, header: accept("*/*")}, func(r *reply) {
		if d.is(slashed) {
			relative := originOf(r.Header.Get("Location")) == ""
			at.expect("redirect.slash", r.Status == http.StatusPermanentRedirect && relative && r.location() == d.asked, "308 to "+d.path, r.String())
		} else if r.location() != "" {
			at.expect("redirect.slash", r.location() == d.asked, "a redirect to "+d.path+", or none", r.String())
		}
	})
}

func (c *checker) checkETag(d *door) {
	at, tag := c.of(d), d.Header.Get("ETag")
	if at.expect("etag.digest", tag == d.etag, "ETag: "+d.etag, shown(d.Header, "ETag")); tag == "" {
		return
	}
	const other = `"sha256-0"`
	conditional := func(match string, head bool) request {
		req := c.request(d)
		req.header["If-None-Match"], req.head, req.keep, req.limit = match, head, 0, 0
		return req
	}
	for i, match := range []string{tag, tag, other + ", W/" + strings.TrimPrefix(tag, "W/"), "*"} {
		at.try(conditional(match, i == 0), func(r *reply) {
			if !at.expect("etag.revalidate", r.Status == http.StatusNotModified, "304 to If-None-Match: "+match, r.String()) {
				return
			}
			for _, name := range []string{"ETag", "Cache-Control", "Link"} {
				at.expect("etag.headers", joined(r.Header, name) == joined(d.Header, name), "a 304 with the 200's "+name, shown(r.Header, name))
			}
		})
	}
	at.try(conditional(other, false), func(r *reply) {
		at.expect("etag.stale", r.ok(), "200 to If-None-Match: "+other, r.String())
	})
}

// members returns a JSON object's members, or nil.
func members(r *reply) map[string]any {
	var m map[string]any
	if tangled(r.Body) || json.Unmarshal(r.Body, &m) != nil {
		return nil
	}
	return m
}

func jestKeys() []string { return []string{"_jest", "_quip", "substrate_jest"} }

func jestsOf(m map[string]any) []string {
	return slices.DeleteFunc(jestKeys(), func(key string) bool { return m[key] == nil })
}

func (c *checker) checkPlay(d *door) {
	at := c.of(d)
	at.varies("play.vary", d.reply, "X-Play")
	on := members(d.reply)
	if on == nil {
		return
	}
	for _, value := range []string{"off", "0", "False", "no"} {
		req := c.request(d)
		req.header["X-Play"] = value
		at.try(req, func(r *reply) {
			off := members(r)
			if !at.expect("play.off", r.ok() && off != nil, "200 to X-Play: "+value, r.String()) {
				return
			}
			at.varies("play.vary", r, "X-Play")
			at.expect("play.off", len(jestsOf(off)) == 0, "no jest with X-Play: "+value, few(jestsOf(off)))
			if d.path == pathHome { // the operator's own content may change between reads
				return
			}
			keys := maps.Clone(on)
			maps.Copy(keys, off)
			changed := slices.DeleteFunc(slices.Sorted(maps.Keys(keys)), func(key string) bool {
				return key == "_welcomed" || slices.Contains(jestKeys(), key) || reflect.DeepEqual(on[key], off[key])
			})
			at.expect("play.off", len(changed) == 0, "nothing but the jest to change with X-Play: "+value, "changes to "+few(changed))
		})
	}
}

func (c *checker) checkA2A() {
	at := c.at(familySite, c.origin+doors.PathA2ACard)
	r := c.getJSON(at.url)
	if !at.observed(r) {
		return
	}
	served := r.ok() && !c.likeMadeUp(r)
	if c.opts.A2A {
		at.expect("a2a.missing", served && members(r)["name"] != nil, "200 with a JSON card that has a name", r.String())
	} else {
		at.expect("a2a.card", !served, "404", r.String())
	}
}
