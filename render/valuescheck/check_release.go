package valuescheck

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// fullName returns the prefix of the object names. The release name is not in the values, so it is the shortest possible.
func (c *checker) fullName() string {
	return cmp.Or(c.root.get("fullnameOverride").toString(), "slurm")
}

// checkRelease reports what the chart's templates, the CRDs and the operator's webhook reject.
func (c *checker) checkRelease() {
	if name := c.root.get("clusterName"); c.controller != nil && len(name.toString()) > format.MaxClusterNameLength {
		name.at.Errorf(diag.CodeInvalidName, "clusterName has %d characters, and the operator's webhook allows %d", len(name.toString()), format.MaxClusterNameLength).Fixf("shorten it")
	}
	if len(c.fullName()) > format.MaxFullNameLength || len(validation.IsDNS1123Subdomain(c.fullName())) > 0 {
		c.At("fullnameOverride").Errorf(diag.CodeInvalidName, "the operator cannot name the controller's pod after %s", secret.Quote(c.fullName())).
			Fixf("use at most %d lowercase letters, digits and hyphens", format.MaxFullNameLength)
	}
	for _, key := range [...]string{"nameOverride", "namespaceOverride"} {
		if name := c.root.get(key); name.isTrue() && len(validation.IsDNS1123Label(name.toString())) > 0 && (key != "nameOverride" || !c.root.get("fullnameOverride").isTrue()) {
			name.at.Errorf(diag.CodeInvalidName, "%s is not a valid Kubernetes name", secret.Quote(name.toString())).Fixf("use lowercase letters, digits and hyphens")
		}
	}
	c.checkExternalDaemons()
	if sssd := c.root.get("sssd"); c.chart.DefaultSSSDSecret && !sssd.get("secretRef", "name").isTrue() {
		reportNull(sssd, diag.Error)
		if conf := sssd.get("conf"); conf.node != nil && !conf.isTrue() && len(c.loginSets) > 0 {
			conf.at.Errorf(diag.CodeRequired, "conf is empty, and chart %s requires an sssd.conf for a login set", c.chart.Version).Fixf("remove conf, or set sssd.secretRef")
		}
	}
	if c.controller != nil && c.controller.replicas > 1 {
		if storage := c.controller.get("persistence"); !storage.get("enabled").isTrue() || !storage.get("existingClaim").isTrue() {
			c.controller.get("ha", "enabled").at.SkipIfInvalid(storage.at).Errorf(diag.CodeRequired, "backup controllers read the state from a shared volume").
				Fixf("set controller.persistence.existingClaim to a ReadWriteMany claim")
		}
	}
	if backups := c.root.get("controller", "ha", "backups"); c.controller != nil && c.chart.BackupControllers && backups.hasKind(tree.Number) && backups.toInt() < 1 {
		backups.at.Errorf(diag.CodeOutOfRange, "backups is %s, and the CRD requires 1 or more", backups.toString()).Fixf("raise it, or remove it")
	}
	if budget := c.restAPI.get("pdb"); !c.chart.ExclusiveDisruptionBudget && budget.get("enabled").isTrue() && budget.get("minAvailable").toString() != "" && budget.get("maxUnavailable").toString() != "" {
		budget.get("maxUnavailable").at.Errorf(diag.CodeConflict, "chart %s also writes minAvailable, and a PodDisruptionBudget cannot have both", c.chart.Version).Fixf("set minAvailable to null")
	}
	for _, set := range c.loginSets {
		checkSetName(set, c.fullName()+"-login-"+set.name)
		checkLoginService(set.get("service"))
		reportNull(set.get("service", "spec", "type"), diag.Error)
		reportNull(set.get("podSpec", "imagePullSecrets"), diag.Error)
	}
	hasDCGM := c.root.get("vendor", "nvidia", "dcgm", "enabled").isTrue()
	for _, set := range c.nodeSets {
		if hasDCGM { // the chart then looks for GPUs in both
			reportNull(set.get("slurmd", "resources"), diag.Error)
			reportNull(set.get("podSpec", "resources"), diag.Error)
		}
		checkSetName(set, c.fullName()+"-worker-"+set.name+"-"+strconv.Itoa(max(0, set.replicas-1)))
		c.checkNodeSetStrategies(set)
	}
	for _, machine := range [...]string{"a3mega", "a3ultra"} {
		for _, target := range c.root.get("vendor", "google", machine).listItems() {
			networks := target.get("networks")
			if count := len(networks.listItems()); count != 9 && c.root.get("nodesets", target.get("targetNodeSet").toString(), "enabled").isTrue() {
				networks.at.Errorf(diag.CodeInvalidValue, "networks has %d items, and the chart requires 9", count).Fixf("list the default network and 8 others")
			}
		}
	}
}

func (c *checker) checkExternalDaemons() {
	for _, key := range [...]string{"controller", "accounting"} {
		daemon := c.root.get(key)
		if !daemon.get("external").isTrue() {
			continue
		}
		if host := daemon.get("externalConfig", "host"); !c.isWritten(host) && (key == "controller" || daemon.get("enabled").isTrue()) {
			host.at.Errorf(diag.CodeRequired, "%s.external is true, but the host is the chart's example", key).Fixf("set externalConfig.host")
		}
		for _, keyName := range [...]string{"slurmKey", "jwtKey"} {
			if name := c.root.get(keyName, "secretRef", "name"); !name.isTrue() {
				name.at.Warnf(diag.CodeRequired, "with an external daemon the chart creates no Secret for %s", keyName).Fixf("copy the daemon's key into a Secret, and name it in %s.secretRef", keyName)
			}
		}
	}
}

func checkSetName(set *component, objectName string) {
	if len(validation.IsDNS1123Subdomain(objectName)) > 0 || len(objectName) > validation.DNS1123LabelMaxLength || strings.HasPrefix(set.name, "-") {
		set.at.IgnoreChildErrors().Errorf(diag.CodeInvalidName, "the set's objects would have names such as %s, which Kubernetes rejects", secret.Quote(objectName)).
			Fixf("use lowercase letters, digits and hyphens, so that the name has at most %d characters", validation.DNS1123LabelMaxLength)
	}
}

func checkLoginService(service value) {
	if service.get("spec", "type").toString() != "LoadBalancer" {
		return
	}
	cidrs := collections.Map(service.get("spec", "loadBalancerSourceRanges").listItems(), value.toString)
	for name, annotation := range service.get("metadata", "annotations").iterateMembers() {
		// Each cloud has its own annotation for an internal load balancer.
		if text := strings.ToLower(annotation.toString()); text == "internal" || text != "false" && (strings.Contains(name, "internal") || strings.HasSuffix(name, "-private")) {
			return
		} else if strings.HasSuffix(name, "/load-balancer-source-ranges") {
			cidrs = append(cidrs, strings.Split(strings.ReplaceAll(text, " ", ""), ",")...)
		}
	}
	if len(cidrs) == 0 || format.ComputeInternetShare(cidrs) >= format.MaxInternetShare {
		service.get("spec", "type").at.Warnf(slurmconfig.CodeOpenToInternet, "the login Service is a LoadBalancer that accepts SSH from the internet").
			Fixf("list your networks in spec.loadBalancerSourceRanges, or set spec.type to ClusterIP")
	}
}

func (c *checker) checkNodeSetStrategies(set *component) {
	update := set.get("updateStrategy")
	if limit := update.get("rollingUpdate", "maxUnavailable"); limit.toString() == "0%" || limit.hasKind(tree.Number) && limit.toInt() < 1 {
		limit.at.Errorf(diag.CodeOutOfRange, "maxUnavailable is %s, which the operator's webhook rejects", limit.toString()).Fixf("set it to 1 or more")
	}
	schedule := update.get("scheduledUpdate")
	if start := schedule.get("startTime"); update.get("type").toString() == "ScheduledUpdate" && !start.isTrue() {
		start.at.Errorf(diag.CodeRequired, "type ScheduledUpdate requires a start time").Fixf("set scheduledUpdate.startTime")
	}
	if duration, err := time.ParseDuration(schedule.get("duration").toString()); err == nil && duration != 0 && duration < time.Minute {
		schedule.get("duration").at.Errorf(diag.CodeOutOfRange, "duration is %s, and the operator's webhook requires 1m or more", duration).Fixf("raise it")
	}
	if strategy := set.get("scaleStrategy"); c.chart.ScaleStrategy && strategy.isTrue() && !strategy.get("statefulset").hasKind(tree.Object) {
		for _, key := range [...]string{"ordinalPadding", "pinToNode"} {
			if old := set.get(key); !old.node.IsAbsent() {
				old.at.Errorf(diag.CodeConflict, "the chart fails on %s combined with a scaleStrategy without statefulset", key).Fixf("move it under scaleStrategy.statefulset")
			}
		}
	}
}

// checkImages reports images of Slurm releases that cannot work together.
func (c *checker) checkImages() {
	if c.controller == nil {
		return
	}
	// checkSkew reports at the image that a file sets, since the other has the chart's default tag.
	checkSkew := func(client, server *component, serverName string) {
		at := client.image().at
		if !c.isWritten(client.image()) && c.isWritten(server.image()) {
			at = server.image().at
		}
		slinky.CheckVersionSkew(at, client.title, compat.ParseImageRelease(client.container().Image), serverName, compat.ParseImageRelease(server.container().Image))
	}
	if c.accounting != nil {
		checkSkew(c.controller, c.accounting, "slurmdbd")
	}
	for _, client := range append(append([]*component{c.restAPI}, c.loginSets...), c.nodeSets...) {
		checkSkew(client, c.controller, "the controller")
	}
}
