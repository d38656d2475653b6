package binding

import "github.com/foyer/foyer/internal/edit"

func vscode() *Tool {
	return &Tool{
		ID: "vscode", Name: "VS Code", Command: "code",
		Dir:       func(h Host) string { return h.appDir("Code", "User") },
		noGateway: "VS Code takes a gateway's key only by typing it in",
		settings: func(s *Settings) {
			s.addServers(s.open(s.file("mcp.json"), edit.JSONC, edit.NoLock), "servers", func(m server) any { return s.mcpEntry(m, "${env:") })
			s.noteRun(false)
			settings := s.open(s.file("settings.json"), edit.JSONC, edit.NoLock)
			s.tookMarketplaces = true
			for _, m := range s.Profile.Marketplaces {
				if !isGit(m) {
					s.notef("no marketplace %s: VS Code takes only Git repositories", safeName(m.Name))
					continue
				}
				const key = "chat.plugins.marketplaces"
				if len(settings.Settings) == 0 {
					// The setting replaces the built-in list, so that is kept.
					settings.put(edit.Default, []string{"github/copilot-plugins", "github/awesome-copilot"}, key)
				}
				settings.put(edit.Element, m.URL, key)
				s.Marketplaces = append(s.Marketplaces, safeName(m.Name))
			}
		},
	}
}
