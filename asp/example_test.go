package asp_test

import (
	"fmt"

	"github.com/foyer/foyer/asp"
)

func ExampleParseProfiles() {
	doc, warnings, err := asp.ParseProfiles([]byte(`{
		"v": 1,
		"source": {"id": "acme", "display_name": "Acme", "origin": "https://agents.acme.example"},
		"profiles": [{
			"id": "prod", "displayName": "Production",
			"provider": {"base_url": "https://gateway.acme.example/v1", "wire_api": "responses", "auth": {"env_var": "ACME_API_KEY"}}
		}]
	}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(doc.Profiles[0].DisplayName, doc.Profiles[0].Variables())
	fmt.Println(warnings[0])
	// Output:
	// Production [ACME_API_KEY]
	// profiles[0].displayName is camelCase; field names must be snake_case, as in display_name (rule W1)
}
