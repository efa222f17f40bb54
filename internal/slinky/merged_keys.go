package slinky

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// mergedKey is a key whose options the operator joins with the user's.
type mergedKey struct{ name, options string }

var mergedKeys = []mergedKey{{"AuthAltParameters", jwtKeyOption}, {"AuthInfo", AuthInfo}, {"SlurmctldParameters", controllerOptions}}

// listMergedKeys returns the merged keys of a file, in the operator's order.
func listMergedKeys(kind confmap.Kind) []mergedKey {
	if kind == confmap.SlurmdbdConf {
		return mergedKeys[:2]
	}
	return mergedKeys
}

// IsMergedKey reports whether the operator joins its own options with those of a slurm.conf key.
func IsMergedKey(key string) bool {
	return slices.ContainsFunc(mergedKeys, func(k mergedKey) bool { return strings.EqualFold(k.name, key) })
}

// merge returns the index of the last line that sets the key, or -1, and the merged
// value. The operator lowercases the user's options, and keeps its own in a conflict.
func (k mergedKey) merge(lines []confmap.Line) (index int, value string) {
	for index, line := range slices.Backward(lines) {
		if !strings.EqualFold(line[0].Key, k.name) {
			continue
		}
		var options []string
		seen := map[string]bool{"": true}
		for option := range strings.SplitSeq(k.options+","+strings.ToLower(line[0].Value), ",") {
			if name, _, _ := strings.Cut(option, "="); !seen[name] {
				seen[name], options = true, append(options, option)
			}
		}
		slices.Sort(options)
		return index, strings.Join(options, ",")
	}
	return -1, ""
}

// CheckMergedOptions rejects the options that the operator's merge would change or drop.
func (c *Checker) CheckMergedOptions(kind confmap.Kind, s *Settings) {
	for _, key := range listMergedKeys(kind) {
		options := s.joinValues(key.name)
		if options == "" {
			continue
		}
		at := s.newReporter(key.name)
		if strings.ContainsAny(options, ` #\`) {
			at.Errorf(diag.CodeInvalidValue, `the operator cannot merge its own options into a value of %s that contains a space, # or \`, key.name).Fixf("remove those characters")
		}
		for option := range strings.SplitSeq(options, ",") {
			name, value, _ := strings.Cut(option, "=")
			isCaseSensitive := kind == confmap.SlurmConf && key.name == "AuthAltParameters" || strings.Contains(value, "/")
			if strings.EqualFold(name, "jwt_key") {
				at.Reportf(c.Keys.RiskSeverity, diag.CodeOwnedKey, "the operator sets jwt_key").Fixf("to use your own key, name its Secret in %s", c.Keys.JWTKeySecret)
			} else if isCaseSensitive && value != strings.ToLower(value) {
				at.Errorf(diag.CodeInvalidValue, "the operator lowercases the value of %s, which is case-sensitive", secret.Quote(name)).Fixf("use a lowercase value")
			}
		}
	}
}
