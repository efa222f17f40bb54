package confmap

import "strings"

// reportUnknownKey reports a key that the scope does not define.
func (c *checker) reportUnknownKey(scope Scope, p *Pair) {
	if c.errorCount > maxProblems {
		c.isPartial = true
		return
	}
	if other := c.catalog.findOtherRelease(func(other *catalog) bool { return other.findParameter(c.kind, scope, p.Key) != nil }); other != "" {
		c.errorf(CodeUnknownKey, p, "%s is a key of Slurm %s, and %s does not start with it", p.Key, other, c.catalog.release.Version).
			fixf("remove it, or use Slurm %s", other).moveToKey()
		return
	}
	if c.kind == MPIConf && c.warningCount > maxProblems {
		return
	} else if c.kind == MPIConf { // each MPI plugin skips the keys that it does not define
		c.warnf(CodeUnknownKey, p, "Slurm %s ignores the key %s in mpi.conf", c.catalog.release.Version, quote(p.Key)).fixf("correct or remove it").moveToKey().suggestName(p.Key, c.listKeys(scope))
		return
	}
	if other := c.findParameterInOtherScope(scope, p.Key); other != nil {
		c.errorf(CodeMisplacedKey, p, "%s is not valid here", other.Name).fixf("%s", c.describeMove(other)).moveToKey()
		return
	}
	context := c.kind.String()
	if scope != Global {
		context = "a " + scope.String() + " line"
	}
	f := c.errorf(CodeUnknownKey, p, "Slurm %s has no key %s in %s", c.catalog.release.Version, quote(p.Key), context).fixf("correct or remove it").moveToKey()
	if f == nil {
		c.isPartial = true
		return
	}
	if equalFoldASCII(p.Key, "Include") {
		f.Cause, f.Fix = `Include takes no "="`, "write a space before the path"
		c.isPartial = true
		return
	}
	// The intended key's value is unknown, so no rule may read it.
	if intended := c.catalog.findParameter(c.kind, Global, f.suggestName(p.Key, c.listKeys(scope)).Suggestion); intended != nil && scope == Global {
		c.states[intended.id].isInvalid = c.states[intended.id].isInvalid || c.states[intended.id].lastLine == 0
		c.isPartial = c.isPartial || intended.Type == TypeRecord
	}
}

func (c *checker) listKeys(scope Scope) (names []string) {
	for _, param := range c.catalog.parameters {
		if param.kind == c.kind && param.scope == scope && param.Status <= Deprecated {
			names = append(names, param.Name)
		}
	}
	return names
}

// findParameterInOtherScope finds key on another kind of line, else in another file.
func (c *checker) findParameterInOtherScope(scope Scope, key string) *Parameter {
	for step := range kindCount {
		for other := range scopeCount {
			if p := c.catalog.findParameter((c.kind+step)%kindCount, other, key); p != nil && (step > 0 || other != scope) {
				return p
			}
		}
	}
	return nil
}

func (c *checker) describeMove(param *Parameter) string {
	switch {
	case param.Status >= Ignored:
		return "remove it"
	case param.kind != c.kind:
		return "move it to " + param.kind.String()
	case param.scope == Global:
		return "put it at the start of a line of its own"
	}
	return "put it on a " + param.scope.String() + " line"
}

// checkStatus reports a key that is not current. It returns whether the value needs checking.
func (c *checker) checkStatus(param *Parameter, p *Pair) bool {
	if param.Status == Current {
		return true
	}
	if param.Status == Deprecated && param.scope != Global && c.states[param.id].lastLine > 0 {
		return true // report it once, since thousands of lines may have it
	}
	fix := describeReplacement(param)
	var f *pendingProblem
	switch {
	case param.Name == "FastSchedule" && parseNumberOrZero(p.Value) == 1:
		c.warnf(CodeObsolete, p, "Slurm %s ignores FastSchedule=1", c.catalog.release.Version).fixf("remove it").moveToKey()
		return false
	case param.Status == Removed:
		f = c.errorf(CodeRemovedKey, p, "%s was removed from Slurm, and %s does not start with it", param.Name, c.catalog.release.Version).fixf("%s", fix)
	case param.Status == Ignored:
		f = c.warnf(CodeObsolete, p, "Slurm %s ignores %s", c.catalog.release.Version, param.Name).fixf("%s", fix)
	default:
		f = c.warnf(CodeObsolete, p, "%s is deprecated", param.Name).fixf("%s", fix)
	}
	if f.moveToKey() != nil && !strings.Contains(param.Replacement, " ") {
		f.Suggestion = param.Replacement
	}
	return param.Status != Removed
}

func (c *checker) reportRepeatedKey(param *Parameter, later, earlier *Pair) {
	fix := "keep one"
	if param.IsList() {
		fix = "put all the items in one list"
	}
	c.warnf(CodeRepeatedKey, later, "%s is set more than once, and Slurm uses only the last value", param.Name).fixf("%s", fix).moveToKey().withPairs(earlier)
}

// reportMultipleSettings reports a global setting that shares its line. It always returns true.
func (c *checker) reportMultipleSettings(param *Parameter, line Line) bool {
	cause, fix := "a line can contain only one setting", "start a new line after this one, or put a value with spaces in double quotes"
	if strings.HasSuffix(line[0].Value, ",") && param.IsList() {
		cause, fix = spaceInListCause, spaceInListFix
	} else {
		c.isPartial = true
	}
	// The pairs that follow are omitted, since they may be the rest of a password.
	if f := c.errorf(CodeSyntax, &line[0], "%s", cause).fixf("%s", fix); f != nil {
		f.Position, f.isRedacted = line[1].KeyAt, false
	}
	return true
}
