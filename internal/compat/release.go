// Package compat records what differs between the supported releases of Slurm,
// the Slinky chart and Kubernetes. Each release is one table row. A rule reads
// a named capability of a row, and never compares version numbers.
package compat

import (
	"cmp"
	"strconv"
	"strings"
)

// Release is the first two numbers of a version, which select a row.
type Release struct{ Major, Minor int }

// ParseRelease reads the release of a version or an image tag, such as "1.37",
// "v1.3.0-rc1" or "26.05-ubuntu24.04".
func ParseRelease(version string) (release Release, ok bool) {
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	if end := strings.IndexAny(rest, ".-+_"); end >= 0 {
		rest = rest[:end]
	}
	majorNumber, majorErr := strconv.ParseUint(major, 10, 16)
	minorNumber, minorErr := strconv.ParseUint(rest, 10, 16)
	if majorErr != nil || minorErr != nil {
		return Release{}, false
	}
	return Release{int(majorNumber), int(minorNumber)}, true
}

// Compare returns -1, 0 or +1 as r is older than, equal to or newer than other.
func (r Release) Compare(other Release) int {
	return cmp.Or(cmp.Compare(r.Major, other.Major), cmp.Compare(r.Minor, other.Minor))
}

// Support is the result of looking a version up in a table.
type Support uint8

// The results of a lookup, each with the row that the lookup returns.
const (
	Supported Support = iota // the version's own row, or the default row for ""
	Newer                    // the newest row; the caller reports a warning
	Older                    // the oldest row
	Invalid                  // the default row: the string names no release
)

// lookupRow finds the row of version in rows, which are sorted oldest first and end with the default.
func lookupRow[Row any](rows []Row, version string, versionOf func(*Row) string) (*Row, Support) {
	oldest, newest := &rows[0], &rows[len(rows)-1]
	if version == "" || version == versionOf(newest) {
		return newest, Supported
	}
	release, ok := ParseRelease(version)
	if !ok {
		return newest, Invalid
	}
	for i := range rows {
		rowRelease, _ := ParseRelease(versionOf(&rows[i]))
		switch order := release.Compare(rowRelease); {
		case order == 0:
			return &rows[i], Supported
		case order < 0 && i == 0:
			return oldest, Older
		case order < 0:
			return newest, Invalid
		}
	}
	return newest, Newer
}
