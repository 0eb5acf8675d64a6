//! What a template that stays a template may write into its argument, from its syntax alone.
//!
//! Such a write is made on a copy, so nothing that is converted may read the same place afterwards.

use cuechart_data::Str;
use cuechart_template::syntax::{Command, Expr, ExprKind, Item, Pipeline};
use cuechart_term::Function;

use crate::calls::pattern_of;
use crate::defines::Defines;
use cuechart_term::Sharing;

/// The keys that lead from a template's argument to a part of it.
pub type Keys = Vec<Str>;

/// A write into a template's argument.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    pub dict: Keys,
    /// The key that it sets there. `None` for a write anywhere below.
    pub key: Option<Str>,
}

/// A path stops growing here, which ends the search through a template that calls itself.
const MAX_KEYS: usize = 6;
/// A value that may be more parts of the argument than this may be any.
const MAX_PARTS: usize = 32;
/// After this many actions, everything counts as written.
const MAX_STEPS: usize = 200_000;

/// What a value may have in common with the argument.
#[derive(Clone, Default, PartialEq)]
struct Alias {
    /// It may be the part at one of these paths or, where the flag is false, any part below.
    parts: Vec<(Keys, bool)>,
    /// It may be a new dict or list that holds these, under a key if that is known.
    holds: Vec<(Option<Str>, Alias)>,
}

impl Alias {
    /// What is held under one key is joined, so an alias grows only with the keys that the templates name.
    fn add(&mut self, other: Alias) {
        self.parts.extend(other.parts);
        self.parts.sort();
        self.parts.dedup();
        if self.parts.len() > MAX_PARTS {
            self.parts = vec![(Keys::new(), false)];
        }
        for (key, held) in other.holds {
            match self.holds.binary_search_by(|(own, _)| own.cmp(&key)) {
                Ok(position) => self.holds[position].1.add(held),
                Err(position) => self.holds.insert(position, (key, held)),
            }
        }
    }

    fn of_all(aliases: impl IntoIterator<Item = Alias>) -> Alias {
        aliases.into_iter().fold(Alias::default(), |mut all, alias| {
            all.add(alias);
            all
        })
    }

    /// One of its fields or items; any of them without a `key`.
    fn select(&self, key: Option<&Str>) -> Alias {
        let longer =
            |(path, is_exact): &(Keys, bool)| match key.filter(|_| *is_exact && path.len() < MAX_KEYS) {
                Some(key) => (path.iter().chain([key]).cloned().collect(), true),
                None => (path.clone(), false),
            };
        let mut found = Alias { parts: self.parts.iter().map(longer).collect(), holds: Vec::new() };
        let is_it = |(own, _): &&(Option<Str>, Alias)| own.is_none() || key.is_none() || own.as_ref() == key;
        self.holds.iter().filter(is_it).for_each(|(_, held)| found.add(held.clone()));
        found
    }

    fn holding(key: Option<Str>, held: Alias) -> Alias {
        let is_foreign = held != Alias::default();
        Alias { parts: Vec::new(), holds: is_foreign.then(|| (key, held.cut(2))).into_iter().collect() }
    }

    /// The same with its structure forgotten below `depth`.
    fn cut(mut self, depth: usize) -> Alias {
        for (key, held) in std::mem::take(&mut self.holds) {
            match depth {
                0 => self.parts.extend(held.cut(0).parts.into_iter().map(|(path, _)| (path, false))),
                _ => self.holds.push((key, held.cut(depth - 1))),
            }
        }
        self.parts.sort();
        self.parts.dedup();
        self
    }
}

struct Walk<'a> {
    defines: &'a Defines,
    variables: Vec<(Str, Alias)>,
    /// The templates that have been entered, each with its argument.
    entered: Vec<(Str, Alias)>,
    written: Vec<Write>,
    steps: usize,
}

/// What the template of this name may write.
pub fn writes(defines: &Defines, name: &Str) -> Vec<Write> {
    let mut walk =
        Walk { defines, variables: Vec::new(), entered: Vec::new(), written: Vec::new(), steps: 0 };
    walk.call(name, Alias { parts: vec![(Keys::new(), true)], holds: Vec::new() });
    let mut written =
        if walk.steps > MAX_STEPS { vec![Write { dict: Keys::new(), key: None }] } else { walk.written };
    written.sort();
    written.dedup();
    written
}

impl Walk<'_> {
    fn call(&mut self, name: &Str, dot: Alias) {
        let call = (name.clone(), dot.cut(3));
        let Some(define) = self.defines.get(name).filter(|_| !self.entered.contains(&call)) else { return };
        let own = vec![("$".into(), call.1.clone()), (".".into(), call.1.clone())];
        let outer = std::mem::replace(&mut self.variables, own);
        self.entered.push(call);
        self.block(define.body());
        self.variables = outer;
    }

    fn block(&mut self, items: &[Item]) {
        let scope = self.variables.len();
        for item in items {
            self.steps += 1;
            let before = self.variables.len();
            match item {
                _ if self.steps > MAX_STEPS => break,
                Item::Action(action) => {
                    self.pipeline(&action.pipeline);
                    continue;
                }
                Item::If(branches) | Item::With(branches) => {
                    for arm in &branches.arms {
                        let value = self.pipeline(&arm.pipeline);
                        self.within(matches!(item, Item::With(_)).then_some(value), &arm.body);
                    }
                    self.block(branches.otherwise.as_deref().unwrap_or_default());
                }
                Item::Range(range) => {
                    let element = self.commands(&range.pipeline).select(None);
                    self.bind(&range.pipeline, &element);
                    // What one round assigns, the next may write through.
                    (0..2).for_each(|_| self.within(Some(element.clone()), &range.body));
                    self.block(range.otherwise.as_deref().unwrap_or_default());
                }
                Item::Template(call) => {
                    let dot = call.argument.as_ref().map(|argument| self.pipeline(argument));
                    self.call(&call.name, dot.unwrap_or_default());
                }
                _ => {}
            }
            self.variables.truncate(before);
        }
        self.variables.truncate(scope);
    }

    fn within(&mut self, dot: Option<Alias>, body: &[Item]) {
        let scope = self.variables.len();
        self.variables.extend(dot.map(|dot| (".".into(), dot)));
        self.block(body);
        self.variables.truncate(scope);
    }

    fn variable(&mut self, name: &str) -> Option<&mut Alias> {
        self.variables.iter_mut().rfind(|(own, _)| own == name).map(|(_, alias)| alias)
    }

    fn bind(&mut self, pipeline: &Pipeline, value: &Alias) {
        for name in &pipeline.variables {
            match self.variable(&name.text).filter(|_| pipeline.is_assignment) {
                Some(known) => known.add(value.clone()),
                None => self.variables.push((name.text.clone(), value.clone())),
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Alias {
        let value = self.commands(pipeline);
        self.bind(pipeline, &value);
        value
    }

    fn commands(&mut self, pipeline: &Pipeline) -> Alias {
        pipeline
            .commands
            .iter()
            .fold(None, |piped, command| Some(self.command(command, piped)))
            .unwrap_or_default()
    }

    fn operand(&mut self, operand: &Expr) -> Alias {
        let (base, fields) = match &operand.kind {
            ExprKind::Pipeline(pipeline) => return self.pipeline(pipeline),
            ExprKind::Dot => (self.variable(".").cloned(), &[][..]),
            ExprKind::Field(fields) => (self.variable(".").cloned(), &fields[..]),
            ExprKind::Variable(name, fields) => (self.variable(name).cloned(), &fields[..]),
            ExprKind::Chain(base, fields) => (Some(self.operand(base)), &fields[..]),
            _ => (None, &[][..]),
        };
        fields.iter().fold(base.unwrap_or_default(), |value, field| value.select(Some(&field.text)))
    }

    fn command(&mut self, command: &Command, piped: Option<Alias>) -> Alias {
        let ExprKind::Function(name) = &command.head.kind else { return self.operand(&command.head) };
        let mut args: Vec<Alias> = command.arguments.iter().map(|argument| self.operand(argument)).collect();
        args.extend(piped);
        let text = |position: usize| match command.arguments.get(position).map(|argument| &argument.kind) {
            Some(ExprKind::String(text)) => Some(text.clone()),
            _ => None,
        };
        let Some(name) = Function::called(name) else { return Alias::default() };
        match (name, &args[..]) {
            (Function::Include, [_, dot]) => {
                let names = command.arguments.first().map(pattern_of).unwrap_or_default().names(self.defines);
                names.iter().for_each(|name| self.call(name, dot.clone()));
                Alias::default()
            }
            (Function::Dict, _) => {
                let values = args.iter().enumerate().skip(1).step_by(2);
                Alias::of_all(
                    values.map(|(position, value)| Alias::holding(text(position - 1), value.clone())),
                )
            }
            (Function::Index | Function::Get, [base, keys @ ..]) => {
                (1..=keys.len()).fold(base.clone(), |value, position| value.select(text(position).as_ref()))
            }
            (Function::Set | Function::Unset, [map, _, value @ ..]) => {
                self.write(map, text(1));
                self.store(command, Alias::holding(text(1), Alias::of_all(value.iter().cloned())), map)
            }
            (Function::Merge | Function::MergeOverwrite, [map, others @ ..]) => {
                self.write(&map.clone().cut(0), None);
                let items = others.iter().map(|other| other.select(None));
                self.store(command, Alias::holding(None, Alias::of_all(items)), map)
            }
            _ => match name.signature().sharing {
                Sharing::Nothing => Alias::default(),
                Sharing::Argument => Alias::of_all(args),
                Sharing::Part => Alias::of_all(args.into_iter().flat_map(|arg| [arg.select(None), arg])),
                Sharing::Parts => Alias::holding(
                    None,
                    Alias::of_all(args.into_iter().flat_map(|arg| [arg.select(None), arg])),
                ),
            },
        }
    }

    fn write(&mut self, map: &Alias, key: Option<Str>) {
        let write = |(dict, is_exact): &(Keys, bool)| Write {
            dict: dict.clone(),
            key: key.clone().filter(|_| *is_exact),
        };
        self.written.extend(map.parts.iter().map(write));
    }

    /// Notes that the first argument of `command`, which is `map`, now also holds `added`.
    fn store(&mut self, command: &Command, added: Alias, map: &Alias) -> Alias {
        if let Some(ExprKind::Variable(name, fields)) =
            command.arguments.first().map(|argument| &argument.kind)
        {
            let held = fields
                .iter()
                .rev()
                .fold(added.clone(), |held, field| Alias::holding(Some(field.text.clone()), held));
            self.variable(name).into_iter().for_each(|variable| variable.add(held.clone()));
        }
        Alias::of_all([map.clone(), added])
    }
}
