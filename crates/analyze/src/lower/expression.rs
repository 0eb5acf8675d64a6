//! Pipelines, operands and the two functions that do not evaluate all their arguments.

use cuechart_data::Kinds;
use cuechart_template::syntax::{Command, Expr, ExprKind, Name, Pipeline};

use super::{Lifted, Lowerer};
use cuechart_term::{Function, Head, Id};

impl Lowerer<'_> {
    /// The value of a pipeline, which is also stored in its variable.
    pub(super) fn pipeline(&mut self, pipeline: &Pipeline) -> Lifted {
        let value = self.commands(pipeline)?;
        for variable in &pipeline.variables {
            self.name(value, &variable.text);
            if pipeline.is_assignment {
                self.assign(&variable.text, value);
            } else {
                self.declare(&variable.text, value);
            }
        }
        Ok(value)
    }

    pub(super) fn commands(&mut self, pipeline: &Pipeline) -> Lifted {
        let mut value = None;
        for command in &pipeline.commands {
            value = Some(self.command(command, value)?);
        }
        Ok(value.unwrap_or_else(|| self.ir.null()))
    }

    fn command(&mut self, command: &Command, piped: Option<Id>) -> Lifted {
        if let ExprKind::Function(name) = &command.head.kind
            && (name == "and" || name == "or")
        {
            return self.short_circuit(name == "and", &command.arguments, piped);
        }
        // As variables, the earlier arguments are kept from what the later ones replace.
        let mut positions = Vec::new();
        let mut hold = |this: &mut Self, value: Id| {
            positions.push(this.state.variables.len());
            this.declare("", value);
        };
        piped.into_iter().for_each(|value| hold(self, value));
        for arg in &command.arguments {
            let value = self.operand(arg, &[])?;
            hold(self, value);
        }
        let mut args: Vec<Id> = positions.iter().rev().map(|&at| self.state.variables.remove(at).1).collect();
        args.reverse();
        args.rotate_left(usize::from(piped.is_some()));
        let mut given = None;
        if takes_null_dict(command)
            && let Some(dict) = args.first_mut()
        {
            let (places, always) = (self.with_places(*dict), self.ir.bool(true));
            let guarded = self.or_new_dict(places, always);
            if guarded != places {
                (given, *dict) = (Some(places), guarded);
            }
        }
        let result = self.operand(&command.head, &args)?;
        // `unset` gives back a nil map as it is.
        Ok(given.filter(|_| called(command) == Some(Function::Unset)).unwrap_or(result))
    }

    /// A new dict where `dict` is null. `known` holds there.
    fn or_new_dict(&mut self, dict: Id, known: Id) -> Id {
        let args = self.ir.args(dict);
        if *self.ir.head(dict) == Head::If && self.ir.has_place(dict) {
            let [then, otherwise] =
                [(args[0], args[1]), (self.ir.not(args[0]), args[2])].map(|(test, arm)| {
                    let known = self.ir.and(&[known, test]);
                    self.or_new_dict(arm, known)
                });
            return self.ir.choose(args[0], then, otherwise);
        }
        let Some(field) = self.as_place(dict) else {
            return dict;
        };
        if self.is_chosen_as_filled(&field, known) {
            return dict;
        }
        let contents = self.load(&field);
        // A loop that carries a dict tests it for null once, and not in each round.
        if field.path.is_empty() && !self.ir.free(contents).is_empty() {
            return dict;
        }
        let outline = self.outline(contents);
        let outline = self.mark_filled(outline);
        let is_null = self.ir.is(Kinds::NULL, outline);
        let (is_null, new) = (self.snapshot(is_null), self.allocate(contents));
        self.ir.choose(is_null, new, dict)
    }

    fn operand(&mut self, operand: &Expr, args: &[Id]) -> Lifted {
        let (base, fields): (Id, &[Name]) = match &operand.kind {
            ExprKind::Nil => return Ok(self.ir.null()),
            ExprKind::Bool(value) => return Ok(self.ir.bool(*value)),
            ExprKind::Int(value) => return Ok(self.ir.int(*value)),
            ExprKind::Float(value) => return Ok(self.ir.raw(Head::Float(value.to_bits()), &[])),
            ExprKind::String(text) => return Ok(self.ir.str(text)),
            ExprKind::Function(name) => return self.call(name, args, operand.span),
            ExprKind::Pipeline(pipeline) => return self.pipeline(pipeline),
            ExprKind::Dot => (self.variable("."), &[]),
            ExprKind::Field(fields) => (self.variable("."), fields),
            ExprKind::Variable(name, fields) => (self.variable(name), fields),
            ExprKind::Chain(base, fields) => (self.operand(base, &[])?, fields),
        };
        let mut value = base;
        for (position, field) in fields.iter().enumerate() {
            let args = if position + 1 == fields.len() { args } else { &[] };
            // In `.a.b`, Go fails if `a` is absent; in `(.a).b` and `$a.b` it does not.
            value = self.field_or_method(value, field, args, position > 0)?;
        }
        Ok(value)
    }

    /// `and` gives its first empty argument and `or` its first filled one; both else the last.
    fn short_circuit(&mut self, is_and: bool, operands: &[Expr], piped: Option<Id>) -> Lifted {
        let Some((first, rest)) = operands.split_first() else {
            return Ok(piped.unwrap_or_else(|| self.ir.null()));
        };
        let value = self.operand(first, &[])?;
        if rest.is_empty() && piped.is_none() {
            return Ok(value);
        }
        let condition = self.test(value);
        let mut last = value;
        let later = |this: &mut Self| {
            last = this.short_circuit(is_and, rest, piped)?;
            // What the earlier arguments showed holds only here.
            Ok(if is_and { this.read(last) } else { last })
        };
        let own = |this: &mut Self| Ok(this.read(value));
        let chosen =
            if is_and { self.branch(condition, later, own)? } else { self.branch(condition, own, later)? };
        if self.ir.kinds(chosen).may_be(Kinds::COLLECTION) {
            let [then, otherwise] =
                if is_and { [last, value] } else { [value, last] }.map(|arm| self.with_places(arm));
            let places = self.ir.choose(condition, then, otherwise);
            self.remember_places(chosen, places);
        }
        Ok(chosen)
    }
}

fn called(command: &Command) -> Option<Function> {
    let ExprKind::Function(name) = &command.head.kind else { return None };
    Function::called(name)
}

/// Whether a command writes into a new dict if its first argument is null. Go fails on a null that is a field.
fn takes_null_dict(command: &Command) -> bool {
    let is_field = command.arguments.first().is_some_and(|first| match &first.kind {
        ExprKind::Field(_) | ExprKind::Chain(..) => true,
        ExprKind::Variable(_, fields) => !fields.is_empty(),
        _ => false,
    });
    !is_field && called(command).is_some_and(|name| name.merges() || name == Function::Unset)
}
