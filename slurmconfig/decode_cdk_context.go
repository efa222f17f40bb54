package slurmconfig

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/suggest"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// Quota is the resource_quota of a cdk.json: the limits of the
// namespace and of each container. An empty value sets no limit.
type Quota struct {
	// MaxCPU is the maximum CPU that the namespace's pods may request together.
	MaxCPU Quantity `json:"max_cpu" default:"400" format:"quantity"`
	// MaxMemory is the maximum memory that the namespace's pods may request together.
	MaxMemory Quantity `json:"max_memory" default:"4096Gi" format:"quantity"`
	// MaxGPU is the maximum number of GPUs that the namespace's pods may request together.
	MaxGPU Quantity `json:"max_gpu" default:"32" format:"quantity"`
	// MaxPods is the maximum number of pods in the namespace.
	MaxPods Quantity `json:"max_pods" default:"50" format:"quantity"`
	// ContainerMaxCPU is the maximum CPU of one container.
	ContainerMaxCPU Quantity `json:"container_max_cpu" default:"192" format:"quantity"`
	// ContainerMaxMemory is the maximum memory of one container.
	ContainerMaxMemory Quantity `json:"container_max_memory" default:"2048Gi" format:"quantity"`
	// ContainerMaxGPU is the maximum number of GPUs of one container.
	ContainerMaxGPU Quantity `json:"container_max_gpu" default:"8" format:"gpu-limit"`
}

var quotaPlan = sync.OnceValue(func() *spec.Value { return spec.Compile[Quota](format.ListQuantityFormats()) })

// Environment returns env with each unset field taken from the document's
// cdk.json, or else from GCO's defaults. Resolve reports invalid values.
func (d *Document) Environment(env Environment) Environment {
	reader := contextReader{doc: d}
	return reader.readEnvironment(env)
}

// contextReader reads the keys of a cdk.json outside the block. GCO owns
// them, so it reports only invalid values, and no unknown keys.
type contextReader struct {
	doc         *Document
	diagnostics Diagnostics
	hasFoundKey bool
}

func (r *contextReader) reportWrongType(path Path, expected string, n *tree.Node) {
	if !slices.ContainsFunc(r.diagnostics, func(d Diagnostic) bool { return slices.Equal(d.Path, path) }) {
		r.diagnostics = append(r.diagnostics, diag.Compose(Diagnostic{Severity: Error, Code: CodeWrongType, Path: slices.Clone(path), Cause: "the value must be " + expected + ", not " + n.Describe()}))
	}
}

// findNode returns the last layer's value at a path under "context", or nil.
func (r *contextReader) findNode(path ...string) *tree.Node {
	for _, layer := range slices.Backward(r.doc.layers) {
		n := layer.context
		for i, key := range path {
			if !n.IsAbsent() && n.Kind != tree.Object {
				r.reportWrongType(path[:i], "a mapping", n)
			}
			n = n.Get(key)
		}
		if !n.IsAbsent() {
			r.hasFoundKey = true
			return n
		}
	}
	return nil
}

func (r *contextReader) readToggle(path ...string) Toggle {
	n := r.findNode(path...)
	if n == nil {
		return Unset
	}
	on, ok := n.ParseBool()
	if !ok {
		r.reportWrongType(path, "true or false", n)
		return Unset
	}
	return toToggle(on)
}

// readNames reads a list of names, or a comma-separated string.
func (r *contextReader) readNames(path ...string) (names []string) {
	n := r.findNode(path...)
	if n == nil {
		return nil
	}
	items := n.Children
	if n.Kind != tree.List {
		items = []tree.Node{*n}
	}
	for i := range items {
		if items[i].Kind != tree.String && items[i].Kind != tree.Plain {
			r.reportWrongType(path, "a list of names, or a comma-separated string", &items[i])
			return nil
		}
		for name := range strings.SplitSeq(items[i].Text, ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, strings.ToLower(name))
			}
		}
	}
	return names
}

// isOverridden reports whether the override list at key contains name.
func (r *contextReader) isOverridden(key, name string) bool {
	names := r.readNames(key)
	if slices.Contains(names, name) {
		return true
	}
	if typo := suggest.FindNearest(name, names); typo != "" {
		r.diagnostics = append(r.diagnostics, diag.WithSuggestion(Diagnostic{Severity: Error, Code: CodeUnknownChoice, Path: Path{key}, Cause: "GCO rejects the unknown name " + quote(typo)}, name))
	}
	return false
}

func (r *contextReader) readEnvironment(env Environment) Environment {
	if !r.doc.isCDK() {
		return env.withDefaults()
	}
	const overrides = "helm_enabled_overrides"
	readChartToggle := func(name string) Toggle {
		state := r.readToggle("helm", name, "enabled")
		if state == Off && r.isOverridden(overrides, name) {
			return On
		}
		return state
	}
	read := Environment{
		ForceEnabled:    r.isOverridden(overrides, HelmKey),
		Observability:   r.readToggle("cluster_observability", "enabled"),
		CertManager:     readChartToggle("cert_manager"),
		EFADevicePlugin: readChartToggle("aws_efa_device_plugin"),
		Region:          strings.ToLower(env.Region),
	}
	if n := r.findNode("kubernetes_version"); n != nil && n.IsScalar() {
		read.KubernetesVersion = Version(strings.TrimSpace(n.Text))
	} else if n != nil {
		r.reportWrongType(Path{"kubernetes_version"}, "a version such as "+DefaultKubernetesVersion, n)
	}
	r.readRegions(&read)
	return env.withFallback(read).withDefaults()
}

// maxRegionCount is several times the number that AWS has.
const maxRegionCount = 200

func (r *contextReader) readRegions(env *Environment) {
	regions := r.readNames("deployment_regions", "regional")
	if len(regions) > maxRegionCount {
		r.diagnostics = append(r.diagnostics, diag.Compose(Diagnostic{Severity: Error, Code: CodeTooLarge, Path: Path{"deployment_regions", "regional"}, Cause: fmt.Sprintf("regional lists %d regions, more than AWS has", len(regions)), Fix: "check that it is the right file"}))
		return
	}
	if env.Region == "" && len(regions) == 1 {
		env.Region = regions[0]
	} else if env.Region != "" && len(regions) > 0 && !slices.Contains(regions, env.Region) {
		r.diagnostics = append(r.diagnostics, diag.WithSuggestion(Diagnostic{
			Severity: Warning, Code: CodeRegion, Path: Path{"deployment_regions", "regional"},
			Cause: "regional does not list the requested region " + quote(env.Region),
		}, suggest.FindNearest(env.Region, regions)))
	}
	enabledGlobally, forced := r.readToggle("fsx_lustre", "enabled") == On, r.isOverridden("feature_enabled_overrides", "fsx_lustre")
	hasFSx := func(region string) bool {
		regional := r.readToggle("fsx_lustre_regions", region, "enabled")
		return forced || regional == On || regional == Unset && enabledGlobally
	}
	anyHasFSx := slices.ContainsFunc(regions, hasFSx)
	if without := slices.IndexFunc(regions, func(region string) bool { return !hasFSx(region) }); anyHasFSx && without >= 0 {
		env.RegionWithoutFSx = regions[without]
	}
	if env.FSx = toToggle(anyHasFSx); env.Region != "" || len(regions) == 0 {
		env.FSx = toToggle(hasFSx(env.Region))
	}
}

func (r *contextReader) readQuota() *Quota {
	if !r.doc.isCDK() {
		return nil
	}
	q, root := spec.CopyDefaults[Quota](quotaPlan()), Path{"resource_quota"}
	var written spec.Written
	for _, layer := range r.doc.layers {
		if n := layer.context.Get("resource_quota"); n != nil {
			r.diagnostics = append(r.diagnostics, spec.Decode(quotaPlan(), root, layer.source, n, &q, &written)...)
		}
	}
	diagnostics, _ := spec.Check(quotaPlan(), root, &q, &written)
	r.diagnostics = append(r.diagnostics, diagnostics...)
	return &q
}

// Validate reports each container limit that is above the namespace's limit, which GCO rejects even if Slurm is disabled.
func (q Quota) Validate() Diagnostics {
	defaults := spec.CopyDefaults[Quota](quotaPlan())
	if q == defaults {
		return nil
	}
	c := diag.Collector{Root: Path{"resource_quota"}}
	checkLimit := func(key string, namespace, container, containerDefault Quantity) {
		if value := container.Value(); namespace == "" || value.Cmp(namespace.Value()) <= 0 {
			return
		}
		at, other := c.At("container_"+key), c.At(key)
		if container == containerDefault {
			at, other = other, at
		}
		at.Errorf(CodeConflict, "container_%s (%s) is above %[1]s (%[3]s), which GCO rejects", key, container, namespace).
			Fixf("set container_%s to at most %s, or raise %[1]s", key, namespace).Relate(other, "the other limit is set here")
	}
	checkLimit("max_cpu", q.MaxCPU, q.ContainerMaxCPU, defaults.ContainerMaxCPU)
	checkLimit("max_memory", q.MaxMemory, q.ContainerMaxMemory, defaults.ContainerMaxMemory)
	checkLimit("max_gpu", q.MaxGPU, q.ContainerMaxGPU, defaults.ContainerMaxGPU)
	return c.Diagnostics
}
