package doors_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/gate"
)

const notFound = "/nowhere"

var documents = map[string]func() any{
	doors.PathCompass:  func() any { return &doors.Compass{} },
	doors.PathArrival:  func() any { return &doors.Arrival{} },
	doors.PathPorch:    func() any { return &doors.Porch{} },
	doors.PathOpenSeat: func() any { return &doors.OpenSeat{} },
	doors.PathPathways: func() any { return &doors.Pathways{} },
	doors.PathManifest: func() any { return &doors.Manifest{} },
	doors.PathCard:     func() any { return &doors.Card{} },
	doors.PathCatalog:  func() any { return &doors.Catalog{} },
	doors.PathLocator:  func() any { return &doors.Locator{} },
	notFound:           func() any { return &doors.Problem{} },
}

// samples returns a function that gives a right document for a path.
func samples(t testing.TB) func(path string) string {
	g, err := gate.New(gate.Config{Name: "Acme", Origin: "https://a.example", Summary: "Things."}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(path string) string {
		w := httptest.NewRecorder()
		g.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		return w.Body.String()
	}
}

func TestDecodeFindsEachFault(t *testing.T) {
	sample := samples(t)
	const claim = `"claims":[{"id":"a","statement":"b","scope":["c"],"outcome":"pass","evidence":[],"evidence_state":`
	for _, c := range []struct{ path, from, to, want string }{
		{doors.PathCompass, `{"format"`, `{"_welcomed":{"at":1},"format"`, ""},
		{doors.PathCompass, doors.RoadExit, "stopping, silence, or leaving is complete", ""},
		{doors.PathCompass, `"application_write":false,`, "", "roads[0].application_write: is missing"},
		{doors.PathCompass, `"external_effect":false`, `"external_effect":true`, "roads[0].external_effect: must be false, not true"},
		{doors.PathCompass, `"discovery_grants":[]`, `"discovery_grants":null`, "must be of type array, not null"},
		{doors.PathCompass, `"discovery_grants":[]`, `"discovery_grants":["read"]`, "the limit is 0"},
		{doors.PathCompass, `"id":"inspect"`, `"id":"choose"`, `roads[1].id: must be "inspect"`},
		{doors.PathCompass, `a.example/public/porch`, `10.0.0.1/public/porch`, "roads[0].href: must be"},
		{doors.PathCompass, `no automatic retry`, `no end`, "roads[0].retry"},
		{doors.PathCompass, `"roads":[`, `"roads":[],"old":[`, "roads: has 0 members"},
		{doors.PathCompass, `Acme`, strings.Repeat("a", 8192), "the limit is 8192"},
		{doors.PathCompass, `Acme`, "\xff", "UTF-8"},
		{doors.PathArrival, `"auth_scope":"none"`, `"auth_scope":"bearer"`, "first_contact.auth_scope"},
		{doors.PathArrival, `"role":"discovery_compass"`, `"role":"service_status"`, "must come before"},
		{doors.PathPorch, `"neighbor":null`, `"neighbor":{"name":"x"}`, ""},
		{doors.PathPorch, `"intent":"stay","method":null`, `"intent":"stay","method":"GET"`, "needs no request"},
		{doors.PathPorch, `"method":"GET"`, `"method":"POST"`, `must be one of "GET", null`},
		{doors.PathOpenSeat, `["search","fetch"]`, `["search"]`, "offers[0].tools"},
		{doors.PathPathways, `"sdk_version":"0.0.0-dev"`, `"sdk_version":"latest"`, "an exact version"},
		{doors.PathManifest, `"name":`, `"x\u001b":1,"name":`, "service.x\ufffd: is not a field"},
		{doors.PathManifest, `/framework"`, `/framework?a"`, "no query"},
		{doors.PathManifest, `"consent"`, `"identity control"`, "not_covered[2]: repeats"},
		{doors.PathManifest, `"claims":[`, claim + `"asserted"}`, ""},
		{doors.PathManifest, `"claims":[`, claim + `"tested"}`, "needs a probe"},
		{doors.PathCard, `Things.`, `a\u2028b`, "one line"},
		{doors.PathCard, `"kind":"service"`, `"Kind":"service"`, "kind: is missing"},
		{doors.PathCatalog, `{"linkset"`, `{"a":1,"linkset"`, "a: is not a field"},
		{doors.PathCatalog, `"item":`, `"license":[],"item":`, ""},
		{doors.PathCatalog, `"href":"https://`, `"href":"https://me@`, "no user name"},
		{doors.PathLocator, `"standard":false`, `"standard":true`, "standard"},
		{notFound, `"terminal":false`, `"terminal":true`, "next_actions"},
		{notFound, `"title"`, `"instance":"/x","title"`, "instance"},
	} {
		if !strings.Contains(sample(c.path), c.from) {
			t.Fatalf("%s has no %s", c.path, c.from)
		}
		err := doors.Decode([]byte(strings.Replace(sample(c.path), c.from, c.to, 1)), documents[c.path]())
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %.60s: got %v, want %q", c.path, c.to, err, c.want)
		}
	}
}

func TestParseAgentText(t *testing.T) {
	text, err := doors.ParseAgentText([]byte("\ufeff# note\r\n\r\nPorch: https://a.example/p (start)\r\nporch: again\nbad line\nConvention: other\nLast: 1"))
	if got := text.String(); got != "Porch: https://a.example/p (start)\nLast: 1\n" {
		t.Errorf("read %q", got)
	}
	for _, want := range []string{"line 4 repeats", "line 5 is not", "line 6: Convention must be"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestQuality(t *testing.T) {
	for header, want := range map[string]float64{
		"": 0, "*/*": 1, "text/*;q=0.5, */*": 0.5, "TEXT/HTML ; level=1 ; Q=0.3": 0.3, "text/html;q=0, */*": 0, "text/html;q=NaN": 0, "text/htmlx": 0,
	} {
		if got := doors.Quality([]string{header}, doors.TypeHTML); got != want {
			t.Errorf("%q: got %v, want %v", header, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	sample := samples(f)
	for path := range documents {
		f.Add(path, sample(path))
	}
	f.Add(doors.PathAgentText, sample(doors.PathAgentText))
	f.Fuzz(func(t *testing.T, path, data string) {
		if q := doors.Quality([]string{data}, doors.TypeJSON); !(q >= 0 && q <= 1) {
			t.Errorf("the weight is %v", q)
		}
		_, err := doors.ParseAgentText([]byte(data))
		if doc := documents[path]; doc != nil {
			err = doors.Decode([]byte(data), doc())
		}
		if err != nil && strings.ContainsAny(err.Error(), "\x1b\r\x00") {
			t.Errorf("a control character reaches the message %q", err)
		}
	})
}
