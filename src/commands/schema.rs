//! `cuechart schema`.

use std::path::PathBuf;

use cuechart::Shape;
use cuechart_data::SourceMap;

use super::Outcome;
use crate::fetch_flags::SourceFlags;
use crate::output;

/// Print what the values must be like
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart schema ./chart -o json > new.json && mv new.json chart/values.schema.json"
)]
pub struct Args {
    /// A chart or a package
    source: PathBuf,
    /// The form of the schema
    #[arg(short, long, value_enum, default_value = "cue")]
    output: Format,
    #[command(flatten)]
    origin: SourceFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One definition, #Values
    Cue,
    /// A values.schema.json, for Helm and for editors
    #[value(alias = "jsonschema", alias = "json-schema")]
    Json,
    /// A table for a README
    #[value(alias = "md")]
    Markdown,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let shape = Shape::of(&args.origin.load(&args.source, sources)?, sources)?;
    let text = match args.output {
        Format::Cue => shape.to_cue()?,
        Format::Json => shape.to_json_schema(),
        Format::Markdown => shape.to_markdown(),
    };
    Ok(output::print_whole(text.as_bytes())?)
}
