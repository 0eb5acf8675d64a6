//! Which functions of a package's copy of the `helm` library this program runs itself.
//!
//! An *intrinsic* does what CUE cannot, and is bound by its name, whatever the copy says. A *twin* is a
//! faster equal of a function's CUE, and is bound only while that code, with all that it calls, is ours.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cuechart_cue::syntax::{Declaration, declarations};
use cuechart_cue::{Bindings, Intrinsic};
use cuechart_data::{SourceFile, SourceMap, Str};
use sha2::{Digest, Sha256};

use crate::files::LIBRARY;

/// Packages of any age call these, so neither a name nor its parameters may change.
const INTRINSICS: &[Intrinsic] = &[
    Intrinsic { name: "Tpl", parameters: &["text", "context", "known"] },
    Intrinsic { name: "TplYaml", parameters: &["of", "context", "known"] },
    Intrinsic { name: "Render", parameters: &["of", "context", "known"] },
    Intrinsic { name: "Include", parameters: &["name", "context"] },
    Intrinsic { name: "Chart", parameters: &["folder"] },
    Intrinsic { name: "Native", parameters: &["function", "args", "id"] },
    // CUE can answer this one, but not record for a bundle that it was asked.
    Intrinsic { name: "Serves", parameters: &["api", "apis"] },
];

/// Files of the library that packages of 0.1.0 hold, by their SHA-256. Their twins are those of today's, whose CUE
/// differs only where the stock cue failed or gave a wrong result.
const RELEASED: &[(&str, &str)] = &[
    ("numbers.cue", "52391e6380ee9d279689002f9abed62494b402dbe32e4ebd05eaec60082a1198"),
    ("text.cue", "072f9fb8704089cc25ad25029f201901daca4ebfc5334002ffcaeceaf2c7b098"),
    ("yaml.cue", "a021c10ad5279ce2f59c89665a8196a75408378946772d3dec5d65e2277d1eba"),
];

/// Whether `text` is one of the library's files, whatever its line ends.
pub(crate) fn is_built_in(text: &str) -> bool {
    current_name(text).is_some()
}

fn current_name(text: &str) -> Option<&'static str> {
    LIBRARY.iter().find(|(_, own)| *own == text || own.lines().eq(text.lines())).map(|(name, _)| *name)
}

/// The file of the library that `text` is, or was when it was released.
fn library_name(text: &str) -> Option<&'static str> {
    current_name(text).or_else(|| {
        let digest = hex::encode(Sha256::digest(text.replace("\r\n", "\n")));
        RELEASED.iter().find(|(_, own)| *own == digest).map(|(name, _)| *name)
    })
}

/// What to run in place of the library that consists of `files`.
pub(crate) fn bind(files: &[Arc<SourceFile>]) -> Bindings {
    // Usually the files are ours, and then nothing is parsed.
    let names: Vec<Option<&str>> = files.iter().map(|file| library_name(&file.text)).collect();
    let lacking = LIBRARY.iter().filter(|(name, _)| !names.contains(&Some(name)));
    let ours = by_name(lacking.flat_map(built_in_declarations));
    let foreign = files.iter().zip(&names).filter(|(_, name)| name.is_none()).map(|(file, _)| file);
    // A file that cannot be parsed counts as missing, and evaluation reports it.
    let theirs = by_name(foreign.flat_map(|file| declarations(file).unwrap_or_default()));
    let changed = ours.keys().chain(theirs.keys()).filter(|name| ours.get(name) != theirs.get(name));
    let edited = changed.cloned().collect::<Option<BTreeSet<Str>>>().map(with_callers);
    Bindings { intrinsics: INTRINSICS, edited }
}

fn built_in_declarations((name, text): &(&str, &str)) -> Vec<Declaration> {
    declarations(&SourceMap::new().add(*name, *text)).unwrap_or_default()
}

fn by_name(all: impl Iterator<Item = Declaration>) -> BTreeMap<Option<Str>, Vec<Declaration>> {
    let mut named: BTreeMap<_, Vec<_>> = BTreeMap::new();
    all.for_each(|declaration| named.entry(declaration.name.clone()).or_default().push(declaration));
    named
}

/// `edited`, and every function of ours that reaches one of them.
fn with_callers(mut edited: BTreeSet<Str>) -> BTreeSet<Str> {
    let is_mentioned = |name: &Str| LIBRARY.iter().any(|(_, text)| text.contains(name.as_str()));
    if !edited.iter().any(is_mentioned) {
        return edited;
    }
    let mut others: Vec<Declaration> = LIBRARY.iter().flat_map(built_in_declarations).collect();
    loop {
        let callers = others.extract_if(.., |other| other.words().any(|word| edited.contains(word)));
        let names: Vec<Str> = callers.filter_map(|caller| caller.name).collect();
        if names.is_empty() {
            return edited;
        }
        edited.extend(names);
    }
}
