package manifest

import (
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Extensions are those of the files that may hold manifests.
var Extensions = []string{".yaml", ".yml", ".json"}

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File is a file that Walk came upon.
type File struct {
	Path string
	// Named tells a file that was asked for from one that was found in a folder.
	Named bool
}

// Name is what messages call the file.
func (f File) Name() string {
	if f.Path == Stdin {
		return "<stdin>"
	}
	return f.Path
}

// Open opens the file, or standard input.
func (f File) Open() (io.ReadCloser, error) {
	if f.Path == Stdin {
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(f.Path)
}

// Read returns the file's objects.
func (f File) Read(options Options) ([]Document, error) {
	source, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return Read(f.Name(), source, options)
}

// Walk yields each path that is a file and, in the order of their names, the files in each
// folder that end in one of the extensions. No path comes twice.
//
// It follows links, but passes over names that start with a dot: a mounted ConfigMap links
// its files into ..data, and would otherwise be read three times.
func Walk(paths []string, extensions ...string) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		w := walker{extensions: extensions, yield: yield, seen: map[string]bool{}, named: map[string]bool{}}
		for _, path := range paths {
			w.named[filepath.Clean(path)] = true
		}
		for _, path := range paths {
			if !w.visit(path, nil) {
				return
			}
		}
	}
}

type walker struct {
	extensions  []string
	yield       func(File, error) bool
	seen, named map[string]bool
}

// visit reports whether to go on. Parents are the folders being walked, to which a link may lead back.
func (w *walker) visit(path string, parents []os.FileInfo) bool {
	clean := filepath.Clean(path)
	if w.seen[clean] {
		return true
	}
	w.seen[clean] = true
	file := File{Path: path, Named: w.named[clean]}
	if path == Stdin && file.Named {
		return w.yield(file, nil)
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return w.folder(file, info, parents)
	case file.Named, w.wanted(path) && (err != nil || info.Mode().IsRegular()):
		return w.yield(file, err)
	default:
		return true
	}
}

func (w *walker) folder(folder File, info os.FileInfo, parents []os.FileInfo) bool {
	if slices.ContainsFunc(parents, func(parent os.FileInfo) bool { return os.SameFile(parent, info) }) {
		return true
	}
	entries, err := os.ReadDir(folder.Path)
	if err != nil {
		return w.yield(folder, err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && !w.visit(filepath.Join(folder.Path, entry.Name()), append(parents, info)) {
			return false
		}
	}
	return true
}

func (w *walker) wanted(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(w.extensions, func(extension string) bool { return strings.HasSuffix(path, extension) })
}
