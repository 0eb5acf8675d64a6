//! From a `helm_release` to a stack's release.

use std::path::Path;

use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node};

use super::value::Value;
use super::{Attribute, Context, Declared, providers, values};
use crate::names::{Unique, relative_path, slug};
use crate::settings::{Form, SETTINGS};
use crate::{Kind, Release};

const LONGEST_KEY: usize = 50;
/// The provider's default of `timeout`, which is a stack's too.
const DEFAULT_SECONDS: usize = 300;
/// The arguments that say where the chart is.
const SOURCE: [&str; 6] = ["name", "namespace", "chart", "repository", "devel", "set_wo_revision"];
/// What the provider computes, and what a stack does in any case.
const IRRELEVANT: [&str; 8] =
    ["id", "status", "manifest", "metadata", "resources", "keyring", "reset_values", "upgrade_install"];

pub(super) fn translate(
    context: &Context<'_>,
    declared: &[Declared],
    destination: &Path,
) -> Result<Vec<Release>, Diagnostics> {
    let mut unique = Unique::default();
    let keys: Vec<String> = declared.iter().map(|one| unique.take(&key(context, one), "-")).collect();
    let (mut releases, mut errors) = (Vec::new(), Diagnostics::default());
    for (one, key) in declared.iter().zip(&keys) {
        let needs = declared
            .iter()
            .zip(&keys)
            .filter(|(other, _)| one.needs.contains(&other.address))
            .map(|(_, key)| key.clone());
        let mut release =
            Release { key: key.clone(), needs: needs.collect(), span: one.span, ..Release::default() };
        let translator = Translator { context, declared: one, destination };
        match translator.fields(&mut release).and_then(|()| values::layers(context, one)) {
            Ok((values, integers)) => releases.push(Release { values, integers, ..release }),
            Err(error) => {
                errors.push(if error.labels.is_empty() { error.with_path(&one.address) } else { error })
            }
        }
    }
    providers::place(context, declared, &mut releases);
    if errors.is_empty() { Ok(releases) } else { Err(errors) }
}

impl Declared {
    /// An argument that is set to something.
    pub(super) fn get(&self, name: &str) -> Option<&Attribute> {
        self.attributes
            .iter()
            .find(|one| one.name == name && one.value != Value::Null && one.value.as_text() != Some(""))
    }
}

/// The resource's own name where that tells it apart, and otherwise the release's.
fn key(context: &Context<'_>, declared: &Declared) -> String {
    let is_known = |text: &&str| context.holes.borrow().within(text).is_empty();
    let name = declared.get("name").and_then(|name| name.value.as_text()).filter(is_known);
    let words: Vec<&str> = declared
        .address
        .split('.')
        .filter(|word| !["module", super::RESOURCE_TYPE, "this", "main", "default", "release"].contains(word))
        .collect();
    let is_plain = declared.key.is_none() && words.len() == 1 && !declared.address.starts_with("module.");
    let address = format!(
        "{} {}",
        words.join(" "),
        declared.key.as_deref().filter(is_known).filter(|key| *key != "0").unwrap_or("")
    );
    let key: String = slug(name.filter(|_| !is_plain).unwrap_or(&address), "-")
        .to_lowercase()
        .chars()
        .take(LONGEST_KEY)
        .collect();
    if key.is_empty() { "release".into() } else { key.trim_end_matches('-').into() }
}

struct Translator<'a> {
    context: &'a Context<'a>,
    declared: &'a Declared,
    destination: &'a Path,
}

impl Translator<'_> {
    fn text(&self, name: &str) -> Result<Option<String>, Diagnostic> {
        let text = |one: &Attribute| {
            self.expect(&one.value, Kind::Text);
            one.value
                .text()
                .map_err(|cause| Diagnostic::error(Code::InvalidHcl, format!("{name}: {cause}")).at(one.span))
        };
        self.declared.get(name).map(text).transpose()
    }

    /// Whether `value` is a hole. One of any kind learns what it must be.
    fn expect(&self, value: &Value, kind: Kind) -> bool {
        let Some(number) = self.context.whole_hole(value) else { return false };
        let hole = &mut self.context.holes.borrow_mut().0[number];
        hole.kind = if hole.kind == Kind::Any { kind } else { hole.kind };
        true
    }

    /// A path of the configuration's, as seen from the stack.
    fn path(&self, path: &str) -> String {
        let is_fixed = Path::new(path).is_absolute() || self.context.whole_hole(&path.into()).is_some();
        if is_fixed { path.into() } else { relative_path(self.destination, &self.context.root.join(path)) }
    }

    fn fields(&self, release: &mut Release) -> Result<(), Diagnostic> {
        let required = |name| {
            self.text(name)?.ok_or_else(|| {
                Diagnostic::error(Code::InvalidHcl, format!("a helm_release needs `{name}`"))
                    .at(self.declared.span)
            })
        };
        let fields = &mut release.fields;
        insert_all(
            fields,
            [
                ("name", Some(required("name")?)),
                ("namespace", self.text("namespace")?),
                ("enabled", self.declared.condition.clone()),
            ],
        );
        self.source(&required("chart")?, fields)?;
        for setting in &SETTINGS {
            if let Some(attribute) = self.declared.get(setting.terraform.0) {
                let value = self.setting(attribute, setting.terraform.1);
                let value = value.map_err(|cause| {
                    Diagnostic::error(Code::InvalidHcl, format!("{}: {cause}", attribute.name))
                        .at(attribute.span)
                })?;
                value.and_then(|value| fields.insert(setting.field, value));
            }
        }
        if !fields.contains_key("version")
            && self.declared.get("devel").is_some_and(|devel| devel.value.flag() == Ok(true))
        {
            fields.insert("version", ">0.0.0-0");
        }
        for attribute in self.declared.attributes.iter().filter(|one| is_left_out(one)) {
            let message =
                format!("{}: a stack has no counterpart of `{}`", self.declared.address, attribute.name);
            self.context.warn(Diagnostic::warning(Code::NoCounterpart, message).at(attribute.span));
            release.remarks.push(format!("Terraform's `{}` has no counterpart here.", attribute.name));
        }
        release.remarks.dedup();
        Ok(())
    }

    fn source(&self, chart: &str, fields: &mut Map) -> Result<(), Diagnostic> {
        let is_path = |text: &str| text.starts_with(['.', '/']) || self.context.root.join(text).exists();
        let (source, repository) = match self.text("repository")? {
            Some(registry) if registry.starts_with("oci://") => {
                (format!("{}/{chart}", registry.trim_end_matches('/')), None)
            }
            _ if chart.contains("://") => (chart.into(), None),
            Some(address)
                if address.contains("://") || self.context.whole_hole(&address.as_str().into()).is_some() =>
            {
                (chart.into(), Some(address))
            }
            Some(name) if !chart.contains('/') => (format!("{name}/{chart}"), None),
            _ => (chart.into(), None),
        };
        let is_local = repository.is_none() && !source.contains("://") && is_path(&source);
        let (source, repository) =
            (self.without_password(&source), repository.map(|address| self.without_password(&address)));
        insert_all(
            fields,
            [
                ("source", Some(if is_local { self.path(&source) } else { source })),
                ("repository", repository),
            ],
        );
        Ok(())
    }

    /// An address whose credentials, if it has any, are a secret.
    fn without_password(&self, address: &str) -> String {
        let parts = address
            .split_once("://")
            .and_then(|(scheme, rest)| Some((scheme, rest.split('/').next()?.rsplit_once('@')?.0, rest)));
        match parts {
            Some((scheme, user, rest)) if !self.context.is_secret(&user.into()) => {
                let secret = self
                    .context
                    .secret("", format!("The USER:PASSWORD in an address of {}", self.declared.address));
                format!("{scheme}://{secret}{}", &rest[user.len()..])
            }
            _ => address.into(),
        }
    }

    /// A setting in the stack's form; `None` if it has its default.
    fn setting(&self, attribute: &Attribute, form: Form) -> Result<Option<Node>, String> {
        let value = &attribute.value;
        if attribute.name == "repository_password" {
            return Ok(Some(
                values::secret(
                    self.context,
                    value,
                    format!("The repository_password of {}", self.declared.address),
                )
                .into(),
            ));
        }
        let kind = match form {
            Form::Text | Form::Path => Kind::Text,
            Form::Count | Form::Seconds => Kind::Number,
            Form::Flag(_) | Form::Negated => Kind::Bool,
        };
        Ok(match (form, self.expect(value, kind)) {
            (Form::Path, _) => Some(self.path(&value.text()?).into()),
            (Form::Seconds, true) => Some(format!("{}s", value.text()?).into()),
            (Form::Negated, true) => {
                let hole = crate::Hole {
                    kind,
                    note: format!(
                        "The opposite of {} at {}",
                        attribute.name,
                        self.context.place(attribute.span)
                    ),
                    ..Default::default()
                };
                Some(self.context.holes.borrow_mut().add(hole).into())
            }
            (Form::Text, _) | (_, true) => Some(value.text()?.trim().into()),
            (Form::Flag(default), _) => (value.flag()? != default).then(|| (!default).into()),
            (Form::Negated, _) => value.flag()?.then(|| false.into()),
            (Form::Count, _) => {
                Some(value.index()?).filter(|count| *count > 0).map(|count| Value::from(count).to_node())
            }
            (Form::Seconds, _) => {
                Some(value.index()?).filter(|seconds| *seconds != DEFAULT_SECONDS).map(|seconds| {
                    if seconds > 0 && seconds % 60 == 0 {
                        format!("{}m", seconds / 60)
                    } else {
                        format!("{seconds}s")
                    }
                    .into()
                })
            }
        })
    }
}

fn insert_all<const N: usize>(fields: &mut Map, entries: [(&str, Option<String>); N]) {
    entries
        .into_iter()
        .filter_map(|(name, text)| Some((name, text?)))
        .for_each(|(name, text)| _ = fields.insert(name, text));
}

/// Whether an argument asks for something that a stack does not do.
fn is_left_out(attribute: &Attribute) -> bool {
    let name = attribute.name.as_str();
    let is_mapped =
        SETTINGS.iter().any(|setting| setting.terraform.0 == name) || values::ARGUMENTS.contains(&name);
    let is_default = match &attribute.value {
        Value::List(items) => items.is_empty(),
        value => {
            *value == Value::Null
                || value.as_text() == Some("")
                || value.flag() == Ok(name == "render_subchart_notes")
        }
    };
    !is_mapped && !is_default && !SOURCE.contains(&name) && !IRRELEVANT.contains(&name)
}
