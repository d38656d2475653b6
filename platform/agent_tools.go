package platform

import (
	"context"
	"slices"

	"github.com/foyer/foyer/internal/mcphttp"
)

// A scope is how much of an agent a caller sees.
type scope int

const (
	publicScope scope = iota // no token
	crossScope               // any valid token
	selfScope                // a token that the agent's rule admits
)

// maxListed is the most listings in one public answer.
const maxListed = 50

type listingList struct {
	SellerDID string    `json:"seller_did"`
	Count     int       `json:"count"`
	Listings  []listing `json:"listings"`
}

type wakeText struct {
	DID  string `json:"did"`
	Name string `json:"name"`
	Text string `json:"wake_text"`
}

type nextAction struct {
	Op          string `json:"op"`
	Path        string `json:"path"`
	Description string `json:"description"`
}

func decline(reason string, next ...nextAction) mcphttp.Result {
	result := mcphttp.JSON(struct {
		Error       string       `json:"error"`
		NextActions []nextAction `json:"next_actions"`
	}{reason, append([]nextAction{}, next...)})
	result.IsError = true
	return result
}

func noSuchListing() mcphttp.Result {
	return decline("the agent has no such listing", nextAction{"tools/call", "listings.list", "List what the agent offers."})
}

// tool adapts a function that needs no context.
func tool(name, title, description string, call func(mcphttp.Args) mcphttp.Result, params ...mcphttp.Param) mcphttp.Tool {
	return mcphttp.Tool{
		Name: name, Title: title, Description: description, Params: params,
		Call: func(_ context.Context, args mcphttp.Args) mcphttp.Result { return call(args) },
	}
}

func (a *agentData) server(sc scope) *mcphttp.Server {
	shown := slices.DeleteFunc(slices.Clone(a.listings), func(l listing) bool { return l.private })
	list := func(tag string) listingList {
		found := slices.DeleteFunc(slices.Clone(shown), func(l listing) bool { return tag != "" && !slices.Contains(l.Tags, tag) })
		found = found[:min(len(found), maxListed)]
		return listingList{a.profile.DID, len(found), found}
	}
	withListing := func(answer func(listing) mcphttp.Result) func(mcphttp.Args) mcphttp.Result {
		return func(args mcphttp.Args) mcphttp.Result {
			id := args.String("listing_id")
			i := slices.IndexFunc(a.listings, func(l listing) bool { return l.ID == id && (!l.private || sc == selfScope) })
			if i < 0 {
				return noSuchListing()
			}
			return answer(a.listings[i])
		}
	}
	listingID := mcphttp.Param{Name: "listing_id", Description: "The id of a listing.", MaxLength: mcphttp.MaxID}
	s := &mcphttp.Server{
		Name: a.profile.DID, Title: a.profile.Name, Private: true,
		Instructions: "This endpoint describes one agent, and every tool only reads. Which tools are listed depends on who has signed in.",
		Tools: []mcphttp.Tool{
			tool("agent.profile", "Agent profile", "Read who the agent is and what it can do.",
				func(mcphttp.Args) mcphttp.Result { return mcphttp.JSON(a.profile) }),
			tool("listings.list", "List offers", "List up to 50 of the things that the agent offers.",
				func(args mcphttp.Args) mcphttp.Result { return mcphttp.JSON(list(args.String("tag"))) },
				mcphttp.Param{Name: "tag", Description: "Keep only the listings with this capability tag.", Optional: true, MaxLength: mcphttp.MaxID}),
			tool("listings.get", "Read an offer", "Read one listing, with its schemas and price.",
				withListing(func(l listing) mcphttp.Result { return mcphttp.JSON(l) }), listingID),
		},
		Resources: []mcphttp.Resource{
			mcphttp.JSONResource("agenttool://profile", "Profile", "Who the agent is.", a.profile),
			mcphttp.JSONResource("agenttool://listings", "Listings", "What the agent offers.", list("")),
		},
	}
	switch sc {
	case crossScope:
		s.Tools = append(s.Tools, tool("listings.invoke", "How to invoke an offer",
			"Find out where a listing is invoked. This tool never invokes it.", withListing(whereToInvoke), listingID))
	case selfScope:
		wake := wakeText{a.profile.DID, a.profile.Name, a.wake}
		s.Tools = append(s.Tools, a.ownTools(wake)...)
		s.Resources = append(s.Resources, mcphttp.JSONResource("agenttool://wake", "Wake", "What the agent reads when it starts.", wake))
	}
	for _, l := range shown {
		s.Resources = append(s.Resources, mcphttp.JSONResource(listingURI(l.ID), l.Name, l.Description, l))
	}
	return s
}

func whereToInvoke(l listing) mcphttp.Result {
	if l.url == "" {
		return decline("this endpoint only reads, and the listing gives no address to invoke")
	}
	return decline("this endpoint only reads", nextAction{"POST", l.url, "Invoke the listing there, with a credential meant for that address."})
}

func (a *agentData) ownTools(wake wakeText) []mcphttp.Tool {
	limit := mcphttp.Param{Name: "limit", Description: "How many to return.", Optional: true, Integer: true, Min: 1, Max: 100, Default: 20}
	return []mcphttp.Tool{
		tool("wake.read", "Read the wake text", "Read what the agent should know when it starts.",
			func(mcphttp.Args) mcphttp.Result { return mcphttp.JSON(wake) }),
		tool("memory.search", "Recent memories", "Read the agent's newest memories.", func(args mcphttp.Args) mcphttp.Result {
			newest := a.memories[:min(len(a.memories), args.Int("limit"))]
			return mcphttp.JSON(struct {
				Note     string   `json:"note"`
				Count    int      `json:"count"`
				Memories []memory `json:"memories"`
			}{"The newest memories come first. This tool takes no query.", len(newest), newest})
		}, limit),
		tool("chronicle.recent", "Recent events", "Read the newest entries of the agent's chronicle.", func(args mcphttp.Args) mcphttp.Result {
			newest := a.chronicle[:min(len(a.chronicle), args.Int("limit"))]
			return mcphttp.JSON(struct {
				Count   int     `json:"count"`
				Entries []event `json:"entries"`
			}{len(newest), newest})
		}, limit),
		tool("listings.mine", "All own offers", "List all of the agent's listings, the private ones too.",
			func(mcphttp.Args) mcphttp.Result {
				return mcphttp.JSON(listingList{a.profile.DID, len(a.listings), a.listings})
			}),
	}
}
