package compat

import (
	"path"
	"strings"
)

// ParseTagRelease returns the Slurm release that starts an image tag, such as "26.05" in "26.05.5-ubuntu24.04", or "".
func ParseTagRelease(tag string) string {
	const length = len("26.05")
	if len(tag) < length {
		return ""
	}
	if _, ok := ParseRelease(tag); !ok || tag[2] != '.' || strings.Trim(tag[:2]+tag[3:length], "0123456789") != "" ||
		len(tag) > length && !strings.ContainsAny(tag[length:length+1], ".-_") {
		return ""
	}
	return tag[:length]
}

// ParseImageRelease returns the Slurm release of an image reference, or "" if its tag does not show
// one. Other images also have tags such as 26.11, so the name or the tag must follow Slinky's convention.
func ParseImageRelease(reference string) string {
	name, _, _ := strings.Cut(reference, "@")
	component, tag, _ := strings.Cut(path.Base(name), ":")
	isSlurmImage := strings.Contains(component, "slurm") || strings.HasPrefix(component, "login") || strings.HasPrefix(component, "sackd")
	if strings.Contains(name, "slinkyproject/") || isSlurmImage && (strings.Contains(tag, "-ubuntu") || strings.Contains(tag, "-rockylinux")) {
		return ParseTagRelease(tag)
	}
	return ""
}

// maxReleaseSkew is the age in months of the oldest client that a daemon serves: three releases, one every six months.
const maxReleaseSkew = 18

// CompareClient returns Newer or Older if a daemon of serverRelease rejects a client of clientRelease, and otherwise Supported.
func CompareClient(clientRelease, serverRelease string) Support {
	client, hasClient := ParseRelease(clientRelease)
	server, hasServer := ParseRelease(serverRelease)
	switch months := (server.Major-client.Major)*12 + server.Minor - client.Minor; {
	case !hasClient || !hasServer:
		return Supported
	case months < 0:
		return Newer
	case months > maxReleaseSkew:
		return Older
	}
	return Supported
}
