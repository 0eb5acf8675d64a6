//! A new package.

use std::collections::BTreeMap;

use cuechart_cue::MemoryFiles;
use cuechart_cue::syntax::is_plain_label;
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};

use crate::{KUBERNETES_MINOR, files, vendor};

const FILES: [(&str, &str); 4] = [
    ("objects.cue", include_str!("../scaffold/objects.cue")),
    ("package.cue", include_str!("../scaffold/package.cue")),
    ("package_test.cue", include_str!("../scaffold/package_test.cue")),
    ("values.cue", include_str!("../scaffold/values.cue")),
];
/// What the files call the package.
const PLACEHOLDER: &str = "scaffold";

/// The files of a small web service called `name`, with the libraries that it imports.
pub fn scaffold(name: &str, sources: &SourceMap) -> Result<BTreeMap<String, String>, Diagnostics> {
    let is_valid = name.len() <= 53
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.ends_with('-')
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    if !is_valid {
        let error = Diagnostic::error(Code::InvalidName, format!("{name:?} cannot be the name of a package"));
        return Err(error
            .with_help("use at most 53 lower-case letters, digits and inner `-`, starting with a letter")
            .into());
    }
    let clause =
        Some(name.replace('-', "_")).filter(|clause| is_plain_label(clause)).unwrap_or_else(|| "main".into());
    let named = |text: &str| {
        text.replacen(&format!("package {PLACEHOLDER}"), &format!("package {clause}"), 1)
            .replace(&format!("\"{PLACEHOLDER}\""), &format!("\"{name}\""))
    };
    let mut files: BTreeMap<_, _> =
        FILES.iter().map(|(path, text)| ((*path).to_owned(), named(text))).collect();
    files.extend([files::declaration(&format!("cuechart.local/{name}"))]);
    let own = MemoryFiles(files.iter().map(|(path, text)| (path.clone(), text.clone().into())).collect());
    let paths: Vec<_> = files.keys().cloned().collect();
    files.extend(vendor(&own, &paths, &[], KUBERNETES_MINOR, false, sources)?.files);
    Ok(files)
}
