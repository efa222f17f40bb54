package luasyntax

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The kinds of token that are not their own text.
const (
	tokenEOF    = "the end of the script"
	tokenName   = "a name"
	tokenNumber = "a number"
	tokenString = "a string"
)

// token is a keyword, an operator or one of the kinds above, at source[start:end].
type token struct {
	kind       string
	start, end int
}

type lexer struct {
	source string
	token
	// err is the first error. After it, every token is tokenEOF.
	err *Error
}

func (l *lexer) fail(offset int, cause, fix string) {
	if l.err == nil {
		line, column := locateOffset(l.source, offset)
		l.err = &Error{Line: line, Column: column, Cause: cause, Fix: fix}
	}
	l.token = token{tokenEOF, len(l.source), len(l.source)}
}

func isNameByte(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) || c == '_' }

func isDigit(c byte) bool { return c-'0' < 10 }

const whitespace = " \t\n\v\f\r"

// advance reads the token after the current one.
func (l *lexer) advance() {
	start := l.skipComments(l.end)
	rest := l.source[start:]
	kind, length := tokenEOF, 0
	switch {
	case rest == "":
	case isDigit(rest[0]), len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]):
		kind, length = tokenNumber, l.scanNumber(start)
	case isNameByte(rest[0]):
		for length < len(rest) && isNameByte(rest[length]) {
			length++
		}
		switch kind = rest[:length]; kind {
		case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if",
			"in", "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		default:
			kind = tokenName
		}
	case rest[0] == '"', rest[0] == '\'':
		kind, length = tokenString, l.scanString(start)
	case strings.HasPrefix(rest, "[["), strings.HasPrefix(rest, "[="):
		if kind, length = tokenString, l.scanLongBracket(start); length == 0 {
			l.fail(start, "the long string has a malformed opening bracket", "write [[ or [=[")
		}
	case strings.HasPrefix(rest, "!="):
		l.fail(start, "Lua has no != operator", "write ~=")
	default:
		kind = scanOperator(rest)
		if length = len(kind); length == 0 {
			l.fail(start, "this character is not valid outside a string or a comment", "remove it; Lua's operators are and, or and not, and its quotes are ASCII")
		}
	}
	if l.err == nil {
		l.token = token{kind, start, start + length}
	}
}

func scanOperator(text string) string {
	for _, operator := range [...]string{"...", "..", "::", "<<", ">>", "//", "==", "~=", "<=", ">="} {
		if strings.HasPrefix(text, operator) {
			return operator
		}
	}
	if strings.Contains("+-*/%^#&~|<>=(){}[];:,.", text[:1]) {
		return text[:1]
	}
	return ""
}

// skipComments returns the offset of the first byte that is not whitespace or in a comment.
func (l *lexer) skipComments(offset int) int {
	for {
		rest := strings.TrimLeft(l.source[offset:], whitespace)
		if offset = len(l.source) - len(rest); !strings.HasPrefix(rest, "--") {
			return offset
		}
		if length := l.scanLongBracket(offset + 2); length > 0 {
			offset += 2 + length
		} else if length := strings.IndexAny(rest, "\r\n"); length >= 0 {
			offset += length
		} else {
			return len(l.source)
		}
	}
}

// scanLongBracket returns the length of the [=[ ... ]=] at start, or 0 if none opens there.
func (l *lexer) scanLongBracket(start int) int {
	rest, isBracket := strings.CutPrefix(l.source[start:], "[")
	level := len(rest) - len(strings.TrimLeft(rest, "="))
	if !isBracket || !strings.HasPrefix(rest[level:], "[") {
		return 0
	}
	closer := "]" + rest[:level] + "]"
	end := strings.Index(rest, closer)
	if end < 0 {
		l.fail(start, "this long string or comment is not closed", "add its closing brackets")
		return len(l.source) - start
	}
	return 1 + end + len(closer)
}

var numeral = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[-+]?\d+)?)$`)
})

// scanNumber takes every hexadecimal digit, dot and exponent, as Lua does, and then validates the result.
func (l *lexer) scanNumber(start int) int {
	rest, exponent, length := l.source[start:], byte('e'), 1
	if strings.HasPrefix(rest, "0x") || strings.HasPrefix(rest, "0X") {
		exponent, length = 'p', 2
	}
	for ; length < len(rest); length++ {
		c := rest[length]
		isSign := (c == '+' || c == '-') && rest[length-1]|0x20 == exponent
		if !isSign && !isDigit(c) && c != '.' && (c|0x20)-'a' >= 6 && c|0x20 != exponent {
			break
		}
	}
	if strings.Trim(rest[:length], "0123456789") != "" && !numeral().MatchString(rest[:length]) {
		l.fail(start, "the number is malformed", "correct it, or put a space after it")
	}
	return length
}

func (l *lexer) scanString(start int) int {
	rest := l.source[start:]
	for i := 1; i < len(rest) && rest[i] != '\n' && rest[i] != '\r'; i++ {
		switch rest[i] {
		case rest[0]:
			return i + 1
		case '\\':
			length := measureEscape(rest[i+1:])
			if length == 0 {
				l.fail(start+i, "the escape sequence is not valid", `write \\ for a backslash, and % to escape a character in a pattern`)
				return 0
			}
			i += length
		}
	}
	l.fail(start, "this string is not closed on its line", "add the closing quote")
	return 0
}

// measureEscape returns the length of the escape sequence that follows a backslash, or 0 if it is invalid.
func measureEscape(text string) int {
	const hexDigits = "0123456789abcdefABCDEF"
	switch {
	case text == "":
	case strings.HasPrefix(text, "\r\n"), strings.HasPrefix(text, "\n\r"):
		return 2
	case strings.Contains("abfnrtv\\\"'\r\n", text[:1]):
		return 1
	case text[0] == 'z':
		return len(text) - len(strings.TrimLeft(text[1:], whitespace))
	case text[0] == 'x' && len(text) > 2 && strings.Trim(text[1:3], hexDigits) == "":
		return 3
	case strings.HasPrefix(text, "u{"):
		end := len(text) - len(strings.TrimLeft(text[2:], hexDigits))
		if code, err := strconv.ParseUint(text[2:end], 16, 32); err == nil && code <= 0x10FFFF && strings.HasPrefix(text[end:], "}") {
			return end + 1
		}
	case isDigit(text[0]):
		digits := text[:min(len(text), 3)]
		digits = digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789"))]
		if _, err := strconv.ParseUint(digits, 10, 8); err == nil {
			return len(digits)
		}
	}
	return 0
}
