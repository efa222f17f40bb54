package confmap

import (
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/luasyntax"
)

// luaEntryPoints lists, by file name, the functions without which a plugin does not load.
var luaEntryPoints = map[string][]string{
	"job_submit.lua": {"slurm_job_submit", "slurm_job_modify"},
	"cli_filter.lua": {"slurm_cli_setup_defaults", "slurm_cli_pre_submit", "slurm_cli_post_submit"},
	"jobcomp.lua":    {"slurm_jobcomp_log_record"},
	"burst_buffer.lua": {
		"slurm_bb_job_process", "slurm_bb_pools", "slurm_bb_job_teardown", "slurm_bb_setup", "slurm_bb_data_in", "slurm_bb_test_data_in",
		"slurm_bb_real_size", "slurm_bb_paths", "slurm_bb_pre_run", "slurm_bb_post_run", "slurm_bb_data_out", "slurm_bb_test_data_out", "slurm_bb_get_status",
	},
}

// CheckLua reports a script that Lua 5.3 does not compile, or that never names a
// function that its plugin requires. The base of name selects the plugin.
func CheckLua(name string, data []byte) []Problem {
	var c collector
	source := string(data)
	if len(source) > maxInputBytes {
		c.addAt(Error, CodeTooLarge, Position{File: name}, "the file exceeds the limit of %d MiB", maxInputBytes>>20)
	} else if err := luasyntax.Check(source); err != nil {
		c.addAt(Error, CodeSyntax, Position{File: name, Line: err.Line, Column: err.Column}, "invalid Lua 5.3: %s", err.Cause).fixf("%s", err.Fix)
	} else if !slices.ContainsFunc([]string{"require", "dofile", "load", "_G", "_ENV"}, func(word string) bool { return strings.Contains(source, word) }) {
		// The script neither loads other code nor computes global names.
		functions := luaEntryPoints[path.Base(name)]
		if i := slices.IndexFunc(functions, func(function string) bool { return !strings.Contains(source, function) }); i >= 0 {
			c.addAt(Error, CodeMissingKey, Position{File: name}, "the script does not define %s, so its plugin does not load", functions[i]).
				fixf("add that function, and return slurm.SUCCESS from it")
		}
	}
	return c.sortedProblems()
}
