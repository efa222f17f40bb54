// Package tree reads JSON and YAML into one tree of values with their
// positions in the file, and writes such a tree back.
package tree

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/secret"
)

// Limits on input, far above any real cdk.json.
const (
	MaxBytes = 8 << 20
	MaxDepth = 64
	// MaxKeyBytes bounds a key, which is part of the path of every error under it.
	MaxKeyBytes = 4096
	// MaxTokens bounds the number of values, each of which costs far more memory than its text.
	MaxTokens = 400_000
)

// Kind is the type of a value in the file.
type Kind uint8

// The kinds of value. Plain is an unquoted YAML scalar: only the field that
// receives it can determine whether "no" or "010" is text, a boolean or a number.
const (
	Null Kind = iota
	Bool
	Number
	String
	Plain
	List
	Object
)

// Node is a value. A member of an object also has its key.
type Node struct {
	Key, Text string
	Children  []Node
	KeyAt, At Mark
	Kind      Kind

	isFolded      bool
	literalIndent uint16 // 0 unless the node is a literal block scalar
}

// Get returns the member with that key, or nil. A nil node has no members.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Object {
		return nil
	}
	for i := range n.Children {
		if n.Children[i].Key == key {
			return &n.Children[i]
		}
	}
	return nil
}

// IsAbsent reports whether the node is missing or null.
func (n *Node) IsAbsent() bool { return n == nil || n.Kind == Null }

// IsScalar reports whether the node has text.
func (n *Node) IsScalar() bool { return n.Kind != Null && n.Kind < List }

// ParseBool reads the node as a boolean.
func (n *Node) ParseBool() (value, ok bool) {
	if n.Kind != Bool && n.Kind != Plain {
		return false, false
	}
	switch strings.ToLower(n.Text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// Describe names the value for a message.
func (n *Node) Describe() string {
	if strings.ContainsAny(n.Text, "=@") {
		return "text" // a conf line or a URL, which may contain a password
	}
	switch n.Kind {
	case Null:
		return "null"
	case List:
		return "a list"
	case Object:
		return "a mapping"
	case String:
		return "the string " + secret.Quote(n.Text)
	case Plain:
		return secret.Quote(n.Text)
	}
	return fmt.Sprintf("%.40s", n.Text)
}

// FormatNames joins names for a message, and truncates a long list.
func FormatNames(names []string) string {
	const maxListed = 6
	if len(names) > maxListed {
		return strings.Join(names[:maxListed], ", ") + " and " + strconv.Itoa(len(names)-maxListed) + " more"
	}
	return strings.Join(names, ", ")
}
