//! The files of a chart and of its subcharts.
//!
//! Each package is compiled by itself. One under `charts/` stays a subchart only if its parent gives it just what Helm
//! would, its own values and the globals; otherwise its objects are among the parent's terms.

mod belongings;
mod comments;
mod dependencies;
mod digests;
mod kept;
mod shell;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use belongings::{dependency, sort_as_listed};
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Str, yaml};
use cuechart_helm::{Chart, Manifest, Tree};
use cuechart_package::{DEFINES, KEPT_TEMPLATES, OWN_DEFAULTS, Package, READING, Rule, WHILE_OFF, WHILE_SET};
use cuechart_term::{Budget, Id, Ir, Monoid};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use crate::Options;
use crate::compile::{Compiled, Job, SUBCHART};
use crate::emit::{Arm, Setup, Writer, dot_of, unmarked};
use crate::eval::with_bodies;
use crate::go::Go;
use crate::remarks::Remarks;
use crate::values::reading::Rules;
use crate::values::refusal::Refusal;
use crate::values::while_off::{Switched, mark_nulls};
use crate::values::{Declared, file, schema};

const SCHEMA: &str = "values.schema.json";
/// Helm reads no chart that has a larger file.
const LARGEST_FILE: usize = 5 << 20;

/// A chart that is not verified yet.
pub struct Built {
    pub files: BTreeMap<String, Vec<u8>>,
    pub values: Rc<Declared>,
    pub is_strict: bool,
    pub remarks: Remarks,
    /// Whether some template runs the values as templates.
    pub runs_templates: bool,
    /// Whether a schema of the converted chart applies besides the package's types.
    pub carries_schema: bool,
    /// The charts that were written from terms, parents last.
    pub written: Vec<Written>,
    /// The package's rules for reading values.
    pub reading: Option<Rc<Node>>,
}

/// One chart's terms, and where its templates test them.
pub struct Written {
    /// What Helm calls the chart.
    pub path: String,
    pub terms: Ir,
    pub arms: Vec<Arm>,
    /// The file and the place of each test, by its number.
    pub tests: FxHashMap<usize, (String, Range<usize>)>,
    /// When each subchart is on.
    pub switches: Vec<(Str, Id)>,
}

/// The chart for a package, which also fails on the `refusals`.
pub fn build(package: &Package, options: &Options, refusals: &[Refusal]) -> Result<Built, Diagnostics> {
    let mut builder = Builder::new(package, options.strict, refusals)?;
    let frozen =
        options.freeze.iter().map(|path| path.strip_prefix("values.").unwrap_or(path).to_owned()).collect();
    let (values, _) = builder.chart("", &package.metadata.name, &frozen)?;
    builder.other_files()?;
    let Builder { files, is_strict, remarks, runs_templates, written, reading, .. } = builder;
    let carries_schema =
        files.keys().any(|path| path.ends_with(SCHEMA) && package.file(path).is_ok_and(|own| own.is_some()));
    if let Some((path, _)) = files.iter().find(|(_, text)| text.len() > LARGEST_FILE) {
        let message = format!("the chart's {path} would have more than 5 MiB, which Helm does not read");
        return Err(Diagnostic::error(Code::NotExportable, message)
            .with_help("spread its contents over several fields")
            .into());
    }
    Ok(Built { files, values, is_strict, remarks, runs_templates, carries_schema, written, reading })
}

struct Builder<'a> {
    package: &'a Package,
    is_strict: bool,
    refusals: &'a [Refusal],
    files: BTreeMap<String, Vec<u8>>,
    remarks: Remarks,
    runs_templates: bool,
    written: Vec<Written>,
    /// The named templates that the package carries as text.
    carried: String,
    /// The top package's fields that also speak of its subcharts.
    reading: Option<Rc<Node>>,
    while_off: Option<Node>,
    while_set: Option<Node>,
    own_defaults: Option<Node>,
    /// Holds the Helm charts that the package depends on.
    parent: Option<Arc<Chart>>,
    budget: Rc<Budget>,
}

impl<'a> Builder<'a> {
    fn new(
        package: &'a Package,
        is_strict: bool,
        refusals: &'a [Refusal],
    ) -> Result<Builder<'a>, Diagnostics> {
        let field =
            |name: &str| package.inspect(|root| root.get(name).map(|field| field.export()).transpose());
        let mut builder = Builder {
            reading: field(READING)?.map(Rc::new),
            while_off: field(WHILE_OFF)?,
            while_set: field(WHILE_SET)?,
            own_defaults: field(OWN_DEFAULTS)?,
            parent: package.parent_of_charts()?,
            package,
            is_strict,
            refusals,
            files: BTreeMap::new(),
            remarks: Remarks::default(),
            runs_templates: false,
            written: Vec::new(),
            carried: String::new(),
            budget: Rc::new(Budget::metered()),
        };
        // Of two templates with one name, Helm takes that of the file whose name comes first.
        let stale = Some(package.stale_defines()?).filter(|text| !text.is_empty());
        builder.files.extend(stale.map(|text| ("templates/_stale.tpl".to_owned(), text.into_bytes())));
        for (path, name) in [(DEFINES, "_text.tpl"), (KEPT_TEMPLATES, "_kept.tpl")] {
            if let Some(file) = package.file(path)? {
                builder.carried.push_str(&file.text);
                // The kept templates are still the package's own code, so their comments have readers.
                let text = if path == DEFINES {
                    comments::without_comments(&file.text)
                } else {
                    file.text.to_string()
                };
                builder.files.insert(format!("templates/{name}"), text.into_bytes());
            }
        }
        Ok(builder)
    }

    /// Adds the chart for the package in `folder`, which is empty or ends in a slash. `path` is what
    /// Helm calls that chart. Gives its values and its Chart.yaml.
    fn chart(
        &mut self,
        folder: &str,
        path: &str,
        frozen: &BTreeSet<String>,
    ) -> Result<(Rc<Declared>, Node), Diagnostics> {
        let (program, main) = self.package.code();
        let package =
            if folder.is_empty() { main.clone() } else { program.load(folder.trim_end_matches('/'))? };
        let timoni =
            self.package.timoni_values().map(|values| (self.package.metadata.version.as_str(), values));
        let (place, reading) = (place_of(path), self.reading.clone());
        let rules = Rules::new(reading.as_deref()).at(&place);
        let switched = Switched::below(self.while_off.as_ref(), &place);
        let (parent, passed_keys) =
            (self.parent.clone().filter(|_| folder.is_empty()), self.passed_keys(folder));
        let mut compiled = Job {
            passed_keys: &passed_keys,
            rules: &rules,
            switched: &switched,
            program,
            package: &package,
            timoni,
            frozen,
            is_strict: self.is_strict,
            budget: &self.budget,
        }
        .compile()?;
        // Helm brings these while the subchart is on, if it is still a chart of its own.
        for own in Switched::below(self.own_defaults.as_ref(), &place) {
            if compiled.subcharts.iter().any(|(name, _)| *name == own.place[0]) {
                own.withhold(Rc::make_mut(&mut compiled.values));
            }
        }
        for refusal in self.refusals.iter().filter(|_| folder.is_empty()) {
            let check = refusal.term(&mut compiled.terms, &compiled.values);
            compiled.checks = compiled.terms.join(Monoid::List, &[compiled.checks, check]);
        }
        if let Some(kept) = compiled.kept_chart.as_ref().filter(|_| folder.is_empty()) {
            self.whole_chart(kept, &compiled)?;
            return Ok((compiled.values, self.package.metadata.fields.clone()));
        }
        let meta = compiled
            .meta
            .clone()
            .filter(|_| !folder.is_empty())
            .unwrap_or_else(|| self.package.metadata.fields.clone());
        let mut dependencies = Vec::new();
        for (name, is_on) in &compiled.subcharts {
            let frozen = frozen
                .iter()
                .filter_map(|path| Some(path.strip_prefix(&format!("{name}."))?.to_owned()))
                .collect();
            let (_, own) = self.chart(
                &format!("{folder}{SUBCHART}{name}/"),
                &format!("{path}/{SUBCHART}{name}"),
                &frozen,
            )?;
            dependencies.push(dependency(&meta, name, &own, compiled.terms.as_bool(*is_on) == Some(true)));
        }
        dependencies.extend(self.shells(folder, path, &meta, &compiled.inlined)?);
        dependencies.extend(self.libraries(folder, &meta)?);
        let mut first = None;
        if let Some(parent) = &parent {
            let tree = Tree::all(parent)?;
            dependencies::plan(&mut compiled.passed, &tree)?;
            first = Some(dependencies::first_template(&tree));
            dependencies.extend(self.carried_charts()?);
        }
        sort_as_listed(&mut dependencies, &meta);
        let meta = chart_file(meta, dependencies);
        let setup = self.setup(&mut compiled, folder, &rules, &switched);
        let (mut files, arms) = self.templates(&mut compiled, path, setup, first);
        self.budget.check()?;
        files.insert("Chart.yaml".to_owned(), yaml::to_string(&meta));
        let mut written = Declared::clone(&compiled.values);
        for (name, _) in &compiled.subcharts {
            let nulls = self.while_set.as_ref().and_then(|all| all.get(&format!("{folder}{SUBCHART}{name}")));
            nulls.into_iter().for_each(|nulls| mark_nulls(&mut written, nulls));
        }
        dependencies::add_constants(&mut written, &compiled.passed_constants);
        files.insert("values.yaml".to_owned(), file::text(&written));
        files.insert(SCHEMA.to_owned(), format!("{:#}\n", self.schema(&compiled, folder)?));
        self.belongings(folder, &mut files)?;
        let mut tests = FxHashMap::default();
        for (file, text) in files.iter_mut().filter(|(file, _)| file.starts_with("templates/")) {
            let places;
            (*text, places) = unmarked(text);
            tests.extend(places.into_iter().map(|(number, place)| (number, (file.clone(), place))));
        }
        for (path, text) in compiled.files.iter().filter_map(|files| files.as_map()).flat_map(Map::iter) {
            files.entry(path.to_string()).or_insert_with(|| text.as_str().unwrap_or_default().to_owned());
        }
        self.files
            .extend(files.into_iter().map(|(path, text)| (format!("{folder}{path}"), text.into_bytes())));
        self.crds(&self.package.crds_of(&package, path)?);
        self.remarks.add(&place.iter().map(|name| format!("{name}.")).collect::<String>(), &compiled.remarks);
        let Compiled { terms, subcharts: switches, values, .. } = compiled;
        self.written.push(Written { path: path.to_owned(), terms, arms, tests, switches });
        Ok((values, meta))
    }

    /// The keys of the values of the package in `folder` that go to Helm charts.
    fn passed_keys(&self, folder: &str) -> Vec<Str> {
        self.parent.as_deref().filter(|_| folder.is_empty()).map(dependencies::keys).unwrap_or_default()
    }

    /// The chart's subcharts must have been added.
    fn setup(
        &self,
        compiled: &mut Compiled,
        folder: &str,
        rules: &Rules<'_>,
        switched: &[Switched],
    ) -> Setup {
        let mut underlays = Vec::new();
        for (subchart, &is_on) in switched.iter().zip(&compiled.switches) {
            let own = subchart
                .place
                .iter()
                .fold(folder.to_owned(), |above, name| format!("{above}{SUBCHART}{name}/"));
            let layers =
                subchart.layers(&compiled.values, self.files.contains_key(&format!("{own}values.yaml")));
            let [on, off] = layers.map(|layer| compiled.terms.constant(&layer));
            underlays.extend(
                Some(compiled.terms.choose(is_on, on, off)).filter(|&both| !compiled.terms.is_empty(both)),
            );
        }
        Setup {
            underlays,
            // A subchart's values are a part of its parent's.
            keeps_given: !folder.is_empty(),
            written: rules
                .paths(Rule::Written)
                .into_iter()
                .filter(|path| !path.is_empty())
                .map(Node::from)
                .collect(),
            rules: rules.for_runtime(Some(&compiled.values)),
            blanks: file::blanks(&compiled.values, self.package.timoni_values().is_some()),
            checks: compiled.checks,
        }
    }

    /// `first` is the path for a template that gives Helm charts their values.
    fn templates(
        &mut self,
        compiled: &mut Compiled,
        path: &str,
        mut setup: Setup,
        first: Option<String>,
    ) -> (BTreeMap<String, String>, Vec<Arm>) {
        // The values are checked by the first template that runs, so there must be one.
        if compiled.groups.is_empty() {
            compiled.groups.push(("checks".to_owned(), compiled.terms.empty(Monoid::List)));
        }
        let is_taken = |name: &str| self.carried.contains(&format!("define \"{name}\""));
        let mut paths: Vec<String> = Vec::new();
        for (name, _) in &compiled.groups {
            let is_free = |file: &String| !paths.contains(file) && !is_taken(&format!("{path}/{file}"));
            paths.push(file_names(name).find(is_free).unwrap_or_default());
        }
        let notes = compiled.notes.map(|notes| compiled.terms.printed(notes));
        let roots = |compiled: &Compiled| {
            let groups = compiled.groups.iter().map(|&(_, objects)| objects);
            let roots = groups.chain(notes).chain([compiled.checks]).chain(setup.underlays.clone());
            let roots: Vec<Id> = roots.chain(compiled.passed.iter().map(|one| one.term)).collect();
            with_bodies(&compiled.terms, &compiled.functions, &roots)
        };
        let before = roots(compiled);
        let included = digests::hash_files(&mut compiled.terms, &before, &mut compiled.groups, &paths);
        let roots = roots(compiled);
        let makes_dot = |&term: &Id| dot_of(&compiled.terms, term).is_some();
        let makes_dot = compiled.terms.terms(&roots).iter().any(makes_dot);
        setup.keeps_given |= makes_dot;
        let mut writer = Writer::new(&mut compiled.terms, &compiled.functions, path, &roots, &is_taken);
        for (position, ((name, objects), file)) in compiled.groups.iter().zip(paths).enumerate() {
            let own = format!("{path}/{file}");
            let source = Some(source_of(path, name)).filter(|source| makes_dot && *source != own);
            let own = included.contains(&position).then_some(own.as_str());
            writer.manifest(file, *objects, source.as_deref(), own);
        }
        let passing = first.map(|path| (path, writer.passing(&compiled.passed)));
        notes.into_iter().for_each(|notes| writer.notes(notes));
        let (mut files, definitions) = writer.finish(&setup);
        files.extend(passing);
        for (text, number) in in_files(definitions).into_iter().zip(1..) {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            files.insert(format!("templates/_helpers{suffix}.tpl"), text);
        }
        self.runs_templates |= !self.carried.is_empty() || files.values().any(|text| text.contains("tpl "));
        (files, writer.arms)
    }

    /// The schema of `#Values`, with that of `#Strict` and the one that the package carries.
    fn schema(&self, compiled: &Compiled, folder: &str) -> Result<Json, Diagnostic> {
        // Helm gives every subchart a key, also one whose values the package does not read.
        let charts = format!("{folder}{SUBCHART}");
        let names =
            self.files.keys().filter_map(|path| path.strip_prefix(&charts)?.strip_suffix("/Chart.yaml"));
        let names: Vec<&str> = names.filter(|name| !name.contains('/')).collect();
        let passed = self.passed_keys(folder);
        let of = |values: &Declared| schema::of_values(values, &names, &passed, self.is_strict);
        let (own, strict) = (of(&compiled.values), compiled.strict.as_ref().map(of));
        // Its references start from the top, so the carried one stays there.
        let (mut top, inner) = match self.package.file(&format!("{folder}{SCHEMA}"))? {
            Some(file) => (json!(cuechart_data::json::parse(&file.text)?), Some(own)),
            None => {
                (schema::all_of(json!({"$schema": "http://json-schema.org/draft-07/schema#"}), &[own]), None)
            }
        };

        let all: Vec<Json> =
            top["allOf"].as_array().cloned().into_iter().flatten().chain(inner).chain(strict).collect();
        if let Some(keywords) = top.as_object_mut().filter(|_| !all.is_empty()) {
            keywords.insert("allOf".to_owned(), all.into());
        }
        Ok(top)
    }

    /// Adds the files of `crds/`. They must be those that the package has for any values.
    fn crds(&mut self, crds: &[Manifest]) {
        for crd in crds {
            let path = crd.source.split_once('/').map_or(crd.source.as_str(), |(_, path)| path);
            let has_extension = [".yaml", ".yml", ".json"].iter().any(|extension| path.ends_with(extension));
            // A subchart that became a part of its parent has no folder.
            let owner = path
                .rfind("/crds/")
                .filter(|&end| !self.files.contains_key(&format!("{}/Chart.yaml", &path[..end])));
            let folder = if owner.is_some() { "crds/" } else { "" };
            self.files.insert(
                format!("{folder}{path}{}", if has_extension { "" } else { ".yaml" }),
                crd.text.clone().into_bytes(),
            );
        }
    }
}

/// The keys that lead to the values of the chart that Helm calls `path`.
fn place_of(path: &str) -> Vec<Str> {
    path.split('/').skip(2).step_by(2).map(Str::from).collect()
}

/// Joins named templates into as few files as Helm will read.
fn in_files(definitions: Vec<String>) -> Vec<String> {
    let mut files: Vec<String> = Vec::new();
    for text in definitions {
        match files.last_mut().filter(|file| file.len() + text.len() < LARGEST_FILE) {
            Some(file) => file.extend(["\n", &text]),
            None => files.push(text),
        }
    }
    files
}

/// Chart.yaml, from a package's `meta`.
fn chart_file(meta: Node, dependencies: Vec<Node>) -> Node {
    let version = [(Str::from("apiVersion"), Node::from("v2"))];
    let dependencies = (!dependencies.is_empty()).then(|| ("dependencies".into(), dependencies.into()));
    let fields = meta.as_map().into_iter().flat_map(Map::iter);
    let own = fields.filter(|(key, _)| !["apiVersion", "dependencies"].contains(&key.as_str()));
    let own = own.map(|(key, value)| (key.clone(), value.clone()));
    version.into_iter().chain(own).chain(dependencies).collect::<Map>().into()
}

/// What template text in the package finds as `.Template.Name` while it makes a field of `objects`.
fn source_of(chart: &str, field: &str) -> String {
    match field.strip_prefix(SUBCHART).and_then(|rest| rest.split_once('/')) {
        Some((name, rest)) => source_of(&format!("{chart}/{SUBCHART}{name}"), rest),
        None if [".yml", ".tpl", ".txt", ".json"].iter().any(|ending| field.ends_with(ending)) => {
            format!("{chart}/templates/{field}")
        }
        None => format!("{chart}/templates/{field}.yaml"),
    }
}

/// Paths for the template of a field of `objects`, the best first. Helm skips names that start with `_`.
fn file_names(field: &str) -> impl Iterator<Item = String> {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '-' };
    let part = |part: &str| part.trim_start_matches(['_', '.']).chars().map(safe).collect::<String>();
    let parts: Vec<String> = field.split('/').map(part).filter(|part| !part.is_empty()).collect();
    let stem =
        parts.join("/").trim_end_matches(".yaml").trim_end_matches(".yml").replace("NOTES.txt", "checks");
    let stem = if stem.is_empty() { "objects".to_owned() } else { stem };
    // Template text in the values may know the first name as that of the converted chart's file.
    let plain = [format!("templates/{stem}.yaml"), format!("templates/{stem}.yml")];
    plain.into_iter().chain((2..).map(move |number| format!("templates/{stem}-{number}.yaml")))
}
