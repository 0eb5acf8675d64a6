//! Moving keys in the text of a file, with their comments.
//!
//! An edit works on whole lines. Each is read back, and is kept only if the file then has just the values that it
//! should. So anchors, tags and odd layouts cannot go wrong; at worst a key has to be moved by hand.

use std::ops::Range;

use cuechart_data::yaml::{self, Comments};
use cuechart_data::{Entry, Map, Node, SourceFile, SourceMap, Str, json};
use cuechart_helm::UserValues;

use super::search::{Fate, Item};
use super::tree::{self, get, put, take};

/// The `text` of a file that has these `values`, with the items at their new places.
pub fn apply(text: &str, values: &Node, items: &mut [Item]) -> String {
    if !items.iter().any(|item| item.place() != item.path) {
        return text.to_owned();
    }
    let lines = text.replace("\r\n", "\n") + if text.ends_with('\n') { "" } else { "\n" };
    let edited = if json::parse(text).is_ok() {
        json::write(&tree::of(&*items), json::Format { sort_keys: false, escape_html: false, indent: "  " })
            + "\n"
    } else {
        let mut editor = Editor { text: lines, values: values.clone() };
        editor.move_all(items, 0);
        editor.text
    };
    if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited }
}

struct Editor {
    text: String,
    /// What the text reads as.
    values: Node,
}

impl Editor {
    /// The `items` share the first `depth` steps of their paths. A map whose keys all move alike moves as one.
    fn move_all(&mut self, items: &mut [Item], depth: usize) {
        for group in items.chunk_by_mut(|a, b| a.path.get(depth) == b.path.get(depth)) {
            let from = group[0].path[..=depth].to_vec();
            let destination =
                |item: &Item| item.place().strip_suffix(&item.path[depth + 1..]).map(<[Str]>::to_vec);
            let to = destination(&group[0])
                .filter(|to| group.iter().all(|item| destination(item).as_ref() == Some(to)));
            match to {
                Some(to) if to == from || !to.is_empty() && self.relocate(&from, &to).is_some() => {}
                Some(to) if group[0].path == from => group[0].fate = Fate::MovesByHand(to),
                _ => self.move_all(group, depth + 1),
            }
        }
    }

    fn relocate(&mut self, from: &[Str], to: &[Str]) -> Option<()> {
        let (value, mut wanted) = (get(&self.values, from)?.clone(), self.values.clone());
        take(&mut wanted, from);
        let is_leaf =
            |length: usize| get(&wanted, &to[..length]).is_some_and(|above| above.as_map().is_none());
        if get(&wanted, to).is_some() || (0..to.len()).any(is_leaf) {
            return None;
        }
        put(&mut wanted, to, value);
        let mut text = self.text.clone();
        for path in
            (0..from.len()).map(|length| &from[..length]).chain((0..to.len()).map(|length| &to[..length]))
        {
            if !path.starts_with(from) {
                text = Layout::read(&text, from)?.into_block(path)?;
            }
        }
        let text = Layout::read(&text, from)?.moved(from, to)?;
        let mut read = UserValues::default();
        read.add_file(&SourceMap::new().add("", text.as_str())).ok()?;
        (read.root == wanted).then(|| (self.text, self.values) = (text, wanted))
    }
}

/// One document of a text, with the lines of its keys.
struct Layout {
    file: std::sync::Arc<SourceFile>,
    lines: Vec<String>,
    document: Node,
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// A key as YAML writes it.
fn label(key: &Str) -> String {
    yaml::to_string(&key.clone().into()).trim_end().to_owned()
}

impl Layout {
    /// The last document that has a value at `path`.
    fn read(text: &str, path: &[Str]) -> Option<Layout> {
        let file = SourceMap::new().add("", text);
        let document = yaml::parse_values(&file, &mut Vec::new())
            .ok()?
            .into_iter()
            .rfind(|one| get(one, path).is_some())?;
        Some(Layout { lines: text.split_inclusive('\n').map(String::from).collect(), file, document })
    }

    fn entry(&self, path: &[Str]) -> Option<&Entry> {
        let (key, parent) = path.split_last()?;
        get(&self.document, parent)?.as_map()?.entry(key)
    }

    /// From the line of a key to the last of its value. `None` if the key does not start its line.
    fn lines_of(&self, entry: &Entry) -> Option<Range<usize>> {
        let (line, column) = self.file.line_and_column(entry.key_span.start);
        let (start, indent) = (line - 1, indent_of(&self.lines[line - 1]));
        let is_own = |line: &str| {
            indent_of(line) > indent
                || indent_of(line) == indent
                    && line[indent..].starts_with(['-', ']', '}'])
                    && !line.starts_with("---")
        };
        let after = self.lines.iter().enumerate().skip(line).filter(|(_, line)| !line.trim().is_empty());
        let inside = after.take_while(|(_, line)| is_own(line) || is_comment(line));
        let last = inside.filter(|(_, line)| is_own(line)).last().map_or(start, |(at, _)| at);
        (column == indent + 1).then_some(start..last + 1)
    }

    /// The text, with the map at `path` in lines of its own if it is between braces. Its comments go above it.
    fn into_block(mut self, path: &[Str]) -> Option<String> {
        let Some(entry) = self.entry(path) else { return Some(self.file.text.clone()) };
        let value = self.file.text.get(entry.node.span.start as usize..)?;
        let Some(map) = entry.node.as_map().filter(|_| value.starts_with('{')) else {
            return Some(self.file.text.clone());
        };
        let (lines, beside) = (self.lines_of(entry)?, Comments::of(&self.file).beside(entry.key_span));
        // Only a comment on the key's own line has a place to stay.
        if self.lines[lines.start + 1..lines.end].iter().any(|line| line.contains('#')) {
            return None;
        }
        let margin = " ".repeat(indent_of(&self.lines[lines.start]));
        let mut block = format!(
            "{margin}{}:{}\n",
            &self.file.text[entry.key_span.range()],
            beside.map_or(String::new(), |text| format!(" #{text}"))
        );
        if !map.is_empty() {
            block.extend(yaml::to_string(&entry.node).lines().map(|line| format!("{margin}  {line}\n")));
        }
        self.lines.splice(lines, [block]);
        Some(self.lines.concat())
    }

    fn moved(mut self, from: &[Str], to: &[Str]) -> Option<String> {
        let entry = self.entry(from)?;
        let own = self.lines_of(entry)?;
        let indent = indent_of(&self.lines[own.start]);
        let comments = self.lines[..own.start]
            .iter()
            .rev()
            .take_while(|line| is_comment(line) && indent_of(line) == indent)
            .count();
        // Comments that start the file are about the file.
        let start = if comments == own.start { own.start } else { own.start - comments };

        let is_there = |length: &usize| {
            !to[..*length].starts_with(from) && get(&self.document, &to[..*length]).is_some()
        };
        let depth = (0..to.len()).rfind(is_there)?;
        let siblings = get(&self.document, &to[..depth])?.as_map().map_or(&[][..], Map::entries);
        let step = (1..from.len()).find_map(|length| {
            let [outer, inner] = [length, length + 1].map(|length| {
                Some(indent_of(&self.lines[self.lines_of(self.entry(&from[..length])?)?.start]))
            });
            inner?.checked_sub(outer?).filter(|step| *step > 0)
        });
        let step = step.unwrap_or(2);
        // It stays as near to where it was as it can.
        let before = self
            .entry(&from[..(depth + 1).min(from.len())])
            .filter(|_| from.starts_with(&to[..depth]))
            .or(siblings.last());
        let (at, margin) = match before {
            Some(before) => {
                self.lines_of(before).map(|lines| (lines.end, indent_of(&self.lines[lines.start])))?
            }
            None => self
                .lines_of(self.entry(&to[..depth])?)
                .map(|lines| (lines.end, indent_of(&self.lines[lines.start]) + step))?,
        };

        let (name, parents) = to[depth..].split_last()?;
        let new_indent = margin + step * parents.len();
        let mut block: String = parents
            .iter()
            .zip(0..)
            .map(|(key, level)| format!("{:1$}{2}:\n", "", margin + step * level, label(key)))
            .collect();
        for (number, line) in (start..own.end).zip(&self.lines[start..own.end]) {
            let rest = &line[indent_of(line).min(indent)..];
            block += &match rest {
                _ if line.trim().is_empty() && indent_of(line) <= indent => "\n".to_owned(),
                _ if number == own.start && *name != entry.key => {
                    format!("{:new_indent$}{}{}", "", label(name), rest.get(entry.key_span.range().len()..)?)
                }
                _ => format!("{:new_indent$}{rest}", ""),
            };
        }

        // A map that held nothing else goes too, and leaves its comments behind.
        let is_emptied = |length: &usize| {
            !to.starts_with(&from[..*length])
                && get(&self.document, &from[..*length])
                    .and_then(|map| map.as_map())
                    .is_some_and(|map| map.len() == 1)
        };
        let mut emptied = Vec::new();
        for length in (1..from.len()).rev().take_while(is_emptied) {
            let parent = self.entry(&from[..length])?;
            let line = self.lines_of(parent)?.start;
            let comment = Comments::of(&self.file).beside(parent.key_span);
            emptied.push((
                line,
                comment.map(|text| format!("{:1$}#{text}\n", "", indent_of(&self.lines[line]))),
            ));
        }
        emptied.into_iter().for_each(|(line, comment)| self.lines[line] = comment.unwrap_or_default());
        self.lines[start..own.end].fill(String::new());
        self.lines.insert(at, block);
        Some(self.lines.concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(text: &str, from: &str, to: &str) -> Option<String> {
        let [from, to] = [from, to].map(|path| path.split('.').map(Str::from).collect::<Vec<_>>());
        let mut values = UserValues::default();
        values.add_file(&SourceMap::new().add("", text)).unwrap();
        let mut editor = Editor { text: text.into(), values: values.root };
        editor.relocate(&from, &to).map(|()| editor.text)
    }

    #[test]
    fn a_key_moves_with_its_comments() {
        for (text, from, to, wanted) in [
            (
                "a:\n  # Why.\n  b: 1 # So.\n  c: 2\n",
                "a.b",
                "a.d.b",
                "a:\n  d:\n    # Why.\n    b: 1 # So.\n  c: 2\n",
            ),
            ("# Top.\na: 1\nz: 2\n", "a", "b", "# Top.\nb: 1\nz: 2\n"),
            (
                "a: # Old.\n    b:\n    - 1\n\nc:\n    d: 2\n",
                "a.b",
                "c.e",
                "# Old.\n\nc:\n    d: 2\n    e:\n    - 1\n",
            ),
            ("a: |\n  x\n\n  # y\nb: {}\n", "a", "b.a", "b:\n  a: |\n    x\n\n    # y\n"),
            ("a: {b: 1, c: 2} # Both.\n", "a.b", "d", "a: # Both.\n  c: 2\nd: 1\n"),
            ("a: true\n", "a", "a.on", "a:\n  \"on\": true\n"),
            ("a: 1\n---\nb: 2\n", "b", "c.b", "a: 1\n---\nc:\n  b: 2\n"),
        ] {
            assert_eq!(moved(text, from, to).as_deref(), Some(wanted), "{text}");
        }
    }

    #[test]
    fn an_edit_that_would_change_other_values_is_not_made() {
        assert_eq!(moved("a: &x {b: 1}\nc: *x\n", "a.b", "d"), None);
        assert_eq!(moved("a: &x 1\nb: *x\nc: {d: 1}\n", "a", "c.a"), None);
    }
}
