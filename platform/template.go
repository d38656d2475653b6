package platform

import (
	"errors"
	"strings"

	"github.com/foyer/foyer/internal/keyerr"
)

// expand replaces each {claim} in template. What it puts in is never read again.
func expand(template string, value func(claim string) (string, error)) (string, error) {
	var b strings.Builder
	for {
		text, rest, opened := strings.Cut(template, "{")
		claim, rest, closed := strings.Cut(rest, "}")
		if strings.Contains(text, "}") || opened && (!closed || claim == "" || strings.Contains(claim, "{")) {
			return "", errors.New("has a stray brace\nname a claim as in \"people/{sub}\"")
		}
		b.WriteString(text)
		if !opened {
			return b.String(), nil
		}
		v, err := value(claim)
		if err != nil {
			return "", err
		}
		b.WriteString(v)
		template = rest
	}
}

func (c *checker) template(at keyerr.Path, template string) {
	if _, err := expand(template, func(string) (string, error) { return "", nil }); err != nil {
		c.errs.Add(at, "%v", err)
	}
}

// claim returns the one value that the caller has for a claim.
func (c *caller) claim(name string) (string, error) {
	switch values := c.claims.values(name); {
	case len(values) == 1:
		return values[0], nil
	case isEmail(name):
		return "", forbidden("this credential needs a verified %s claim, which your token lacks", name)
	default:
		return "", forbidden("this credential needs one value of the %s claim, and your token has %d", name, len(values))
	}
}
