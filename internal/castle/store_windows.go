package castle

import "io/fs"

// Windows has no permission bits: a folder inherits the access list of its parent.
func isPrivate(fs.FileInfo) bool { return true }
