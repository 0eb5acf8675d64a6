//! What to call some lines that become a named template.

use std::ops::Range;

use super::outline::{Role, action, indent, is_item, role};
use super::{ROOT, leading_fields};
use crate::emit::names::one_word;

/// A name, and the words that could tell it from another's.
pub struct Title {
    pub stem: String,
    pub words: Vec<String>,
}

/// Keys are called by the first and the last, items by their `name` and their list, and statements by what they read.
pub fn title(all: &[String], run: Range<usize>) -> Title {
    let (lines, depth) = (&all[run.clone()], indent(&all[run.start]));
    let mut words: Vec<String> = lines.iter().flat_map(|line| values_read(line)).collect();
    let read = words.first().cloned().unwrap_or_default();
    let members: Vec<&String> =
        lines.iter().filter(|line| role(line) == Role::Text && indent(line) == depth).collect();
    let is_above = |line: &&String| role(line) == Role::Text && line.ends_with(':') && indent(line) <= depth;
    let holder = all[..run.start].iter().rev().find(is_above).and_then(|line| key(line)).unwrap_or_default();
    let keys: Vec<&str> = members.iter().filter_map(|line| key(line)).collect();
    let stem = match (members.first(), &keys[..]) {
        (Some(first), _) if is_item(first) => {
            let name =
                lines.iter().find(|line| key(line) == Some("name")).and_then(|line| line.split_once(": "));
            let name = name.map(|(_, name)| name.to_lowercase()).filter(|name| !name.contains("{{"));
            format!("{} {holder}", name.unwrap_or(read))
        }
        (_, [first, .., last]) if first != last => format!("{first} to {last}"),
        (_, [only, ..]) => (*only).to_owned(),
        _ if lines.iter().filter_map(|line| action(line)).any(|code| code.starts_with("fail ")) => {
            format!("check {read}")
        }
        _ if let Some(drawn) = drawn(&lines[0]) => format!("draw {drawn}"),
        _ => format!("{read} lines"),
    };
    words.extend(one_word(holder));
    Title { stem: one_word(&stem).unwrap_or_else(|| "lines".to_owned()), words }
}

/// The key on a line of YAML, without the domain that a label has.
fn key(line: &str) -> Option<&str> {
    let (key, _) = line.trim_start_matches([' ', '-']).split_once(':')?;
    key.rsplit('/').next().filter(|_| !key.contains("{{"))
}

/// The name of the secret that a line starts to draw.
fn drawn(line: &str) -> Option<&str> {
    line.split_once("\"drawn ")?.1.split('"').next()
}

/// The last two keys of each value on a line, as one word.
fn values_read(line: &str) -> impl Iterator<Item = String> {
    line.split(ROOT).skip(1).filter_map(|after| {
        let keys: Vec<&str> = leading_fields(after).strip_prefix(".Values.")?.split('.').collect();
        one_word(&keys[keys.len().saturating_sub(2)..].join(" "))
    })
}
