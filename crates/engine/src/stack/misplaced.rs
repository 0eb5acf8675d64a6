//! A stack may have fields of its own, for values to share. One that nothing refers to and that looks like a setting was
//! meant as one, and ignoring it could send releases to the wrong cluster or namespace.

use cuechart_cue::Value;
use cuechart_data::{Code, Diagnostic, SourceMap, nearest};

const SETTINGS: [&str; 7] =
    ["name", "releases", "inputs", "secrets", "environments", "environment", "kubeContext"];

/// Refuses such a field of `root`. `of_release` is the schema of a release.
pub(super) fn check(root: Value<'_>, of_release: Value<'_>, sources: &SourceMap) -> Result<(), Diagnostic> {
    let fields = root.fields();
    let files: std::collections::BTreeSet<_> = fields.iter().map(|field| field.span.file).collect();
    let files: Vec<_> = files.into_iter().filter_map(|id| sources.get(id)).collect();
    for field in fields.iter().filter(|field| !SETTINGS.contains(&field.name)) {
        let help = match nearest(field.name, SETTINGS) {
            Some(setting) => format!("did you mean `{setting}`?"),
            None if field.name == "context" => "did you mean `kubeContext`?".to_owned(),
            None if of_release.allows(field.name) => {
                format!("for all releases, write `releases: [_]: {}: ...`", field.name)
            }
            None => continue,
        };
        // A mention that no colon follows is a reference.
        let is_in_name = |c: char| c.is_alphanumeric() || "_$#".contains(c);
        let refers = |text: &str| {
            text.match_indices(field.name).any(|(at, name)| {
                let after = &text[at + name.len()..];
                !text[..at].ends_with(is_in_name)
                    && !after.starts_with(is_in_name)
                    && !after.trim_start_matches(['"', '?', '!']).starts_with(':')
            })
        };
        if !files.iter().any(|file| refers(&file.text)) {
            let error = Diagnostic::error(
                Code::InvalidStack,
                format!("`{}` is no setting of a stack, and nothing refers to it", field.name),
            );
            return Err(error.at(field.span).with_help(help));
        }
    }
    Ok(())
}
