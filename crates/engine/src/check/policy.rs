//! A team's own constraints, in CUE. Each object is unified with the field that is named after its kind.

use std::rc::Rc;
use std::sync::Arc;

use cuechart_cue::{Arena, MemoryFiles, Package, Program, Session};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Path, SourceFile, SourceMap, Span, Step, json};
use cuechart_schema::Finding;

/// One file of constraints.
#[derive(Clone)]
pub struct Policy {
    program: Rc<Program>,
    package: Rc<Package>,
    file: Arc<SourceFile>,
}

impl std::fmt::Debug for Policy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Policy({})", self.file.name)
    }
}

/// A breach, and the constraint that it breaches.
pub(super) type Breach = (Finding, Span);

impl Policy {
    /// Reads a file, which may import CUE's standard library.
    pub fn new(file: Arc<SourceFile>, sources: &SourceMap) -> Result<Policy, Diagnostics> {
        let program = Program::new(MemoryFiles::default(), sources.clone());
        let package = program.load_files(&[(file.clone(), String::new())])?;
        Session::new(&program, &Arena::new()).instantiate(&package)?.validate()?;
        Ok(Policy { program: Rc::new(program), package, file })
    }

    pub(super) fn check(&self, object: &Node) -> Vec<Breach> {
        let Some(kind) = object.str_in(&["kind"]) else { return Vec::new() };
        let arena = Arena::new();
        let session = Session::new(&self.program, &arena);
        let unified = session
            .instantiate(&self.package)
            .and_then(|root| root.fill(kind, &without_nulls(object)).lookup(&[kind]));
        let mut breaches = Vec::new();
        match unified.and_then(|unified| unified.validate().and_then(|()| unified.export())) {
            Ok(full) => {
                breaches.extend(additions(&full, object).into_iter().map(|(mut path, present, leaf)| {
                    let absent = Path(path.0.split_off(present));
                    let message = format!("the policy requires `{absent}` to be {}", json::to_string(leaf));
                    (finding(path, message), leaf.span)
                }))
            }
            Err(errors) => breaches.extend(errors.iter().map(|error| self.breach(error, kind, object))),
        }
        breaches
    }

    fn breach(&self, error: &Diagnostic, kind: &str, object: &Node) -> Breach {
        let wanted = error
            .path
            .as_deref()
            .and_then(|path| path.strip_prefix(kind))
            .unwrap_or("")
            .trim_start_matches('.');
        let path = deepest(object, Path::default(), wanted);
        let message = match wanted.strip_prefix(&path.to_string()).unwrap_or("").trim_start_matches('.') {
            "" if kind == "Secret" && path.0.first() != Some(&"metadata".into()) => {
                "the value breaks the policy".into()
            }
            "" => error.message.clone(),
            absent => format!("`{absent}` is required by the policy"),
        };
        let rule = error.labels.iter().map(|label| label.span).find(|span| span.file == self.file.id);
        (finding(path, message), rule.unwrap_or_default())
    }
}

fn finding(path: Path, message: String) -> Finding {
    Finding { code: Code::Policy, path, is_about_key: false, message, help: None }
}

fn children(node: &Node) -> Vec<(Step, &Node)> {
    let fields = node
        .as_map()
        .into_iter()
        .flat_map(|map| map.iter())
        .map(|(key, child)| (Step::Key(key.clone()), child));
    let items =
        node.as_list().unwrap_or_default().iter().enumerate().map(|(at, child)| (Step::Index(at), child));
    fields.chain(items).filter(|(_, child)| !child.is_null()).collect()
}

/// The longest path into `node` with which the printed path `wanted` starts.
fn deepest(node: &Node, path: Path, wanted: &str) -> Path {
    let leads_there = |path: &Path| {
        wanted
            .strip_prefix(&path.to_string())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let next = children(node)
        .into_iter()
        .map(|(step, child)| (path.join(step), child))
        .find(|(path, _)| leads_there(path));
    next.map_or(path, |(path, child)| deepest(child, path, wanted))
}

/// To the server a null field is an absent one.
pub(crate) fn without_nulls(node: &Node) -> Node {
    let mut node = node.clone();
    if let Some(map) = node.as_map_mut() {
        map.retain(|_, child| {
            *child = without_nulls(child);
            !child.is_null()
        });
    }
    node.as_list_mut().into_iter().flatten().for_each(|item| *item = without_nulls(item));
    node
}

/// The leaves of `full` that `own` lacks, each with its path, and how many steps of that `own` has. Unification would
/// quietly supply these, but a constraint on an object changes nothing.
pub(crate) fn additions<'n>(full: &'n Node, own: &Node) -> Vec<(Path, usize, &'n Node)> {
    let (mut found, mut pending) = (Vec::new(), vec![(full, Some(own), Path::default(), 0)]);
    while let Some((full, own, path, present)) = pending.pop() {
        let own = own.filter(|own| !own.is_null());
        let present = if own.is_some() { path.0.len() } else { present };
        for (step, child) in children(full).into_iter().rev() {
            let inner = own.and_then(|own| own.at(std::slice::from_ref(&step)));
            pending.push((child, inner, path.join(step), present));
        }
        if own.is_none() && full.as_map().is_none() && full.as_list().is_none() {
            found.push((path, present, full));
        }
    }
    found
}
