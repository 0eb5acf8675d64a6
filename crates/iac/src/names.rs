//! Names and paths that are made up from others.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use cuechart_data::Step;

/// The ASCII letters and digits of `text`, with `separator` for each run of anything else.
pub(crate) fn slug(text: &str, separator: &str) -> String {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(separator)
}

/// A name that every one of the languages takes as an identifier.
pub(crate) fn identifier(text: &str) -> String {
    let name = slug(text, "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("v{name}") }
}

/// What Helm's `--set` reads as syntax in a key.
pub(crate) const SET_SYNTAX: [char; 5] = ['\\', '.', ',', '=', '['];

/// A path as `--set` takes it.
pub(crate) fn set_name(path: &cuechart_data::Path) -> String {
    let escape = |c: char| if SET_SYNTAX.contains(&c) { format!("\\{c}") } else { c.into() };
    let spell = |(at, step): (usize, &Step)| match step {
        Step::Index(index) => format!("[{index}]"),
        Step::Key(key) => {
            format!("{}{}", if at > 0 { "." } else { "" }, String::from_iter(key.chars().map(escape)))
        }
    };
    path.0.iter().enumerate().map(spell).collect()
}

/// Hands out each name once, whatever its case.
#[derive(Default)]
pub(crate) struct Unique(BTreeSet<String>);

impl Unique {
    pub fn reserving(names: &[&str]) -> Unique {
        Unique(names.iter().map(|name| name.to_lowercase()).collect())
    }

    pub fn take(&mut self, wanted: &str, separator: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}{separator}{number}"));
        std::iter::once(wanted.to_owned())
            .chain(numbered)
            .find(|name| self.0.insert(name.to_lowercase()))
            .unwrap_or_default()
    }
}

/// The way from the folder `from` to `to`, starting with `./` or `../`. Neither has to exist.
pub fn relative_path(from: &Path, to: &Path) -> String {
    let plain = |path: &Path| {
        let mut parts = PathBuf::new();
        for part in std::path::absolute(Path::new(".").join(path)).unwrap_or_default().components() {
            if part == Component::ParentDir { _ = parts.pop() } else { parts.push(part) }
        }
        parts
    };
    let (from, to) = (plain(from), plain(to));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = "../".repeat(from.iter().count() - shared);
    let down: Vec<_> = to.iter().skip(shared).map(|part| part.to_string_lossy()).collect();
    format!("{}{}", if up.is_empty() { "./" } else { &up }, down.join("/"))
}
