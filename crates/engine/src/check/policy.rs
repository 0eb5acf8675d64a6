//! A team's own constraints, in CUE. Each object is unified with the field that is named after its kind.

use std::rc::Rc;
use std::sync::Arc;

use cuechart_cue::{Arena, MemoryFiles, Package, Program, Session};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, Path, SourceFile, SourceMap, Span, Step, json};
use cuechart_schema::Finding;

/// One file of constraints.
pub struct Policy {
    program: Program,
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
        Ok(Policy { program, package, file })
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
            Ok(full) => additions(&full, Some(object), &Path::default(), &Path::default(), &mut breaches),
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
fn without_nulls(node: &Node) -> Node {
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

/// Unification would quietly supply what the policy states and the object lacks, but a policy changes nothing.
fn additions(full: &Node, own: Option<&Node>, path: &Path, present: &Path, breaches: &mut Vec<Breach>) {
    let own = own.filter(|own| !own.is_null());
    if own.is_none() && full.as_map().is_none() && full.as_list().is_none() {
        let absent = Path(path.0[present.0.len()..].to_vec());
        breaches.push((
            finding(
                present.clone(),
                format!("the policy requires `{absent}` to be {}", json::to_string(full)),
            ),
            full.span,
        ));
    }
    for (step, child) in children(full) {
        let inner = own.and_then(|own| own.at(std::slice::from_ref(&step)));
        additions(child, inner, &path.join(step), if own.is_some() { path } else { present }, breaches);
    }
}
