package render

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// localZoneTaint is the key of the taint that GCO gives each node of a Local Zone. Its value is the zone.
const localZoneTaint = "gco.aws/local-zone"

// addZoneConstraints lets workers into their Local Zone, and keeps EFA workers in one zone, since EFA traffic cannot cross zones.
func (pod *Pod) addZoneConstraints(platform *slurmconfig.Platform, w *slurmconfig.ResolvedNodeSet) {
	if platform.IsGCO() && w.Internal().IsInLocalZone() {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: localZoneTaint, Operator: corev1.TolerationOpEqual, Value: w.Zone, Effect: corev1.TaintEffectNoSchedule})
	}
	if w.EFAInterfaces == 0 || w.MaxNodes == 1 || w.Zone != "" || w.CapacityReservation != "" {
		return
	}
	// The scheduler admits the first pod to any zone, because it matches its own term.
	sameNodeSet := map[string]string{slurmconfig.ComponentLabel: slurmconfig.WorkerComponent, "app.kubernetes.io/instance": platform.NodeSetName(w.Name)}
	pod.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{TopologyKey: corev1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{MatchLabels: sameNodeSet}},
	}}}
}
