//! One release of a stack: its settings, and what they come to.

use std::path::PathBuf;
use std::time::Duration;

use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap, Span};
use cuechart_helm::UserValues;
use cuechart_registry::{Client, Credentials, PublicKey, Wanted};

use crate::Source;
use crate::check::{Checks, Patch, Policy, read_crds};
use crate::distribution::Address;
use crate::release::{Request, Reuse};
use crate::source::Options;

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

    pub(super) fn path(&self, field: &str) -> Option<PathBuf> {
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
            may_be_manifests: true,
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

    /// How to apply it: its own settings, over `base`.
    pub fn options(&self, base: &cuechart_apply::Options) -> cuechart_apply::Options {
        let is_on = |field, base: bool| base || self.flag(field) == Some(true);
        let history_max = self.fields.get("historyMax").and_then(|count| count.as_i64()?.try_into().ok());
        cuechart_apply::Options {
            create_namespace: is_on("createNamespace", base.create_namespace),
            wait: base.wait || self.waits(),
            wait_for_jobs: is_on("waitForJobs", base.wait_for_jobs),
            timeout: self.timeout().unwrap_or(base.timeout),
            rollback_on_failure: is_on("rollbackOnFailure", base.rollback_on_failure),
            no_hooks: is_on("noHooks", base.no_hooks),
            skip_crds: is_on("skipCrds", base.skip_crds),
            take_ownership: is_on("takeOwnership", base.take_ownership),
            history_max: history_max.unwrap_or(base.history_max),
            description: self.text("description").map(String::from).or(base.description.clone()),
            ..base.clone()
        }
    }

    /// What it should be, with `source` as its source. Its own values are all that it has.
    pub fn request<'a>(
        &self,
        source: &'a Source,
        sources: &'a SourceMap,
    ) -> Result<Request<'a>, Diagnostics> {
        let mut options = Options { validate: self.flag("validate").unwrap_or(true), ..Options::default() };
        options.render.release.name = self.name.as_str().into();
        options.render.release.namespace = self.namespace.as_str().into();
        let (values, checks) = (self.values.clone(), self.checks(sources)?);
        Ok(Request { source, values, options, checks, reuse: Reuse::Nothing, sources })
    }
}
