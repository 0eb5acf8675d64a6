//! Named templates whose CUE has been edited.
//!
//! A converted helper exists twice: as CUE, and as text that templates in users' values can include. The text must not
//! give its old result once the CUE has changed, so the package notes a digest of each helper's CUE.

use std::collections::BTreeMap;
use std::fmt::Write;

use cuechart_cue::syntax::declarations;
use cuechart_data::{Diagnostic, SourceFile, SourceMap, Str, json};
use sha2::{Digest, Sha256};

use crate::{DEFINES, Package};

/// The file with a line for each helper: a digest, its file, its field and the template's name, between tabs.
pub const DEFINE_SUMS: &str = "cue.mod/defines.sum";

/// The digest of each field of a file. Comments and layout make no difference.
fn digests(file: &SourceFile) -> BTreeMap<Str, String> {
    let mut code: BTreeMap<Str, Sha256> = BTreeMap::new();
    for declaration in declarations(file).unwrap_or_default() {
        declaration.name.into_iter().for_each(|name| code.entry(name).or_default().update(&declaration.code));
    }
    let hex = |hash: Sha256| hex::encode(&hash.finalize()[..8]);
    code.into_iter().map(|(name, hash)| (name, hex(hash))).collect()
}

/// The text of [`DEFINE_SUMS`] for `helpers`, each a path among `files`, a field and a template's name.
pub fn define_sums(helpers: &[(String, Str, Str)], files: &BTreeMap<String, String>) -> String {
    let (mut known, mut text) = (BTreeMap::new(), String::new());
    for (path, field, template) in helpers {
        let read =
            || files.get(path).map(|text| digests(&SourceMap::new().add(path.as_str(), text.as_str())));
        let digest = known.entry(path).or_insert_with(read).as_ref().and_then(|digests| digests.get(field));
        digest.into_iter().for_each(|digest| _ = writeln!(text, "{digest}\t{path}\t{field}\t{template}"));
    }
    text
}

impl Package {
    /// Template text that defines each edited helper again, as an error.
    pub fn stale_defines(&self) -> Result<String, Diagnostic> {
        let (sums, mut known, mut stale) = (self.file(DEFINE_SUMS)?, BTreeMap::new(), BTreeMap::new());
        for line in sums.iter().flat_map(|file| file.text.lines()) {
            let [digest, path, field, template] = line.splitn(4, '\t').collect::<Vec<_>>()[..] else {
                continue;
            };
            if !known.contains_key(path) {
                known.insert(path, self.file(path)?.map(|file| digests(&file)).unwrap_or_default());
            }
            if known[path].get(field).is_none_or(|own| own != digest) {
                let message = format!(
                    "{field} was edited in {path}, and {DEFINES} still has the old {template}; edit that too, and take its lines out of {DEFINE_SUMS}"
                );
                stale.insert(template, message);
            }
        }
        let quoted = |text: &str| json::to_string(&text.into());
        let define = |(name, message): (&str, String)| {
            format!("{{{{ define {} }}}}{{{{ fail {} }}}}{{{{ end }}}}", quoted(name), quoted(&message))
        };
        Ok(stale.into_iter().map(define).collect())
    }
}
