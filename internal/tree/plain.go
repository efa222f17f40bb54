package tree

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var floatPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
})

// ResolvePlain returns n with the type that kubectl and Helm give an unquoted scalar, which is that
// of YAML 1.1: "no" is false and "0644" is 420. It returns any other node unchanged.
func (n Node) ResolvePlain() Node {
	if n.Kind != Plain {
		return n
	}
	n.Kind = String
	switch n.Text {
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		n.Kind, n.Text = Bool, "true"
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		n.Kind, n.Text = Bool, "false"
	default:
		if strings.IndexAny(n.Text, "+-.0123456789") != 0 {
			break
		}
		digits := strings.ReplaceAll(n.Text, "_", "")
		if integer, err := strconv.ParseInt(digits, 0, 64); err == nil {
			n.Kind, n.Text = Number, strconv.FormatInt(integer, 10)
		} else if float, err := strconv.ParseFloat(digits, 64); err == nil && floatPattern().MatchString(digits) {
			n.Kind, n.Text = Number, strconv.FormatFloat(float, 'f', -1, 64)
		}
	}
	return n
}

// ResolveAllPlain returns a deep copy of n with ResolvePlain applied to every scalar.
func (n Node) ResolveAllPlain() Node {
	children := n.Children
	n.Children = make([]Node, len(children))
	for i, child := range children {
		n.Children[i] = child.ResolveAllPlain()
	}
	return n.ResolvePlain()
}
