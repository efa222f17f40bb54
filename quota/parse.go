package quota

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/suggest"
	"github.com/gco-io/gcoslurm/internal/tree"
)

const (
	// maxEntries bounds the quantities and scopes of a namespace, since the cost of Fit is proportional to their number.
	maxEntries = 2000
	// maxValues bounds the values of a file after alias expansion; a document counts as documentWeight.
	maxValues      = 1 << 20
	documentWeight = 100
)

// ParseLimits reads the ResourceQuotas and LimitRanges of a namespace from manifests: JSON or
// YAML documents, or lists as kubectl prints them. An object without a namespace is assumed
// to be in it. Other kinds and namespaces are skipped, and only names and specs are kept.
// If namespace is empty, it is the only one that the file names.
// A file with neither kind is an error, as is an object that the API server would reject.
// The error is a slurmconfig.Diagnostic with a line and column, but no file name.
func ParseLimits(data []byte, namespace string) (Limits, error) {
	if len(data) > tree.MaxBytes {
		return Limits{}, newParseError(diag.Position{}, fmt.Sprintf("the file exceeds the limit of %d MiB", tree.MaxBytes>>20), "")
	}
	text, err := tree.DecodeText(data)
	if err != nil {
		return Limits{}, newParseError(diag.Position{}, "the file is not text: "+err.Error(), "save it as UTF-8")
	}
	r := reader{namespace: namespace, seen: map[[2]string]bool{}}
	for linesBefore, document := range splitDocuments(text) {
		if r.readDocument(linesBefore, document); r.err != nil {
			return Limits{}, r.err
		}
	}
	if namespace == "" && r.otherNamespace != "" {
		cause := "the file has limits for the namespaces " + secret.Quote(r.namespace) + " and " + secret.Quote(r.otherNamespace)
		return Limits{}, newParseError(diag.Position{}, cause, "keep only those of the release's namespace")
	}
	if len(r.seen) == 0 {
		message := "the file has no ResourceQuota or LimitRange for the namespace " + secret.Quote(namespace)
		if r.otherNamespace != "" {
			message += "; it has one for " + secret.Quote(r.otherNamespace)
		}
		return Limits{}, newParseError(diag.Position{}, message, "")
	}
	return r.limits, nil
}

func newParseError(position diag.Position, cause, fix string) error {
	return diag.Compose(diag.Diagnostic{Severity: diag.Error, Code: diag.CodeInvalidValue, Position: position, Cause: cause, Fix: fix})
}

// splitDocuments splits text before each line that starts with "---" and a space, which YAML allows
// nowhere inside a document. It yields the number of preceding lines and the document.
func splitDocuments(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var start, end, linesBefore, lines int
		for line := range bytes.Lines(text) {
			if rest, ok := bytes.CutPrefix(line, []byte("---")); ok && (len(rest) == 0 || rest[0] <= ' ') {
				if !yield(linesBefore, text[start:end]) {
					return
				}
				start, linesBefore = end, lines
			}
			end, lines = end+len(line), lines+1
		}
		yield(linesBefore, text[start:])
	}
}

// A reader records its first error, after which its result is discarded.
type reader struct {
	namespace              string
	limits                 Limits
	seen                   map[[2]string]bool // by kind and name
	otherNamespace         string             // another namespace that has limits
	valueCount, entryCount int
	err                    error

	source      *tree.Source
	linesBefore int
}

func (r *reader) fail(at tree.Mark, format string, args ...any) {
	r.failWithFix(at, fmt.Sprintf(format, args...), "")
}

func (r *reader) failWithFix(at tree.Mark, cause, fix string) {
	if r.err == nil {
		position := r.source.Position(at)
		position.Line += r.linesBefore
		r.err = newParseError(position, cause, fix)
	}
}

func (r *reader) readDocument(linesBefore int, text []byte) {
	if len(bytes.TrimSpace(text)) == 0 {
		return // the text before the first "---"
	}
	source, problems := tree.Parse("", text)
	r.source, r.linesBefore = source, linesBefore
	if len(problems) > 0 {
		problems[0].Line += linesBefore
		r.err = problems[0]
	} else if r.valueCount += documentWeight + countValues(&source.Root); r.valueCount > maxValues {
		r.failWithFix(source.Root.At, "the file has too many documents, values or aliases", "keep only the quotas and limit ranges")
	} else if !source.Root.IsAbsent() {
		r.readManifest(&source.Root, "")
	}
}

func countValues(n *tree.Node) int {
	count := 1
	for i := range n.Children {
		count += countValues(&n.Children[i])
	}
	return count
}

// readManifest reads one object. itemKind is the kind implied by an enclosing typed list.
func (r *reader) readManifest(n *tree.Node, itemKind string) {
	kind := cmp.Or(r.readString(n.Get("kind")), itemKind)
	version := r.readString(n.Get("apiVersion"))
	switch kind {
	case "":
		r.fail(n.At, "a manifest is a mapping with a kind, such as kind: %s", quotaKind)
	case "List", quotaKind + "List", rangeKind + "List":
		r.checkFieldNames(n, "apiVersion", "kind", "metadata", "items")
		for item := range r.iterateItems(n.Get("items")) {
			r.readManifest(item, strings.TrimSuffix(kind, "List"))
		}
	case quotaKind, rangeKind:
		if version != "v1" && (version != "" || itemKind == "") {
			r.fail(cmp.Or(n.Get("apiVersion"), n).At, "a %s requires apiVersion: v1", kind)
		}
		r.readObject(n, kind)
	default:
		// Skipping a misspelled kind would disable its limits.
		if suggestion := suggest.FindNearest(kind, []string{quotaKind, rangeKind}); suggestion != "" && version == "v1" {
			r.failWithFix(cmp.Or(n.Get("kind"), n).At, fmt.Sprintf("v1 has no kind %s", secret.Quote(kind)), fmt.Sprintf("did you mean %s?", suggestion))
		}
	}
}
