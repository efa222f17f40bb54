package slurmconfig_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The tests of the schema change one value of a decoded JSON document at a time.
type (
	jsonObject = map[string]any
	// jsonPath holds a string for each key and an int for each index.
	jsonPath []any
)

func toJSONPath(keys []string) (path jsonPath) {
	for _, key := range keys {
		path = append(path, key)
	}
	return path
}

func (p jsonPath) appendStep(step any) jsonPath { return append(slices.Clip(p), step) }

func (p jsonPath) toBlockPath() slurmconfig.Path {
	path := slurmconfig.BlockPath()
	for _, step := range p {
		path = append(path, fmt.Sprint(step))
	}
	return path
}

// removed is the value that deletes a key.
type removed struct{}

// withValue returns a copy of doc with the value at path, creating the intermediate mappings.
func withValue(doc any, path jsonPath, value any) any {
	if len(path) == 0 {
		return value
	}
	if index, ok := path[0].(int); ok {
		old, _ := doc.([]any)
		list := make([]any, max(len(old), index+1))
		copy(list, old)
		list[index] = withValue(list[index], path[1:], value)
		return list
	}
	old, _ := doc.(jsonObject)
	object, key := jsonObject{}, path[0].(string)
	maps.Copy(object, old)
	if object[key] = withValue(object[key], path[1:], value); object[key] == (removed{}) {
		delete(object, key)
	}
	return object
}

func encodeJSON(doc any) []byte {
	data, err := json.Marshal(doc)
	if err != nil {
		panic(err)
	}
	return data
}

func decodeJSON(data []byte) (doc any) {
	if err := json.Unmarshal(data, &doc); err != nil {
		panic(err)
	}
	return doc
}

func resolveJSON(doc any) slurmconfig.Diagnostics {
	parsed, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.json", Data: encodeJSON(doc)})
	_, ds := parsed.Resolve(slurmconfig.Environment{})
	return ds
}

// valueSite is a path at which a document has a value, or could have one.
type valueSite struct {
	plan *spec.Value
	path jsonPath
	// doc is the document, with an empty entry where the path leads through a collection that had none.
	doc, value any
}

// listValueSites returns a site for every field of the plan, in every entry that the document has.
func listValueSites(doc any) []valueSite {
	return valueSite{plan: slurmconfig.BlockPlan(), doc: doc, value: doc}.listDescendants()
}

func (s valueSite) listDescendants() []valueSite {
	sites := []valueSite{s}
	visit := func(plan *spec.Value, step, value any, isNew bool) {
		inner := valueSite{plan, s.path.appendStep(step), s.doc, value}
		if isNew && (plan.Kind == spec.Object || plan.Kind == spec.Mapping) {
			inner.doc = withValue(s.doc, inner.path, jsonObject{})
		}
		sites = append(sites, inner.listDescendants()...)
	}
	object, _ := s.value.(jsonObject)
	list, _ := s.value.([]any)
	switch s.plan.Kind {
	case spec.Object:
		for _, f := range s.plan.Fields {
			visit(f.Value, f.Key, object[f.Key], false)
		}
	case spec.Mapping:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			visit(s.plan.Elem, key, object[key], false)
		}
		if len(object) == 0 {
			visit(s.plan.Elem, "extra", nil, true)
		}
	case spec.List:
		for i, item := range list {
			visit(s.plan.Elem, i, item, false)
		}
		if len(list) == 0 {
			visit(s.plan.Elem, 0, nil, true)
		}
	}
	return sites
}

// mutation is one change at or just under a site.
type mutation struct {
	path  jsonPath
	value any
	// from is the key that the value moves from, if any.
	from jsonPath
}

func (m mutation) apply(doc any) any {
	if m.from != nil {
		doc = withValue(doc, m.from, removed{})
	}
	return withValue(doc, m.path, m.value)
}

func (m mutation) String() string {
	return fmt.Sprintf("%s = %s", m.path.toBlockPath(), encodeJSON(m.value))
}

// listInvalidMutations returns one mutation for each constraint of the site's tags.
func (s valueSite) listInvalidMutations() (all []mutation) {
	v := s.plan
	add := func(path jsonPath, value any) { all = append(all, mutation{path: path, value: value}) }
	if v.Kind == spec.Text && v.Format.Raw { // package render checks the contents
		return []mutation{{path: s.path, value: "text"}}
	}
	if v.Kind == spec.Object || v.Kind == spec.Mapping {
		add(s.path, "text")
	} else {
		add(s.path, jsonObject{})
	}
	if v.Kind < spec.Object {
		add(s.path, nil)
	}
	if v.Min < v.Max {
		add(s.path, v.Min-1)
		add(s.path, v.Max+1)
	}
	const invalidString = "!:\x01"
	switch {
	case v.Enum != nil:
		add(s.path, "neither")
	case v.Kind == spec.Text && v.Format.Check != nil:
		add(s.path, invalidString)
	case v.Kind == spec.Object:
		add(s.path.appendStep("no_such_key"), 1)
		written, _ := s.value.(jsonObject)
		for _, key := range slices.Sorted(maps.Keys(written)) {
			if v.Field(key) != nil {
				all = append(all, mutation{s.path.appendStep(key + "x"), written[key], s.path.appendStep(key)})
			}
		}
	}
	return all
}

// listMutations returns the invalid mutations, the boundary values of the tags, and values of every JSON type.
func (s valueSite) listMutations() []mutation {
	v := s.plan
	values := []any{
		nil, true, false, 0, 2, -1, 1.5, 1 << 32, "x", "2", "2Gi", "/x",
		[]any{}, []any{"x"}, []any{"x", "x"}, []any{1, true}, []any{nil}, jsonObject{}, jsonObject{"x": nil}, jsonObject{"x": "y"}, jsonObject{"!": jsonObject{}},
	}
	if v.Enum == nil {
		values = append(values, "") // an unset enum is normally omitted
	}
	if v.Min < v.Max {
		values = append(values, v.Min, v.Max)
	}
	for _, choice := range v.Enum {
		values = append(values, choice)
	}
	all := s.listInvalidMutations()
	for _, value := range values {
		all = append(all, mutation{path: s.path, value: value})
	}
	if v.Kind == spec.Object || v.Kind == spec.Mapping {
		all = append(all, mutation{path: s.path.appendStep("_comment_" + strconv.Itoa(len(s.path))), value: []any{"any", 1}})
	}
	return all
}
