package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

func newLintCommand(inv *invocation) *cobra.Command {
	command := newCommand("lint FILE...", "Check blocks, Slurm's own .conf files, or values of Slinky's chart",
		"gcoslurm lint --enable cdk.json", "gcoslurm lint --strict --format github cdk.json clusters/*.yaml",
		"gcoslurm lint --slurm-version 26.05 /etc/slurm/*.conf", "gcoslurm lint --site /etc/slurm/slurm.conf hybrid.yaml",
		"gcoslurm lint --kind values --overlay production.yaml values.yaml")
	l := linter{invocation: inv, format: addEnumFlag(command, "format", "output format", "text", "json", "sarif", "github")}
	l.kind = addEnumFlag(command, "kind", "the type of each FILE; auto is a block or a Slurm file", "auto", "values")
	command.Flags().BoolVar(&l.strict, "strict", false, "fail on warnings too")
	command.Flags().StringVar(&l.site, "site", "", "also check the slurm.conf `FILE` of the block's external controller")
	l.block = inv.addBlockFlags(command)
	command.Flags().StringVar((*string)(&l.block.options.Environment.SlurmVersion), "slurm-version", "", "the Slurm `RELEASE`, such as 26.05, for files that set no slurm_version")
	command.RunE = func(_ *cobra.Command, names []string) error { return l.lintFiles(names) }
	return command
}

type linter struct {
	*invocation
	block        *blockLoader
	format, kind func() string
	strict       bool
	site         string

	// confFiles holds the Slurm files by directory, since those of one directory are checked together.
	confFiles map[string][]slurmconfig.File
}

func (l *linter) lintFiles(names []string) error {
	if err := l.block.loadFlagFiles(); err != nil {
		return err
	}
	confOptions := gcoslurm.ConfOptions{SlurmVersion: string(l.block.options.Environment.SlurmVersion)}
	if err := gcoslurm.LintConfs(confOptions).Err(); err != nil { // checks only the version
		return fmt.Errorf("--slurm-version: %w", err)
	}
	l.confFiles = map[string][]slurmconfig.File{}
	var ds slurmconfig.Diagnostics
	var readErrors []error // must not hide the diagnostics of the other files
	for _, name := range names {
		found, err := l.lintFile(name)
		if ds = append(ds, found...); err != nil {
			readErrors = append(readErrors, err)
		}
	}
	for _, directory := range slices.Sorted(maps.Keys(l.confFiles)) {
		files, options := l.confFiles[directory], confOptions
		if directory != "" {
			options.Directory = openIncludeDirectory(files[0].Name)
		}
		ds = append(ds, l.loadIncludedSources(gcoslurm.LintConfs(options, files...))...)
	}
	if readErrors != nil && len(ds) == 0 {
		return errors.Join(readErrors...) // an empty report would look like success
	}
	if len(names) > 1 { // several files can share an overlay or an include
		ds = collections.DeduplicateBy(ds, slurmconfig.Diagnostic.Error)
	}
	if err := errors.Join(append(readErrors, l.printReport(ds))...); err != nil {
		return err
	}
	if ds.HasErrors() || l.strict && len(ds) > 0 {
		return errCheckFailed
	}
	return nil
}

func (l *linter) lintFile(name string) (slurmconfig.Diagnostics, error) {
	isValues := l.kind() == "values"
	if isValues && l.site != "" {
		return nil, errors.New("--site applies to a block, not to --kind values")
	}
	if !isValues && gcoslurm.IsConf(name) {
		file, err := l.readFile(name)
		if err != nil {
			return nil, err
		}
		l.confFiles[filepath.Dir(name)] = append(l.confFiles[filepath.Dir(name)], file)
		return nil, nil
	}
	files, err := l.block.readLayers(name)
	if err != nil {
		return nil, err
	}
	if isValues {
		return l.lintValues(files), nil
	}
	if gcoslurm.IsConfText(files[0].Data) { // such as standard input, which has no directory
		l.confFiles[""] = append(l.confFiles[""], files[0])
		return nil, nil
	}
	if ds := l.block.parseQuota(files); ds != nil {
		return ds, nil
	}
	if l.site == "" {
		return gcoslurm.Lint(l.block.options, files...), nil
	}
	site, err := l.readFile(l.site)
	result, ds := gcoslurm.Build(l.block.options, files...)
	if err != nil || result == nil {
		return ds, err
	}
	siteDiagnostics := result.CheckSite(site, openIncludeDirectory(l.site))
	return slices.Concat(ds, l.loadIncludedSources(siteDiagnostics)), nil
}

func (l *linter) lintValues(files []slurmconfig.File) (ds slurmconfig.Diagnostics) {
	options := l.block.options
	if l.block.quotaName != "" {
		if options.Limits, ds = gcoslurm.ParseValuesLimits(l.block.quotaFile, files...); ds != nil {
			return ds
		}
	}
	return gcoslurm.LintValues(options, files...)
}

func (l *linter) printReport(ds slurmconfig.Diagnostics) error {
	switch l.format() {
	case "json":
		return report.JSON(l.stdout, ds)
	case "sarif":
		return report.SARIF(l.stdout, ds, report.Tool{Name: programName, Version: readVersion()})
	case "github":
		return report.GitHub(l.stdout, ds)
	}
	return l.writeTextReport(l.stdout, ds)
}
