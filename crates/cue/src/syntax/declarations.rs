//! A file's top-level declarations without their layout, for telling whether code was changed.

use cuechart_data::{Diagnostic, SourceFile, Str};

use super::format::format_on_one_line;
use super::{DeclKind, parse_code};

/// One top-level declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// The field that it declares. `None` for anything else, which may affect every field.
    pub name: Option<Str>,
    /// Its text, the same whatever its comments, blanks and line breaks.
    pub code: String,
    /// The imports that it may use, each as its name and its path.
    pub imports: Vec<(Str, Str)>,
}

impl Declaration {
    /// Every name that it may refer to, among other words.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.code.split(|c: char| !c.is_alphanumeric() && !"_#$".contains(c)).filter(|word| !word.is_empty())
    }
}

/// The declarations of a file, in order.
pub fn declarations(source: &SourceFile) -> Result<Vec<Declaration>, Diagnostic> {
    let (file, _) = parse_code(source, usize::MAX)?;
    let code =
        file.decls.iter().filter(|decl| !matches!(decl.kind, DeclKind::Comment | DeclKind::Attribute(_)));
    let declarations = code.map(|decl| {
        let name = match &decl.kind {
            DeclKind::Field(field) if field.alias.is_none() => field.label.name().cloned(),
            DeclKind::Let(name, _) => Some(name.name.clone()),
            _ => None,
        };
        let mut found = Declaration { name, code: format_on_one_line(decl), imports: Vec::new() };
        let used = file.imports.iter().filter(|import| found.words().any(|word| word == import.name()));
        found.imports = used.map(|import| (import.name().into(), import.path.clone())).collect();
        found.imports.sort();
        found
    });
    Ok(declarations.collect())
}
