//! The provider for Terraform and OpenTofu.

mod life;
mod objects;
mod pins;
mod plan;
mod protocol;
mod schema;
mod template;
mod value;

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bytes::Bytes;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Path, Step};
use cuechart_engine::live::Live;
use tonic::Status;
use tonic::transport::Identity;

use crate::grpc::{self, Control, Service, unary};
use crate::settings::Settings;
use protocol::{AttributePath, Configuration, Verdict};
use value::Attributes;

/// Terraform sets this for its plugins, so that they can tell when they are run by hand.
const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");

/// Serves the Terraform that started this process.
pub fn main() -> io::Result<()> {
    if std::env::var(COOKIE.0).ok().as_deref() != Some(COOKIE.1) {
        return Err(io::Error::other("this is a plugin, which Terraform or OpenTofu starts"));
    }
    // Only this user can enter the folder. That is what keeps others out, since Terraform's own certificate is on a
    // curve that the TLS library cannot check.
    let folder = tempfile::Builder::new()
        .prefix("cuechart")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir()?;
    let socket = folder.path().join("provider");
    let wants_tls = std::env::var_os("PLUGIN_CLIENT_CERT").is_some_and(|certificate| !certificate.is_empty());
    let own = wants_tls
        .then(|| rcgen::generate_simple_self_signed(["localhost".into()]))
        .transpose()
        .map_err(io::Error::other)?;
    let certificate =
        own.as_ref().map(|own| BASE64_STANDARD_NO_PAD.encode(own.cert.der())).unwrap_or_default();
    let identity = own.map(|own| Identity::from_pem(own.cert.pem(), own.signing_key.serialize_pem()));
    let provider = Provider { registry: crate::release::registry_client(), cluster: Mutex::default() };
    grpc::serve(grpc::listen(&socket)?, identity, provider, || {
        println!("1|6|unix|{}|grpc|{certificate}", socket.display())
    })
}

struct Provider {
    registry: cuechart_registry::Client,
    cluster: Mutex<Cluster>,
}

#[derive(Default)]
enum Cluster {
    /// Its settings depend on what is yet to be made.
    #[default]
    Unknown,
    /// A data source needs no connection, so none is made before a resource does.
    Configured(Node),
    Connected(Arc<Live>),
}

impl Service for Provider {
    fn call(&self, method: &str, request: Bytes, control: &Control) -> Result<Vec<u8>, Status> {
        match method.trim_start_matches("/tfplugin6.Provider/") {
            "GetProviderSchema" => unary(request, |()| schema::all()),
            // All else about a resource needs its source, which is for the plan to fetch.
            "ValidateProviderConfig" | "ValidateResourceConfig" | "ValidateDataResourceConfig" => {
                Ok(Vec::new())
            }
            "GetResourceIdentitySchemas" | "GetFunctions" => Ok(Vec::new()),
            "ConfigureProvider" => unary(request, |request| self.configure(&request)),
            "UpgradeResourceState" => unary(request, life::upgrade),
            "ReadResource" => unary(request, |request| self.read(request)),
            "PlanResourceChange" => unary(request, |request| self.plan(request)),
            "ApplyResourceChange" => unary(request, |request| self.apply(request)),
            "ImportResourceState" => unary(request, life::import),
            "MoveResourceState" => unary(request, life::moved),
            "ReadDataSource" => unary(request, |request| self.template(request)),
            "StopProvider" => unary(request, |()| control.interrupt()),
            "/plugin.GRPCController/Shutdown" => unary(request, |()| control.shut_down()),
            _ => Err(Status::unimplemented(method)),
        }
    }
}

impl Provider {
    fn configure(&self, request: &Configuration) -> Verdict {
        let (given, unknowns) =
            Attributes::decode(request.config.as_ref()).unwrap_or_default().given(&schema::PROVIDER);
        *self.cluster.lock().unwrap_or_else(PoisonError::into_inner) = if unknowns.is_empty() {
            Cluster::Configured(Settings::new(&given).fields.into())
        } else {
            Cluster::Unknown
        };
        Verdict::default()
    }

    /// `None` while its settings are unknown.
    fn cluster(&self) -> Result<Option<Arc<Live>>, Diagnostic> {
        let mut cluster = self.cluster.lock().unwrap_or_else(PoisonError::into_inner);
        if let Cluster::Configured(settings) = &*cluster {
            *cluster = Cluster::Connected(crate::cluster::connect(settings)?);
        }
        Ok(if let Cluster::Connected(live) = &*cluster { Some(live.clone()) } else { None })
    }

    fn known_cluster(&self) -> Result<Arc<Live>, Diagnostics> {
        Ok(self.cluster()?.ok_or_else(|| {
            Diagnostic::error(Code::Kubeconfig, "the provider's settings are not known yet")
        })?)
    }
}

fn path(path: &Path) -> AttributePath {
    let step = |step: &Step| match step {
        Step::Key(key) => protocol::Step { attribute_name: Some(key.to_string()), ..Default::default() },
        Step::Index(index) => protocol::Step { element_key_int: Some(*index as i64), ..Default::default() },
    };
    let mut steps = Vec::from_iter(path.0.iter().map(step));
    // Terraform follows the steps as far as they lead. OpenTofu reads only the last two, as an attribute and one
    // of its elements. So those are said once more at the end, and each points as near as it can.
    if let [attribute, element, ..] = &steps[..] {
        let element = protocol::Step {
            attribute_name: None,
            element_key_string: element.attribute_name.clone(),
            ..element.clone()
        };
        steps.extend([attribute.clone(), element]);
    }
    AttributePath { steps }
}

/// The warnings that `settings` has heard of, and the errors of `result`.
fn diagnostics(settings: &Settings, result: Result<(), Diagnostics>) -> Vec<protocol::Diagnostic> {
    let messages = settings.messages(result.err().unwrap_or_default());
    let diagnostic = |message: crate::settings::Message| protocol::Diagnostic {
        severity: if message.is_error { 1 } else { 2 },
        detail: message.detail(str::to_owned),
        summary: message.summary,
        attribute: message.path.as_ref().map(path),
    };
    messages.into_iter().map(diagnostic).collect()
}

fn plain_diagnostics(result: Result<(), Diagnostics>) -> Vec<protocol::Diagnostic> {
    diagnostics(&Settings::new(&Node::default()), result)
}
