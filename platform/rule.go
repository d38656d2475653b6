package platform

import (
	"maps"
	"slices"

	"github.com/foyer/foyer/internal/keyerr"
)

// A Rule says who gets something. The zero Rule admits nobody.
type Rule struct {
	// Everyone admits every person with a valid token.
	Everyone bool
	// Claims admits a person who has, for each claim, one of its values.
	Claims map[string][]string
}

func (r Rule) isZero() bool { return !r.Everyone && len(r.Claims) == 0 }

func (r Rule) validate(at keyerr.Path, errs *keyerr.List) {
	if r.isZero() {
		errs.Add(at, "is required, since nothing is granted by default\nwrite 'for: everyone', or claims as in 'for: {groups: [engineering]}'")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Claims)) {
		if values := r.Claims[name]; len(values) == 0 || slices.Contains(values, "") {
			errs.Add(at.Key(name), "needs one or more values, none of them empty")
		}
	}
}

// A grant is one value of one claim.
type grant struct{ claim, value string }

// A condition is met by any one of a claim's accepted values.
type condition struct {
	claim    string
	accepted map[string]bool
}

// A ruleIndex finds the rules that admit a person without trying them all. It
// files each rule under its most selective claim.
type ruleIndex struct {
	rules    [][]condition
	everyone []int
	byGrant  map[grant][]int
	claims   []string // those that appear in byGrant
	named    []string // all that any rule names
}

func newRuleIndex(rules []Rule) *ruleIndex {
	x := &ruleIndex{rules: make([][]condition, len(rules)), byGrant: map[grant][]int{}}
	uses, named := map[grant]int{}, map[string]bool{}
	for i, r := range rules {
		if r.Everyone {
			x.everyone = append(x.everyone, i)
			continue
		}
		for _, claim := range slices.Sorted(maps.Keys(r.Claims)) {
			named[claim] = true
			c := condition{claim, map[string]bool{}}
			for _, v := range r.Claims[claim] {
				if isEmail(claim) {
					v = lowerASCII(v)
				}
				c.accepted[v] = true
				uses[grant{claim, v}]++
			}
			x.rules[i] = append(x.rules[i], c)
		}
	}
	crowd := func(c condition) (n int) {
		for v := range c.accepted {
			n = max(n, uses[grant{c.claim, v}])
		}
		return n
	}
	filed := map[string]bool{}
	for i, conditions := range x.rules {
		if len(conditions) == 0 {
			continue
		}
		c := slices.MinFunc(conditions, func(a, b condition) int { return crowd(a) - crowd(b) })
		filed[c.claim] = true
		for v := range c.accepted {
			x.byGrant[grant{c.claim, v}] = append(x.byGrant[grant{c.claim, v}], i)
		}
	}
	x.claims, x.named = slices.Sorted(maps.Keys(filed)), slices.Sorted(maps.Keys(named))
	return x
}

// admitting returns the positions of the rules that admit claims, in order.
func (x *ruleIndex) admitting(claims Claims) []int {
	found := slices.Clone(x.everyone)
	for _, claim := range x.claims {
		for _, v := range claims.values(claim) {
			found = append(found, x.byGrant[grant{claim, v}]...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(i int) bool {
		return len(x.rules[i]) > 1 && !meets(claims, x.rules[i])
	})
}

// missing returns the claims that rules name and for which claims have no value.
func (x *ruleIndex) missing(claims Claims) []string {
	return slices.DeleteFunc(slices.Clone(x.named), func(name string) bool { return len(claims.values(name)) > 0 })
}

func meets(claims Claims, conditions []condition) bool {
	for _, c := range conditions {
		if !slices.ContainsFunc(claims.values(c.claim), func(v string) bool { return c.accepted[v] }) {
			return false
		}
	}
	return true
}

// evidence adds to into the values by which claims meet the rules at positions.
func (x *ruleIndex) evidence(claims Claims, positions []int, into map[string][]string) {
	for _, i := range positions {
		for _, c := range x.rules[i] {
			for _, v := range claims.values(c.claim) {
				if c.accepted[v] && !slices.Contains(into[c.claim], v) {
					into[c.claim] = append(into[c.claim], v)
				}
			}
		}
	}
}

// has reports whether the sorted positions include i.
func has(positions []int, i int) bool {
	_, ok := slices.BinarySearch(positions, i)
	return ok
}
