package canon

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxFileSize is the size in bytes past which a page or an image is refused.
const MaxFileSize = 16 << 20

// Load reads the .md, .mdx and .markdown files under dir. It leaves out drafts,
// unlisted pages, names that start with a dot, and symbolic links that lead out
// of dir. A broken file becomes a [Problem]; the error is for a folder that
// cannot be read at all. opts may be nil.
func Load(dir string, opts *Options) (*Tree, error) {
	folder, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.close()
	t := New(opts)
	t.dir = folder.dir
	files, err := t.list(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot read the docs folder %s: %w", dir, cause(err))
	}

	folder.pages = files
	results := make([]loaded, len(files))
	inParallel(len(files), func(_, i int) { results[i] = loadPage(folder, files[i]) })
	included := map[string]bool{}
	for _, r := range results {
		for _, name := range r.partials {
			included[name] = true
		}
	}
	var pages []*Page
	for _, r := range results {
		t.Problems = append(t.Problems, r.problems...)
		if r.page != nil && (!included[r.page.Path] || !strings.Contains("/"+r.page.Path, "/_")) {
			pages = append(pages, r.page)
		}
	}
	t.adopt(pages)

	used := make([][]string, len(pages))
	inParallel(len(pages), func(_, i int) { used[i] = pages[i].findReferences() })
	t.Images = sortedSet(slices.Concat(used...))
	t.images = make(map[string]string, len(t.Images))
	for _, image := range t.Images {
		t.images[norm.NFC.String(image)] = image
	}
	slices.SortStableFunc(t.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	t.Problems = slices.Compact(t.Problems)
	return t, nil
}

// ReadImage reads one of [Tree.Images] from the folder. Any other name gives
// [fs.ErrNotExist].
func (t *Tree) ReadImage(name string) ([]byte, error) {
	if _, ok := slices.BinarySearch(t.Images, name); !ok {
		return nil, fs.ErrNotExist
	}
	folder, err := openFolder(t.dir)
	if err != nil {
		return nil, err
	}
	defer folder.close()
	data, err := folder.read(name, "")
	return []byte(data), err
}

// list returns the paths of the folder's pages, and records its images.
func (t *Tree) list(f *folder) (pages []string, err error) {
	var walk func(dir string) error
	walk = func(dir string) error {
		resolved, err := filepath.EvalSymlinks(filepath.Join(f.dir, dir))
		if err != nil {
			return err
		}
		entries, err := os.ReadDir(resolved)
		for _, e := range entries {
			name, isDir := path.Join(dir, e.Name()), e.IsDir()
			if isHiddenName(e.Name()) || t.excludes(f, resolved, e) {
				continue
			}
			var err error
			if e.Type()&fs.ModeSymlink != 0 {
				if isDir, err = f.checkLink(name); err != nil && !isDir && !isPageFile(name) && !isImageFile(name) {
					continue
				}
			}
			switch {
			case err != nil:
			case isDir:
				err = walk(name)
			case isPageFile(name):
				pages = append(pages, name)
			case isImageFile(name):
				t.images[norm.NFC.String(name)] = name
			}
			if err != nil {
				t.Problems = append(t.Problems, withheld(name, 0, cause(err).Error()))
			}
		}
		return err
	}
	err = walk(".")
	slices.Sort(pages)
	return pages, err
}

// excludes asks [Options.Exclude] about an entry of the folder dir and, since a
// link can lead into the middle of another folder, about those above its target.
func (t *Tree) excludes(f *folder, dir string, e fs.DirEntry) bool {
	if t.opts.Exclude == nil {
		return false
	}
	name := filepath.Join(dir, e.Name())
	if e.Type()&fs.ModeSymlink == 0 {
		return t.opts.Exclude(name)
	}
	target, _ := filepath.EvalSymlinks(name) // checkLink reports one that dangles
	for ; len(target) > len(f.dir) && target != filepath.Dir(target); target = filepath.Dir(target) {
		if t.opts.Exclude(target) {
			return true
		}
	}
	return false
}

func isHiddenName(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "_drafts"
}

func isImageFile(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg":
		return true
	}
	return false
}

// A folder is a docs folder, opened so that no path can lead out of it.
type folder struct {
	dir  string // absolute, with no symbolic links
	root *os.Root

	pages []string // the page files that may be read, sorted
}

func openFolder(dir string) (*folder, error) {
	var root *os.Root
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err == nil {
		root, err = os.OpenRoot(abs)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the docs folder %s: %w", dir, cause(err))
	}
	return &folder{dir: abs, root: root}, nil
}

func (f *folder) close() { _ = f.root.Close() }

// checkLink says why the symbolic link name must not be followed, if so.
func (f *folder) checkLink(name string) (isDir bool, err error) {
	target, err := filepath.EvalSymlinks(filepath.Join(f.dir, name))
	if err != nil {
		return false, errors.New("the symbolic link leads nowhere")
	}
	info, err := os.Stat(target)
	if err != nil {
		return false, err
	}
	rel, err := filepath.Rel(f.dir, target)
	if err != nil || !filepath.IsLocal(rel) {
		return info.IsDir(), errors.New("the symbolic link leads out of the docs folder")
	}
	rel = filepath.ToSlash(rel)
	// Kubernetes mounts each top-level name as a link into a folder named "..<time>".
	if first, rest, _ := strings.Cut(rel, "/"); strings.HasPrefix(first, "..") && rest == name {
		return info.IsDir(), nil
	}
	switch {
	case info.IsDir():
		return true, errors.New("a symbolic link to a folder is not followed")
	case slices.ContainsFunc(strings.Split(rel, "/"), isHiddenName), isPageFile(rel) != isPageFile(name), isImageFile(rel) != isImageFile(name):
		return false, errors.New("the symbolic link leads to a file that is not published")
	}
	return false, nil
}

var readBuffers sync.Pool

// read returns a file with suffix appended.
func (f *folder) read(name, suffix string) (string, error) {
	// Opening a named pipe would wait for a writer, so look first.
	info, err := f.root.Stat(name)
	switch {
	case err != nil:
		return "", cause(err)
	case !info.Mode().IsRegular():
		return "", errors.New("this is not a regular file")
	case info.Size() > MaxFileSize:
		return "", fmt.Errorf("the file is larger than %d MiB", MaxFileSize>>20)
	}
	file, err := f.root.Open(name)
	if err != nil {
		return "", cause(err)
	}
	defer func() { _ = file.Close() }()
	buffer, ok := readBuffers.Get().(*[32 << 10]byte)
	if !ok {
		buffer = new([32 << 10]byte)
	}
	defer readBuffers.Put(buffer)
	var b strings.Builder
	b.Grow(int(info.Size()) + len(suffix))
	_, err = io.CopyBuffer(&b, io.LimitReader(file, MaxFileSize), buffer[:])
	b.WriteString(suffix)
	return b.String(), cause(err)
}

// readText returns a file as clean text.
func (f *folder) readText(name string) (string, *lineError) {
	text, err := f.read(name, "\n") // saves copying a page that has no final newline
	if err != nil {
		return "", &lineError{0, err.Error()}
	}
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		n := 0
		for line := range strings.Lines(text) {
			if n++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
				break
			}
		}
		return "", &lineError{n, "the file is not UTF-8 text; save it as UTF-8"}
	}
	return cleanText(text), nil
}

// cleanText drops byte order marks and makes every line end in LF.
func cleanText(s string) string {
	s = strings.TrimLeft(s, "\ufeff")
	if strings.Contains(s, "\r") {
		s = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(s)
	}
	return s
}

// readPage returns a file's text, its front matter and the text after that.
func (f *folder) readPage(name string) (text string, front frontMatter, body string, fault *lineError) {
	if text, fault = f.readText(name); fault == nil {
		front, body, fault = splitFrontMatter(text)
	}
	return text, front, body, fault
}

type loaded struct {
	page     *Page // nil if it is not published
	partials []string
	problems []Problem
}

func loadPage(f *folder, name string) loaded {
	text, front, body, fault := f.readPage(name)
	switch {
	case fault != nil:
		return loaded{problems: []Problem{withheld(name, fault.line, fault.msg)}}
	case front.hidden:
		return loaded{}
	case !isMDX(name, body):
		return loaded{page: newPage(name, front, body)}
	}
	mdx := flattener{folder: f, out: make([]byte, 0, len(body))}
	mdx.flatten(name, text, body)
	return loaded{newPage(name, front, string(mdx.out)), mdx.partials, mdx.problems}
}

func withheld(name string, line int, why string) Problem {
	return Problem{Path: name, Line: line, Message: "not published: " + why, Withheld: true}
}

// cause drops the operation and path from a file error.
func cause(err error) error {
	var p *fs.PathError
	if errors.As(err, &p) {
		return p.Err
	}
	return err
}

// workersFor returns how many goroutines [inParallel] uses for n jobs.
func workersFor(n int) int { return min(runtime.GOMAXPROCS(0), 8, 1+n/16) }

// inParallel calls do for each job from 0 to n-1, with the number of its worker.
func inParallel(n int, do func(worker, job int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for w := range workersFor(n) {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(w, i)
			}
		})
	}
	wg.Wait()
}
