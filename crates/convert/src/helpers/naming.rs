//! What to call a parameter.

use cuechart_analyze::PART;
use cuechart_data::Kinds;
use cuechart_term::{Head, Id, Ir, Monoid};

use super::Parameter;
use super::tuples::present;
use crate::names::{camel_case, capitalise, first_free};

/// Keys that say nothing without the one above them.
const VAGUE_KEYS: [&str; 4] = ["value", "name", "enabled", "key"];

/// The name that the chart gave, or for a dot that is one value, the key that the calls read it from.
pub fn of_offer(ir: &Ir, key: Id, arguments: &[Option<Id>]) -> String {
    match ir.as_str(key).map(|name| name.trim()) {
        Some("") => shared_key(ir, arguments).unwrap_or("given".into()),
        Some(name) => camel_case(name),
        None => keys(ir, key).pop().unwrap_or("given".into()),
    }
}

pub fn of_arguments(ir: &Ir, arguments: &[Option<Id>], hint: &str) -> String {
    let variable = present(arguments).find_map(|term| Some(camel_case(ir.names.get(&term)?)));
    let is_test = present(arguments).all(|term| ir.kinds(term) == Kinds::BOOL);
    let is_text = present(arguments).all(|term| ir.as_str(term).is_some());
    let name = shared_key(ir, arguments)
        .unwrap_or_else(|| camel_case(if is_text && hint.is_empty() { "words" } else { hint }));
    let word = present(arguments)
        .find_map(|term| compared_word(ir, term))
        .map(|word| format!("is{}", capitalise(&word)));
    variable.or(word).unwrap_or(if is_test { of_test(name) } else { name })
}

/// The word that a test compares a value with.
fn compared_word(ir: &Ir, test: Id) -> Option<String> {
    let word = (*ir.head(test) == Head::Equal).then(|| ir.as_str(ir.arg(test, 1)))??;
    word.starts_with(char::is_alphabetic).then(|| camel_case(word))
}

/// The name of a condition that is about `subject`.
pub fn of_test(subject: String) -> String {
    let starts =
        |verb: &str| subject.strip_prefix(verb).is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let is_claim = subject.ends_with("nabled") || starts("is") || starts("has");
    if is_claim { subject } else { format!("has{}", capitalise(&subject)) }
}

/// A name for the result of a helper that is printed in place.
pub fn of_helper(ir: &Ir, call: Id) -> Option<String> {
    let Head::Helper(name) = ir.head(call) else { return None };
    (!name.contains(PART)).then(|| camel_case(name.rsplit('.').next().unwrap_or(name)))
}

/// A name for what is inside a field, or inside an item that has a name.
pub fn of_container(ir: &Ir, term: Id, outer: &str) -> Option<String> {
    match ir.head(term) {
        Head::Entry => {
            let key = ir.as_str(ir.arg(term, 0))?;
            Some(match key.as_str() {
                "value" if !outer.is_empty() => outer.to_owned(),
                key if VAGUE_KEYS.contains(&key) => camel_case(&format!("{outer} {key}")),
                key => camel_case(key.rsplit('/').next().unwrap_or(key)),
            })
        }
        Head::Item => {
            let text = ir.as_str(leading_text(ir, ir.arg(term, 0))?)?;
            Some(camel_case(&text.to_lowercase())).filter(|name| name.len() < 48)
        }
        _ => None,
    }
}

/// The fixed text that an item starts with: its own, or that of its first field.
pub fn leading_text(ir: &Ir, value: Id) -> Option<Id> {
    match ir.head(value) {
        Head::Str(_) => Some(value),
        Head::Entry => leading_text(ir, ir.arg(value, 1)),
        Head::Join(Monoid::Map | Monoid::Text) => leading_text(ir, *ir.args(value).first()?),
        _ => None,
    }
}

/// The last key of the first value that each term reads, if they agree on it.
fn shared_key(ir: &Ir, terms: &[Option<Id>]) -> Option<String> {
    let mut last = present(terms).filter_map(|term| keys(ir, term).pop());
    let first = last.next()?;
    // `webProxyResources` and `dbProxyResources` agree on their last words.
    last.try_fold(first, |known, key| {
        let starts = [0].into_iter().chain(known.match_indices(char::is_uppercase).map(|(at, _)| at));
        starts
            .map(|at| camel_case(&known[at..]))
            .find(|words| key == *words || key.ends_with(&capitalise(words)))
    })
}

/// The keys of the first value that a term reads.
fn keys(ir: &Ir, term: Id) -> Vec<String> {
    let args = ir.args(term);
    match ir.head(term) {
        Head::Get if let Some(key) = ir.as_str(args[1]) => {
            [keys(ir, args[0]), vec![camel_case(key)]].concat()
        }
        Head::Helper(_) => Vec::from_iter(of_helper(ir, term)),
        Head::Join(_) => Vec::new(),
        Head::If if !ir.is_constant(args[1]) => keys(ir, args[1]),
        _ => args.iter().find(|&&arg| !ir.is_constant(arg)).map_or(Vec::new(), |&arg| keys(ir, arg)),
    }
}

/// Makes the names differ. Those that the chart gave come first, and the others take on the keys around them.
pub fn tell_apart(ir: &Ir, parameters: &mut [Parameter]) {
    for position in 0..parameters.len() {
        let Parameter { name, place, arguments, .. } = &parameters[position];
        let is_test = present(arguments).all(|term| ir.kinds(term) == Kinds::BOOL);
        let own = (!place.is_empty())
            .then(|| if is_test { format!("with{}", capitalise(place)) } else { place.clone() });
        let path =
            present(arguments).map(|term| keys(ir, term)).find(|path| path.len() > 1).unwrap_or_default();
        let longer = path.iter().rev().skip(1).map(|key| format!("{key}{}", capitalise(name)));
        let other = ["the", "own", "other"].map(|word| format!("{word}{}", capitalise(name)));
        let names: Vec<String> = if parameters[position].is_named {
            [name.clone()].into_iter().chain(other).collect()
        } else {
            [name.clone()].into_iter().chain(own).chain(longer).chain(other).collect()
        };
        parameters[position].name =
            first_free(&names, |name| parameters[..position].iter().any(|known| known.name == name));
    }
}
