//! A diff as text.

use std::fmt;

use cuechart_bundle::HIDDEN;
use cuechart_data::{Node, json, yaml};

use super::{Action, Diff, ObjectChange, is_crd};
use crate::compare::FieldChange;

/// How much of a diff is shown.
#[derive(Clone, Copy, Debug, Default)]
pub struct View {
    /// Whether each object gets only one line.
    pub is_summary: bool,
    /// Whether the changes to a CRD's schemas are listed, and not just counted.
    pub expands_crds: bool,
}

/// What is said about the values, or about one object.
pub(super) struct Section<'d> {
    /// It starts with `+`, `-` or `~`.
    pub heading: String,
    fields: &'d [FieldChange],
    is_crd: bool,
}

/// All of it.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(View { expands_crds: true, ..View::default() }))
    }
}

impl Diff {
    /// Each line starts with `+`, `-` or `~`, after its indentation, except for a summary's last.
    pub fn text(&self, view: View) -> String {
        let section = |section: Section<'_>| match view.is_summary {
            true => format!("{}{}\n", section.heading, section.count()),
            false => format!("{}\n{}", section.heading, section.body(view)),
        };
        let totals = (view.is_summary && !self.is_empty()).then(|| self.totals() + "\n");
        self.sections().map(section).chain(totals).collect()
    }

    pub(super) fn totals(&self) -> String {
        let count = |actions: &[Action]| {
            self.objects.iter().chain(&self.hooks).filter(|change| actions.contains(&change.action)).count()
        };
        let (created, changed) =
            (count(&[Action::Create, Action::Restore]), count(&[Action::Change, Action::Keep]));
        format!("{created} to create, {changed} to change, {} to delete", count(&[Action::Delete]))
    }

    pub(super) fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        let values = Section { heading: "~ values".to_owned(), fields: &self.values, is_crd: false };
        let objects = self.objects.iter().map(|change| (change, change.object.clone()));
        let hooks = self.hooks.iter().map(|change| (change, format!("the hook {}", change.object)));
        let others = objects.chain(hooks).map(|(ObjectChange { action, fields, .. }, object)| {
            let heading = match action {
                Action::Create => format!("+ {object} will be created"),
                Action::Restore => {
                    format!("+ {object} will be created again (drift: it was deleted in the cluster)")
                }
                Action::Change => format!("~ {object} will be changed"),
                Action::Delete => format!("- {object} will be deleted"),
                Action::Keep => format!("~ {object} will leave the release, and stay in the cluster"),
            };
            Section { heading, fields, is_crd: is_crd(&object) }
        });
        Some(values).filter(|values| !values.fields.is_empty()).into_iter().chain(others)
    }
}

impl Section<'_> {
    /// Such as ` (3 fields)`, if some of them change.
    pub fn count(&self) -> String {
        if self.heading.starts_with('~') && !self.fields.is_empty() {
            format!(" ({})", fields(self.fields.len()))
        } else {
            String::new()
        }
    }

    pub fn body(&self, view: View) -> String {
        let folds = self.is_crd && !view.expands_crds;
        let run = |run: &[FieldChange]| match (schema_of(&run[0]).filter(|_| folds), &run[0]) {
            (Some(schema), _) => {
                format!("    ~ {schema}: {} (--expand-crds lists them)\n", fields(run.len()))
            }
            (None, FieldChange { path, old, new, .. })
                if folds && is_version(path) && old.is_none() != new.is_none() =>
            {
                format!("    {} {path} (--expand-crds shows it)\n", if old.is_none() { '+' } else { '-' })
            }
            (None, field) => fmt::from_fn(|f| write_field(f, field)).to_string(),
        };
        let is_one_schema = |a: &FieldChange, b: &FieldChange| {
            folds && schema_of(a).is_some() && schema_of(a) == schema_of(b)
        };
        self.fields.chunk_by(is_one_schema).map(run).collect()
    }
}

fn fields(count: usize) -> String {
    format!("{count} field{}", if count == 1 { "" } else { "s" })
}

/// The path of the CRD's schema that a field is in.
fn schema_of(field: &FieldChange) -> Option<&str> {
    field.path.find(".openAPIV3Schema").map(|end| &field.path[..end])
}

fn is_version(path: &str) -> bool {
    path.strip_prefix("spec.versions[")
        .and_then(|rest| rest.split_once(']'))
        .is_some_and(|(_, rest)| rest.is_empty())
}

fn write_field(f: &mut fmt::Formatter<'_>, field: &FieldChange) -> fmt::Result {
    const LONGEST_INLINE: usize = 100;
    let FieldChange { path, old, new, is_drift } = field;
    let sign = if old.is_none() {
        '+'
    } else if new.is_none() {
        '-'
    } else {
        '~'
    };
    let drift = if *is_drift { " (drift)" } else { "" };
    let inline = |node: &Node| match node.as_str() {
        Some(HIDDEN) => Some(HIDDEN.to_owned()),
        Some(text) => (!text.contains('\n')).then(|| json::to_string(node)),
        None => Some(json::to_string(node)).filter(|text| text.len() <= LONGEST_INLINE),
    };
    if let Some(sides) = old.iter().chain(new).map(inline).collect::<Option<Vec<_>>>() {
        return writeln!(f, "    {sign} {path}: {}{drift}", sides.join(" -> "));
    }
    writeln!(f, "    {sign} {path}:{drift}")?;
    let [old, new] = [old, new].map(|node| match node {
        Some(node) => node.as_str().map_or_else(|| yaml::to_string(node), String::from),
        None => String::new(),
    });
    let lines = similar::TextDiff::from_lines(&old, &new);
    for (index, hunk) in lines.grouped_ops(2).iter().enumerate() {
        if index > 0 {
            writeln!(f, "          ...")?;
        }
        for line in hunk.iter().flat_map(|operation| lines.iter_changes(operation)) {
            writeln!(f, "        {} {}", line.tag(), line.value().trim_end_matches('\n'))?;
        }
    }
    Ok(())
}
