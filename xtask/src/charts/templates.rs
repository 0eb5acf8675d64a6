//! Random charts, in the idioms that make real ones hard to convert.

use std::collections::BTreeMap;

use super::Dice;
use super::values::{self, Sort};

/// How many helpers one chart may have, and how deep its blocks may nest.
const MOST_HELPERS: usize = 3;
const MOST_DEPTH: usize = 3;

/// Writes the templates of one chart.
pub struct Writer<'a> {
    pub dice: &'a mut Dice,
    chart: &'a str,
    /// What gives Helm's top-level dot here.
    pub root: &'static str,
    pub variables: Vec<(String, Sort)>,
    /// The variables that hold a record.
    pub records: Vec<String>,
    /// The finished helpers, each with what it prints.
    helpers: Vec<(String, Sort)>,
    started_helpers: usize,
    /// Whether `fromYaml` may read this text.
    is_read_back: bool,

    /// Makes names that are used once.
    names: usize,
}

/// The files of a chart, perhaps with a subchart, and the switches of that subchart for a user's values.
pub fn chart(dice: &mut Dice) -> (BTreeMap<String, String>, Vec<String>) {
    let mut files = own_files(dice, "top");
    if !dice.one_in(4) {
        return (files, Vec::new());
    }
    files.extend(own_files(dice, "sub").into_iter().map(|(path, text)| (format!("charts/sub/{path}"), text)));
    let name = dice.pick(&["sub", "db"]);
    let options = [
        format!("condition: {name}.app.enabled"),
        "tags: [back]".to_owned(),
        format!("import-values: [{{child: app.labels, parent: {}}}]", dice.pick(&["extra", "labels"])),
    ];
    let mut entry: Vec<String> = options.into_iter().filter(|_| dice.one_in(2)).collect();
    entry.push(format!("name: sub, version: 1.0.0{}", if name == "db" { ", alias: db" } else { "" }));
    *files.entry("Chart.yaml".into()).or_default() += &format!("dependencies: [{{{}}}]\n", entry.join(", "));
    let reads = r#"  on: {{ hasKey .Subcharts "NAME" }}
  name: {{ (.Values.NAME).name | default "none" | quote }}
  zone: {{ ((.Values.NAME).global).zone | default "none" | quote }}
  {{- with .Subcharts.NAME }}
  labels: {{ toJson .Values.global.labels }}
  chart: {{ .Chart.Name }}-{{ base .Template.BasePath }}
  {{- end }}
"#
    .replace("NAME", name);
    files.insert("templates/parent.yaml".into(), head("parent") + &reads);
    let switches = [
        format!("{name}: {{app: {{enabled: false}}}}"),
        format!("{name}: {{app: {{enabled: true}}, name: given, labels: {{a: given}}}}"),
        "tags: {back: false}".to_owned(),
    ];
    (files, switches.to_vec())
}

/// How many lines of a manifest come before its random ones.
pub const HEAD_LINES: usize = 6;

pub fn head(name: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Sample\nmetadata:\n  name: {name}\nspec:\n")
}

fn own_files(dice: &mut Dice, chart: &str) -> BTreeMap<String, String> {
    let mut files = BTreeMap::from([
        ("Chart.yaml".to_owned(), format!("apiVersion: v2\nname: {chart}\nversion: 1.0.0\n")),
        ("values.yaml".to_owned(), values::file(dice, false)),
    ]);
    let (variables, records, helpers) = (Vec::new(), Vec::new(), Vec::new());
    let mut writer = Writer {
        dice,
        chart,
        root: "$",
        variables,
        records,
        helpers,
        started_helpers: 0,
        is_read_back: false,
        names: 0,
    };
    for name in &["a", "b"][writer.dice.below(3).min(1)..] {
        let text = format!("{}  fixed: 1{}\n", head(&format!("{chart}-{name}")), writer.fields(2, 0));
        files.insert(format!("templates/{name}.yaml"), text);
    }
    files.insert("templates/_helpers.tpl".into(), writer.helpers.into_iter().map(|(text, _)| text).collect());
    files
}

impl Writer<'_> {
    fn fresh(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    /// A call of a helper that prints a text, or the fields of a map.
    pub fn include(&mut self, sort: Sort) -> String {
        let mut known = self.helpers.iter().position(|(_, own)| *own == sort);
        if (known.is_none() || self.dice.one_in(2)) && self.started_helpers < MOST_HELPERS {
            known = Some(self.define(sort));
        }
        let Some(number) = known else {
            return if sort == Sort::Map { "\"a: b\"" } else { "\"word\"" }.into();
        };
        let (text, map) = (self.text(2), self.map(2));
        format!(
            "(include \"{}.h{number}\" (dict \"top\" {} \"text\" {text} \"map\" {map}))",
            self.chart, self.root
        )
    }

    fn define(&mut self, sort: Sort) -> usize {
        self.started_helpers += 1;
        let own = vec![("$.text".to_owned(), Sort::Text), ("$.map".to_owned(), Sort::Map)];
        let outer = (
            std::mem::replace(&mut self.root, "$.top"),
            std::mem::replace(&mut self.variables, own),
            std::mem::take(&mut self.records),
        );
        let was_read_back = self.is_read_back;
        self.is_read_back |= sort == Sort::Map;
        let body = match (sort, self.dice.below(3)) {
            (Sort::Map, _) => format!("a: first{}", self.fields(0, MOST_DEPTH - 1)),
            (_, 0) => format!(
                "{{{{ if {} }}}}{{{{ {} }}}}{{{{ else }}}}other{{{{ end }}}}",
                self.condition(1),
                self.text(1)
            ),
            (_, 1) => format!("{}{{{{ {} }}}}", self.statement(), self.text(1)),
            _ => format!("x-{{{{ {} }}}}", self.text(1)),
        };
        (self.root, self.variables, self.records) = outer;
        self.is_read_back = was_read_back;
        let name = format!("{}.h{}", self.chart, self.helpers.len());
        self.helpers.push((format!("{{{{- define \"{name}\" -}}}}\n{body}\n{{{{- end }}}}\n"), sort));
        self.helpers.len() - 1
    }

    /// An action that prints nothing: it declares, assigns or writes.
    fn statement(&mut self) -> String {
        let assignable = |sort: Sort| {
            self.variables
                .iter()
                .rfind(|(name, own)| *own == sort && name.starts_with("$v"))
                .map(|(name, _)| name.clone())
        };
        let (text, words) = (assignable(Sort::Text), assignable(Sort::Words));
        let action = match (self.dice.below(13), text, words, self.records.last().cloned()) {
            (0, Some(text), ..) => format!("{text} = {}", self.text(0)),
            (1, _, Some(words), _) => format!("{words} = append {words} {}", self.text(1)),
            (2, .., Some(record)) => format!("$_ := set {record} \"name\" {}", self.text(1)),
            (3 | 4, ..) => format!("$_ := set {} {} {}", self.map(1), self.key(), self.text(1)),
            (5, ..) => format!("$_ := unset {} {}", self.map(1), self.key()),
            (6, ..) => format!("$_ := {} | set {}.Values.app \"name\"", self.text(1), self.root),
            (12, ..) => {
                let (map, from, to) = (self.fresh("$m"), self.key(), self.key());
                let moves = format!("$_ := set {map} {to} . }}}}{{{{ $_ := unset {map} {from}");
                format!(
                    "{map} := {} }}}}{{{{ with index {map} {from} }}}}{{{{ {moves} }}}}{{{{ end",
                    self.map(1)
                )
            }
            (choice, ..) => {
                let (value, sort) = match choice % 3 {
                    0 => (self.text(0), Sort::Text),
                    1 => (self.map(0), Sort::Map),
                    _ => (self.words(0), Sort::Words),
                };
                let name = self.fresh("$v");
                self.variables.push((name.clone(), sort));
                format!("{name} := {value}")
            }
        };
        format!("{{{{- {action} }}}}")
    }

    fn scalar(&mut self) -> String {
        if self.is_read_back {
            let (before, after) = self.dice.pick(&[
                ("", " | quote }}"),
                ("", " | toJson }}"),
                ("", " | default \"none\" }}"),
                ("\"", " }}\""),
                ("pre-", " }}"),
                ("", " }}"),
            ]);
            return format!("{before}{{{{ {}{after}", self.named(Sort::Text));
        }
        match self.dice.below(9) {
            0 | 1 => format!("{{{{ {} }}}}", self.text(0)),
            2 | 3 => format!("{{{{ {} | quote }}}}", self.text(0)),
            4 => format!("\"{{{{ {} }}}}\"", self.text(0)),
            5 => format!("'{{{{ {} }}}}'", self.text(1)),
            6 => format!("pre-{{{{ {} }}}}", self.text(1)),
            7 => format!("{{{{ {} | toJson }}}}", self.any_named()),
            _ => {
                let sort = self.dice.pick(&[Sort::Flag, Sort::Number]);
                format!("{{{{ {} }}}}", self.named(sort))
            }
        }
    }

    /// Lines of a map, each led by a line break.
    fn fields(&mut self, indent: usize, depth: usize) -> String {
        let scope = self.variables.len();
        let count = if depth == 0 { 2 + self.dice.below(4) } else { 1 + self.dice.below(2) };
        let text = (0..count).map(|_| self.field(indent, depth)).collect();
        self.variables.truncate(scope);
        text
    }

    fn field(&mut self, indent: usize, depth: usize) -> String {
        let key = if self.dice.one_in(8) { self.key().to_owned() } else { self.fresh("k") };
        let (line, deeper, inner) = (format!("\n{:indent$}", ""), indent + 2, depth + 1);
        let under = format!("\n{:deeper$}", "");
        match self.dice.below(if depth < MOST_DEPTH { 24 } else { 14 }) {
            0..=3 => format!("{line}{key}: {}", self.scalar()),
            4..=7 => format!("{line}{}", self.statement()),
            8 => format!("{line}{key}: {{{{- toYaml {} | nindent {deeper} }}}}", self.map(0)),
            9 => format!(
                "{line}{{{{- with {} }}}}{{{{ toYaml . | nindent {indent} }}}}{{{{ end }}}}",
                self.map(0)
            ),
            10 => format!(
                "{line}{key}: {{{{- tpl (toYaml {}) {} | nindent {deeper} }}}}",
                self.any_named(),
                self.root
            ),
            11 => format!("{line}{{{{- {} | nindent {indent} }}}}", self.include(Sort::Map)),
            12 => {
                let header = self.dice.pick(&["|", "|-", ">-"]);
                format!(
                    "{line}{key}: {header}{under}first{{{{ {} | toString | nindent {deeper} }}}}",
                    self.text(1)
                )
            }
            13 => format!("{line}{key}: {{{{ toJson {} }}}}", self.words(0)),
            14 | 15 => format!(
                "{line}{{{{- if {} }}}}{}{line}{{{{- end }}}}",
                self.condition(0),
                self.fields(indent, inner)
            ),
            16 => {
                let (condition, then) = (self.condition(0), self.fields(indent, inner));
                format!(
                    "{line}{{{{- if {condition} }}}}{then}{line}{{{{- else }}}}{}{line}{{{{- end }}}}",
                    self.fields(indent, inner)
                )
            }
            17 => format!("{line}{key}:{}", self.fields(deeper, inner)),
            // A key under other conditions than its children.
            18 => {
                let (first, second) = (self.condition(1), self.condition(1));
                let parent = format!("{line}{{{{- if or {first} {second} }}}}{line}{key}:{{{{ end }}}}");
                let mut child = |condition: &str, key: &str| {
                    format!(
                        "{line}{{{{- if {condition} }}}}{under}{key}: {}{line}{{{{- end }}}}",
                        self.scalar()
                    )
                };
                parent + &child(&first, "first") + &child(&second, "second")
            }
            19 => {
                let (over, name) = (self.map(0), self.fresh("$e"));
                self.variables.push((name.clone(), Sort::Text));
                let body = format!("{under}{{{{ $key }}}}: {}", self.scalar());
                self.variables.pop();
                format!("{line}{key}:{line}{{{{- range $key, {name} := {over} }}}}{body}{line}{{{{- end }}}}")
            }
            20 => {
                let (over, name) = (self.words(0), self.fresh("$e"));
                self.variables.push((name.clone(), Sort::Text));
                let scope = self.variables.len();
                let body = format!("{}{under}- {}", self.statement(), self.scalar());
                self.variables.truncate(scope - 1);
                format!("{line}{key}:{line}{{{{- range {name} := {over} }}}}{body}{line}{{{{- end }}}}")
            }
            21 | 22 => {
                let sort = self.dice.pick(&[Sort::Items, Sort::Named]);
                let (over, name) = (self.named(sort), self.fresh("$r"));
                self.records.push(name.clone());
                let leave = self.dice.pick(&["", "", "", "", "continue", "break"]);
                let exit = if leave.is_empty() {
                    String::new()
                } else {
                    format!("{{{{ if {} }}}}{{{{ {leave} }}}}{{{{ end }}}}", self.condition(1))
                };
                let body = format!("{exit}{under}- id: {{{{ $key }}}}{}", self.fields(deeper + 2, inner));
                self.records.pop();
                format!("{line}{key}:{line}{{{{- range $key, {name} := {over} }}}}{body}{line}{{{{- end }}}}")
            }
            _ => format!(
                "{line}{{{{- if and {} {} }}}}{{{{ fail \"not together\" }}}}{{{{ end }}}}",
                self.condition(1),
                self.condition(1)
            ),
        }
    }
}
