package kubetest

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EnforceLimits creates quotas and ranges in a namespace and returns when admission enforces them all.
func (c *Cluster) EnforceLimits(namespace string, quotas []corev1.ResourceQuota, ranges []corev1.LimitRange) error {
	for _, r := range ranges {
		r.TypeMeta, r.ObjectMeta = CoreTypeMeta("LimitRange"), metav1.ObjectMeta{Name: r.Name}
		if err := c.Create(namespace, r); err != nil {
			return err
		}
	}
	for _, q := range quotas {
		q.TypeMeta, q.ObjectMeta = CoreTypeMeta("ResourceQuota"), metav1.ObjectMeta{Name: q.Name}
		if err := c.Create(namespace, q); err != nil {
			return err
		}
	}
	// Admission reads a quota's status, which the controller writes.
	err := c.retryUntilSuccess("the quota controller", func() error {
		var list corev1.ResourceQuotaList
		if err := c.Do(http.MethodGet, "/api/v1/namespaces/"+namespace+"/resourcequotas", nil, &list); err != nil {
			return err
		}
		for _, q := range list.Items {
			if len(q.Status.Hard) < len(q.Spec.Hard) {
				return errors.New(q.Name + " has no status")
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.waitForAdmissionCaches()
}

// A barrier is a quota and a range in a dedicated namespace. Admission's caches apply changes
// in order, so once a rejection quotes the barrier's generation, they contain all earlier changes.
type barrier struct {
	sync.Mutex
	generation int64
}

const barrierName = "barrier"

func (c *Cluster) waitForAdmissionCaches() error {
	c.barrier.Lock()
	defer c.barrier.Unlock()
	if c.barrier.generation == 0 {
		// The first generation is inconclusive: admission queries the server for a namespace that it has not cached.
		if err := errors.Join(c.EnsureNamespace(barrierName), c.advanceBarrier()); err != nil {
			return err
		}
	}
	return c.advanceBarrier()
}

func (c *Cluster) advanceBarrier() error {
	c.barrier.generation++
	value := *resource.NewQuantity(c.barrier.generation, resource.DecimalSI)
	meta := metav1.ObjectMeta{Name: barrierName}
	quota := corev1.ResourceQuota{TypeMeta: CoreTypeMeta("ResourceQuota"), ObjectMeta: meta,
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourceRequestsStorage: value}}}
	limits := corev1.LimitRange{TypeMeta: CoreTypeMeta("LimitRange"), ObjectMeta: meta, Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypePod, Max: corev1.ResourceList{corev1.ResourceCPU: value}}}}}
	var err error
	if path := "/api/v1/namespaces/" + barrierName; c.barrier.generation == 1 {
		err = errors.Join(c.Create(barrierName, quota), c.Create(barrierName, limits))
	} else {
		err = errors.Join(c.Do(http.MethodPatch, path+"/resourcequotas/"+barrierName, quota, nil),
			c.Do(http.MethodPatch, path+"/limitranges/"+barrierName, limits, nil))
	}
	if err != nil {
		return err
	}
	return errors.Join(
		c.waitForRejection(newProbePod(), "per Pod is "+value.String()+"."),
		c.waitForRejection(NewClaim(barrierName, resource.MustParse("1Ti"), ""), "limited: requests.storage="+value.String()))
}

func (c *Cluster) waitForRejection(object any, message string) error {
	return c.retryUntilSuccess("admission", func() error {
		if err := c.DryRun(barrierName, object); err == nil || !strings.Contains(err.Error(), message) {
			return errors.Join(fmt.Errorf("no rejection with %q", message), err)
		}
		return nil
	})
}

// newProbePod returns a minimal pod, for dry runs that test admission's caches.
func newProbePod() corev1.Pod {
	return corev1.Pod{TypeMeta: CoreTypeMeta("Pod"), Name: "probe",
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "none"}}}}
}

// NewClaim returns a PersistentVolumeClaim; class may be empty.
func NewClaim(name string, size resource.Quantity, class string) corev1.PersistentVolumeClaim {
	claim := corev1.PersistentVolumeClaim{TypeMeta: CoreTypeMeta("PersistentVolumeClaim"), Name: name}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
	if class != "" {
		claim.Spec.StorageClassName = &class
	}
	return claim
}
