package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/compat"
)

// This file lists settings that Slurm and the block accept, but that do not work in the default images.

const (
	reasonPowerSaving = "KEDA starts and stops the workers, which replaces Slurm's power saving"
	reasonOldPath     = "the path is on the old hosts, and does not exist in the pods"
	reasonOldProgram  = "the program is on the old hosts"
	reasonOldHardware = "the setting requires the hardware or privileges of the old hosts"
	reasonNeedsFiles  = "the plugin requires additional files; add them under config_files, and then this key under slurm_conf"
)

// explainUnsupported returns why a global setting does not work in the pods, or "".
func explainUnsupported(key, value string) string {
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	on, _ := confmap.ParseBool(value)
	switch key {
	case "MaxNodeCount":
		return "the block computes MaxNodeCount from max_nodes"
	case "AccountingStorageHost", "AccountingStoragePort", "AccountingStorageBackupHost", "AccountingStorageExternalHost":
		return "the release runs its own slurmdbd, with an empty database; to keep the old one, set accounting.slurmdbd"
	case "CryptoType":
		return "the operator sets its successor, CredType"
	case "ProctrackType":
		return "workers track their jobs with cgroups"
	case "TaskProlog", "TaskEpilog":
		return reasonOldProgram + "; add its source under scripts"
	case "MailProg", "RebootProgram", "ResvProlog", "ResvEpilog", "SrunProlog", "SrunEpilog", "UnkillableStepProgram", "SlurmctldPrimaryOnProg", "SlurmctldPrimaryOffProg":
		return reasonOldProgram
	case "SlurmctldPidFile", "SlurmdPidFile", "PluginDir", "PlugStackConfig":
		return reasonOldPath
	case "TmpFS":
		return selectReasonIf(strings.TrimSuffix(value, "/") != "/tmp", reasonOldPath)
	case "UsePAM":
		return selectReasonIf(on, "UsePAM requires the PAM files of the old hosts")
	case "EnforcePartLimits":
		_, err := confmap.ParseBool(value)
		return selectReasonIf(err == nil && !on, "a job that never fits would stay pending, and keep billed nodes running indefinitely")
	case "MpiDefault":
		return selectReasonIf(strings.Contains(value, "_"), "the default image may not have this plugin; it has pmix and pmi2")
	}
	switch isOff := value == "none" || strings.HasSuffix(value, "/none"); {
	case hasPrefix("Topology", "RoutePlugin"):
		return "a worker's topology location comes from its Kubernetes node; describe the network under topology"
	case hasPrefix("Suspend", "Resume"):
		return reasonPowerSaving
	case hasPrefix("HealthCheck"):
		return "the health check is a program on the old hosts; add its source under health_check"
	case isOff:
		return ""
	case hasPrefix("JobComp"):
		return "the plugin sends completed jobs to a file, program or server of the old site"
	case hasPrefix("CpuFreq", "GpuFreq", "Switch", "NodeFeatures", "AcctGatherEnergy", "AcctGatherInterconnect", "AcctGatherFilesystem"):
		return reasonOldHardware
	case hasPrefix("AcctGatherProfile", "BurstBuffer", "CliFilter", "Namespace", "JobContainer", "TLS", "Cert", "PrioritySiteFactor"):
		return reasonNeedsFiles
	}
	return ""
}

// explainRepeated returns why a repeatable setting is not imported.
func explainRepeated(key string) string {
	if key == "SlurmctldHost" {
		return "the operator names the controller; see controller.backups and controller.external"
	}
	return reasonOldProgram + "; add its source under scripts"
}

// explainUnsupportedItem returns why one item of a list does not work in the pods, or "".
func explainUnsupportedItem(key, item string) string {
	name, argument, _ := strings.Cut(strings.ToLower(item), "=")
	if strings.HasPrefix(name, "/") || strings.HasPrefix(argument, "/") || strings.Contains(item, "://") {
		return reasonOldPath
	}
	if release, _ := compat.LookupSlurm(""); slices.Contains(release.MissingPlugins, compat.Plugin{Key: key, Name: path.Base(name)}) {
		return "the default image does not have this plugin"
	}
	switch key + " " + name {
	case "SlurmctldParameters cloud_dns", "SlurmctldParameters idle_on_node_suspend", "SlurmctldParameters max_powered_nodes",
		"SlurmctldParameters power_save_interval", "SlurmctldParameters power_save_min_interval":
		return reasonPowerSaving
	case "CommunicationParameters noinaddrany", "CommunicationParameters noctldinaddrany",
		"CommunicationParameters disableipv4", "CommunicationParameters enableipv6":
		return "the option describes the network of the old hosts"
	case "SlurmdParameters l3cache_as_socket", "SlurmdParameters numa_node_as_socket", "SlurmdParameters shutdown_on_reboot",
		"SlurmctldParameters reboot_from_controller", "TaskPluginParam slurmdspecoverride":
		return reasonOldHardware
	case "PrologFlags x11":
		return "X11 requires xauth, which the default image does not have"
	case "AuthAltParameters disable_token_creation":
		return "GCO's API and the operator authenticate with tokens"
	}
	return ""
}

func selectReasonIf(condition bool, reason string) string {
	if condition {
		return reason
	}
	return ""
}
