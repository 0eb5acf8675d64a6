//! Values and keys that sit on one line: plain, quoted or in brackets.

use cuechart_data::{Kinds, yaml};
use cuechart_term::Function;

use super::lines::{Part, text_of};
use super::rows::{Atom, SPACE, after_quoted, atoms, parts, trim};
use super::{Opaque, Position, Recovery};
use cuechart_term::{Head, Id, Monoid, Quoting, Style};

impl Recovery<'_> {
    pub(super) fn scalar(&mut self, value: &[Part], position: Position) -> Id {
        if let [Part::Hole(text, _)] = value {
            return self.data(*text, position);
        }
        // In a scalar, how far a hole's later lines are indented makes no difference.
        let is_flow = matches!(value.first(), Some(Part::Text(text)) if text.starts_with(['[', '{']));
        let text = text_of(self.ir, value, if self.is_exact || is_flow { 0 } else { usize::MAX });
        let atoms = atoms(value);
        let is_constant = self.ir.is_constant(text);
        let known = match atoms.first() {
            _ if is_constant || self.is_exact => None,
            Some(Atom::Char('"' | '\'')) => self.quoted(&atoms),
            Some(Atom::Char('[' | '{')) => self.flow(&atoms),
            Some(Atom::Char('!')) => None,
            _ => Some(self.plain(value, text, position)),
        };
        known.unwrap_or_else(|| self.parse(text, Position::Block))
    }

    fn plain(&mut self, value: &[Part], text: Id, position: Position) -> Id {
        let opens = |head: &Head| match head {
            Head::Str(text) => text.starts_with(['"', '\'', '[', '{']) || text.contains(": "),
            head => matches!(head, Head::Call(name) if name.prints_data() || *name == Function::ToToml),
        };
        let may_be_quoted = matches!(value[0], Part::Hole(first, _) if self.any_piece(first, opens));
        if may_be_quoted { self.parse(text, Position::Block) } else { self.unknown(text, position) }
    }

    /// The text between quotes. Holes are taken to hold no escapes.
    fn quoted(&mut self, atoms: &[Atom]) -> Option<Id> {
        let (Atom::Char(mark), true) = (atoms[0], after_quoted(atoms)? == atoms.len()) else { return None };
        let mut pieces = Vec::new();
        for part in parts(&atoms[1..atoms.len() - 1]) {
            pieces.push(match part {
                Part::Text(text) => {
                    self.ir.str(yaml::parse_text(&format!("{mark}{text}{mark}")).ok()?.as_str()?)
                }
                Part::Hole(text, _) => {
                    let is_escaped = |head: &Head| match head {
                        Head::Str(text) => text.contains([mark, '\\', '\n']),
                        head => matches!(head, Head::Call(name) if name.prints_data() && mark == '"'),
                    };
                    self.ir.assumed.push((text, if mark == '"' { Quoting::Double } else { Quoting::Single }));
                    (!self.any_piece(text, is_escaped)).then_some(text)?
                }
            });
        }
        Some(self.ir.text(&pieces))
    }

    /// `[a, b]` or `{a: b}`, unless a hole may hold several items.
    fn flow(&mut self, atoms: &[Atom]) -> Option<Id> {
        let (monoid, inner) = match atoms {
            [Atom::Char('['), inner @ .., Atom::Char(']')] => (Monoid::List, inner),
            [Atom::Char('{'), inner @ .., Atom::Char('}')] => (Monoid::Map, inner),
            _ => return None,
        };
        let mut pieces = Vec::new();
        for element in split_flow(inner, ',')?.into_iter().filter(|element| !element.is_empty()) {
            pieces.push(if monoid == Monoid::List {
                let value = self.flow_value(element)?;
                let item = self.ir.item(value);
                // A hole that prints nothing is no item.
                let is_there = self.ir.is(Kinds::ANY - Kinds::NULL, value);
                if matches!(element, [Atom::Hole(..)]) {
                    self.ir.when(Monoid::List, is_there, item)
                } else {
                    item
                }
            } else {
                let [key, value] = split_flow(element, ':')?[..] else { return None };
                let (key, value) = (self.key(&parts(key)).ok()?, self.flow_value(value)?);
                self.ir.entry(key, value)
            });
        }
        Some(self.ir.join(monoid, &pieces))
    }

    fn flow_value(&mut self, atoms: &[Atom]) -> Option<Id> {
        let is_one_item = match atoms {
            [Atom::Char('"' | '\'' | '[' | '{'), ..] => true,
            [Atom::Hole(text, _)] => self.is_quoted(*text),
            _ => atoms.iter().all(|atom| matches!(atom, Atom::Char(_))),
        };
        (is_one_item && !atoms.is_empty()).then(|| self.scalar(&parts(atoms), Position::Inline))
    }

    fn is_quoted(&self, text: Id) -> bool {
        match self.ir.head(text) {
            Head::If if self.ir.is_empty(self.ir.arg(text, 2)) => self.is_quoted(self.ir.arg(text, 1)),
            _ => self.ir.as_call(text, Function::Quote).is_some(),
        }
    }

    pub(super) fn key(&mut self, key: &[Part]) -> Result<Id, Opaque> {
        let text = text_of(self.ir, key, usize::MAX);
        if let Some(constant) = self.ir.as_str(text) {
            if constant == "<<" {
                return Err(Opaque("it uses a YAML merge key"));
            }
            let key = yaml::parse_text(constant)
                .ok()
                .and_then(|key| yaml::coerced_text(&key))
                .ok_or(Opaque("a key is not plain text"))?;
            return Ok(self.ir.str(&key));
        }
        let atoms = atoms(key);
        match atoms[..] {
            [Atom::Char('"' | '\''), ..] => self.quoted(&atoms).ok_or(Opaque("a key is not plain text")),
            [Atom::Hole(hole, _)] if self.is_structured(hole) => {
                let key = self.data(hole, Position::Inline);
                Ok(if self.ir.kinds(key) == Kinds::STRING { key } else { self.ir.show(Style::Action, key) })
            }
            _ => Ok(text),
        }
    }
}

/// Splits at `separator` outside quotes and brackets.
fn split_flow(atoms: &[Atom], separator: char) -> Option<Vec<&[Atom]>> {
    let (mut found, mut start, mut position, mut depth) = (Vec::new(), 0, 0, 0_usize);
    while let Some(&atom) = atoms.get(position) {
        let is_spaced = separator == ',' || atoms.get(position + 1) == Some(&SPACE);
        match atom {
            Atom::Char('"' | '\'') => position += after_quoted(&atoms[position..])? - 1,
            Atom::Char('[' | '{') => depth += 1,
            Atom::Char(']' | '}') => depth = depth.checked_sub(1)?,
            Atom::Char(c) if c == separator && depth == 0 && is_spaced => {
                found.push(trim(&atoms[start..position]));
                start = position + 1;
            }
            _ => {}
        }
        position += 1;
    }
    found.push(trim(&atoms[start..]));
    Some(found)
}
