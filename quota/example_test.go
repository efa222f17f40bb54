package quota_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/quota"
)

func ExampleFit() {
	limits, err := quota.ParseLimits([]byte(`
apiVersion: v1
kind: ResourceQuota
metadata: {name: team}
spec:
  hard: {requests.cpu: 100, services: 5}
`), "jobs")
	if err != nil {
		log.Fatal(err)
	}
	pod := &corev1.PodSpec{Containers: []corev1.Container{{
		Name:      "train",
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("8500m")}},
	}}}

	report := quota.Fit([]quota.Workload{{Name: "trainers", Count: 12, Pod: pod}}, limits)
	for _, violation := range report.Violations {
		fmt.Println(violation.Message)
	}
	maxCount, limitingTotal := report.MaxPodCount(0)
	fmt.Println(maxCount, "fit under", report.Totals[limitingTotal].Resource)
	fmt.Println(report.Unchecked[0].Message)
	// Output:
	// the total is 102 cores, 2 cores more than the 100 cores that ResourceQuota team allows for requests.cpu
	// 11 fit under requests.cpu
	// services of ResourceQuota team is not checked: the number of these objects is unknown
}
