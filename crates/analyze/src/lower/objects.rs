//! Helm's built-in objects, in terms of a package's `release`, `cluster` and `meta`.

use cuechart_data::{Node, Str};
use cuechart_template::syntax::Name;
use cuechart_term::Function;

use super::{Lifted, Lowerer, globals, unliftable};
use crate::chart::Unit;
use cuechart_term::{Head, Id, Input, Ir, Monoid, Style};

/// The fields of `.Chart`, with their keys in Chart.yaml.
const CHART_FIELDS: [(&str, &str); 14] = [
    ("Name", "name"),
    ("Version", "version"),
    ("AppVersion", "appVersion"),
    ("APIVersion", "apiVersion"),
    ("KubeVersion", "kubeVersion"),
    ("Description", "description"),
    ("Home", "home"),
    ("Icon", "icon"),
    ("Type", "type"),
    ("Annotations", "annotations"),
    ("Keywords", "keywords"),
    ("Sources", "sources"),
    ("Maintainers", "maintainers"),
    ("Dependencies", "dependencies"),
];

/// Defines the fields of the top-level dot, and gives the dot.
pub fn define_root(ir: &mut Ir, unit: &Unit) -> Id {
    let (values, files, meta) = (ir.input(Input::Values), ir.input(Input::Files), ir.input(Input::Meta));
    let (release, capabilities) = (release(ir), capabilities(ir, unit));
    let chart = chart(ir, unit, values, |ir, key, _| ir.field(meta, key));
    let template = template(ir, unit, "");
    globals::define(ir, unit, values);
    let subcharts = subcharts(ir, unit, values);
    for (name, value) in cuechart_term::ROOT_FIELDS.into_iter().zip([
        values,
        release,
        chart,
        capabilities,
        files,
        template,
        subcharts,
    ]) {
        ir.define_root_field(name, value);
    }
    ir.input(Input::Root)
}

/// The dot of each subchart that is on, by its name.
fn subcharts(ir: &mut Ir, unit: &Unit, values: Id) -> Id {
    let mut entries = Vec::new();
    for subchart in &unit.subcharts {
        let own = ir.field(values, &subchart.name);
        let fields = [
            globals::whole(ir, subchart, own, true),
            release(ir),
            chart(ir, subchart, own, |ir, _, value| ir.constant(value)),
            capabilities(ir, unit),
            ir.constant(&subchart.readable_files().into()),
            template(ir, subchart, ""),
            subcharts(ir, subchart, own),
        ];
        let dot = ir.record(&Vec::from_iter(cuechart_term::ROOT_FIELDS.into_iter().zip(fields)));
        let (name, is_on) = (ir.str(&subchart.name), is_on(ir, subchart, values));
        let entry = ir.entry(name, dot);
        entries.push(ir.when(Monoid::Map, is_on, entry));
    }
    ir.join(Monoid::Map, &entries)
}

fn release(ir: &mut Ir) -> Id {
    let release = ir.input(Input::Release);
    let [name, namespace, revision, is_upgrade] =
        ["name", "namespace", "revision", "isUpgrade"].map(|key| ir.field(release, key));
    let (is_install, service) = (ir.not(is_upgrade), ir.str("Helm"));
    ir.record(&[
        ("Name", name),
        ("Namespace", namespace),
        ("Revision", revision),
        ("IsUpgrade", is_upgrade),
        ("IsInstall", is_install),
        ("Service", service),
    ])
}

fn kube_version(ir: &mut Ir) -> Id {
    let cluster = ir.input(Input::Cluster);
    let [number, major, minor] = ["version", "major", "minor"].map(|key| ir.field(cluster, key));
    let prefix = ir.str("v");
    let version = ir.text(&[prefix, number]);
    ir.record(&[("Version", version), ("GitVersion", version), ("Major", major), ("Minor", minor)])
}

fn capabilities(ir: &mut Ir, unit: &Unit) -> Id {
    let cluster = ir.input(Input::Cluster);
    let (kube, apis, helm) = (kube_version(ir), ir.field(cluster, "apis"), ir.constant(&unit.helm_version));
    ir.record(&[("KubeVersion", kube), ("APIVersions", apis), ("HelmVersion", helm)])
}

fn chart(ir: &mut Ir, unit: &Unit, values: Id, refer: impl Fn(&mut Ir, &str, &Node) -> Id) -> Id {
    let mut fields = vec![("IsRoot", ir.bool(!unit.path.contains('/')))];
    for (name, key) in CHART_FIELDS {
        let value = match unit.meta.get(key) {
            Some(value) if key == "maintainers" => ir.constant(&capitalised(value)),
            Some(value) if key == "dependencies" => dependencies(ir, unit, values, &capitalised(value)),
            Some(value) => refer(ir, key, value),
            None if key == "annotations" => ir.empty(Monoid::Map),
            None if key.ends_with('s') => ir.empty(Monoid::List),
            None => ir.str(""),
        };
        fields.push((name, value));
    }
    ir.record(&fields)
}

/// Those of a chart's dependencies that are on, each under the name that it is used by.
fn dependencies(ir: &mut Ir, unit: &Unit, values: Id, entries: &Node) -> Id {
    let mut items = Vec::new();
    for mut entry in entries.as_list().unwrap_or_default().iter().cloned() {
        let name = Str::from(entry.str_in(&["Alias"]).or(entry.str_in(&["Name"])).unwrap_or(""));
        let Some(subchart) = unit.subcharts.iter().find(|subchart| subchart.name == name) else { continue };
        if let Some(fields) = entry.as_map_mut() {
            fields.insert("Name", name);
            fields.insert("Enabled", true);
        }
        let (entry, is_on) = (ir.constant(&entry), is_on(ir, subchart, values));
        let item = ir.item(entry);
        items.push(ir.when(Monoid::List, is_on, item));
    }
    ir.join(Monoid::List, &items)
}

/// When a subchart is on, by its parent's `values`: the first condition that holds a boolean decides, and
/// then the tags.
pub fn is_on(ir: &mut Ir, subchart: &Unit, values: Id) -> Id {
    let (yes, no) = (ir.bool(true), ir.bool(false));
    let Some(dependency) = &subchart.tree.dependency else { return yes };
    let tags = ir.field(values, "tags");
    let tags: Vec<Id> = dependency.tags.iter().map(|tag| ir.field(tags, tag)).collect();
    let mut any_tag = |wanted: Id| {
        let tests: Vec<Id> = tags.iter().map(|&tag| ir.equal(tag, wanted)).collect();
        ir.or(&tests)
    };
    let (is_tagged_on, is_tagged_off) = (any_tag(yes), any_tag(no));
    let is_not_off = ir.not(is_tagged_off);
    dependency.conditions.iter().rev().fold(ir.or(&[is_tagged_on, is_not_off]), |otherwise, path| {
        let value = path.split('.').fold(values, |map, key| ir.field(map, key));
        let (is_on, is_off) = (ir.equal(value, yes), ir.equal(value, no));
        let is_not_off = ir.not(is_off);
        let is_undecided = ir.and(&[is_not_off, otherwise]);
        if otherwise == yes { is_undecided } else { ir.or(&[is_on, is_undecided]) }
    })
}

/// A list of Chart.yaml's records, with the names that Go gives their fields.
fn capitalised(list: &Node) -> Node {
    let name = |key: &Str| if key == "url" { "URL".to_owned() } else { crate::names::capitalise(key) };
    let record = |item: &Node| -> Node {
        let fields = item.as_map().into_iter().flat_map(|map| map.iter());
        cuechart_data::Value::from(
            fields.map(|(key, value)| (name(key), value.clone())).collect::<cuechart_data::Map>(),
        )
        .into()
    };
    cuechart_data::Value::from(list.as_list().unwrap_or_default().iter().map(record).collect::<Vec<Node>>())
        .into()
}

fn template(ir: &mut Ir, unit: &Unit, name: &str) -> Id {
    let (base, name) = (ir.str(&format!("{}/templates", unit.path)), ir.str(name));
    ir.record(&[("BasePath", base), ("Name", name)])
}

impl Lowerer<'_> {
    /// `.Template` is the one part of the top-level dot that differs from file to file.
    pub(super) fn own_template_object(&mut self, field: Id) -> Option<Id> {
        let is_it = self.ir.is_constant(field)
            && *self.ir.head(field) == Head::Join(Monoid::Map)
            && field == template(self.ir, self.unit, "");
        is_it.then(|| template(self.ir, self.unit, &self.file))
    }

    /// What an object with a `String` method prints as.
    pub(super) fn printed_form(&mut self, value: Id) -> Id {
        let is_version = *self.ir.head(value) == Head::Join(Monoid::Map) && value == kube_version(self.ir);
        if is_version { self.ir.field(value, "Version") } else { value }
    }

    pub(super) fn field_or_method(&mut self, base: Id, name: &Name, args: &[Id], is_strict: bool) -> Lifted {
        if args.is_empty() && !matches!(name.text.as_str(), "AsConfig" | "AsSecrets" | "AsMap") {
            let key = self.ir.str(&name.text);
            let contents = self.contents(base);
            if self.ir.as_call(contents, Function::Now).is_some() {
                return unliftable(format!("it calls the method {} of a time", name.text), name.span);
            }
            return Ok(self.select_noting(base, key, is_strict));
        }
        let receiver = self.read(base);
        let args: Vec<Id> = args.iter().map(|&arg| self.show(Style::Action, arg)).collect();
        match (name.text.as_str(), &args[..]) {
            ("AsMap", []) => Ok(base),
            ("Has", &[api]) => Ok(self.ir.call(Function::Serves, &[api, receiver])),
            ("Get" | "GetBytes", &[path]) => Ok(self.file_text(receiver, path)),
            ("Lines", &[path]) => {
                let (text, newline, none) =
                    (self.file_text(receiver, path), self.ir.str("\n"), self.ir.empty(Monoid::List));
                let (is_filled, text) =
                    (self.ir.truthy(text), self.ir.call(Function::TrimSuffix, &[newline, text]));
                let lines = self.ir.call(Function::SplitList, &[newline, text]);
                Ok(self.ir.choose(is_filled, lines, none))
            }
            ("Glob", &[pattern]) => Ok(match self.known_text(pattern) {
                Some(pattern) => self.ir.constant(&self.unit.files_matching(&pattern).into()),
                None => self.ir.call(Function::Glob, &[pattern, receiver]),
            }),
            ("AsConfig" | "AsSecrets", []) => Ok(self.files_as_yaml(receiver, name.text == "AsSecrets")),
            _ => unliftable(format!("it calls the method {}", name.text), name.span),
        }
    }

    fn file_text(&mut self, files: Id, path: Id) -> Id {
        if let Some(path) =
            self.known_text(path).filter(|_| *self.ir.head(self.ir.peel(files)) == Head::Input(Input::Files))
        {
            return self
                .ir
                .str(self.unit.files.get(&path).and_then(|text| text.as_str()).unwrap_or_default());
        }
        self.reads_files |= !self.ir.is_constant(files);
        let text = self.ir.get(files, path);
        self.ir.show(Style::Action, text)
    }

    /// A map from the files' base names to their contents, as YAML.
    fn files_as_yaml(&mut self, files: Id, is_encoded: bool) -> Id {
        let entry = |ir: &mut Ir, path: Id, text: Id| {
            let (name, text) = (ir.call(Function::Base, &[path]), ir.show(Style::Action, text));
            let text = if is_encoded { ir.call(Function::B64enc, &[text]) } else { text };
            ir.entry(name, text)
        };
        let map = if self.ir.is_constant(files) {
            let mut entries = Vec::new();
            for file in self.ir.pieces(Monoid::Map, files) {
                let file = self.ir.args(file);
                entries.push(entry(self.ir, file[0], file[1]));
            }
            self.ir.join(Monoid::Map, &entries)
        } else {
            let binder = self.bind(files);
            let (path, text) = (self.ir.raw(Head::Key, &[binder]), self.ir.raw(Head::Element, &[binder]));
            let entry = entry(self.ir, path, text);
            self.ir.each(Monoid::Map, binder, entry)
        };
        self.ir.call(Function::ToYaml, &[map])
    }

    /// The text of a term that depends on nothing but Chart.yaml.
    pub(super) fn known_text(&mut self, text: Id) -> Option<Str> {
        if let Some(text) = self.ir.as_str(self.ir.peel(text)) {
            return Some(text.clone());
        }
        let (meta, contents) = (self.ir.input(Input::Meta), self.ir.constant(&self.unit.meta));
        let known = self.ir.replace(text, &mut [(meta, contents)].into_iter().collect(), &|_, _| true);
        self.ir.as_str(self.ir.peel(known)).cloned()
    }
}
