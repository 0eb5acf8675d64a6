//! A plan as a Terraform configuration, laid out as `terraform fmt` would.

use cuechart_data::{Map, Node, Path, Step, Value, json};

use super::secrets::{self, Hidden};
use super::{RESOURCE_TYPE, overrides};
use crate::holes::Piece;
use crate::names::set_name;
use crate::{Hole, LocalChart, Plan, Release, Written};

/// The names that no variable may have.
const RESERVED: [&str; 8] =
    ["source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals"];

/// Names and expressions.
pub(super) type Fields = Vec<(String, String)>;

/// `main.tf` and the override files that it needs. With `adopts` it has `import` blocks, for
/// releases that exist already.
pub fn write(plan: &Plan, adopts: bool) -> Written {
    let writer = Writer::new(plan);
    let mut blocks = writer.variables();
    let (mut written, mut integers, mut secrets) = (Written::default(), Map::new(), Map::new());
    let mut needs_version_3 = false;
    for release in &plan.releases {
        let name = label(&release.key);
        let mut fields = writer.arguments(release, &mut written);
        let mut locals = writer.values(release, &mut fields);
        let mut through_override = |file: &mut Map, argument: &str, kind, entries: Fields| {
            if !entries.is_empty() {
                let local = format!("{name}_{argument}");
                let arguments = Map::from_iter([(argument, overrides::entries(&local, entries.len(), kind))]);
                file.insert(name.as_str(), arguments);
                let entry = |(name, value)| assignments(&[("name".into(), name), ("value".into(), value)], 2);
                locals.push((local, list(entries.into_iter().map(entry), 1)));
            }
        };
        let entries =
            release.integers.iter().map(|path| (writer.set_name(path), writer.select(release, path)));
        through_override(&mut integers, "set", "auto", entries.collect());
        if let Some(hidden) = secrets::hidden(release, &plan.holes) {
            let entries = hidden.iter().map(|hidden| writer.sensitive_entry(release, hidden));
            through_override(&mut secrets, "set_sensitive", "string", entries.collect());
        } else {
            secrets.insert(name.as_str(), Map::from_iter([("set_wo_revision", 1)]));
            needs_version_3 = true;
        }
        fields.extend(depends_on(RESOURCE_TYPE, release));
        blocks.extend((!locals.is_empty()).then(|| format!("locals {}\n", assignments(&locals, 0))));
        blocks.push(format!("resource \"{RESOURCE_TYPE}\" \"{name}\" {}\n", assignments(&fields, 0)));
        blocks.extend(adopts.then(|| writer.import(RESOURCE_TYPE, release)));
    }
    blocks.insert(0, requirements(needs_version_3));
    written.files.push(("main.tf".into(), blocks.join("\n")));
    for (file, comment, resources) in [
        (
            overrides::INTEGERS,
            "Only `set` gives a chart integers. Both versions of the provider read this form.",
            integers,
        ),
        (overrides::SECRETS, "Without this, a plan prints the secrets among the values.", secrets),
    ] {
        written.files.extend(overrides::write(comment, resources).map(|text| (file.into(), text)));
    }
    written
}

pub(super) fn depends_on(resource: &str, release: &Release) -> Option<(String, String)> {
    let needs: Vec<String> = release.needs.iter().map(|key| format!("{resource}.{}", label(key))).collect();
    (!needs.is_empty()).then(|| ("depends_on".into(), format!("[{}]", needs.join(", "))))
}

fn requirements(needs_version_3: bool) -> String {
    let mut fields = vec![("source".into(), "\"hashicorp/helm\"".into())];
    let reason = "# Version 2 would print a secret of these releases in its plans.";
    fields.extend(needs_version_3.then(|| ("version".into(), format!("\">= 3.0.0\" {reason}"))));
    format!("terraform {{\n  required_providers {{\n    helm = {}\n  }}\n}}\n", assignments(&fields, 2))
}

pub(super) fn list(items: impl Iterator<Item = String>, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    format!("[\n{}{indent}]", items.map(|item| format!("{indent}  {item},\n")).collect::<String>())
}

/// An expression that gives the text of another, with a backslash before what the class `special` matches.
fn escaping(expression: &str, special: &str) -> String {
    format!(r#"replace({expression}, "/[\\\\{special}]/", "\\$0")"#)
}

/// Keys have no `_`, so no two get the same label.
pub(super) fn label(key: &str) -> String {
    format!(
        "{}{}",
        if key.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" },
        key.replace('-', "_").replace('.', "-")
    )
}

/// Names and values between braces. The `=` of neighbouring lines align, unless a value takes several lines.
pub(super) fn assignments(fields: &[(String, String)], depth: usize) -> String {
    let indent = "  ".repeat(depth);
    let mut text = String::from("{\n");
    for run in fields.chunk_by(|a, b| !a.1.contains('\n') && !b.1.contains('\n')) {
        let width = run.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        run.iter().for_each(|(name, value)| {
            text += &format!("{indent}  {name}{} = {value}\n", " ".repeat(width - name.len()))
        });
    }
    format!("{text}{indent}}}")
}

pub(super) struct Writer<'a> {
    plan: &'a Plan,
    holes: Vec<(usize, Hole)>,
}

impl<'a> Writer<'a> {
    pub fn new(plan: &'a Plan) -> Writer<'a> {
        Writer { plan, holes: plan.used_holes(&RESERVED) }
    }

    /// A block for each hole.
    pub fn variables(&self) -> Vec<String> {
        let block = |(_, hole): &(usize, Hole)| {
            let sensitive = hole.is_secret.then(|| ("sensitive".into(), "true".into()));
            let fields: Vec<_> = [("type".into(), "string".into())].into_iter().chain(sensitive).collect();
            format!("variable \"{}\" {}\n", hole.name, assignments(&fields, 0))
        };
        self.holes.iter().map(block).collect()
    }

    pub fn import(&self, resource: &str, release: &Release) -> String {
        let id = self.text(&format!("{}/{}", release.namespace(), release.name()));
        let fields = [("to".into(), format!("{resource}.{}", label(&release.key))), ("id".into(), id)];
        format!("import {}\n", assignments(&fields, 0))
    }

    /// A path from the configuration's folder, or else the text as it is.
    pub fn path(&self, path: &str, rest: &str) -> String {
        match path.strip_prefix("./").or(path.starts_with("../").then_some(path)) {
            Some(path) => format!("\"${{path.module}}/{}{rest}\"", self.template(path)),
            None => self.text(path),
        }
    }

    fn arguments(&self, release: &Release, written: &mut Written) -> Vec<(String, String)> {
        let (chart, repository) = (self.chart(release, ""), release.chart().1);
        let texts = [
            ("name", Some(release.name())),
            ("namespace", Some(release.namespace())),
            ("repository", repository),
        ];
        let texts = texts.into_iter().filter_map(|(name, text)| Some((name, self.text(text?))));
        let settings =
            release.settings_for("Terraform", |setting| Some(setting.terraform), &mut written.warnings);
        let settings = settings.into_iter().map(|(name, value)| (name, self.value(&value, 1)));
        texts.chain([("chart", chart)]).chain(settings).map(|(name, value)| (name.into(), value)).collect()
    }

    /// Its chart, followed by a part of a template.
    fn chart(&self, release: &Release, rest: &str) -> String {
        self.path(&release.chart().0, rest)
    }

    /// Adds `values` to a release's `fields`, and gives the locals that it reads.
    fn values(&self, release: &Release, fields: &mut Fields) -> Fields {
        let (name, mut locals, mut documents) = (label(&release.key), Fields::new(), Vec::new());
        if let Some(values) = release.values.first() {
            locals.push((format!("{name}_values"), self.value(values, 1)));
            documents.push(format!("yamlencode(local.{name}_values)"));
        } else {
            // Given no values at all, Helm keeps those of the last revision.
            fields.push(("reset_values".into(), "true".into()));
        }
        if let Some(chart) = &release.local_chart {
            // A document that is only a comment sets nothing, yet a change to it is planned.
            locals.push((format!("{name}_chart_digest"), self.digest(release, chart)));
            documents.push(format!("\"# chart ${{local.{name}_chart_digest}}\""));
        }
        fields.extend(
            (!documents.is_empty()).then(|| ("values".into(), format!("[{}]", documents.join(", ")))),
        );
        locals
    }

    /// The digest of a chart as it is at the time of the plan.
    fn digest(&self, release: &Release, chart: &LocalChart) -> String {
        let path = self.chart(release, "");
        if !chart.is_folder {
            return format!("filesha256({path})");
        }
        let skipped = [".git"].into_iter().chain(chart.inner_destination.as_deref());
        let condition: Vec<String> = skipped
            .map(|folder| format!("!startswith(file, {})", self.quoted(&format!("{folder}/"))))
            .collect();
        format!(
            "sha256(jsonencode({{\n    for file in fileset({path}, \"**\") :\n    file => filesha256({}) if {}\n  }}))",
            self.chart(release, "/${file}"),
            condition.join(" && ")
        )
    }

    /// The expression for one of a release's values.
    fn select(&self, release: &Release, path: &Path) -> String {
        let step = |step: &Step| match step {
            Step::Index(index) => format!("[{index}]"),
            Step::Key(key) if self.key(key) == key.as_str() => format!(".{key}"),
            Step::Key(key) => format!("[{}]", self.key(key)),
        };
        format!("local.{}_values{}", label(&release.key), String::from_iter(path.0.iter().map(step)))
    }

    pub fn set_name(&self, path: &Path) -> String {
        let variable = |number| format!("${{{}}}", escaping(&self.variable(number), ".,=["));
        format!("\"{}\"", self.plan.holes.spell(&set_name(path), literal, variable))
    }

    /// The name and the value of an entry that sets what is there already. The provider joins them with `=`, and
    /// reads that as `--set-string` does, so a value may go on to set the items of its list.
    fn sensitive_entry(&self, release: &Release, hidden: &Hidden) -> (String, String) {
        let text = |path| escaping(&self.select(release, path), ",{");
        match hidden {
            Hidden::Text(path) => (self.set_name(path), text(path)),
            Hidden::List(path, texts) => {
                let pairs =
                    texts.iter().map(|path| format!("\"{}=${{{}}},\"", literal(&set_name(path)), text(path)));
                let parts = list(["\"{},\"".into()].into_iter().chain(pairs), 3);
                (self.set_name(path), format!("join(\"\", {parts})"))
            }
        }
    }

    pub fn value(&self, node: &Node, depth: usize) -> String {
        match &node.value {
            Value::String(text) => self.text(text),
            Value::Map(map) if !map.is_empty() => assignments(
                &map.iter()
                    .map(|(key, item)| (self.key(key), self.value(item, depth + 1)))
                    .collect::<Vec<_>>(),
                depth,
            ),
            Value::List(items) if !items.is_empty() => {
                list(items.iter().map(|item| self.value(item, depth + 1)), depth)
            }
            other => json::to_string(other),
        }
    }

    /// A key is kept to ASCII, so that its width is beyond doubt.
    fn key(&self, key: &str) -> String {
        let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_word
            && !["for", "if", "in", "null", "true", "false"].contains(&key)
            && self.plan.holes.within(key).is_empty()
        {
            return key.into();
        }
        self.quoted(key).chars().map(|c| if c.is_ascii() { c.into() } else { escape(c) }).collect()
    }

    fn variable(&self, number: usize) -> String {
        format!(
            "var.{}",
            self.holes.iter().find(|(known, _)| *known == number).map_or("", |(_, hole)| &hole.name)
        )
    }

    pub fn text(&self, text: &str) -> String {
        match self.plan.holes.pieces(text)[..] {
            [Piece::Hole(number)] => self.variable(number),
            _ => self.quoted(text),
        }
    }

    fn quoted(&self, text: &str) -> String {
        format!("\"{}\"", self.template(text))
    }

    fn template(&self, text: &str) -> String {
        self.plan.holes.spell(text, literal, |number| format!("${{{}}}", self.variable(number)))
    }
}

fn escape(c: char) -> String {
    if c as u32 > 0xffff { format!("\\U{:08x}", c as u32) } else { format!("\\u{:04x}", c as u32) }
}

/// Text that starts no template, also if an interpolation follows it.
fn literal(text: &str) -> String {
    let spell = |(at, c): (usize, char)| match c {
        '$' | '%' if text[at + 1..].starts_with('{') => format!("{c}{c}"),
        // Doubling is for the last of a run alone, and one before it would undo the escape.
        '$' | '%' if text[at..].trim_start_matches(c).chars().next().map_or(c == '$', |next| next == '{') => {
            escape(c)
        }
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}') => escape(c),
        _ => c.into(),
    };
    text.char_indices().map(spell).collect()
}
