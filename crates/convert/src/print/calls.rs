//! Calls: of CUE's standard library, of the `helm` library, or of the native engine.

use cuechart_analyze::NULL_READ_BACK;
use cuechart_cue::syntax::{BinaryOp, Decl, Expr, Layout};
use cuechart_data::Kinds;
use cuechart_term::Function;

use super::targets::{self, Target};
use super::{Printer, builtin, data_label, library, tidy};
use crate::names::capitalise;
use cuechart_term::{Head, Id, Monoid};
use cuechart_term::{Style, Takes};

impl Printer<'_> {
    pub(super) fn call(&mut self, id: Id, name: Function, args: &[Id]) -> Expr {
        let Some(parameters) = name.signature().parameters else { return self.native_call(name, args) };
        if let Some(plain) = self.plain_call(name, args) {
            return plain;
        }
        let target = targets::of(name);
        let compares_text = args.iter().any(|&arg| self.ir.kinds(arg) == Kinds::STRING);
        let has_no_known = name.runs_tpl() && self.ir.is_empty(args[2]);
        let mut printed = Vec::new();
        for (&arg, &takes) in args.iter().zip(parameters).take(args.len() - usize::from(has_no_known)) {
            let arg = match takes {
                Takes::List => self.ir.join(Monoid::List, &[arg]),
                Takes::Number if compares_text && matches!(target, Target::Operator(_)) => {
                    self.ir.show(Style::Action, arg)
                }
                // Two values of unknown kind may both be texts.
                Takes::Number
                    if matches!(target, Target::Operator(_))
                        && args.iter().all(|&arg| self.ir.kinds(arg).may_be(Kinds::STRING)) =>
                {
                    arg
                }
                Takes::Number if !self.ir.kinds(arg).within(Kinds::NUMBER) => {
                    self.ir.call(Function::Float64, &[arg])
                }
                _ => arg,
            };
            printed.push(if takes == Takes::Map { self.loose_map(arg) } else { self.expression(arg) });
        }
        match target {
            Target::Library(names) => {
                let arguments = names.iter().copied().zip(printed).collect();
                if name == Function::Include {
                    self.kept_call(id, arguments)
                } else {
                    library(&capitalise(name.name()), arguments)
                }
            }
            Target::Builtin(package, function, order) => {
                let mut args: Vec<Expr> = order.iter().map(|&position| printed[position].clone()).collect();
                args.extend((name == Function::Replace).then(|| Expr::int(-1)));
                let call = builtin(package, function, args);
                // This one stands among data, which the stock cue checks even where nothing uses it.
                let is_in_data = name == Function::Fail
                    && self.ir.as_str(self.ir.arg(id, 0)).is_some_and(|why| why == NULL_READ_BACK);
                if is_in_data || self.awaited.contains(&id) {
                    Expr::binary(BinaryOp::Disjoin, call, Expr::ident("helm").dot("#Awaited"))
                } else {
                    call
                }
            }
            Target::Operator(operator) => Expr::binary(operator, printed[0].clone(), printed[1].clone()),
        }
    }

    /// The calls that CUE has itself, given the kinds of the arguments.
    fn plain_call(&mut self, name: Function, args: &[Id]) -> Option<Expr> {
        let is_list = |this: &Self, id: Id| this.ir.kinds(id) == Kinds::LIST;
        match (name, args) {
            (Function::Len, &[value]) if self.ir.kinds(value).within(Kinds::COLLECTION | Kinds::STRING) => {
                Some(builtin("", "len", vec![self.expression(value)]))
            }
            (Function::Float64, &[value]) if self.kinds_here(value).within(Kinds::NUMBER) => {
                Some(self.expression(value))
            }
            (Function::Join, &[separator, items])
                if is_list(self, items) && self.ir.element_kinds(items) == Kinds::STRING =>
            {
                Some(builtin("strings", "Join", vec![self.expression(items), self.expression(separator)]))
            }
            // A merge of a merge with more is one list.
            (Function::Merge | Function::MergeOverwrite, &[first, last]) => {
                let (mut maps, mut first) = (vec![last], first);
                while let Some(inner) = self.ir.as_call(first, name).filter(|_| !self.is_named(first)) {
                    maps.push(inner[1]);
                    first = inner[0];
                }
                maps.push(first);
                let maps = maps.into_iter().rev().map(|map| self.loose_map(map).into()).collect();
                Some(library(&capitalise(name.name()), vec![("maps", tidy::list(maps))]))
            }
            _ => None,
        }
    }

    /// A map for a function that takes anything else as empty.
    pub(super) fn loose_map(&mut self, map: Id) -> Expr {
        let map = self.without_fallback(map);
        self.expression(map)
    }

    /// A collection without what only makes an empty one of anything else: `default dict`, or a coercion to a map.
    pub(super) fn without_fallback(&mut self, id: Id) -> Id {
        if self.is_given(id) {
            return id;
        }
        if *self.ir.head(id) == Head::Join(Monoid::Map) && self.ir.args(id).len() == 1 {
            return self.without_fallback(self.ir.arg(id, 0));
        }
        let Some((condition, filled)) = self.ir.as_guarded(id) else { return id };
        let filled = self.without_fallback(filled);
        let filled = if *self.ir.head(filled) == Head::Sure { self.ir.arg(filled, 0) } else { filled };
        if self.ir.truthy(filled) == condition { filled } else { id }
    }

    /// A call of a function without a signature.
    fn native_call(&mut self, name: Function, args: &[Id]) -> Expr {
        let release = || ("release", Expr::ident("release"));
        if let (Function::Date, &[layout, time]) = (name, args)
            && self.ir.as_call(time, Function::Now).is_some()
        {
            return library("Now", vec![("layout", self.expression(layout)), release()]);
        }
        if let (Function::DateInZone, &[layout, time, zone]) = (name, args)
            && self.ir.as_str(zone).is_some_and(|zone| zone == "UTC")
            && let Some(duration) = self.duration_from_now(time)
        {
            return library(
                "Later",
                vec![("layout", self.expression(layout)), ("duration", duration), release()],
            );
        }
        let (mut args, names) = (args.to_vec(), targets::parameters_of_untyped(name).unwrap_or_default());
        // The stock cue also runs a function that nobody calls, and a null would be an error there.
        for (arg, _) in args.iter_mut().zip(names).filter(|(_, name)| **name == "s") {
            *arg = self.ir.show(Style::Action, *arg);
        }
        let mut printed: Vec<Expr> = args.iter().map(|&arg| self.expression(arg)).collect();
        let named = |names: &[&'static str], printed: Vec<Expr>| names.iter().copied().zip(printed).collect();
        match targets::parameters_of_untyped(name) {
            Some(names) if names.len() == args.len() => {
                library(&capitalise(name.name()), named(names, printed))
            }
            _ if name == Function::Lookup && args.len() == 4 => {
                printed.push(Expr::ident("cluster"));
                library("Lookup", named(&["apiVersion", "kind", "namespace", "name", "cluster"], printed))
            }
            _ => {
                let id = printed.pop_if(|_| name.is_random());
                let args = tidy::list(printed.into_iter().map(Decl::from).collect());
                let fields = vec![("function", Expr::string(name.name())), ("args", args)];
                match id {
                    Some(id) => library("Draw", [fields, vec![("id", id), release()]].concat()),
                    None => library("Native", fields),
                }
            }
        }
    }

    /// How long after the present a time is, if the chart says so in whole units.
    fn duration_from_now(&self, time: Id) -> Option<Expr> {
        let (duration, start) = match self.ir.as_call(time, Function::DateModify) {
            Some(args) => (self.ir.as_str(*args.first()?)?.as_str(), *args.get(1)?),
            None => ("0s", time),
        };
        let count = duration.trim_start_matches(['+', '-']).strip_suffix(['s', 'm', 'h'])?;
        self.ir.as_call(start, Function::Now).and(count.parse::<u32>().ok()).map(|_| Expr::string(duration))
    }

    /// A call of a named template that was not converted, marked with the reason.
    fn kept_call(&mut self, id: Id, arguments: Vec<(&str, Expr)>) -> Expr {
        let reason = self.kept.get(&id).map_or("it could not be converted", |why| &why.reason);
        let mut fields: Vec<Decl> =
            arguments.into_iter().map(|(name, value)| Decl::field(data_label(name), value)).collect();
        let first = fields
            .remove(0)
            .with_comment(&format!("Still a template, in {}: {reason}.", cuechart_package::KEPT_TEMPLATES));
        fields.insert(0, first);
        let arguments = Expr::inline_struct(fields).with_layout(Layout::Block);
        Expr::binary(BinaryOp::Unify, Expr::ident("helm").dot("Include"), arguments).dot("out")
    }
}
