//! What templates are told about the cluster.

use cuechart_data::{Code, Diagnostic, Str};

/// The version that is assumed when none is given.
pub const DEFAULT_KUBE_VERSION: &str = "v1.34.0";

/// The minor number of [`DEFAULT_KUBE_VERSION`].
pub const DEFAULT_KUBE_MINOR: u32 = 34;

/// What Helm 4.2 takes to be served when it has no cluster to ask, whatever the version.
pub const DEFAULT_API_VERSIONS: &[&str] = &[
    "v1",
    "admissionregistration.k8s.io/v1",
    "admissionregistration.k8s.io/v1alpha1",
    "admissionregistration.k8s.io/v1beta1",
    "internal.apiserver.k8s.io/v1alpha1",
    "apps/v1",
    "apps/v1beta1",
    "apps/v1beta2",
    "authentication.k8s.io/v1",
    "authentication.k8s.io/v1alpha1",
    "authentication.k8s.io/v1beta1",
    "authorization.k8s.io/v1",
    "authorization.k8s.io/v1beta1",
    "autoscaling/v1",
    "autoscaling/v2",
    "batch/v1",
    "batch/v1beta1",
    "certificates.k8s.io/v1",
    "certificates.k8s.io/v1beta1",
    "certificates.k8s.io/v1alpha1",
    "coordination.k8s.io/v1alpha2",
    "coordination.k8s.io/v1beta1",
    "coordination.k8s.io/v1",
    "discovery.k8s.io/v1",
    "discovery.k8s.io/v1beta1",
    "events.k8s.io/v1",
    "events.k8s.io/v1beta1",
    "extensions/v1beta1",
    "flowcontrol.apiserver.k8s.io/v1",
    "flowcontrol.apiserver.k8s.io/v1beta1",
    "flowcontrol.apiserver.k8s.io/v1beta2",
    "flowcontrol.apiserver.k8s.io/v1beta3",
    "networking.k8s.io/v1",
    "networking.k8s.io/v1beta1",
    "node.k8s.io/v1",
    "node.k8s.io/v1alpha1",
    "node.k8s.io/v1beta1",
    "policy/v1",
    "policy/v1beta1",
    "rbac.authorization.k8s.io/v1",
    "rbac.authorization.k8s.io/v1beta1",
    "rbac.authorization.k8s.io/v1alpha1",
    "resource.k8s.io/v1",
    "resource.k8s.io/v1beta2",
    "resource.k8s.io/v1beta1",
    "resource.k8s.io/v1alpha3",
    "scheduling.k8s.io/v1alpha2",
    "scheduling.k8s.io/v1beta1",
    "scheduling.k8s.io/v1",
    "storage.k8s.io/v1beta1",
    "storage.k8s.io/v1",
    "storage.k8s.io/v1alpha1",
    "storagemigration.k8s.io/v1beta1",
    "apiextensions.k8s.io/v1beta1",
    "apiextensions.k8s.io/v1",
];

/// A cluster's version and APIs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Its version.
    pub kube_version: KubeVersion,
    /// Each served `group/version`, and perhaps `group/version/Kind`.
    pub api_versions: Vec<Str>,
}

impl Default for Capabilities {
    fn default() -> Capabilities {
        let api_versions = DEFAULT_API_VERSIONS.iter().map(|&api| api.into()).collect();
        Capabilities { kube_version: KubeVersion::default(), api_versions }
    }
}

/// A version of Kubernetes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubeVersion {
    /// The whole of it, with a `v`: `v1.33.4-gke.1`.
    pub version: Str,
    /// Its numbers alone, for comparing: `v1.33.4`.
    pub plain: Str,
    /// The major number.
    pub major: u32,
    /// The minor number.
    pub minor: u32,
}

impl Default for KubeVersion {
    fn default() -> KubeVersion {
        KubeVersion {
            version: DEFAULT_KUBE_VERSION.into(),
            plain: DEFAULT_KUBE_VERSION.into(),
            major: 1,
            minor: DEFAULT_KUBE_MINOR,
        }
    }
}

impl std::str::FromStr for KubeVersion {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<KubeVersion, Diagnostic> {
        let bare = text.strip_prefix('v').unwrap_or(text);
        let numbers = bare.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or("");
        match numbers.split('.').map(str::parse).collect::<Result<Vec<u32>, _>>().as_deref() {
            Ok(&[major, minor, ..]) => Ok(KubeVersion {
                version: format!("v{bare}").into(),
                plain: format!("v{numbers}").into(),
                major,
                minor,
            }),
            _ => Err(Diagnostic::error(
                Code::InvalidVersion,
                format!("{text:?} is not a version such as 1.34.0"),
            )),
        }
    }
}
