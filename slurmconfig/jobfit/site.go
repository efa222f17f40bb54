package jobfit

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/scaling/submit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// A site is the configuration that slurmctld has loaded. It is indexed from the rendered slurm.conf,
// so it includes the settings of slurm_conf and of each partition's options.
type site struct {
	*slurmconfig.Cluster
	release *compat.Slurm
	runner  *submit.Runner
	// settings has the effective value of each global key, by its lowercase name.
	settings         map[string]string
	partitions       map[string]confmap.Line
	defaultPartition string
	features         map[string]bool
	licenses         map[string]int
	accounts         map[string]*slurmconfig.Account
	qos              map[string]*slurmconfig.QOS
}

func newSite(cluster *slurmconfig.Cluster) (*site, error) {
	runner, err := submit.NewRunner(cluster.Internal().BuildScalingCluster())
	s := &site{
		Cluster: cluster, runner: runner, settings: map[string]string{}, partitions: map[string]confmap.Line{}, features: map[string]bool{},
		licenses: map[string]int{}, accounts: map[string]*slurmconfig.Account{}, qos: map[string]*slurmconfig.QOS{},
	}
	s.release, _ = compat.LookupSlurm(string(cluster.Environment.SlurmVersion))
	for _, line := range cluster.Internal().BuildSlurmConfFile().Lines {
		switch {
		case len(line) == 0:
		case strings.EqualFold(line[0].Key, "PartitionName"):
			if s.partitions[line[0].Value] = line; isEnabled(line, "Default") {
				s.defaultPartition = line[0].Value
			}
		case strings.EqualFold(line[0].Key, "NodeName"):
			maps.Copy(s.features, collections.ToSet(format.SplitList(getValue(line, "Features")+","+getValue(line, "Feature"))))
		default:
			s.settings[strings.ToLower(line[0].Key)] = line[0].Value
		}
	}
	for _, set := range cluster.Internal().BuildScalingCluster().Sets {
		s.features[set.Name] = true
		maps.Copy(s.features, collections.ToSet(set.Features))
	}
	confLicenses, _ := parseLicenses(s.settings["licenses"])
	for _, license := range confLicenses {
		s.licenses[strings.TrimPrefix(license.name, licensePrefix)] += license.count
	}
	for _, license := range cluster.Config.Licenses {
		if license.Server != "" && !license.Absent {
			s.licenses[license.QualifiedName()] = int(license.AvailableCount())
		}
	}
	s.indexAccounts()
	return s, err
}

func (s *site) hasConfigFile(name string) bool {
	return slices.ContainsFunc(s.Config.ConfigFiles, func(file slurmconfig.KeyValue) bool { return file.Key == name })
}

func (s *site) getSchedulerParameter(name string, defaultValue int) int {
	for _, parameter := range format.SplitList(strings.ToLower(s.settings["schedulerparameters"])) {
		if value, ok := strings.CutPrefix(parameter, name+"="); ok {
			return parseConfInt(value, defaultValue)
		}
	}
	return defaultValue
}

// enforces reports whether AccountingStorageEnforce has one of flags, or "all".
func (s *site) enforces(flags ...string) bool {
	return slices.ContainsFunc(format.SplitList(strings.ToLower(s.settings["accountingstorageenforce"])), func(flag string) bool {
		return flag == "all" || slices.Contains(flags, flag)
	})
}

// findWorkerSet returns the index of the node set that can have a worker named host, or -1.
func (s *site) findWorkerSet(host string) int {
	setName, ordinalText, _ := strings.CutLast(host, "-")
	ordinal, err := strconv.Atoi(ordinalText)
	if err != nil || strconv.Itoa(ordinal) != ordinalText {
		return -1
	}
	return slices.IndexFunc(s.NodeSets, func(set slurmconfig.ResolvedNodeSet) bool {
		return set.Name == setName && ordinal < set.PeakNodeCount()
	})
}

func parseConfInt(value string, defaultValue int) int {
	number, err := confmap.ParseNumber(value, 32)
	if err != nil {
		return defaultValue
	}
	return int(min(number, noLimit))
}

func getValue(line confmap.Line, key string) string {
	pair, _ := line.Get(key)
	return pair.Value
}

func isEnabled(line confmap.Line, key string) bool {
	enabled, _ := confmap.ParseBool(getValue(line, key))
	return enabled
}

func listKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
