package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

func TestTheConformancePageNamesATestForEveryRule(t *testing.T) {
	page, err := os.ReadFile("../../docs/conformance.md")
	if err != nil {
		t.Fatal(err)
	}
	for family, count := range map[string]int{"D": 4, "A": 8, "W": 6, "P": 12, "H": 4} {
		for n := 1; n <= count; n++ {
			if !regexp.MustCompile(fmt.Sprintf(`(?m)^\| %s%d \|.+\|.+\.Test\w+`, family, n)).Match(page) {
				t.Errorf("no row gives a test for %s%d", family, n)
			}
		}
	}
	for _, named := range regexp.MustCompile(`([\w/]+)\.(Test\w+)`).FindAllStringSubmatch(string(page), -1) {
		files, _ := filepath.Glob(filepath.Join("../..", named[1], "*_test.go"))
		if !slices.ContainsFunc(files, func(file string) bool {
			source, _ := os.ReadFile(file)
			return bytes.Contains(source, []byte("\nfunc "+named[2]+"("))
		}) {
			t.Errorf("%s does not exist", named[0])
		}
	}
}
