package doors_test

import (
	"fmt"

	"github.com/foyer/foyer/doors"
)

func ExampleEncode() {
	data, err := doors.Encode(&doors.Health{Service: "Acme"})
	fmt.Println(string(data), err)
	// Output: {"service":"Acme","status":"alive"} <nil>
}

func ExampleDecode() {
	var health doors.Health
	fmt.Println(doors.Decode([]byte(`{"status":"ok","uptime":12}`), &health))
	// Output:
	// service: is missing
	// status: must be "alive", not "ok"
}
