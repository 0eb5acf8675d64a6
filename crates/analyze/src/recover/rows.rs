//! Reads each line as a dash, a key with its value, or a bare value.

use super::frames::{Frame, relative, relative_to_caller};
use super::lines::{Line, Part};
use super::{Opaque, Recovery};
use cuechart_term::{Head, Id};

#[derive(Clone, Debug, PartialEq)]
pub enum Lead {
    /// `---` or `...`
    Separator,
    Dash,
    Key(Vec<Part>),
    /// A value alone; `true` if it follows a dash on the same line.
    Bare(bool),
}

#[derive(Clone, Debug)]
pub struct Row {
    pub frames: Vec<Frame>,
    pub indent: usize,
    pub lead: Lead,
    /// What follows the lead, less any comment.
    pub value: Vec<Part>,
    pub block: Vec<Line>,
    pub comments: Vec<String>,
    /// The row as written, for when it has to stay text.
    pub written: Vec<Part>,
    pub blanks: usize,
    /// When it ends its document, for a block that has to be trimmed then.
    pub is_last: Option<Id>,
}

impl Row {
    pub fn lone_hole(&self) -> Option<Id> {
        match (&self.lead, &self.value[..]) {
            (Lead::Bare(_), [Part::Hole(text, _)]) => Some(*text),
            _ => None,
        }
    }

    /// The row without frames that are accounted for elsewhere.
    pub fn outside(&self, frames: &[Frame]) -> Row {
        let mut row = Row { frames: relative_to_caller(frames, &self.frames), ..self.clone() };
        // Lines that the frames do not hold are only the blank ones after the block.
        row.block.retain(|line| {
            !line.parts.is_empty()
                || relative(&line.frames, frames).iter().all(|frame| !matches!(frame, Frame::Loop(..)))
        });
        row.block.iter_mut().for_each(|line| line.frames = relative(frames, &line.frames));
        row
    }

    /// Whether its value starts with `&name` or `*name`.
    pub fn has_anchor(&self) -> bool {
        let Some(Part::Text(text)) = self.value.first() else { return false };
        self.lead != Lead::Bare(false)
            && text.strip_prefix(['&', '*']).is_some_and(|name| !name.starts_with([' ', '&']))
    }

    /// Whether deeper rows are its value.
    pub fn is_open(&self) -> bool {
        self.value.is_empty() && matches!(self.lead, Lead::Dash | Lead::Key(_))
    }
}

/// One character of a line, or one hole.
#[derive(Clone, Copy, PartialEq)]
pub enum Atom {
    Char(char),
    Hole(Id, usize),
}

pub const SPACE: Atom = Atom::Char(' ');

pub fn atoms(parts: &[Part]) -> Vec<Atom> {
    let mut atoms = Vec::new();
    for part in parts {
        match part {
            Part::Text(text) => atoms.extend(text.chars().map(Atom::Char)),
            Part::Hole(text, hang) => atoms.push(Atom::Hole(*text, *hang)),
        }
    }
    atoms
}

pub fn parts(atoms: &[Atom]) -> Vec<Part> {
    let mut parts = Vec::new();
    for atom in atoms {
        match (atom, parts.last_mut()) {
            (Atom::Char(c), Some(Part::Text(text))) => text.push(*c),
            (Atom::Char(c), _) => parts.push(Part::Text(c.to_string())),
            (Atom::Hole(text, hang), _) => parts.push(Part::Hole(*text, *hang)),
        }
    }
    parts
}

pub fn trim(atoms: &[Atom]) -> &[Atom] {
    let is_filled = |atom: &Atom| !matches!(atom, Atom::Char(' ' | '\t'));
    let start = atoms.iter().position(is_filled).unwrap_or(atoms.len());
    &atoms[start..atoms.iter().rposition(is_filled).map_or(start, |last| last + 1)]
}

/// The position after the quoted scalar that starts `atoms`, if it ends on this line.
pub fn after_quoted(atoms: &[Atom]) -> Option<usize> {
    let mut position = 1;
    loop {
        match (atoms[0], *atoms.get(position)?) {
            (Atom::Char('"'), Atom::Char('\\')) => position += 2,
            (Atom::Char('\''), Atom::Char('\'')) if atoms.get(position + 1) == Some(&atoms[0]) => {
                position += 2
            }
            (open, atom) if open == atom => return Some(position + 1),
            _ => position += 1,
        }
    }
}

/// The value at the start of `atoms`, and the comment after it.
fn split_comment(atoms: &[Atom]) -> (&[Atom], &[Atom]) {
    let is_flow = matches!(atoms.first(), Some(Atom::Char('[' | '{')));
    let mut position = 0;
    while let Some(atom) = atoms.get(position) {
        match atom {
            Atom::Char('"' | '\'') if position == 0 || is_flow => {
                position += after_quoted(&atoms[position..]).unwrap_or(atoms.len() - position);
            }
            Atom::Char('#') if position == 0 || atoms[position - 1] == SPACE => break,
            _ => position += 1,
        }
    }
    (trim(&atoms[..position]), &atoms[position..])
}

/// How many atoms a leading dash and the spaces after it take.
fn dash_width(atoms: &[Atom]) -> Option<usize> {
    let is_dash = atoms.first() == Some(&Atom::Char('-')) && atoms.get(1).is_none_or(|next| *next == SPACE);
    is_dash.then(|| 1 + atoms[1..].iter().take_while(|atom| **atom == SPACE).count())
}

/// The position of the colon that ends a key. `is_spaced` says whether a hole starts with a space.
fn colon(atoms: &[Atom], is_spaced: impl Fn(Id) -> bool) -> Option<usize> {
    let start = match atoms.first()? {
        Atom::Char('"' | '\'') => after_quoted(atoms)?,
        Atom::Char('[' | '{' | '#') => return None,
        _ => 0,
    };
    for position in start..atoms.len() {
        match (atoms[position], atoms.get(position + 1)) {
            (Atom::Char(':'), None | Some(Atom::Char(' ' | '\t'))) => return Some(position),
            (Atom::Char(':'), Some(Atom::Hole(text, _))) if is_spaced(*text) => return Some(position),
            (SPACE, Some(Atom::Char('#'))) => return None,
            _ => {}
        }
    }
    None
}

/// The header of a block scalar, such as `|-`, if the value is one.
pub fn block_header(value: &[Part]) -> Option<&str> {
    let [Part::Text(text)] = value else { return None };
    let rest = text.strip_prefix(['|', '>'])?;
    rest.chars().all(|c| matches!(c, '+' | '-' | '1'..='9')).then_some(text)
}

/// If the line starts a block scalar, the indent that the scalar's lines exceed.
pub fn block_limit(line: &Line) -> Option<usize> {
    if !line.parts.iter().any(|part| matches!(part, Part::Text(text) if text.contains(['|', '>']))) {
        return None;
    }
    let atoms = atoms(&line.parts);
    let (mut rest, mut indent, mut limit) = (&atoms[..], line.indent, line.indent.saturating_sub(1));
    while let Some(width) = dash_width(rest) {
        (rest, limit, indent) = (&rest[width..], indent, indent + width);
    }
    if let Some(colon) = colon(rest, |_| false) {
        (rest, limit) = (&rest[colon + 1..], indent);
    }
    block_header(&parts(split_comment(trim(rest)).0)).map(|_| limit)
}

impl Recovery<'_> {
    pub(super) fn rows(&mut self, text: Id) -> Result<Vec<Row>, Opaque> {
        let mut rows = Vec::new();
        let mut comments: Vec<String> = Vec::new();
        for line in self.lines(text)? {
            let atoms = atoms(&line.parts);
            let (mut rest, mut indent) = (trim(&atoms), line.indent);
            let row = |indent: usize, lead: Lead, written: &[Atom]| Row {
                frames: line.frames.clone(),
                indent,
                lead,
                value: Vec::new(),
                block: Vec::new(),
                comments: Vec::new(),
                written: parts(written),
                blanks: line.blanks,
                is_last: None,
            };
            if indent == 0 && (rest.starts_with(&[Atom::Char('-'); 3]) || rest == [Atom::Char('.'); 3]) {
                rows.push(row(0, Lead::Separator, &rest[..3]));
                rest = trim(&rest[3..]);
            }
            let first = rows.len();
            while let Some(width) = dash_width(rest) {
                rows.push(row(indent, Lead::Dash, &rest[..1]));
                (rest, indent) = (&rest[width..], indent + width);
            }
            let (lead, after) = match colon(rest, |hole| self.starts_with_space(hole)) {
                Some(colon) => (Lead::Key(parts(trim(&rest[..colon]))), trim(&rest[colon + 1..])),
                None => (Lead::Bare(rows.len() > first), rest),
            };
            let (value, comment) = split_comment(after);
            self.ir.commented.extend(
                comment
                    .iter()
                    .filter_map(|atom| if let Atom::Hole(text, _) = atom { Some(*text) } else { None }),
            );
            if let [Part::Text(comment)] = &parts(comment)[..] {
                comments.push(comment.trim_start_matches('#').trim_end().to_owned());
            }
            let last = line.block.iter().rfind(|own| !own.parts.is_empty());
            let ends_in_lines =
                last.is_some_and(|last| matches!(last.parts.last(), Some(Part::Hole(_, hang)) if *hang > 0));
            if ends_in_lines && block_header(&parts(value)).is_some_and(|header| header.contains('+')) {
                return Err(Opaque("a block keeps the blank lines after it"));
            }
            if !value.is_empty() || matches!(lead, Lead::Key(_)) {
                let (frames, block) = (line.after_dashes.clone(), line.block.clone());
                rows.push(Row { frames, value: parts(value), block, ..row(indent, lead, rest) });
            }
            if let Some(row) = rows.get_mut(first) {
                comments.drain(..comments.iter().take_while(|line| line.is_empty()).count());
                row.comments = std::mem::take(&mut comments);
            }
        }
        if !self.is_exact {
            super::anchors::resolve(&mut rows);
        }
        Ok(rows)
    }

    fn starts_with_space(&self, text: Id) -> bool {
        let args = self.ir.args(text);
        match self.ir.head(text) {
            Head::Str(text) => text.is_empty() || text.starts_with(' '),
            Head::If => self.starts_with_space(args[1]) && self.starts_with_space(args[2]),
            Head::Join(_) | Head::Helper(_) => self.starts_with_space(args[0]),
            Head::For(_) => self.starts_with_space(args[1]),
            _ => false,
        }
    }
}
