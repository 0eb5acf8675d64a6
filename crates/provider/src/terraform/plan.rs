//! Planning a `cuechart_release`.

use std::sync::Arc;

use cuechart_apply::{History, Progress};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Path, Severity};
use cuechart_engine::check::assume_real_apis;
use cuechart_engine::live::Live;
use cuechart_engine::release::{Forecast, Subject};
use rmpv::Value;

use super::objects::{Objects, Renderings};
use super::pins::Pin;
use super::protocol::{Plan, PlanRequest};
use super::value::{Attributes, is_unknown, unknown};
use super::{Provider, diagnostics, path, schema};
use crate::release::Loaded;
use crate::settings::Settings;

/// What says which release it is.
const IDENTITY: [&str; 2] = ["name", "namespace"];

/// What can be told of one value without knowing the others.
const CERTAIN: [Code; 9] = [
    Code::UnknownKey,
    Code::WrongShape,
    Code::WrongType,
    Code::InvalidChoice,
    Code::InvalidQuantity,
    Code::OutOfRange,
    Code::CueConflict,
    Code::CueNotAllowed,
    Code::UnknownField,
];

/// What an apply decides.
const OUTCOME: [&str; 6] = ["source_version", "source_digest", "revision", "status", "notes", "objects"];

impl Provider {
    pub(super) fn plan(&self, request: PlanRequest) -> Plan {
        let Some(config) = Attributes::decode(request.config.as_ref()) else {
            return Plan { planned: Attributes::encode(None), ..Plan::default() };
        };
        let mut planned = config.clone();
        planned.set("write_only_values", Value::Nil);
        if config.get("namespace").is_nil() {
            planned.set("namespace", "default");
        }
        let id = planned
            .text("namespace")
            .zip(planned.text("name"))
            .map(|(namespace, name)| format!("{namespace}/{name}"));
        planned.set("id", id.map_or_else(unknown, Value::from));
        OUTCOME.iter().for_each(|name| planned.set(name, unknown()));

        let prior = Attributes::decode(request.prior.as_ref());
        let moved = IDENTITY
            .iter()
            .filter(|name| prior.as_ref().is_some_and(|prior| prior.get(name) != planned.get(name)));
        let requires_replace: Vec<_> = moved.map(|name| path(&Path(vec![(*name).into()]))).collect();
        let prior = prior.filter(|_| requires_replace.is_empty());

        let (settings, unknowns) = self.settings(&config, prior.as_ref());
        // Terraform asks again for the release that takes this one's place.
        let result = if requires_replace.is_empty() {
            self.foresee(&settings, &unknowns, prior.as_ref(), &mut planned)
        } else {
            Ok(())
        };
        let diagnostics = diagnostics(&settings, result);
        Plan { planned: Attributes::encode(Some(&planned)), requires_replace, diagnostics }
    }

    /// The settings of a configuration, and what is unknown among them.
    pub(super) fn settings(&self, config: &Attributes, prior: Option<&Attributes>) -> (Settings, Vec<Path>) {
        fn keep(own: &mut Node, current: &Node) {
            match own.as_map_mut() {
                Some(map) => map
                    .iter_mut()
                    .for_each(|(key, inner)| current.get(key).into_iter().for_each(|old| keep(inner, old))),
                None => *own = current.clone(),
            }
        }
        let (mut given, unknowns) = config.given(&schema::resource());
        // An ephemeral value may be another in each run, and the version says when that is meant.
        let version = config.get("write_only_version");
        let current = prior
            .filter(|prior| !version.is_nil() && prior.get("write_only_version") == version)
            .and_then(|prior| {
                let history =
                    History::read(&self.cluster().ok()??.0, prior.text("namespace")?, prior.text("name")?)
                        .ok()?;
                Some(history.current()?.values())
            });
        if let Some((own, current)) =
            given.as_map_mut().and_then(|fields| fields.get_mut("write_only_values")).zip(current)
        {
            let mut layers = own.as_list().unwrap_or(std::slice::from_ref(own)).to_vec();
            layers
                .iter_mut()
                .filter(|layer| layer.as_map().is_some())
                .for_each(|layer| keep(layer, &current));
            *own = if own.as_list().is_some() { layers.into() } else { layers.remove(0) };
        }
        (Settings::new(&given), unknowns)
    }

    /// Fills in as much of the outcome as can be known.
    fn foresee(
        &self,
        settings: &Settings,
        unknowns: &[Path],
        prior: Option<&Attributes>,
        planned: &mut Attributes,
    ) -> Result<(), Diagnostics> {
        let is_among_values = |path: &Path| {
            path.0.first().is_some_and(|name| Path(vec![name.clone()]).to_string().ends_with("values"))
        };
        if !unknowns.iter().all(is_among_values) {
            return Ok(());
        }
        let pin = Pin::of(planned, prior);
        let loaded = match settings.load(&self.registry, pin.version().as_deref()) {
            // The version of an earlier plan may have been withdrawn.
            Err(_) if pin.version().is_some() => {
                settings.load(&self.registry, None).inspect(|_| pin.release())?
            }
            loaded => loaded?,
        };
        planned.set("source_version", loaded.version());
        planned.set("source_digest", loaded.digest());
        planned.set("status", "deployed");

        let may_be_absent = |error: &Diagnostic| {
            prior.is_none() && matches!(error.code, Code::Kubeconfig | Code::ClusterUnreachable)
        };
        let seen = match self.cluster() {
            Ok(Some(cluster)) if unknowns.is_empty() => {
                self.with_cluster(&loaded, &cluster, prior, planned).map(|()| true)
            }
            other => other.map(|_| false).map_err(Diagnostics::from),
        };
        match seen {
            Ok(true) => {}
            Ok(false) => check_offline(&loaded, unknowns)?,
            Err(errors) if errors.iter().all(may_be_absent) => {
                for mut warning in errors {
                    warning.severity = Severity::Warning;
                    settings.hear(Progress::Warning(
                        warning.with_help("the objects are known once the cluster exists"),
                    ));
                }
                check_offline(&loaded, unknowns)?;
            }
            Err(errors) => return Err(errors),
        }
        if loaded.is_published && is_unknown(planned.get("revision")) {
            pin.hold(&loaded.version());
        }
        Ok(())
    }

    fn with_cluster(
        &self,
        loaded: &Loaded<'_>,
        cluster: &Arc<Live>,
        prior: Option<&Attributes>,
        planned: &mut Attributes,
    ) -> Result<(), Diagnostics> {
        let (mut subject, options, settings) = (loaded.subject()?, loaded.options(), loaded.settings);
        cluster.0.rediscover();
        let Some(forecast) = subject.forecast(cluster, &options, &|progress| settings.hear(progress))? else {
            return Ok(());
        };
        if let Some(prior) =
            prior.filter(|_| !forecast.is_change() && !has_new_secrets(&forecast.history, settings))
        {
            let mut same = planned.clone();
            OUTCOME.iter().for_each(|name| same.set(name, prior.get(name).clone()));
            if same == *prior {
                *planned = same;
                return Ok(());
            }
        }
        // A release that is being replaced will be gone by then, and its generated values with it.
        if prior.is_none() && forecast.history.is_installed() {
            return Ok(());
        }
        let Some(again) = subject.again(&forecast, cluster, &options) else { return Ok(()) };
        let other = subject.with_other_secrets(&forecast, cluster, &options);
        let Forecast { history, bundle, .. } = &forecast;
        let renderings = Renderings {
            bundle,
            again: &again,
            with_other_secrets: other.as_ref(),
            current: history.current(),
        };
        planned.set(
            "objects",
            renderings
                .planned(&prior.map(|prior| Objects::decode(prior.get("objects"))).unwrap_or_default())?,
        );
        Ok(())
    }
}

/// Whether the release's record does not know one of the secrets to be one, so that reading it would show that.
pub(super) fn has_new_secrets(history: &History, settings: &Settings) -> bool {
    let own = history.current().filter(|record| !record.text(&["cuechart", "digest"]).is_empty());
    own.is_some_and(|record| {
        settings.sensitive.iter().any(|text| record.sensitive().all(|known| known != text))
    })
}

/// Reports the mistakes that no cluster and no unknown value could set right.
fn check_offline(loaded: &Loaded<'_>, unknowns: &[Path]) -> Result<(), Diagnostics> {
    let Subject::Source(mut request) = loaded.subject()? else { return Ok(()) };
    assume_real_apis(&mut request.options.render.capabilities);
    let mut found = request.run().check(&request.values).diagnostics;
    found.retain(|diagnostic| {
        let is_whole = |path: &Path| !unknowns.iter().any(|unknown| unknown.0.starts_with(&path.0));
        let is_of_known_value = loaded.settings.path_of(diagnostic).is_some_and(is_whole);
        let needs_no_cluster =
            unknowns.is_empty() && matches!(diagnostic.code, Code::ValuesSchema | Code::Policy);
        needs_no_cluster
            || (is_of_known_value
                && (CERTAIN.contains(&diagnostic.code) || diagnostic.code == Code::ValuesSchema))
    });
    if found.has_errors() {
        return Err(found);
    }
    found.into_iter().for_each(|warning| loaded.settings.hear(Progress::Warning(warning)));
    Ok(())
}

/// The objects of a release that has just been applied, with those fields hidden that are made from its secrets.
pub(super) fn as_now_planned(loaded: &Loaded<'_>, cluster: &Arc<Live>) -> Result<Value, Diagnostics> {
    let (mut subject, options) = (loaded.subject()?, loaded.options());
    // The apply has succeeded, and must be recorded even if this fails.
    let Ok(Some(forecast)) = subject.forecast(cluster, &options, &|_| {}) else { return Ok(unknown()) };
    let (bundle, other) = (&forecast.bundle, subject.with_other_secrets(&forecast, cluster, &options));
    Ok(Renderings { bundle, again: bundle, with_other_secrets: other.as_ref(), current: None }
        .planned(&Objects::default())?)
}
