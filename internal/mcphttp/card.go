package mcphttp

import (
	"net/url"
	"slices"
	"strings"

	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/internal/version"
)

// Card returns the server card of the endpoint at a path of origin. The name
// must be unique on that host.
func Card(origin, path, name, description string) *doors.ServerCard {
	labels := strings.Split(CardHost(origin), ".")
	slices.Reverse(labels)
	return &doors.ServerCard{
		Name: strings.Join(labels, ".") + "/" + name, Version: version.String(), Description: description,
		Remotes: []doors.Remote{{Type: "streamable-http", URL: origin + path, Versions: Versions()}},
	}
}

// CardHost returns an origin's host in the characters that card names allow.
func CardHost(origin string) string {
	u, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	return strings.NewReplacer(":", "-", "_", "-").Replace(u.Hostname())
}
