package main

import (
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// blockLoader reads a block under the flags that all subcommands with a block share.
type blockLoader struct {
	inv          *invocation
	overlayNames []string
	quotaName    string
	options      gcoslurm.Options
	overlays     []slurmconfig.File
	quotaFile    slurmconfig.File
	// loadFlagFiles calls readFlagFiles once.
	loadFlagFiles func() error
}

func (inv *invocation) addBlockFlags(command *cobra.Command) *blockLoader {
	b := &blockLoader{inv: inv}
	b.loadFlagFiles = sync.OnceValue(b.readFlagFiles)
	flags, env := command.Flags(), &b.options.Environment
	flags.StringArrayVar(&b.overlayNames, "overlay", nil, "merge `FILE` over the block; repeatable")
	flags.StringVar(&b.quotaName, "quota", "", "check against the ResourceQuota and LimitRange manifests in `FILE`")
	flags.StringVar(&env.Region, "region", "", "use a cdk.json's settings for this `region`")
	flags.BoolVar(&env.ForceEnabled, "enable", false, "enable Slurm even if the block does not")
	flags.StringVar((*string)(&env.ChartVersion), "chart-version", slurmconfig.DefaultChartVersion, "the `version` of Slinky's chart")
	return b
}

// readFlagFiles reads the files that the flags name.
func (b *blockLoader) readFlagFiles() (err error) {
	if v := b.options.Environment.ChartVersion; !v.Valid() {
		return fmt.Errorf("--chart-version takes a version such as %s, not %q", slurmconfig.DefaultChartVersion, v)
	}
	for _, name := range b.overlayNames {
		overlay, err := b.inv.readFile(name)
		if err != nil {
			return err
		}
		b.overlays = append(b.overlays, overlay)
	}
	if b.quotaName != "" {
		b.quotaFile, err = b.inv.readFile(b.quotaName)
	}
	return err
}

// parseQuota sets b.options.Limits for the namespace of layers, and returns the quota file's diagnostics.
func (b *blockLoader) parseQuota(layers []slurmconfig.File) (ds slurmconfig.Diagnostics) {
	if b.quotaName != "" {
		b.options.Limits, ds = gcoslurm.ParseLimits(b.quotaFile, layers...)
	}
	return ds
}

// loadLayers returns the named block followed by the overlays. After it, b.options is complete.
func (b *blockLoader) loadLayers(name string) ([]slurmconfig.File, error) {
	layers, err := b.readLayers(name)
	if err != nil {
		return nil, err
	}
	return layers, b.inv.printDiagnostics(b.parseQuota(layers))
}

// readLayers is loadLayers without parseQuota.
func (b *blockLoader) readLayers(name string) ([]slurmconfig.File, error) {
	if err := b.loadFlagFiles(); err != nil {
		return nil, err
	}
	if gcoslurm.IsConf(name) {
		return nil, fmt.Errorf("%s is a Slurm file, not a block; check it with lint, or convert it to a block with import", name)
	}
	file, err := b.inv.readFile(name)
	return append([]slurmconfig.File{file}, b.overlays...), err
}

// buildBlock returns the result for the named block, after printing its diagnostics to standard error.
func (b *blockLoader) buildBlock(name string) (*gcoslurm.Result, error) {
	layers, err := b.loadLayers(name)
	if err != nil {
		return nil, err
	}
	result, ds := gcoslurm.Build(b.options, layers...)
	return result, b.inv.printDiagnostics(ds)
}
