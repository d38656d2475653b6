package check

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/foyer/foyer/doors"
)

func TestReadCard(t *testing.T) {
	const card = `{"schema_version":"agenttool.kingdom.card/0.1","name":"shop","kind":"service","layer":"runtime","owner_sister":"none",` +
		`"domain":"none","state":"active","purpose":"Sells.","dependsOn":[],"adopts":[]}`
	const json = "application/json\n"
	bodies := map[string]string{}
	for prefix, body := range map[string]string{
		"": json + card, "/vendor": "application/x.card+json\n" + card, "/page": "text/html\n" + card,
		"/large": json + card + strings.Repeat(" ", 64<<10), "/extra": json + `{"x":1,` + card[1:],
		"/short": json + strings.Replace(card, `,"adopts":[]`, "", 1), "/latin": json + strings.Replace(card, "Sells", "S\xe9lls", 1),
	} {
		bodies[prefix+doors.PathCard] = body
	}
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimSuffix(r.URL.Path, doors.PathCard) {
		case "/moved":
			http.Redirect(w, r, doors.PathCard, http.StatusPermanentRedirect)
		case "/slow":
			fmt.Fprint(w, "{")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			files(bodies)(w, r)
		}
	})
	for _, tt := range []struct {
		base string
		opts *CardOptions
		code string
	}{
		{origin + "/", nil, ""},
		{origin + "/vendor", nil, ""},
		{origin + "/large", &CardOptions{MaxBytes: 1 << 20}, ""},
		{origin + "/large", nil, CardResponseTooLarge},
		{origin + "/page", nil, CardUnsupportedMediaType},
		{origin + "/extra", nil, CardInvalidResponse},
		{origin + "/short", nil, CardInvalidResponse},
		{origin + "/latin", nil, CardInvalidResponse},
		{origin + "/gone", nil, CardHTTPError},
		{origin + "/moved", nil, CardRedirectRefused},
		{origin + "/slow", &CardOptions{Timeout: 50 * time.Millisecond}, CardUnreachable},
		{origin, &CardOptions{Timeout: time.Hour}, CardInvalidOptions},
		{origin, &CardOptions{MaxBytes: 10}, CardInvalidOptions},
		{origin + "?", nil, CardInvalidOptions},
		{strings.Replace(origin, "//", "//me:made-up@", 1), nil, CardInvalidOptions},
	} {
		got, err := ReadCard(t.Context(), tt.base, tt.opts)
		if e, ok := errors.AsType[*CardError](err); ok && e.Code != tt.code || !ok && (tt.code != "" || got.Name != "shop") {
			t.Errorf("%s: want %q, got %v, %v", tt.base, tt.code, got, err)
		}
	}
}
