//! The files of one chart's package.

use std::collections::BTreeMap;

use cuechart_analyze::{Compiled, Defines, Piece, Shapes, Unit, is_about_chart};
use cuechart_cue::syntax::{Decl, Expr, ExprKind, Label, Layout};
use cuechart_data::{Kinds, Map, Node, SourceMap, Str, Value};
use cuechart_helm::{Chart, Manifest};
use cuechart_term::{Head, Id, Input, Monoid, ROOT_FIELDS};
use rustc_hash::FxHashMap;

use super::derived::Derived;
use super::files::{Package, field, instance, nested, passed, stem};
use super::values::ValuesPrinter;
use super::{Printer, library, prefixes, refusals, tidy};
use crate::names::{camel_case, package_name, unique};
use crate::whole::kept_file;

/// What all the charts of a tree share.
pub struct Module<'a> {
    pub path: String,
    pub defines: &'a Defines,
    pub shapes: &'a Shapes,
    pub sources: &'a SourceMap,
    pub schemas: &'a cuechart_schema::Schemas,
    /// Whether the chart fails unless it is given values.
    pub refuses_defaults: bool,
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
        awaited: Default::default(),
        definitions: Default::default(),
        common: Default::default(),
        derived: Derived::new(module.shapes, chart.values),
        body: Default::default(),
        weights: FxHashMap::default(),
        assumed: FxHashMap::default(),
    };
    let mut package = Package::new(package_name(&unit.path), unit.folder());
    let defaults = module.refuses_defaults.then(|| super::awaited::inputs(module.shapes, chart.values));
    for piece in &mut chart.pieces {
        piece.refusals =
            refusals::flatten(printer.ir, piece.refusals, refusals::Form::Errors(&chart.routines));
        if let Some(defaults) = &defaults {
            printer.awaited.extend(super::awaited::errors(
                printer.ir,
                piece.refusals,
                &chart.routines,
                defaults,
            ));
        }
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
            if one.is_some() {
                this.reserve_inner_names();
            }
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

    /// Helm's top-level dot as data.
    fn root(&mut self, has_files: bool) -> Decl {
        let root = self.ir.input(Input::Root);
        let empty = self.ir.constant(&Map::new().into());
        let mut fields = ROOT_FIELDS.map(|name| (name, self.ir.field(root, name)));
        for (name, value) in &mut fields {
            match *name {
                "Files" if !has_files => *value = empty,
                "Subcharts" => *value = self.shortened(*value),
                _ => {}
            }
        }
        let record = self.ir.record(&fields);
        let (lets, value) = self.in_body(&[record], &[], |this| this.expression(record));
        field("_root", tidy::embed(lets, value))
            .with_comment("What template text in the values sees as its dot.")
    }

    /// The subcharts' dots without what would repeat: the release and the cluster, the test that each is on, and their
    /// files, which cuechart finds by itself.
    fn shortened(&mut self, dots: Id) -> Id {
        let (root, mut short) = (self.ir.input(Input::Root), FxHashMap::default());
        for term in self.ir.terms(&[dots]) {
            let Some(&key) = self.ir.args(term).first().filter(|_| *self.ir.head(term) == Head::Entry) else {
                continue;
            };
            let value = match self.ir.as_str(key).map(Str::as_str) {
                Some("Files") => self.ir.empty(Monoid::Map),
                Some("Release" | "Capabilities") => {
                    let field = self.ir.raw(Head::Get, &[root, key]);
                    self.ir.raw(Head::Sure, &[field])
                }
                _ => continue,
            };
            short.insert(term, self.ir.raw(Head::Entry, &[key, value]));
        }
        let mut pieces = Vec::new();
        for piece in self.ir.pieces(Monoid::Map, dots) {
            let (is_on, dot) = match self.ir.args(piece)[..] {
                [is_on, dot, _] if *self.ir.head(piece) == Head::If => (is_on, dot),
                _ => (self.ir.bool(true), piece),
            };
            let mut done = short.clone();
            done.insert(is_on, self.ir.bool(true));
            let dot = self.ir.replace(dot, &mut done, &|_, _| true);
            pieces.push(self.ir.when(Monoid::Map, is_on, dot));
        }
        self.ir.join(Monoid::Map, &pieces)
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
