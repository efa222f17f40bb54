package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
)

// sshdKeywords are those of OpenSSH 10's sshd_config(5), with the aliases that it still accepts.
const sshdKeywords = `AcceptEnv AddressFamily AllowAgentForwarding AllowGroups AllowStreamLocalForwarding AllowTcpForwarding AllowUsers
AuthenticationMethods AuthorizedKeysCommand AuthorizedKeysCommandUser AuthorizedKeysFile AuthorizedPrincipalsCommand
AuthorizedPrincipalsCommandUser AuthorizedPrincipalsFile Banner CASignatureAlgorithms ChallengeResponseAuthentication ChannelTimeout
ChrootDirectory Ciphers ClientAliveCountMax ClientAliveInterval Compression DebianBanner DenyGroups DenyUsers DisableForwarding
ExposeAuthInfo FingerprintHash ForceCommand GatewayPorts GSSAPIAuthentication GSSAPICleanupCredentials GSSAPIKeyExchange
GSSAPIStrictAcceptorCheck HostbasedAcceptedAlgorithms HostbasedAuthentication HostbasedUsesNameFromPacketOnly HostCertificate HostKey
HostKeyAgent HostKeyAlgorithms IgnoreRhosts IgnoreUserKnownHosts Include IPQoS KbdInteractiveAuthentication KerberosAuthentication
KerberosOrLocalPasswd KerberosTicketCleanup KexAlgorithms ListenAddress LoginGraceTime LogLevel LogVerbose MACs Match MaxAuthTries
MaxSessions MaxStartups ModuliFile PAMServiceName PasswordAuthentication PermitEmptyPasswords PermitListen PermitOpen PermitRootLogin
PermitTTY PermitTunnel PermitUserEnvironment PermitUserRC PerSourceMaxStartups PerSourceNetBlockSize PerSourcePenalties
PerSourcePenaltyExemptList PidFile Port PrintLastLog PrintMotd PubkeyAcceptedAlgorithms PubkeyAcceptedKeyTypes PubkeyAuthentication
PubkeyAuthOptions RefuseConnection RekeyLimit RequiredRSASize RevokedKeys SecurityKeyProvider SetEnv StreamLocalBindMask
StreamLocalBindUnlink StrictModes Subsystem SyslogFacility TCPKeepAlive TrustedUserCAKeys UnusedConnectionTimeout UseDNS UsePAM
VersionAddendum X11DisplayOffset X11Forwarding X11UseLocalhost XAuthLocation`

// The sshd keywords that may have several lines, and those whose value is yes or no, or an integer.
const (
	sshdRepeatableKeywords = "AcceptEnv AllowGroups AllowUsers DenyGroups DenyUsers HostCertificate HostKey Include ListenAddress LogVerbose Port Subsystem"
	sshdBooleanKeywords    = `ChallengeResponseAuthentication DebianBanner DisableForwarding AllowAgentForwarding ExposeAuthInfo GSSAPIAuthentication
GSSAPICleanupCredentials GSSAPIKeyExchange GSSAPIStrictAcceptorCheck HostbasedAuthentication HostbasedUsesNameFromPacketOnly IgnoreUserKnownHosts
KbdInteractiveAuthentication KerberosAuthentication KerberosOrLocalPasswd KerberosTicketCleanup PasswordAuthentication PermitEmptyPasswords
PermitTTY PermitUserRC PrintLastLog PrintMotd PubkeyAuthentication RefuseConnection StreamLocalBindUnlink StrictModes TCPKeepAlive UseDNS X11UseLocalhost`
	sshdIntegerKeywords = "ClientAliveCountMax MaxAuthTries MaxSessions RequiredRSASize X11DisplayOffset"
)

func containsKeyword(keywords, key string) bool {
	return slices.ContainsFunc(strings.Fields(keywords), func(keyword string) bool { return strings.EqualFold(keyword, key) })
}

// validateSSHDConfig rejects a setting on which sshd would exit, or that it would ignore.
func (v *validator) validateSSHDConfig() {
	const mountFix = "mount a file in /etc/ssh/sshd_config.d with pod_templates.login"
	for _, entry := range v.config.Login.SSH.SSHDConfig {
		at, value := v.At("login", "ssh", "sshd_config", entry.Key), strings.Join(entry.Values, " ")
		switch key := strings.ToLower(entry.Key); {
		case !containsKeyword(sshdKeywords, key):
			at.Suggest(entry.Key, func() []string { return strings.Fields(sshdKeywords) }).Errorf(confmap.CodeUnknownKey, "sshd has no keyword %s, and exits on an unknown one", quote(entry.Key))
		case key == "match":
			at.Errorf(CodeOwnedKey, "Match applies to the lines after it, and a mapping has no reliable order").Fixf(mountFix)
		case key == "port" && value != "22":
			at.Errorf(CodeOwnedKey, "Port is %s, but the login Service forwards to port 22", quote(value)).Fixf("remove Port")
		case (key == "usepam" || key == "x11forwarding") && !strings.EqualFold(value, "yes"), key == "subsystem" && strings.HasPrefix(value, "sftp"):
			at.Errorf(CodeOwnedKey, "the operator sets %s first, and sshd uses the first value", entry.Key).Fixf(mountFix)
		case len(entry.Values) > 1 && !containsKeyword(sshdRepeatableKeywords, key):
			at.Errorf(CodeInvalidValue, "%s has %d values, one for each line, and sshd uses only the first line", entry.Key, len(entry.Values)).
				Fixf("write one value, with the separator that sshd_config(5) gives for %s", entry.Key)
		case len(entry.Values) == 1 && containsKeyword(sshdBooleanKeywords, key) && !containsKeyword("yes no", value):
			at.Errorf(CodeInvalidValue, "sshd exits if %s is %s", entry.Key, quote(value)).Fixf("write yes or no")
		case containsKeyword(sshdIntegerKeywords, key) && strings.Trim(value, format.Digits) != "":
			at.Errorf(CodeInvalidValue, "sshd exits if %s is %s", entry.Key, quote(value)).Fixf("write an integer of 0 or more")
		}
	}
	if ssh, at := &v.config.Login.SSH, v.At("login", "ssh"); ssh.NodePort != nil && ssh.Service == ServiceClusterIP {
		at.Key("node_port").SkipIfInvalid(at.Key("service")).Errorf(CodeConflict, "node_port is %d, but a cluster-ip Service has no node port", *ssh.NodePort).Fixf("set service: node-port")
	}
}
