package main

import (
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

var (
	demandDesc   = prometheus.NewDesc(demand.MetricName, "Replicas that the node set needs. Absent if the last poll failed or is stale.", []string{demand.NodeSetLabel}, nil)
	failuresDesc = prometheus.NewDesc("gcoslurm_exporter_poll_failures_total", "Polls of slurmrestd that failed.", nil, nil)
)

// demandCollector serves the result of the last poll, unless that failed or is older than maxAge.
type demandCollector struct {
	maxAge time.Duration

	mutex        sync.Mutex
	nodeSets     []demand.NodeSet
	updateTime   time.Time
	failureCount int
}

func (c *demandCollector) recordSuccess(nodeSets []demand.NodeSet) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.nodeSets, c.updateTime = nodeSets, time.Now()
}

func (c *demandCollector) recordFailure() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.nodeSets = nil
	c.failureCount++
}

func (c *demandCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- demandDesc
	descs <- failuresDesc
}

func (c *demandCollector) Collect(metrics chan<- prometheus.Metric) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	metrics <- prometheus.MustNewConstMetric(failuresDesc, prometheus.CounterValue, float64(c.failureCount))
	if time.Since(c.updateTime) > c.maxAge {
		return
	}
	for _, set := range c.nodeSets {
		metrics <- prometheus.MustNewConstMetric(demandDesc, prometheus.GaugeValue, float64(set.Replicas), set.Name)
	}
}

func newHandler(collector *demandCollector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	// Health does not depend on slurmrestd: a restart would not help, and helm --wait would fail.
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return mux
}
