package slinky

import (
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// CheckPods reports the files, and the slurm.conf settings, that need a program, file or plugin that is missing from the pods.
func (c *Checker) CheckPods(s *Settings) {
	c.checkFiles(s)
	c.checkPlugins(s)
	c.checkJobCompletion(s)
	c.checkControllerFiles(s)
	c.checkWorkerPrograms(s)
}

// CheckSlurmdbdPod is CheckPods for the settings of slurmdbd.conf.
func (c *Checker) CheckSlurmdbdPod(s *Settings) {
	c.checkPlugins(s)
	if s.joinValues("StoragePassScript") != "" {
		s.newReporter("StoragePassScript").Errorf(diag.CodeOwnedKey, "slurmdbd's pod has no custom script, and reads the password from a Secret").Fixf("remove StoragePassScript")
	}
	for _, name := range [...]string{"SSL_CA", "SSL_CERT", "SSL_KEY"} {
		if file := s.findOption("StorageParameters", name); file != "" && !isUnder(file, "/etc/ssl") {
			s.newReporter("StorageParameters").Errorf(diag.CodeUnknownReference, "slurmdbd's pod has no %s, so slurmdbd cannot connect to the database", secret.Quote(file)).Fixf("remove %s", name)
		}
	}
}

// CheckArchive reports the settings of slurmdbd.conf that archive records. Call it only if slurmdbd mounts no volume.
func (c *Checker) CheckArchive(s *Settings) {
	for _, entry := range s.Map {
		if enabled, _ := confmap.ParseBool(entry.Values[0]); enabled && strings.HasPrefix(strings.ToLower(entry.Key), "archive") {
			s.At.Key(entry.Key).ErrorIfEnabledf(diag.CodeNoEffect, "slurmdbd's pod has no volume, so the archive of purged records is lost with the pod").Fixf("remove %s, and keep the records longer instead", entry.Key)
		}
	}
}

func isUnder(file, directory string) bool {
	return strings.HasPrefix(path.Clean(file), strings.TrimSuffix(directory, "/")+"/")
}

// mayBeInBaseImage reports whether a program may belong to the base image, which has no mail program.
func mayBeInBaseImage(file string) bool {
	return (isUnder(file, "/bin") || isUnder(file, "/usr/bin")) && !strings.Contains(file, "mail")
}

func (c *Cluster) mayBeOnController(file string) bool {
	_, isConfigFile := c.lookupFile(path.Base(file))
	return mayBeInBaseImage(file) || isConfigFile && path.Dir(file) == confDirectory
}

func (c *Cluster) mayBeOnWorkerVolume(file string) bool {
	return slices.ContainsFunc(c.WorkerMountPaths, func(mountPath string) bool { return file == mountPath || isUnder(file, mountPath) })
}

// checkPlugins rejects the plugins that the default images are built without.
func (c *Checker) checkPlugins(s *Settings) {
	for _, plugin := range c.Slurm.MissingPlugins {
		if s.loadsPlugin(plugin.Key, plugin.Name) {
			s.newReporter(plugin.Key).Errorf(diag.CodeStockImage, "the default image has no %s plugin, so the daemon does not start", plugin.Name).Fixf("remove %s from %s", plugin.Name, plugin.Key)
		}
	}
	if s.loadsPlugin("CertmgrType", "script") {
		s.newReporter("CertmgrType").Errorf(diag.CodeStockImage, "certmgr/script issues certificates for tls/s2n, which is missing from the default image").Fixf("remove CertmgrType")
	}
	if mpi := s.joinValues("MpiDefault"); strings.HasPrefix(mpi, "pmix_") && mpi != c.Slurm.PMIxPlugin && c.findDefaultImageSet(0) != "" {
		s.newReporter("MpiDefault").Errorf(diag.CodeStockImage, "the default image has only %s, so every srun fails", c.Slurm.PMIxPlugin).Fixf("set MpiDefault to pmix")
	}
	if s.joinValues("PluginDir") != "" {
		s.newReporter("PluginDir").Reportf(c.Keys.RiskSeverity, diag.CodeOwnedKey, "each image has its own plugin directory, and a daemon stops if PluginDir does not exist").Fixf("remove PluginDir")
	}
}

const controllerFileFix = "add the file under %s, and refer to it as " + confDirectory + "/NAME"

func (c *Checker) checkJobCompletion(s *Settings) {
	plugin := s.joinValues("JobCompType")
	if plugin == "" {
		return
	}
	file, at := s.joinValues("JobCompLoc"), s.newReporter("JobCompType")
	if file != "" {
		at = s.newReporter("JobCompLoc").SkipIfInvalid(at)
	}
	switch state := c.stateDirectory(); plugin {
	case "jobcomp/filetxt":
		if !slices.Contains([]string{state, "/var/log/slurm", "/tmp", "/var/tmp"}, path.Dir(file)) && file != "/dev/null" {
			at.SkipIfInvalid(c.Collector.At(c.Keys.ClusterName)).Errorf(diag.CodeUnknownReference, "slurmctld stops if it cannot write the job completion log").
				Fixf("set JobCompLoc to a file in %s, which is persistent", state)
		}
	case "jobcomp/script", "jobcomp/kafka":
		if !c.mayBeOnController(file) {
			at.Errorf(diag.CodeUnknownReference, "slurmctld stops without the file that %s reads", plugin).Fixf(controllerFileFix+" in JobCompLoc", c.Keys.ConfigFiles)
		}
	case "jobcomp/mysql":
		if host := s.joinValues("JobCompHost"); host == "" || host == "localhost" || host == "127.0.0.1" {
			s.newReporter("JobCompType").Errorf(diag.CodeRequired, "the controller's pod has no database for jobcomp/mysql, so slurmctld stops").
				Fixf("set JobCompHost, or remove JobCompType, since accounting already records finished jobs")
		}
	}
}

func (c *Checker) checkControllerFiles(s *Settings) {
	const httpAuth = "SlurmctldHttpAuthParameters"
	for _, key := range [...]string{"AuthAltParameters", httpAuth} {
		if file := s.findOption(key, "jwks"); file != "" && !c.mayBeOnController(file) {
			s.newReporter(key).Errorf(diag.CodeUnknownReference, "the controller's pod has no %s, so slurmctld stops", secret.Quote(file)).Fixf(controllerFileFix, c.Keys.ConfigFiles)
		}
	}
	if options := strings.ToLower(s.joinValues(httpAuth)); options != "" && !strings.Contains(options, "jwks=") && !strings.Contains(options, "jwt_key=") {
		s.newReporter(httpAuth).Errorf(diag.CodeRequired, "%s names no key, so slurmctld stops", httpAuth).Fixf("add jwks=, or remove the setting")
	}
	for _, key := range [...]string{"MailProg", "ResvProlog", "ResvEpilog", "SlurmctldPrimaryOnProg", "SlurmctldPrimaryOffProg"} {
		if key == "MailProg" && c.Slurm.AcceptsMailProgNone && strings.EqualFold(s.joinValues(key), "None") {
			continue
		}
		if file := s.joinValues(key); file != "" && !c.mayBeOnController(file) {
			s.newReporter(key).Warnf(diag.CodeNoEffect, "the controller's pod has no %s", secret.Quote(file)).Fixf(controllerFileFix, c.Keys.ConfigFiles)
		}
	}
}

func (c *Checker) checkWorkerPrograms(s *Settings) {
	for _, key := range [...]string{"TaskProlog", "TaskEpilog", "HealthCheckProgram", "SrunProlog", "SrunEpilog", "UnkillableStepProgram"} {
		file := s.joinValues(key)
		if file == "" {
			continue
		}
		// The controller sends workers a task script that is named without a directory.
		_, exists := c.lookupFile(file)
		if path.IsAbs(file) || !strings.HasPrefix(key, "Task") {
			exists = c.findDefaultImageSet(0) == "" || mayBeInBaseImage(file) || c.mayBeOnWorkerVolume(file)
		}
		fix := "add the program to the image or to a volume"
		if programKey := c.Keys.ProgramKeys[key]; programKey != "" {
			fix = "put its text in " + programKey
		}
		if at := s.newReporter(key).SkipIfInvalid(c.Collector.At(c.Keys.Volumes)); !exists && key == "TaskProlog" {
			at.Errorf(diag.CodeBlocksJobs, "the workers have no %s, so every job fails", secret.Quote(file)).Fixf("%s", fix)
		} else if !exists {
			at.Warnf(diag.CodeNoEffect, "the workers have no %s", secret.Quote(file)).Fixf("%s", fix)
		}
	}
}
