//! What all of one evaluation shares: its holes, its warnings, and the way to its files.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cuechart_bundle::may_be_secret;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceFile, SourceMap, Span, yaml};
use cuechart_helm::Glob;

use super::Import;
use crate::holes::{as_text, word};
use crate::{Hole, Holes, Origin, Plan, relative_path};

pub(super) struct Context {
    pub sources: SourceMap,
    destination: PathBuf,
    variables: BTreeMap<String, String>,
    /// The variables that are holes although they are set, besides those with names like a secret's.
    open: BTreeSet<String>,
    /// The other variables that were read, whether they are set or not.
    pub variables_read: RefCell<BTreeSet<String>>,
    pub holes: RefCell<Holes>,
    pub warnings: RefCell<Vec<Diagnostic>>,
    /// The names of the environments that were declared, in order.
    pub environments: RefCell<Vec<String>>,
}

impl Context {
    pub fn new(import: &Import<'_>, open: &BTreeSet<String>, skipped: usize, sources: &SourceMap) -> Context {
        Context {
            sources: sources.clone(),
            destination: import.destination.into(),
            variables: import.variables.iter().filter(|(_, text)| !text.is_empty()).cloned().collect(),
            open: open.clone(),
            variables_read: RefCell::default(),
            holes: RefCell::new(Holes(vec![Hole::default(); skipped])),
            warnings: RefCell::default(),
            environments: RefCell::default(),
        }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// What a template gets for a variable.
    pub fn read_variable(&self, name: &str, is_required: bool) -> String {
        let is_secret = may_be_secret(name)
            || ["KEY", "PASS", "PWD"].iter().any(|end| name.to_uppercase().ends_with(end));
        let is_hole = self.variable(name).map_or(is_required, |_| is_secret || self.open.contains(name));
        if is_hole {
            return self.secret(Hole {
                name: name.to_lowercase(),
                origin: Origin::Variable(name.into()),
                ..Hole::default()
            });
        }
        self.variables_read.borrow_mut().insert(name.into());
        self.variable(name).unwrap_or("").into()
    }

    /// Says which variables the stack does not follow.
    pub fn warn_of_variables(&self, plan: &Plan) {
        let used = plan.used_holes(&[]);
        let is_followed =
            |name: &String| used.iter().any(|(_, hole)| hole.origin == Origin::Variable(name.clone()));
        let holes = plan.holes.0.iter().filter_map(|hole| match &hole.origin {
            Origin::Variable(name) => Some(name.clone()),
            _ => None,
        });
        let mut names: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for name in self.variables_read.take().into_iter().chain(holes).filter(|name| !is_followed(name)) {
            let state = match self.variable(&name) {
                Some(_) => "as it is now",
                None if plan.holes.0.iter().any(|hole| hole.origin == Origin::Variable(name.clone())) => {
                    "to be set, and equal to nothing else"
                }
                None => "to be unset, as it is now",
            };
            names.entry(state).or_default().insert(name);
        }
        for (state, names) in names {
            let names = Vec::from_iter(names).join(", ");
            let warning = Diagnostic::warning(
                Code::NoCounterpart,
                format!("the stack takes each of these variables {state}: {names}"),
            );
            self.warn(
                warning
                    .with_help("if one varies, import with it set, or make it one of the stack's `inputs`"),
            );
        }
    }

    /// The word for a secret, which is the same each time.
    pub fn secret(&self, hole: Hole) -> String {
        word(self.secret_number(hole))
    }

    pub fn secret_number(&self, hole: Hole) -> usize {
        let mut holes = self.holes.borrow_mut();
        let known = holes
            .0
            .iter()
            .position(|one| one.is_secret && (&one.origin, &one.note) == (&hole.origin, &hole.note));
        known.unwrap_or_else(|| {
            holes.0.push(Hole { is_secret: true, ..hole });
            holes.0.len() - 1
        })
    }

    /// A secret from the environment, in place of one that helmfile would get from `what`.
    pub fn instead_of(&self, what: &str, span: Span) -> String {
        let warning =
            Diagnostic::warning(Code::NoCounterpart, format!("a variable takes the place of {what}"));
        self.warn(warning.at(span).with_help("set it, or give the stack's secret a `command`"));
        self.secret(Hole { note: format!("In the helmfile, this was {what}."), ..Hole::default() })
    }

    pub fn has_holes(&self, text: &str) -> bool {
        !self.holes.borrow().within(text).is_empty()
    }

    pub fn warn(&self, warning: Diagnostic) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.iter().all(|known| known.message != warning.message) {
            warnings.push(warning);
        }
    }

    pub fn leave_out(&self, environment: &str, errors: &Diagnostics) {
        let message = format!("the environment {environment} is left out: {}", errors.summary(&self.sources));
        self.warn(Diagnostic::warning(Code::NotRead, message));
    }

    /// A path as the stack names it.
    pub fn shown(&self, path: &Path) -> String {
        relative_path(&self.destination, path)
    }

    /// The files that `name` means in `folder`. It is an error if there are none, unless `may_lack`.
    pub fn find(&self, folder: &Path, name: &Node, may_lack: bool) -> Result<Vec<PathBuf>, Diagnostic> {
        let pattern = self.text(name);
        if pattern.contains("://") || pattern.contains("::") {
            let error = Diagnostic::error(Code::NotRead, "this file is not on this machine").at(name.span);
            return Err(error.with_help("download it, and name the copy"));
        }
        let mut found = vec![folder.to_path_buf()];
        for part in Path::new(&pattern).iter().filter(|part| *part != ".").map(|part| part.to_string_lossy())
        {
            let glob = part.contains(['*', '?', '[']).then(|| Glob::new(&part)).flatten();
            let inner = |outer: PathBuf| match &glob {
                Some(glob) => {
                    let entries = Path::new(".").join(&outer).read_dir().into_iter().flatten().flatten();
                    let names = entries
                        .map(|entry| entry.file_name())
                        .filter(|name| glob.matches(&name.to_string_lossy()));
                    names.map(|name| outer.join(name)).collect()
                }
                None => vec![outer.join(&*part)],
            };
            found = found.into_iter().flat_map(inner).collect();
        }
        found.retain(|path| path.exists());
        found.sort();
        if found.is_empty() && !may_lack {
            return Err(Diagnostic::io("read", &folder.join(pattern), &"there is no such file").at(name.span));
        }
        Ok(found)
    }

    /// The documents of a file as helmfile itself reads them, to which `yes` is a text.
    pub fn parse(&self, file: &SourceFile) -> Result<Vec<Node>, Diagnostic> {
        let mut reader = yaml::Reader::new(file).with_two_booleans();
        let mut documents =
            std::iter::from_fn(|| reader.next_document().transpose()).collect::<Result<Vec<_>, _>>()?;
        documents.iter_mut().for_each(|document| self.mark_quoted(document));
        Ok(documents)
    }

    /// A hole between quotes is text, whatever fills it.
    pub fn mark_quoted(&self, node: &mut Node) {
        node.as_list_mut().into_iter().flatten().for_each(|item| self.mark_quoted(item));
        node.as_map_mut()
            .into_iter()
            .flat_map(|map| map.iter_mut())
            .for_each(|(_, inner)| self.mark_quoted(inner));
        if let Some(text) =
            node.as_str().filter(|text| self.has_holes(text) && self.written(node).as_deref() != Some(*text))
        {
            *node = Node::new(as_text(text), node.span);
        }
    }

    fn written(&self, node: &Node) -> Option<String> {
        Some(self.sources.get(node.span.file)?.text.get(node.span.range())?.to_owned())
    }

    /// A scalar where helmfile wants text. It gets `1.10` as it is written, and not as a number.
    pub fn text(&self, node: &Node) -> String {
        match node.as_str() {
            Some(text) => text.into(),
            None if node.is_null() => String::new(),
            None => {
                let written = self.written(node).filter(|text| yaml::resolve(text) == node.value);
                written.unwrap_or_else(|| yaml::key_text(node).unwrap_or_default().into())
            }
        }
    }

    /// The same for a field, if it is there and not empty.
    pub fn field(&self, node: &Node, name: &str) -> Option<String> {
        node.get(name).map(|field| self.text(field)).filter(|text| !text.is_empty())
    }
}

/// The items of a field that is a list.
pub(super) fn items<'n>(node: &'n Node, name: &str) -> &'n [Node] {
    node.get(name).and_then(|list| list.as_list()).unwrap_or_default()
}

/// A field that is a boolean, for which `yes` and `off` will do too.
pub(super) fn flag(node: &Node, name: &str) -> Option<bool> {
    let field = node.get(name)?;
    field.as_bool().or_else(|| yaml::resolve(field.as_str()?.trim()).as_bool())
}
