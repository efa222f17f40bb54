package conformance

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

const modulePath = "github.com/gco-io/gcoslurm"

const consumerProgram = `package main

import (
	"log"
	"os"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func main() {
	result, problems := gcoslurm.Build(gcoslurm.Options{}, slurmconfig.File{Name: "slurm.yaml", Data: []byte("enabled: true")})
	if result == nil {
		log.Fatal(problems.Err())
	}
	values, err := result.Encode(gcoslurm.PartValues, gcoslurm.YAML)
	if err != nil {
		log.Fatal(err)
	}
	os.Stdout.Write(values)
}
`

// A shell runs programs in one directory, with some variables added.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) run(args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), s.env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out)
}

func (s shell) writeFile(name, text string) {
	s.t.Helper()
	name = filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

// commitWorkingTree makes a repository of the tracked files as they are now; of all files, in a copy without history.
func commitWorkingTree(t *testing.T) shell {
	if _, err := exec.LookPath("git"); err != nil {
		testkit.SkipOrFail(t, "needs git")
	}
	repo := shell{t, t.TempDir(), []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}
	files := []string{"."}
	if tracked, err := exec.Command("git", "-C", testkit.RepositoryPath(), "ls-files", "-z").Output(); err == nil && len(tracked) > 0 {
		files = slices.DeleteFunc(strings.Split(strings.TrimSuffix(string(tracked), "\x00"), "\x00"), func(name string) bool {
			_, deleted := os.Lstat(testkit.RepositoryPath(name))
			return deleted != nil
		})
	}
	repo.run("git", "init", "-q", "-b", "main")
	repo.run(append([]string{"git", "--work-tree", testkit.RepositoryPath(), "add", "--"}, files...)...)
	repo.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "The working tree")
	return repo
}

// createZipProxy returns a directory that serves the repository as one version of the module.
func createZipProxy(repo shell, version string) string {
	proxy, versions := shell{t: repo.t, dir: repo.t.TempDir()}, modulePath+"/@v/"
	proxy.writeFile(versions+"list", version+"\n")
	proxy.writeFile(versions+version+".info", `{"Version": "`+version+`"}`)
	proxy.writeFile(versions+version+".mod", repo.run("git", "show", "HEAD:go.mod"))
	proxy.writeFile(versions+version+".zip", repo.run("git", "archive", "--format=zip", "--prefix="+modulePath+"@"+version+"/", "HEAD",
		":!internal/conformance", ":!examples/gcoslurm-exporter/image"))
	return proxy.dir
}

func TestAdoption(t *testing.T) {
	t.Parallel()
	repo, checkout := commitWorkingTree(t), shell{t: t, dir: testkit.RepositoryPath()}
	// Other modules come from the local module cache, so nothing below needs the network.
	checkout.run("go", "mod", "download")
	cacheProxy := "file://" + filepath.Join(strings.TrimSpace(checkout.run("go", "env", "GOMODCACHE")), "cache", "download")
	isolatedEnv := []string{"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw", "GOSUMDB=off", "GOWORK=off", "GOTOOLCHAIN=local", "GIT_ALLOW_PROTOCOL=file"}
	expected, err := buildForDefaultSlurm(t, "", []byte("enabled: true")).Encode(gcoslurm.PartValues, gcoslurm.YAML)
	if err != nil {
		t.Fatal(err)
	}
	for source, env := range map[string][]string{
		"git": {"GOPROXY=" + cacheProxy, "GOPRIVATE=" + modulePath, "GONOPROXY=",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repo.dir + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath},
		"zip": {"GOPROXY=file://" + createZipProxy(repo, "v0.1.0") + "," + cacheProxy, "GONOPROXY=none"},
	} {
		t.Run(source, func(t *testing.T) {
			bin := t.TempDir()
			user := shell{t, t.TempDir(), slices.Concat(isolatedEnv, env, []string{"GOBIN=" + bin})}
			user.run("go", "install", modulePath+"/examples/gcoslurm@latest")
			user.writeFile("slurm.yaml", "enabled: true")
			user.run(filepath.Join(bin, "gcoslurm"), "lint", "slurm.yaml")
			if actual := user.run(filepath.Join(bin, "gcoslurm"), "render", "slurm.yaml"); actual != string(expected) {
				t.Errorf("the command renders:\n%s", actual)
			}

			user.run("go", "mod", "init", "example.com/adopter")
			user.run("go", "get", modulePath+"@latest")
			user.writeFile("main.go", consumerProgram)
			if actual := user.run("go", "run", "."); actual != string(expected) {
				t.Errorf("the program renders:\n%s", actual)
			}

			user.writeFile("small/main.go", `package main; import _ "`+modulePath+`/slurmconfig"; func main() {}`)
			for linked := range strings.Lines(user.run("go", "list", "-deps", "./small")) {
				if strings.HasPrefix(linked, "k8s.io/api/") {
					t.Errorf("slurmconfig links %s", linked)
				}
			}
		})
	}
}
