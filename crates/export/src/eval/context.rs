//! The dot of template text. A package holds Helm's objects as data, and the runtime's `dot` turns them back.

use cuechart_term::{Head, Id, Ir, Monoid};

/// How deep in a dot Helm's own objects are looked for.
const MAX_DEPTH: usize = 3;

/// The data without the contents of the objects that `dot` replaces anyway. They are most of it.
pub fn lightened(terms: &mut Ir, data: Id, depth: usize) -> Id {
    let (head, mut args) = (terms.head(data).clone(), terms.args(data).to_vec());
    let has_key = |terms: &Ir, key: &str| {
        let is_it = |&piece: &Id| terms.as_str(terms.arg(piece, 0)).is_some_and(|own| own == key);
        args.iter().filter(|&&piece| *terms.head(piece) == Head::Entry).any(is_it)
    };
    match head {
        _ if depth >= MAX_DEPTH => data,
        Head::Join(Monoid::Map) if has_key(terms, "Capabilities") && has_key(terms, "Files") => {
            let (keys, empty) = (["Capabilities", "Files"], terms.empty(Monoid::Map));
            let (labels, marks) =
                (keys.map(|key| terms.str(key)), terms.record(&keys.map(|key| (key, empty))));
            let rest = terms.restrict(data, &labels, false);
            let pieces = [lightened(terms, rest, depth), marks];
            terms.join(Monoid::Map, &pieces)
        }
        Head::Join(Monoid::Map | Monoid::List) | Head::Item | Head::Entry => {
            let has_dots = head == Head::Entry && terms.as_str(args[0]).is_some_and(|key| key == "Subcharts");
            let depth =
                if has_dots { 0 } else { depth + usize::from(matches!(head, Head::Item | Head::Entry)) };
            args.iter_mut().for_each(|part| *part = lightened(terms, *part, depth));
            terms.raw(head, &args)
        }
        Head::If if terms.is_empty(args[2]) => {
            let then = lightened(terms, args[1], depth);
            terms.choose(args[0], then, args[2])
        }
        _ => data,
    }
}
