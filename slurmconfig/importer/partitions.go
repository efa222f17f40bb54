package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// importPartitions imports the options of each partition.
func (cv *converter) importPartitions() {
	names := make(map[string]string, len(cv.partitions))
	for _, from := range cv.partitions {
		names[from.pairs[0].Value] = from.name
	}
	memoryChosen := isPresent(cv.lookupGlobal("DefMemPerCPU")) || isPresent(cv.lookupGlobal("DefMemPerNode"))
	for i, from := range cv.partitions {
		q := partitionConverter{cv, &cv.config.Partitions[i], from.pairs}
		if cv.markHandled(from.pairs[0]); from.name != from.pairs[0].Value {
			cv.addNote(Changed, from.pairs[0], "the name is invalid in the block, so jobs must now request partition "+from.name)
		}
		q.importSharing()
		q.importPriority()
		for _, p := range from.pairs[1:] {
			switch key := strings.ToLower(p.Key); {
			case key == "defmempercpu" && p.Value == cv.baseline.defMemPerCPU[i] && !memoryChosen && !isPresent(findPair(q.line, "DefMemPerNode")):
				cv.markHandled(p)
			case key == "alternate" && names[p.Value] != "":
				if names[p.Value] != p.Value {
					cv.addNote(Changed, p, "that partition is now "+names[p.Value])
				}
				q.addOption(p, p.Key, names[p.Value])
			default:
				q.importPair(key, p)
			}
		}
	}
	cv.chooseDefault()
}

// partitionConverter converts one PartitionName line to a partition of the block.
type partitionConverter struct {
	*converter
	p    *slurmconfig.Partition
	line confmap.Line
}

// setField sets a typed key of the partition. The old value is restored if Validate rejects the new one.
func setField[T any](q partitionConverter, key string, field *T, value T, from confmap.Pair) {
	old := *field
	*field = value
	q.recordImportedValue(func() { *field = old }, []confmap.Pair{from}, "partitions", q.p.Name, key)
}

func (q partitionConverter) addOption(from confmap.Pair, key, value string) {
	param, _ := confmap.Lookup(confmap.SlurmConf, confmap.Partition, key)
	q.addImportedEntry(&q.p.Options, from, param.Name, value, "partitions", q.p.Name, "options")
}

func (q partitionConverter) importPair(key string, p confmap.Pair) {
	switch key {
	case "nodes", "default", "oversubscribe", "shared", "exclusive", "exclusiveuser", "exclusivetopo", "priority", "prioritytier", "priorityjobfactor":
	case "maxtime":
		if limit, err := confmap.ParseTime(p.Value); err == nil && limit == confmap.Unlimited {
			q.markHandled(p)
		} else {
			setField(q, "max_time", &q.p.MaxTime, slurmconfig.Time(p.Value), p)
		}
	case "defaulttime":
		setField(q, "default_time", &q.p.DefaultTime, slurmconfig.Time(p.Value), p)
	case "preemptmode":
		q.importPreemptMode(p)
	case "gracetime":
		setField(q, "grace_seconds", &q.p.GraceSeconds, q.parseBounded(p, 32, "GraceSeconds"), p)
	case "suspendtime", "suspendtimeout", "resumetimeout", "powerdownonidle":
		q.addNote(Dropped, p, reasonPowerSaving)
	default:
		switch {
		case isSlurmDefault(key, p.Value):
			q.markHandled(p)
		case isAccessKey(key):
			q.importAccess(key, p)
		case key == "selecttypeparameters":
			q.addOption(p, p.Key, q.keepMemoryTracking(p, p.Value))
		case key == "allocnodes":
			q.addNote(Dropped, p, "AllocNodes lists the old hosts, so no user could submit from a login pod")
		default:
			q.addOption(p, p.Key, p.Value)
		}
	}
}

// isSlurmDefault reports whether value is Slurm's default for the partition option key.
func isSlurmDefault(key, value string) bool {
	switch key {
	case "state":
		return strings.EqualFold(value, "UP")
	case "allowgroups", "allocnodes", "allowaccounts", "allowqos":
		return strings.EqualFold(value, "ALL")
	case "maxnodes":
		return strings.EqualFold(value, "UNLIMITED") || strings.EqualFold(value, "INFINITE")
	}
	return false
}

// parseBounded parses a number and clamps it to the bound of a Partition field.
func (q partitionConverter) parseBounded(p confmap.Pair, bits int, field string) int {
	n := q.parseNumber(p, bits)
	if bound := lookupUpperBound[slurmconfig.Partition](field); n > bound {
		q.addNote(Changed, p, "the value is lowered to the block's maximum of "+strconv.Itoa(bound))
		return bound
	}
	return n
}

func (q partitionConverter) importSharing() {
	share, exclusive := findPair(q.line, "OverSubscribe", "Shared"), findPair(q.line, "Exclusive")
	mode := strings.ToLower(share.Value)
	q.markHandled(share, exclusive)
	switch strings.ToUpper(exclusive.Value) {
	case "NODE":
		if mode != "exclusive" {
			q.addNote(Dropped, share, "Exclusive=NODE overrides this value")
		}
		mode = "exclusive"
	case "NO", "NONE":
		if mode == "exclusive" {
			q.addNote(Dropped, share, "Exclusive=NO overrides this value")
			mode = "no"
		}
	case "":
		q.importDeprecatedExclusive()
	default:
		q.addOption(exclusive, exclusive.Key, exclusive.Value)
	}
	switch mode {
	case "exclusive":
		q.p.Exclusive = true
	case "", "no":
		q.p.Exclusive = q.allocatesWholeNodes()
	default:
		setField(q, "over_subscribe", &q.p.OverSubscribe, mode, share)
	}
}

// importDeprecatedExclusive imports the two keys that Exclusive replaces. As in Slurm, ExclusiveTopo overrides ExclusiveUser.
func (q partitionConverter) importDeprecatedExclusive() {
	for _, kind := range [...]string{"TOPO", "USER"} {
		p := findPair(q.line, "Exclusive"+kind)
		yes, err := confmap.ParseBool(p.Value)
		if q.markHandled(p); err != nil {
			q.addNote(Dropped, p, reasonUnparsable+err.Error())
		} else if yes {
			q.addOption(p, "Exclusive", kind)
			q.addNote(Changed, p, "Exclusive="+kind+" replaces this deprecated key")
			return
		}
	}
}

func (cv *converter) allocatesWholeNodes() bool {
	return cv.lookupGlobal("SelectType").Value == "select/linear"
}

// importPriority follows Slurm, where Priority overrides PriorityTier and PriorityJobFactor.
func (q partitionConverter) importPriority() {
	tier, factor := findPair(q.line, "Priority", "PriorityTier"), findPair(q.line, "Priority", "PriorityJobFactor")
	if _, err := confmap.ParseNumber(tier.Value, 16); err != nil {
		q.addNote(Dropped, tier, reasonUnparsable+err.Error())
	} else if isPresent(tier) {
		q.p.PriorityTier = q.parseBounded(tier, 16, "PriorityTier")
	}
	if isPresent(factor) {
		q.addOption(factor, "PriorityJobFactor", factor.Value)
	}
}

// chooseDefault follows Slurm, where the last Default=YES takes precedence.
func (cv *converter) chooseDefault() {
	chosen := -1
	for i, from := range slices.Backward(cv.partitions) {
		p := findPair(from.pairs, "Default")
		yes, err := confmap.ParseBool(p.Value)
		switch cv.markHandled(p); {
		case err != nil:
			cv.addNote(Dropped, p, reasonUnparsable+err.Error())
		case yes && chosen >= 0:
			cv.addNote(Dropped, p, "only the last partition with Default=YES is the default, which is "+cv.partitions[chosen].name)
		case yes:
			chosen = i
		}
	}
	if chosen < 0 {
		chosen = max(0, slices.IndexFunc(cv.config.Partitions, func(p slurmconfig.Partition) bool {
			_, closed := p.Options.Get("State")
			return !closed
		}))
		cv.addNote(Added, cv.partitions[chosen].pairs[0], "the block requires a default partition and the conf has none, so this partition is the default")
	}
	cv.config.Partitions[0].Default = false // set by declarePartitions
	cv.config.Partitions[chosen].Default = true
}
