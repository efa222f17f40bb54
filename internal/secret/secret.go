// Package secret recognizes passwords and tokens by the keys and addresses around them, and masks them.
package secret

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gco-io/gcoslurm/internal/suggest"
)

// IsKey reports whether key holds a password or a token, or looks like a mistyped key that does.
func IsKey(key string) bool {
	key = strings.ToLower(key)
	switch {
	case hasAnySuffix(key, "secret", "secrets", "token", "authorization", "_jwt", "apikey", "api_key", "api-key", "secret_key", "access_key", "jwt_key", "slurm_key", "authtok", "bindpw"), IsCredentialFile(key):
		return true
	case strings.Contains(key, "pass") || strings.Contains(key, "pwd"):
		return !strings.Contains(key, "script") // a path, which is not secret
	case len(key) < len("JobCompPass")-3, hasAnySuffix(key, "port", "params", "parameters", "host", "user", "tres"):
		return false // Slurm parameters with the same prefixes as its passwords
	}
	return strings.HasPrefix(key, "storagep") || strings.HasPrefix(key, "accountingstoragep") ||
		suggest.FindNearest(key, []string{"StoragePass", "AccountingStoragePass", "JobCompPass"}) != ""
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.EqualFold(text[max(len(text)-len(suffix), 0):], suffix) })
}

// ContainsSecret reports whether the value of an ordinary key appears to contain a password
// or a token: in an option, in a URL, or on a continuation line.
func ContainsSecret(value string) bool {
	if strings.Contains(value, "://") && strings.ContainsAny(value, "@?") || redactAddresses(value) != value {
		return true
	}
	// The added key prevents the value's first word from being read as one.
	return (strings.Contains(value, "=") || strings.Contains(value, " --")) && cutAfterSecretKey("Key="+value) != ""
}

// Redact masks the secrets in one line of a conf, JSON or YAML file, with an asterisk for
// each character so that columns stay valid. It masks everything after a secret key,
// because a malformed line does not show where the value ends.
func Redact(sourceLine string) string {
	line := strings.TrimRight(sourceLine, "\r\n")
	secret := cutAfterSecretKey(line)
	// Both masks are computed from the original line, because either can hide the other's delimiters.
	prefix := []rune(maskRandomTokens(redactAddresses(line)))[:utf8.RuneCountInString(line[:len(line)-len(secret)])]
	return string(prefix) + strings.Repeat("*", utf8.RuneCountInString(secret)) + sourceLine[len(line):]
}

// Quote formats user input for a message: quoted, truncated, and with secrets masked.
func Quote(text string) string {
	const maxLength = 70
	if text = MaskForMessage(text); len(text) > maxLength {
		return strconv.Quote(strings.ToValidUTF8(text[:maxLength], "")) + "..."
	}
	return strconv.Quote(text)
}

// MaskForMessage masks a string whose prefix a message shows. It truncates the string first, which bounds the cost.
func MaskForMessage(text string) string {
	const maxLength = 1024
	if len(text) > maxLength {
		text = text[:maxLength] + "@" // the truncation may be inside a URL's password
	}
	if !strings.ContainsAny(text, "=: \t") { // a single word
		return maskRandomTokens(text)
	}
	return Redact(text)
}

// cutAfterSecretKey returns the rest of line after its first secret key, or "".
func cutAfterSecretKey(line string) string {
	const padding = `"' ` + "\t"
	first := len(line) - len(strings.TrimLeft(line, padding))
	code, _, _ := strings.Cut(line, "#")
	for end := first; end < len(line); end++ {
		start := end
		for end < len(line) && (isWordByte(line[end]) || line[end] == '-' && end > start) {
			end++
		}
		if start == end {
			continue
		}
		word, rest := line[start:end], strings.TrimLeft(line[end:], padding)
		needsNoSeparator := start == first || hasAnySuffix(line[:start], " --") || end <= len(code) && strings.HasSuffix(word, "Pass")
		if rest != "" && (rest[0] == '=' || rest[0] == ':') {
			rest = strings.TrimLeft(rest[1:], " \t")
		} else if !needsNoSeparator { // a word in a comment or a value
			continue
		}
		isResource, isKeyFile := hasAnySuffix(line[:start], "license/", "gres/"), strings.EqualFold(word, "jwt_key") && strings.HasPrefix(line[end:], "=/")
		if !isResource && !isKeyFile && IsKey(word) || word == "stringData" || word == "data" && strings.Contains(line, "Secret") {
			return rest
		}
	}
	return ""
}

func isWordByte(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '.' }

var loadAddressPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`://(\S+|[^"]+)@`),        // a URL's user and password
		regexp.MustCompile(`://[^\s"?]*\?([^\s"]+)`), // its query
		regexp.MustCompile(`curl\b.*?\s(?:-[a-zA-Z]*u|--user)[\s=]*[^\s:]+:(.*)`),
		regexp.MustCompile(`(?:mysql|mariadb|sshpass)\w*\b.*?\s-p(.*)`),
		regexp.MustCompile(`PRIVATE KEY-----(.*)`),
		regexp.MustCompile(`hooks\.slack\.com/services/(\S+)`),
		regexp.MustCompile(`\w:(/?[^\s,"/][^\s,"]*)@`), // user:password@host; a comma separates licenses, as in a:2,b@db
	}
})

func redactAddresses(line string) string {
	if !strings.Contains(line, "://") && !strings.Contains(line, "@") && !strings.Contains(line, " -") && !strings.Contains(line, "-----") {
		return line
	}
	isMasked := make([]bool, len(line))
	withoutDigests := strings.ReplaceAll(line, "@sha256:", " sha256:") // what precedes one is an image's tag
	for _, pattern := range loadAddressPatterns() {
		for _, match := range pattern.FindAllStringSubmatchIndex(withoutDigests, -1) {
			for i := match[2]; i < match[3]; i++ {
				isMasked[i] = true
			}
		}
	}
	var masked strings.Builder
	for i, r := range line {
		if isMasked[i] {
			r = '*'
		}
		masked.WriteRune(r)
	}
	return masked.String()
}

// These checks are stricter than IsKey and accept false positives, so they only decide what to mask.

// IsSensitiveKey is IsKey, plus the keys under which users paste a secret in error.
func IsSensitiveKey(key string) bool {
	return key == "public_keys" || key == "username" || strings.HasSuffix(key, "_key") || IsKey(key)
}

// MayContainSecret is the strictest check, for output that is published, as in a pull request.
// It also matches a value that only mentions a password or token.
func MayContainSecret(key, value string) bool {
	value = strings.ToLower(value)
	return IsKey(key) || ContainsSecret(value) ||
		slices.ContainsFunc([]string{"pass", "pwd", "secret", "token"}, func(word string) bool { return strings.Contains(value, word) })
}
