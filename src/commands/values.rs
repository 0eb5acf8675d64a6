//! `cuechart values`.

use std::path::PathBuf;

use cuechart_data::{Map, Node, Path, SourceMap, Span, Step, json, yaml};

use super::Outcome;
use crate::fetch_flags::SourceFlags;
use crate::flags::ValueFlags;
use crate::output;

/// Origins line up in a column, unless a line is longer than this.
const WIDEST_ALIGNED_LINE: usize = 60;

/// Show the merged values, and where each comes from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart values ./chart -f base.yaml -f prod.yaml")]
pub struct Args {
    /// A chart or a package
    source: PathBuf,
    /// The form of the result
    #[arg(short, long, value_enum, default_value = "yaml")]
    output: Format,
    #[command(flatten)]
    values: ValueFlags,
    #[command(flatten)]
    origin: SourceFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A values file, with each origin as a comment
    Yaml,
    /// The values, and a map from each path to its origin
    Json,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let values = args.origin.load(&args.source, sources)?.merged_values(&args.values.read(sources)?)?;
    let text = match args.output {
        Format::Yaml => annotated(&values, sources),
        Format::Json => {
            let mut origins = Map::new();
            collect_origins(&values, &Path::default(), sources, &mut origins);
            let whole = Map::from_iter([("values", values), ("origins", origins.into())]);
            json::write(&whole.into(), json::Format { sort_keys: false, escape_html: false, indent: "  " })
                + "\n"
        }
    };
    Ok(output::print_whole(text.as_bytes())?)
}

fn origin(span: Span, sources: &SourceMap) -> Option<String> {
    sources.locate(span).map(|at| {
        if at.file.starts_with("--") { at.file.to_string() } else { format!("{}:{}", at.file, at.line) }
    })
}

/// Maps are merged key by key, and anything else comes whole from one place.
fn branches(node: &Node) -> Option<&Map> {
    node.as_map().filter(|map| !map.is_empty())
}

fn collect_origins(node: &Node, path: &Path, sources: &SourceMap, origins: &mut Map) {
    for entry in node.as_map().map_or(&[][..], Map::entries) {
        let path = path.join(Step::Key(entry.key.clone()));
        match (branches(&entry.node), origin(entry.key_span.or(entry.node.span), sources)) {
            (Some(_), _) => collect_origins(&entry.node, &path, sources, origins),
            (None, Some(origin)) => _ = origins.insert(path.to_string(), origin),
            (None, None) => {}
        }
    }
}

fn annotated(values: &Node, sources: &SourceMap) -> String {
    fn add_lines(map: &Map, margin: &str, sources: &SourceMap, lines: &mut Vec<(String, Option<String>)>) {
        let mut entries: Vec<_> = map.entries().iter().collect();
        entries.sort_by_key(|entry| &entry.key);
        for entry in entries {
            let inner = branches(&entry.node);
            let shown = if inner.is_some() { Node::default() } else { entry.node.clone() };
            let text = yaml::to_string(&Map::from_iter([(entry.key.clone(), shown)]).into());
            let text = text.strip_suffix(" null\n").filter(|_| inner.is_some()).unwrap_or(&text);
            let mut origin = origin(entry.key_span.or(entry.node.span), sources).filter(|_| inner.is_none());
            lines.extend(
                text.lines().map(|line| {
                    (format!("{}{line}", if line.is_empty() { "" } else { margin }), origin.take())
                }),
            );
            inner.into_iter().for_each(|inner| add_lines(inner, &format!("{margin}  "), sources, lines));
        }
    }
    let Some(map) = branches(values) else { return "{}\n".into() };
    let mut lines = Vec::new();
    add_lines(map, "", sources, &mut lines);
    let widths = lines.iter().filter(|(_, origin)| origin.is_some()).map(|(line, _)| line.chars().count());
    let width = widths.filter(|&width| width <= WIDEST_ALIGNED_LINE).max().unwrap_or(0);
    let show = |(line, origin): (String, Option<String>)| {
        origin.map_or_else(|| format!("{line}\n"), |origin| format!("{line:width$}  # {origin}\n"))
    };
    lines.into_iter().map(show).collect()
}
