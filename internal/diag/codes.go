package diag

// The codes that internal packages report. Package slurmconfig exports and documents them.
const (
	CodeSyntax           Code = "syntax"
	CodeDuplicateKey     Code = "duplicate-key"
	CodeTooLarge         Code = "too-large"
	CodeUnknownKey       Code = "unknown-key"
	CodeWrongType        Code = "wrong-type"
	CodeOutOfRange       Code = "out-of-range"
	CodeUnknownChoice    Code = "unknown-choice"
	CodeInvalidValue     Code = "invalid-value"
	CodeInvalidName      Code = "invalid-name"
	CodeRepeated         Code = "repeated"
	CodeBlocksJobs       Code = "blocks-jobs"
	CodeConflict         Code = "conflict"
	CodeNeedsMetrics     Code = "needs-metrics"
	CodeNoEffect         Code = "no-effect"
	CodeOwnedKey         Code = "owned-key"
	CodeRequired         Code = "required"
	CodeSiteConf         Code = "site-conf"
	CodeStockImage       Code = "stock-image"
	CodeUnknownReference Code = "unknown-reference"
	CodeNeedsChart       Code = "needs-chart"
	CodeUnknownVersion   Code = "unknown-version"
	CodeVersionSkew      Code = "version-skew"
)

// IsAboutKey reports whether a diagnostic with code c points at the key instead of its value.
func IsAboutKey(c Code) bool {
	switch c {
	case CodeUnknownKey, CodeInvalidName, "reserved-name", CodeRepeated, CodeOwnedKey, "external-controller", CodeNoEffect,
		"conf-unknown-key", "conf-misplaced-key", "conf-removed-key", "conf-obsolete":
		return true
	}
	return false
}
