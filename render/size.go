package render

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gco-io/gcoslurm/internal/budget"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// CheckSize reports an error if Helm or Kubernetes cannot store the release, or a warning if its
// values approach GCO's limit. It renders and compresses only a cluster that may be near a limit.
func CheckSize(cl *slurmconfig.Cluster) slurmconfig.Diagnostics {
	if !cl.IsNormalized() {
		return nil
	}
	estimate := cl.Internal().EstimateSize()
	mayExceedLimit := estimate.MaxReleaseBytes > budget.MaxReleaseBytes || estimate.MaxValuesBytes > budget.MaxValuesBytes
	isGCO := cl.Config.Platform.IsGCO()
	switch {
	case mayExceedLimit:
	case !isGCO, estimate.MaxValuesBytes <= budget.GCOWarningBytes:
		return nil
	case estimate.MinValuesBytes > budget.GCOWarningBytes:
		return newNodeSetsPart(&Values{}).report(slurmconfig.Warning, slurmconfig.CodeGCOInputLimit, describeGCOLimit("over ", estimate.MinValuesBytes))
	}

	out := FromCluster(cl)
	data := encodeCompact(&out.Values)
	if len(data) > budget.MaxValuesBytes {
		return findLargestPart(out, measureJSON).report(slurmconfig.Error, slurmconfig.CodeTooLarge,
			fmt.Sprintf("the release has %d KiB of values, and the limit is %d KiB", len(data)>>10, budget.MaxValuesBytes>>10))
	}
	if mayExceedLimit {
		if size := budget.ComputeReleaseBytes(measureCompressed(data), measureCompressed(approximateManifests(&out.Values, data))); size > budget.MaxReleaseBytes {
			return findLargestPart(out, measureCompressedJSON).report(slurmconfig.Error, slurmconfig.CodeTooLarge,
				fmt.Sprintf("Helm would store the release in a Secret of about %d KiB, and Kubernetes allows %d KiB", size>>10+1, budget.MaxReleaseBytes>>10))
		}
	}
	if len(data) > budget.MaxObjectBytes {
		if part := findLargestPart(out, measureLargestObject); measureLargestObject(part) > budget.MaxObjectBytes {
			return part.report(slurmconfig.Error, slurmconfig.CodeTooLarge,
				fmt.Sprintf("one Kubernetes object would have %d KiB, and the limit is %d KiB", measureLargestObject(part)>>10+1, budget.MaxObjectBytes>>10))
		}
	}
	if isGCO && len(data) > budget.GCOWarningBytes {
		return findLargestPart(out, measureJSON).report(slurmconfig.Warning, slurmconfig.CodeGCOInputLimit, describeGCOLimit("", len(data)))
	}
	return nil
}

// approximateManifests indents data, the encoded values, to about the size of the chart's YAML. The size
// decides whether what repeats for each node set is within gzip's window of 32 KiB.
func approximateManifests(values *Values, data []byte) []byte {
	var manifests bytes.Buffer
	_ = json.Indent(&manifests, data, "", " ")                                 // data is valid
	pullSecrets, _ := json.MarshalIndent(values.ImagePullSecrets, "    ", " ") //nolint:errchkjson // plain structs
	for range values.NodeSets {                                                // the chart copies them into each NodeSet
		manifests.Write(pullSecrets)
	}
	return manifests.Bytes()
}

func describeGCOLimit(qualifier string, valuesBytes int) string {
	return fmt.Sprintf("the release has %s%d KiB of values, and GCO fails to deploy if the values of all its charts exceed %d KiB",
		qualifier, valuesBytes>>10, budget.GCOInputBytes>>10)
}

// A releasePart is the rendered form of one key of the block.
type releasePart struct {
	path slurmconfig.Path
	fix  string
	// objects has the content of each Kubernetes object.
	objects []any
}

func (p releasePart) report(severity slurmconfig.Severity, code slurmconfig.Code, cause string) slurmconfig.Diagnostics {
	return slurmconfig.Diagnostics{diag.Compose(slurmconfig.Diagnostic{
		Severity: severity, Code: code, Path: slurmconfig.BlockPath(p.path...),
		Cause: cause + "; the largest part is " + p.path.String(), Fix: p.fix,
	})}
}

func newNodeSetsPart(values *Values) releasePart {
	part := releasePart{slurmconfig.Path{"partitions"}, "declare fewer node sets, or give them fewer volumes, taints and pod template fields", []any{values.Partitions}}
	for _, name := range slices.Sorted(maps.Keys(values.NodeSets)) {
		part.objects = append(part.objects, values.NodeSets[name])
	}
	return part
}

const moveContentFix = "move the content to an image or a volume"

func listParts(out *Output) []releasePart {
	values := &out.Values
	nodeSets := newNodeSetsPart(values)
	accounts := releasePart{path: slurmconfig.Path{"accounting"}, fix: `set accounting.apply.enabled to false, and run the commands that "gcoslurm accounts" prints`}
	healthCheck := releasePart{path: slurmconfig.Path{"health_check", "script"}, fix: moveContentFix}
	declared := releasePart{path: slurmconfig.Path{"extra_objects"}, fix: "install the largest objects separately"}
	firstDeclared := len(values.ExtraObjects) - len(out.Cluster.Config.ExtraObjects)
	for i, object := range values.ExtraObjects {
		switch configMap := object.ConfigMap; {
		case i >= firstDeclared:
			declared.objects = append(declared.objects, object)
		case configMap != nil && configMap.Labels[slurmconfig.ComponentLabel] == accountsComponent:
			accounts.objects = append(accounts.objects, configMap.Data)
		case configMap != nil && configMap.Data[siteCheckFile] != "":
			healthCheck.objects = append(healthCheck.objects, configMap.Data)
		default:
			nodeSets.objects = append(nodeSets.objects, object)
		}
	}
	return []releasePart{
		nodeSets, accounts, healthCheck, declared,
		{slurmconfig.Path{"scripts", "prolog"}, moveContentFix, []any{values.PrologScripts}},
		{slurmconfig.Path{"scripts", "epilog"}, moveContentFix, []any{values.EpilogScripts}},
		{slurmconfig.Path{"scripts", "controller_prolog"}, moveContentFix, []any{values.PrologControllerScripts}},
		{slurmconfig.Path{"scripts", "controller_epilog"}, moveContentFix, []any{values.EpilogControllerScripts}},
		newConfigFilesPart(out),
		{slurmconfig.Path{"slurm_conf"}, "shorten slurm_conf, licenses, unmanaged or the controller's pod template", []any{values.Controller}},
		{slurmconfig.Path{"slurmdbd_conf"}, "shorten slurmdbd_conf", []any{values.Accounting}},
		{slurmconfig.Path{"login"}, "give the login pods fewer SSH keys and volumes", []any{values.LoginSets}},
	}
}

// newConfigFilesPart attributes the chart's configFiles, which share a ConfigMap, to their largest source.
func newConfigFilesPart(out *Output) releasePart {
	c, declaredBytes := out.Cluster.Config, 0
	for _, file := range c.ConfigFiles {
		declaredBytes += len(file.Value)
	}
	part := releasePart{slurmconfig.Path{"config_files"}, moveContentFix, []any{out.Values.ConfigFiles}}
	prologBytes, epilogBytes := len(c.Scripts.TaskProlog), len(c.Scripts.TaskEpilog)
	generatedBytes := measureLargestObject(part) - declaredBytes - prologBytes - epilogBytes
	switch max(generatedBytes, prologBytes, epilogBytes, declaredBytes) {
	case generatedBytes: // the submit script lists every node set
		part.path, part.fix = slurmconfig.Path{"partitions"}, "declare fewer node sets, or give them fewer features"
	case prologBytes:
		part.path = slurmconfig.Path{"scripts", "task_prolog"}
	case epilogBytes:
		part.path = slurmconfig.Path{"scripts", "task_epilog"}
	}
	return part
}

func findLargestPart(out *Output, measure func(releasePart) int) (largest releasePart) {
	largestSize := -1
	for _, part := range listParts(out) {
		if size := measure(part); size > largestSize {
			largest, largestSize = part, size
		}
	}
	return largest
}

func measureJSON(part releasePart) int { return len(encodeCompact(part.objects)) }

func measureCompressedJSON(part releasePart) int {
	return measureCompressed(encodeCompact(part.objects))
}

func measureLargestObject(part releasePart) (largest int) {
	for _, object := range part.objects {
		size := 0
		if files, isConfigMap := object.(map[string]string); isConfigMap {
			for _, content := range files {
				size += len(content)
			}
		} else {
			size = len(encodeCompact(object))
		}
		largest = max(largest, size)
	}
	return largest
}

// encodeCompact escapes HTML characters, as Helm does.
func encodeCompact(value any) []byte {
	data, _ := json.Marshal(value) //nolint:errchkjson // strings and plain structs
	return data
}

func measureCompressed(data []byte) int {
	var compressed bytes.Buffer
	// The level is valid, and writing to a Buffer does not fail.
	writer, _ := flate.NewWriter(&compressed, flate.DefaultCompression)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return compressed.Len()
}
