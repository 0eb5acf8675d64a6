//! The attributes that bring in something from outside: `@tag`, `@if` and `@embed`.

use cuechart_data::{Code, Diagnostic, SourceMap, Span};

use crate::eval::ir::Expr;
use crate::eval::session::Session;
use crate::eval::value::{Kinds, Val};
use crate::files::{is_inside, join};
use crate::load::{Package, PackageFile, Program};
use crate::syntax::{self, Attribute, BinaryOp, DeclKind, ExprKind, File, UnaryOp};

fn invalid(attribute: &Attribute, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::CueAttribute, message).at(attribute.span)
}

/// The value of `key=value` among an attribute's arguments.
fn option<'t>(attribute: &'t Attribute, key: &str) -> Option<&'t str> {
    attribute.body.split(',').find_map(|argument| {
        let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
        (name.trim() == key).then(|| value.trim().trim_matches('"'))
    })
}

fn file_attributes(file: &File) -> impl Iterator<Item = &Attribute> {
    file.header.iter().chain(&file.decls).filter_map(|decl| match &decl.kind {
        DeclKind::Attribute(attribute) => Some(attribute),
        _ => None,
    })
}

impl Program {
    /// Whether the `@if` and `@ignore` attributes of a file let it into its package.
    pub(crate) fn is_included(&self, header: &File) -> Result<bool, Diagnostic> {
        let mut included = true;
        for attribute in file_attributes(header) {
            if attribute.name == "if" {
                let condition = syntax::parse_expr(&SourceMap::new().add("", attribute.body.as_str()));
                let holds = condition.ok().and_then(|condition| self.holds(&condition));
                included &= holds
                    .ok_or_else(|| invalid(attribute, "`@if` takes tags joined by `&&`, `||` and `!`"))?;
            }
            included &= attribute.name != "ignore";
        }
        Ok(included)
    }

    fn holds(&self, condition: &syntax::Expr) -> Option<bool> {
        crate::with_stack(|| match &condition.kind {
            ExprKind::Ident(name) => Some(self.has_flag(name)),
            ExprKind::Paren(inner) => self.holds(inner),
            ExprKind::Unary(UnaryOp::Not, inner) => self.holds(inner).map(|holds| !holds),
            ExprKind::Binary(BinaryOp::And, left, right) => Some(self.holds(left)? & self.holds(right)?),
            ExprKind::Binary(BinaryOp::Or, left, right) => Some(self.holds(left)? | self.holds(right)?),
            _ => None,
        })
    }

    fn has_flag(&self, flag: &str) -> bool {
        let is_set = self.tags.iter().any(|(name, value)| name == flag && value.is_none());
        if is_set {
            self.used_tags.borrow_mut().insert(flag.into());
        }
        is_set
    }
}

impl<'a> Session<'a> {
    /// What `attribute` unifies its field with, if anything.
    pub(crate) fn injected(
        &self,
        package: &Package,
        file: &PackageFile,
        attribute: &Attribute,
    ) -> Result<Option<&'a Expr<'a>>, Diagnostic> {
        match attribute.name.as_str() {
            "tag" if package.is_main => self.tag(attribute),
            "embed"
                if file_attributes(&file.syntax)
                    .any(|one| one.name == "extern" && one.body.trim() == "embed") =>
            {
                self.embedded(&file.folder, attribute).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn tag(&self, attribute: &Attribute) -> Result<Option<&'a Expr<'a>>, Diagnostic> {
        let (program, span) = (self.program, attribute.span);
        let name = attribute.body.split(',').next().unwrap_or_default().trim();
        let given =
            program.tags.iter().rev().find_map(|(tag, value)| value.as_deref().filter(|_| tag == name));
        if given.is_some() {
            program.used_tags.borrow_mut().insert(name.into());
        }
        let short = || option(attribute, "short")?.split('|').find(|flag| program.has_flag(flag));
        let own = self
            .tags
            .iter()
            .find(|(tag, _)| *tag == name || option(attribute, "var") == Some(tag))
            .map(|(_, value)| *value);
        let Some(text) = own.or(given).or_else(short) else { return Ok(None) };
        let kind = option(attribute, "type").unwrap_or("string");
        let number = |kinds| self.parse_signed(text, span).filter(|number| number.kinds().admits(kinds));
        let value = match kind {
            "string" => Some(self.string(text)),
            "int" => number(Kinds::INT),
            "number" => number(Kinds::NUMBER),
            "bool" => crate::stdlib::parse_bool(text).map(Val::Bool),
            _ => return Err(invalid(attribute, "the type of a tag is string, int, number or bool")),
        };
        let value =
            value.ok_or_else(|| invalid(attribute, format!("the tag {name} takes {kind}, not {text:?}")))?;
        Ok(Some(self.constant(value, span)))
    }

    fn embedded(&self, folder: &str, attribute: &Attribute) -> Result<&'a Expr<'a>, Diagnostic> {
        let (path, is_glob) = match (option(attribute, "file"), option(attribute, "glob")) {
            (Some(path), None) => (path, false),
            (None, Some(path)) => (path, true),
            _ => return Err(invalid(attribute, "`@embed` takes either `file` or `glob`")),
        };
        if !is_inside(path) {
            return Err(invalid(attribute, "an embedded file must be in the package's folder or below it"));
        }
        if !is_glob {
            return self.embedded_file(&join(folder, path), attribute);
        }
        let (below, pattern) = path.rsplit_once('/').unwrap_or(("", path));
        if below.contains(['*', '?', '[']) || pattern.contains("**") {
            return Err(invalid(attribute, "only the last part of a glob may have wildcards"));
        }
        let mut fields = Vec::new();
        for name in self.program.list(join(folder, below).trim_end_matches('/')).iter() {
            if (!name.starts_with('.') || pattern.starts_with('.'))
                && crate::stdlib::glob(pattern, name, '/') == Some(true)
            {
                let path = join(below, name);
                fields.push(self.data_field(
                    &path,
                    self.embedded_file(&join(folder, &path), attribute)?,
                    Span::NONE,
                ));
            }
        }
        if fields.is_empty() && option(attribute, "allowEmptyGlob").is_none() {
            return Err(invalid(attribute, format!("no file matches {path}")));
        }
        Ok(self.struct_expr(&fields, attribute.span))
    }

    fn embedded_file(&self, path: &str, attribute: &Attribute) -> Result<&'a Expr<'a>, Diagnostic> {
        let span = attribute.span;
        if self.program.leads_outside(path) {
            return Err(invalid(
                attribute,
                format!("{path} is a link that leaves the module, and cannot be embedded"),
            ));
        }
        let read = || self.program.read(path).map_err(|error| error.at(span));
        match option(attribute, "type").or(path.rsplit_once('.').map(|(_, extension)| extension)) {
            Some("binary") => {
                let bytes = self.program.read_bytes(path).map_err(|error| error.at(span))?;
                Ok(self.constant(Val::Bytes(self.slice(&bytes)), span))
            }
            Some("text" | "txt") => Ok(self.constant(self.string(&read()?.text), span)),
            Some(kind @ ("json" | "yaml" | "yml" | "toml")) => match self.documents(&*read()?, kind)?[..] {
                [only] => Ok(only),
                _ => Err(invalid(attribute, format!("{path} must hold exactly one document"))),
            },
            _ => {
                Err(invalid(attribute, format!("give the type of {path}: json, yaml, toml, text or binary")))
            }
        }
    }
}
