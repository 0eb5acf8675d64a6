//! A release's settings under each tool's names.

use cuechart_data::{Code, Diagnostic, Node};

use crate::Release;

/// How a tool's value relates to the stack's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Text,
    Path,
    Count,
    /// A boolean, with the stack's default.
    Flag(bool),
    /// A boolean that says the opposite of the stack's, whose default is true.
    Negated,
    /// A duration, which the tool has in seconds.
    Seconds,
}

pub(crate) struct Setting {
    pub field: &'static str,
    pub terraform: (&'static str, Form),
    /// A dot leads into `repositoryOpts`.
    pub pulumi: Option<(&'static str, Form)>,
}

const fn same(field: &'static str, terraform: &'static str, pulumi: &'static str, form: Form) -> Setting {
    Setting { field, terraform: (terraform, form), pulumi: Some((pulumi, form)) }
}

pub(crate) const SETTINGS: [Setting; 17] = [
    same("version", "version", "version", Form::Text),
    same("username", "repository_username", "repositoryOpts.username", Form::Text),
    same("password", "repository_password", "repositoryOpts.password", Form::Text),
    same("caFile", "repository_ca_file", "repositoryOpts.caFile", Form::Path),
    same("certFile", "repository_cert_file", "repositoryOpts.certFile", Form::Path),
    same("keyFile", "repository_key_file", "repositoryOpts.keyFile", Form::Path),
    same("createNamespace", "create_namespace", "createNamespace", Form::Flag(false)),
    Setting {
        field: "wait",
        terraform: ("wait", Form::Flag(true)),
        pulumi: Some(("skipAwait", Form::Negated)),
    },
    same("waitForJobs", "wait_for_jobs", "waitForJobs", Form::Flag(false)),
    same("timeout", "timeout", "timeout", Form::Seconds),
    same("rollbackOnFailure", "atomic", "atomic", Form::Flag(false)),
    same("noHooks", "disable_webhooks", "disableWebhooks", Form::Flag(false)),
    same("skipCrds", "skip_crds", "skipCrds", Form::Flag(false)),
    Setting { field: "takeOwnership", terraform: ("take_ownership", Form::Flag(false)), pulumi: None },
    same("validate", "disable_openapi_validation", "disableOpenapiValidation", Form::Negated),
    same("historyMax", "max_history", "maxHistory", Form::Count),
    same("description", "description", "description", Form::Text),
];

/// The fields that the writers handle by themselves, or that evaluating the stack has used up.
const HANDLED: [&str; 7] =
    ["name", "namespace", "source", "repository", "enabled", "labels", "optionalValuesFiles"];

impl Release {
    /// Its settings as `tool` has them. Each that the tool lacks gives a warning.
    pub(crate) fn settings_for(
        &self,
        tool: &str,
        spelling: impl Fn(&Setting) -> Option<(&'static str, Form)>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Vec<(&'static str, Node)> {
        let is_known = |field: &str| {
            HANDLED.contains(&field)
                || SETTINGS.iter().any(|setting| setting.field == field && spelling(setting).is_some())
        };
        for entry in self
            .fields
            .entries()
            .iter()
            .filter(|entry| !is_known(&entry.key) && entry.node.as_bool() != Some(false))
        {
            let message =
                format!("{tool} has no counterpart of `{}`, so {} goes without it", entry.key, self.key);
            warnings.push(Diagnostic::warning(Code::NoCounterpart, message).at(entry.key_span.or(self.span)));
        }
        let translate = |setting: &Setting| {
            let ((name, form), value) = (spelling(setting)?, self.fields.get(setting.field)?);
            match form {
                Form::Flag(default) => (value.as_bool()? != default).then(|| (name, value.clone())),
                Form::Negated => (!value.as_bool()?).then(|| (name, true.into())),
                Form::Seconds => {
                    Some((name, value.as_str()?.parse::<jiff::SignedDuration>().ok()?.as_secs().into()))
                }
                _ => Some((name, value.clone())),
            }
        };
        SETTINGS.iter().filter_map(translate).collect()
    }

    /// Its chart and its repository's address, as both providers take them. A version in an OCI reference's
    /// tag stays there, since both pass the reference on to Helm.
    pub(crate) fn chart(&self) -> (String, Option<&str>) {
        let source = self.text("source").unwrap_or("");
        match self.text("repository") {
            Some(repository) if repository.starts_with("oci://") || !repository.contains("://") => {
                (format!("{}/{source}", repository.trim_end_matches('/')), None)
            }
            repository => (source.into(), repository),
        }
    }
}
