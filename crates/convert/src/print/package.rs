//! The files of one chart's package.

use std::collections::BTreeMap;

use cuechart_cue::syntax::{
    BinaryOp, Clause, Decl, DeclKind, Expr, ExprKind, File, Ident, Import, Label, Layout, format_file,
    is_plain_label,
};
use cuechart_data::{Kinds, Map, Node, SourceMap, Str, Value};
use cuechart_helm::{Chart, Manifest};
use rustc_hash::FxHashMap;

use super::derived::Derived;
use super::refusals;
use super::values::ValuesPrinter;
use super::{Printer, data_label, library, prefixes, tidy};
use crate::names::{camel_case, package_name, unique};
use crate::whole::kept_file;
use cuechart_analyze::Defines;
use cuechart_analyze::Shapes;
use cuechart_analyze::{Compiled, Piece};
use cuechart_analyze::{Unit, is_about_chart};
use cuechart_term::{Head, Id, Input, Monoid, ROOT_FIELDS};

const STANDARD_IMPORTS: [&str; 5] = ["list", "math", "regexp", "strconv", "strings"];

/// What all the charts of a tree share.
pub struct Module<'a> {
    pub path: String,
    pub defines: &'a Defines,
    pub shapes: &'a Shapes,
    pub sources: &'a SourceMap,
    pub schemas: &'a cuechart_schema::Schemas,
    /// Each definition that has been printed: its file, its name, and the named template that it comes from.
    pub helpers: std::cell::RefCell<Vec<(String, Str, Str)>>,
}

/// What the templates that a chart's package runs need of the chart.
#[derive(Clone, Copy)]
pub struct Needs {
    /// Whether a template that is kept reads its files.
    pub files: bool,
    /// Whether text from the values is run.
    pub tpl: bool,
}

/// A package's declarations, by the stem of their file.
struct Package {
    name: String,
    folder: String,
    files: BTreeMap<String, Vec<Decl>>,
    /// The import path of each name that may be referred to.
    imports: Vec<(String, String)>,
    /// Whether it is more than data.
    has_logic: bool,
}

impl Package {
    fn new(name: String, folder: String) -> Package {
        Package { name, folder, files: BTreeMap::new(), imports: Vec::new(), has_logic: true }
    }

    fn add(&mut self, stem: &str, decls: impl IntoIterator<Item = Decl>) {
        decls.into_iter().for_each(|decl| self.files.entry(stem.to_owned()).or_default().push(decl));
    }

    /// A `let` at the top of a file would clash with a parameter of its name, and three files are written later.
    fn may_add_to(&self, stem: &str) -> bool {
        let mut decls = self.files.get(stem).into_iter().flatten();
        !matches!(stem, "strict" | "reading" | "derived")
            && !decls.any(|decl| matches!(decl.kind, DeclKind::Let(..)))
    }

    fn write(self, out: &mut BTreeMap<String, String>) {
        for (stem, mut decls) in self.files {
            if self.has_logic && stem != "values" {
                super::wrap::members(&mut decls, 0);
            }
            let used = tidy::unquote(&mut decls, &mut Vec::new());
            let standard = STANDARD_IMPORTS.into_iter().filter(|name| used.contains(*name));
            let mut imports: Vec<Import> = standard.map(|name| Import::new(name, None)).collect();
            let first_other = imports.len();
            imports.extend(used.contains("helm").then(|| Import::new(cuechart_package::HELM_LIBRARY, None)));
            imports.extend(
                self.imports
                    .iter()
                    .filter(|(name, _)| used.contains(name.as_str()))
                    .map(|(name, path)| Import::new(path.as_str(), Some(name))),
            );
            if let Some(import) = imports.get_mut(first_other).filter(|_| first_other > 0) {
                import.trivia.blank_before = true;
            }
            let file =
                File { package: Some(Ident::new(self.name.as_str())), imports, decls, ..File::default() };
            out.insert(format!("{}{stem}.cue", self.folder), format_file(&file));
        }
    }
}

fn field(name: &str, value: Expr) -> Decl {
    Decl::field(Label::Ident(name.into()), value).after_blank()
}

/// `outer: key: value`
fn nested(outer: &str, key: &str, value: Expr) -> Decl {
    field(outer, Expr::structure(vec![Decl::field(data_label(key), value)]))
}

fn passed(names: &[&str]) -> Vec<Decl> {
    names
        .iter()
        .map(|name| Decl::field(data_label(name.trim_start_matches('_')), Expr::ident(*name)))
        .collect()
}

fn instance(package: &str, fields: Vec<Decl>) -> Expr {
    Expr::binary(
        BinaryOp::Unify,
        Expr::ident(package),
        Expr::inline_struct(fields).with_layout(Layout::Block),
    )
}

/// A file's stem: its path as one word, which CUE will not take for a test, a tool or a hidden file.
fn stem(path: &str) -> String {
    let path = path.strip_prefix("templates/").unwrap_or(path);
    let path = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let words: Vec<&str> =
        path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "unnamed".to_owned() } else { words.join("-").to_lowercase() }
}

pub fn print_chart(
    module: &Module<'_>,
    chart: &mut Compiled<'_>,
    typed: &crate::simplify::Typed,
    needs: Needs,
    out: &mut BTreeMap<String, String>,
) -> Result<(), cuechart_data::Diagnostic> {
    let (unit, calls_tpl) = (chart.unit, needs.tpl);
    let mut printer = Printer {
        ir: &mut chart.ir,
        unit,
        defines: module.defines,
        shapes: module.shapes,
        kept: &chart.kept,
        routines: &chart.routines,
        typed,
        single_files: Vec::new(),
        definitions: Default::default(),
        common: Default::default(),
        derived: Derived::new(module.shapes, chart.values),
        body: Default::default(),
        weights: FxHashMap::default(),
        assumed: FxHashMap::default(),
    };
    let mut package = Package::new(package_name(&unit.path), unit.folder());
    for piece in &mut chart.pieces {
        piece.refusals =
            refusals::flatten(printer.ir, piece.refusals, refusals::Form::Errors(&chart.routines));
        refusals::join_loops(printer.ir, piece);
        let single = printer.only_document(piece.result).map(|_| piece.file.clone());
        printer.single_files.extend(single);
    }
    chart.pieces.sort_by(|a, b| a.file.cmp(&b.file));
    let mut bodies: Vec<Vec<Id>> =
        chart.pieces.iter().map(|piece| vec![piece.result, piece.refusals]).collect();
    printer.name_definitions(&bodies.concat());
    let body = |(number, _): (&u32, _)| vec![chart.routines[*number as usize].body];
    let roots: Vec<Id> =
        bodies.iter().cloned().chain(printer.definitions.all.iter().map(body)).flatten().collect();
    bodies.extend(printer.definitions.all.iter().filter(|(_, own)| own.library.is_none()).map(body));
    printer.name_common(&bodies);
    let common =
        printer.common_fields().into_iter().map(|(name, value)| field(&name, prefixes::shortened(value)));
    let common: Vec<Decl> = common.collect();
    package.add("common", common);
    for piece in &chart.pieces {
        let decls = printer.file(piece);
        let own = stem(piece.file.strip_prefix(&format!("{}/", unit.path)).unwrap_or(&piece.file));
        let name = unique(&own, |name| {
            matches!(name, "package" | "values" | "strict" | "subcharts" | "files" | "reading" | "derived")
                || package.files.contains_key(name)
        });
        package.add(&name, decls);
    }
    let subcharts = printer.subcharts(module, &chart.conditions, &mut package);
    let values = ValuesPrinter {
        shapes: module.shapes,
        sources: module.sources,
        schemas: Some(module.schemas),
        subcharts,
    }
    .chart(chart.values);
    package.add("values", [field("#Values", values)]);
    package.add("package", contract(unit));
    crds(module, unit, &mut package, out)?;

    let inputs: Vec<Head> =
        printer.ir.terms(&roots).into_iter().map(|term| printer.ir.head(term).clone()).collect();
    let has_files = inputs.contains(&Head::Input(Input::Files)) || needs.files;
    if has_files {
        package.add(
            "files",
            [field("_files", Expr::from_value(&unit.readable_files().into()))
                .with_comment("The chart's other files, by path.")],
        );
    }
    if !has_files && calls_tpl {
        let folder = format!("{}/{}", cuechart_package::CHART_FILES, unit.folder());
        let others = unit
            .tree
            .chart
            .files
            .iter()
            .filter(|file| !is_about_chart(&file.path) && !file.path.starts_with('.'));
        out.extend(others.map(|file| kept_file(folder.trim_end_matches('/'), file)));
    }
    let has_root = inputs.contains(&Head::Input(Input::Root));
    if has_root {
        package.add("package", [printer.root(has_files)]);
    }
    printer.definitions(module, has_root, &mut package, out);
    package.add("derived", printer.derived_fields());
    package.write(out);
    Ok(())
}

/// `reading.cue` of the top chart, whose package has this `name`.
pub fn reading(name: String, [rules, while_off, while_set]: [Node; 3], out: &mut BTreeMap<String, String>) {
    let mut package = Package::new(name, String::new());
    let parts = [
        (
            cuechart_package::READING,
            rules,
            "How the chart read each value, which decides what else cuechart takes there, and what it refuses.\nThe manual's page on converting explains the words.",
        ),
        (
            cuechart_package::WHILE_OFF,
            while_off,
            "While a subchart is off, Helm leaves out its defaults. cuechart then puts these under your values.",
        ),
        (
            cuechart_package::WHILE_SET,
            while_set,
            "Once you give a subchart any value, Helm keeps these nulls. cuechart then puts them under your values.",
        ),
    ];
    for (name, data, comment) in parts.into_iter().filter(|(name, data, _)| {
        *name == cuechart_package::READING || data.as_map().is_some_and(|map| !map.is_empty())
    }) {
        package.add("reading", [field(name, without_repeats(&data)).with_comment(comment)]);
    }
    package.write(out);
}

/// Data in which a large map that equals an earlier one beside it refers to that.
fn without_repeats(data: &Node) -> Expr {
    const LEAST_LEAVES: usize = 4;
    let Some(map) = data.as_map().filter(|map| !map.is_empty()) else { return Expr::from_value(data) };
    let member = |(key, value): (&Str, &Node)| {
        let is_large = value.scalars().len() >= LEAST_LEAVES;
        let first = is_large
            .then(|| map.iter().find(|(own, other)| *other == value && is_plain_label(own)))
            .flatten();
        let first = first.map(|(first, _)| first).filter(|first| *first != key);
        Decl::field(
            Label::key(key.clone()),
            first.map_or_else(|| without_repeats(value), |first| Expr::ident(first.clone())),
        )
    };
    Expr::structure(map.iter().map(member).collect())
}

/// The CUE of a package that keeps its whole chart in `folder`.
pub fn whole_chart(
    chart: &Chart,
    shapes: &Shapes,
    folder: &str,
    reason: &str,
    sources: &SourceMap,
) -> BTreeMap<String, String> {
    let (mut package, mut out) =
        (Package::new(package_name(&chart.metadata.name), String::new()), BTreeMap::new());
    package.add(
        "values",
        [field(
            "#Values",
            ValuesPrinter { shapes, sources, schemas: None, subcharts: Vec::new() }.chart(Shapes::ROOT),
        )],
    );
    let rendered = field("_chart", library("Chart", vec![("folder", Expr::string(folder))]));
    package.add(
        "package",
        [field("meta", Expr::from_value(&chart.metadata.fields)), field("values", Expr::ident("#Values"))],
    );
    package.add("package", [rendered.with_comment(&format!("Still templates, in {folder}/: {reason}."))]);
    package.add(
        "package",
        ["objects", "crds", "notes"]
            .map(|part| Decl::field(Label::Ident(part.into()), Expr::ident("_chart").dot(part))),
    );
    package.write(&mut out);
    out
}

/// The fields that every package has.
fn contract(unit: &Unit) -> Vec<Decl> {
    let helm = |name: &str| Expr::ident("helm").dot(name);
    vec![
        field("meta", Expr::from_value(&unit.meta)),
        field("release", helm("#Release")).with_comment("Filled in at render time."),
        Decl::field(Label::Ident("cluster".into()), helm("#Cluster")),
        Decl::field(Label::Ident("values".into()), Expr::ident("#Values")),
        field(cuechart_package::QUOTED_NUMBERS, Expr::bool(true))
            .with_comment("As the chart did, cuechart takes \"8080\" for 8080 where a number is expected."),
        field("objects", Expr::inline_struct(Vec::new())),
    ]
}

/// `crds/` becomes a package of its own, which is read only when the CRDs are asked for.
fn crds(
    module: &Module<'_>,
    unit: &Unit,
    package: &mut Package,
    out: &mut BTreeMap<String, String>,
) -> Result<(), cuechart_data::Diagnostic> {
    let mut crds =
        Package { has_logic: false, ..Package::new("crds".to_owned(), format!("{}crds/", package.folder)) };
    for file in unit.tree.chart.crds() {
        let manifest = Manifest {
            source: format!("{}/{}", unit.path, file.path).into(),
            text: String::from_utf8_lossy(&file.bytes).into_owned(),
        };
        let documents: Vec<Node> = manifest
            .documents(module.sources)?
            .iter()
            .flat_map(|document| document.objects().to_vec())
            .collect();
        let path = file.path.strip_prefix("crds/").unwrap_or(&file.path);
        let value = if let [only] = &documents[..] {
            Expr::from_value(only)
        } else {
            Expr::from_value(&Value::from(documents))
        };
        crds.add(&stem(path), [nested("files", path, value)]);
    }
    if !crds.files.is_empty() {
        package.imports.push(("crdFolder".to_owned(), format!("{}/{}crds", module.path, package.folder)));
        package.add("package", [field("crds", Expr::ident("crdFolder").dot("files"))]);
        crds.write(out);
    }
    Ok(())
}

impl Printer<'_> {
    /// The declarations for one template file.
    fn file(&mut self, piece: &Piece) -> Vec<Decl> {
        let label = self.unit.label_of(&piece.file);
        let one = self.only_document(piece.result).filter(|_| piece.is_manifest);
        let (mut decls, fields) = self.in_body(&[one.unwrap_or(piece.result), piece.refusals], &[], |this| {
            let mut members = this.refusals(piece.refusals);
            if !piece.is_manifest {
                let notes =
                    (!this.ir.is_empty(piece.result)).then(|| field("notes", this.expression(piece.result)));
                let checks = (!members.is_empty()).then(|| nested("objects", &label, tidy::list(members)));
                return checks.into_iter().chain(notes).collect();
            }
            let value = match one.map(|map| this.piece_map(map)) {
                Some(value) if members.is_empty() && !matches!(value.kind, ExprKind::Struct(_)) => value,
                Some(value) => tidy::embed(members, value).with_layout(Layout::Block),
                None => {
                    members.extend(this.items(piece.result));
                    tidy::list(members)
                }
            };
            vec![nested("objects", &label, value)]
        });
        decls.extend(fields);
        prefixes::shorten(&mut decls);
        decls
    }

    /// A file's one document, as a map that is empty when the file is.
    fn only_document(&mut self, documents: Id) -> Option<Id> {
        let args = self.ir.args(documents);
        match self.ir.head(documents) {
            Head::Item => (self.ir.kinds(args[0]) == Kinds::MAP).then_some(args[0]),
            Head::If if self.ir.is_empty(args[2]) => {
                let document = self.only_document(args[1])?;
                Some(self.ir.when(Monoid::Map, args[0], document))
            }
            _ => None,
        }
    }

    /// Instantiates each subchart, and gives the types of their values.
    fn subcharts(
        &mut self,
        module: &Module<'_>,
        conditions: &[(Str, Id)],
        package: &mut Package,
    ) -> Vec<(Str, Expr)> {
        let mut types = Vec::new();
        for (subchart, (_, condition)) in
            self.unit.subcharts.iter().filter(|unit| !unit.is_library()).zip(conditions)
        {
            let alias = unique(&format!("{}Chart", camel_case(&subchart.name)), |name| {
                package.imports.iter().any(|(taken, _)| taken == name)
            });
            let folder = subchart.folder();
            package.imports.push((
                alias.clone(),
                format!("{}/{}:{}", module.path, folder.trim_end_matches('/'), package_name(&subchart.path)),
            ));
            types.push((subchart.name.clone(), Expr::ident(alias.as_str()).dot("#Values")));

            let values = || Expr::ident("values");
            let own = library(
                "Subchart",
                vec![("own", values().select(&subchart.name)), ("global", Expr::ident("inherited"))],
            );
            if types.len() == 1 {
                let (all, defaults) = (self.ir.input(Input::Values), self.ir.input(Input::Defaults));
                let mut global = self.ir.field(all, "global");
                if self.ir.shape(global).is_some_and(|shape| self.shapes[shape].default.as_map().is_some()) {
                    let defaults = self.ir.field(defaults, "global");
                    global = self.ir.call(cuechart_term::Function::Prune, &[global, defaults]);
                }
                let (_, global) = self.in_body(&[global], &[], |this| this.expression(global));
                package.add("subcharts", [Decl::binding("inherited", global)]);
            }
            let mut fields = vec![Decl::field(data_label("values"), own)];
            fields.extend(passed(&["release", "cluster"]));
            let name = format!("{alias}Instance");
            let key = format!("charts/{}", subchart.name);
            let (lets, clauses) = self.in_body(&[*condition], &[], |this| {
                if this.ir.as_bool(*condition) == Some(true) { Vec::new() } else { this.clauses(*condition) }
            });
            let part = |part: &str, clauses: &[Clause]| {
                let member = Decl::field(data_label(key.as_str()), Expr::ident(name.as_str()).dot(part));
                let member = if clauses.is_empty() {
                    member
                } else {
                    Decl::comprehension(clauses.to_vec(), tidy::block(Expr::structure(vec![member])))
                };
                field(
                    part,
                    tidy::embed(lets.clone(), Expr::structure(vec![member])).with_layout(Layout::Block),
                )
            };
            package.add(
                "subcharts",
                [
                    Decl::binding(name.as_str(), instance(&alias, fields)).after_blank(),
                    part("objects", &clauses),
                ],
            );
            if subchart.walk().iter().any(|unit| unit.tree.chart.crds().next().is_some()) {
                package.add("subcharts", [part("crds", &clauses)]);
            }
        }
        types
    }

    /// Helm's top-level dot as data.
    fn root(&mut self, has_files: bool) -> Decl {
        let root = self.ir.input(Input::Root);
        let empty = self.ir.constant(&Map::new().into());
        let fields: Vec<(&str, Id)> = ROOT_FIELDS
            .into_iter()
            .filter(|name| *name != "Subcharts")
            .map(|name| (name, if name == "Files" && !has_files { empty } else { self.ir.field(root, name) }))
            .collect();
        let record = self.ir.record(&fields);
        let (lets, value) = self.in_body(&[record], &[], |this| this.expression(record));
        field("_root", tidy::embed(lets, value))
            .with_comment("What template text in the values sees as its dot.")
    }

    /// Puts each definition in the file that its template came from.
    fn definitions(
        &mut self,
        module: &Module<'_>,
        has_root: bool,
        package: &mut Package,
        out: &mut BTreeMap<String, String>,
    ) {
        let numbers: Vec<u32> = self.definitions.all.keys().copied().collect();
        let values: Vec<Expr> = numbers.into_iter().map(|number| self.definition_value(number)).collect();
        let mut all: Vec<_> = self.definitions.all.values().cloned().zip(values).collect();
        let place = |template: &Str| {
            self.defines
                .get(template)
                .map(|define| (define.file.clone(), define.body().first().map(|item| item.span().start)))
        };
        all.sort_by_key(|(own, _)| (place(&own.template), own.template.clone(), own.name.clone()));
        let mut libraries: BTreeMap<Str, Package> = BTreeMap::new();
        let mut documented = None;
        for (definition, value) in all {
            let (define, template) = (self.defines.get(&definition.template), definition.template.clone());
            let mut decl = field(&definition.name, prefixes::shortened(value));
            if documented.replace((definition.template.clone(), definition.library.clone()))
                != Some((definition.template, definition.library.clone()))
            {
                decl = decl.with_comment(define.map_or("", |define| &define.comment));
            }
            let owner = match definition.library {
                Some(library) => libraries.entry(library.clone()).or_insert_with(|| {
                    Package::new(
                        package_name(&format!("{}/charts/{library}", self.unit.path)),
                        format!("{}charts/{library}/", package.folder),
                    )
                }),
                None => &mut *package,
            };
            let own = define.filter(|define| !define.is_file() && define.is_in_partial);
            let stem = own.map_or("helpers".to_owned(), |define| stem(&define.file));
            let stem = if owner.may_add_to(&stem) { stem } else { format!("{stem}-helpers") };
            module.helpers.borrow_mut().push((
                format!("{}{stem}.cue", owner.folder),
                definition.name.into(),
                template,
            ));
            owner.add(&stem, [decl]);
        }
        let inputs: &[&str] = if has_root {
            &["values", "release", "cluster", "meta", "_root"]
        } else {
            &["values", "release", "cluster", "meta"]
        };
        for (name, mut library) in libraries {
            let alias = format!("{}Library", camel_case(&name));
            package.imports.push((
                alias.clone(),
                format!("{}/{}:{}", module.path, library.folder.trim_end_matches('/'), library.name),
            ));
            package.add(
                "package",
                [field(&format!("_{}", camel_case(&name)), instance(&alias, passed(inputs)))],
            );
            let mut open: Vec<Decl> = inputs
                .iter()
                .map(|name| {
                    Decl::field(
                        Label::Ident(name.trim_start_matches('_').into()),
                        Expr::structure(vec![Decl::ellipsis()]),
                    )
                })
                .collect();
            open[0] = open[0].clone().with_comment("The chart that uses this library fills these in.");
            library.add("package", open);
            library.write(out);
        }
    }
}
