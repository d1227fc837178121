package policyfile

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/internal/limits"
)

// bundle reads the modules and data of an archive as `opa build` writes it. Nothing is unpacked to disk.
func (l *loader) bundle(name string, source io.Reader) (bool, error) {
	unzipped, err := gzip.NewReader(source)
	if err != nil {
		return false, fmt.Errorf("%s: not a gzipped tar archive: %w", name, err)
	}
	content := limits.NewReader(unzipped, "the unpacked bundle", limits.FileBytes)
	archive := tar.NewReader(content)
	found, size := false, int64(0)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			if _, err = io.Copy(io.Discard, content); err == nil { // gzip's checksum comes last
				return found, nil
			}
		}
		if err == nil {
			// A sparse entry is larger than what the archive holds of it.
			if size += min(header.Size, limits.FileBytes+1); size > limits.FileBytes {
				err = limits.TooLarge("the unpacked bundle", limits.FileBytes)
			}
		}
		if err != nil {
			return false, fmt.Errorf("%s: %w", name, err)
		}
		within := strings.TrimPrefix(path.Clean("/"+header.Name), "/")
		switch entry := name + "/" + within; {
		case header.Typeflag != tar.TypeReg:
		case path.Base(within) == ".manifest":
			if err = checkManifest(within, archive); err != nil {
				err = fmt.Errorf("%s: %w", entry, err)
			}
		case strings.HasPrefix(path.Base(within), "."):
		case strings.HasSuffix(within, ".rego"):
			found, err = true, l.rego(entry, archive)
		case isData(within):
			found, err = true, l.data(entry, within, archive)
		}
		if err != nil {
			return false, err
		}
	}
}

// checkManifest refuses a bundle that would load, but mean something else than it does to OPA.
func checkManifest(within string, source io.Reader) error {
	if within != ".manifest" {
		return errors.New("the manifest is not at the top of the archive, so data would land under the wrong path: build the bundle with opa build")
	}
	var manifest struct {
		Version      int            `json:"rego_version"`
		FileVersions map[string]int `json:"file_rego_versions"`
	}
	if err := json.UnmarshalRead(source, &manifest); err != nil {
		return err
	}
	if slices.Max(slices.AppendSeq([]int{manifest.Version}, maps.Values(manifest.FileVersions))) > 1 {
		return errors.New("the manifest asks for Rego v2, which a module must ask for itself: add import rego.v2 to each, and build the bundle for v1")
	}
	return nil
}
