package doors

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/foyer/foyer/internal/keyerr"
	"github.com/foyer/foyer/internal/plain"
)

// pattern returns what an "as" tag stands for.
func pattern(name string) (expr, description string) {
	switch name {
	case "url":
		return `^(https://[^/?#@\s]+|http://(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?)([/?#]\S*)?$`,
			"an absolute https URL with no user name (http is allowed on loopback)"
	case "path":
		return `^/\S*$`, "a path that starts with a slash"
	case "id":
		return `^[a-z][a-z0-9._-]*$`, "a lower-case letter followed by letters, digits, dots, dashes or underscores"
	case "code":
		return `^[a-z][a-z0-9_]{0,63}$`, "up to 64 lower-case letters, digits and underscores"
	case "name":
		return `^[A-Za-z0-9][A-Za-z0-9._-]{0,119}$`, "up to 120 letters, digits, dots, dashes and underscores, starting with a letter or digit"
	case "semver":
		return `^(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`, "an exact version such as 1.2.3"
	case "operation":
		return `^[A-Z]+ /`, "a method and a path"
	case "urn":
		return `^urn:`, "a URN"
	case "digest":
		return `^sha256:[a-f0-9]{64}$`, "sha256: followed by 64 hex digits"
	case "time":
		return `^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z$`, "a UTC time such as 2026-08-01T12:00:00Z"
	case "server":
		return `^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$`, "a reverse DNS name, a slash and a name"
	}
	panic("doors: unknown pattern " + name)
}

// compiled maps an expression to its *regexp.Regexp.
var compiled sync.Map

func matches(expr, s string) bool {
	re, ok := compiled.Load(expr)
	if !ok {
		re = regexp.MustCompile(expr)
		compiled.Store(expr, re)
	}
	return re.(*regexp.Regexp).MatchString(s)
}

// IsURL reports whether a door may link to s: it is absolute, has no user name,
// and uses https unless it is on loopback.
func IsURL(s string) bool {
	expr, _ := pattern("url")
	return matches(expr, s)
}

// Schema returns the JSON Schema of the document that doc points to. It covers
// the shape, but not the rules that span several fields.
func Schema(doc any) *jsonschema.Schema {
	_, isClosed := doc.(closed)
	s := schemaOf(reflect.TypeOf(doc).Elem(), "", isClosed)
	if _, ok := doc.(*Catalog); ok {
		s.AdditionalProperties = nothing()
	}
	return s
}

func nothing() *jsonschema.Schema { return &jsonschema.Schema{Not: &jsonschema.Schema{}} }

func schemaOf(t reflect.Type, tag reflect.StructTag, isClosed bool) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	literal, fixed := tag.Lookup("is")
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), tag, isClosed)
	case reflect.Bool:
		s.Type = "boolean"
		if fixed {
			s.Const = new(any(literal == "true"))
		}
	case reflect.Int:
		s.Type = "integer"
	case reflect.Float64:
		s.Type = "number"
	case reflect.String:
		s.Type, s.MaxLength = "string", number(tag.Get("max"))
		switch {
		case fixed:
			s.Const = new(any(literal))
		case tag.Get("in") != "":
			for choice := range strings.SplitSeq(tag.Get("in"), "|") {
				s.Enum = append(s.Enum, choice)
			}
		case tag.Get("as") != "":
			s.Pattern, s.Description = pattern(tag.Get("as"))
		case tag.Get("empty") == "":
			s.MinLength = new(1)
		}
	case reflect.Slice:
		if t == reflect.TypeFor[json.RawMessage]() {
			break
		}
		fewest, most, _ := strings.Cut(tag.Get("items"), ",")
		s.Type, s.Items = "array", schemaOf(t.Elem(), tag, isClosed)
		s.MinItems, s.MaxItems, s.UniqueItems = number(fewest), number(most), tag.Get("unique") != ""
	case reflect.Map:
		s.Type, s.AdditionalProperties = "object", schemaOf(t.Elem(), "", isClosed)
	case reflect.Struct:
		s.Type, s.Properties = "object", map[string]*jsonschema.Schema{}
		if isClosed {
			s.AdditionalProperties = nothing()
		}
		for _, f := range reflect.VisibleFields(t) {
			name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
			if f.Anonymous || !f.IsExported() || name == "-" {
				continue
			}
			member := schemaOf(f.Type, f.Tag, isClosed)
			if options == "" {
				s.Required = append(s.Required, name)
				if f.Type.Kind() == reflect.Pointer {
					member.Types, member.Type = []string{member.Type, "null"}, ""
					if member.Const != nil {
						member.Enum, member.Const = []any{*member.Const, nil}, nil
					}
				}
			}
			s.Properties[name] = member
			s.PropertyOrder = append(s.PropertyOrder, name)
		}
	}
	return s
}

func number(s string) *int {
	n, err := strconv.Atoi(s)
	if err != nil {
		return nil
	}
	return &n
}

// maxFaults is where checking stops, since a few bytes can hold many faults.
const maxFaults = 100

// check holds v to a schema made by schemaOf. Unlike the schema library, it
// reports every fault, by the path of the value.
func check(s *jsonschema.Schema, v any, at keyerr.Path, errs *keyerr.List) {
	if len(*errs) >= maxFaults {
		return
	}
	want := s.Type
	if len(s.Types) > 0 {
		if v == nil {
			return
		}
		want = s.Types[0]
	}
	if got := typeOf(v); want != "" && got != want && (want != "number" || got != "integer") {
		errs.Add(at, "must be of type %s, not %s", want, got)
		return
	}
	if s.Const != nil && v != *s.Const {
		errs.Add(at, "must be %s, not %s", show(*s.Const), show(v))
		return
	}
	switch v := v.(type) {
	case string:
		checkString(s, v, at, errs)
	case []any:
		if s.Items != nil {
			checkList(s, v, at, errs)
		}
	case map[string]any:
		for _, name := range s.PropertyOrder {
			if member, ok := v[name]; ok {
				check(s.Properties[name], member, at.Key(name), errs)
			} else if slices.Contains(s.Required, name) {
				errs.Add(at.Key(name), "is missing")
			}
		}
		for _, name := range slices.Sorted(maps.Keys(v)) {
			switch other := s.AdditionalProperties; {
			case other == nil || s.Properties[name] != nil:
			case other.Not != nil:
				errs.Add(at.Key(plain.Excerpt(name, 60)), "is not a field of this document")
			default:
				check(other, v[name], at.Key(plain.Excerpt(name, 60)), errs)
			}
		}
	}
}

func checkString(s *jsonschema.Schema, v string, at keyerr.Path, errs *keyerr.List) {
	switch n := utf8.RuneCountInString(v); {
	case s.Enum != nil && !slices.Contains(s.Enum, any(v)):
		choices := make([]string, len(s.Enum))
		for i, choice := range s.Enum {
			choices[i] = show(choice)
		}
		errs.Add(at, "must be one of %s, not %s", strings.Join(choices, ", "), show(v))
	case s.Pattern != "" && !matches(s.Pattern, v):
		errs.Add(at, "must be %s, not %s", s.Description, show(v))
	case s.MinLength != nil && n == 0:
		errs.Add(at, "must not be empty")
	case s.MaxLength != nil && n > *s.MaxLength:
		errs.Add(at, "is %d characters long, and the limit is %d", n, *s.MaxLength)
	}
}

func checkList(s *jsonschema.Schema, v []any, at keyerr.Path, errs *keyerr.List) {
	if s.MinItems != nil && len(v) < *s.MinItems {
		errs.Add(at, "has %d members, and needs at least %d", len(v), *s.MinItems)
	}
	if s.MaxItems != nil && len(v) > *s.MaxItems {
		errs.Add(at, "has %d members, and the limit is %d", len(v), *s.MaxItems)
	}
	seen := map[string]bool{}
	for i, member := range v {
		check(s.Items, member, at.Index(i), errs)
		if text, ok := member.(string); ok && s.UniqueItems {
			if seen[text] {
				errs.Add(at.Index(i), "repeats %s", show(text))
			}
			seen[text] = true
		}
	}
}

func typeOf(v any) string {
	switch v := v.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case float64:
		if v == math.Trunc(v) {
			return "integer"
		}
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// show quotes someone else's value for a message.
func show(v any) string {
	if s, ok := v.(string); ok {
		return strconv.Quote(plain.Excerpt(s, 120))
	}
	if v == nil {
		return "null"
	}
	return fmt.Sprint(v)
}

// inOrder reports where the key of each member differs from want.
func inOrder[T any](list []T, key func(T) string, at keyerr.Path, field string, want []string, errs *keyerr.List) {
	for i, member := range list[:min(len(list), len(want))] {
		expect(key(member), want[i], at.Index(i).Key(field), errs)
	}
}

func expect(got, want string, at keyerr.Path, errs *keyerr.List) {
	if got != want {
		errs.Add(at, "must be %s, not %s", show(want), show(got))
	}
}
