// Package promtest evaluates, for tests, the subset of PromQL that demand queries use.
// The conformance suite tests it against promtool.
package promtest

import (
	"fmt"
	"strconv"
	"strings"
)

// Series identifies one time series.
type Series struct {
	Name, Partition string
	// Target distinguishes two scrapes of the same controller.
	Target int
}

// Scrape holds the values at one time. An empty one is a scrape that failed.
type Scrape map[Series]float64

// ParseScrape reads the slurm_partition_ lines of a metrics page.
func ParseScrape(page string) (Scrape, error) {
	scrape := Scrape{}
	for line := range strings.Lines(page) {
		name, rest, ok := strings.Cut(line, `{partition="`)
		if !ok {
			continue
		}
		partition, text, _ := strings.Cut(rest, `"} `)
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return nil, fmt.Errorf("metrics line %q: %w", line, err)
		}
		scrape[Series{Name: name, Partition: partition}] = value
	}
	return scrape, nil
}

type point struct {
	at    int
	value float64
}

type history struct {
	Series
	points []point
}

// Store holds scrapes in chronological order. Its zero value is empty.
type Store struct {
	byName map[string][]*history
	byKey  map[Series]*history
	latest int
}

// Add records scrapes, at a later second than those before. A series that is missing from them becomes stale.
func (s *Store) Add(at int, scrapes ...Scrape) {
	if s.byKey == nil {
		s.byName, s.byKey = map[string][]*history{}, map[Series]*history{}
	}
	s.latest = at
	for _, scrape := range scrapes {
		for series, value := range scrape {
			h := s.byKey[series]
			if h == nil {
				h = &history{Series: series}
				s.byKey[series], s.byName[series.Name] = h, append(s.byName[series.Name], h)
			}
			h.points = append(h.points, point{at, value})
		}
	}
}
