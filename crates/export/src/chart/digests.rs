//! Checksums of one template's objects in the annotations of another's.
//!
//! As a term, such a checksum needs the objects a second time, as data. Charts hash the template's text instead, which
//! changes whenever they do.

use cuechart_term::{Function, Head, Id, Ir};
use rustc_hash::{FxHashMap, FxHashSet};

/// Makes those checksums in the `groups` of objects hash the `files` that they are written to. `roots` are all the
/// chart's terms. Gives the positions of the files that are so included.
pub(super) fn hash_files(
    terms: &mut Ir,
    roots: &[Id],
    groups: &mut [(String, Id)],
    files: &[String],
) -> Vec<usize> {
    // Anywhere else, as in a name, another digest would be another object.
    let follow = |term: Id| match terms.head(term) {
        Head::Entry if terms.as_str(terms.arg(term, 0)).is_some_and(|key| key == "annotations") => 0,
        _ => usize::MAX,
    };
    let elsewhere: FxHashSet<Id> = terms.reachable(roots, follow).into_iter().collect();
    let (mut hashed, mut included) = (FxHashMap::default(), Vec::new());
    for digest in terms.terms(roots).into_iter().filter(|term| !elsewhere.contains(term)) {
        let text = terms.as_call(digest, Function::Sha256sum);
        let Some(data) = text.and_then(|text| terms.as_call(text[0], Function::ToJson)) else { continue };
        let is_all = |&(_, objects): &(String, Id)| {
            *terms.head(objects) == Head::Item && terms.arg(objects, 0) == data[0]
        };
        if let Some(position) = groups.iter().position(is_all) {
            let text = terms.raw(Head::Objects(files[position].as_str().into()), &[]);
            hashed.insert(digest, terms.raw(Head::Call(Function::Sha256sum), &[text]));
            included.push(position);
        }
    }
    for (_, objects) in groups.iter_mut().filter(|_| !included.is_empty()) {
        *objects = terms.replace(*objects, &mut hashed, &|_, _| true);
    }
    included
}
