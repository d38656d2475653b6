package castle

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/foyer/foyer/canon"
)

// TestMain doubles as the process that the tests interrupt.
func TestMain(m *testing.M) {
	if home := os.Getenv("CASTLE_TEST_HOME"); home != "" {
		f := fixtureIn(home)
		if _, err := f.Sync(background, f.file, false); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

var background = context.Background()

type fixture struct {
	Castle
	file string
}

func fixtureIn(home string) fixture {
	return fixture{Castle{home, filepath.Join(home, "repo"), filepath.Join(home, "store")}, filepath.Join(home, "selection.json")}
}

func check(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(file), 0o700), "")
	check(t, os.WriteFile(file, []byte(text), 0o600), "")
}

func (f fixture) git(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", f.Root, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.Home, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	check(t, err, "")
	return strings.TrimSpace(string(out))
}

// commit commits the files and selects exactly those.
func (f fixture) commit(t *testing.T, files map[string]string, retire ...string) {
	t.Helper()
	s := selection{Schema: selectionSchema, Audience: "local-private", Purpose: "p", Retention: "r", RetirePaths: append([]string{}, retire...)}
	for path, text := range files {
		write(t, filepath.Join(f.Root, path), text)
		s.Paths = append(s.Paths, Item{path, "castle:" + kindOf(path) + ":" + filepath.Base(path), kindOf(path)})
	}
	f.git(t, "init")
	f.git(t, "add", ".")
	f.git(t, "commit", "--allow-empty", "-m", "change")
	s.Revision = f.git(t, "rev-parse", "HEAD")
	data, err := json.Marshal(s)
	check(t, err, "")
	write(t, f.file, string(data))
}

func (f fixture) sync(resume bool) error {
	_, err := f.Sync(background, f.file, resume)
	return err
}

func (f fixture) finds(t *testing.T, word string, want int) {
	t.Helper()
	if hits, err := f.Search(word, "", 100); err != nil || len(hits) != want {
		t.Fatalf("%s: got %d hits and %v, want %d", word, len(hits), err, want)
	}
}

func TestChangeRetireWithdraw(t *testing.T) {
	f := fixtureIn(t.TempDir())
	f.commit(t, map[string]string{"rooms/a.md": "apple", "docs/b.md": "banana"})
	write(t, filepath.Join(f.Root, "rooms/a.md"), "uncommitted")
	check(t, f.sync(false), "")
	f.finds(t, "apple", 1)
	f.finds(t, "uncommitted", 0)

	f.commit(t, map[string]string{"rooms/a.md": "cherry"})
	check(t, f.sync(false), "docs/b.md was synced before")
	f.finds(t, "banana", 1)
	f.commit(t, map[string]string{"rooms/a.md": "cherry"}, "docs/b.md")
	check(t, f.sync(false), "")
	check(t, f.sync(false), "")
	f.finds(t, "apple banana", 0)

	write(t, filepath.Join(f.Data, digest("cherry")+".txt"), "forged")
	_, err := f.Show("rooms/a.md")
	check(t, err, "does not match its digest")

	_, err = f.Withdraw("done")
	check(t, err, "")
	f.finds(t, "cherry", 0)
	check(t, f.sync(false), "--resume")
	check(t, f.sync(true), "nothing to retire")
	f.commit(t, map[string]string{"rooms/a.md": "cherry"})
	check(t, f.sync(true), "")
	f.finds(t, "cherry", 1)
}

func TestRefusals(t *testing.T) {
	for want, spoil := range map[string]func(f *fixture){
		"a.md:2: this looks like": func(f *fixture) { f.commit(t, map[string]string{"a.md": "\nghp_" + strings.Repeat("x", 36)}) },
		"control character":       func(f *fixture) { f.commit(t, map[string]string{"a.md": "\x1b[2J"}) },
		"larger than 256 KiB":     func(f *fixture) { f.commit(t, map[string]string{"a.md": strings.Repeat("x", maxDocument+1)}) },
		"partial clone":           func(f *fixture) { f.git(t, "config", "remote.origin.promisor", "true") },
		"inside the checkout":     func(f *fixture) { f.Data = filepath.Join(f.Root, "new", "store") },
		"no part of a Castle":     func(f *fixture) { write(t, filepath.Join(f.Data, "mine.doc"), "") },
		"unknown field":           func(f *fixture) { write(t, f.file, `{"extra": 1}`) },
		"full commit id":          func(f *fixture) { write(t, f.file, `{"schema": "`+selectionSchema+`", "revision": "main"}`) },
		"another checkout": func(f *fixture) {
			check(t, f.sync(false), "")
			check(t, os.Rename(f.Root, f.Root+"2"), "")
			f.Root += "2"
		},
		"another foyer is writing": func(f *fixture) {
			unlock, err := lockStore(f.Data)
			check(t, err, "")
			t.Cleanup(unlock)
		},
	} {
		f := fixtureIn(t.TempDir())
		f.commit(t, map[string]string{"a.md": "text"})
		spoil(&f)
		check(t, f.sync(false), want)
	}
}

func manyFiles(word string) map[string]string {
	files := map[string]string{}
	for i := range 100 {
		files[fmt.Sprintf("words/w%d.md", i)] = fmt.Sprintln(word, i)
	}
	return files
}

// interrupt starts a sync in another process and calls stop while it is writing.
func (f fixture) interrupt(t *testing.T, stop func(*os.Process)) {
	t.Helper()
	for try := range 50 {
		f.commit(t, manyFiles(fmt.Sprint("fresh ", try)))
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env = append(os.Environ(), "CASTLE_TEST_HOME="+f.Home)
		check(t, cmd.Start(), "")
		done := make(chan error, 1)
		go func() { done <- cmd.Wait() }()
		for ; len(done) == 0; time.Sleep(100 * time.Microsecond) {
			if _, err := os.Stat(filepath.Join(f.Data, attemptFile)); err == nil {
				stop(cmd.Process)
				break
			}
		}
		<-done
		if status, _ := f.Status(); status.State == "unfinished" {
			return
		}
	}
	t.Fatal("no sync was stopped part of the way")
}

func TestKilledSyncIsUnreadableUntilRepaired(t *testing.T) {
	f := fixtureIn(t.TempDir())
	for _, repair := range []func(){
		func() { check(t, f.sync(false), ""); f.finds(t, "fresh", 100) },
		func() { _, err := f.Withdraw("crashed"); check(t, err, ""); f.finds(t, "fresh", 0) },
	} {
		f.interrupt(t, func(p *os.Process) { _ = p.Kill() })
		_, err := f.Search("fresh", "", 10)
		check(t, err, "unfinished")
		_, err = f.Show("words/w0.md")
		check(t, err, "unfinished")
		repair()
	}
}

func TestEitherHaltFileStopsASyncPartWay(t *testing.T) {
	for _, name := range []string{"KINGDOM-OS/HALT", ".config/agenttool/castle/HALT"} {
		f := fixtureIn(t.TempDir())
		halt := filepath.Join(f.Home, name)
		f.interrupt(t, func(*os.Process) { write(t, halt, "") })
		check(t, f.sync(false), "halted by "+halt)
		_, err := f.Plan(background, f.file)
		check(t, err, "halted")
		_, err = f.Search("fresh", "", 10)
		check(t, err, "halted")
		_, err = f.Withdraw("halted")
		check(t, err, "")
		if check(t, os.Remove(halt), ""); os.Symlink("nowhere", halt) == nil {
			check(t, f.sync(true), "halted")
		}
	}
}

func FuzzSelection(f *testing.F) {
	f.Add(`{"schema": "` + selectionSchema + `", "revision": "` + strings.Repeat("a", 40) + `", "audience": "local-private", "purpose": "p",
		"retention": "r", "paths": [{"path": "rooms/a.md", "logical_id": "castle:room:a", "kind": "room"}], "retire_paths": []}`)
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSelection([]byte(text)); err == nil {
			for _, item := range s.Paths {
				if strings.Contains("/"+item.Path, "/../") || strings.HasPrefix(item.Path, "/") || strings.Contains(item.Path, "\n") {
					t.Errorf("accepted %q", item.Path)
				}
			}
		}
	})
}

func TestAStoreInsideADocsFolderIsNotPublished(t *testing.T) {
	f := fixtureIn(t.TempDir())
	docs := filepath.Join(f.Home, "docs")
	write(t, filepath.Join(docs, "open.md"), "[a](store/"+digest("canary")+".txt)")
	f.Data = filepath.Join(docs, "store")
	f.commit(t, map[string]string{"a.md": "canary"})
	check(t, f.sync(false), "")
	tree, err := canon.Load(docs, nil)
	check(t, err, "")
	if len(tree.Pages) != 1 || len(tree.Images) != 0 {
		t.Errorf("published %d pages and %v", len(tree.Pages), tree.Images)
	}
}
