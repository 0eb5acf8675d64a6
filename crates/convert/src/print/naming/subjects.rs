//! What a term is about, in the chart's own words.

use cuechart_term::{Function, Head, Id, Input, Monoid};

use crate::names::camel_case;
use crate::print::Printer;

impl Printer<'_> {
    /// The keys of the first value that a term reads.
    pub(in crate::print) fn subject(&self, whole: Id) -> Vec<String> {
        let mut id = whole;
        loop {
            if let Some(name) = self.body.parameters.get(&id) {
                return vec![name.clone()];
            }
            let args = self.ir.args(id);
            id = match self.ir.head(id) {
                Head::Get if self.ir.as_str(args[1]).is_some() => {
                    let is_nested = *self.ir.head(self.ir.peel(args[0])) == Head::Get;
                    let mut keys = if is_nested {
                        self.subject(args[0])
                    } else {
                        Vec::from_iter(self.name_of(self.ir.peel(args[0])))
                    };
                    keys.extend(self.ir.as_str(args[1]).map(|key| camel_case(key)));
                    return keys;
                }
                Head::Input(Input::Root) if *self.ir.head(whole) == Head::Join(Monoid::Map) => {
                    return vec!["root".to_owned()];
                }
                Head::Call(Function::Include) if let Some(name) = self.ir.as_str(args[0]) => {
                    return Vec::from_iter(name.rsplit('.').next().map(camel_case));
                }
                Head::Call(Function::Lookup)
                    if let Some(kind) = args.get(1).and_then(|&kind| self.ir.as_str(kind)) =>
                {
                    return vec![camel_case(&format!("existing {kind}"))];
                }
                Head::Element | Head::Key if let Some(name) = self.name_of(id) => return vec![name],
                // A helper's result is not its first argument.
                Head::Apply(_)
                    if id != whole
                        && let Some(name) = self.name_of(id) =>
                {
                    return vec![name];
                }
                Head::If if !self.ir.is_constant(args[1]) => args[1],
                Head::If if !self.ir.is_constant(args[2]) => args[2],
                Head::Apply(_) if args.iter().all(|&arg| self.ir.is_constant(arg)) => {
                    return self.helper_words(id);
                }
                _ => match args.iter().find(|&&arg| !self.ir.is_constant(arg)) {
                    Some(&arg) => arg,
                    None => return Vec::new(),
                },
            };
        }
    }

    /// The subject of a term, less a last key that says nothing by itself.
    pub(super) fn topic(&self, id: Id) -> Vec<String> {
        let mut path = self.subject(id);
        path.pop_if(|last| last == "enabled");
        path
    }

    /// The values that a term reads.
    pub(in crate::print) fn reads(&self, id: Id) -> Vec<Id> {
        let follow = |id: Id| match self.ir.head(id) {
            _ if self.body.parameters.contains_key(&id) => 0,
            Head::Get if self.ir.as_str(self.ir.arg(id, 1)).is_some() => 0,
            _ => usize::MAX,
        };
        self.ir
            .reachable(&[id], follow)
            .into_iter()
            .filter(|&term| *self.ir.head(term) == Head::Get)
            .collect()
    }

    /// The words of the name of the helper that a term calls.
    pub(super) fn helper_words(&self, id: Id) -> Vec<String> {
        let Head::Apply(number) = *self.ir.head(id) else { return Vec::new() };
        let template = &self.routines[number as usize].template;
        template.split('.').skip(usize::from(template.contains('.'))).map(camel_case).collect()
    }
}
