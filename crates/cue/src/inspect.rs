//! A program's code, for tools that compile it to something else.

use cuechart_data::{Diagnostic, Diagnostics, Node, SourceMap, Span};

use crate::syntax::{self, Attribute, Expr, ExprKind};
use crate::{Arena, Package, PackageFile, Program, Session};

impl Package {
    /// Its import path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its files, in the order that they are unified.
    pub fn code(&self) -> &[PackageFile] {
        &self.files
    }
}

impl PackageFile {
    /// The value of one of its fields, which is parsed now if that was put off.
    pub fn value<'a>(&'a self, written: &'a Expr) -> Result<&'a Expr, Diagnostic> {
        let position = self.deferred.binary_search_by_key(&written.span, |(skipped, _)| skipped.span).ok();
        let Some(position) = position.filter(|_| written.kind == ExprKind::Bottom) else {
            return Ok(written);
        };
        let (skipped, parsed) = &self.deferred[position];
        let whole = || syntax::parse_skipped(&self.source, *skipped, usize::MAX).map(|(value, _)| value);
        parsed.get_or_init(whole).as_ref().map_err(Clone::clone)
    }
}

impl Program {
    /// The data that an attribute such as `@embed` unifies its field with, if any.
    pub fn injected(
        &self,
        package: &Package,
        file: &PackageFile,
        attribute: &Attribute,
    ) -> Result<Option<Node>, Diagnostics> {
        let arena = Arena::new();
        let session = Session::new(self, &arena);
        session.injected(package, file, attribute)?.map(|data| session.detached(data).export()).transpose()
    }

    /// The value of an expression that refers only to the standard library, by its packages' names.
    pub fn constant(&self, expr: &Expr) -> Result<Node, Diagnostics> {
        let arena = Arena::new();
        let session = Session::new(self, &arena);
        session.value(&cuechart_data::Map::new().into()).evaluate(&Package::empty(), expr)?.export()
    }
}

/// The `//` lines directly above a label that starts its line.
pub fn comment_above(label: Span, sources: &SourceMap) -> Vec<String> {
    let Some(file) = sources.get(label.file) else { return Vec::new() };
    let before = file.text.get(..label.start as usize).unwrap_or("").trim_end_matches([' ', '\t']);
    let lines =
        before.strip_suffix('\n').unwrap_or("").rsplit('\n').map_while(|line| line.trim().strip_prefix("//"));
    let mut comment: Vec<String> =
        lines.map(|line| line.strip_prefix(' ').unwrap_or(line).to_owned()).collect();
    comment.reverse();
    comment
}
