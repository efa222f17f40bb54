package confmap

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/secret"
)

// forEachRecord calls visit for each record, with the lines in order.
func (c *checker) forEachRecord(visit func(opener *Parameter, line Line)) {
	for i := c.firstRecord; i < c.endRecords; i++ {
		if line := c.lines[i]; len(line) > 0 {
			if opener := c.catalog.findParameter(c.kind, Global, line[0].Key); opener != nil && opener.Type == TypeRecord {
				c.lineIndex = i
				visit(opener, line)
			}
		}
	}
}

func (c *checker) checkRecords() partitionSummary {
	var inherited [scopeCount]defaultPairs
	var summary partitionSummary
	c.forEachRecord(func(opener *Parameter, line Line) {
		scope := opener.recordScope
		isValid := c.checkRecordPairs(scope, line)
		r := record{line, inherited[scope]}
		switch {
		case isDefaultRow(scope, line):
			inherited[scope] = slices.DeleteFunc(inherited[scope].mergeRow(c.kind, scope, line),
				func(p *Pair) bool { return len(p.Value) > maxSharedValueLength })
		case scope == Partition:
			summary.add(r, c.lineIndex, isValid)
			c.checkPartition(r)
		case !isValid:
		case scope == Node:
			c.checkNode(r)
		case scope == DownNodes:
			if _, err := CountHosts(r.name().Value); err != nil {
				c.warnf(CodeBadValue, r.name(), "Slurm ignores this DownNodes: %v", err).fixf("write names and ascending ranges")
			}
			c.checkNodeNames(Warning, r.name())
		case scope == PowerAction:
			c.checkPowerAction(r)
		case scope == Gres:
			c.checkGresRecord(r)
		case c.kind == TopologyConf:
			c.checkTopologyRecord(scope, r)
		}
	})
	return summary
}

// checkRecordPairs checks each pair after a record's first, and returns whether all are valid.
func (c *checker) checkRecordPairs(scope Scope, line Line) bool {
	first, errors, isDefault := len(c.pending), c.errorCount, isDefaultRow(scope, line)
	// No record accepts a password, and the text after one may be part of it.
	if i := slices.IndexFunc(line[1:], func(p Pair) bool { return c.catalog.findParameter(c.kind, scope, p.Key) == nil && secret.IsKey(p.Key) }); i >= 0 {
		line = line[:i+2]
	}
	// Iterate in reverse, since Slurm uses the last value of a repeated key.
	for i := len(line) - 1; i > 0; i-- {
		p := &line[i]
		param := c.catalog.findParameter(c.kind, scope, p.Key)
		switch {
		case strings.HasSuffix(line[i-1].Value, ",") && param == nil:
			c.errorf(CodeSyntax, &line[i-1], spaceInListCause).fixf(spaceInListFix)
		case param == nil:
			c.reportUnknownKey(scope, p)
		case !c.checkStatus(param, p) || !c.checkValueSyntax(param, p):
		case c.states[param.id].lastLine == int32(c.lineIndex+1):
			if c.warningCount <= maxProblems {
				c.reportRepeatedKey(param, line.find(p.Key), p)
			}
		case isDefault && param.hasTrait("own") && param.Type == TypeHosts:
			c.errorf(CodeMisplacedKey, p, "%s is not valid on a DEFAULT row", param.Name).fixf("put it on each node's line").moveToKey()
		case isDefault && param.hasTrait("own"):
			c.warnf(CodeNoEffect, p, "Slurm does not inherit %s from a DEFAULT row", param.Name).fixf("put it on each line").moveToKey()
		default:
			if c.states[param.id].lastLine = int32(c.lineIndex + 1); c.checkValueSemantics(param, p) {
				c.checkReferences(param, line, p)
			}
		}
	}
	slices.Reverse(c.pending[first:])
	return c.errorCount == errors && errors <= maxProblems
}
