//! The parsed files of one module's folder.

use std::path::Path;
use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, SourceFile, Span};
use hcl_edit::expr::Expression;
use hcl_edit::parser::{Error, parse_body};
use hcl_edit::structure::{Block, Body};

use super::{Context, overrides};

const MOST_REPEATED_KEYS: usize = 100;

/// A part of a file that was parsed by itself, from `offset` on.
#[derive(Clone)]
pub(super) struct Origin {
    pub file: Arc<SourceFile>,
    pub offset: usize,
}

impl Origin {
    pub fn span(&self, syntax: &dyn hcl_edit::Span) -> Span {
        let range = syntax.span().unwrap_or_default();
        Span::new(self.file.id, self.offset + range.start, self.offset + range.end)
    }

    pub fn text(&self, syntax: &dyn hcl_edit::Span) -> &str {
        self.file.text.get(self.span(syntax).range()).unwrap_or("")
    }

    /// Parses `text`, which is the part of the file from `offset` on.
    ///
    /// Terraform lets the last of an object's repeated keys win, and the parser refuses them. So each
    /// repeat is parsed as another word of the same length, and [`Origin::key`] reads what was written.
    pub fn parse<T>(&self, text: &str, parser: fn(&str) -> Result<T, Error>) -> Result<T, Diagnostic> {
        let (mut text, mut stand_ins) = (text.to_owned(), ('A'..='Z').cycle().take(MOST_REPEATED_KEYS));
        loop {
            let error = match parser(&text) {
                Ok(parsed) => return Ok(parsed),
                Err(error) => error,
            };
            let (start, at) = (error.location().offset(), self.offset + error.location().offset());
            let rest =
                text.get(start..).filter(|_| error.message().contains("redefined object key")).unwrap_or("");
            let length = match rest.strip_prefix('"') {
                Some(quoted) => {
                    quoted.find('"').filter(|end| !quoted[..*end].contains(['\\', '{'])).map(|end| end + 2)
                }
                None => rest.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)),
            };
            match (length.filter(|length| *length > 0), stand_ins.next()) {
                (Some(length), Some(letter)) => {
                    text.replace_range(start..start + length, &letter.to_string().repeat(length))
                }
                _ => {
                    return Err(Diagnostic::error(Code::InvalidHcl, error.message()).at(Span::new(
                        self.file.id,
                        at,
                        at,
                    )));
                }
            }
        }
    }

    /// A key of an object that is written as a word.
    pub fn key(&self, key: &dyn hcl_edit::Span) -> &str {
        self.text(key).trim_matches('"')
    }
}

pub(super) struct Config {
    files: Vec<(Origin, Body)>,
    overrides: Vec<(Origin, Body)>,
}

pub(super) fn is_code(name: &str) -> bool {
    name.ends_with(".tf") || name.ends_with(".tofu")
}

pub(super) fn parse(file: Arc<SourceFile>) -> Result<(Origin, Body), Diagnostic> {
    let origin = Origin { file, offset: 0 };
    let body = origin.parse(&origin.file.text, parse_body)?;
    Ok((origin, body))
}

fn parse_override(context: &Context<'_>, path: &Path) -> Result<Option<(Origin, Body)>, Diagnostic> {
    let file = context.sources.read(path)?;
    Ok(overrides::to_hcl(&file.text)
        .and_then(|text| parse(context.sources.add(file.name.clone(), text)).ok()))
}

/// The names of the files in `folder` that Terraform would see, in order.
pub(super) fn file_names(folder: &Path) -> Result<Vec<String>, Diagnostic> {
    let entries =
        Path::new(".").join(folder).read_dir().map_err(|error| Diagnostic::io("read", folder, &error))?;
    let files = entries.flatten().filter(|entry| entry.path().is_file());
    let mut names: Vec<String> = files
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    Ok(names)
}

impl Config {
    pub fn read(context: &Context<'_>, folder: &Path) -> Result<Config, Diagnostic> {
        let (mut files, mut overrides) = (Vec::new(), Vec::new());
        for name in file_names(folder)?.into_iter().filter(|name| name != overrides::SECRETS) {
            let (path, stem) = (folder.join(&name), name.split('.').next().unwrap_or(""));
            let (is_json, is_override) =
                (name.ends_with(".tf.json"), stem == "override" || stem.ends_with("_override"));
            if is_json
                && is_override
                && let Some(parsed) = parse_override(context, &path)?
            {
                overrides.push(parsed);
            } else if is_json || (is_code(&name) && is_override) {
                let warning = Diagnostic::warning(Code::NotRead, format!("{} is not read", path.display()));
                context.warn(
                    warning
                        .with_help("if it bears on a release, import the JSON of `terraform show` instead"),
                );
            } else if is_code(&name) {
                files.push(parse(context.sources.read(&path)?)?);
            }
        }
        Ok(Config { files, overrides })
    }

    /// The blocks that replace arguments of a resource, in order.
    pub fn overrides<'c>(&'c self, resource: &'c Block) -> impl Iterator<Item = (&'c Origin, &'c Block)> {
        let blocks =
            self.overrides.iter().flat_map(|(origin, body)| body.blocks().map(move |block| (origin, block)));
        blocks.filter(|(_, block)| labels(block) == labels(resource))
    }

    /// The top-level blocks of one type.
    pub fn blocks<'c>(&'c self, kind: &'c str) -> impl Iterator<Item = (&'c Origin, &'c Block)> {
        self.files
            .iter()
            .flat_map(move |(origin, body)| body.get_blocks(kind).map(move |block| (origin, block)))
    }

    pub fn block<'c>(&'c self, kind: &'c str, labels: &[&str]) -> Option<(&'c Origin, &'c Block)> {
        self.blocks(kind).find(|(_, block)| block.has_exact_labels(labels))
    }

    pub fn locals(&self) -> impl Iterator<Item = (&Origin, &str, &Expression)> {
        self.blocks("locals").flat_map(|(origin, block)| {
            block.body.attributes().map(move |one| (origin, one.key.as_str(), &one.value))
        })
    }
}

/// The value of a block's argument.
pub(super) fn argument<'b>(block: &'b Block, name: &str) -> Option<&'b Expression> {
    block.body.get_attribute(name).map(|attribute| &attribute.value)
}

/// A block's labels, with dots between them.
pub(super) fn labels(block: &Block) -> String {
    block.labels.iter().map(|label| label.as_str()).collect::<Vec<_>>().join(".")
}
