package change

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

// WriteText writes the plan as text: each change with its class and steps, then a summary.
func (p *Plan) WriteText(w io.Writer) error {
	var text bytes.Buffer
	width, counts := 0, map[Class]int{}
	for i := range p.Changes {
		width = max(width, len(p.Changes[i].Class.label()))
		counts[p.Changes[i].Class]++
	}
	writeLine := func(class, rest string) {
		text.WriteString(class + strings.Repeat(" ", width+2-len(class)) + report.Printable(rest) + "\n")
	}
	for i := range p.Changes {
		c := &p.Changes[i]
		writeLine(c.Class.label(), c.String())
		for _, effect := range c.Effects {
			writeLine("", "  "+effect)
		}
		if len(c.Effects) == 0 {
			writeLine("", "  "+c.Message)
		}
		for n, step := range c.Steps {
			if writeLine("", fmt.Sprintf("  %d. %s", n+1, step.Text)); step.Command != "" {
				writeLine("", "       "+step.Command)
			}
		}
	}
	if len(p.Changes) > 0 {
		text.WriteString("\n")
	}
	text.WriteString(p.formatSummary(counts) + "\n")
	_, err := text.WriteTo(w)
	return err
}

func (p *Plan) formatSummary(counts map[Class]int) string {
	if len(p.Changes) == 0 {
		return "No change."
	}
	var byClass []string
	for _, class := range slices.Backward(classesBySeverity) {
		if counts[class] > 0 {
			byClass = append(byClass, fmt.Sprintf("%s %d", class.label(), counts[class]))
		}
	}
	text := format.Pluralize(len(p.Changes), "change") + " (" + strings.Join(byClass, ", ") + ")."
	if p.RestartsController {
		text += " The controller restarts."
	}
	if p.Workers > 0 {
		text += " The operator replaces up to " + format.Pluralize(p.Workers, "worker") + "."
	}
	if p.Off {
		text += "\nSlurm is disabled in both blocks; they are compared as if it were enabled."
	}
	return text
}

func (c Class) label() string {
	labels := map[Class]string{RestartsController: "restarts the controller", ReplacesWorkers: "replaces workers", NeedsStep: "needs a step"}
	return cmp.Or(labels[c], string(c))
}

// String returns the edit on one line: its path inside the block, the old and new value, and its position.
func (c Change) String() string {
	path := c.Path
	if block := slurmconfig.BlockPath(); block.Contains(path) {
		path = path[len(block):]
	}
	text := path.String() + ": " + string(c.Edit)
	if len(path) == 0 {
		text = strings.Join(c.Outputs, ", ")
	} else if c.Edit == Changed {
		text = path.String() + ": " + c.Old + " -> " + c.New
	} else if value := c.Old + c.New; value != "" {
		text += ", " + value
	}
	if c.File != "" {
		text += " (" + c.Position.String() + ")"
	}
	return text
}
