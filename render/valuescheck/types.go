package valuescheck

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/kubedecode"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// These types have the fields of the operator's CRDs.
type (
	metadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	}
	persistence struct {
		corev1.PersistentVolumeClaimSpec `json:",inline"`
		Enabled                          bool   `json:"enabled"`
		ExistingClaim                    string `json:"existingClaim"`
	}
	metricsEndpoint struct {
		Path          string `json:"path"`
		Interval      string `json:"interval"`
		ScrapeTimeout string `json:"scrapeTimeout"`
	}
	scheduledUpdate struct {
		StartTime metav1.Time     `json:"startTime"`
		Duration  metav1.Duration `json:"duration"`
		Flags     []string        `json:"flags"`
	}
)

var loadDurationPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(0|(\d+y)?(\d+w)?(\d+d)?(\d+h)?(\d+m)?(\d+s)?(\d+ms)?)$`)
})

// checkType checks a value that is not null against a type of keys.tsv that has no member rows.
func (c *checker) checkType(v value, name string, key *chartKey, severity diag.Severity) {
	// A template prints some values without quotes, so the API server reads their text as YAML again.
	printed := tree.Node{Kind: tree.Plain, Text: v.resolve().Text}.ResolvePlain()
	isValid, expected := true, ""
	switch key.typeName {
	case "flag":
		if v.hasKind(tree.String) && printed.Text == "false" {
			reportQuotedFalse(v, name)
		}
	case "printedBoolean":
		isValid, expected = v.node.IsScalar() && (printed.Kind == tree.Bool || printed.Text == ""), "true or false"
		if isValid && v.hasKind(tree.String) && printed.Text == "false" && name == "external" {
			reportQuotedFalse(v, name)
		}
	case "printedInteger", "printedCount":
		_, err := strconv.ParseUint(printed.Text, 10, 31)
		isValid, expected = v.node.IsScalar() && (err == nil || printed.Text == "" || key.typeName == "printedCount" && strings.HasSuffix(printed.Text, "%")), "an integer of 0 or more"
	case "name":
		isValid, expected = v.node.IsScalar() && printed.Kind == tree.String && printed.Text != "null" && !strings.Contains(printed.Text, ": "), "a name that YAML reads as a string without quotes"
	case "text", "block":
		if isValid, expected = v.hasKind(tree.String) || !v.isTrue() && !key.isRequired, "a string"; isValid && key.typeName == "block" {
			checkIndentation(v, severity)
		}
	case "confMap":
		isValid, expected = v.hasKind(tree.Object) || !v.isTrue(), "a mapping"
	case "container", "podSpec": // readComponents decodes those that the chart renders
		isValid, expected = v.hasKind(tree.Object) || !v.isTrue() && !key.isRequired, "a mapping"
	case "list":
		isValid, expected = v.hasKind(tree.List) || v.hasKind(tree.Object) && !v.isTrue(), "a list"
	case "duration":
		isValid, expected = v.hasKind(tree.String) && loadDurationPattern().MatchString(v.toString()), "a duration such as 30s"
	case "choice":
		if choices := strings.Split(key.argument, ","); !slices.Contains(choices, v.toString()) && (key.isCopied || !v.hasKind(tree.String) || v.isTrue()) {
			v.at.Suggest(v.toString(), func() []string { return choices }).Reportf(limitSeverity(severity, c.isNewerChart), diag.CodeUnknownChoice,
				"%s must be one of %s, not %s", secret.Quote(name), strings.Join(choices, ", "), v.node.Describe())
		}
	default:
		if v.isTrue() || key.isCopied || key.typeName == "boolean" || key.typeName == "persistence" || v.hasKind(tree.Bool) || v.hasKind(tree.Number) {
			c.checkKubernetesType(v, key.typeName, severity)
		}
	}
	if !isValid {
		reportWrongType(v, name, expected, severity)
	}
}

func (c *checker) checkKubernetesType(v value, typeName string, severity diag.Severity) {
	switch typeName {
	case "string":
		decode[string](c, v, severity, isInSchema)
	case "boolean":
		decode[bool](c, v, severity, isInSchema)
	case "integer":
		decode[int32](c, v, severity, isInSchema)
	case "count":
		decode[intstr.IntOrString](c, v, severity, isInSchema)
	case "stringMap":
		decode[map[string]string](c, v, severity, isInSchema)
	case "references":
		decode[[]corev1.LocalObjectReference](c, v, severity, isInSchema)
	case "fileReferences":
		decode[[]corev1.ConfigMapEnvSource](c, v, severity, isInSchema)
	case "persistence":
		decode[persistence](c, v, severity, isInSchema)
	case "endpoints":
		decode[[]metricsEndpoint](c, v, severity, isInSchema)
	case "schedule":
		decode[scheduledUpdate](c, v, severity, isInSchema)
	case "strategy":
		decode[appsv1.DeploymentStrategy](c, v, severity, isInSchema)
	case "serviceSpec":
		decode[corev1.ServiceSpec](c, v, severity, isOpaque)
	case "metadata":
		decode[metadata](c, v, severity, isInSchema)
		for label, text := range v.get("labels").iterateMembers() {
			if problems := append(content.IsLabelKey(label), content.IsLabelValue(text.toString())...); len(problems) > 0 {
				text.at.Reportf(severity, diag.CodeInvalidValue, "the API server rejects the label %s: %s", secret.Quote(label), problems[0])
			}
		}
	}
}

// Whether a CRD has a schema for a value. The operator ignores an unknown field of an opaque one, and matches field names in any letter case.
const (
	isInSchema = false
	isOpaque   = true
)

// decode strictly decodes v, and reports its errors with severity.
func decode[T any](c *checker, v value, severity diag.Severity, opaque bool) (decoded T) {
	found := diag.Collector{Root: v.at.Path()}
	kubedecode.Decode(v.node, &decoded, found.At())
	for _, d := range found.Diagnostics {
		if d.Severity = severity; d.Code == diag.CodeUnknownKey {
			if d.Severity = limitSeverity(severity, c.isNewerChart); opaque && (d.Suggestion == "" || strings.EqualFold(d.Suggestion, d.Path[len(d.Path)-1])) {
				d.Severity = diag.Warning
			}
		}
		c.Add(d)
	}
	return decoded
}

func reportQuotedFalse(v value, name string) {
	v.at.Warnf(slurmconfig.CodeMisread, "%s is a string, which the chart evaluates as true", secret.Quote(name)).Fixf("remove the quotes")
}

func reportWrongType(v value, name, expected string, severity diag.Severity) {
	v.at.Reportf(severity, diag.CodeWrongType, "%s must be %s, not %s", secret.Quote(name), expected, v.node.Describe())
}

// checkIndentation checks text that the chart writes as a YAML block, whose first line sets the indentation.
func checkIndentation(v value, severity diag.Severity) {
	first := -1
	for line := range strings.Lines(v.toString()) {
		content := strings.TrimLeft(line, " ")
		if indent := len(line) - len(content); strings.TrimSpace(content) == "" {
			continue
		} else if first < 0 {
			first = indent
		} else if indent < first && content[0] != '#' {
			v.at.Reportf(severity, diag.CodeInvalidValue, "the first line is indented more than a later one, which makes the chart's YAML invalid").Fixf("remove that indentation")
		}
		if first == 0 {
			return
		}
	}
}
