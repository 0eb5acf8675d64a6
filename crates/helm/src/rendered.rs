//! What rendering gives: documents, as text and as data.

use cuechart_data::yaml::{self, Reader};
use cuechart_data::{Code, Diagnostic, Node, SourceMap, Span, Str, parallel};
use cuechart_template::bytes;

use crate::Observations;

/// Less text than this does not repay waking a thread.
const BYTES_PER_THREAD: usize = 12 << 10;

/// The result of rendering a chart or a package.
#[derive(Clone, Debug, Default)]
pub struct Rendered {
    /// Objects and hooks, by the path of their file and then by position.
    pub documents: Vec<Document>,
    /// The files of `crds/`. They can be large, so they are parsed only on request.
    pub crds: Vec<Manifest>,
    /// The objects in `crds`, where the source had them as data, so that those files need no parsing.
    pub crd_objects: Option<Vec<Node>>,
    /// What to tell the user after an install.
    pub notes: String,
    /// What the result depended on.
    pub observations: Observations,
}

/// A file's worth of YAML.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// Where it comes from, such as `shop/templates/service.yaml`.
    pub source: Str,
    /// Its text.
    pub text: String,
}

/// One YAML document.
#[derive(Clone, Debug)]
pub struct Document {
    /// Where it comes from, such as `shop/templates/service.yaml`.
    pub source: Str,
    /// Its text, without `---` and without the line break that follows it wherever it is used.
    pub text: String,
    /// A map, or null if the text holds only comments.
    pub node: Node,
}

impl Document {
    /// A document for an object that was never text.
    pub fn from_node(source: Str, node: Node) -> Document {
        let mut text = yaml::to_string(&node);
        text.pop();
        Document { source, text, node }
    }

    /// The objects in it: none, itself, or the items of a `List`.
    pub fn objects(&self) -> &[Node] {
        Document::objects_of(&self.node)
    }

    /// The same for a document that is only data.
    pub fn objects_of(node: &Node) -> &[Node] {
        let is_list = node.str_in(&["kind"]).is_some_and(|kind| kind.ends_with("List"));
        match node.get("items") {
            Some(items) if is_list => items.as_list().unwrap_or_default(),
            _ if node.as_map().is_some_and(|map| !map.is_empty()) => std::slice::from_ref(node),
            _ => &[],
        }
    }
}

impl Rendered {
    /// The documents in `crds`.
    pub fn crd_documents(&self, sources: &SourceMap) -> Result<Vec<Document>, Diagnostic> {
        Manifest::all_documents(&self.crds.iter().collect::<Vec<_>>(), sources)
    }
}

impl Manifest {
    /// The documents of several files, in order. Megabytes of CRDs are shared out among threads.
    pub fn all_documents(files: &[&Manifest], sources: &SourceMap) -> Result<Vec<Document>, Diagnostic> {
        cuechart_data::limits::check_entries(files.iter().map(|file| file.text.as_str())).map_err(
            |mut error| {
                error.message.insert_str(0, "in what is rendered, ");
                error
            },
        )?;
        let threads = files.iter().map(|file| file.text.len()).sum::<usize>() / BYTES_PER_THREAD;
        let mut documents = Vec::new();
        for result in parallel::map(files, threads, |file| file.documents(sources)) {
            documents.extend(result?);
        }
        Ok(documents)
    }

    /// Splits and parses the text, refusing what Helm refuses.
    pub fn documents(&self, sources: &SourceMap) -> Result<Vec<Document>, Diagnostic> {
        let document = |text: &str| {
            let mut text = [text, "\n"].concat();
            let node = yaml::parse_text(&text)
                .and_then(check_head)
                .map_err(|error| self.explain(&text, error, sources))?;
            text.pop();
            Ok(Document { source: self.source.clone(), text, node })
        };
        if std::str::from_utf8(&bytes::from_text(&self.text)).is_err() {
            return Err(Diagnostic::error(
                Code::RenderedYaml,
                format!("{} renders text that is not UTF-8", self.source),
            ));
        }
        split_documents(&self.text).into_iter().map(document).collect()
    }

    /// Reads the text again as a file of its own, so that the error can show it.
    fn explain(&self, text: &str, error: Diagnostic, sources: &SourceMap) -> Diagnostic {
        if error.code == Code::Limit {
            let mut error = error;
            error.message.insert_str(0, &format!("in what {} renders, ", self.source));
            return error;
        }
        let refusal = |cause: &str| {
            Diagnostic::error(Code::RenderedYaml, format!("in what {} renders: {cause}", self.source))
        };
        if text.contains("Secret")
            && text.lines().any(|line| line.contains("kind") && line.contains("Secret"))
        {
            return refusal(&error.message);
        }
        let file = sources.add(format!("{} (rendered)", self.source), text);
        let located =
            Reader::new(&file).next_document().and_then(|node| check_head(node.unwrap_or_default()));
        let error = located.err().unwrap_or(error);
        refusal(&error.message).at(error.labels.first().map_or(Span::NONE, |label| label.span))
    }
}

/// Helm reads a few fields of every document, and fails if they have the wrong shape.
fn check_head(node: Node) -> Result<Node, Diagnostic> {
    let check =
        |found: Option<&Node>, name: &str, wants_map: bool| match found.filter(|found| !found.is_null()) {
            Some(found) if found.as_list().is_some() || found.as_map().is_some() != wants_map => {
                let message = format!(
                    "{name} must be {}, not a {}",
                    if wants_map { "a map" } else { "text" },
                    found.kind_name()
                );
                Err(Diagnostic::error(Code::RenderedYaml, message).at(found.span))
            }
            _ => Ok(()),
        };
    check(Some(&node), "a document", true)?;
    check(node.get("apiVersion"), "apiVersion", false)?;
    check(node.get("kind"), "kind", false)?;
    check(node.get("metadata"), "metadata", true)?;
    check(node.get_in(&["metadata", "name"]), "metadata.name", false)?;
    let annotations = node.get_in(&["metadata", "annotations"]);
    check(annotations, "metadata.annotations", true)?;
    for (key, value) in annotations.and_then(|node| node.as_map()).into_iter().flat_map(|map| map.iter()) {
        if value.as_map().is_some() || value.as_list().is_some() {
            check(Some(value), &format!("the annotation {key:?}"), false)?;
        }
    }
    Ok(node)
}

/// Splits at lines that start with `---`, as Helm 4.2 does: without regard for YAML, and keeping the
/// blank lines at the very end, which a block scalar may take in.
pub fn split_documents(text: &str) -> Vec<&str> {
    let is_space = |c: char| matches!(c, ' ' | '\t' | '\n' | '\r' | '\x0c');
    let text = text.trim_start();
    let mut rest = text.strip_prefix("---").map_or(text, |rest| rest.trim_start_matches(is_space));
    let mut documents = Vec::new();
    while let Some(at) = memchr::memmem::find(rest.as_bytes(), b"\n---") {
        documents.push(rest[..at].trim_end_matches(is_space).trim_start());
        rest = rest[at + 4..].trim_start_matches(is_space);
    }
    documents.push(rest.trim_start());
    documents.retain(|document| !document.is_empty());
    documents
}
