package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func (e *edit) classifyExternalController() {
	if e.before.Config.ExternalController() != e.after.Config.ExternalController() && e.getPathKey(2) == "host" {
		e.claimOutputs("clusterName", "controller.*", "configFiles.*", slurmConf)
		e.addAccountsCandidates()
		e.addCandidateOutputs("prologScripts.*", "epilogScripts.*")
		e.classify(Refused, "the cluster name changes with the controller, which the operator's webhook rejects", reinstallStep)
	} else if e.claimOutputs("controller.externalConfig") {
		e.classify(NeedsStep, "running workers keep the old controller address",
			Step{Text: "Drain the workers, and wait until their jobs have ended"}, deployStep,
			Step{"Replace the worker pods", e.formatKubectl("delete pod -l " + slurmconfig.ComponentLabel + "=" + slurmconfig.WorkerComponent)})
	}
}

func (e *edit) classifyStateSize() {
	before, after := e.before.Config, e.after.Config
	if e.claimOutputs("controller.persistence") && before.Controller.StateClaim+after.Controller.StateClaim == "" && !before.ExternalController() && !after.ExternalController() {
		e.classifyResize(e.formatDefaultStateClaim(), "the operator accepts state_storage_size but does not resize the volume")
	}
}

func (e *edit) classifyControllerService() {
	if !e.claimOutputs("controller.service") {
		return
	}
	if len(e.before.Config.Unmanaged.Nodes) > 0 {
		e.classify(NeedsStep, "the controller address for unmanaged nodes changes", deployStep,
			Step{"Configure slurmd on each unmanaged node with the new address", e.formatKubectl("get service " + e.platform().ControllerName())})
	}
	if slurmconfig.Service(e.from) == slurmconfig.ServiceClusterIP {
		widensAccess("slurmctld becomes reachable from outside the Kubernetes cluster")(e)
	}
}

func (e *edit) classifyStorageClass() {
	if e.claimOutputs("controller.persistence") && e.before.Config.Controller.StateClaim+e.after.Config.Controller.StateClaim == "" {
		e.classify(Refused, "the claim template of the controller's StatefulSet is immutable", reinstallStep)
	}
}

// formatDefaultStateClaim returns the claim that the controller's StatefulSet creates if state_claim is unset.
func (c *comparison) formatDefaultStateClaim() string {
	return "statesave-" + c.platform().ControllerName() + "-0"
}

func (e *edit) classifyStateClaim() {
	if !e.claimOutputs("controller.persistence") || e.after.Config.ExternalController() {
		return
	}
	e.RestartsController = true
	recreate := Step{"Delete the StatefulSet, whose claim template the operator cannot change", e.formatKubectl("delete statefulset " + e.platform().ControllerName() + " --cascade=orphan")}
	chart, _ := compat.LookupChart(string(e.after.Environment.ChartVersion))
	switch {
	case chart.ImmutableStateClaim:
		e.classify(Refused, "from chart 1.3 on, the operator's webhook rejects a change of state_claim", reinstallStep)
	case cmp.Or(e.from, e.formatDefaultStateClaim()) != cmp.Or(e.to, e.formatDefaultStateClaim()):
		e.classify(Dangerous, "the controller starts on a different volume and loses all jobs",
			Step{"Wait until this prints nothing, or copy /var/spool/slurmctld to the new volume while slurmctld is stopped", "squeue -h"}, recreate, deployStep)
	default:
		e.classify(NeedsStep, "the volume is unchanged, but the StatefulSet references it differently", recreate, deployStep)
	}
}

// classifyResize classifies a new size for an existing volume. growMessage explains why growth needs a step.
func (e *edit) classifyResize(claim, growMessage string, extraSteps ...Step) {
	from, to := slurmconfig.Quantity(e.from), slurmconfig.Quantity(e.to)
	switch size := to.Value(); size.Cmp(from.Value()) {
	case -1:
		e.classify(Refused, "a volume cannot shrink", Step{Text: "Keep " + string(from) + " or more"})
	case 1:
		grow := Step{"Expand the claim", e.formatKubectl("patch pvc " + claim + ` -p '{"spec":{"resources":{"requests":{"storage":"` + string(to) + `"}}}}'`)}
		e.classify(NeedsStep, growMessage, slices.Concat([]Step{grow}, extraSteps, []Step{deployStep})...)
	}
}

func (e *edit) classifyAuth() {
	// resolveSecrets returns the Secret references that the chart passes to the operator.
	resolveSecrets := func(s *snapshot) (slurmSecret, slurmKey, jwt string) {
		a, defaults := s.Config.Auth, slurmconfig.Default().Auth
		if a.SlurmKeySecret == "" {
			a.SlurmKeySecret, a.SlurmKeyKey = e.platform().ObjectName("auth-slurm"), defaults.SlurmKeyKey
		}
		if a.JWTKeySecret == "" {
			a.JWTKeySecret, a.JWTKeyKey = e.platform().ObjectName("auth-jwt"), defaults.JWTKeyKey
		}
		return a.SlurmKeySecret, a.SlurmKeyKey, a.JWTKeySecret + "/" + a.JWTKeyKey
	}
	oldSecret, oldKey, oldJWT := resolveSecrets(e.before)
	secret, key, jwt := resolveSecrets(e.after)
	output, chartSecret, refused := "slurmKey", e.platform().ObjectName("auth-slurm"), oldSecret != secret
	if strings.HasPrefix(e.getPathKey(1), "jwt") {
		output, chartSecret, refused = "jwtKey", e.platform().ObjectName("auth-jwt"), oldJWT != jwt
	}
	e.addAccountsCandidates()
	switch {
	case !e.claimOutputs(output):
	case refused:
		e.classify(Refused, "the operator's webhook rejects a change of the Secret or key after installation", reinstallStep)
	case output == "slurmKey" && oldKey != key:
		e.classify(NeedsStep, "running workers keep the old key, while the controller loads the new one", Step{Text: "Give both keys of the Secret the same content"}, deployStep)
	default:
		e.classify(NeedsStep, "ownership of the Secret changes, and Helm deletes a Secret that leaves the chart",
			Step{"Annotate the Secret so that Helm keeps it", e.formatKubectl("annotate secret " + chartSecret + " helm.sh/resource-policy=keep")}, deployStep)
	}
}
