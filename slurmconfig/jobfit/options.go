package jobfit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/suggest"
)

// An argument is one word of the command line, or of a #SBATCH line.
type argument struct {
	text     string
	position diag.Position
}

// options maps the long name of each option of one component to its last value.
type options map[string]argument

func (o options) has(name string) bool { _, isSet := o[name]; return isSet }

func (o options) get(name string) string { return o[name].text }

// getNumber returns the value of a numeric option, or 0 if it is unset.
func (o options) getNumber(name string) int {
	if !o.has(name) {
		return 0
	}
	number, _, _ := parseNumber(name, o.get(name))
	return number
}

// describe returns an option as the user can write it, for a message.
func (o options) describe(name string) string {
	if value := o.get(name); value != "" {
		return "--" + name + "=" + formatValue(value)
	}
	return "--" + name
}

// formatValue quotes a value unless it is short and has only the punctuation of sbatch's syntax.
func formatValue(value string) string {
	const safeCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.,:=/@%*&|()[]+-"
	if len(value) <= 64 && value != "" && strings.Trim(value, safeCharacters) == "" {
		return secret.MaskForMessage(value)
	}
	return secret.Quote(value)
}

const (
	// maxComponents is Slurm's limit for a heterogeneous job.
	maxComponents = 128
	// maxValueBytes bounds the cost of checking one option.
	maxValueBytes = 16 << 10
)

// parseJob returns the options of each component.
func (c *checker) parseJob(job *Job) (components []options) {
	scriptParts, commandParts := c.splitScript(job.Script), [][]argument{nil}
	for _, text := range job.Options {
		if last := len(commandParts) - 1; text != ":" {
			commandParts[last] = append(commandParts[last], argument{text: text})
		} else {
			commandParts = append(commandParts, nil)
		}
	}
	count := max(len(scriptParts), len(commandParts))
	if count > maxComponents {
		c.add(problem{code: CodeInvalidOption, cause: fmt.Sprintf("the job has %d components", count), fix: fmt.Sprintf("use at most %d", maxComponents)})
		return nil
	}
	commandOptions, requestOptions := make([]options, len(commandParts)), c.parseArguments(job.Request.toArguments())
	// sbatch's first pass reads the whole command line, so an option that carries over also reaches the earlier components.
	firstPassOptions, o := options{}, options{}
	for i, part := range commandParts {
		commandOptions[i] = c.parseArguments(part)
		maps.Copy(firstPassOptions, commandOptions[i])
	}
	isPerComponent := func(name string, _ argument) bool { return getOptionTable().byName[name].isPerComponent }
	maps.DeleteFunc(firstPassOptions, isPerComponent)
	for i := range count {
		maps.DeleteFunc(o, isPerComponent)
		if i < len(scriptParts) {
			maps.Copy(o, c.parseArguments(scriptParts[i]))
		}
		maps.Copy(o, commandOptions[min(i, len(commandOptions)-1)]) // sbatch applies the last part to the remaining components
		maps.Copy(o, requestOptions)
		effective := maps.Clone(firstPassOptions)
		if o.has("mem-per-cpu") || o.has("mem-per-gpu") {
			delete(effective, "mem")
		}
		maps.Copy(effective, o)
		components = append(components, effective)
	}
	return components
}

// parseArguments follows getopt_long: it accepts an unambiguous prefix of a long name, and grouped letters.
func (c *checker) parseArguments(arguments []argument) options {
	o, followsUnknown := options{}, false
	for i := 0; i < len(arguments); i++ {
		text, position := arguments[i].text, arguments[i].position
		setOption := func(spec *optionSpec, value string, hasValue bool) {
			if !hasValue && spec.requiresValue && i+1 < len(arguments) {
				i++
				value, hasValue = arguments[i].text, true
			}
			c.setOption(o, spec, argument{value, position}, hasValue)
		}
		switch previousIsUnknown := followsUnknown; {
		case text == "--":
		case strings.HasPrefix(text, "--"):
			name, value, hasValue := strings.Cut(text[2:], "=")
			spec := c.findLongOption(name, position)
			if followsUnknown = spec == nil && !hasValue; spec != nil {
				setOption(spec, value, hasValue)
			}
		case len(text) > 1 && text[0] == '-':
			followsUnknown = false
			for n := 1; n < len(text); n++ {
				spec := getOptionTable().byLetter[text[n]]
				if followsUnknown = spec == nil; spec == nil {
					c.reportUnknownOption(text, position, "")
					break
				}
				if spec.allowsValue {
					setOption(spec, text[n+1:], n+1 < len(text))
					break
				}
				setOption(spec, "", false)
			}
		case previousIsUnknown: // probably the value of that option
			followsUnknown = false
		default:
			c.add(problem{code: CodeInvalidOption, position: position, cause: formatValue(text) + " is neither an option nor the value of one",
				fix: "start an option with - or --, put no space around =, and quote a value that has a space"})
			for i+1 < len(arguments) && !strings.HasPrefix(arguments[i+1].text, "-") {
				i++
			}
		}
	}
	return o
}

func (c *checker) findLongOption(name string, position diag.Position) *optionSpec {
	table, missing := getOptionTable(), c.site.release.MissingSbatchOptions
	if spec := table.byName[name]; spec != nil && !slices.Contains(missing, name) {
		return spec
	} else if spec != nil {
		c.add(problem{code: CodeInvalidOption, option: name, position: position, cause: fmt.Sprintf("sbatch of Slurm %s has no option --%s", c.site.release.Version, name), fix: "remove the option"})
		return nil
	}
	candidates := collections.Filter(table.longNames, func(candidate string) bool {
		return strings.HasPrefix(candidate, name) && !slices.Contains(missing, candidate)
	})
	matches := collections.Deduplicate(collections.Map(candidates, func(candidate string) string { return table.byName[candidate].name }))
	switch {
	case len(matches) == 1:
		return table.byName[matches[0]]
	case len(matches) > 1 && name != "":
		c.add(problem{code: CodeInvalidOption, position: position, cause: "--" + name + " is ambiguous", fix: "use one of --" + strings.Join(matches, ", --")})
	default:
		c.reportUnknownOption("--"+name, position, name)
	}
	return nil
}

func (c *checker) reportUnknownOption(text string, position diag.Position, longName string) {
	p := problem{code: CodeInvalidOption, position: position, cause: "sbatch has no option " + formatValue(text)}
	if nearest := c.suggestName(strings.ReplaceAll(longName, "_", "-"), getOptionTable().longNames); nearest != "" {
		p.suggestion = "--" + nearest
	}
	if longName != "" && c.site.hasConfigFile("plugstack.conf") {
		p.isWarning, p.cause = true, p.cause+", unless a plugin in plugstack.conf adds it"
	}
	c.add(p)
}

func (c *checker) suggestName(name string, candidates []string) string {
	const maxSuggestions = 50 // bounds the time for an input with many unknown names
	if name == "" || len(c.problems) > maxSuggestions {
		return ""
	}
	return suggest.FindNearest(name, candidates)
}

func (c *checker) setOption(o options, spec *optionSpec, value argument, hasValue bool) {
	p := problem{code: CodeInvalidOption, option: spec.name, position: value.position}
	switch {
	case spec.requiresValue && !hasValue:
		p.cause, p.fix = "--"+spec.name+" has no value", "add the value, or remove the option"
	case hasValue && !spec.allowsValue:
		p.cause, p.fix = "--"+spec.name+" takes no value", "remove "+formatValue("="+value.text)
	case len(value.text) > maxValueBytes && !slices.Contains([]string{"wrap", "export", "comment", "extra", "kv", "dependency"}, spec.name):
		p.cause, p.fix = fmt.Sprintf("--%s has %d bytes", spec.name, len(value.text)), fmt.Sprintf("shorten the value to %d bytes", maxValueBytes)
	default:
		err := checkOptionValue(spec.name, value.text)
		if err == nil {
			o[spec.name] = value
			return
		}
		d := diag.FromError(err)
		p.cause, p.fix = "--"+spec.name+"="+formatValue(value.text)+" "+d.Cause, d.Fix
	}
	c.add(p)
}

// checkExclusiveOptions reports the combinations that sbatch rejects. It reports whether there is none.
func (c *checker) checkExclusiveOptions(o options) bool {
	problemCount := len(c.problems)
	hasTRES := func(name, tres string) bool {
		amounts, _ := parseTRESOption(name, o.get(name))
		return slices.ContainsFunc(amounts, func(a tresAmount) bool { return a.getBaseName() == tres })
	}
	for _, pair := range []struct {
		first, second string
		conflicts     bool
	}{
		{"mem", "mem-per-cpu", true}, {"mem", "mem-per-gpu", true}, {"mem-per-cpu", "mem-per-gpu", true},
		{"exclusive", "oversubscribe", true}, {"core-spec", "thread-spec", true}, {"bb", "bbf", true}, {"quiet", "verbose", true},
		{"cpus-per-task", "cpus-per-gpu", true}, {"ntasks-per-gpu", "ntasks-per-node", true}, {"ntasks-per-gpu", "gpus-per-task", true},
		{"ntasks-per-gpu", "gpus-per-socket", true}, {"ntasks-per-gpu", "tres-per-task", true},
		{"gres", "gpus-per-node", hasTRES("gres", gpuTRES)}, {"tres-per-task", "gpus-per-task", hasTRES("tres-per-task", gpuTRES)},
		{"tres-per-task", "cpus-per-task", hasTRES("tres-per-task", "cpu")}, {"tres-per-task", "cpus-per-gpu", hasTRES("tres-per-task", "cpu")},
		{"distribution", "nodes", strings.HasPrefix(o.get("distribution"), "arbitrary")},
	} {
		if pair.conflicts && o.has(pair.first) && o.has(pair.second) {
			c.add(problem{code: CodeInvalidOption, option: pair.second, cause: o.describe(pair.first) + " and " + o.describe(pair.second) + " are mutually exclusive", fix: "remove one of the two options"})
		}
	}
	return len(c.problems) == problemCount
}
