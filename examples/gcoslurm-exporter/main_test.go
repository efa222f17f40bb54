package main

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

const (
	testToken      = "test-token"
	expectedSample = `gcoslurm_node_set_demand{node_set="cpu"} 2`
)

// serveFakeSlurm responds as slurmrestd does with one pending job for two nodes.
func serveFakeSlurm(w http.ResponseWriter, r *http.Request) {
	body, isKnown := map[string]string{
		"/slurm/v0.0.44/jobs/": `{"jobs": [{"job_id": 1, "job_state": ["PENDING"], "state_reason": "Resources", "priority": 1, "partition": "cpu",
			"node_count": 2, "cpus": 2, "tres_req_str": "cpu=2,node=2"}]}`,
		"/slurm/v0.0.44/jobs/state/":   `{"jobs": [{"job_id": "1"}, {"job_id": "2"}]}`,
		"/slurm/v0.0.44/nodes/":        `{"nodes": []}`,
		"/slurm/v0.0.44/licenses/":     `{"licenses": []}`,
		"/slurmdb/v0.0.44/user/daemon": `{"users": [{"administrator_level": ["Operator"]}]}`,
		"/slurmdb/v0.0.44/user/alice":  `{"users": [{"administrator_level": ["None"]}]}`,
		"/slurmdb/v0.0.44/user/bob":    `{"users": []}`,
	}[r.URL.Path]
	if !isKnown || r.Header.Get("X-SLURM-USER-TOKEN") != testToken {
		w.WriteHeader(http.StatusUnauthorized)
	}
	_, _ = io.WriteString(w, body)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func newTestSource(t *testing.T, slurmrestd http.HandlerFunc) source {
	server := httptest.NewServer(slurmrestd)
	t.Cleanup(server.Close)
	directory := t.TempDir()
	s := source{url: server.URL, specPath: filepath.Join(directory, "spec.json"), tokenPath: filepath.Join(directory, "token")}
	cluster, _ := slurmconfig.Normalize(slurmconfig.Default(), slurmconfig.Environment{})
	spec, _ := json.Marshal(cluster.BuildDemandSpec())
	writeFile(t, s.specPath, string(spec))
	writeFile(t, s.tokenPath, testToken+"\n")
	return s
}

func TestComputeDemand(t *testing.T) {
	respond := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for name, c := range map[string]struct {
		slurmrestd                           http.HandlerFunc
		operator, token, spec, expectedError string
		maxJobCount                          int
	}{
		"success":        {},
		"operator":       {operator: "daemon"},
		"at job limit":   {maxJobCount: 2},
		"over job limit": {maxJobCount: 1, expectedError: "2 job records"},
		"plain user":     {operator: "alice", expectedError: "not an operator"},
		"unknown user":   {operator: "bob", expectedError: "not an operator"},
		"expired token":  {token: "old-token", expectedError: "401"},
		"newer spec":     {spec: `{"new_field": 1}`, expectedError: "new_field"},
		"server error":   {slurmrestd: respond(http.StatusBadGateway, `{"jobs": []}`), expectedError: "502"},
		"redirect":       {slurmrestd: respond(http.StatusFound, ""), expectedError: "302"},
		"truncated body": {slurmrestd: respond(http.StatusOK, `{"jobs": [{`), expectedError: "jobs"},
		"hidden jobs": {expectedError: "PrivateData", slurmrestd: func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/jobs/") {
				respond(http.StatusOK, `{"jobs": []}`)(w, r)
			} else {
				serveFakeSlurm(w, r)
			}
		}},
		"missing list": {slurmrestd: respond(http.StatusOK, `{}`), expectedError: "jobs"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.slurmrestd == nil {
				c.slurmrestd = serveFakeSlurm
			}
			s := newTestSource(t, c.slurmrestd)
			s.operator, s.maxJobCount = c.operator, c.maxJobCount
			for path, content := range map[string]string{s.tokenPath: c.token, s.specPath: c.spec} {
				if content != "" {
					writeFile(t, path, content)
				}
			}
			nodeSets, err := s.computeDemand(t.Context())
			if c.expectedError == "" && (err != nil || nodeSets[0].Replicas != 2) {
				t.Errorf("expected 2 replicas, actual %+v, %v", nodeSets, err)
			}
			if c.expectedError != "" && (err == nil || !strings.Contains(err.Error(), c.expectedError) || strings.Contains(err.Error(), "-token")) {
				t.Errorf("expected an error with %q and without the token, actual %v", c.expectedError, err)
			}
		})
	}
}

func TestStaleDemandIsNotServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		collector := &demandCollector{maxAge: time.Minute}
		collector.recordSuccess([]demand.NodeSet{{Name: "cpu", Replicas: 2}})
		for _, expected := range []bool{true, false} {
			time.Sleep(40 * time.Second)
			response := httptest.NewRecorder()
			newHandler(collector).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
			if strings.Contains(response.Body.String(), expectedSample) != expected {
				t.Errorf("expected the gauge: %t, actual:\n%s", expected, response.Body)
			}
		}
	})
}

func TestExporterSurvivesTimeoutAndShutsDown(t *testing.T) {
	var isUnresponsive atomic.Bool
	o := options{pollInterval: time.Millisecond, timeout: 500 * time.Millisecond}
	o.source = newTestSource(t, func(w http.ResponseWriter, r *http.Request) {
		if isUnresponsive.Load() {
			<-r.Context().Done()
		}
		serveFakeSlurm(w, r)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- runExporter(ctx, o, listener) }()
	getPage := func(path string) string {
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("GET %s: %v, %v", path, response, err)
		}
		defer response.Body.Close()
		page, _ := io.ReadAll(response.Body)
		return string(page)
	}
	for _, unresponsive := range []bool{false, true, false} {
		isUnresponsive.Store(unresponsive)
		for start := time.Now(); strings.Contains(getPage("/metrics"), expectedSample) == unresponsive; time.Sleep(5 * time.Millisecond) {
			if time.Since(start) > time.Minute {
				t.Fatalf("slurmrestd is unresponsive: %t, but the metrics are:\n%s", unresponsive, getPage("/metrics"))
			}
		}
		getPage("/healthz")
	}
	cancel()
	if err := <-result; err != nil {
		t.Error(err)
	}
}

func TestParseOptions(t *testing.T) {
	const required = "--url=u --spec=s --token=t "
	for args, isValid := range map[string]bool{
		required: true, "": false, required + "extra": false, required + "--interval=0s": false, required + "--unknown": false,
	} {
		var stderr strings.Builder
		if _, err := parseOptions(strings.Fields(args), &stderr); (err == nil) != isValid || (stderr.Len() == 0) != isValid {
			t.Errorf("%q: error %v, output %q", args, err, &stderr)
		}
	}
}
