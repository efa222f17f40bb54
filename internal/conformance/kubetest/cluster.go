// Package kubetest runs a real Kubernetes control plane and Helm for the conformance tests.
// There is no scheduler and no kubelet: objects are admitted and stored, and nothing runs.
package kubetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

// A Cluster is etcd, kube-apiserver and the quota controller on loopback. It is safe for concurrent use.
type Cluster struct {
	directory, url, token string
	client                *http.Client
	daemons               []*daemon

	collections    sync.Map // by apiVersion and kind
	namespaceCount atomic.Int64
	barrier        barrier
}

var shared struct {
	once    sync.Once
	cluster *Cluster
	err     error
}

// SharedCluster returns the one cluster of this test binary, which it starts on first use.
// TestMain must call StopSharedCluster.
func SharedCluster(t testing.TB) *Cluster {
	t.Helper()
	requireServers(t)
	shared.once.Do(func() { shared.cluster, shared.err = startCluster() })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.cluster
}

// NewCluster starts a cluster that is private to one test.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	requireServers(t)
	c, err := startCluster()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

func requireServers(t testing.TB) {
	t.Helper()
	requirePrograms(t, "etcd", "kube-apiserver", "kube-controller-manager")
}

// StopSharedCluster stops the shared cluster, if it was started.
func StopSharedCluster() {
	if shared.cluster != nil {
		shared.cluster.Stop()
	}
}

func requirePrograms(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testkit.SkipOrFail(t, "requires "+program+" on PATH; .ci/conformance installs it")
		}
	}
}

// startCluster runs a new cluster in a temporary directory, with the programs found on PATH.
func startCluster() (*Cluster, error) {
	directory, err := os.MkdirTemp("", "kubetest")
	if err != nil {
		return nil, err
	}
	c := &Cluster{directory: directory, token: rand.Text()}
	if err := c.start(); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// Stop kills the daemons and removes their files.
func (c *Cluster) Stop() {
	for _, d := range slices.Backward(c.daemons) {
		d.stop()
	}
	_ = os.RemoveAll(c.directory)
}

func (c *Cluster) start() error {
	ports, err := findFreePorts(3)
	if err != nil {
		return err
	}
	etcd, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	c.url = "https://127.0.0.1:" + ports[2]
	if err := c.writeCredentials(); err != nil {
		return err
	}
	if err := c.startDaemon("etcd", "--data-dir="+c.filePath("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer); err != nil {
		return err
	}
	if err := c.startDaemon("kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+c.directory,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+ports[2],
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--token-auth-file="+c.filePath("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer="+c.url, "--service-account-key-file="+c.filePath("accounts.key"),
		"--service-account-signing-key-file="+c.filePath("accounts.key"),
		"--disable-admission-plugins=ServiceAccount", // so that a pod requires no ServiceAccount
		"--allow-privileged", "--enable-priority-and-fairness=false"); err != nil {
		return err
	}
	if err := c.retryUntilSuccess("kube-apiserver", c.connect); err != nil {
		return err
	}
	return c.startDaemon("kube-controller-manager", "--kubeconfig="+c.filePath("kubeconfig"), "--controllers=resourcequota",
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000")
}

func (c *Cluster) filePath(name string) string { return filepath.Join(c.directory, name) }

func (c *Cluster) writeCredentials() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return err
	}
	kubeconfig := fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %q}}]
`, c.url, c.token)
	return errors.Join(
		os.WriteFile(c.filePath("accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600),
		os.WriteFile(c.filePath("tokens.csv"), []byte(c.token+",test,test,system:masters\n"), 0o600),
		os.WriteFile(c.filePath("kubeconfig"), kubeconfig, 0o600))
}

// connect trusts the certificate that the server generates, and checks its readiness.
func (c *Cluster) connect() error {
	certificate, err := os.ReadFile(c.filePath("apiserver.crt"))
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	c.client = &http.Client{
		Timeout:   time.Minute,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 32},
	}
	defer c.client.CloseIdleConnections()
	return c.Do(http.MethodGet, "/readyz", nil, nil)
}
