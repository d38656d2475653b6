package binding

import (
	"path/filepath"

	"github.com/foyer/foyer/internal/edit"
)

func windsurf() *Tool {
	return &Tool{
		ID: "windsurf", Name: "Windsurf", Command: "windsurf",
		Dir: func(h Host) string { return filepath.Join(h.Home, ".codeium", "windsurf") },
		settings: func(s *Settings) {
			s.addServers(s.open(s.file("mcp_config.json"), edit.JSONC, edit.NoLock), "mcpServers", func(m server) any {
				e := s.mcpEntry(m, "${env:").untyped()
				e.ServerURL, e.URL = e.URL, ""
				return e
			})
			s.noteRun(false)
		},
	}
}
