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
        Head::Call(Function::Trim) if args.len() == 1 => collect(ir, args[0], true, done, found),
        Head::Call(Function::ToYaml | Function::ToYamlPretty) => {
            found.extend(args.first());
            true
        }
        _ => true,
    };
    done.insert((text, is_trimmed), is_filled);
    is_filled
}

/// `data`, which was read from a text that may end in `last`. A value that is only rendered, or that is a part of a user's
/// item, takes the same detour: it has no declared keys for that to hide. Of anything else it is assumed that the end
/// makes no difference.
pub(super) fn minded(ir: &mut Ir, data: Id, last: &[Id]) -> Id {
    match *ir.head(data) {
        Head::Call(name @ (Function::Render | Function::TplYaml)) if !last.is_empty() => {
            let mut args = ir.args(data).to_vec();
            args[0] = ir.call(Function::Reread, &args[..1]);
            ir.call(name, &args)
        }
        _ if !last.is_empty() && is_of_item(ir, data) => ir.call(Function::Reread, &[data]),
        _ => {
            ir.assumed.extend(last.iter().map(|&data| (data, Quoting::End)));
            data
        }
    }
}

/// Whether `data` is a loop's item or is made of its parts, wherever it is not fixed.
fn is_of_item(ir: &Ir, data: Id) -> bool {
    let args = ir.args(data);
    match ir.head(data) {
        Head::Element => true,
        Head::Get | Head::Sure | Head::As(_) | Head::Helper(_) => is_of_item(ir, args[0]),
        Head::For(_) => is_of_item(ir, ir.arg(args[0], 0)),
        Head::If => args[1..].iter().all(|&arm| ir.is_constant(arm) || is_of_item(ir, arm)),
        _ => false,
    }
}
