package plain

import (
	"encoding/json"
	"testing"
)

const awkward = "é\x1b[2J\u009b\x7f\u202e\u2028\r\n\tend"

func TestNothingCanMoveTheCursor(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Line(awkward), "é�[2J����   end"},
		{Text(awkward), "é�[2J����\n\tend"},
		{Line("cut \x9b"), "cut �"},
		{Excerpt("äöü\n", 2), "äö…"},
		{Excerpt("äöü\n", 4), "äöü "},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestJSONKeepsItsValue(t *testing.T) {
	encoded, _ := json.MarshalIndent([]string{awkward}, "", "\t")
	text := JSON(string(encoded))
	var back []string
	if err := json.Unmarshal([]byte(text), &back); err != nil || back[0] != awkward || Text(text) != text {
		t.Errorf("%q gave %q, %v", text, back, err)
	}
}

func TestRedactHidesEverySpelling(t *testing.T) {
	if got, want := Redact(`a/b, "a\/b" and key`, "a/b", "", "key"), `[secret], "[secret]" and [secret]`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
