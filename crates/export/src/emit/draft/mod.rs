//! Templates whose lines are complete, and what is done to them as a whole.
//!
//! What the dot is at a line is only settled at the end, so until then a mark stands for Helm's top-level dot, and
//! another for a template's arguments. No text of the package has them, since control characters are written as escapes.

mod aliases;
mod dots;
mod outline;
mod repeats;
mod titles;

pub use repeats::share_repeats;

use super::variables::Variables;

/// Stands for Helm's top-level dot.
pub const ROOT: &str = "\u{4}";
/// Stands for the dict of a template's arguments.
pub const ARGUMENTS: &str = "\u{5}";

/// The lines of one file or named template.
#[derive(Default)]
pub struct Draft {
    pub lines: Vec<String>,
    /// Whether its dot is a dict of arguments, in which Helm's top-level dot is `root`.
    pub has_arguments: bool,
    /// Whether it changes the values, so that no variable can stand for one.
    pub changes_values: bool,
}

impl Draft {
    /// Its text, without a final line break.
    pub fn finish(self, variables: &mut Variables) -> String {
        let mut lines = dots::narrowed(&self.lines);
        if !self.changes_values {
            lines = aliases::with_aliases(lines, variables);
        }
        variables.named(dots::spelt(lines, self.has_arguments)).join("\n")
    }
}

/// The places at which a line has `operand`, alone or with fields after it.
fn mentions<'a>(line: &'a str, operand: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_whole = |&at: &usize| !line[at + operand.len()..].starts_with(is_in_name);
    line.match_indices(operand).map(|(at, _)| at).filter(is_whole)
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The fields that a text starts with, as in `.a.b`.
fn leading_fields(text: &str) -> &str {
    &text[..text.find(|c| c != '.' && !is_in_name(c)).unwrap_or(text.len())]
}
