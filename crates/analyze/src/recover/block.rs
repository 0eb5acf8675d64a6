//! Block scalars, which stay text.

use super::frames::{Frame, excludes, group, relative};
use super::lines::{Line, Part, text_of};
use super::rows::{Lead, Row};
use super::{Position, Recovery};
use cuechart_term::Function;
use cuechart_term::{Head, Id, Monoid, Quoting};

/// How many conditional lines at the start of a block are looked at as its possible first.
const MAX_FIRST_LINES: usize = 32;

impl Recovery<'_> {
    pub(super) fn block_scalar(&mut self, row: &Row, header: &str) -> Id {
        let mut lines: Vec<Line> = Vec::new();
        for line in &row.block {
            let is_outside =
                relative(&line.frames, &row.frames).iter().any(|frame| matches!(frame, Frame::Loop(..)));
            let mut frames = relative(&row.frames, &line.frames);
            frames.retain(|frame| !matches!(frame, Frame::Helper(..)));
            if !is_outside && (frames.is_empty() || !excludes(self.ir, &row.frames, &frames)) {
                lines.push(Line { frames, ..line.clone() });
            }
        }
        let parent = if matches!(row.lead, Lead::Key(_)) { row.indent } else { row.indent.saturating_sub(2) };
        let stated = header.chars().find_map(|c| c.to_digit(10)).map(|extra| parent + extra as usize);
        let filled = || lines.iter().filter(|line| !line.parts.is_empty()).map(|line| line.indent);
        let indent = stated.or(filled().min()).unwrap_or(usize::MAX);
        if !header.contains('+') {
            // Chomping removes these anyway.
            lines.truncate(
                lines
                    .iter()
                    .rposition(|line| !line.parts.is_empty() || line.indent > indent)
                    .map_or(0, |last| last + 1),
            );
        }
        // YAML takes the indentation from the first line that is there.
        let filled: Vec<&Line> = lines.iter().filter(|line| !line.parts.is_empty()).collect();
        let count =
            filled.iter().position(|line| line.frames.is_empty()).map_or(filled.len(), |certain| certain + 1);
        let is_first = |at: &usize| {
            !filled[..*at].iter().any(|earlier| relative(&filled[*at].frames, &earlier.frames).is_empty())
        };
        let firsts: Vec<&Line> = (0..count.min(MAX_FIRST_LINES))
            .filter(is_first)
            .map(|at| filled[at])
            .filter(|_| stated.is_none())
            .collect();
        let is_inset = |line: &&Line| {
            line.indent != indent
                || match &line.parts[..] {
                    [Part::Hole(text, _), Part::Text(next), ..] if next.starts_with(' ') => {
                        *self.ir.head(*text) == Head::If || self.may_start_with_space(*text)
                    }
                    [Part::Hole(text, _), ..] => self.may_start_with_space(*text),
                    _ => false,
                }
        };
        if self.is_exact || firsts.iter().any(is_inset) {
            return self.parsed(&lines, header, indent);
        }
        for line in firsts {
            if let Some(Part::Hole(text, _)) = line.parts.first() {
                self.ir.assumed.push((*text, Quoting::BlockStart));
            }
        }
        if header.starts_with('>') {
            return self.folded(&lines, header, indent);
        }
        let text = self.block_text(&lines, indent, "\n");
        self.chomp(text, header)
    }

    /// Whether a block scalar may be the last thing in a text that has no final line break. It then gets none.
    pub(super) fn may_end_in_block(&mut self, text: Id) -> bool {
        let last = self.ir.pieces(Monoid::Text, text).pop().and_then(|last| self.ir.as_str(last));
        let has_header =
            |head: &Head| matches!(head, Head::Str(text) if text.contains("|\n") || text.contains(">\n"));
        if last.is_some_and(|last| last.trim_end_matches(' ').ends_with('\n'))
            || !self.any_piece(text, has_header)
        {
            return false;
        }
        let rows = self.rows(text).unwrap_or_default();
        let is_certain = |row: &Row| row.frames.iter().all(|frame| matches!(frame, Frame::Helper(..)));
        rows[rows.iter().rposition(is_certain).unwrap_or(0)..].iter().any(|row| !row.block.is_empty())
    }

    fn block_text(&mut self, lines: &[Line], indent: usize, ending: &str) -> Id {
        let mut pieces: Vec<(&[Frame], Id)> = Vec::new();
        for line in lines {
            let start = self.ir.str(&" ".repeat(line.indent.saturating_sub(indent)));
            let parts: Vec<Part> = line.parts.iter().map(|part| self.dedented(part, indent)).collect();
            let text = [start, text_of(self.ir, &parts, indent), self.ir.str(ending)];
            pieces.push((&line.frames, self.ir.text(&text)));
        }
        group(self.ir, Monoid::Text, &pieces)
    }

    /// A hole that indents its own lines, without the indentation that the block takes off them.
    fn dedented(&mut self, part: &Part, indent: usize) -> Part {
        match *part {
            Part::Hole(text, hang)
                if hang < indent && self.any_piece(text, |head| matches!(head, Head::Hang(_))) =>
            {
                let args =
                    [self.ir.str(&format!("\n{}", " ".repeat(indent - hang))), self.ir.str("\n"), text];
                Part::Hole(self.ir.call(Function::Replace, &args), indent)
            }
            Part::Hole(text, hang) if hang < indent && !self.is_exact => {
                self.ir.assumed.push((text, Quoting::Block));
                part.clone()
            }
            _ => part.clone(),
        }
    }

    /// Applies the header's rule for line breaks at the end.
    fn chomp(&mut self, text: Id, header: &str) -> Id {
        if header.contains('+') {
            return text;
        }
        let mut pieces = self.ir.pieces(Monoid::Text, text);
        let ending = if header.contains('-') { "" } else { "\n" };
        let last = pieces.pop().and_then(|last| self.ir.as_str(last).cloned());
        let ends_filled = |this: &Self, piece: &Id| {
            matches!(this.ir.head(*piece), Head::Call(Function::ToYaml | Function::ToJson | Function::Quote))
        };
        match last {
            Some(last)
                if !last.trim_end_matches('\n').is_empty()
                    || pieces.last().is_some_and(|piece| ends_filled(self, piece)) =>
            {
                pieces.push(self.ir.str(&format!("{}{ending}", last.trim_end_matches('\n'))));
                self.ir.text(&pieces)
            }
            last => {
                // The break after the last line is about to go in any case.
                let text = if last.is_some() { self.ir.text(&pieces) } else { text };
                self.ir.call(if ending.is_empty() { Function::Strip } else { Function::Clip }, &[text])
            }
        }
    }

    /// Folding depends on each line's contents, so all but the simplest case is left to the parser.
    fn folded(&mut self, lines: &[Line], header: &str, indent: usize) -> Id {
        let is_simple = |line: &Line| {
            line.frames.is_empty()
                && line.indent == indent
                && !line.parts.is_empty()
                && line.parts.iter().all(|part| !matches!(part, Part::Hole(_, hang) if *hang >= indent))
        };
        if !header.contains('+')
            && let Some((last, others)) = lines.split_last().filter(|_| lines.iter().all(is_simple))
        {
            let ending = if header.contains('-') { "" } else { "\n" };
            let pieces = [
                self.block_text(others, indent, " "),
                self.block_text(std::slice::from_ref(last), indent, ending),
            ];
            return self.ir.text(&pieces);
        }
        self.parsed(lines, header, indent)
    }

    fn parsed(&mut self, lines: &[Line], header: &str, indent: usize) -> Id {
        let header: String = header.chars().map(|c| if c.is_ascii_digit() { '1' } else { c }).collect();
        let dedent = if header.contains('1') { indent.saturating_sub(1) } else { 0 };
        let pieces = [self.ir.str(&format!("text: {header}\n")), self.block_text(lines, dedent, "\n")];
        let text = self.ir.text(&pieces);
        let parsed = self.parse(text, Position::Block);
        self.ir.field(parsed, "text")
    }
}
