package slurmtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

// AddHost makes name resolve to the sandbox's loopback address, as a Service's does before its pods start.
func (s *Sandbox) AddHost(name string) {
	if name != "" && !s.hosts[name] {
		s.hosts[name] = true
		s.appendFile("/etc/hosts", "127.0.0.1 "+name+"\n")
	}
}

// SetHostAddress makes names resolve to another loopback address, such as 127.0.0.3. Daemons can
// then share a port, if each listens only on its own address.
func (s *Sandbox) SetHostAddress(address string, names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.hosts[name] = true
	}
	s.WriteFile("/etc/hosts", address+" "+strings.Join(names, " ")+"\n"+string(testkit.ReadFile(s.t, s.HostPath("/etc/hosts"))))
}

// isListening reads the kernel's socket table, since a daemon logs an error for an empty connection.
func (s *Sandbox) isListening(port string) bool {
	number, _ := strconv.Atoi(port)
	table := testkit.ReadFile(s.t, fmt.Sprintf("/proc/%d/net/tcp", s.init.Process.Pid))
	return bytes.Contains(table, fmt.Appendf(nil, ":%04X 00000000:0000 0A", number))
}

// Get requests an HTTP path from a port on the sandbox's loopback address, and returns the response
// body. An HTTP error status is an error.
func (s *Sandbox) Get(port int, path string) (string, error) {
	client := http.Client{Timeout: timeout, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(_ context.Context, _, address string) (conn net.Conn, err error) {
			err = s.callInNamespaces(func() (err error) {
				conn, err = net.Dial("tcp4", address)
				return err
			})
			return conn, err
		},
	}}
	response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return string(body), err
}

// ProbeLiveness sends the kubelet's liveness probe to the daemon on port.
func (s *Sandbox) ProbeLiveness(port int) error {
	_, err := s.Get(port, "/livez")
	return err
}

// ScrapeMetrics returns one of the controller's pages: "partitions", "nodes", "jobs" or "scheduler".
func (s *Sandbox) ScrapeMetrics(page string) (string, error) {
	port, err := strconv.Atoi(s.readControllerPort())
	if err != nil {
		return "", err
	}
	return s.Get(port, "/metrics/"+page)
}
