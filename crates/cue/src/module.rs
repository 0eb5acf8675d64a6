//! `cue.mod/module.cue`, and the other modules that it requires.
//!
//! Nothing is fetched here. The host puts each required module's files in [`Requirement::folder`].

use cuechart_data::semver::Version;
use cuechart_data::{Code, Diagnostic, FileId, SourceFile, Span, Str};

use crate::Program;
use crate::files::{is_inside, join};
use crate::syntax::{self, Decl, DeclKind, Expr, ExprKind, Field, Import};

/// The path of a module's declaration.
pub const MODULE_FILE: &str = "cue.mod/module.cue";
/// The folder that holds the required modules.
pub const DEPENDENCIES_FOLDER: &str = "cue.mod/dep";

/// What `cue.mod/module.cue` declares.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The prefix of the module's import paths, without a major version.
    pub path: Option<Str>,
    /// Its major version, such as `v0`, if it names one.
    pub major: Option<Str>,
    /// `language.version`, and where it is written.
    pub language: Option<(Str, Span)>,
    /// Its `deps`.
    pub requirements: Vec<Requirement>,
}

/// One version of another module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    /// The module's path, without a major version.
    pub path: Str,
    /// Such as `v1.2.3`.
    pub version: Str,
    /// Whether it serves imports that name no major version, when several are required.
    pub is_default: bool,
    /// Where it is written.
    pub span: Span,
}

impl Requirement {
    /// Such as `v1`.
    pub fn major(&self) -> &str {
        self.version.split('.').next().unwrap_or("")
    }

    /// Where its files are, in the main module.
    pub fn folder(&self) -> String {
        format!("{DEPENDENCIES_FOLDER}/{}@{}", self.path, self.version)
    }

    /// Whether the two are versions of one module, of which a program has only one.
    pub fn is_same_module(&self, other: &Requirement) -> bool {
        self.path == other.path && self.major() == other.major()
    }

    /// Adds it to `list`, or raises the version that is there. Tells whether the list changed.
    pub fn raise_in(&self, list: &mut Vec<Requirement>) -> bool {
        let version = |one: &Requirement| Version::parse(&one.version).unwrap_or_default();
        match list.iter_mut().find(|other| other.is_same_module(self)) {
            Some(other) if version(self).compare(&version(other)).is_le() => return false,
            Some(other) => other.version = self.version.clone(),
            None => list.push(Requirement { is_default: false, ..self.clone() }),
        }
        true
    }
}

/// A module that imports can reach.
pub(crate) struct Dependency {
    requirement: Requirement,
    module: Module,
}

impl Module {
    /// Reads the file, which holds only data.
    pub fn parse(source: &SourceFile) -> Result<Module, Diagnostic> {
        let file = syntax::parse_file(source)?;
        let declared = string_at(&file.decls, &["module"]).map(|(path, _)| path);
        let mut module = Module {
            path: declared.as_ref().map(|path| Import::split(path).0.into()),
            major: declared.as_ref().and_then(|path| Import::major(path)).map(Str::from),
            language: string_at(&file.decls, &["language", "version"]),
            requirements: Vec::new(),
        };
        for entry in structs_at(&file.decls, "deps").flat_map(fields) {
            let Some(name) = entry.label.name() else { continue };
            let inner = || structs_at(&file.decls, "deps").flat_map(|deps| structs_at(deps, name));
            let is_true = |field: &Field| matches!(field.value.kind, ExprKind::Bool(true));
            let requirement = Requirement {
                path: Import::split(name).0.into(),
                version: inner().find_map(|decls| string_at(decls, &["v"])).unwrap_or_default().0,
                is_default: inner().flat_map(|decls| named(decls, "default")).any(is_true),
                span: entry.label_span,
            };
            let is_canonical = Version::parse(&requirement.version)
                .is_some_and(|one| format!("v{one}") == requirement.version);
            if !is_inside(&requirement.path)
                || !is_canonical
                || Import::major(name).is_some_and(|major| major != requirement.major())
            {
                return Err(Diagnostic::error(
                    Code::CueModule,
                    format!("{name} needs a version `v` of its major version"),
                )
                .at(entry.label_span)
                .with_help("write it as \"example.com/lib@v1\": v: \"v1.2.3\""));
            }
            if !module.requirements.iter().any(|other| other.is_same_module(&requirement)) {
                module.requirements.push(requirement);
            }
        }
        Ok(module)
    }

    /// The modules to load, as cue selects them: those that this one requires, and for any other
    /// that they require, the highest version among them. `read` gives a module's own declaration.
    pub fn select<E>(
        &self,
        mut read: impl FnMut(&Requirement) -> Result<Module, E>,
    ) -> Result<Vec<(Requirement, Module)>, E> {
        let (mut selected, mut indirect) = (Vec::new(), Vec::new());
        for requirement in &self.requirements {
            let module = read(requirement)?;
            let is_new = |one: &&Requirement| !self.requirements.iter().any(|own| own.is_same_module(one));
            module.requirements.iter().filter(is_new).for_each(|one| _ = one.raise_in(&mut indirect));
            selected.push((requirement.clone(), module));
        }
        for requirement in indirect {
            selected.push((requirement.clone(), read(&requirement)?));
        }
        Ok(selected)
    }

    /// The major version of the module `path` that this one's imports mean when they name none.
    fn default_major(&self, path: &str) -> Option<&str> {
        if self.path.as_deref() == Some(path) {
            return Some(self.major.as_deref().unwrap_or("v0"));
        }
        match self.requirements.iter().filter(|one| one.path == path).collect::<Vec<_>>()[..] {
            [only] => Some(only.major()),
            ref several => several.iter().find(|one| one.is_default).map(|one| one.major()),
        }
    }
}

impl Program {
    /// The folders that could hold the package which the file `importer` imports: in the module
    /// itself, and in those that it depends on.
    pub(crate) fn module_folders(&self, import: &str, importer: FileId) -> Result<Vec<String>, Diagnostic> {
        let main = self.module()?;
        let select = || {
            let selected = main.select(|requirement| self.read_module(&requirement.folder()))?;
            Ok(selected.into_iter().map(|(requirement, module)| Dependency { requirement, module }).collect())
        };
        let dependencies: &[Dependency] =
            self.dependencies.get_or_init(select).as_ref().map_err(Clone::clone)?;
        let root = self.roots.borrow().get(&importer).cloned();
        let owner = root.and_then(|root| dependencies.iter().find(|one| one.requirement.folder() == root));
        let owner = owner.map_or(main, |dependency| &dependency.module);
        let below = |module: &str| {
            let rest = Import::split(import).0.strip_prefix(module)?;
            if rest.is_empty() { Some("") } else { rest.strip_prefix('/') }
        };
        let in_dependency = |Dependency { requirement, .. }: &Dependency| {
            let rest = below(&requirement.path)?;
            // cue asks the main module, also for the imports of its dependencies.
            let major = Import::major(import)
                .or(main.default_major(&requirement.path))
                .or(owner.default_major(&requirement.path))?;
            (major == requirement.major())
                .then(|| join(&requirement.folder(), rest).trim_end_matches('/').into())
        };
        let is_own_major =
            main.major.as_deref().zip(Import::major(import)).is_none_or(|(own, named)| own == named);
        let own = main.path.as_deref().and_then(below).filter(|_| is_own_major).map(String::from);
        Ok(own.into_iter().chain(dependencies.iter().filter_map(in_dependency)).collect())
    }
}

/// The folder of the required module that `folder` is in; empty for the main module.
pub(crate) fn root_of(folder: &str) -> &str {
    let Some(at) = folder.find('@').filter(|_| folder.starts_with(DEPENDENCIES_FOLDER)) else { return "" };
    &folder[..folder[at..].find('/').map_or(folder.len(), |end| at + end)]
}

fn fields(decls: &[Decl]) -> impl Iterator<Item = &Field> {
    decls
        .iter()
        .filter_map(|decl| if let DeclKind::Field(field) = &decl.kind { Some(&**field) } else { None })
}

fn named<'a>(decls: &'a [Decl], name: &'a str) -> impl Iterator<Item = &'a Field> {
    fields(decls).filter(move |field| field.label.name().is_some_and(|own| own == name))
}

fn structs_at<'a>(decls: &'a [Decl], name: &'a str) -> impl Iterator<Item = &'a [Decl]> {
    named(decls, name).filter_map(|field| {
        if let ExprKind::Struct(inner) = &field.value.kind { Some(&inner[..]) } else { None }
    })
}

fn string_at(decls: &[Decl], path: &[&str]) -> Option<(Str, Span)> {
    match path {
        [name] => named(decls, name).find_map(|field| match &field.value {
            Expr { kind: ExprKind::String(text), span, .. } => Some((text.clone(), *span)),
            _ => None,
        }),
        _ => structs_at(decls, path.first()?).find_map(|inner| string_at(inner, &path[1..])),
    }
}
