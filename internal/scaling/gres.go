package scaling

import "strconv"

// GRES is a generic resource of one node, other than its GPUs.
type GRES struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// FormatGRES returns the value of a node's Gres parameter, or "" if the node has no generic resource.
func FormatGRES(gpus int, gpuType string, others []GRES) string {
	value := ""
	if gpus > 0 && gpuType != "" {
		value = "gpu:" + gpuType + ":" + strconv.Itoa(gpus)
	} else if gpus > 0 {
		value = "gpu:" + strconv.Itoa(gpus)
	}
	if len(others) == 0 {
		return value
	}
	buffer := []byte(value)
	for _, resource := range others {
		if len(buffer) > 0 {
			buffer = append(buffer, ',')
		}
		buffer = strconv.AppendInt(append(append(buffer, resource.Name...), ':'), int64(resource.Count), 10)
	}
	return string(buffer)
}
