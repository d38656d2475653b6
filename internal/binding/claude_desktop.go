package binding

import "github.com/foyer/foyer/internal/edit"

func claudeDesktop() *Tool {
	return &Tool{
		ID: "claude-desktop", Name: "Claude Desktop",
		Dir:       func(h Host) string { return h.appDir("Claude") },
		noGateway: "Claude Desktop takes one only in its third-party mode, which an administrator sets up",
		settings: func(s *Settings) {
			s.addServers(s.open(s.file("claude_desktop_config.json"), edit.JSON, edit.NoLock), "mcpServers", s.stdioOnly)
		},
	}
}
