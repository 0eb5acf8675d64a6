//! The named templates that a package still needs as text.

use cuechart_analyze::{Calls, Compiled, Defines, Pattern};
use cuechart_data::{Node, Str};
use cuechart_term::Function;

/// What a chart's remaining includes can reach, short of what users' text adds.
pub fn needed(chart: &Compiled<'_>, defines: &Defines) -> Calls {
    let (ir, mut calls) = (&chart.ir, Calls::default());
    for call in ir.terms(&chart.roots()).into_iter().filter_map(|term| ir.as_call(term, Function::Include)) {
        calls.add(Pattern::of_term(ir, call[0]), defines);
    }
    if calls.runs_tpl {
        let files = Node::from(if reads_files(&calls, defines) {
            chart.unit.readable_files()
        } else {
            Default::default()
        });
        let mut pending = vec![&chart.unit.defaults, &files];
        while let Some(node) = pending.pop() {
            node.as_str().into_iter().for_each(|text| calls.add_text(text, defines));
            pending.extend(node.as_list().unwrap_or_default());
            pending.extend(node.as_map().into_iter().flat_map(|map| map.iter().map(|(_, field)| field)));
        }
    }
    calls
}

pub fn reads_files(calls: &Calls, defines: &Defines) -> bool {
    calls.reached.iter().any(|name| defines[name].text(name).contains(".Files"))
}

pub fn text<'a>(names: impl Iterator<Item = &'a Str>, defines: &Defines) -> String {
    names.map(|name| defines[name].text(name) + "\n").collect::<Vec<_>>().join("\n")
}
