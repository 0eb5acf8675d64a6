//! Loading each source once, for all the releases and all the threads of a run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cuechart_data::{Diagnostic, Diagnostics, Span};
use cuechart_helm::Chart;
use cuechart_registry::{Client, Settings, Wanted};

use super::{Repository, unresolved};
use crate::Source;
use crate::distribution::{Address, Found};

/// Where a release's source is.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub address: Address,
    /// Its canonical path, if it is on this machine.
    pub folder: Option<PathBuf>,
    pub is_plain_http: bool,
    /// In place of the run's.
    pub settings: Option<Settings>,
}

impl Origin {
    pub(super) fn local(repository: &Repository, folder: PathBuf) -> Origin {
        let address = Address { source: repository.shown(&folder), ..Address::default() };
        Origin { address, folder: Some(folder), ..Origin::default() }
    }

    /// The chart `name` at the address `place`, or `place` itself without a name. Mirrors are applied.
    pub(super) fn published(
        repository: &Repository,
        place: &str,
        name: Option<&str>,
        version: &str,
        span: Span,
    ) -> Result<Origin, Diagnostic> {
        if [place, name.unwrap_or(""), version].iter().any(|text| text.contains("${")) {
            return Err(unresolved("the source depends on a variable", span));
        }
        let mirrored = repository.mapping.mirrored(place.trim_end_matches('/'));
        let place = mirrored.as_deref().unwrap_or(place.trim_end_matches('/'));
        if mirrored.is_some() && !place.contains("://") {
            let path = repository.root.join(place).join(name.unwrap_or(""));
            let absent =
                |_| unresolved(format!("the mirror has no {}", repository.shown(&path).display()), span);
            return Ok(Origin::local(repository, path.canonicalize().map_err(absent)?));
        }
        let address = Address {
            source: name.unwrap_or(place).into(),
            repository: name.map(|_| place.to_owned()),
            version: Wanted::parse(version).map_err(|error| error.at(span))?,
            ..Address::default()
        };
        Ok(Origin { address, ..Origin::default() })
    }

    /// Tells it from other sources.
    pub fn key(&self) -> String {
        let Address { source, repository, version, pin, .. } = &self.address;
        format!("{:?} {repository:?} {version} {pin:?}", self.folder.as_ref().unwrap_or(source))
    }
}

/// A package cannot pass between threads, so each use opens it anew.
enum Loaded {
    Chart(Arc<Chart>),
    Package(Box<Found>),
}

type Slot = Arc<OnceLock<Result<Loaded, Diagnostics>>>;

#[derive(Default)]
pub(crate) struct Loader(Mutex<HashMap<String, Slot>>);

impl Loader {
    pub fn load(
        &self,
        origin: &Origin,
        shared: &Client,
        repository: &Repository,
    ) -> Result<Source, Diagnostics> {
        let slot =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(origin.key()).or_default().clone();
        let mut first = None;
        let loaded = slot.get_or_init(|| {
            let client = shared.with(|settings| {
                *settings = origin.settings.clone().unwrap_or_else(|| settings.clone());
                settings.plain_http |= origin.is_plain_http;
            });
            let found = origin.address.find(&client)?;
            Ok(match first.insert(found.source(&client, &repository.sources)?) {
                Source::Chart(chart) => Loaded::Chart(chart.clone()),
                Source::Package(_) => Loaded::Package(Box::new(found)),
            })
        });
        match (first, loaded.as_ref().map_err(Clone::clone)?) {
            (Some(source), _) => Ok(source),
            (None, Loaded::Chart(chart)) => Ok(Source::Chart(chart.clone())),
            (None, Loaded::Package(found)) => found.source(shared, &repository.sources),
        }
    }
}
