package manifest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// tree makes empty files and, where a target is given, links, and works among them.
func tree(t *testing.T, entries map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, target := range entries {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target == "" {
			err = errors.Join(err, os.WriteFile(path, nil, 0o600))
		} else {
			err = errors.Join(err, os.Symlink(target, path))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func wantWalk(t *testing.T, paths []string, want ...File) {
	t.Helper()
	var got []File
	for file, err := range Walk(paths, Extensions...) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, file)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFoldersGiveTheirManifestsInOrderAndNamedFilesAlwaysCome(t *testing.T) {
	tree(t, map[string]string{"d/b.YML": "", "d/a/z.json": "", "d/c.yaml": "", "d/notes.txt": "", "d/.git/x.yaml": "", ".hidden": ""})
	wantWalk(t, []string{"d", ".hidden", "-", "d/c.yaml", "./d"},
		File{"d/a/z.json", false}, File{"d/b.YML", false}, File{"d/c.yaml", true}, File{".hidden", true}, File{"-", true})
}

func TestAMountedConfigMapIsReadOnce(t *testing.T) {
	tree(t, map[string]string{
		"m/..2030/a.yaml": "", "m/..2030/sub/b.yaml": "",
		"m/..data": "..2030", "m/a.yaml": "..data/a.yaml", "m/sub": "..data/sub",
	})
	wantWalk(t, []string{"m"}, File{Path: "m/a.yaml"}, File{Path: "m/sub/b.yaml"})
}

func TestALinkToAParentIsNotFollowed(t *testing.T) {
	tree(t, map[string]string{"d/a.yaml": "", "d/e/up": "..", "d/dangling.txt": "gone"})
	wantWalk(t, []string{"d"}, File{Path: "d/a.yaml"})
}

func TestAMissingFileIsAnError(t *testing.T) {
	tree(t, map[string]string{"d/dangling.yaml": "gone"})
	missing := 0
	for _, err := range Walk([]string{"d", "absent"}, Extensions...) {
		if errors.Is(err, fs.ErrNotExist) {
			missing++
		}
	}
	if missing != 2 {
		t.Errorf("got %d errors, want 2", missing)
	}
}
