// Package doors declares the documents behind AgentTool's discovery doors and
// XENIA Surface 0.1, for the code that serves them and the code that reads
// them. It does no I/O.
//
// Begin with [Encode] and [Decode]. Both work from the struct tags, as does
// [Schema]:
//
//	is:"none"      the one value allowed; Encode fills it in
//	in:"a|b"       the values allowed
//	as:"url"       a named pattern
//	max:"500"      the longest string, in code points
//	items:"1,8"    the fewest and the most members of a list; either may be left out
//	unique:"true"  no member of a list may repeat
//	empty:"ok"     the string may be empty
//
// On a list, in, as and max apply to the members. A field is required unless it
// is omitempty, and a required pointer may be null. Unknown fields are allowed,
// except in the [Manifest], [Problem], [Card] and [Rights], and at the top of
// the [Catalog].
package doors

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/keyerr"
)

// ruled is a document with rules that tags cannot state. They run only once
// the shape is right.
type ruled interface{ rules(errs *keyerr.List) }

// bounded is a document with a size limit.
type bounded interface{ maxBytes() int }

// closed is a document that allows no unknown field at any level.
type closed interface{ closed() }

// Decode reads data into doc, which must point to one of this package's
// documents. The error joins one error for each fault, each starting with the
// path of its field, and stops at about a hundred. Even then doc holds whatever
// could be read.
func Decode(data []byte, doc any) error {
	if !utf8.Valid(data) {
		return errors.New("is not valid UTF-8")
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return fmt.Errorf("is not JSON: %w", err)
	}
	var errs keyerr.List
	check(Schema(doc), value, nil, &errs)
	if err := json.Unmarshal(data, doc); err != nil && len(errs) == 0 {
		errs = append(errs, err)
	}
	if r, ok := doc.(ruled); ok && len(errs) == 0 {
		r.rules(&errs)
	}
	if b, ok := doc.(bounded); ok && len(data) > b.maxBytes() {
		errs.Add(nil, "is %d bytes, and the limit is %d", len(data), b.maxBytes())
	}
	return errs.Err()
}

// Encode fills in the fixed values of the document that doc points to and
// returns it as compact JSON. If [Decode] would refuse the result, Encode
// returns that error along with it.
func Encode(doc any) ([]byte, error) {
	v := reflect.ValueOf(doc).Elem()
	fill(v, "")
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(doc); err != nil {
		return nil, err
	}
	data := bytes.TrimSuffix(b.Bytes(), []byte("\n"))
	return data, Decode(data, reflect.New(v.Type()).Interface())
}

// fill sets the fields that have one possible value and makes nil lists empty.
func fill(v reflect.Value, literal string) {
	switch v.Kind() {
	case reflect.String:
		if literal != "" {
			v.SetString(literal)
		}
	case reflect.Bool:
		if literal != "" {
			v.SetBool(literal == "true")
		}
	case reflect.Pointer:
		if !v.IsNil() {
			fill(v.Elem(), literal)
		}
	case reflect.Slice:
		if v.Type() == reflect.TypeFor[json.RawMessage]() {
			return
		}
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := range v.Len() {
			fill(v.Index(i), "")
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			fill(value, field.Tag.Get("is"))
		}
	}
}
