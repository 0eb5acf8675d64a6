//! Places where YAML or `--set` makes something else of what the user typed.

use cuechart_data::yaml::Remark;
use cuechart_data::{Code, Diagnostic, Node, Path, Severity, Span, Step, Value, go};
use cuechart_helm::{Rendered, UserValues};

use super::setting::Setting;
use super::{Run, may_be_secret};

pub(super) fn find(run: &Run<'_>, values: &UserValues, rendered: Option<&Rendered>) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> =
        values.remarks.iter().filter_map(|remark| repeated_key(remark, run.checks.is_strict)).collect();
    let settings = Setting::all(&values.root, &Path::default());
    let typed = |span: Span| Some(run.sources.get(span.file)?.text.get(span.range())?.to_owned());
    let defaults =
        std::cell::LazyCell::new(|| run.source.merged_values(&UserValues::default()).unwrap_or_default());
    for setting in &settings {
        if run.sources.get(setting.key_span.file).is_some_and(|file| file.name.starts_with("--set")) {
            found.extend(dotted_key(setting, &settings));
            continue;
        }
        if let (Some(Step::Key(key)), Some(text)) = (setting.path.0.last(), typed(setting.key_span))
            && matches!(key.as_str(), "true" | "false")
            && !text.contains(key.as_str())
        {
            found.push(
                trap(format!("YAML reads the key `{text}` as `{key}`"), &text, setting.key_span)
                    .with_path(&setting.path),
            );
        }
        if matches!(setting.node.value, Value::Bool(_) | Value::Int(_) | Value::Float(_))
            && let Some(text) = typed(setting.node.span)
            && let Some(message) =
                changed_scalar(setting, &text, &|| defaults.at(&setting.path.0).cloned(), rendered)
        {
            let warning = match may_be_secret(&setting.path.to_string()) {
                true => Diagnostic::warning(Code::YamlTrap, "YAML changes this value")
                    .at(setting.node.span)
                    .with_help("put it in quotes"),
                false => trap(message, &text, setting.node.span),
            };
            found.push(warning.with_path(&setting.path));
        }
    }
    found
}

fn trap(message: String, typed: &str, span: Span) -> Diagnostic {
    Diagnostic::warning(Code::YamlTrap, message)
        .at(span)
        .with_help(format!("to keep it as typed, write \"{typed}\""))
}

fn repeated_key(remark: &Remark, is_strict: bool) -> Option<Diagnostic> {
    let Remark::RepeatedKey { key, first, second } = remark else { return None };
    let mut found =
        Diagnostic::warning(Code::RepeatedKey, format!("`{key}` is given twice, and the first is lost"));
    if is_strict {
        found.severity = Severity::Error;
    }
    Some(found.at(*second).with_label(*first, "first given here").with_help("join the two"))
}

fn changed_scalar(
    setting: &Setting,
    typed: &str,
    default: &dyn Fn() -> Option<Node>,
    rendered: Option<&Rendered>,
) -> Option<String> {
    let is_mode =
        matches!(setting.path.0.last(), Some(Step::Key(key)) if key.to_lowercase().ends_with("mode"));
    let has_leading_zero =
        typed.len() > 1 && typed.starts_with('0') && typed.bytes().all(|byte| byte.is_ascii_digit());
    match setting.node.value {
        Value::Bool(value) if !typed.eq_ignore_ascii_case(&value.to_string()) => default()
            .is_none_or(|default| default.as_bool().is_none())
            .then(|| format!("YAML reads `{typed}` as the boolean {value}")),
        Value::Int(value) if has_leading_zero && !is_mode => {
            Some(format!("YAML reads `{typed}` as the number {value}"))
        }
        Value::Float(value) if has_leading_zero || (typed.contains('.') && typed.ends_with('0')) => default()
            .is_none_or(|default| default.as_f64().is_none())
            .then(|| format!("YAML reads `{typed}` as the number {value}")),
        _ => {
            let printed = go::format_float(setting.node.as_f64()?);
            let is_printed = |rendered: &Rendered| {
                rendered.documents.iter().any(|document| document.text.contains(&printed))
            };
            (printed.contains('e') && printed != typed && rendered.is_some_and(is_printed))
                .then(|| format!("a template prints `{typed}` as {printed}"))
        }
    }
}

/// `--set a.annotations.kubernetes.io/x=y` makes a map `kubernetes` that holds the key `io/x`.
fn dotted_key(setting: &Setting, settings: &[Setting]) -> Option<Diagnostic> {
    fn key(step: &Step) -> Option<&str> {
        if let Step::Key(key) = step { Some(key) } else { None }
    }
    let steps = &setting.path.0;
    key(steps.last()?)
        .filter(|last| last.split_once('/').is_some_and(|(prefix, _)| !prefix.contains('.')))?;
    let holds_strings = |step: &Step| {
        key(step).is_some_and(|key| {
            ["annotations", "labels", "selector"].iter().any(|end| key.to_lowercase().ends_with(end))
        })
    };
    let start =
        steps.iter().rposition(holds_strings).map(|at| at + 1).filter(|start| start + 1 < steps.len())?;
    let meant = steps[start..].iter().map(key).collect::<Option<Vec<_>>>()?.join(".");
    let (holder, first) =
        (Path(steps[..start].to_vec()), settings.iter().find(|other| other.path.0 == steps[..=start])?);
    let escaped = meant.replace('.', "\\.");
    let found = Diagnostic::error(
        Code::DottedKey,
        format!("the dots in `{meant}` make nested maps where a string belongs"),
    );
    let help = format!("write '{holder}.{escaped}=...' or '{holder}[\"{meant}\"]=...'");
    Some(found.with_path(&holder).at(first.key_span).with_help(help))
}
