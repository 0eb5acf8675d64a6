// Package k8s holds what Kubernetes demands of a value but leaves out of its schemas.
//
// The generated packages under k8s.io refer to these definitions, so generating them again loses
// nothing. They also suit a package's own #Values.
package k8s

import (
	"net"
	"strings"
	"time"
)

let word = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
let name = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"

// The name of a namespace, a container or a volume.
#DNSLabel: strings.MaxRunes(63) & =~"^\(word)$"

// The name of a Service.
#DNS1035Label: #DNSLabel & =~"^[a-z]"

// The name of most objects.
#DNSSubdomain: strings.MaxRunes(253) & =~"^\(word)(\\.\(word))*$"

// A host name, which may start with a wildcard.
#Host: strings.MaxRunes(255) & =~"^(\\*\\.)?\(word)(\\.\(word))*$"

// Such as app.kubernetes.io/name.
#LabelKey: strings.MaxRunes(317) & =~"^(\(word)(\\.\(word))*/)?\(name)$"

#LabelValue: =~"^(\(name))?$"

#Labels: [#LabelKey]: #LabelValue

#AnnotationKey: strings.MaxRunes(317) & =~"(?i)^(\(word)(\\.\(word))*/)?\(name)$"

#Annotations: [#AnnotationKey]: string

// A key of a ConfigMap or a Secret.
#ConfigKey: strings.MaxRunes(253) & =~"^[-._a-zA-Z0-9]+$" & !~#"^\.(\.|$)"#

#EnvName: =~"^[ -<>-~]+$"

#Port: int & >=1 & <=65535

#PortName: strings.MaxRunes(15) & =~"^[a-z0-9]+(-[a-z0-9]+)*$" & =~"[a-z]"

#IntOrString: int32 | string

// Such as 3 or "25%".
#CountOrPercent: int32 | =~"^[0-9]+%$"

// Such as 2, "100m" or "1.5Gi".
#Quantity: number | =~#"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"#

// Such as "1h30m".
#Duration: time.Duration

// Such as "2026-01-31T12:00:00Z".
#Time: time.Time

#IP: string & net.IP

#CIDR: string & net.IPCIDR

#Base64: =~#"^[A-Za-z0-9+/\r\n]*={0,2}[\r\n]*$"#
