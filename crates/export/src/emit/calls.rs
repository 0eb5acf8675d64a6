//! Calls: of Helm's own functions where those mean the same, and otherwise of the runtime's.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Ir, Monoid};

use super::{Code, Writer};

/// The data that a call gives to template text as its dot, if it runs any.
pub fn dot_of(terms: &Ir, call: Id) -> Option<Id> {
    match (terms.head(call), &terms.args(call)[..]) {
        (Head::Call(Function::Include), &[_, dot]) => Some(dot),
        (Head::Call(function), &[_, dot, _]) if function.runs_tpl() => Some(dot),
        _ => None,
    }
}

impl Writer<'_> {
    pub(super) fn call(&mut self, function: Function, call: Id) -> Code {
        let mut args = self.terms.args(call).to_vec();
        if let Some(dot) = dot_of(self.terms, call) {
            return self.run_text(function, &args, dot);
        }
        let is_own = match (function, &args[..]) {
            (Function::Once, _) => return self.draw(call),
            (Function::Serves, &[api, _]) => return self.method("Capabilities.APIVersions.Has", api),
            (Function::Glob, &[pattern, _]) => return self.method("Files.Glob", pattern),
            (Function::Omit | Function::Pick, &[map, keys]) => {
                let keys =
                    self.terms.pieces(Monoid::List, keys).into_iter().map(|item| self.terms.arg(item, 0));
                args = std::iter::once(map).chain(keys).collect();
                false
            }
            // Helm's own would print a large number with an exponent.
            (Function::Join, &[_, list]) => self.terms.element_kinds(list) != Kinds::STRING,
            _ => super::runtime::has(function.name()) && !matches!(function, Function::Tpl | Function::Join),
        };
        let arguments = self.expressions(&args);
        if is_own {
            return self.runtime_call(function.name(), &arguments);
        }
        let call = Code { is_operand: false, ..Code::call(function.name(), &arguments) };
        // These give a nil list for an empty one, which JSON prints as null.
        if matches!(function, Function::Initial | Function::RegexSplit | Function::Rest) {
            call.piped("default list")
        } else {
            call
        }
    }

    fn method(&mut self, path: &str, argument: Id) -> Code {
        Code::call(&Code::root_field(path).text, &[self.expression(argument)])
    }

    /// The runtime takes a dot by the name of the template that makes it, so that text without actions costs
    /// little. Any other comes in a list.
    fn run_text(&mut self, function: Function, args: &[Id], dot: Id) -> Code {
        let dot = self.remembered_name(dot).unwrap_or_else(|| Code::call("list", &[self.expression(dot)]));
        let mut arguments = vec![self.expression(args[0]), dot, Code::root()];
        let known = args.get(2).copied().filter(|&known| !self.terms.is_empty(known));
        arguments.extend(known.map(|known| self.expression(known)));
        self.runtime_call(function.name(), &arguments)
    }
}
