// Package luasyntax reports whether Lua 5.3 compiles a script. gopher-lua, which
// runs the submit script, parses only Lua 5.1.
package luasyntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Error is a compile error. Its text quotes nothing from the script, which may hold a password.
type Error struct {
	// Line and Column start at 1. Column counts characters.
	Line, Column int
	Cause, Fix   string
}

// The limits of Lua's compiler.
const (
	maxDepth  = 200
	maxLocals = 200
)

// Check returns the first error in a script file, or nil. It does not check the
// limits on registers, upvalues and constants.
func Check(source string) *Error {
	source = strings.TrimPrefix(source, "\ufeff")
	p := parser{source: source}
	if strings.HasPrefix(source, "#") { // Lua skips a shebang line
		shebang, _, _ := strings.Cut(source, "\n")
		p.end = len(shebang)
	}
	p.advance()
	p.parseFunctionBlock(function{isVararg: true})
	if p.kind != tokenEOF {
		p.failExpected(tokenEOF)
	}
	return p.err
}

func locateOffset(source string, offset int) (line, column int) {
	before := source[:offset]
	return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
}

// parser follows the grammar in section 9 of the Lua 5.3 manual.
type parser struct {
	lexer
	function
	depth, jumpStepCount int
}

// function is the state of the function being parsed.
type function struct {
	block      *block
	localCount int
	isVararg   bool
}

func (p *parser) accept(kind string) bool {
	if p.kind != kind {
		return false
	}
	p.advance()
	return true
}

func describeToken(kind string) string {
	if strings.Contains(kind, " ") {
		return kind
	}
	return `"` + kind + `"`
}

func (p *parser) failExpected(description string) {
	p.fail(p.start, "expected "+description+", but found "+describeToken(p.kind), "correct the statement that ends here")
}

func (p *parser) expect(kind string) {
	if !p.accept(kind) {
		p.failExpected(describeToken(kind))
	}
}

func (p *parser) expectCloser(kind string, opener token) {
	if p.accept(kind) || p.err != nil {
		return
	}
	line, _ := locateOffset(p.source, opener.start)
	p.fail(p.start, fmt.Sprintf("expected %q to close the %q in line %d of the script, but found %s", kind, opener.kind, line, describeToken(p.kind)),
		fmt.Sprintf("add the missing %q", kind))
}

func (p *parser) expectName() string {
	name := p.source[p.start:p.end]
	p.expect(tokenName)
	return name
}

// enterLevel bounds the recursion. The caller decrements depth.
func (p *parser) enterLevel() {
	if p.depth++; p.depth >= maxDepth {
		p.fail(p.start, fmt.Sprintf("the nesting exceeds Lua's limit of %d levels", maxDepth), "split the statement")
	}
}

func (p *parser) declareLocals(count int) {
	if p.localCount += count; p.localCount > maxLocals {
		p.fail(p.start, fmt.Sprintf("the function exceeds Lua's limit of %d local variables", maxLocals), "put some of them in a table")
	}
}

func (p *parser) parseNames() (count int) {
	for hasMore := true; hasMore; hasMore = p.accept(",") {
		p.expectName()
		count++
	}
	return count
}

// isAtBlockEnd excludes "until", whose condition is still in the block's scope.
func (p *parser) isAtBlockEnd() bool {
	return p.kind == tokenEOF || p.kind == "end" || p.kind == "else" || p.kind == "elseif"
}

func (p *parser) parseStatements() {
	for !p.isAtBlockEnd() && p.kind != "until" {
		if !p.accept("return") {
			p.parseStatement()
			continue
		}
		if !p.isAtBlockEnd() && p.kind != "until" && p.kind != ";" {
			p.parseExpressions()
		}
		p.accept(";")
		return
	}
}

func (p *parser) parseBlock(isLoop bool, localCount int) {
	p.enterBlock(isLoop)
	p.declareLocals(localCount)
	p.parseStatements()
	p.leaveBlock()
}

func (p *parser) parseStatement() {
	p.enterLevel()
	first := p.token
	switch {
	case p.accept(";"):
	case p.accept("if"):
		for hasMore := true; hasMore; hasMore = p.accept("elseif") {
			p.parseExpression(0)
			p.expect("then")
			p.parseBlock(false, 0)
		}
		if p.accept("else") {
			p.parseBlock(false, 0)
		}
		p.expectCloser("end", first)
	case p.accept("while"):
		p.parseExpression(0)
		p.parseLoopBody(first, 0)
	case p.accept("do"):
		p.parseBlock(false, 0)
		p.expectCloser("end", first)
	case p.accept("for"):
		p.parseFor(first)
	case p.accept("repeat"):
		p.parseBlock(true, 0)
		p.expectCloser("until", first)
		p.parseExpression(0)
	case p.accept("function"):
		for hasMore := true; hasMore; hasMore = p.accept(".") {
			p.expectName()
		}
		parameterCount := 0
		if p.accept(":") {
			p.expectName()
			parameterCount++ // self
		}
		p.parseFunctionBody(first, parameterCount)
	case p.accept("local"):
		p.parseLocal()
	case p.accept("::"):
		p.parseLabel(first)
	case p.accept("break"):
		p.addJump(first.kind, jump{first.start, p.localCount})
	case p.accept("goto"):
		p.addJump(p.expectName(), jump{first.start, p.localCount})
	default:
		p.parseCallOrAssignment()
	}
	p.depth--
}

func (p *parser) parseLoopBody(opener token, localCount int) {
	p.expect("do")
	p.parseBlock(true, localCount)
	p.expectCloser("end", opener)
}

func (p *parser) parseFor(opener token) {
	const hiddenLocalCount = 3
	nameCount := p.parseNames()
	if nameCount == 1 && p.accept("=") {
		p.parseExpression(0)
		p.expect(",")
		if p.parseExpression(0); p.accept(",") {
			p.parseExpression(0)
		}
	} else {
		p.expect("in")
		p.parseExpressions()
	}
	p.parseLoopBody(opener, hiddenLocalCount+nameCount)
}

func (p *parser) parseLocal() {
	if opener := p.token; p.accept("function") {
		p.expectName()
		p.declareLocals(1)
		p.parseFunctionBody(opener, 0)
		return
	}
	if p.declareLocals(p.parseNames()); p.kind == "<" {
		p.fail(p.start, "attributes such as <const> require Lua 5.4", "remove the attribute")
	} else if p.accept("=") {
		p.parseExpressions()
	}
}

func (p *parser) parseFunctionBody(opener token, parameterCount int) {
	isVararg := false
	p.expect("(")
	for hasMore := p.kind != ")"; hasMore; hasMore = !isVararg && p.accept(",") {
		if isVararg = p.accept("..."); !isVararg {
			p.expectName()
			parameterCount++
		}
	}
	p.expect(")")
	p.parseFunctionBlock(function{localCount: parameterCount, isVararg: isVararg})
	p.expectCloser("end", opener)
}

func (p *parser) parseFunctionBlock(inner function) {
	outer := p.function
	p.function = inner
	p.parseBlock(false, 0)
	p.function = outer
}

func (p *parser) parseCallOrAssignment() {
	form := p.parseSuffixedExpression("a statement")
	if form == callForm && p.kind != "=" && p.kind != "," {
		return
	}
	for form == variableForm && p.accept(",") {
		form = p.parseSuffixedExpression("a variable")
	}
	if form != variableForm {
		p.fail(p.start, "this statement is neither a call nor an assignment to a variable", "correct the statement that ends here")
	}
	p.expect("=")
	p.parseExpressions()
}

// expressionForm decides whether an expression can be a statement, or the target of an assignment.
type expressionForm uint8

const (
	valueForm expressionForm = iota
	variableForm
	callForm
)

func (p *parser) parseSuffixedExpression(description string) (form expressionForm) {
	if opener := p.token; p.accept(tokenName) {
		form = variableForm
	} else if p.accept("(") {
		p.parseExpression(0)
		p.expectCloser(")", opener)
	} else {
		p.failExpected(description)
	}
	for {
		switch opener := p.token; {
		case p.accept("."):
			p.expectName()
			form = variableForm
		case p.accept("["):
			p.parseExpression(0)
			p.expectCloser("]", opener)
			form = variableForm
		case p.accept(":"):
			p.expectName()
			fallthrough
		case p.kind == "(", p.kind == "{", p.kind == tokenString:
			p.parseArguments()
			form = callForm
		default:
			return form
		}
	}
}

func (p *parser) parseArguments() {
	switch opener := p.token; {
	case p.accept(tokenString):
	case p.accept("{"):
		p.parseTable(opener)
	default:
		if p.expect("("); p.kind != ")" {
			p.parseExpressions()
		}
		p.expectCloser(")", opener)
	}
}

func (p *parser) parseTable(opener token) {
	for hasMore := true; hasMore && p.kind != "}"; hasMore = p.accept(",") || p.accept(";") {
		if first := p.token; p.accept("[") {
			p.parseExpression(0)
			p.expectCloser("]", first)
			p.expect("=")
		} else if p.accept(tokenName) && !p.accept("=") && p.err == nil {
			p.token = first // the name starts an expression
		}
		p.parseExpression(0)
	}
	p.expectCloser("}", opener)
}

func (p *parser) parseExpressions() {
	for hasMore := true; hasMore; hasMore = p.accept(",") {
		p.parseExpression(0)
	}
}

// binaryOperators is in ascending precedence, which affects only the nesting depth.
var binaryOperators = [...][]string{
	1: {"or"}, {"and"}, {"<", ">", "<=", ">=", "~=", "=="}, {"|"}, {"~"}, {"&"}, {"<<", ">>"}, {".."}, {"+", "-"}, {"*", "/", "//", "%"},
	unaryPrecedence + 1: {"^"},
}

const unaryPrecedence = 11

// parseExpression reads the operators whose precedence is above minPrecedence.
func (p *parser) parseExpression(minPrecedence int) {
	p.enterLevel()
	switch first := p.token; {
	case p.accept("not"), p.accept("-"), p.accept("#"), p.accept("~"):
		p.parseExpression(unaryPrecedence)
	case p.accept(tokenNumber), p.accept(tokenString), p.accept("nil"), p.accept("true"), p.accept("false"):
	case p.accept("..."):
		if !p.isVararg {
			p.fail(first.start, `"..." is not a parameter of this function`, "add it to the parameters")
		}
	case p.accept("{"):
		p.parseTable(first)
	case p.accept("function"):
		p.parseFunctionBody(first, 0)
	default:
		p.parseSuffixedExpression("an expression")
	}
	for {
		precedence := slices.IndexFunc(binaryOperators[:], func(operators []string) bool { return slices.Contains(operators, p.kind) })
		if precedence <= minPrecedence {
			break
		}
		if p.kind == ".." || p.kind == "^" {
			precedence-- // right-associative
		}
		p.advance()
		p.parseExpression(precedence)
	}
	p.depth--
}
