package valuescheck

import (
	"slices"
	"strings"
	"text/template/parse"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// kedaDefaultMaxReplicas is the maxReplicaCount of a ScaledObject that sets none.
const kedaDefaultMaxReplicas = 100

// checkExtraObjects returns the most replicas that a ScaledObject gives each node set.
func (c *checker) checkExtraObjects() (maxReplicas map[*component]int) {
	maxReplicas = map[*component]int{}
	setsByName := make(map[string]*component, len(c.nodeSets))
	for _, set := range c.nodeSets {
		setsByName[set.name] = set
	}
	for _, object := range c.root.get("extraObjects").listItems() {
		if !object.hasKind(tree.Object) {
			if !object.node.IsAbsent() {
				reportWrongType(object, "an extra object", "a mapping", diag.Error)
			}
			continue
		}
		for _, key := range [...]string{"apiVersion", "kind"} {
			if field := object.get(key); !field.isTrue() && object.isTrue() {
				field.at.Errorf(diag.CodeRequired, "the object has no %s", key).Fixf("set %s", key)
			}
		}
		checkTemplate(object)
		if spec := object.get("spec"); object.get("kind").toString() == "ScaledObject" && spec.get("scaleTargetRef", "kind").toString() == "NodeSet" {
			checkTriggers(spec.get("triggers"))
			target := spec.get("scaleTargetRef", "name")
			_, name, _ := strings.Cut(target.toString(), "-worker-")
			if set := setsByName[name]; set != nil && spec.get("maxReplicaCount").node.IsAbsent() {
				maxReplicas[set] = kedaDefaultMaxReplicas
			} else if set != nil {
				maxReplicas[set] = spec.get("maxReplicaCount").toInt()
			} else if !strings.Contains(target.toString(), "{{") {
				target.at.Warnf(diag.CodeUnknownReference, "%s is not the NodeSet of an enabled entry of nodesets", secret.Quote(target.toString())).Fixf("use FULLNAME-worker-KEY")
			}
		}
	}
	return maxReplicas
}

// checkTemplate reports an object that the chart's tpl cannot parse.
func checkTemplate(object value) {
	var text strings.Builder
	var collect func(n *tree.Node)
	collect = func(n *tree.Node) {
		for _, part := range [...]string{n.Key, n.Text} {
			if strings.Contains(part, "{{") {
				text.WriteString(part + "\n")
			}
		}
		// toYaml sorts the keys, and an action may end under a later key.
		for _, child := range slices.SortedStableFunc(slices.Values(n.Children), func(a, b tree.Node) int { return strings.Compare(a.Key, b.Key) }) {
			collect(&child)
		}
	}
	if collect(object.node); text.Len() == 0 {
		return
	}
	template := parse.New("object")
	template.Mode = parse.SkipFuncCheck
	if _, err := template.Parse(text.String(), "", "", map[string]*parse.Tree{}); err != nil {
		_, cause, _ := strings.Cut(strings.TrimPrefix(err.Error(), "template: "), ": ")
		object.at.Errorf(diag.CodeInvalidValue, "the chart runs the object as a template, which is invalid: %s", secret.Quote(cause)).Fixf("write {{`{{`}} for a literal {{")
	}
}

func checkTriggers(triggers value) {
	for _, trigger := range triggers.listItems() {
		if metricType := trigger.get("metricType"); metricType.toString() == "Value" {
			metricType.at.Warnf(slurmconfig.CodeMisread, "with metricType Value, the autoscaler multiplies the current replicas by the metric, so a few jobs scale the node set to its maximum").
				Fixf("use AverageValue, with a query for the number of nodes that the jobs need")
		}
	}
}
