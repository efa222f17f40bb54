package slurmconfig

import (
	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
)

// Code is the stable identifier of a kind of diagnostic. The codes of package confmap,
// which start with "conf-", appear here too. A Code is a target for errors.Is.
type Code = diag.Code

// Codes for a file.
const (
	// CodeSyntax means that the file is not valid JSON or YAML, or holds two documents.
	CodeSyntax Code = diag.CodeSyntax
	// CodeDuplicateKey means that a mapping has one key twice.
	CodeDuplicateKey Code = diag.CodeDuplicateKey
	// CodeTooLarge means that a file or a value exceeds a size or nesting limit.
	CodeTooLarge Code = diag.CodeTooLarge
)

// Codes for one value.
const (
	// CodeUnknownKey means that the block has no such key. Keys are case-sensitive.
	CodeUnknownKey Code = diag.CodeUnknownKey
	// CodeWrongType means that a value is of the wrong type.
	CodeWrongType Code = diag.CodeWrongType
	// CodeOutOfRange means that a number is outside its bounds.
	CodeOutOfRange Code = diag.CodeOutOfRange
	// CodeUnknownChoice means that a value is not one of the key's choices.
	CodeUnknownChoice Code = diag.CodeUnknownChoice
	// CodeInvalidValue means that a string does not match the key's format.
	CodeInvalidValue Code = diag.CodeInvalidValue
	// CodeInvalidName means that a user-defined name does not match the format that Slurm and Kubernetes require.
	CodeInvalidName Code = diag.CodeInvalidName
	// CodeReservedName means that Slurm, the chart or another part of the block already uses a name.
	CodeReservedName Code = "reserved-name"
	// CodeRepeated means that a list or a mapping has the same entry twice.
	CodeRepeated Code = diag.CodeRepeated
	// CodeOwnedKey means that a Slurm setting or file belongs to the operator or to another key of the block.
	CodeOwnedKey Code = diag.CodeOwnedKey
	// CodeMisread means that Slurm interprets a value differently than it appears.
	CodeMisread Code = "misread"
)

// Codes for a combination of values.
const (
	// CodeRequired means that a key that another key requires is missing.
	CodeRequired Code = diag.CodeRequired
	// CodeConflict means that two values are incompatible.
	CodeConflict Code = diag.CodeConflict
	// CodeUnknownReference means that a name refers to nothing that is declared and enabled.
	CodeUnknownReference Code = diag.CodeUnknownReference
	// CodeCycle means that references form a cycle.
	CodeCycle Code = "cycle"
	// CodeNoEffect means that a setting has no effect. It is an error if settings, data or workers would be lost unnoticed.
	CodeNoEffect Code = diag.CodeNoEffect
	// CodeDefaultPartition means that there is not exactly one enabled default partition.
	CodeDefaultPartition Code = "default-partition"
	// CodePoolMismatch means that a worker's GPUs or EFA interfaces do not match its pool.
	CodePoolMismatch Code = "pool-mismatch"
	// CodeMountClash means that two volumes share a path, or one shadows a directory that the pod needs.
	CodeMountClash Code = "mount-clash"
	// CodeTooManyNodes means that Slurm's node table cannot hold all the nodes.
	CodeTooManyNodes Code = "too-many-nodes"
	// CodeControllerMemory means that slurmctld's memory limit is too low for MaxJobCount and the declared nodes.
	CodeControllerMemory Code = "controller-memory"
	// CodeBlocksJobs means that Slurm starts with a setting, but jobs or workers then cannot run.
	CodeBlocksJobs Code = diag.CodeBlocksJobs
	// CodeNeedsAccounting means that a setting needs the accounting database.
	CodeNeedsAccounting Code = "needs-accounting"
	// CodeNeedsMetrics means that the autoscaler cannot read Slurm's metrics.
	CodeNeedsMetrics Code = diag.CodeNeedsMetrics
	// CodeExternalController means that a key has no meaning with an external controller.
	CodeExternalController Code = "external-controller"
	// CodeSiteConf means that the slurm.conf of an external controller is missing a setting that the workers need.
	CodeSiteConf Code = diag.CodeSiteConf
	// CodeTopologyNotAnnotated means that workers would have no topology location.
	CodeTopologyNotAnnotated Code = "topology-not-annotated"
	// CodeStockImage means that the block requires something that is missing from the default image, such as EFA or a plugin.
	CodeStockImage Code = diag.CodeStockImage
	// CodeNoHomeDirectory means that nothing creates the working directory of jobs from GCO's API.
	CodeNoHomeDirectory Code = "no-home-directory"
	// CodeSharedHome means that directory users can read and modify each other's files.
	CodeSharedHome Code = "shared-home"
	// CodeUnknownAddressRange means that a NetworkPolicy admits every address, because the block does not give the range.
	CodeUnknownAddressRange Code = "unknown-address-range"
	// CodeExposedSecret means that a password, token or private key would be stored in a ConfigMap or a pod.
	CodeExposedSecret Code = "exposed-secret"
	// CodeOpenToInternet means that anyone can reach the login pods.
	CodeOpenToInternet Code = "open-to-internet"
)

// Codes for the deployment environment.
const (
	// CodeNeedsObservability means that autoscaling needs cluster_observability.
	CodeNeedsObservability Code = "needs-observability"
	// CodeNeedsFSx means that the block requires FSx where the deployment has none.
	CodeNeedsFSx Code = "needs-fsx"
	// CodeNeedsChart means that the block needs another chart, or a newer Slinky chart.
	CodeNeedsChart Code = diag.CodeNeedsChart
	// CodeUnknownVersion means that a version of Slurm, the chart or Kubernetes is newer than this library.
	CodeUnknownVersion Code = diag.CodeUnknownVersion
	// CodeVersionSkew means that two images have Slurm releases that cannot work together.
	CodeVersionSkew Code = diag.CodeVersionSkew
	// CodeRegion means that the region is missing where the result depends on it, or does not match.
	CodeRegion Code = "region"
	// CodeUnknownInstanceType means that an instance type is not in the instance type table.
	CodeUnknownInstanceType Code = "unknown-instance-type"
	// CodeInstanceTooSmall means that a worker does not fit its instance type.
	CodeInstanceTooSmall Code = "instance-too-small"
	// CodeInstanceNotSized means that Go code set a Machine's InstanceType and left its previous size.
	CodeInstanceNotSized Code = "instance-not-sized"
	// CodeNoMatchingInstance means that the pool launches no instance type that fits the worker.
	CodeNoMatchingInstance Code = "no-matching-instance"
	// CodeUnusedResources means that a worker leaves the accelerators, or most, of its dedicated instance unused.
	CodeUnusedResources Code = "unused-resources"
	// CodeNodeLifetime means that a job may run longer than its node exists.
	CodeNodeLifetime Code = "node-lifetime"
	// CodeAPIToken means that GCO's API cannot authenticate to Slurm.
	CodeAPIToken Code = "api-token"
	// CodePoolLimit means that the workers at max_nodes are above their pool's limits.
	CodePoolLimit Code = "pool-limit"
	// CodeQuotaExceeded means that the cluster at its peak needs more than a ResourceQuota allows.
	CodeQuotaExceeded Code = "quota-exceeded"
	// CodeGCOInputLimit means that the values approach the 256 KiB that GCO allows for all its charts together.
	CodeGCOInputLimit Code = "gco-input-limit"
	// CodePodRefused means that a LimitRange or a ResourceQuota would reject a pod regardless of other pods.
	CodePodRefused Code = "pod-refused"
)

// Codes returns every code, those of package confmap last.
func Codes() []Code {
	codes := []Code{
		CodeSyntax, CodeDuplicateKey, CodeTooLarge, CodeUnknownKey, CodeWrongType, CodeOutOfRange, CodeUnknownChoice, CodeInvalidValue,
		CodeInvalidName, CodeReservedName, CodeRepeated, CodeOwnedKey, CodeMisread, CodeRequired, CodeConflict, CodeUnknownReference,
		CodeCycle, CodeNoEffect, CodeDefaultPartition, CodePoolMismatch, CodeMountClash, CodeTooManyNodes, CodeControllerMemory, CodeBlocksJobs,
		CodeNeedsAccounting, CodeNeedsMetrics, CodeExternalController, CodeSiteConf, CodeTopologyNotAnnotated, CodeStockImage,
		CodeNoHomeDirectory, CodeSharedHome, CodeExposedSecret, CodeUnknownAddressRange, CodeOpenToInternet, CodeNeedsObservability, CodeNeedsFSx, CodeNeedsChart, CodeUnknownVersion, CodeVersionSkew, CodeRegion, CodeUnknownInstanceType,
		CodeInstanceTooSmall, CodeInstanceNotSized, CodeNoMatchingInstance, CodeUnusedResources, CodeNodeLifetime, CodeAPIToken, CodePoolLimit, CodeQuotaExceeded, CodeGCOInputLimit, CodePodRefused,
	}
	return append(codes, confmap.Codes()...)
}

func listCodeNames() (names []string) {
	for _, code := range Codes() {
		names = append(names, string(code))
	}
	return names
}
