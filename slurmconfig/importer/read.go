package importer

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/fsutil"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// readInput parses the input, and removes the pairs that later stages must not see.
func (cv *converter) readInput(conf slurmconfig.File, fsys fs.FS) {
	cv.conf = cv.parseFile(confmap.SlurmConf, conf.Name, conf.Data, fsys)
	cv.gres = &confmap.File{Kind: confmap.GresConf}
	if fsys != nil {
		cv.readGres(fsys)
		cv.noteSkippedFiles(fsys)
	}
	if cv.failure != nil {
		return
	}
	cv.problems = map[int]confmap.Problem{}
	for _, p := range confmap.Check(cv.conf, confmap.Facts{Fragment: true}) {
		if p.Severity == confmap.Error && (p.Code == confmap.CodeSyntax || p.Code == confmap.CodeDuplicateName) {
			cv.failure = append(cv.failure, p.Diagnostic)
		} else if len(p.Pairs) > 0 && isUnknown(p.Code) {
			cv.problems[p.Pairs[0].Origin] = p
		}
	}
	cv.filterPairs()
}

// isUnknown reports whether code is about a key or value that Slurm does not support.
func isUnknown(code confmap.Code) bool {
	return slices.Contains([]confmap.Code{confmap.CodeUnknownKey, confmap.CodeMisplacedKey, confmap.CodeRemovedKey, confmap.CodeObsolete, confmap.CodeUnknownValue}, code)
}

func (cv *converter) parseFile(kind confmap.Kind, name string, data []byte, fsys fs.FS) *confmap.File {
	if bytes.ContainsRune(bytes.TrimSpace(data), '\r') && !bytes.ContainsRune(data, '\n') {
		cv.fail(confmap.CodeEncoding, confmap.Position{File: name}, "the file has CR line endings, so Slurm reads it as one line; save it with LF line endings")
	}
	file, problems := confmap.Parse(kind, name, data, fsys)
	for _, p := range problems {
		switch {
		case p.Code == confmap.CodeEncoding && !file.Incomplete: // a byte order mark does not affect the import
		case p.Severity == confmap.Error:
			cv.failure = append(cv.failure, p.Diagnostic)
		case p.Code == confmap.CodeInclude:
			cv.noteFile(Dropped, p.Position, "Include", "the included file is not inside the directory of slurm.conf, so its settings are missing; copy it there, and import again")
		default:
			cv.noteFile(Review, p.Position, "", p.Message)
		}
	}
	cv.trackPairs(file)
	return file
}

func (cv *converter) resolveSiblingPath(name string) string {
	return path.Join(path.Dir(cv.file), name)
}

func (cv *converter) readGres(fsys fs.FS) {
	name := confmap.GresConf.String()
	data, err := fsutil.ReadRegularFile(fsys, name, slurmconfig.MaxFileBytes)
	if err == nil {
		cv.gres = cv.parseFile(confmap.GresConf, cv.resolveSiblingPath(name), data, fsys)
	} else if !errors.Is(err, fs.ErrNotExist) {
		cv.fail(confmap.CodeInclude, confmap.Position{File: cv.resolveSiblingPath(name)}, "the file cannot be read: "+err.Error())
	}
}

// noteSkippedFiles adds a note for each other Slurm file in the directory.
func (cv *converter) noteSkippedFiles(fsys fs.FS) {
	keys := map[string]string{"slurmdbd.conf": "slurmdbd_conf", "topology.conf": "topology", "topology.yaml": "topology"}
	for file := range confmap.StandardFiles() {
		if _, err := fs.Stat(fsys, file.Name); err == nil && file.Name != confmap.SlurmConf.String() && file.Name != confmap.GresConf.String() {
			cv.noteFile(Dropped, confmap.Position{File: cv.resolveSiblingPath(file.Name)}, "", "this file is not imported; add the settings that you need under "+cmp.Or(keys[file.Name], "config_files"))
		}
	}
}

// recordScopes has the records that are imported, by lowercase key.
var recordScopes = map[string]confmap.Scope{"nodename": confmap.Node, "partitionname": confmap.Partition, "nodeset": confmap.NodeSet}

// filterPairs removes passwords and unsupported keys, and indexes the last pair of each global key.
func (cv *converter) filterPairs() {
	cv.globals = map[string]confmap.Pair{}
	kept := make([]confmap.Line, 0, len(cv.conf.Lines))
	for _, line := range cv.conf.Lines {
		key := strings.ToLower(line[0].Key)
		scope, isRecord := recordScopes[key]
		switch reason := cv.explainUnusable(confmap.Global, line[0]); {
		case reason != "":
			cv.noteLine(Dropped, line, reason)
		case isRecord:
			kept = append(kept, cv.filterRecord(scope, line))
		case key == "downnodes":
			cv.noteLine(Dropped, line, "DownNodes describes the old hosts; workers start in service")
		case key == "poweraction":
			cv.noteLine(Dropped, line, reasonPowerSaving)
		default:
			kept, cv.globals[key] = append(kept, line), line[0]
		}
	}
	cv.conf.Lines = kept
}

func (cv *converter) filterRecord(scope confmap.Scope, line confmap.Line) confmap.Line {
	if scope != confmap.NodeSet && strings.EqualFold(line[0].Value, "DEFAULT") {
		cv.markHandled(line[0])
	}
	for _, p := range line {
		// Text pasted from a web page contains these spaces. Slurm's parse of it would give nodes of the wrong size.
		if i := strings.IndexFunc(p.Value, isNonASCIISpace); i >= 0 && strings.Contains(p.Value[i:], "=") {
			cv.fail(confmap.CodeSyntax, p.ValueAt, "a no-break or other special space joins the next key to this value; replace it with a plain space")
		}
	}
	first := slices.IndexFunc(line[1:], func(p confmap.Pair) bool { return cv.explainUnusable(scope, p) != "" }) + 1
	if first == 0 {
		return line
	}
	kept, afterSecret := slices.Clone(line[:first]), false
	for _, p := range line[first:] {
		reason := cv.explainUnusable(scope, p)
		if reason == "" {
			kept, afterSecret = append(kept, p), false
			continue
		}
		if afterSecret { // the key may be the rest of a password that contains a space
			p.Key, reason = "", reasonPassword
		}
		afterSecret = reason == reasonPassword
		cv.addNote(Dropped, p, reason)
	}
	return kept
}

func isNonASCIISpace(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }

const reasonPassword = "the value may contain a password, which is never copied"

// explainUnusable returns why a pair cannot be imported regardless of the rest of the file, or "".
func (cv *converter) explainUnusable(scope confmap.Scope, p confmap.Pair) string {
	param, known := confmap.Lookup(confmap.SlurmConf, scope, p.Key)
	switch {
	case scope == confmap.Global && known && param.Type == confmap.TypeRecord && !secret.ContainsSecret(p.Value):
		return ""
	case (scope == confmap.Global || !known) && secret.IsKey(p.Key), secret.ContainsSecret(p.Value):
		return reasonPassword
	case known && param.Status <= confmap.Deprecated:
		return ""
	}
	if problem, listed := cv.problems[p.Origin]; listed {
		return problem.Message
	}
	return "Slurm does not use this key here" // Check truncates its list of problems
}

// lookupGlobal returns the effective pair of a global key, or an absent pair.
func (cv *converter) lookupGlobal(key string) confmap.Pair { return cv.globals[strings.ToLower(key)] }

// consumeGlobal is lookupGlobal for a setting that a typed key of the block replaces.
func (cv *converter) consumeGlobal(key string) confmap.Pair {
	p := cv.lookupGlobal(key)
	delete(cv.globals, strings.ToLower(key))
	cv.markHandled(p)
	return p
}

// findPair returns the pair of the first of keys that line has, or an absent pair.
func findPair(line confmap.Line, keys ...string) confmap.Pair {
	for _, key := range keys {
		if p, ok := line[1:].Get(key); ok {
			return p
		}
	}
	return confmap.Pair{}
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
