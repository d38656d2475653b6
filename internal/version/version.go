// Package version reports which release of foyer is running.
package version

import (
	"runtime/debug"
	"strings"
)

const module = "github.com/foyer/foyer"

// release is set by the linker in release builds.
var release string

// String returns the version without a leading "v", such as "1.2.0".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && strings.HasPrefix(m.Version, "v") {
				return m.Version[1:]
			}
		}
	}
	return "0.0.0-dev"
}
