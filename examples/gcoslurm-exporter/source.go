package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

// source locates the inputs of the demand. Each poll reads both files, since Kubernetes updates them in place.
type source struct {
	url, specPath, tokenPath string
	// operator is the token's user, if it must be an operator to see all jobs.
	operator string
	// maxJobCount is the longest job list that slurmrestd has memory for, or 0.
	maxJobCount int
}

// restClient uses no proxy and follows no redirect, either of which would receive the token.
var restClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (s source) computeDemand(ctx context.Context) ([]demand.NodeSet, error) {
	spec, err := readSpec(s.specPath)
	if err != nil {
		return nil, err
	}
	if s.operator != "" {
		if err := s.checkOperator(ctx); err != nil {
			return nil, err
		}
	}
	jobCount, err := s.countJobs(ctx)
	if err != nil {
		return nil, err
	}
	if s.maxJobCount > 0 && jobCount > s.maxJobCount {
		return nil, fmt.Errorf("slurmctld has %d job records, and slurmrestd has memory for %d; raise its limit in pod_templates.restapi", jobCount, s.maxJobCount)
	}
	// In this order, a job that starts between two requests is counted twice instead of not at all.
	var bodies []io.Reader
	for _, resource := range []string{"jobs", "nodes", "licenses"} {
		body, err := s.get(ctx, "slurm", resource+"/")
		if err != nil {
			return nil, err
		}
		defer body.Close()
		bodies = append(bodies, body)
	}
	state, err := demand.ParseState(bodies[0], bodies[1], bodies[2])
	if err != nil {
		return nil, err
	}
	if jobCount > 0 && len(state.Jobs) == 0 {
		return nil, fmt.Errorf("slurmctld has %d job records, but lists none; check whether PrivateData hides them from the token's user", jobCount)
	}
	result, err := demand.Compute(spec, state, time.Now())
	return result.NodeSets, err
}

// readSpec rejects unknown fields: an exporter that is older than the values could underestimate the demand.
func readSpec(path string) (spec demand.Spec, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return spec, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&spec); err != nil {
		return spec, fmt.Errorf("%s: %w; build the image from the gcoslurm version that rendered the values", path, err)
	}
	return spec, nil
}

// checkOperator is required under PrivateData, where Slurm omits other users' jobs without an error.
func (s source) checkOperator(ctx context.Context) error {
	var response struct {
		Users []struct {
			Level []string `json:"administrator_level"`
		}
	}
	if err := s.getJSON(ctx, "slurmdb", "user/"+url.PathEscape(s.operator), &response); err != nil {
		return err
	}
	for _, user := range response.Users {
		if slices.Contains(user.Level, "Operator") || slices.Contains(user.Level, "Administrator") {
			return nil
		}
	}
	return fmt.Errorf("user %s is not an operator in slurmdbd, so PrivateData hides the jobs; check the accounts Job", s.operator)
}

// countJobs reads the list of job states, which PrivateData does not filter, and which costs
// slurmrestd a small fraction of the full list.
func (s source) countJobs(ctx context.Context) (int, error) {
	var response struct{ Jobs []struct{} }
	err := s.getJSON(ctx, "slurm", "jobs/state/", &response)
	return len(response.Jobs), err
}

func (s source) getJSON(ctx context.Context, api, path string, target any) error {
	body, err := s.get(ctx, api, path)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(target); err != nil {
		return fmt.Errorf("decoding %s: %w", path, err)
	}
	return nil
}

// get returns the body of a successful response from slurmrestd's API "slurm" or "slurmdb".
func (s source) get(ctx context.Context, api, path string) (io.ReadCloser, error) {
	token, err := os.ReadFile(s.tokenPath)
	if err != nil {
		return nil, err
	}
	address := strings.Join([]string{strings.TrimSuffix(s.url, "/"), api, slurmconfig.APIVersion, path}, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-SLURM-USER-TOKEN", strings.TrimSpace(string(token)))
	request.Header.Set("Accept", "application/json")
	response, err := restClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("GET %s: %s", address, response.Status)
	}
	return response.Body, nil
}
