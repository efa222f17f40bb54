package slurmconfig

// Ignore suppresses the diagnostics with one code.
type Ignore struct {
	// Code is the diagnostic's code.
	Code Code `json:"code" format:"code"`
	// Path limits the entry to a path and its children, such as slurm_conf.NewKey. The default is the whole block.
	Path string `json:"path,omitzero"`
	// Reason documents why the diagnostic is suppressed.
	Reason string `json:"reason,omitzero"`
}
