package confmap

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/ascii"
	"github.com/gco-io/gcoslurm/internal/fsutil"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// maxIncludes bounds the exponential cost of files that each include the next several times.
const maxIncludes = 1000

// parseInclude reads the Include directive on the current line, whose path follows index i.
func (p *parser) parseInclude(s *scanner, i int) {
	start := skipWhile(s.text, i, isSpace)
	end := skipWhile(s.text, start, isWordByte)
	target, at := s.text[start:end], s.computePosition(start)
	switch {
	case target == "" || secret.ContainsSecret(target) || skipWhile(s.text, end, isSpace) < len(s.text):
		p.reportSkipped(Error, CodeSyntax, at, `Include takes one path, with no "=" before it and no space in it`)
	case strings.Contains(target, "*"):
		p.reportSkipped(Error, CodeInclude, at, "Slurm does not expand * in a path").fixf("write an Include line for each file")
	case strings.Contains(target, "%c") && p.clusterName == "" && !p.file.Incomplete:
		p.reportSkipped(Error, CodeInclude, at, "%%c in a path expands to ClusterName, which is not set yet").fixf("set ClusterName above this line")
	case len(target)+strings.Count(target, "%c")*len(p.clusterName) > 4096:
		p.reportSkipped(Error, CodeInclude, at, "the Include path exceeds 4096 bytes").fixf("shorten it")
	default:
		p.includeFile(strings.ReplaceAll(target, "%c", ascii.ToLower(p.clusterName)), at)
	}
}

func (p *parser) includeFile(target string, at Position) {
	if p.includeCount++; p.includeCount > maxIncludes || p.remainingBytes < 0 {
		if p.includeCount == maxIncludes+1 {
			p.reportSkipped(Error, CodeTooLarge, at, "the number of included files exceeds the limit of %d", maxIncludes)
		}
		return
	}
	name, err := p.resolveInclude(target)
	if err == nil && (name == path.Base(p.name) || slices.Contains(p.includeStack, name)) {
		p.reportSkipped(Error, CodeInclude, at, "%s includes itself, so Slurm would never finish reading", quote(target)).fixf("remove this line")
		return
	}
	var data []byte
	if err == nil {
		data, err = fsutil.ReadRegularFile(p.includes, name, p.remainingBytes)
	}
	switch {
	case err == nil:
		p.includeStack = append(p.includeStack, name)
		p.parseFile(path.Join(path.Dir(p.name), name), data)
		p.includeStack = p.includeStack[:len(p.includeStack)-1]
	case errors.Is(err, errOutsideDirectory), !errors.Is(err, fs.ErrNotExist) && p.hasSymbolicLink(name):
		p.reportSkipped(Warning, CodeInclude, at, "%s is outside the checked directory, so it is not checked", quote(target)).fixf("make sure that it exists, since Slurm does not start without it")
	case errors.Is(err, fs.ErrNotExist):
		p.reportSkipped(Error, CodeInclude, at, "%s does not exist", quote(target)).fixf("put it in the directory of %s", p.file.Kind)
	default:
		p.reportSkipped(Error, CodeInclude, at, "%s cannot be read: %v", quote(target), err)
	}
}

// errOutsideDirectory is a file that may exist on the cluster, but not in the caller's directory.
var errOutsideDirectory = errors.New("outside the directory")

// resolveInclude returns the name of target in the caller's directory.
func (p *parser) resolveInclude(target string) (string, error) {
	name := path.Clean(target)
	if p.includes == nil || !fs.ValidPath(strings.TrimPrefix(name, "/")) {
		return "", errOutsideDirectory
	}
	if !path.IsAbs(name) {
		return name, nil
	}
	for more := true; more; {
		// A file with the main file's name under another path is a different file.
		if _, name, more = strings.Cut(name, "/"); more && name != path.Base(p.name) {
			if _, err := fs.Stat(p.includes, name); err == nil {
				return name, nil
			}
		}
	}
	return "", errOutsideDirectory
}

// hasSymbolicLink reports whether any element of name is a link. An [os.Root] does not follow one out of its directory.
func (p *parser) hasSymbolicLink(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if info, err := fs.Lstat(p.includes, name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}
