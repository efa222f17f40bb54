package main

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/importer"
)

func newImportCommand(inv *invocation) *cobra.Command {
	command := newCommand("import CONF", "Convert a slurm.conf to a block, and list what is not converted",
		"gcoslurm import /etc/slurm/slurm.conf > block.yaml", "gcoslurm import --format json slurm.conf")
	format := addEnumFlag(command, "format", "output format (json includes the notes)", gcoslurm.YAML, gcoslurm.JSON)
	command.RunE = func(_ *cobra.Command, args []string) error { return inv.importConf(args[0], format()) }
	return command
}

func (inv *invocation) importConf(name string, format gcoslurm.Format) error {
	conf, err := inv.readFile(name)
	if err != nil {
		return err
	}
	var includes fs.FS
	if name != "-" {
		includes = openIncludeDirectory(name)
	}
	result, ds := importer.Import(conf, includes)
	if result == nil {
		return inv.printDiagnostics(inv.loadIncludedSources(ds))
	}
	err = inv.printImport(result, format)
	if d, isDiagnostic := errors.AsType[slurmconfig.Diagnostic](err); isDiagnostic {
		d.File = conf.Name
		return inv.printDiagnostics(slurmconfig.Diagnostics{d})
	}
	return err
}

func (inv *invocation) printImport(result *importer.Result, format gcoslurm.Format) error {
	if format == gcoslurm.JSON {
		return inv.printJSON(result)
	}
	if err := inv.print(result.YAML()); err != nil {
		return err
	}
	return result.WriteNotes(inv.stderr)
}
