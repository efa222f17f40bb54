package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// IsKeyFile reports whether a file name is that of a private key, whose whole content is secret.
func IsKeyFile(name string) bool {
	name = strings.ToLower(path.Base(name))
	return hasAnySuffix(name, ".key", ".keytab", "-key.pem", "_key.pem", ".p12", ".pfx") || slices.Contains([]string{"id_rsa", "id_ecdsa", "id_ed25519"}, name)
}

// IsCredentialFile is IsKeyFile, plus the files that usually contain a password.
func IsCredentialFile(name string) bool {
	return IsKeyFile(name) || hasAnySuffix(name, "sssd.conf", ".pem", ".netrc", ".my.cnf", ".pgpass")
}

// literal matches a value that is not a variable, a command substitution, a template or a path.
const literal = `[^\s"'$` + "`" + `/<%{(\[~=\\][^\s"'$` + "`" + `(\[{]{3,}`

var credentialPatterns = sync.OnceValue(func() (patterns struct{ anyFile, script, conf *regexp.Regexp }) {
	const key = `(?:[A-Za-z0-9]Pass|(?i:(?:\b|_)pass|_pwd|password|passwd|passphrase|secret|token|authtok|bindpw|api_?key|secret_?key|secret_access_key))`
	const quoted = `["']` + literal + `["']`
	patterns.anyFile = regexp.MustCompile(strings.Join([]string{
		`-----BEGIN [A-Z ]*PRIVATE KEY`,
		`://[^\s/:@]+:[^\s/@$` + "`" + `{<%"'][^\s/@]*@`,
		`\bcurl\b.*\s(?:-[a-zA-Z]*u\s*|--user[\s=]+)["']?[^\s:"']+:` + literal,
		`(?i:authorization:\s*(?:bearer|basic|token)\s+)` + literal,
		`\bsshpass\s+-p\s*["']?` + literal,
		`\b(?:mysql|mariadb)\w*\b.*\s-p["']?` + literal,
		`--(?:password|token)\s+["']?[^-]` + literal,
		`hooks\.slack\.com/services/\w+/\w+/\w+`,
		key + `["']?\]?\s*[=:]\s*` + quoted,
	}, "|"))
	// In a script, an unquoted value is a literal only in a shell assignment or an option.
	patterns.script = regexp.MustCompile(key + `=(` + literal + `)(?:["'\s]|$)`)
	patterns.conf = regexp.MustCompile(key + `\s*(?:=\s*([^\s/"']\S*)|:\s+(\S+)\s*$)`)
	return patterns
})

// FindCredential returns the number of the first line of text that contains a literal password,
// token or private key, or 0. Unlike Redact, it avoids false positives, because a match is an error.
func FindCredential(text string, isScript bool) (lineNumber int) {
	for line := range strings.Lines(text) {
		if lineNumber++; !hasCredentialKeyword(line) {
			continue
		}
		patterns := credentialPatterns()
		if patterns.anyFile.MatchString(line) {
			return lineNumber
		}
		assignment := patterns.conf
		if isScript {
			assignment = patterns.script
		}
		for _, match := range assignment.FindAllStringSubmatch(line, 16) {
			value := strings.ToLower(strings.TrimRight(strings.Join(match[1:], ""), ";"))
			isExpression := isScript && strings.ContainsAny(value, ",)")
			if !isExpression && !slices.Contains([]string{"true", "false", "yes", "no", "none", "null", "0", "1"}, value) {
				return lineNumber
			}
		}
	}
	return 0
}

// credentialKeywords is indexed by the first letter.
var credentialKeywords = [128][]string{
	'a': {"authtok", "authoriz", "apikey", "api_key"},
	'b': {"bindpw"},
	'c': {"curl"},
	'm': {"mysql", "mariadb"},
	'p': {"pass", "pwd", "private key"},
	's': {"secret", "slack"},
	't': {"token"},
}

// hasCredentialKeyword is a prefilter, so that most input never compiles the patterns.
func hasCredentialKeyword(line string) bool {
	for i := range len(line) {
		for _, keyword := range credentialKeywords[line[i]&0x7f|0x20] {
			if len(line)-i >= len(keyword) && strings.EqualFold(line[i:i+len(keyword)], keyword) {
				return true
			}
		}
	}
	return strings.Contains(line, "://") && strings.Contains(line, "@")
}

// maskRandomTokens replaces each run of 32 or more base64 characters that looks random, such as a line of a key, with asterisks.
func maskRandomTokens(line string) string {
	const minLength = 32
	var masked []byte
	for start := 0; start+minLength <= len(line); start++ {
		end, transitions, seenClasses := start, 0, 0
		for ; end < len(line) && classifyBase64(line[end]) != 0; end++ {
			seenClasses |= classifyBase64(line[end])
			if end > start && classifyBase64(line[end]) != classifyBase64(line[end-1]) {
				transitions++
			}
		}
		// In random base64 the class changes at about 64% of the positions; in camel case and paths, at about 35%.
		if end-start >= minLength && seenClasses&7 == 7 && transitions*100 >= (end-start)*45 {
			if masked == nil {
				masked = []byte(line)
			}
			copy(masked[start:end], strings.Repeat("*", end-start))
		}
		start = end
	}
	if masked == nil {
		return line
	}
	return string(masked)
}

// classifyBase64 returns a different bit for lowercase letters, uppercase letters, digits and symbols, and 0 for other bytes.
func classifyBase64(c byte) int {
	switch {
	case c-'a' < 26:
		return 1
	case c-'A' < 26:
		return 2
	case c-'0' < 10:
		return 4
	case c == '+', c == '/':
		return 8
	}
	return 0
}
