//! Sealing a rendering as a bundle.

mod assumptions;
mod holes;

use cuechart_bundle::{Bundle, Object, hex};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node};
use cuechart_helm::{Document, Rendered, UserValues};

use crate::check::Run;
pub(crate) use assumptions::assumptions;

/// [`seal`], or one of its kin.
pub type Sealer = fn(&Run<'_>, &UserValues, &Rendered) -> Result<(Bundle, Vec<Diagnostic>), Diagnostics>;

/// The bundle for what `run` rendered from `values`, and any warnings.
pub fn seal(
    run: &Run<'_>,
    values: &UserValues,
    rendered: &Rendered,
) -> Result<(Bundle, Vec<Diagnostic>), Diagnostics> {
    let (bundle, warnings) = assemble(run, values, rendered)?;
    Ok((Bundle { assumptions: assumptions(run, values, rendered)?, ..bundle }, warnings))
}

/// Like [`seal`], with a hole for each secret that the source draws or looks up. A source that does more with
/// them than the holes can say is sealed as it is, with a warning.
pub fn seal_with_holes(
    run: &Run<'_>,
    values: &UserValues,
    rendered: &Rendered,
) -> Result<(Bundle, Vec<Diagnostic>), Diagnostics> {
    let (bundle, mut warnings) = seal(run, values, rendered)?;
    if let Some(open) = holes::open(run, values, rendered, &bundle) {
        return Ok((open, warnings));
    }
    for secret in &bundle.assumptions.generated {
        let message =
            format!("the bundle holds the generated {} of Secret/{}", secret.keys.join(", "), secret.name);
        let help = "it cannot upgrade a release that has others; give them as values, or seal with --cluster";
        warnings.push(Diagnostic::warning(Code::GeneratedSecret, message).with_help(help));
    }
    Ok((bundle, warnings))
}

/// Like [`seal`], without the assumptions, which a bundle that is applied at once does not need.
pub(crate) fn assemble(
    run: &Run<'_>,
    values: &UserValues,
    rendered: &Rendered,
) -> Result<(Bundle, Vec<Diagnostic>), Diagnostics> {
    let release = &run.options.render.release;
    let mut bundle = Bundle {
        name: release.name.to_string(),
        namespace: release.namespace.to_string(),
        metadata: run.source.metadata(),
        source_digest: format!("sha256:{}", hex(&run.source.digest())),
        defaults: run.source.recorded_defaults(&values.root),
        values: values.root.clone(),
        notes: rendered.notes.clone(),
        sensitive: values.sensitive.clone(),
        ..Bundle::default()
    };
    let warnings =
        bundle.arrange(objects(&rendered.crd_documents(run.sources)?), objects(&rendered.documents))?;
    Ok((bundle, warnings))
}

pub(crate) fn objects(documents: &[Document]) -> Vec<Object> {
    let object = |document: &Document, node: &Node| match std::ptr::eq(node, &document.node) {
        true => Object { source: document.source.clone(), text: document.text.clone(), node: node.clone() },
        false => Object::from_node(document.source.clone(), node.clone()),
    };
    documents
        .iter()
        .flat_map(|document| document.objects().iter().map(move |node| object(document, node)))
        .collect()
}
