package render

import (
	_ "embed" // for the scripts
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

//go:embed scripts/gpu-health.sh
var gpuHealthScript string

// siteCheckFile contains health_check.script.
const siteCheckFile = "site"

// addHealthCheck adds the checks as a ConfigMap, since Slurm does not send HealthCheckProgram to the workers.
func (out *Output) addHealthCheck() {
	check := out.Cluster.Config.HealthCheck
	if !check.Enabled() {
		return
	}
	program, files := "#!/bin/sh\n", map[string]string{}
	add := func(name, arguments, script string) {
		files[name] = script
		program += `"${0%/*}/` + name + `"` + arguments + "\n"
	}
	if check.GPU {
		add("gpu", " "+strconv.Itoa(check.TimeoutSeconds()*3/4), gpuHealthScript)
	}
	if check.Script != "" {
		add(siteCheckFile, "", check.Script)
	}
	files[path.Base(slurmconfig.HealthCheckProgram)] = program
	out.Values.ExtraObjects = append(out.Values.ExtraObjects, Object{ConfigMap: &corev1.ConfigMap{
		APIVersion: "v1", Kind: configMapKind,
		ObjectMeta: newObjectMeta(&out.Cluster.Config.Platform, slurmconfig.HealthCheckVolume),
		Data:       files,
	}})
}

func newHealthCheckSource(p *slurmconfig.Platform) corev1.VolumeSource {
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		Name: p.ObjectName(slurmconfig.HealthCheckVolume), DefaultMode: new(int32(0o755)),
	}}
}
