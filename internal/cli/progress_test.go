//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestLongWorkShowsOnATerminalAndIsWipedAway(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = screen.Close(), terminal.Close() })
	a, shown := &app{stderr: terminal}, bufio.NewReader(screen)
	a.working("quick")()
	stop := a.working("loading")
	const want = "foyer: loading, 1 s"
	if got, _ := shown.ReadString('s'); got != "\r"+want {
		t.Errorf("got %q, want %q", got, want)
	}
	stop()
	fmt.Fprint(terminal, "!")
	if got, _ := shown.ReadString('!'); !strings.HasSuffix(got, "\r"+strings.Repeat(" ", len(want))+"\r!") {
		t.Errorf("the line is not blanked: %q", got)
	}
}
