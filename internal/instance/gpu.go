package instance

import "strings"

// GPUModel is the GPU of an instance family.
type GPUModel struct {
	// Type is the usual Slurm GPU type, and DetectedName the driver's model name as AutoDetect=nvidia reports it.
	Type, DetectedName string
}

// Matches reports whether slurmd accepts gpuType for this model, which requires a substring of DetectedName.
func (m GPUModel) Matches(gpuType string) bool { return strings.Contains(m.DetectedName, gpuType) }

// LookupGPUModel returns the GPU of an instance type, if its family is known.
func LookupGPUModel(instanceType string) (GPUModel, bool) {
	switch ParseFamily(instanceType) {
	case "g4dn":
		return GPUModel{"t4", "tesla_t4"}, true
	case "g5":
		return GPUModel{"a10g", "nvidia_a10g"}, true
	case "g5g":
		return GPUModel{"t4g", "nvidia_t4g"}, true
	case "g6", "gr6":
		return GPUModel{"l4", "nvidia_l4"}, true
	case "g6e":
		return GPUModel{"l40s", "nvidia_l40s"}, true
	case "p4d":
		return GPUModel{"a100", "nvidia_a100-sxm4-40gb"}, true
	case "p4de":
		return GPUModel{"a100", "nvidia_a100-sxm4-80gb"}, true
	case "p5":
		return GPUModel{"h100", "nvidia_h100_80gb_hbm3"}, true
	case "p5e", "p5en":
		return GPUModel{"h200", "nvidia_h200"}, true
	case "p6-b200":
		return GPUModel{"b200", "nvidia_b200"}, true
	}
	return GPUModel{}, false
}
