// Command image builds the container image of gcoslurm-exporter, without a Docker daemon or a base image:
//
//	go run -C examples/gcoslurm-exporter/image . [-arch arm64] [-tarball FILE] REFERENCE
//
// It pushes the image with the credentials of docker login, or writes it to FILE, and prints the
// reference with its digest. It is a separate module, so that the library does not require its dependencies.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

const programName = "gcoslurm-exporter"

func main() {
	log.SetFlags(0)
	arch := flag.String("arch", "amd64", "the `architecture` of the nodes that run the exporter")
	tarballPath := flag.String("tarball", "", "write the image to this `file`, instead of pushing it")
	flag.Parse()
	// Strict validation rejects a reference without a registry, which would default to Docker Hub.
	tag, err := name.NewTag(flag.Arg(0), name.StrictValidation)
	if err != nil || flag.NArg() != 1 {
		log.Fatal("expected one argument, REGISTRY/REPOSITORY:TAG")
	}
	image, err := buildImage(*arch)
	if err != nil {
		log.Fatal(err)
	}
	reference, err := writeImage(image, tag, *tarballPath)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reference)
}

// compileExporter returns a static executable of the package in the parent directory.
func compileExporter(arch string) ([]byte, error) {
	directory, err := os.MkdirTemp("", programName)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	path := filepath.Join(directory, programName)
	cmd := exec.Command("go", "build", "-C", "..", "-trimpath", "-ldflags=-s -w", "-o", path)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return os.ReadFile(path)
}

func buildImage(arch string) (v1.Image, error) {
	executable, err := compileExporter(arch)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	headerErr := writer.WriteHeader(&tar.Header{Name: programName, Mode: 0o555, Size: int64(len(executable))})
	_, writeErr := writer.Write(executable)
	if err := errors.Join(headerErr, writeErr, writer.Close()); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil })
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/" + programName}, User: "65534:65534"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// writeImage pushes image unless tarballPath is set, and returns its reference by digest.
func writeImage(image v1.Image, tag name.Tag, tarballPath string) (string, error) {
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	if tarballPath != "" {
		err = tarball.WriteToFile(tarballPath, tag, image)
	} else {
		err = remote.Write(tag, image, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	}
	return tag.Digest(digest.String()).String(), err
}
