package format

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/internal/quantity"
	"github.com/gco-io/gcoslurm/internal/spec"
)

// maxCoreCount is the largest 16-bit CPU count below Slurm's two sentinel values.
const maxCoreCount = 65533

// ListQuantityFormats returns the formats of Kubernetes quantities.
func ListQuantityFormats() []spec.Format {
	newFormat := func(name, predicate, rule string, isValid func(resource.Quantity) bool) spec.Format {
		return spec.Format{Name: name, Number: preserveNumber, Check: func(value string) error {
			q, err := quantity.Parse(value)
			if err != nil {
				return withRule(err, "a number and at most one unit, as in 4, 500m or 32Gi")
			} else if !isValid(q) {
				return newRuleError(value, predicate, rule)
			}
			return nil
		}}
	}
	return []spec.Format{
		newFormat("quantity", "is negative", "0 or more", func(q resource.Quantity) bool { return q.Sign() >= 0 }),
		// GCO substitutes the value into the CEL expression of an admission policy.
		{Name: "gpu-limit", Number: preserveNumber, Verbatim: true,
			Check: newCheck(pattern{Digits, Digits, Digits, 3}.matches, "is not a GPU limit that GCO accepts", "an integer from 0 to 999, in plain digits")},
		newFormat("size", "is below 1Gi (a number without a unit is in bytes)", "1Gi or more", func(q resource.Quantity) bool { return q.CmpInt64(1<<30) >= 0 }),
		newFormat("hugepages", "is not a positive multiple of 2Mi", "a multiple of 2Mi", func(q resource.Quantity) bool {
			return q.Sign() > 0 && q.CmpInt64(q.Value()) == 0 && q.Value()%(2<<20) == 0
		}),
		newFormat("cores", "is not a valid core count", fmt.Sprint("an integer from 1 to ", maxCoreCount), func(q resource.Quantity) bool {
			cores := q.Value()
			return 1 <= cores && cores <= maxCoreCount && q.CmpInt64(cores) == 0
		}),
	}
}
