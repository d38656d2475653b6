package keyerr

import (
	"errors"
	"slices"
	"testing"
)

func TestAllKeepsEveryPath(t *testing.T) {
	var inner, outer List
	base := append(make(Path, 0, 8), "channels") // spare capacity must not be shared
	first, second := base.Index(0).Key("href"), base.Index(1)
	inner.Add(first, "is %s", "missing")
	inner.Add(second, "repeats")
	outer = append(outer, inner.Err(), errors.New("no path"))

	var got []string
	for _, e := range All(outer.Err()) {
		got = append(got, e.Error())
	}
	if want := []string{"channels[0].href: is missing", "channels[1]: repeats", "no path"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if err := (List{}).Err(); err != nil {
		t.Errorf("an empty list gives %v", err)
	}
}
