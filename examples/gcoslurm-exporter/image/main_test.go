//go:build linux

package main

import (
	"archive/tar"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestImageRunsExporter(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag := must(name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/exporter:test"))
	image, tarballPath := must(buildImage(runtime.GOARCH)), filepath.Join(t.TempDir(), "image.tar")
	must(writeImage(image, tag, tarballPath))
	reference := must(writeImage(image, tag, ""))

	for source, image := range map[string]v1.Image{
		"tarball": must(tarball.ImageFromPath(tarballPath, &tag)), "registry": must(remote.Image(must(name.NewDigest(reference)))),
	} {
		if err := validate.Image(image); err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		files := tar.NewReader(mutate.Extract(image))
		header, directory := must(files.Next()), t.TempDir()
		if err := os.WriteFile(filepath.Join(directory, header.Name), must(io.ReadAll(files)), header.FileInfo().Mode()); err != nil {
			t.Fatal(err)
		}
		entrypoint := filepath.Join(directory, must(image.ConfigFile()).Config.Entrypoint[0])
		if output, err := exec.Command(entrypoint, "-help").CombinedOutput(); err != nil || !strings.Contains(string(output), "slurmrestd") {
			t.Errorf("%s: %v\n%s", source, err, output)
		}
	}
}
