//! A package under other versions, for tests that ask what a new release would render.

use cuechart_cue::syntax::quote;
use cuechart_cue::{LayeredFiles, MemoryFiles};
use cuechart_data::{Code, Diagnostic, Diagnostics};

use crate::Package;

impl Package {
    /// A copy in which these fields of `meta` have other texts. Each must be written there as a plain string.
    pub fn restamped(&self, fields: &[(&str, &str)]) -> Result<Package, Diagnostics> {
        let (sources, mut files) = (self.program.sources(), self.files()?);
        let mut edits = Vec::new();
        for &(key, text) in fields {
            let place = || {
                let old = self.metadata.fields.get(key)?;
                let file = sources.get(old.span.file)?;
                let path = files.keys().find(|path| self.name_of(path) == file.name)?.clone();
                (*file.text.get(old.span.range())? == quote(old.as_str()?)).then_some((path, file, old.span))
            };
            let refusal = || {
                Diagnostic::error(
                    Code::InvalidPackage,
                    format!("meta.{key} is no plain text, so it cannot be replaced"),
                )
            };
            edits.push((place().ok_or_else(refusal)?, quote(text)));
        }
        // From the end of a file, so that the places before stay right.
        edits.sort_by_key(|((_, _, span), _)| std::cmp::Reverse(span.start));
        let mut texts = std::collections::BTreeMap::new();
        for ((path, file, span), text) in edits {
            texts.entry(path).or_insert_with(|| file.text.clone()).replace_range(span.range(), &text);
        }
        files.extend(texts.into_iter().map(|(path, text)| (path, text.into_bytes())));
        let place = self.name_of("").into();
        Package::open(LayeredFiles { place, is_folder: false, memory: MemoryFiles(files) }, sources)
    }
}
