package slurmconfig

// Scripts run around jobs and tasks. Each is the text of a program that starts with #!.
type Scripts struct {
	// Prolog holds scripts that run as root on each of a job's workers before it, in the order of their names.
	Prolog []KeyValue `json:"prolog,omitzero" keys:"script-name" format:"script"`
	// Epilog holds scripts that run as root on each of a job's workers after it.
	Epilog []KeyValue `json:"epilog,omitzero" keys:"script-name" format:"script"`
	// ControllerProlog holds scripts that run on the controller before each job.
	ControllerProlog []KeyValue `json:"controller_prolog,omitzero" keys:"script-name" format:"script"`
	// ControllerEpilog holds scripts that run on the controller after each job.
	ControllerEpilog []KeyValue `json:"controller_epilog,omitzero" keys:"script-name" format:"script"`
	// TaskProlog runs as the user before each task.
	TaskProlog string `json:"task_prolog,omitzero" format:"script"`
	// TaskEpilog runs as the user after each task.
	TaskEpilog string `json:"task_epilog,omitzero" format:"script"`
}

// HealthCheck runs on every worker at an interval.
type HealthCheck struct {
	// Script is a custom check. To take a node out of service, it must drain it with scontrol.
	Script string `json:"script,omitzero" format:"script"`
	// GPU drains a worker whose GPUs are missing or report uncorrected memory errors.
	GPU bool `json:"gpu"`
	// IntervalSeconds is the time between checks.
	IntervalSeconds int `json:"interval_seconds" default:"300" range:"10..65533"`
}

// Enabled reports whether there is a check to run.
func (h HealthCheck) Enabled() bool { return h.Script != "" || h.GPU }

// healthCheckTimeout is Slurm's default HealthCheckTimeout.
const healthCheckTimeout = 60

// TimeoutSeconds is how long slurmd lets a check run. It has to end before the next one starts.
func (h HealthCheck) TimeoutSeconds() int { return min(h.IntervalSeconds-1, healthCheckTimeout) }

// HealthCheckProgram is where workers find the program that runs the checks.
const HealthCheckProgram = HealthCheckMountPath + "/run"

// DCGM writes the mapping from GPUs to jobs for NVIDIA's DCGM exporter.
type DCGM struct {
	// Enabled writes the mapping. It does not install the exporter.
	Enabled bool `json:"enabled"`
	// JobMappingDir is the directory on the host that the exporter reads.
	JobMappingDir string `json:"job_mapping_dir" default:"/var/lib/dcgm-exporter/job-mapping" format:"plain-path"`
}

// The files in which Slurm's configless mode carries the task scripts to the workers.
const (
	taskPrologFile = "task-prolog.sh"
	taskEpilogFile = "task-epilog.sh"
)

// dcgmScript is the chart's name for the prolog and epilog that it adds.
const dcgmScript = "90-dcgm.sh"

// scriptGroup is one of the mappings of Scripts.
type scriptGroup struct {
	key     string
	scripts []KeyValue
}

func (s *Scripts) listGroups() [4]scriptGroup {
	return [...]scriptGroup{{"prolog", s.Prolog}, {"epilog", s.Epilog}, {"controller_prolog", s.ControllerProlog}, {"controller_epilog", s.ControllerEpilog}}
}
