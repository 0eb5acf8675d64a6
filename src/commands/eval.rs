//! `cuechart eval`.

use std::mem::ManuallyDrop;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use cuechart::distribution::Workspace;
use cuechart_cue::{Arena, Encoding, Package, Program, Session, Value, syntax};
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceFile, SourceMap};
use cuechart_registry::Client;

use super::Outcome;
use crate::fetch_flags::NetworkFlags;
use crate::{output, report};

/// Evaluate CUE and print the data, as `cue export` does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart eval ./shop prod.yaml -l values -e objects --out yaml")]
pub struct Args {
    /// A folder (FOLDER:NAME picks one of its packages), or CUE, JSON, YAML and TOML files [default: .]
    inputs: Vec<String>,
    /// Print this expression instead of everything; may be repeated
    #[arg(short, long, value_name = "EXPR", allow_hyphen_values = true)]
    expression: Vec<String>,
    /// Set a tag for @tag and @if
    #[arg(short = 't', long = "inject", value_name = "KEY[=VALUE]")]
    tags: Vec<String>,
    /// Put the data files under this field; repeat it for a deeper one
    #[arg(short = 'l', long = "path", value_name = "FIELD")]
    path: Vec<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t = Format::Json)]
    out: Format,
    #[command(flatten)]
    network: NetworkFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Json,
    Yaml,
    Text,
}

const DATA_EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "yaml", "yml", "toml"];

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (data, code): (Vec<&str>, Vec<&str>) =
        args.inputs.iter().map(String::as_str).partition(|input| DATA_EXTENSIONS.contains(&extension(input)));
    let code = if args.inputs.is_empty() { vec!["."] } else { code };
    // Freeing a large program takes longer than printing its result.
    let (program, package) = &*ManuallyDrop::new(load(&code, &args.tags, &args.network.client(), sources)?);
    report::print(program.language_warning().as_slice(), sources);
    let arena = ManuallyDrop::new(Arena::new());
    let session = ManuallyDrop::new(Session::new(program, &arena));
    let root = session.instantiate(package)?;
    if let Some(tag) = program.unused_tags().first() {
        return Err(
            Diagnostic::error(Code::CueAttribute, format!("no @tag or @if uses the tag {tag}")).into()
        );
    }

    let mut results = Vec::new();
    for instance in instances(&session, root, code.is_empty(), &data, &args.path, sources)? {
        if args.expression.is_empty() {
            results.push(encode(instance, args.out)?);
        }
        for text in &args.expression {
            let expr = syntax::parse_expr(&sources.add("--expression", text.as_str()))?;
            results.push(encode(instance.evaluate(package, &expr)?, args.out)?);
        }
    }
    output::print_whole(results.join(if args.out == Format::Yaml { "---\n" } else { "" }).as_bytes())?;
    Ok(())
}

fn extension(input: &str) -> &str {
    input.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn encode(value: Value<'_>, format: Format) -> Result<String, Diagnostics> {
    value.validate()?;
    value.encode(match format {
        Format::Json => Encoding::Json,
        Format::Yaml => Encoding::Yaml,
        Format::Text => Encoding::Text,
    })
}

/// The package unified with the data files. A file of several documents gives a result for each.
fn instances<'a>(
    session: &'a Session<'a>,
    root: Value<'a>,
    is_empty: bool,
    files: &[&str],
    path: &[String],
    sources: &SourceMap,
) -> Result<Vec<Value<'a>>, Diagnostics> {
    let mut instances = vec![(!is_empty).then_some(root)];
    for file in files {
        let documents = session.decode(&*sources.read(file.as_ref())?, extension(file))?;

        let placed = |document| {
            path.iter().rev().fold(document, |inner: Value<'a>, name| inner.under(name.trim_matches('"')))
        };
        let with = |before: Option<Value<'a>>, document| {
            Some(before.map_or(document, |before| before.unify(document)))
        };
        if !documents.is_empty() {
            let pairs = instances
                .iter()
                .flat_map(|before| documents.iter().map(|document| with(*before, placed(*document))));
            instances = pairs.collect();
        }
    }
    Ok(instances.into_iter().map(|instance| instance.unwrap_or(root)).collect())
}

fn load(
    inputs: &[&str],
    tags: &[String],
    client: &Client,
    sources: &SourceMap,
) -> Result<(Program, Rc<Package>), Diagnostics> {
    let (files, folders): (Vec<&str>, Vec<&str>) = inputs.iter().partition(|input| extension(input) == "cue");
    let parent = |file: &str| Path::new(file).parent().map(Path::to_path_buf).unwrap_or_default();
    let (start, name) = match folders[..] {
        [] => (files.first().map(|file| parent(file)).unwrap_or_default(), None),
        [folder] => folder
            .rsplit_once(':')
            .map_or((folder.into(), None), |(folder, name)| (folder.into(), Some(name))),
        _ => return Err(Diagnostic::error(Code::Usage, "give one folder, and any number of files").into()),
    };
    let workspace = Workspace::open(&start, client, sources)?;
    let read = |file: &&str| Ok((sources.read(file.as_ref())?, workspace.inner_path(&parent(file))?));
    let extra: Vec<(Arc<SourceFile>, String)> = files.iter().map(read).collect::<Result<_, Diagnostic>>()?;
    let inner = workspace.inner_path(&start)?;
    let program = workspace.program.with_tags(tags);
    let package = match (folders.is_empty(), inner, name) {
        (true, ..) => program.load_files(&extra)?,
        (false, folder, Some(name)) => program.load_with(&format!("{folder}:{name}"), &extra)?,
        (false, folder, None) => program.load_with(&folder, &extra)?,
    };
    Ok((program, package))
}
