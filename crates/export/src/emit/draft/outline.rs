//! How a draft's lines nest: the blocks of the template, and the members of the YAML.

use std::ops::Range;

/// A block, or a line with all that is indented under it.
pub struct Part {
    pub lines: Range<usize>,
    /// The parts of each arm of a block, or those under the line.
    pub inner: Vec<Vec<Part>>,
}

/// What a line does to the blocks of a template.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    If,
    /// `with` or `range`, which also set the dot.
    Scope,
    Else,
    End,
    Statement,
    Text,
}

/// What a line has between its braces, if it starts with an action that trims.
pub fn action(line: &str) -> Option<&str> {
    line.trim_start_matches(' ').strip_prefix("{{- ")?.strip_suffix(" }}")
}

pub fn role(line: &str) -> Role {
    let Some(action) = action(line) else { return Role::Text };
    match action.split(' ').next() {
        _ if action.ends_with("{{ end") => Role::Statement,
        Some("if") => Role::If,
        Some("with" | "range") => Role::Scope,
        Some("else") => Role::Else,
        Some("end") => Role::End,
        _ => Role::Statement,
    }
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// A line that prints YAML with `nindent`, up to the width, and that width.
pub fn nindent(line: &str) -> Option<(&str, usize)> {
    action(line)?;
    let (start, width) = line.strip_suffix(" }}")?.rsplit_once(' ')?;
    Some((start, width.parse().ok()?)).filter(|_| start.ends_with(" | nindent"))
}

pub fn is_item(line: &str) -> bool {
    matches!(line.trim_start_matches(' ').as_bytes(), [b'-'] | [b'-', b' ', ..])
}

pub fn parts(lines: &[String]) -> Vec<Part> {
    Reader { lines, at: 0 }.parts(&|_| true)
}

struct Reader<'a> {
    lines: &'a [String],
    at: usize,
}

impl Reader<'_> {
    /// The parts up to the end of the arm, or to a line that does not belong.
    fn parts(&mut self, belongs: &dyn Fn(&str) -> bool) -> Vec<Part> {
        let mut parts = Vec::new();
        while let Some(line) = self.lines.get(self.at)
            && !matches!(role(line), Role::Else | Role::End)
            && belongs(line)
        {
            let start = self.at;
            self.at += 1;
            let inner = cuechart_cue::with_stack(|| match role(line) {
                Role::If | Role::Scope => self.arms(),
                Role::Text if !line.is_empty() => self.members(line),
                _ => Vec::new(),
            });
            parts.push(Part { lines: start..self.at, inner });
        }
        parts
    }

    fn arms(&mut self) -> Vec<Vec<Part>> {
        let mut arms = vec![self.parts(&|_| true)];
        while let Some(line) = self.lines.get(self.at) {
            self.at += 1;
            if role(line) == Role::End {
                break;
            }
            arms.push(self.parts(&|_| true));
        }
        arms
    }

    fn members(&mut self, lead: &str) -> Vec<Vec<Part>> {
        let (depth, is_key) = (indent(lead), lead.ends_with(':') && !is_item(lead));
        let members = self.parts(&|line| {
            line.is_empty()
                || nindent(line).map_or(indent(line), |(_, width)| width) > depth
                || is_key && indent(line) == depth && is_item(line)
        });
        vec![members]
    }
}
