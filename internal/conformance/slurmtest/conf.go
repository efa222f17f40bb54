package slurmtest

import (
	"os"
	"strings"
)

const (
	confDir  = "/etc/slurm/"
	confPath = confDir + "slurm.conf"
)

// Config is what the operator mounts in /etc/slurm.
type Config struct {
	// Conf is the whole slurm.conf, including the operator's lines.
	Conf string
	// Files has the other files by name: cgroup.conf, gres.conf, job_submit.lua, scripts, topology.
	Files map[string]string
}

// confLines is a conf file. The sandbox reads only lines that start with "Key=", and passes a
// malformed line to Slurm unchanged.
type confLines []string

func splitConf(content string) confLines {
	return strings.Split(strings.TrimSuffix(content, "\n"), "\n")
}

func (c confLines) String() string { return strings.Join(c, "\n") + "\n" }

func cutValue(line, key string) (string, bool) {
	name, value, ok := strings.Cut(line, "=")
	return strings.TrimSpace(value), ok && strings.EqualFold(strings.TrimSpace(name), key)
}

func (c confLines) getAll(key string) (values []string) {
	for _, line := range c {
		if value, ok := cutValue(line, key); ok {
			values = append(values, value)
		}
	}
	return values
}

// get returns the last value of key, which is the one that Slurm uses.
func (c confLines) get(key, defaultValue string) string {
	if values := c.getAll(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return defaultValue
}

// replaceInValues replaces the first oldText in each value of key.
func (c confLines) replaceInValues(key, oldText, newText string) {
	for i, line := range c {
		if value, ok := cutValue(line, key); ok {
			c[i] = key + "=" + strings.Replace(value, oldText, newText, 1)
		}
	}
}

// set blanks the lines of key, which preserves the line numbers in Slurm's messages, and appends a new one.
func (c confLines) set(key, value string) confLines {
	for i, line := range c {
		if _, ok := cutValue(line, key); ok {
			c[i] = ""
		}
	}
	return append(c, key+"="+value)
}

// redirectLogs moves log files out of /dev: a daemon takes ownership of its log file, and /dev is the host's.
func (c confLines) redirectLogs() confLines {
	for _, key := range []string{"LogFile", "SlurmctldLogFile", "SlurmSchedLogFile", "SlurmdLogFile"} {
		c.replaceInValues(key, "/dev/", "/var/log/slurm/")
	}
	return c
}

// adaptForWorkers lets slurmd run without cgroups, and declare more resources than the host has.
func (c confLines) adaptForWorkers() confLines {
	c = c.set("ProctrackType", "proctrack/linuxproc").set("TaskPlugin", "task/none")
	c.replaceInValues("JobAcctGatherType", "/cgroup", "/linux")
	c = c.set("SlurmdPidFile", "/run/slurm/slurmd.pid") // the directory is private to each worker
	return c.set("SlurmdParameters", strings.TrimPrefix(c.get("SlurmdParameters", "")+",config_overrides", ","))
}

// installConfig replaces the files in /etc/slurm, and returns slurm.conf as written.
func (s *Sandbox) installConfig(config Config, withWorkers bool) confLines {
	s.t.Helper()
	for _, name := range s.configFiles {
		if _, kept := config.Files[name]; !kept {
			s.requireNoError(os.Remove(s.HostPath(confDir + name)))
		}
	}
	s.configFiles = s.configFiles[:0]
	for name, content := range config.Files {
		s.WriteFile(confDir+name, content)
		if name != "cgroup.conf" && name != "gres.conf" {
			s.configFiles = append(s.configFiles, name)
		}
	}
	lines, cgroupConf := splitConf(config.Conf).redirectLogs(), config.Files["cgroup.conf"]
	if withWorkers {
		lines, cgroupConf = lines.adaptForWorkers(), "CgroupPlugin=disabled\n"
	}
	// These two files always exist. Each worker mounts its own gres.conf over the shared one.
	s.WriteFile(confDir+"cgroup.conf", cgroupConf)
	s.WriteFile(confDir+"gres.conf", config.Files["gres.conf"])

	for _, host := range lines.getAll("SlurmctldHost") {
		name, address, _ := strings.Cut(strings.TrimSuffix(host, ")"), "(")
		s.AddHost(name)
		s.AddHost(address)
	}
	s.AddHost(lines.get("SlurmctldAddr", ""))
	s.AddHost(lines.get("AccountingStorageHost", ""))
	s.WriteFile(confPath, lines.String())
	return lines
}
