package check

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A Level is the outcome of a check, of a family or of a whole run.
type Level string

// The levels, from the mildest.
const (
	NotOffered Level = "not offered"
	Pass       Level = "pass"
	Warn       Level = "warn"
	Unknown    Level = "unknown" // it could not be observed
	Fail       Level = "fail"
)

func worse(a, b Level) Level {
	order := []Level{NotOffered, Pass, Warn, Unknown, Fail}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// A Finding is the outcome of one [Rule] at one address.
type Finding struct {
	ID       string `json:"id"`
	Level    Level  `json:"level"`
	Family   string `json:"family"`
	URL      string `json:"url"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
	Fix      string `json:"fix"`
}

// A Family sums up the checks of one group of doors.
type Family struct {
	Name   string `json:"name"`
	Level  Level  `json:"level"`
	Checks int    `json:"checks"`
}

// A Report is the result of [Run].
type Report struct {
	Origin string `json:"origin"`
	// Result is [Fail] or [Unknown] if any finding is, [NotOffered] if there
	// are no doors, and otherwise [Pass], warnings or not.
	Result   Level    `json:"result"`
	Families []Family `json:"families"`
	// Findings are the checks that did not pass, the gravest first.
	Findings []Finding `json:"findings"`
	Passed   []Finding `json:"-"`
	// Cut says where a limit kept the run from seeing everything.
	Cut      []string `json:"cut_short"`
	Requests int      `json:"requests"`
	Seconds  float64  `json:"seconds"`
}

func (c *checker) report(took time.Duration) *Report {
	r := &Report{
		Origin: c.origin, Result: NotOffered, Findings: []Finding{}, Cut: append([]string{}, slices.Sorted(slices.Values(c.cut))...),
		Requests: c.requests, Seconds: float64(took.Milliseconds()) / 1000,
	}
	if c.anyOffered() {
		r.Result = Pass
	}
	position := map[string]int{}
	for i, rule := range Rules() {
		position[rule.ID] = i
	}
	all := slices.SortedFunc(maps.Values(c.results), func(a, b Finding) int {
		return cmp.Or(position[a.ID]-position[b.ID], cmp.Compare(a.URL, b.URL))
	})
	for _, level := range []Level{Fail, Unknown, Warn, Pass} {
		for _, f := range all {
			switch {
			case f.Level != level:
			case level == Pass:
				r.Passed = append(r.Passed, f)
			default:
				if r.Findings = append(r.Findings, f); level != Warn {
					r.Result = worse(r.Result, level)
				}
			}
		}
	}
	for _, name := range append(Families(), familySite) {
		family := Family{Name: name, Level: NotOffered}
		if c.unreachable() != nil {
			family.Level = Unknown
		}
		for _, f := range all {
			if f.Family == name {
				family.Level = worse(family.Level, f.Level)
				family.Checks++
			}
		}
		if family.Level == NotOffered && c.offered[name] && c.anyOffered() {
			family.Level = Pass
		}
		r.Families = append(r.Families, family)
	}
	return r
}

// String returns the report as a table of families, followed by the findings.
func (r *Report) String() string {
	const mostURLs = 5
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "FAMILY\tRESULT\tCHECKS")
	for _, f := range r.Families {
		checks := "-"
		if f.Checks > 0 {
			checks = fmt.Sprint(f.Checks)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", f.Name, f.Level, checks)
	}
	_ = w.Flush() // a strings.Builder does not fail

	// One fault in a proxy shows at every door, and is told once.
	var kinds []Finding
	urls, counts := map[Finding][]string{}, map[Level]int{}
	for _, f := range r.Findings {
		kind := f
		if kind.URL, kind.Family = "", ""; urls[kind] == nil {
			kinds = append(kinds, kind)
		}
		urls[kind] = append(urls[kind], f.URL)
		counts[f.Level]++
	}
	for _, f := range kinds {
		fmt.Fprintf(&b, "\n%s %s\n", strings.ToUpper(string(f.Level)), f.ID)
		for _, url := range urls[f][:min(len(urls[f]), mostURLs)] {
			fmt.Fprintf(&b, "  at        %s\n", url)
		}
		if more := len(urls[f]) - mostURLs; more > 0 {
			fmt.Fprintf(&b, "            and %d more, which --json lists\n", more)
		}
		fmt.Fprintf(&b, "  expected  %s\n  got       %s\n  fix       %s\n", f.Expected, f.Got, f.Fix)
	}
	b.WriteString("\n")
	for _, note := range r.Cut {
		fmt.Fprintf(&b, "cut short: %s\n", note)
	}
	if r.Result == NotOffered {
		fmt.Fprintf(&b, "%s: no doors found", r.Origin)
	} else {
		fmt.Fprintf(&b, "%s: %d passed, %d failed, %d unknown, %d warned", r.Origin, len(r.Passed), counts[Fail], counts[Unknown], counts[Warn])
	}
	fmt.Fprintf(&b, " (%d requests, %.2fs)\n", r.Requests, r.Seconds)
	return b.String()
}

type (
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Time     float64     `xml:"time,attr"`
		Cases    []junitCase `xml:"testcase"`
		Output   string      `xml:"system-out,omitempty"`
	}
	junitCase struct {
		Class   string        `xml:"classname,attr"`
		Name    string        `xml:"name,attr"`
		Failure *junitMessage `xml:"failure"`
		Error   *junitMessage `xml:"error"`
		Skipped *junitMessage `xml:"skipped"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitMessage struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// JUnit returns the report as JUnit XML, with a test case for each check. What
// could not be observed is an error, and a family that is not offered is skipped.
func (r *Report) JUnit() []byte {
	suite := junitSuite{Name: "foyer check " + r.Origin, Time: r.Seconds, Output: strings.Join(r.Cut, "\n")}
	for _, f := range slices.Concat(r.Findings, r.Passed) {
		c := junitCase{Class: f.Family, Name: f.ID + " " + f.URL}
		m := &junitMessage{f.Got, fmt.Sprintf("expected: %s\ngot: %s\nfix: %s", f.Expected, f.Got, f.Fix)}
		switch f.Level {
		case Fail:
			c.Failure = m
			suite.Failures++
		case Unknown:
			c.Error = m
			suite.Errors++
		case Warn:
			c.Output = "warning\n" + m.Text
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, f := range r.Families {
		if f.Level == NotOffered {
			suite.Cases = append(suite.Cases, junitCase{Class: f.Name, Name: f.Name, Skipped: &junitMessage{Message: string(NotOffered)}})
			suite.Skipped++
		}
	}
	suite.Tests = len(suite.Cases)
	data, _ := xml.MarshalIndent(struct { // strings and numbers always encode
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(data) + "\n")
}
