//! `cuechart show`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cuechart::Source;
use cuechart_bundle::{Bundle, Object};
use cuechart_data::{Diagnostics, Map, Node, SourceMap, yaml};
use cuechart_helm::Document;

use super::Outcome;
use crate::flags::InputFlags;
use crate::output;

/// Print what a chart, a package or a bundle holds, without its secrets
#[derive(clap::Args)]
#[command(
    allow_missing_positional = true,
    after_help = "Example:\n  cuechart show images oci://registry.example.com/charts/shop -f prod.yaml"
)]
pub struct Args {
    /// The part to print [default: metadata]
    part: Option<Part>,
    /// A chart, a package or a bundle
    source: PathBuf,
    /// The name to render a chart or a package under [default: release-name]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    input: InputFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Its name, version and so on
    #[value(alias = "chart")]
    Metadata,
    /// A source's defaults, or the values that a bundle was given
    Values,
    /// Every object, with CRDs and hooks
    Objects,
    /// The order in which the objects are applied
    Stages,
    /// The container images
    Images,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (part, (found, client)) =
        (args.part.unwrap_or(Part::Metadata), args.input.origin().find(&args.source)?);
    let text = if found.is_bundle() {
        of_bundle(part, &found.bundle()?)
    } else {
        match (part, found.source(&client, sources)?) {
            (Part::Metadata, source) => yaml::to_helm_string(&source.metadata()),
            // People start their own values from these, so they must be exact.
            (Part::Values, source) => return Ok(output::print_whole(defaults(&source).as_bytes())?),
            (_, source) => of_bundle(part, &sealed(&args.input, args.name.as_deref(), source, sources)?),
        }
    };
    Ok(output::print(text.as_bytes())?)
}

fn defaults(source: &Source) -> String {
    match source {
        Source::Chart(chart) => chart.values_file.as_ref().map(|file| file.text.clone()).unwrap_or_default(),
        Source::Package(_) => yaml::to_string(&source.defaults()),
    }
}

/// What `bundle` would make of a source.
pub fn sealed(
    flags: &InputFlags,
    name: Option<&str>,
    source: Source,
    sources: &SourceMap,
) -> Result<Bundle, Diagnostics> {
    super::bundle::seal_offline(flags.with_source(name, source, sources)?, cuechart::seal, sources)
}

fn of_bundle(part: Part, bundle: &Bundle) -> String {
    let mut mask = bundle.mask();
    match part {
        Part::Metadata => {
            let release = Map::from_iter([("name", bundle.name.as_str()), ("namespace", &bundle.namespace)]);
            let mut fields = bundle.metadata.as_map().cloned().unwrap_or_default();
            fields.insert("digest", bundle.source_digest.as_str());
            fields.insert("release", release);
            yaml::to_helm_string(&fields.into())
        }
        Part::Values => {
            mask.add_what_feeds_secrets(&bundle.values);
            yaml::to_string(&mask.node(&bundle.values))
        }
        Part::Objects => {
            let masked = |object: &Object| {
                let Document { source, text, node, .. } =
                    Document::from_node(object.source.clone(), mask.object(&object.node));
                Object { source, text, node }.document()
            };
            bundle.everything().map(masked).collect()
        }
        Part::Stages => mask.sensitive_text(&stages(bundle)),
        Part::Images => {
            let mut images = BTreeSet::new();
            bundle
                .objects()
                .chain(bundle.hooks.iter().map(|hook| &hook.object))
                .for_each(|object| collect_images(&object.node, &mut images));
            images.into_iter().map(|image| mask.sensitive_text(image) + "\n").collect()
        }
    }
}

fn stages(bundle: &Bundle) -> String {
    let line = |title: String, objects: &[Object]| {
        format!("{title}: {}\n", objects.iter().map(Object::to_string).collect::<Vec<_>>().join(", "))
    };
    let crds = (!bundle.crds.is_empty()).then(|| line("crds".into(), &bundle.crds));
    let stages =
        bundle.stages.iter().zip(1..).map(|(objects, number)| line(format!("stage {number}"), objects));
    let hooks = bundle.hooks.iter().map(|hook| {
        let events: Vec<String> = hook
            .hook
            .events
            .iter()
            .filter_map(|event| Some(serde_json::json!(event).as_str()?.into()))
            .collect();
        line(format!("hook {}", events.join(",")), std::slice::from_ref(&hook.object))
    });
    crds.into_iter().chain(stages).chain(hooks).collect()
}

/// Containers are found by their lists' names, so also in custom resources; operators take `spec.image` too.
fn collect_images<'n>(node: &'n Node, images: &mut BTreeSet<&'n str>) {
    if node.str_in(&["kind"]) == Some("CustomResourceDefinition") {
        return;
    }
    images.extend(node.str_in(&["spec", "image"]));
    for (key, inner) in node.as_map().into_iter().flat_map(Map::iter) {
        if ["containers", "initContainers", "ephemeralContainers"].contains(&key.as_str()) {
            images.extend(
                inner.as_list().into_iter().flatten().filter_map(|container| container.str_in(&["image"])),
            );
        }
        collect_images(inner, images);
    }
    node.as_list().into_iter().flatten().for_each(|item| collect_images(item, images));
}
