//! Applying, reading, importing and moving a `cuechart_release`.

use cuechart_apply::{Allowed, History, Options};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, json};

use super::objects::Objects;
use super::pins::Pin;
use super::plan::{as_now_planned, has_new_secrets};
use super::protocol::{
    Applied, ApplyRequest, DynamicValue, ImportRequest, Imported, ImportedResource, MoveRequest, ReadRequest,
    State, UpgradeRequest,
};
use super::value::Attributes;
use super::{Provider, diagnostics, plain_diagnostics, schema};
use crate::settings::Settings;

impl Provider {
    /// After a failure the state is what it was, so the next plan has the same change, and its apply finishes the work.
    pub(super) fn apply(&self, request: ApplyRequest) -> Applied {
        let [prior, planned, config] =
            [request.prior, request.planned, request.config].map(|value| Attributes::decode(value.as_ref()));
        let (settings, result) = match planned.zip(config) {
            Some((planned, config)) => {
                let (settings, _) = self.settings(&config, prior.as_ref());
                let result = self.install(&settings, prior.as_ref(), planned).map(Some);
                (settings, result)
            }
            None => {
                let settings = Settings::new(&prior.clone().unwrap_or_default().given(&schema::resource()).0);
                let result =
                    self.known_cluster().and_then(|cluster| settings.uninstall(&cluster)).map(|()| None);
                (settings, result)
            }
        };
        let state = Attributes::encode(result.as_ref().unwrap_or(&prior).as_ref());
        Applied { state, diagnostics: diagnostics(&settings, result.map(drop)) }
    }

    fn install(
        &self,
        settings: &Settings,
        prior: Option<&Attributes>,
        mut state: Attributes,
    ) -> Result<Attributes, Diagnostics> {
        let (cluster, loaded) =
            (self.known_cluster()?, settings.load(&self.registry, state.text("source_version"))?);
        let (release, options) = (&loaded.release, loaded.options());
        if state.text("source_digest").is_some_and(|planned| planned != loaded.digest()) {
            let error =
                Diagnostic::error(Code::WrongDigest, "the source has changed since the plan was made");
            return Err(release.blame("source", error));
        }
        let read = || History::read(&cluster.0, &release.namespace, &release.name);
        let allowed =
            if prior.is_some() || options.take_ownership { Allowed::Either } else { Allowed::Install };
        let options = Options { allowed, force_revision: has_new_secrets(&read()?, settings), ..options };
        let outcome = loaded.apply(&cluster, &options).map_err(|errors| {
            let advice =
                format!("import it as {}/{}, or set take_ownership", release.namespace, release.name);
            Diagnostics(
                errors
                    .into_iter()
                    .map(|one| if one.code == Code::ReleaseExists { one.with_help(&advice) } else { one })
                    .collect(),
            )
        })?;
        Pin::of(&state, prior).release();
        let mut known = Objects::decode(state.get("objects"));
        known.add_missing(&Objects::decode(prior.unwrap_or(&state).get("objects")));
        let mut objects = Objects::live(read()?.record(None)?, &[], &known)?;
        if !settings.sensitive.is_empty() {
            // What the plan left unknown may be made from the secrets.
            objects = Objects::decode(&objects.complete(&as_now_planned(&loaded, &cluster)?));
        }
        state.set("objects", objects.complete(state.get("objects")));
        state.set("source_version", loaded.version());
        state.set("source_digest", loaded.digest());
        state.set("revision", outcome.revision);
        state.set("status", "deployed");
        state.set("notes", outcome.notes);
        Ok(state)
    }

    pub(super) fn read(&self, request: ReadRequest) -> State {
        let read = Attributes::decode(request.state.as_ref()).map_or(Ok(None), |state| self.refreshed(state));
        let state = read.as_ref().map_or(request.state, |state| Attributes::encode(state.as_ref()));
        State { state, diagnostics: plain_diagnostics(read.map(drop)) }
    }

    /// `None` if the release is gone.
    fn refreshed(&self, mut state: Attributes) -> Result<Option<Attributes>, Diagnostics> {
        let Some(cluster) = self.cluster()? else { return Ok(Some(state)) };
        let [namespace, name] = ["namespace", "name"].map(|name| state.text(name).unwrap_or(""));
        let history = History::read(&cluster.0, namespace, name)?;
        let Some((last, current)) = history.records.last().zip(history.current()) else { return Ok(None) };
        let drift = cuechart_apply::drift(&cluster.0, &history)?;
        state
            .set("objects", Objects::live(current, &drift, &Objects::decode(state.get("objects")))?.encode());
        state.set("source_version", current.text(&["chart", "metadata", "version"]));
        state.set("revision", last.revision());
        state.set("status", last.status());
        Ok(Some(state))
    }
}

/// The state of a release of which only its place is known. Its values are not taken over, since nothing says
/// which of them are secrets.
fn bare_state(namespace: &str, name: &str) -> Option<DynamicValue> {
    let mut state = Attributes::empty(&schema::resource());
    for (attribute, text) in
        [("namespace", namespace), ("name", name), ("id", &format!("{namespace}/{name}"))]
    {
        state.set(attribute, text);
    }
    Attributes::encode(Some(&state))
}

fn refusal(message: String) -> Vec<super::protocol::Diagnostic> {
    plain_diagnostics(Err(Diagnostic::error(Code::InvalidState, message).into()))
}

pub(super) fn import(ImportRequest { id }: ImportRequest) -> Imported {
    match id.split_once('/').filter(|(namespace, name)| {
        !namespace.is_empty() && cuechart_engine::release::check_name(name).is_ok()
    }) {
        Some((namespace, name)) => {
            let resource =
                ImportedResource { type_name: schema::RESOURCE.into(), state: bare_state(namespace, name) };
            Imported { resources: vec![resource], diagnostics: Vec::new() }
        }
        None => {
            Imported { resources: Vec::new(), diagnostics: refusal(format!("{id:?} is not NAMESPACE/NAME")) }
        }
    }
}

pub(super) fn moved(request: MoveRequest) -> State {
    let text = String::from_utf8_lossy(&request.state.unwrap_or_default().json).into_owned();
    let old: Node = json::parse_trusted(&text).unwrap_or_default();
    match old.str_in(&["name"]).filter(|_| request.source_type == "helm_release") {
        Some(name) => State {
            state: bare_state(old.str_in(&["namespace"]).unwrap_or("default"), name),
            diagnostics: Vec::new(),
        },
        None => State {
            state: None,
            diagnostics: refusal(format!(
                "only a helm_release can be moved here, and not a {}",
                request.source_type
            )),
        },
    }
}

/// There is one version of the state so far, and Terraform reads its own JSON.
pub(super) fn upgrade(request: UpgradeRequest) -> State {
    match request.version {
        0 => State {
            state: request.state.map(|state| DynamicValue { msgpack: Vec::new(), json: state.json }),
            diagnostics: Vec::new(),
        },
        version => State {
            state: None,
            diagnostics: refusal(format!("the state has version {version}, from a newer provider")),
        },
    }
}
