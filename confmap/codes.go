package confmap

// The codes of the problems that [Parse] and [Check] report.
const (
	// CodeSyntax is a line that Slurm cannot read as Key=Value.
	CodeSyntax Code = "conf-syntax"
	// CodeEncoding is a byte order mark, UTF-16 text or a NUL byte, none of which Slurm reads.
	CodeEncoding Code = "conf-encoding"
	// CodeInclude is an included file that is missing, includes itself or could not be read.
	CodeInclude Code = "conf-include"
	// CodeTooLarge is input over a size limit, or more problems than are listed.
	CodeTooLarge Code = "conf-too-large"
	// CodeUnknownKey is a key that the Slurm release does not define.
	CodeUnknownKey Code = "conf-unknown-key"
	// CodeMisplacedKey is a key that belongs in another file or on another kind of line.
	CodeMisplacedKey Code = "conf-misplaced-key"
	// CodeRemovedKey is a key of an older Slurm that now stops the daemon.
	CodeRemovedKey Code = "conf-removed-key"
	// CodeObsolete is a deprecated key or value, or one that Slurm accepts and no longer uses.
	CodeObsolete Code = "conf-obsolete"
	// CodeRepeatedKey is a key that is set twice, of which Slurm uses the last.
	CodeRepeatedKey Code = "conf-repeated-key"
	// CodeBadValue is a value of the wrong form or out of range.
	CodeBadValue Code = "conf-bad-value"
	// CodeUnknownValue is a plugin, flag or option that the Slurm release does not define.
	CodeUnknownValue Code = "conf-unknown-value"
	// CodeMisread is text that Slurm reads differently than it appears, such as 0600 or 48:00.
	CodeMisread Code = "conf-misread"
	// CodeConflict is a set of settings that cannot be used together.
	CodeConflict Code = "conf-conflict"
	// CodeNoEffect is a setting that Slurm ignores or overrides because of another.
	CodeNoEffect Code = "conf-no-effect"
	// CodeMissingKey is a required key that is absent.
	CodeMissingKey Code = "conf-missing-key"
	// CodeUndefinedName is a node, partition, QOS, TRES or topology that nothing defines.
	CodeUndefinedName Code = "conf-undefined-name"
	// CodeDuplicateName is a node, node set, partition or switch that is defined twice.
	CodeDuplicateName Code = "conf-duplicate-name"
)

// Codes returns every code that [Parse] and [Check] report.
func Codes() []Code {
	return []Code{
		CodeSyntax, CodeEncoding, CodeInclude, CodeTooLarge, CodeUnknownKey, CodeMisplacedKey,
		CodeRemovedKey, CodeObsolete, CodeRepeatedKey, CodeBadValue, CodeUnknownValue, CodeMisread,
		CodeConflict, CodeNoEffect, CodeMissingKey, CodeUndefinedName, CodeDuplicateName,
	}
}
