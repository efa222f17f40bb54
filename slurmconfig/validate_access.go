package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
)

func (v *validator) validateAccess() {
	v.validateSSHDConfig()
	c, ssh := v.config, v.At("login", "ssh")
	v.checkInternalLoadBalancer(v.At("controller"), c.Controller.Service, c.Controller.ServiceAnnotations)
	v.checkInternalLoadBalancer(ssh, c.Login.SSH.Service, c.Login.SSH.ServiceAnnotations)
	if len(c.Login.SSH.AllowedCIDRs) > 0 && c.Login.SSH.Service != ServiceLoadBalancer && c.Login.SSH.Service != ServiceInternalLoadBalancer {
		ssh.Key("allowed_cidrs").SkipIfInvalid(ssh.Key("service")).Errorf(CodeConflict,
			"only a load balancer enforces allowed_cidrs, but service is %s", c.Login.SSH.Service).
			Fixf("set service to internal-load-balancer or load-balancer, or remove allowed_cidrs")
	}
	if c.Login.Enabled && c.Login.SSH.Service == ServiceLoadBalancer {
		// Both forms are reported at service, so that one ignore entry covers them.
		const fix = "list only your own networks in allowed_cidrs, or set service to internal-load-balancer"
		at := ssh.Key("service").SkipIfInvalid(ssh.Key("allowed_cidrs"))
		if cidrs := c.Login.SSH.AllowedCIDRs; len(cidrs) == 0 {
			at.ErrorIfEnabledf(CodeOpenToInternet, "service is load-balancer with no allowed_cidrs, which opens SSH to the internet").Fixf(fix)
		} else if share := format.ComputeInternetShare(cidrs); share >= format.MaxInternetShare {
			at.ErrorIfEnabledf(CodeOpenToInternet, "service is load-balancer, and allowed_cidrs (%s) covers %.0f%% of the internet's addresses", formatNames(cidrs), 100*share).
				Fixf(fix).Relate(ssh.Key("allowed_cidrs"), "allowed_cidrs is set here")
		}
	}
	if c.Login.Enabled && c.Identity.SSSDSecret != "" && c.Storage.Home == HomeEFS {
		v.At("identity", "sssd_secret").SkipIfInvalid(v.At("storage", "home"), v.At("login", "enabled")).ErrorIfEnabledf(CodeSharedHome,
			"storage.home is efs, where every file has one owner, so directory users can modify each other's files in /home").
			Fixf("set storage.home: none, and mount your own volume at /home")
	}
	if !c.Login.Enabled && c.Storage.Home == HomeEFS {
		v.At("login", "enabled").SkipIfInvalid(v.At("storage", "home")).Warnf(CodeNoHomeDirectory,
			"login is disabled, and only the login pod creates %s, the working directory of jobs from GCO's API", DefaultWorkingDirectory).
			Fixf("create the directory on the shared volume, or enable login")
	}
}

// checkInternalLoadBalancer checks that the annotations of an internal-load-balancer keep it internal.
// Without the provider's annotation, a Service of type LoadBalancer faces the internet.
func (v *validator) checkInternalLoadBalancer(at reporter, service Service, annotations []KeyValue) {
	if service != ServiceInternalLoadBalancer {
		return
	}
	isInternal := v.config.Platform.IsGCO() // whose annotations are rendered
	for _, annotation := range annotations {
		key, value := strings.ToLower(annotation.Key), strings.ToLower(annotation.Value)
		if strings.HasSuffix(key, "load-balancer-scheme") && value != "internal" || strings.HasSuffix(key, "load-balancer-internal") && value == "false" {
			at.Key("service_annotations").Key(annotation.Key).Errorf(CodeConflict, "service is %s, but the annotation's value %s makes the load balancer face the internet", service, quote(annotation.Value)).
				Fixf("remove the annotation, or change service")
		}
		isInternal = isInternal || slices.ContainsFunc([]string{"internal", "intranet", "private", "disable-public", "pool"},
			func(word string) bool { return strings.Contains(key, word) || strings.Contains(value, word) })
	}
	const fix = "add your provider's annotation to service_annotations"
	switch at := at.Key("service").SkipIfInvalid(at.Key("service_annotations")); {
	case isInternal:
	case len(annotations) == 0:
		at.Errorf(CodeRequired, "service is %s, but the annotation that makes a load balancer internal depends on the cloud provider", service).Fixf(fix)
	default:
		at.Warnf(CodeOpenToInternet, "service is %s, but none of service_annotations is known to make a load balancer internal, so it may face the internet", service).Fixf(fix)
	}
}
