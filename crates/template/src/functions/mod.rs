//! Go's built-in functions and Sprig's, a module for each family.
//!
//! In every table, `a` holds the arguments, already checked against the parameters' letters.
//! Sprig's `must` variants mostly differ by returning an error where the plain ones panic, which a
//! template cannot tell apart, so they share an entry.

mod builtin;
mod case;
pub(crate) mod certificates;
pub(crate) mod crypto;
mod dicts;
mod encoding;
mod lists;
mod math;
pub(crate) mod paths;
mod patterns;
mod rsa_key;
mod strings;
mod time;
mod versions;

pub(crate) use builtin::GO_SLICE;

use crate::Function;

pub(crate) const ALL: &[&[Function]] = &[
    builtin::FUNCTIONS,
    case::FUNCTIONS,
    certificates::FUNCTIONS,
    crypto::FUNCTIONS,
    dicts::FUNCTIONS,
    encoding::FUNCTIONS,
    lists::FUNCTIONS,
    math::FUNCTIONS,
    paths::FUNCTIONS,
    patterns::FUNCTIONS,
    strings::FUNCTIONS,
    time::FUNCTIONS,
    versions::FUNCTIONS,
];
