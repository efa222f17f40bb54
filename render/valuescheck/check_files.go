package valuescheck

import (
	"cmp"
	"iter"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// listFiles returns the mapping of files under key, or nothing if one ConfigMap cannot hold them.
func (r *confReader) listFiles(key string) iter.Seq2[string, value] {
	const maxFileCount = 1000
	files, fileCount, size := r.root.get(key), 0, 0
	for _, file := range files.iterateMembers() {
		fileCount, size = fileCount+1, size+len(file.node.Text)
	}
	if fileCount > maxFileCount || size > corev1.MaxSecretSize {
		files.at.Errorf(diag.CodeTooLarge, "%s has %d files of %d bytes, and the limits are %d files and the 1 MiB of a ConfigMap", key, fileCount, size, maxFileCount).
			Fixf("move some to an image or a volume")
		files.node = nil
	}
	return files.iterateMembers()
}

func (r *confReader) readFiles() {
	for name, file := range r.listFiles("configFiles") {
		if name == "slurm.conf" || name == "slurmdbd.conf" {
			file.at.Errorf(diag.CodeOwnedKey, "the operator writes %s, and its webhook rejects another", name).Fixf("put its settings in extraConf")
		} else if r.checkFile(name, file) {
			if err := file.node.CheckNotFolded(); err != nil { // Slurm accepts some files on one line
				file.at.Warnf(slurmconfig.CodeMisread, "%s", diag.FromError(err).Cause).Fixf("%s", diag.FromError(err).Fix)
			}
			r.conf.Files = append(r.conf.Files, slinky.File{Name: name, Text: file.toString(), Start: r.findTextStart(file)})
		}
	}
	scripts := &r.conf.Scripts
	for _, group := range [...]struct {
		key   string
		names *[]string
	}{{"prologScripts", &scripts.Prolog}, {"epilogScripts", &scripts.Epilog}, {"prologSlurmctldScripts", &scripts.ControllerProlog}, {"epilogSlurmctldScripts", &scripts.ControllerEpilog}} {
		for name, script := range r.listFiles(group.key) {
			if !r.checkFile(name, script) {
				continue
			}
			scriptErr := format.CheckScript(script.toString())
			if err := cmp.Or(script.node.CheckNotFolded(), scriptErr); err != nil && r.controller != nil {
				// YAML emitters wrap a long line of a quoted string, which folding restores.
				problem, severity := diag.FromError(err), limitSeverity(diag.Error, scriptErr == nil && hasSeparateShebangLine(script.toString()))
				script.at.Reportf(severity, diag.CodeInvalidValue, "%s", problem.Cause).Fixf("%s", problem.Fix)
			}
			*group.names = append(*group.names, name)
		}
	}
}

// hasSeparateShebangLine reports whether the first line of script has only an interpreter and its argument, and others follow.
func hasSeparateShebangLine(script string) bool {
	shebang, _, hasBody := strings.Cut(strings.TrimSpace(script), "\n")
	return hasBody && len(strings.Fields(shebang)) <= 2
}

// checkFile reports whether a ConfigMap can hold the file.
func (r *confReader) checkFile(name string, file value) bool {
	if problems := validation.IsConfigMapKey(name); len(problems) > 0 {
		file.at.Errorf(diag.CodeInvalidName, "a ConfigMap cannot have the key %s", secret.Quote(name)).Fixf("use letters, digits, _ . and -")
	}
	return file.hasKind(tree.String) && !file.at.HasOverlappingError()
}
