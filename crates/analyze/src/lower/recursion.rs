//! Named templates that call themselves.
//!
//! Such a template cannot be inlined, so it is lowered once, on parameters. For
//! `define "walk"` … `range $k, $v := .tree` … `include "walk" (dict "tree" $v "top" $.top)`, `tree` becomes a
//! parameter, and `top`, which holds Helm's dot, stays what it is. CUE only allows recursion that descends into
//! data, so each inner call must pass on a part of some parameter.

use cuechart_data::{Span, Str};
use cuechart_term::{Head, Id, Input, Monoid};

use super::{Lifted, Lowerer, Unliftable};

/// A named template that calls itself.
pub struct Recursion {
    /// Its name in the chart.
    pub template: Str,
    /// Each parameter's name and term.
    pub parameters: Vec<(Str, Id)>,
    /// Its text.
    pub body: Id,
    /// The parts of its dot that are no parameters, and the top-level dot as it was.
    fixed: Vec<Id>,
    is_open: bool,
}

/// A dot, taken apart.
struct Parts {
    /// A map or a list whose members are the parameters; `None` if the dot is the only one.
    monoid: Option<Monoid>,
    /// Each member's name and piece, and its value if it is a parameter.
    members: Vec<(Str, Id, Option<Id>)>,
    fixed: Vec<Id>,
}

impl Lowerer<'_> {
    /// A call of a template that is being lowered on parameters, if it is.
    pub(super) fn inner_call(&mut self, name: &Str, dot: Id, span: Span) -> Option<Lifted> {
        let number =
            self.recursions.iter().position(|function| function.is_open && function.template == *name)?;
        let parts = self.take_apart(dot);
        let own: Vec<Id> =
            self.recursions[number].parameters.iter().map(|&(_, parameter)| parameter).collect();
        let descends =
            parts.members.iter().filter_map(|member| member.2).any(|value| self.is_part_of(value, &own));
        let why = || Unliftable {
            recursive: Some(name.clone()),
            ..Unliftable::new(format!("{name} calls itself"), span)
        };
        Some(self.applied(number, &parts).filter(|_| descends).ok_or_else(why))
    }

    /// A call of a template that calls itself, from outside it.
    pub(super) fn outer_call(&mut self, name: &Str, dot: Id, why: &Unliftable) -> Lifted {
        let parts = self.take_apart(dot);
        let mut known = (0..self.recursions.len())
            .filter(|&number| self.recursions[number].template == *name)
            .collect::<Vec<_>>()
            .into_iter();
        if let Some(call) = known.find_map(|number| self.applied(number, &parts)) {
            return Ok(call);
        }
        // The stock cue works each level out many times over, and would never get through all the values.
        let mut given = parts.members.iter().filter_map(|member| member.2);
        let values = self.ir.input(Input::Values);
        let is_on_all = given.any(|value| self.ir.pieces(Monoid::Map, value).contains(&values));
        if self.is_exact || is_on_all || !self.writes_of(name).is_empty() {
            return Err(why.clone());
        }
        let (number, mut parameters, mut pieces) = (self.recursions.len(), Vec::new(), Vec::new());
        for (name, piece, value) in &parts.members {
            let mut args = self.ir.args(*piece).to_vec();
            self.carried += 1;
            let parameter = self.ir.raw(Head::Parameter(self.carried), &[]);
            parameters.extend(value.map(|_| (name.clone(), parameter)));
            args.last_mut().filter(|_| value.is_some()).into_iter().for_each(|last| *last = parameter);
            pieces.push(if parts.monoid.is_some() {
                self.ir.raw(self.ir.head(*piece).clone(), &args)
            } else {
                parameter
            });
        }
        let inner = parts.monoid.map_or(pieces[0], |monoid| self.ir.join(monoid, &pieces));
        let (template, fixed) = (name.clone(), parts.fixed.clone());
        self.recursions.push(Recursion { template, parameters, body: inner, fixed, is_open: true });
        match self.function_body(name, inner, why) {
            Ok(body) if self.is_closed(body, number) => {
                (self.recursions[number].body, self.recursions[number].is_open) = (body, false)
            }
            _ => self.recursions.truncate(number),
        }
        self.applied(number, &parts).ok_or_else(|| why.clone())
    }

    /// The template's text, or its first error.
    fn function_body(&mut self, name: &Str, dot: Id, why: &Unliftable) -> Lifted {
        let outer = (std::mem::take(&mut self.filled), std::mem::take(&mut self.refusals));
        let dot = self.allocate(dot);
        let text = self.attempt(|this| {
            this.enter(name.clone(), why.span);
            this.run(this.defines[name].body(), dot).inspect(|_| _ = this.calls.pop())
        });
        self.filled = outer.0;
        let (mut pieces, zero) = (std::mem::replace(&mut self.refusals, outer.1), self.ir.int(0));
        pieces.push(self.ir.item(text?));
        let outcomes = self.ir.join(Monoid::List, &pieces);
        Ok(self.ir.get(outcomes, zero))
    }

    /// Whether a body depends on nothing but its parameters and the inputs.
    fn is_closed(&self, body: Id, number: usize) -> bool {
        let is_own =
            |free: &Id| self.recursions[number].parameters.iter().any(|(_, parameter)| parameter == free);
        let draws = |term: Id| matches!(self.ir.head(term), Head::Call(name) if name.is_random());
        self.ir.free(body).iter().all(is_own) && !self.ir.terms(&[body]).into_iter().any(draws)
    }

    /// The call, if the dot fits the function.
    fn applied(&mut self, number: usize, parts: &Parts) -> Option<Id> {
        let null = self.ir.null();
        let function = self.recursions.get(number).filter(|function| function.fixed == parts.fixed)?;
        let mut given = parts.members.iter().filter_map(|(name, _, value)| Some((name, (*value)?)));
        let value = |(name, _): &(Str, Id)| {
            given.clone().find(|(own, _)| *own == name).map_or(null, |(_, value)| value)
        };
        let arguments: Vec<Id> = function.parameters.iter().map(value).collect();
        let fits = given.all(|(name, _)| function.parameters.iter().any(|(own, _)| own == name));
        fits.then(|| self.ir.raw(Head::Apply(number as u32), &arguments))
    }

    fn take_apart(&mut self, dot: Id) -> Parts {
        let (contents, root) = (self.contents(dot), self.ir.input(Input::Root));
        let top = self.root();
        let mut parts = Parts { monoid: None, members: Vec::new(), fixed: vec![self.snapshot(top)] };
        let is_written_out = |monoid: &Monoid| {
            let pieces = self.ir.pieces(*monoid, contents);
            self.ir.kinds(contents) == monoid.kinds()
                && !pieces.is_empty()
                && pieces
                    .iter()
                    .any(|&piece| *self.ir.head(piece) == Head::Item || *self.ir.head(piece) == Head::Entry)
                && pieces.iter().all(|&piece| {
                    piece == root
                        || *self.ir.head(piece) == Head::Item
                        || *self.ir.head(piece) == Head::Entry && self.ir.is_constant(self.ir.arg(piece, 0))
                })
        };
        parts.monoid = [Monoid::Map, Monoid::List].into_iter().find(is_written_out);
        let pieces = parts.monoid.map_or(vec![self.ir.item(dot)], |monoid| self.ir.pieces(monoid, contents));
        for (position, piece) in pieces.into_iter().enumerate() {
            let args = self.ir.args(piece);
            let value = self.snapshot(args.last().copied().unwrap_or(piece));
            let name = match (self.ir.head(piece), parts.monoid) {
                (Head::Entry, _) => self.ir.as_str(args[0]).cloned().unwrap_or_default(),
                (_, Some(_)) => format!("arg{}", position + 1).into(),
                (_, None) => "arg".into(),
            };
            let is_dot = parts.monoid.is_some() && self.ir.pieces(Monoid::Map, value).contains(&root);
            parts.fixed.extend(is_dot.then_some(value));
            parts.members.push((name, piece, (!is_dot).then_some(value)));
        }
        parts
    }

    /// Whether a term is a field or an item of one of `wholes`, at any depth.
    fn is_part_of(&self, term: Id, wholes: &[Id]) -> bool {
        let term = self.ir.peel(term);
        let whole = match self.ir.head(term) {
            Head::Get => self.ir.arg(term, 0),
            Head::Element => self.ir.arg(self.ir.arg(term, 0), 0),
            _ => return false,
        };
        wholes.contains(&self.ir.peel(whole)) || self.is_part_of(whole, wholes)
    }
}
