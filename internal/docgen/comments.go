// Package docgen turns field declarations and their doc comments into the
// JSON Schema and the reference page. Only tests import it.
package docgen

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Comments holds the doc comments of one package, each without the name that starts it.
type Comments struct {
	// Docs is keyed by "Type" and by "Type.Field".
	Docs map[string]string
	// Constants are those with a declared type, by the name of their type.
	Constants map[string][]Constant
}

// Constant is a named string constant. Value is empty unless it is a literal.
type Constant struct{ Name, Value, Doc string }

// ReadComments reads the package in a directory.
func ReadComments(dir string) (*Comments, error) {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil || len(names) == 0 {
		return nil, fmt.Errorf("found no Go files in %s", dir)
	}
	c := &Comments{Docs: map[string]string{}, Constants: map[string][]Constant{}}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok {
				c.add(group)
			}
		}
	}
	return c, nil
}

func (c *Comments) add(group *ast.GenDecl) {
	for _, declared := range group.Specs {
		switch s := declared.(type) {
		case *ast.TypeSpec:
			c.Docs[s.Name.Name] = stripLeadingName(s.Name.Name, group.Doc)
			if body, ok := s.Type.(*ast.StructType); ok {
				for _, field := range body.Fields.List {
					for _, name := range field.Names {
						c.Docs[s.Name.Name+"."+name.Name] = stripLeadingName(name.Name, field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			if kind, typed := s.Type.(*ast.Ident); typed && group.Tok == token.CONST {
				value := ""
				if literal, ok := s.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
					value, _ = strconv.Unquote(literal.Value) // the parser has read it
				}
				c.Constants[kind.Name] = append(c.Constants[kind.Name], Constant{s.Names[0].Name, value, stripLeadingName(s.Names[0].Name, s.Doc)})
			}
		}
	}
}

var leadingPredicatePattern = regexp.MustCompile(`^(is|are|means that) `)

// stripLeadingName turns "Port is its port." into "Its port.". It is empty unless the comment starts with the name.
func stripLeadingName(name string, doc *ast.CommentGroup) string {
	text, named := strings.CutPrefix(strings.Join(strings.Fields(doc.Text()), " "), name+" ")
	if !named {
		return ""
	}
	text = leadingPredicatePattern.ReplaceAllString(text, "")
	return strings.ToUpper(text[:1]) + text[1:]
}
