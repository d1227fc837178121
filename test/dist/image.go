package main

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	// localRepository is the chart's default. No node would pull this name from a stranger's registry.
	localRepository = "localhost/pulwark"
	imageSuffix     = ".image.tar"
	versionLabel    = "org.opencontainers.image.version"
)

// writeImage writes, beside the binary, an archive for docker load and kind load. It holds the binary alone.
func writeImage(binary string, target platform, version string) error {
	layer, err := layerOf(binary)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: target.os, Architecture: target.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       "65532:65532",
			Entrypoint: []string{"/pulwark"},
			Labels: map[string]string{
				versionLabel:                        version,
				"org.opencontainers.image.title":    "pulwark",
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	tag, err := name.NewTag(localRepository + ":" + version)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(binary+imageSuffix, tag, image)
}

func layerOf(binary string) (v1.Layer, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := writer.WriteHeader(&tar.Header{Name: "pulwark", Mode: 0o555, Size: int64(len(program))}); err != nil {
		return nil, err
	}
	if _, err := writer.Write(program); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}

// push sends a release's images as one image for all their platforms, with Docker's stored credentials.
func push(ctx context.Context, from, to string) error {
	if to == "" {
		return errors.New("name a repository: make push IMAGE=registry.example.com/pulwark")
	}
	repository, err := name.NewRepository(to, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("%q is not REGISTRY/REPOSITORY, with no tag: %w", to, err)
	}
	index, version, err := indexOf(from)
	if err != nil {
		return err
	}
	tag := repository.Tag(version)
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("Pushed %s@%s\n", tag, digest)
	return nil
}

func indexOf(folder string) (index v1.ImageIndex, version string, err error) {
	archives, err := filepath.Glob(filepath.Join(folder, "pulwark_*"+imageSuffix))
	if err != nil {
		return nil, "", err
	}
	if len(archives) == 0 {
		return nil, "", fmt.Errorf("%s holds no image: run make dist first, with a Linux platform", folder)
	}
	index = mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, archive := range archives {
		image, err := tarball.ImageFromPath(archive, nil)
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", archive, err)
		}
		config, err := image.ConfigFile()
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", archive, err)
		}
		version = config.Config.Labels[versionLabel]
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Platform: config.Platform()})
	}
	return index, version, nil
}
