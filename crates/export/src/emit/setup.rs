//! What a chart does once, before any template reads its values.

use cuechart_data::{Map, Node, json};
use cuechart_term::Id;

use super::{Code, Writer};

/// The steps, in their order.
pub struct Setup {
    /// Maps of defaults that go under the user's values.
    pub underlays: Vec<Id>,
    /// Whether the later steps work on a copy, so that template text can see the values as Helm holds them.
    pub keeps_given: bool,
    /// For the runtime's `probe`.
    pub written: Vec<Node>,
    /// For the runtime's `read`.
    pub rules: Option<Node>,
    /// For the runtime's `fill`.
    pub blanks: Map,
    /// A list of errors.
    pub checks: Id,
}

impl Setup {
    /// The functions of the runtime that this leaves nothing to do for. Each is called from one line, which is complete.
    pub(super) fn idle_functions(&self) -> Vec<&'static str> {
        let converts = |(_, words): &(_, &Node)| words.as_str().is_some_and(|words| words.starts_with(':'));
        let has_conversions = self.rules.iter().any(|rules| rules.scalars().iter().any(converts));
        let all = [("probe", self.written.is_empty()), ("convert", !has_conversions)];
        all.into_iter().filter(|(_, is_idle)| *is_idle).map(|(name, _)| name).collect()
    }
}

impl Writer<'_> {
    pub(super) fn setup(&mut self, setup: &Setup) {
        self.body.changes_values = true;
        self.action("if not (hasKey . \"computed\")");
        self.action("$_ := set . \"computed\" dict");
        for &defaults in &setup.underlays {
            // What is computed here is of the values before they are ready, so nothing of it is kept.
            let always = self.terms.bool(true);
            let defaults = self.assuming(always, true, |this| this.expression(defaults));
            self.on_values("underlay", &[defaults]);
            self.action("$_ := set . \"computed\" dict");
        }
        if setup.keeps_given {
            self.action("$_ := set .computed \"given values\" .Values");
            self.action("$_ := set . \"Values\" (deepCopy .Values)");
        }
        if !setup.written.is_empty() {
            let paths = Code::string(&json::to_string(&setup.written.clone().into()));
            self.action(format_args!("$_ := set .computed \"written values\" (fromJsonArray {paths})"));
        }
        if let Some(rules) = &setup.rules {
            self.on_values("read", &[Code::data(&grouped(rules, '/')), Code::string("")]);
        }
        if !setup.blanks.is_empty() {
            self.on_values("fill", &[Code::data(&grouped(&setup.blanks.clone().into(), '!'))]);
        }
        self.documents(setup.checks);
        self.action("end");
    }

    fn on_values(&mut self, function: &'static str, arguments: &[Code]) {
        let call = self.runtime_call(function, &[&[Code::operand(".Values")], arguments].concat());
        self.action(call);
    }
}

/// A table in which the keys that start with `mark` and have the same entry are one: `+` and their names.
fn grouped(table: &Node, mark: char) -> Node {
    let Some(entries) = table.as_map() else { return table.clone() };
    let mut groups: Vec<(String, Node)> = Vec::new();
    for (key, entry) in entries.iter() {
        let name = key.strip_prefix(mark).filter(|name| !name.contains(' ') && entry.as_map().is_none());
        let same = groups.iter_mut().find(|(names, own)| names.starts_with('+') && own == entry);
        match (name, same) {
            (Some(name), Some((names, _))) => names.extend([" ", name]),
            (Some(name), None) => groups.push((format!("+{name}"), entry.clone())),
            (None, _) => groups.push((key.to_string(), grouped(entry, mark))),
        }
    }
    groups.into_iter().collect::<Map>().into()
}
