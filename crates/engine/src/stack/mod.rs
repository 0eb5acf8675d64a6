//! Stacks: the releases of a whole environment in one CUE file, and the order among them.

mod clusters;
mod deploy;
mod inputs;
mod integers;
mod load;
mod lock;
mod misplaced;
mod order;
mod ownership;
mod plan;
mod rehearse;
mod render;
mod walk;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use cuechart_bundle::Object;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap, Span};
use cuechart_helm::UserValues;
use cuechart_registry::{Client, Credentials, PublicKey, Wanted};

use crate::check::{Checks, Patch, Policy, read_crds};
use crate::distribution::{Address, plain};
pub use clusters::Clusters;
pub use deploy::{Change, Changes, Deployment, Handled, Pruning, Summary};
pub use inputs::{Missing, Supplier, read_secret};
pub use load::Choices;
pub use lock::Lock;
pub use ownership::{Installed, Standing};
pub use plan::{Planned, Planner};
pub(crate) use render::served_apis;
pub use render::{Again, Assumed, Checked, Fetched};
pub use walk::{Direction, Status};

/// An evaluated stack, for one environment.
#[derive(Clone, Debug)]
pub struct Stack {
    /// Its name, by which it knows its releases in a cluster.
    pub name: String,
    /// The environment; may be empty.
    pub environment: String,
    /// The file or the folder that it was read from.
    pub path: PathBuf,
    /// The enabled releases. Each comes after those that it needs.
    pub releases: Vec<Release>,
    /// Those that are switched off.
    pub disabled: Vec<Release>,
    /// The kubeconfig's context for the releases that name none themselves.
    pub context: Option<String>,
}

/// One release of a stack.
#[derive(Clone, Debug)]
pub struct Release {
    /// Its label in `releases`, by which `needs` names it.
    pub key: String,
    /// Its name in the cluster.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// The keys of the enabled releases that must be there first.
    pub needs: Vec<String>,
    /// Its values, layered.
    pub values: UserValues,
    /// Its other fields, as they were written.
    pub fields: Node,
    /// The folder that its paths start from.
    pub folder: PathBuf,
    /// Where its key is written.
    pub span: Span,
}

impl Release {
    /// A field that holds text, if it is given and not empty.
    pub fn text(&self, field: &str) -> Option<&str> {
        self.fields.str_in(&[field]).filter(|text| !text.is_empty())
    }

    /// A field that holds a boolean, if it is given.
    pub fn flag(&self, field: &str) -> Option<bool> {
        self.fields.get(field)?.as_bool()
    }

    /// The kubeconfig's context of its cluster, if the stack names one.
    pub fn context(&self) -> Option<&str> {
        self.text("kubeContext")
    }

    /// Whether it has all that a `selector` such as `tier=web,name!=old` asks for. Its name and namespace count as labels.
    pub fn is_selected(&self, selector: &str) -> Result<bool, Diagnostic> {
        selector.split(',').try_fold(true, |so_far, term| {
            let invalid =
                || Diagnostic::error(Code::Usage, format!("{term:?} is neither LABEL=TEXT nor LABEL!=TEXT"));
            let (key, text) = term.split_once('=').ok_or_else(invalid)?;
            let (key, is_wanted) = key.strip_suffix('!').map_or((key, true), |key| (key, false));
            let own = match key.trim() {
                "name" => Some(self.name.as_str()),
                "namespace" => Some(self.namespace.as_str()),
                key => self.fields.str_in(&["labels", key]),
            };
            Ok(so_far && (own == Some(text.trim())) == is_wanted)
        })
    }

    /// Its own patches, policies, CRDs and ignored codes.
    pub fn checks(&self, sources: &SourceMap) -> Result<Checks, Diagnostics> {
        let texts = |field: &str| {
            self.fields
                .get(field)
                .and_then(|list| list.as_list())
                .unwrap_or_default()
                .iter()
                .filter_map(|one| one.as_str())
        };
        let paths = |field: &str| texts(field).map(|name| self.folder.join(name)).collect::<Vec<_>>();
        let crds = read_crds(&paths("crds"), sources).map_err(|error| self.blame("crds", error))?;
        let mut checks = Checks {
            crds,
            silenced: texts("ignore").map(|code| code.to_owned().into()).collect(),
            ..Checks::default()
        };
        for path in paths("patches") {
            checks
                .patches
                .extend(Patch::read(&*sources.read(&path).map_err(|error| self.blame("patches", error))?)?);
        }
        for path in paths("policies") {
            checks.policies.push(Policy::new(
                sources.read(&path).map_err(|error| self.blame("policies", error))?,
                sources,
            )?);
        }
        Ok(checks)
    }

    /// Whether it counts as installed only once its objects are ready.
    pub fn waits(&self) -> bool {
        self.flag("wait").unwrap_or(true)
    }

    /// How long each hook, and the wait, may take, if it says so.
    pub fn timeout(&self) -> Option<Duration> {
        self.text("timeout")?.parse::<jiff::SignedDuration>().ok()?.try_into().ok()
    }

    /// Makes errors that have no position of their own point to one of its fields.
    pub fn blame(&self, field: &str, errors: impl Into<Diagnostics>) -> Diagnostics {
        let span = self.fields.get(field).map_or(self.span, |node| node.span.or(self.span));
        Diagnostics(
            errors
                .into()
                .into_iter()
                .map(|error| if error.labels.is_empty() { error.at(span) } else { error })
                .collect(),
        )
    }

    fn path(&self, field: &str) -> Option<PathBuf> {
        self.text(field).map(|path| self.folder.join(path))
    }

    /// Where its source is. Its own key outranks `key`.
    pub fn address(&self, key: Option<&PublicKey>) -> Result<Address, Diagnostics> {
        let own_key = self.path("verify").map(|path| PublicKey::read(&path)).transpose();
        Ok(Address {
            source: self.text("source").unwrap_or("").into(),
            base: self.folder.clone(),
            repository: self.text("repository").map(String::from),
            version: Wanted::parse(self.text("version").unwrap_or(""))
                .map_err(|error| self.blame("version", error))?,
            pin: None,
            key: own_key.map_err(|error| self.blame("verify", error))?.or(key.cloned()),
        })
    }

    /// A client with its own credentials and certificates over those of `shared`.
    pub fn client(&self, shared: &Client) -> Client {
        shared.with(|settings| {
            let password = self.text("password").unwrap_or("").into();
            settings.credentials =
                self.text("username").map(|name| Credentials { username: name.into(), password });
            settings.plain_http = self.flag("plainHttp").unwrap_or(settings.plain_http);
            let tls = &mut settings.tls;
            for (field, file) in [
                ("caFile", &mut tls.ca_file),
                ("certFile", &mut tls.cert_file),
                ("keyFile", &mut tls.key_file),
            ] {
                *file = self.path(field).or(file.take());
            }
        })
    }
}

impl Stack {
    /// How to apply one of its releases: the release's own settings, over `base`.
    pub fn options(&self, release: &Release, base: &cuechart_apply::Options) -> cuechart_apply::Options {
        let is_on = |field, base: bool| base || release.flag(field) == Some(true);
        let history_max = release.fields.get("historyMax").and_then(|count| count.as_i64()?.try_into().ok());
        cuechart_apply::Options {
            create_namespace: is_on("createNamespace", base.create_namespace),
            wait: base.wait || release.waits(),
            wait_for_jobs: is_on("waitForJobs", base.wait_for_jobs),
            timeout: release.timeout().unwrap_or(base.timeout),
            rollback_on_failure: is_on("rollbackOnFailure", base.rollback_on_failure),
            no_hooks: is_on("noHooks", base.no_hooks),
            skip_crds: is_on("skipCrds", base.skip_crds),
            take_ownership: is_on("takeOwnership", base.take_ownership),
            history_max: history_max.unwrap_or(base.history_max),
            description: release.text("description").map(String::from).or(base.description.clone()),
            labels: base.labels.clone().into_iter().chain(self.labels(release)).collect(),
            ..base.clone()
        }
    }

    /// The namespaces of the releases that have `createNamespace`, for tools that take plain objects.
    pub fn created_namespaces(&self) -> Vec<Object> {
        let creating = self.releases.iter().filter(|release| release.flag("createNamespace") == Some(true));
        BTreeSet::from_iter(creating.map(|release| release.namespace.as_str()))
            .into_iter()
            .map(plain::namespace)
            .collect()
    }

    /// The keys of the releases that one of the `selectors` selects, of which there must be some.
    pub fn selected(&self, selectors: &[String]) -> Result<Vec<String>, Diagnostic> {
        let mut keys = Vec::new();
        for (release, selector) in
            self.releases.iter().flat_map(|release| selectors.iter().map(move |one| (release, one)))
        {
            keys.extend(release.is_selected(selector)?.then(|| release.key.clone()));
        }
        if keys.is_empty() && !selectors.is_empty() {
            return Err(Diagnostic::error(
                Code::NoSuchRelease,
                format!("no release has {}", selectors.join(" or ")),
            ));
        }
        Ok(keys)
    }

    /// Drops all releases but those with these `keys`.
    pub fn keep_only(&mut self, keys: &[String]) {
        self.releases.retain(|release| keys.contains(&release.key));
    }

    /// Refuses a stack that spans clusters, for output that goes to one.
    pub fn check_one_cluster(&self) -> Result<(), Diagnostic> {
        let Some([a, b]) = self.releases.array_windows().find(|[a, b]| a.context() != b.context()) else {
            return Ok(());
        };
        let error = Diagnostic::error(
            Code::InvalidStack,
            format!("{} and {} are for different clusters, and this output is for one", a.key, b.key),
        );
        Err(error
            .at(b.span)
            .with_help("choose the releases of one cluster, with --selector and --skip-needs"))
    }

    /// The same stack with only the releases `keys`, and all that must be handled before them.
    pub fn narrowed(&self, keys: &[String], direction: Direction) -> Result<Stack, Diagnostic> {
        let mut chosen = Vec::new();
        for key in keys {
            let position = self.releases.iter().position(|release| release.key == *key);
            let position = position.ok_or_else(|| order::no_such_release(key, &self.releases))?;
            chosen.extend(self.before(position, direction).into_iter().chain([position]));
        }
        let kept = self
            .releases
            .iter()
            .enumerate()
            .filter(|(position, _)| keys.is_empty() || chosen.contains(position));
        Ok(Stack { releases: kept.map(|(_, release)| release.clone()).collect(), ..self.clone() })
    }
}
