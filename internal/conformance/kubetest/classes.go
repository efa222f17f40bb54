package kubetest

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EnsureClasses creates the priority class and the runtime class that a pod names, and returns when
// they are in admission's caches, which lag behind storage.
func (c *Cluster) EnsureClasses(pod *corev1.PodSpec) error {
	var classes []any
	if name := pod.PriorityClassName; name != "" {
		classes = append(classes, schedulingv1.PriorityClass{
			APIVersion: schedulingv1.SchemeGroupVersion.String(), Kind: "PriorityClass",
			Name: name, Value: 1,
		})
	}
	if name := pod.RuntimeClassName; name != nil {
		classes = append(classes, nodev1.RuntimeClass{
			APIVersion: nodev1.SchemeGroupVersion.String(), Kind: "RuntimeClass",
			Name: *name, Handler: "none", Overhead: &nodev1.Overhead{PodFixed: pod.Overhead},
		})
	}
	if classes == nil {
		return nil
	}
	for _, class := range classes {
		if err := c.CreateIfAbsent("", class); err != nil {
			return err
		}
	}
	probePod := newProbePod()
	probePod.Spec.PriorityClassName, probePod.Spec.RuntimeClassName = pod.PriorityClassName, pod.RuntimeClassName
	return c.retryUntilSuccess("admission", func() error { return c.DryRun(metav1.NamespaceDefault, probePod) })
}
