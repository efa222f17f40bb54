package slurmconfig

import "github.com/gco-io/gcoslurm/internal/scaling"

// GRESCount is the amount of one generic resource on a worker.
type GRESCount struct {
	Name  string
	Count int `range:"1..2147483647"`
}

func (m *Machine) listGRES() []scaling.GRES {
	var resources []scaling.GRES
	for _, resource := range m.GRES {
		resources = append(resources, scaling.GRES{Name: resource.Name, Count: resource.Count})
	}
	return resources
}
