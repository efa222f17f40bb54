package importer

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// splitPreemptMode splits a PreemptMode list into the GANG flag and the mode.
func splitPreemptMode(list string) (mode slurmconfig.PreemptMode, gang bool) {
	all := format.SplitList(strings.ToLower(list))
	gang = slices.Contains(all, "gang")
	switch rest := strings.Join(slices.DeleteFunc(all, func(item string) bool { return item == "gang" }), ","); rest {
	case "on":
		return slurmconfig.PreemptSuspend, gang
	case "cluster":
		return slurmconfig.PreemptOff, gang
	default:
		return slurmconfig.PreemptMode(rest), gang
	}
}

func (q partitionConverter) importPreemptMode(p confmap.Pair) {
	mode, gang := splitPreemptMode(p.Value)
	if setField(q, "preempt_mode", &q.p.PreemptMode, mode, p); gang {
		q.addNote(Changed, p, "GANG is omitted, because Slurm ignores it on a partition")
	}
}

// importPreemption uses the typed keys if they are exactly equivalent. Other settings go to slurm_conf.
func (cv *converter) importPreemption() {
	kind := slurmconfig.PreemptType(strings.TrimPrefix(cv.lookupGlobal("PreemptType").Value, "preempt/"))
	mode, gang := splitPreemptMode(cv.lookupGlobal("PreemptMode").Value)
	if (kind == "" || kind == slurmconfig.PreemptNone) && (mode == "" || mode == slurmconfig.PreemptOff) && !gang {
		cv.consumeGlobal("PreemptType")
		cv.consumeGlobal("PreemptMode")
		return
	}
	suspends := mode == slurmconfig.PreemptSuspend ||
		slices.ContainsFunc(cv.config.Partitions, func(p slurmconfig.Partition) bool { return p.PreemptMode == slurmconfig.PreemptSuspend })
	if kind != slurmconfig.PreemptByPartition && kind != slurmconfig.PreemptByQOS || gang != suspends ||
		mode != slurmconfig.PreemptCancel && mode != slurmconfig.PreemptRequeue && mode != slurmconfig.PreemptSuspend {
		return
	}
	typed, exempt := &cv.config.Preemption, cv.consumeGlobal("PreemptExemptTime")
	off := *typed
	*typed = slurmconfig.Preemption{Type: kind, Mode: mode, ExemptTime: slurmconfig.Time(exempt.Value)}
	from := []confmap.Pair{cv.consumeGlobal("PreemptType"), cv.consumeGlobal("PreemptMode"), exempt}
	cv.recordImportedValue(func() { *typed = off }, from, "preemption")
	cv.recordImportedValue(func() { typed.ExemptTime = "" }, from[2:], "preemption", "exempt_time")
	if kind == slurmconfig.PreemptByQOS {
		cv.addNote(Review, from[0], "the QOS preemption lists are stored in the old database; declare them under accounting.qos")
	}
}
