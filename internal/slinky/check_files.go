package slinky

import (
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// checkFiles checks the user's files against the plugins of slurm.conf, and against the pods.
func (c *Checker) checkFiles(s *Settings) {
	for file := range confmap.StandardFiles() {
		if file.Name == "job_submit.lua" && c.WrappedScript != file.Name { // no generated script and setting cover it
			file.PluginKey, file.Plugin, file.Failure = "JobSubmitPlugins", "lua", "slurmctld does not start"
		}
		key := file.PluginKey
		if key == "NamespaceType" && s.loadsPlugin("JobContainerType", file.Plugin) {
			key = "JobContainerType" // the deprecated name
		}
		_, exists := c.lookupFile(file.Name)
		switch isLoaded := key != "" && s.loadsPlugin(key, file.Plugin); {
		case isLoaded && !exists && (key != "CliFilterPlugins" || s.findOption("CliFilterParameters", "cli_filter_lua_path") == ""):
			s.newReporter(key).SkipIfInvalid(c.Collector.At(c.Keys.ConfigFiles)).Errorf(diag.CodeRequired, "without %s, %s", file.Name, file.Failure).Fixf("add the file under %s", c.Keys.ConfigFiles)
		case key != "" && !isLoaded && exists:
			c.newFileReporter(file.Name).SkipIfInvalid(s.At).Warnf(diag.CodeNoEffect, "Slurm reads %s only if %s has the %s plugin", file.Name, key, file.Plugin).Fixf("add that setting to %s", c.Keys.SlurmConf)
		}
	}
	c.checkCgroupConf()
	c.checkGPUDetection()
	c.checkSpankPlugins()
}

func (c *Checker) newFileReporter(name string) diag.Reporter {
	return c.Collector.At(c.Keys.ConfigFiles, name)
}

// ListReferencedFiles returns the base names of the files beside slurm.conf that a setting or an Include may refer to.
func ListReferencedFiles(settings confmap.Map, files []File) map[string]bool {
	names := map[string]bool{}
	for _, file := range files {
		for line := range strings.Lines(file.Text) {
			if words := strings.Fields(line); len(words) > 1 && strings.EqualFold(words[0], "include") {
				names[path.Base(words[1])] = true
			}
		}
	}
	for _, entry := range settings {
		for item := range strings.FieldsFuncSeq(strings.Join(entry.Values, ","), func(r rune) bool { return r == ',' || r == '=' }) {
			names[strings.TrimPrefix(item, confDirectory+"/")] = true
		}
	}
	return names
}

// parseFilePairs returns every pair of one of Files, and whether an Include hides others.
func (c *Cluster) parseFilePairs(kind confmap.Kind, name string) (pairs confmap.Line, incomplete bool) {
	text, _ := c.lookupFile(name)
	if text == "" {
		return nil, false
	}
	file, _ := confmap.Parse(kind, name, []byte(text), nil)
	return slices.Concat(file.Lines...), file.Incomplete
}

func (c *Checker) checkCgroupConf() {
	pairs, _ := c.parseFilePairs(confmap.CgroupConf, "cgroup.conf")
	at := c.newFileReporter("cgroup.conf")
	plugin, _ := pairs.Get("CgroupPlugin")
	ignoreSystemd, isSet := pairs.Get("IgnoreSystemd")
	ignoreOnFailure, _ := pairs.Get("IgnoreSystemdOnFailure")
	isTrue := func(p confmap.Pair) bool { value, _ := confmap.ParseBool(p.Value); return value }
	switch {
	case plugin.Value == "disabled":
	case plugin.Value == "cgroup/v1":
		at.Reportf(c.Keys.RiskSeverity, diag.CodeBlocksJobs, "CgroupPlugin is cgroup/v1, but current Kubernetes nodes mount only cgroup/v2, so no worker starts").Fixf("remove CgroupPlugin")
	case isSet && !isTrue(ignoreSystemd) && (c.Slurm.RequiresIgnoreSystemd || !isTrue(ignoreOnFailure)):
		at.Errorf(diag.CodeBlocksJobs, "IgnoreSystemd is off, but a pod has no systemd, so no worker starts").Fixf("set IgnoreSystemd=yes")
	}
}

// checkGPUDetection rejects a gres.conf that finds GPUs only through a library that is missing from the default image.
func (c *Checker) checkGPUDetection() {
	pairs, incomplete := c.parseFilePairs(confmap.GresConf, "gres.conf")
	library := ""
	for _, p := range pairs {
		switch key, value := strings.ToLower(p.Key), strings.ToLower(p.Value); {
		case key == "file", key == "files", key == "multiplefiles":
			return
		case key != "autodetect" || value == "off":
		case slices.Contains([]string{"nvml", "rsmi", "oneapi"}, value):
			library = value
		default:
			return
		}
	}
	if set := c.findDefaultImageSet(1); library != "" && set != "" && !incomplete {
		c.newFileReporter("gres.conf").Errorf(diag.CodeStockImage, "the default image is built without %s, so the workers of %s find no GPU", library, set).Fixf("set AutoDetect=nvidia, or set their image")
	}
}

// checkSpankPlugins checks the required plugins of plugstack.conf. The default images have none.
func (c *Checker) checkSpankPlugins() {
	text, _ := c.lookupFile("plugstack.conf")
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "required" || c.mayBeOnWorkerVolume(words[1]) {
			continue
		}
		at, plugin := c.newFileReporter("plugstack.conf").SkipIfInvalid(c.Collector.At(c.Keys.Volumes)), secret.Quote(path.Base(words[1]))
		if set := c.findDefaultImageSet(0); set != "" {
			at.Errorf(diag.CodeStockImage, "the default image has no %s, so the workers of %s do not start", plugin, set).Fixf("set their image, or make the line optional")
		} else if c.HasDefaultLoginImage {
			at.Errorf(diag.CodeStockImage, "the default login image has no %s, so sbatch and srun fail there", plugin).Fixf("set %s, or make the line optional", c.Keys.LoginImage)
		}
		return
	}
}
