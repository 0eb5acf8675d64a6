//! The end of a text that `fromYaml` reads.
//!
//! `toYaml` drops the last line break of its result. Where nothing follows, a text of several lines that comes last in
//! the data so loses its own.

use cuechart_term::{Function, Head, Id, Ir, Monoid, Quoting};

/// The data of each `toYaml` that may be the very end of `text`.
pub(super) fn last_data(ir: &Ir, text: Id) -> Vec<Id> {
    let mut found = Vec::new();
    collect(ir, text, false, &mut Default::default(), &mut found);
    found
}

/// Tells whether `text` is sure to have something, so that nothing before it can be the end.
fn collect(
    ir: &Ir,
    text: Id,
    is_trimmed: bool,
    done: &mut rustc_hash::FxHashMap<(Id, bool), bool>,
    found: &mut Vec<Id>,
) -> bool {
    if let Some(&known) = done.get(&(text, is_trimmed)) {
        return known;
    }
    let args = ir.args(text);
    let mut inner = |part: Id| collect(ir, part, is_trimmed, done, found);
    let is_filled = match ir.head(text) {
        Head::Str(text) => !(if is_trimmed { text.trim() } else { text }).is_empty(),
        Head::Join(Monoid::Text) => args.iter().rev().any(|&piece| inner(piece)),
        Head::If => inner(args[1]) & inner(args[2]),
        Head::For(_) => {
            inner(args[1]);
            false
        }
        Head::Helper(_) | Head::Hang(_) | Head::Sure => inner(args[0]),
        Head::Call(Function::Trim) => collect(ir, args[0], true, done, found),
        Head::Call(Function::ToYaml | Function::ToYamlPretty) => {
            found.push(args[0]);
            true
        }
        _ => true,
    };
    done.insert((text, is_trimmed), is_filled);
    is_filled
}

/// `data`, which was read from a text that may end in `last`. A value that is only rendered takes the same detour, which
/// costs nothing there. Of anything else it is assumed that the end makes no difference.
pub(super) fn minded(ir: &mut Ir, data: Id, last: &[Id]) -> Id {
    match *ir.head(data) {
        Head::Call(name @ (Function::Render | Function::TplYaml)) if !last.is_empty() => {
            let mut args = ir.args(data).to_vec();
            args[0] = ir.call(Function::Reread, &args[..1]);
            ir.call(name, &args)
        }
        _ => {
            ir.assumed.extend(last.iter().map(|&data| (data, Quoting::End)));
            data
        }
    }
}
