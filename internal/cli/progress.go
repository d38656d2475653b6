package cli

import (
	"fmt"
	"strings"
	"time"
)

// working shows on a terminal how long some work has run, from its first second
// until stop is called. Nothing else may be printed in between.
func (a *app) working(what string) (stop func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		line := ""
		for seconds := 1; ; seconds++ {
			select {
			case <-ticker.C:
				line = fmt.Sprintf("foyer: %s, %d s", what, seconds)
				fmt.Fprint(a.stderr, "\r"+line)
			case done <- struct{}{}:
				if line != "" {
					fmt.Fprint(a.stderr, "\r"+strings.Repeat(" ", len(line))+"\r")
				}
				close(done)
				return
			}
		}
	}()
	return func() {
		<-done // ends the ticking
		<-done // closed once the line is blank
	}
}
