//! Packages, struct literals and what their names stand for.

use std::cell::RefCell;
use std::rc::Rc;

use cuechart_cue::syntax::{self, Decl, DeclKind, Expr, ExprKind, Field, Presence};
use cuechart_cue::{Package, PackageFile};
use cuechart_data::Str;
use cuechart_package::HELM_LIBRARY;
use cuechart_term::{Id, Known};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Evaluator, Fact, Place, Source, Vertex};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Regular(Str),
    Definition(Str),
    /// With the number of its package.
    Hidden(Str, usize),
}

impl Label {
    pub fn name(&self) -> &Str {
        let (Label::Regular(name) | Label::Definition(name) | Label::Hidden(name, _)) = self;
        name
    }

    pub fn is_regular(&self) -> bool {
        matches!(self, Label::Regular(_))
    }
}

/// One file of a package.
pub struct Unit<'a> {
    pub package: &'a Package,
    pub file: &'a PackageFile,
    number: usize,
    /// The fields at the top of any of the package's files.
    shared: Rc<FxHashSet<&'a str>>,
}

impl Unit<'_> {
    pub fn label(&self, label: &syntax::Label) -> Option<Label> {
        match label {
            syntax::Label::Ident(name) => Some(self.identifier(name)),
            syntax::Label::String(name) => Some(Label::Regular(name.clone())),
            _ => None,
        }
    }

    fn identifier(&self, name: &Str) -> Label {
        match name.as_bytes().first() {
            Some(b'_') => Label::Hidden(name.clone(), self.number),
            Some(b'#') => Label::Definition(name.clone()),
            _ => Label::Regular(name.clone()),
        }
    }
}

/// The declarations of a struct, sorted by what they do.
#[derive(Default)]
pub struct Literal<'a> {
    pub decls: &'a [Decl],
    /// The fields with fixed labels, and their positions.
    pub fields: FxHashMap<Label, Vec<(usize, &'a Field)>>,
    pub patterns: Vec<&'a Field>,
    /// The positions of the declarations that have to be run.
    pub tasks: Vec<usize>,
    names: FxHashMap<&'a str, Meaning<'a>>,
    /// Whether it declares anything that only a struct can have.
    pub is_struct: bool,
    pub is_open: bool,
}

#[derive(Clone, Copy)]
enum Meaning<'a> {
    Field(&'a Field),
    Let(&'a Expr),
}

pub type Env<'a> = Rc<Scope<'a>>;

pub struct Scope<'a> {
    up: Option<Env<'a>>,
    binding: Binding<'a>,
    pub unit: Rc<Unit<'a>>,
    pub known: Known,
    /// How many loops are around it.
    pub depth: u32,
}

pub enum Binding<'a> {
    File,
    Struct(Rc<Literal<'a>>, Vertex, RefCell<Vec<(&'a str, Vertex)>>),
    Name(&'a str, Vertex),
    /// `name={...}`, which names whatever the struct just inside becomes a part of.
    Alias(&'a str, Vertex),
    /// The list with this name is being built, and only its last element so far may be read.
    Previous(&'a str, Id),
}

pub enum Found<'a> {
    Vertex(Vertex),
    Previous(Id),
    /// A package of the standard library, by its name.
    Standard(&'a str),
    Nothing,
}

pub fn inside<'a>(up: &Env<'a>, binding: Binding<'a>, known: Known, depth: u32) -> Env<'a> {
    Rc::new(Scope { up: Some(up.clone()), binding, unit: up.unit.clone(), known, depth: depth.max(up.depth) })
}

pub fn named<'a>(up: &Env<'a>, name: &'a str, vertex: Vertex) -> Env<'a> {
    inside(up, Binding::Name(name, vertex), up.known.clone(), 0)
}

impl<'a> Evaluator<'a> {
    pub fn root(&mut self, package: &Rc<Package>) -> Vertex {
        if let Some(&root) = self.roots.get(&Rc::as_ptr(package)) {
            return root;
        }
        let kept: &'a Package = self.packages.alloc(package.clone());
        let mut shared = FxHashSet::default();
        for file in kept.code() {
            for decl in &file.syntax.decls {
                let DeclKind::Field(field) = &decl.kind else { continue };
                let syntax::Label::Ident(name) = &field.label else { continue };
                shared.insert(name.as_str());
                if kept.path() == HELM_LIBRARY
                    && kept.bindings.knows(name)
                    && let Ok(Expr { kind: ExprKind::Struct(function), .. }) = file.value(&field.value)
                {
                    self.library.insert(function.as_ptr(), name);
                }
            }
        }
        let (shared, number) = (Rc::new(shared), self.roots.len());
        let conjunct = |(position, file): (usize, &'a PackageFile)| {
            let unit = Rc::new(Unit { package: kept, file, number, shared: shared.clone() });
            let env =
                Rc::new(Scope { up: None, binding: Binding::File, unit, known: Known::default(), depth: 0 });
            (
                Place { frames: Vec::new(), rank: vec![position] },
                Source::Fact(Fact::Struct(&file.syntax.decls, env)),
            )
        };
        let root = self.vertex(kept.code().iter().enumerate().map(conjunct).collect(), Known::default(), 0);
        self.roots.insert(Rc::as_ptr(package), root);
        root
    }

    /// The field at the top of a package that is written as the identifier `name`.
    pub fn top_field(&mut self, root: Vertex, name: &str) -> Option<Vertex> {
        let root = self.expand(root);
        let label = self.cells[root].leaves.first()?.env.unit.identifier(&name.into());
        Some(self.child(root, &label)).filter(|&field| self.terms.as_bool(self.exists(field)) != Some(false))
    }

    pub(super) fn literal(&mut self, decls: &'a [Decl], unit: &Unit<'a>) -> Rc<Literal<'a>> {
        let sorted = || {
            let mut literal = Literal { decls, is_struct: decls.is_empty(), ..Literal::default() };
            for (position, decl) in decls.iter().enumerate() {
                match &decl.kind {
                    DeclKind::Field(field) => {
                        let label = unit.label(&field.label);
                        literal.is_struct |= label.as_ref().is_none_or(Label::is_regular);
                        if let syntax::Label::Ident(name) = &field.label {
                            literal.names.insert(name, Meaning::Field(field));
                        }
                        match (label, &field.label) {
                            (_, syntax::Label::Pattern(..)) => {
                                literal.patterns.push(field);
                                continue;
                            }
                            (Some(label), _) => {
                                literal.fields.entry(label).or_default().push((position, field))
                            }
                            (None, _) => literal.tasks.push(position),
                        }
                        literal.names.extend(
                            field.alias.iter().map(|alias| (alias.name.as_str(), Meaning::Field(field))),
                        );
                    }
                    DeclKind::Let(name, value) => drop(literal.names.insert(&name.name, Meaning::Let(value))),
                    DeclKind::Embed(_) | DeclKind::Comprehension(..) => literal.tasks.push(position),
                    DeclKind::Ellipsis(_) => literal.is_open = true,
                    DeclKind::Attribute(_) | DeclKind::Comment => {}
                }
            }
            literal.is_struct |= literal.tasks.is_empty();
            Rc::new(literal)
        };
        self.literals.entry((decls.as_ptr(), decls.len())).or_insert_with(sorted).clone()
    }

    pub(super) fn find(&mut self, name: &'a Str, env: &Env<'a>) -> Found<'a> {
        let mut top = None;
        for scope in std::iter::successors(Some(env), |scope| scope.up.as_ref()) {
            match &scope.binding {
                Binding::Name(own, vertex) if *own == name.as_str() => return Found::Vertex(*vertex),
                Binding::Alias(own, vertex) if *own == name.as_str() => {
                    return Found::Vertex(top.unwrap_or(*vertex));
                }
                Binding::Previous(own, state) if *own == name.as_str() => return Found::Previous(*state),
                Binding::Struct(literal, vertex, lets) => {
                    top = Some(*vertex);
                    match literal.names.get(name.as_str()) {
                        Some(Meaning::Field(field)) => {
                            return Found::Vertex(self.own_field(*vertex, field, scope));
                        }
                        Some(Meaning::Let(value)) => {
                            let known = lets
                                .borrow()
                                .iter()
                                .find(|(own, _)| *own == name.as_str())
                                .map(|&(_, vertex)| vertex);
                            return Found::Vertex(known.unwrap_or_else(|| {
                                let vertex = self.delay_named(name, value, scope);
                                lets.borrow_mut().push((name, vertex));
                                vertex
                            }));
                        }
                        None => {}
                    }
                }
                _ => {}
            }
        }
        let unit = &env.unit;
        match (unit.file.syntax.imports.iter().find(|import| import.name() == name.as_str()), top) {
            (Some(import), _) if cuechart_cue::is_standard_package(&import.path) => {
                Found::Standard(syntax::Import::split(&import.path).1)
            }
            (Some(import), _) => match self.program.import(&import.path, import.span) {
                Ok(package) => Found::Vertex(self.root(&package)),
                Err(errors) => {
                    self.fatal.get_or_insert(errors);
                    Found::Nothing
                }
            },
            (None, Some(root)) if unit.shared.contains(name.as_str()) => {
                Found::Vertex(self.child(root, &unit.identifier(name)))
            }
            _ => Found::Nothing,
        }
    }

    pub(super) fn delay_named(&mut self, name: &Str, value: &'a Expr, env: &Env<'a>) -> Vertex {
        let vertex = self.delay(value, env);
        self.cells[vertex].name = Some(name.clone());
        vertex
    }

    fn own_field(&mut self, holder: Vertex, field: &'a Field, env: &Env<'a>) -> Vertex {
        match (env.unit.label(&field.label), &field.label) {
            (Some(label), _) => self.child(holder, &label),
            (_, syntax::Label::Dynamic(key)) => {
                let key = self.operand(key, env);
                self.index(holder, key, env.depth)
            }
            _ => holder,
        }
    }
}

/// Whether a field makes its struct have it.
pub fn is_regular(field: &Field) -> bool {
    field.presence == Presence::Regular
}
