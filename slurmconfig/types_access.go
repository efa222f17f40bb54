package slurmconfig

import "github.com/gco-io/gcoslurm/confmap"

// Login configures the login pods.
type Login struct {
	// Enabled runs the login pods.
	Enabled bool `json:"enabled" default:"true"`
	// Replicas is the number of login pods.
	Replicas int `json:"replicas" default:"1" range:"1..10"`
	// Image replaces the default login image.
	Image string `json:"image,omitzero" format:"image"`
	// SSH configures the Service, keys and source networks for SSH access.
	SSH SSH `json:"ssh,omitzero"`
}

// SSH configures access to the login pods.
type SSH struct {
	// Service is how the login pods are exposed. cluster-ip is reachable only inside the Kubernetes cluster.
	Service Service `json:"service" default:"cluster-ip" enum:"cluster-ip,node-port,internal-load-balancer,load-balancer"`
	// ServiceAnnotations are added to the Service, for example to configure a load balancer.
	ServiceAnnotations []KeyValue `json:"service_annotations,omitzero" keys:"label-key" format:"annotation"`
	// PublicKeys are the authorized keys of root.
	PublicKeys []string `json:"public_keys,omitzero" format:"ssh-key"`
	// AllowedCIDRs are the only networks that the load balancer accepts connections from.
	AllowedCIDRs []string `json:"allowed_cidrs,omitzero" format:"cidr"`
	// NodePort fixes the port on every node. By default Kubernetes assigns one.
	NodePort *int `json:"node_port,omitzero" range:"1..65535"`
	// SSHDConfig adds sshd_config settings. A list gives one line for each value.
	SSHDConfig confmap.Map `json:"sshd_config,omitzero" keys:"conf-key" format:"sshd-value"`
}

// Service is a way to expose pods.
type Service string

// The ways to expose pods. ServiceLoadBalancer is internet-facing.
const (
	ServiceClusterIP            Service = "cluster-ip"
	ServiceNodePort             Service = "node-port"
	ServiceInternalLoadBalancer Service = "internal-load-balancer"
	ServiceLoadBalancer         Service = "load-balancer"
)

// Identity connects the login pods to a user directory.
type Identity struct {
	// SSSDSecret names the Secret that holds sssd.conf.
	SSSDSecret string `json:"sssd_secret" format:"object-name"`
	// SSSDKey is the file's key in that Secret.
	SSSDKey string `json:"sssd_key" default:"sssd.conf" format:"secret-key"`
}

// Auth names the Secrets that hold the cluster's keys. They cannot change after the first deploy.
type Auth struct {
	// SlurmKeySecret names the Secret with the key that the daemons share.
	SlurmKeySecret string `json:"slurm_key_secret" format:"object-name"`
	// SlurmKeyKey is the key of slurm_key_secret that holds the value.
	SlurmKeyKey string `json:"slurm_key_key" default:"slurm.key" format:"secret-key"`
	// JWTKeySecret names the Secret with the key that signs tokens.
	JWTKeySecret string `json:"jwt_key_secret" format:"object-name"`
	// JWTKeyKey is the key of jwt_key_secret that holds the value.
	JWTKeyKey string `json:"jwt_key_key" default:"jwt.key" format:"secret-key"`
}
