//! Cuts text into lines, each with the conditions, loops and helpers that it sits in.

use super::frames::{Frame, condition, excludes, relative};
use super::{Opaque, Recovery};
use cuechart_term::Function;
use cuechart_term::{Head, Id, Ir, Monoid};

/// How many ways one line may read, and how many lines one text may have.
const MAX_VARIANTS: usize = 64;
const MAX_LINES: usize = 500_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    /// Text that is not known, and how far its later lines are indented.
    Hole(Id, usize),
}

#[derive(Clone, Debug)]
pub struct Line {
    pub frames: Vec<Frame>,
    /// The same for what follows the line's dashes, which a helper may have printed.
    pub after_dashes: Vec<Frame>,
    pub indent: usize,
    /// Empty for a blank line.
    pub parts: Vec<Part>,
    /// The blank lines before it, which count inside a quoted scalar.
    pub blanks: usize,
    /// The contents, if the line starts a block scalar.
    pub block: Vec<Line>,
}

/// The line that is being written.
#[derive(Clone, PartialEq)]
enum Open {
    /// Already emitted, because a line break is certain to follow.
    Closed,
    /// A key was glued to the end of an emitted line. That is not YAML, so Helm fails.
    Broken,
    /// `born` has the numbers of the last frame opened before the line's first character, and before the first that is no dash.
    Line {
        indent: usize,
        parts: Vec<Part>,
        born: [u32; 2],
    },
    Either(Id, Box<Open>, Box<Open>),
}

impl Open {
    fn blank(indent: usize) -> Open {
        Open::Line { indent, parts: Vec::new(), born: [0; 2] }
    }

    fn all(&self, test: &impl Fn(usize, &[Part]) -> bool) -> bool {
        match self {
            Open::Closed | Open::Broken => true,
            Open::Line { indent, parts, .. } => test(*indent, parts),
            Open::Either(_, then, otherwise) => then.all(test) && otherwise.all(test),
        }
    }

    fn is_blank(&self) -> bool {
        self.all(&|_, parts| parts.is_empty())
    }

    fn may_be_closed(&self) -> bool {
        match self {
            Open::Either(_, then, otherwise) => then.may_be_closed() || otherwise.may_be_closed(),
            other => *other == Open::Closed,
        }
    }

    fn variants(&self) -> usize {
        match self {
            Open::Either(_, then, otherwise) => then.variants() + otherwise.variants(),
            _ => 1,
        }
    }

    fn push(&mut self, part: &Part, now: u32) -> Result<(), Opaque> {
        if let Open::Line { parts, born, .. } = self
            && matches!(&parts[..], [Part::Text(text)] if text.chars().all(|c| matches!(c, '-' | ' ')))
        {
            born[1] = now;
        }
        match (self, part) {
            (Open::Closed, Part::Text(text)) if text.trim().is_empty() => {}
            (Open::Broken, _) => {}
            (open @ Open::Closed, Part::Text(text)) if text.contains(": ") || text.ends_with(':') => {
                *open = Open::Broken
            }
            (Open::Closed, _) => return Err(Opaque("text follows a loop or a condition on the same line")),
            (Open::Either(_, then, otherwise), _) => {
                then.push(part, now)?;
                otherwise.push(part, now)?;
            }
            (Open::Line { indent, parts, born }, Part::Text(text)) => match parts.last_mut() {
                Some(Part::Text(last)) => last.push_str(text),
                Some(Part::Hole(..)) => parts.extend((!text.is_empty()).then(|| part.clone())),
                None => {
                    let content = text.trim_start_matches(' ');
                    *indent += text.len() - content.len();
                    if !content.is_empty() {
                        parts.push(Part::Text(content.to_owned()));
                        *born = [now; 2];
                    }
                }
            },
            (Open::Line { parts, born, .. }, Part::Hole(..)) => {
                if parts.is_empty() {
                    *born = [now; 2];
                }
                parts.push(part.clone());
            }
        }
        Ok(())
    }
}

struct Cutter<'a, 'b> {
    recovery: &'a mut Recovery<'b>,
    lines: Vec<Line>,
    open: Open,
    frames: Vec<Frame>,
    opened: u32,
    /// The lines that start the block scalar being read, and the indent that its lines must exceed.
    block: Option<(Vec<usize>, usize)>,
    emitted: usize,
    blanks: usize,
}

impl Recovery<'_> {
    pub(super) fn lines(&mut self, text: Id) -> Result<Vec<Line>, Opaque> {
        let mut cutter = Cutter {
            recovery: self,
            lines: Vec::new(),
            open: Open::blank(0),
            frames: Vec::new(),
            opened: 0,
            block: None,
            emitted: 0,
            blanks: 0,
        };
        cutter.walk(text, 0, true)?;
        cutter.close();
        Ok(cutter.lines)
    }
}

impl Cutter<'_, '_> {
    /// `next` says whether a line break is certain to follow the text.
    fn walk(&mut self, text: Id, hang: usize, next: bool) -> Result<(), Opaque> {
        if self.emitted > MAX_LINES {
            return Err(Opaque("it has too many lines"));
        }
        let args = self.recovery.ir.args(text);
        match self.recovery.ir.head(text).clone() {
            Head::Str(text) => self.literal(&text, hang),
            Head::Join(Monoid::Text) => {
                let args = if self.block.is_some() {
                    args.to_vec()
                } else {
                    self.recovery.without_glued_keys(&args)
                };
                let mut follows = vec![next; args.len()];
                for position in (1..args.len()).rev() {
                    follows[position - 1] = self.recovery.breaks(args[position], follows[position]);
                }
                args.iter().zip(follows).try_for_each(|(&piece, next)| self.walk(piece, hang, next))
            }
            Head::Hang(width) if self.is_in_block() => self.hole(args[0], hang + width as usize),
            Head::Hang(width) => self.walk(args[0], hang + width as usize, next),
            _ if !self.shapes_lines(text, next) => self.hole(text, hang),
            Head::If => self.choice(text, hang, next),
            Head::For(_) => self.repetition(text, hang, next),
            Head::Helper(_) => {
                self.opened += 1;
                self.within(Frame::Helper(text, self.opened), args[0], hang, next)
            }
            Head::Sure if *self.recovery.ir.head(args[0]) != Head::Get => self.walk(args[0], hang, next),
            Head::Call(Function::Trim) if next && !self.recovery.is_exact && !self.is_in_block() => {
                let trimmed = self.recovery.trim_start(args[0]);
                self.walk(trimmed, hang, next)
            }
            _ => self.hole(text, hang),
        }
    }

    /// Whether a piece has to be cut into lines, rather than stand in one as a hole.
    fn shapes_lines(&self, text: Id, next: bool) -> bool {
        let recovery = &*self.recovery;
        let head = recovery.ir.head(text);
        if recovery.is_multiline(text) {
            let awaits_value = |_, parts: &[Part]| matches!(parts.last(), Some(Part::Text(last)) if last.ends_with(": ") || last.ends_with("- "));
            let is_value =
                next && self.open != Open::Closed && self.open.all(&awaits_value) && !self.is_in_block();
            return !(is_value && matches!(head, Head::Helper(_)) && !recovery.is_structured(text));
        }
        if self.open.may_be_closed() {
            return true;
        }
        if matches!(head, Head::For(_)) || self.is_in_block() {
            return false;
        }
        let has_syntax = |head: &Head| matches!(head, Head::Str(text) if text.starts_with([' ', '#']) || text.starts_with("- ") || text.contains(": ") || text.ends_with(':'));
        self.open.is_blank() && recovery.any_piece(text, has_syntax)
    }

    fn is_in_block(&self) -> bool {
        self.open != Open::Closed
            && self.block.as_ref().is_some_and(|(_, limit)| self.open.all(&|indent, _| indent > *limit))
    }

    fn literal(&mut self, text: &str, hang: usize) -> Result<(), Opaque> {
        for (position, piece) in text.split('\n').enumerate() {
            if position > 0 {
                self.close();
                self.open = Open::blank(hang);
            }
            if self.open == Open::Closed
                && self.block.is_some()
                && piece.starts_with(' ')
                && self.ends_in_block()
            {
                return Err(Opaque("spaces follow the last line of a block"));
            }
            self.open.push(&Part::Text(piece.trim_end_matches('\r').to_owned()), self.opened)?;
        }
        Ok(())
    }

    /// Whether the last line was a filled one of a block scalar.
    fn ends_in_block(&self) -> bool {
        let header = self.block.as_ref().and_then(|(headers, _)| headers.iter().max());
        header.and_then(|&header| self.lines[header].block.last()).is_some_and(|line| !line.parts.is_empty())
    }

    fn hole(&mut self, text: Id, hang: usize) -> Result<(), Opaque> {
        self.open.push(&Part::Hole(text, hang), self.opened)
    }

    fn within(&mut self, frame: Frame, text: Id, hang: usize, next: bool) -> Result<(), Opaque> {
        self.frames.push(frame);
        self.walk(text, hang, next)?;
        if next {
            self.close();
        }
        self.frames.pop();
        Ok(())
    }

    fn choice(&mut self, text: Id, hang: usize, next: bool) -> Result<(), Opaque> {
        let args = self.recovery.ir.args(text);
        if self.recovery.breaks(text, next) {
            self.close();
        }
        let (before, block) = (self.open.clone(), self.block.clone());
        self.within(Frame::If(args[0]), args[1], hang, next)?;
        let then = std::mem::replace(&mut self.open, before);
        // A block scalar that only the first arm starts or ends is still open in the second.
        let block_after_then = std::mem::replace(&mut self.block, block.clone());
        let opposite = self.recovery.ir.not(args[0]);
        self.within(Frame::If(opposite), args[2], hang, next)?;
        match (&mut self.block, block_after_then) {
            (now, first) if *now == block => *now = first,
            (Some((headers, _)), Some((first, _))) if block.as_ref().is_none_or(|(old, _)| *old != first) => {
                headers.extend(first)
            }
            _ => {}
        }
        if then != self.open {
            let otherwise = std::mem::replace(&mut self.open, Open::Closed);
            self.open = Open::Either(args[0], Box::new(then), Box::new(otherwise));
        }
        if self.open.variants() > MAX_VARIANTS {
            Err(Opaque("one line can read in too many ways"))
        } else {
            Ok(())
        }
    }

    fn repetition(&mut self, text: Id, hang: usize, next: bool) -> Result<(), Opaque> {
        let args = self.recovery.ir.args(text);
        self.opened += 1;
        let frame = Frame::Loop(args[0], self.opened);
        let before = self.open.clone();
        let is_led_by_break = self.recovery.breaks(args[1], true);
        if is_led_by_break && (next || !before.is_blank() || before == Open::Closed) {
            self.close();
        } else if !before.is_blank() || is_led_by_break && self.is_in_block() {
            return Err(Opaque("a loop starts in the middle of a line"));
        }
        let start = if is_led_by_break { std::mem::replace(&mut self.open, Open::Closed) } else { before };
        self.frames.push(frame);
        self.walk(args[1], hang, is_led_by_break && next)?;
        if next && is_led_by_break || !self.open.is_blank() {
            self.close();
        }
        self.frames.pop();
        // The next round, and what follows the last, continue the line that a round leaves open.
        let after = std::mem::replace(&mut self.open, Open::Closed);
        if !is_led_by_break && after != start && (self.recovery.is_exact || self.block.is_some()) {
            return Err(Opaque("the rounds of a loop are indented differently"));
        }
        self.open = match after {
            Open::Line { .. } | Open::Closed if after != start => {
                let is_filled = self.recovery.ir.truthy(self.recovery.ir.arg(args[0], 0));
                Open::Either(is_filled, Box::new(after), Box::new(start))
            }
            _ => start,
        };
        Ok(())
    }

    fn close(&mut self) {
        let open = std::mem::replace(&mut self.open, Open::Closed);
        self.emit(open, self.frames.clone());
    }

    fn emit(&mut self, open: Open, frames: Vec<Frame>) {
        match open {
            Open::Closed | Open::Broken => {}
            Open::Either(condition, then, otherwise) => {
                for (condition, open) in [(condition, then), (self.recovery.ir.not(condition), otherwise)] {
                    let opposite = self.recovery.ir.not(condition);
                    if !frames.contains(&Frame::If(opposite)) {
                        self.emit(*open, frames.iter().copied().chain([Frame::If(condition)]).collect());
                    }
                }
            }
            Open::Line { indent, parts, born } => {
                let [frames, after_dashes] = born.map(|born| {
                    frames
                        .iter()
                        .copied()
                        .filter(|frame| !matches!(frame, Frame::Helper(_, opened) if *opened > born))
                        .collect()
                });
                self.emitted += 1;
                self.add(Line { frames, after_dashes, indent, parts, blanks: 0, block: Vec::new() });
            }
        }
    }

    /// When a line of a block scalar is there though none of its `headers` is, if that can be.
    fn without_header(&mut self, headers: &[usize], line: &Line) -> Option<Id> {
        let (ir, mut absent) = (&mut *self.recovery.ir, Vec::new());
        for &header in headers {
            let own = relative(&line.frames, &self.lines[header].frames);
            if line.parts.is_empty() || own.iter().any(|frame| matches!(frame, Frame::Loop(..))) {
                return None;
            }
            let is_there = condition(ir, &own);
            absent.push(ir.not(is_there));
        }
        let tests = [condition(ir, &line.frames), ir.and(&absent)];
        (ir.as_bool(tests[1]) != Some(false) && ir.is_possible(&tests)).then_some(tests[1])
    }

    fn add(&mut self, mut line: Line) {
        if let Some((headers, limit)) = &self.block
            && (line.parts.is_empty() || line.indent > *limit)
        {
            let headers = headers.clone();
            headers.iter().for_each(|&header| self.lines[header].block.push(line.clone()));
            if let Some(is_outside) = self.without_header(&headers, &line) {
                line.frames.push(Frame::If(is_outside));
                line.after_dashes.push(Frame::If(is_outside));
                self.lines.push(line);
            }
            return;
        }
        if line.parts.is_empty() {
            self.blanks += 1;
            return;
        }
        line.blanks = std::mem::take(&mut self.blanks);
        // The variants of one line share the block that follows them.
        let mut headers = self.block.take().map(|(headers, _)| headers).unwrap_or_default();
        headers.retain(|&header| {
            self.lines[header].block.is_empty()
                && excludes(self.recovery.ir, &self.lines[header].frames, &line.frames)
        });
        if let Some(limit) = super::rows::block_limit(&line) {
            headers.push(self.lines.len());
            self.block = Some((headers, limit));
        }
        self.lines.push(line);
    }
}

/// The text of a line's parts. `dedent` is how much indentation its container has taken.
pub fn text_of(ir: &mut Ir, parts: &[Part], dedent: usize) -> Id {
    let pieces: Vec<Id> = parts
        .iter()
        .map(|part| match part {
            Part::Text(text) => ir.str(text),
            Part::Hole(text, hang) => ir.hang(hang.saturating_sub(dedent) as u32, *text),
        })
        .collect();
    ir.text(&pieces)
}
