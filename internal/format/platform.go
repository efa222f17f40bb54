package format

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/tree"
)

func newPlatformFormats() []spec.Format {
	return []spec.Format{
		// Services are named after the release, and a Service's name starts with a letter.
		{Name: "release-name", Check: pattern{lowercase, lowercase + Digits + "-", lowercase + Digits, 53}.newCheck("a release name", "lowercase letters, digits and -, starting with a letter")},
		{Name: "class-name", Check: newObjectNameCheck(func(value string) bool { return value == "" || isSubdomain(value) })},
		{Name: "annotation", Number: preserveNumber, AcceptsShorthand: true, Verbatim: true},
		{Name: "sshd-value", Check: checkSSHDValue, Normalize: normalizeSSHDValue, Number: preserveNumber, AcceptsShorthand: true},
		{Name: "url", Check: checkURL},
		{Name: "slurm-version", Check: CheckSlurmVersion, Number: preserveNumber},
		{Name: "image-tag", Check: newCheck(isOptionalImageTag, "is not an image tag", "a value such as "+compat.DefaultImageTag), Number: preserveNumber},
		{Name: "image-registry", Check: newCheck(isOptionalRegistry, "is not a registry with an optional path",
			"a value such as registry.example.com/slinkyproject, without a scheme or a trailing slash")},
		newRawFormat("pod-template", 64),
		newRawFormat("manifest", 1024),
	}
}

func checkSSHDValue(value string) error {
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return diag.NewError("the value is empty, or has a line break or a control character", "write one line of text")
	}
	return nil
}

// normalizeSSHDValue converts a boolean to the form that sshd accepts.
func normalizeSSHDValue(value string) string {
	return cmp.Or(map[string]string{"true": "yes", "false": "no"}[strings.ToLower(value)], value)
}

// checkURL does not quote value, which may contain a password.
func checkURL(value string) error {
	switch parsed, err := url.Parse(value); {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.RawQuery+parsed.Fragment != "":
		const rule = "the form http://prometheus.monitoring.svc:9090"
		return withRule(diag.NewError("the value is not an HTTP URL without a query", "use "+rule), rule)
	case parsed.User != nil:
		return diag.NewError("the URL contains credentials, which anyone who can read the ScaledObject would see", "remove them")
	}
	return nil
}

// CheckSlurmVersion accepts the empty string, a supported Slurm release, and a newer one.
func CheckSlurmVersion(value string) error {
	release := compat.ParseTagRelease(value)
	switch _, support := compat.LookupSlurm(value); {
	case release != value && release != "":
		return newValueError(value, "is not a Slurm release", "use "+release+"; image_tag selects a maintenance release")
	case release != value || support == compat.Invalid || support == compat.Older:
		return newRuleError(value, "is not a supported Slurm release", compat.FormatSlurmVersions())
	}
	return nil
}

func isOptionalImageTag(value string) bool { return value == "" || imageTagPattern.matches(value) }

func isOptionalRegistry(value string) bool { return value == "" || isImage(value+"/slurmd:1") }

// newRawFormat returns the format of a Kubernetes object. Package render checks its fields.
func newRawFormat(name string, maxKiB int) spec.Format {
	return spec.Format{Name: name, Raw: true, Check: func(text string) error {
		if len(text) > maxKiB<<10 {
			return diag.NewError(fmt.Sprintf("the mapping is larger than %d KiB as JSON", maxKiB), "move large values to a volume")
		}
		if spec.ParseRawObject(text).Kind != tree.Object {
			return diag.NewError("the value is not a JSON object", "")
		}
		return nil
	}}
}
