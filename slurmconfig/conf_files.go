package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

const submitScriptFile = "job_submit.lua"

// cgroupDefaults confine a job to the resources that it requested. A pod has no systemd.
var cgroupDefaults = confmap.Line{
	{Key: "CgroupPlugin", Value: "cgroup/v2"}, {Key: "IgnoreSystemd", Value: "yes"},
	{Key: "ConstrainCores", Value: "yes"}, {Key: "ConstrainRAMSpace", Value: "yes"}, {Key: "ConstrainDevices", Value: "yes"},
}

func listStandardFiles() (names []string) {
	for file := range confmap.StandardFiles() {
		names = append(names, file.Name)
	}
	return names
}

func (c *Config) lookupConfigFile(name string) string {
	if i := slices.IndexFunc(c.ConfigFiles, func(f KeyValue) bool { return f.Key == name }); i >= 0 {
		return c.ConfigFiles[i].Value
	}
	return ""
}

// ConfigFiles returns the files beside slurm.conf: the generated ones, then the user's.
// An external controller serves its own, so it gets none.
func (cl *Cluster) ConfigFiles() []KeyValue {
	if !cl.IsNormalized() {
		return nil
	}
	c := cl.Config
	if c.ExternalController() {
		return nil
	}
	gres := c.lookupConfigFile("gres.conf")
	if cl.hasGPUs && !slinky.HasSettings(gres) {
		gres = "AutoDetect=nvidia\n" + gres // unlike nvml, it needs no library in the image
	}
	generated := []KeyValue{
		{"cgroup.conf", withCgroupDefaults(c.lookupConfigFile("cgroup.conf"))},
		{"gres.conf", gres},
		{"topology.conf", c.Topology.formatConf()},
		{submitScriptFile, scaling.RenderSubmitScript(cl.scaling(), c.lookupConfigFile(submitScriptFile))},
		{taskPrologFile, c.Scripts.TaskProlog},
		{taskEpilogFile, c.Scripts.TaskEpilog},
	}
	files := slices.DeleteFunc(slices.Clone(c.ConfigFiles), func(f KeyValue) bool {
		return slices.ContainsFunc(generated, func(g KeyValue) bool { return g.Key == f.Key })
	})
	files = append(slices.DeleteFunc(generated, func(f KeyValue) bool { return f.Value == "" }), files...)
	for i, f := range files {
		// Slurm reads past the end of its buffer on an Include line that has no line terminator.
		if strings.HasSuffix(f.Key, ".conf") && f.Value != "" && !strings.HasSuffix(f.Value, "\n") {
			files[i].Value += "\n"
		}
	}
	return files
}

// withCgroupDefaults prepends the defaults that the user's cgroup.conf does not set.
func withCgroupDefaults(userText string) string {
	defaults := cgroupDefaults
	if userText != "" {
		file, _ := confmap.Parse(confmap.CgroupConf, "", []byte(userText), nil) // Validate has read it
		defaults = slinky.OmitSetKeys(defaults, file)
	}
	var text strings.Builder
	for _, pair := range defaults {
		text.WriteString(pair.Key + "=" + pair.Value + "\n")
	}
	return text.String() + userText
}

func (v *validator) validateConfigFiles() {
	if len(v.config.ConfigFiles) == 0 {
		return
	}
	referenced := slinky.ListReferencedFiles(v.config.SlurmConf, v.config.listUserFiles(nil))
	for _, file := range v.config.ConfigFiles {
		at := v.At("config_files", file.Key)
		fix := ""
		switch name := file.Key; {
		case name == "slurm.conf", name == "slurmdbd.conf":
			fix = "put its settings in " + strings.Replace(name, ".", "_", 1)
		case name == "topology.conf", name == "topology.yaml":
			fix = "describe it under topology"
		case name == "slurm.key", name == "jwt.key":
			fix = "name a Secret under auth"
		case name == taskPrologFile, name == taskEpilogFile, strings.HasPrefix(name, "prolog-"), strings.HasPrefix(name, "epilog-"):
			fix = "put the script under scripts"
		}
		switch {
		case fix != "":
			at.Errorf(CodeOwnedKey, "%s is generated", file.Key).Fixf("%s", fix)
		case !referenced[file.Key] && !confmap.IsStandardFile(file.Key):
			at.Suggest(file.Key, listStandardFiles).Warnf(CodeNoEffect, "Slurm reads no file of this name, and no setting or Include names it")
		}
	}
}

// listUserFiles returns config_files, with the position of each text if origins is not nil.
func (c *Config) listUserFiles(origins *origins) (files []slinky.File) {
	for _, entry := range c.ConfigFiles {
		file := slinky.File{Name: entry.Key, Text: entry.Value}
		if origins != nil {
			if in, node, missingCount := origins.findNode(BlockPath("config_files", entry.Key)); missingCount == 0 {
				file.Start = in.source.FindTextStart(node)
			}
		}
		files = append(files, file)
	}
	return files
}
