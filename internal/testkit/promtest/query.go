package promtest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/scanner"

	"github.com/gco-io/gcoslurm/internal/collections"
)

// Query is a parsed expression.
type Query struct{ root expr }

// Eval returns the query's one value at a time no earlier than the last scrape. It reports false
// for an empty result, and for several series, which KEDA also treats as an error.
func (q Query) Eval(s *Store, now int) (float64, bool) {
	v := q.root(s, now)
	if len(v.samples) != 1 {
		return 0, false
	}
	return v.samples[0].value, true
}

type sample struct {
	partition string
	target    int
	value     float64
}

// value is a vector, or a scalar held as one sample.
type value struct {
	samples []sample
	scalar  bool
}

type expr func(s *Store, now int) value

func newSingleValue(x float64, scalar bool) value { return value{[]sample{{value: x}}, scalar} }

// Parse reads a query. It ignores matchers on labels other than partition and node_set, which both match Series.Partition.
func Parse(text string) (Query, error) {
	var p parser
	p.Init(strings.NewReader(text))
	p.Error = func(_ *scanner.Scanner, message string) { p.fail(message) }
	p.next()
	root := p.parseBinary(0)
	p.expect("")
	return Query{root}, p.err
}

type parser struct {
	scanner.Scanner
	token string
	err   error
}

func (p *parser) fail(message string) {
	if p.err == nil {
		p.err = fmt.Errorf("column %d: %s", p.Column, message)
	}
}

func (p *parser) next() string {
	token := p.token
	p.Scan()
	p.token = p.TokenText()
	return token
}

func (p *parser) accept(token string) bool {
	if p.token != token {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(tokens ...string) {
	for _, token := range tokens {
		if !p.accept(token) {
			p.fail(fmt.Sprintf("expected %q, got %q", token, p.token))
		}
	}
}

func (p *parser) parseBinary(level int) expr {
	levels := [][]string{{"or"}, {"<", ">"}, {"+", "-"}, {"*", "/"}}
	if level == len(levels) {
		return p.parseOperand()
	}
	left := p.parseBinary(level + 1)
	for slices.Contains(levels[level], p.token) {
		op := p.next()
		asBool := p.accept("bool")
		left = combineOperands(op, asBool, left, p.parseBinary(level+1))
	}
	return left
}

func combineOperands(op string, asBool bool, left, right expr) expr {
	return func(s *Store, now int) value {
		a, b := left(s, now), right(s, now)
		if op == "or" { // the queries use it only between vectors without labels
			if len(a.samples) > 0 {
				return a
			}
			return b
		}
		out := value{scalar: a.scalar && b.scalar}
		for _, x := range a.samples {
			for _, y := range b.samples {
				if !a.scalar && !b.scalar && (x.partition != y.partition || x.target != y.target) {
					continue
				}
				labels := x
				if a.scalar {
					labels = y
				}
				if result, keep := applyOperator(op, asBool, x.value, y.value); keep {
					labels.value = result
					out.samples = append(out.samples, labels)
				}
			}
		}
		return out
	}
}

func applyOperator(op string, asBool bool, x, y float64) (result float64, keep bool) {
	switch op {
	case "+":
		return x + y, true
	case "-":
		return x - y, true
	case "*":
		return x * y, true
	case "/":
		return x / y, true
	case "clamp_min":
		return math.Max(x, y), true
	}
	isTrue := op == "<" && x < y || op == ">" && x > y
	switch {
	case !asBool:
		return x, isTrue
	case isTrue:
		return 1, true
	}
	return 0, true
}

func (p *parser) parseOperand() expr {
	name := p.next()
	if number, err := strconv.ParseFloat(name, 64); err == nil {
		return func(*Store, int) value { return newSingleValue(number, true) }
	}
	if name == "(" {
		defer p.expect(")")
		return p.parseBinary(0)
	}
	if p.token == "{" {
		return p.parseSelector(name, nil)
	}
	grouped := p.accept("by")
	if grouped {
		p.expect("(", "partition", ")")
	}
	p.expect("(")
	defer p.expect(")")
	if p.err != nil {
		return nil
	}
	aggregation, isOverTime := strings.CutSuffix(name, "_over_time")
	fold := map[string]func(a, b float64) float64{"min": math.Min, "max": math.Max, "sum": func(a, b float64) float64 { return a + b }}[aggregation]
	if fold != nil && isOverTime {
		return p.parseSelector(p.next(), fold)
	} else if fold != nil {
		return aggregate(p.parseBinary(0), grouped, fold)
	}
	return p.parseFunction(name, p.parseBinary(0))
}

func (p *parser) parseFunction(name string, arg expr) expr {
	switch name {
	case "floor":
		return mapSamples(arg, math.Floor)
	case "ceil":
		return mapSamples(arg, math.Ceil)
	case "vector":
		return mapSamples(arg, func(x float64) float64 { return x })
	case "clamp_min":
		p.expect(",")
		return combineOperands(name, false, arg, p.parseBinary(0))
	case "scalar":
		return func(s *Store, now int) value {
			if v := arg(s, now); len(v.samples) == 1 {
				return newSingleValue(v.samples[0].value, true)
			}
			return newSingleValue(math.NaN(), true)
		}
	}
	p.fail("unknown function " + name)
	return nil
}

func mapSamples(arg expr, convert func(float64) float64) expr {
	return func(s *Store, now int) value {
		return value{samples: collections.Map(arg(s, now).samples, func(x sample) sample { return sample{x.partition, x.target, convert(x.value)} })}
	}
}

func aggregate(arg expr, byPartition bool, fold func(a, b float64) float64) expr {
	return func(s *Store, now int) (out value) {
		for _, x := range arg(s, now).samples {
			x.target = 0
			if !byPartition {
				x.partition = ""
			}
			if i := slices.IndexFunc(out.samples, func(y sample) bool { return y.partition == x.partition }); i >= 0 {
				out.samples[i].value = fold(out.samples[i].value, x.value)
			} else {
				out.samples = append(out.samples, x)
			}
		}
		return out
	}
}

// parseSelector reads "{...}", and with a fold also "[Nm]".
func (p *parser) parseSelector(name string, fold func(a, b float64) float64) expr {
	matches := func(string) bool { return true }
	for p.expect("{"); p.err == nil && !p.accept("}"); p.accept(",") {
		label := p.next()
		p.expect("=")
		isPattern := p.accept("~")
		text, err := strconv.Unquote(p.next())
		switch {
		case err != nil:
			p.fail(err.Error())
		case label == "partition" && isPattern:
			matches = regexp.MustCompile("^(?:" + text + ")$").MatchString
		case label == "partition", label == "node_set":
			matches = func(partition string) bool { return partition == text }
		}
	}
	rangeSeconds := 0
	if fold != nil {
		p.expect("[")
		minutes, _ := strconv.Atoi(p.next())
		rangeSeconds = 60 * minutes
		p.expect("m", "]")
	}
	return func(s *Store, now int) (out value) {
		for _, h := range s.byName[name] {
			last := h.points[len(h.points)-1]
			if fold == nil && last.at != s.latest || fold != nil && last.at <= now-rangeSeconds || !matches(h.Partition) {
				continue
			}
			for i := len(h.points) - 2; fold != nil && i >= 0 && h.points[i].at > now-rangeSeconds; i-- {
				last.value = fold(last.value, h.points[i].value)
			}
			out.samples = append(out.samples, sample{h.Partition, h.Target, last.value})
		}
		return out
	}
}
