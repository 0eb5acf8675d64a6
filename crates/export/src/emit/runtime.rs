//! The functions that Helm lacks, as named templates. A chart gets those that it calls.

use super::{Code, Writer};

/// Definitions with blank lines between them, in which `@` stands for the chart's prefix, or before a slash
/// for its path.
const RUNTIME: &str = include_str!("runtime.tpl");

/// The functions that print JSON: of a map, or of a list whose one item is the result.
const GIVE_MAP: [&str; 3] = ["merge", "mergeOverwrite", "semver"];
const GIVE_ITEM: [&str; 8] = ["parse", "parseAll", "prune", "reduce", "render", "sort", "tplYaml", "unify"];
/// The functions that replace `.of` in a dict, since their results do not survive being printed.
const GIVE_IN_PLACE: [&str; 2] = ["dot", "whole"];

impl Writer<'_> {
    pub(super) fn runtime_call(&mut self, name: &'static str, arguments: &[Code]) -> Code {
        self.functions.insert(name);
        let template = Code::string(&format!("{}.cue.{name}", self.prefix));
        let argument = if let [only] = arguments { only.clone() } else { Code::call("list", arguments) };
        if GIVE_IN_PLACE.contains(&name) {
            let always = self.terms.bool(true);
            let entries = ["of", "root"]
                .into_iter()
                .zip(arguments)
                .flat_map(|(key, code)| [Code::string(key), code.clone()]);
            let holder = self.declare(always, "holder", &Code::call("dict", &entries.collect::<Vec<_>>()));
            self.action(Code::call("include", &[template, holder.clone()]));
            return Code::operand(format!("{holder}.of"));
        }
        let call = Code::call("include", &[template, argument]);
        match () {
            () if GIVE_MAP.contains(&name) => call.piped("fromJson"),
            () if GIVE_ITEM.contains(&name) => call.piped("fromJsonArray | first"),
            () => call,
        }
    }

    /// The text of `_runtime.tpl`; empty if nothing is called.
    pub fn runtime(&self) -> String {
        let all: Vec<(&str, &str)> = (RUNTIME.split_inclusive("\n\n"))
            .filter_map(|text| Some((text.split_once("define \"@")?.1.split_once('"')?.0, text.trim_end())))
            .collect();
        let mut needed: Vec<&str> = self.functions.iter().copied().collect();
        let mut position = 0;
        while let Some(&name) = needed.get(position) {
            let text = all.iter().find(|(own, _)| *own == name).map_or("", |(_, text)| text);
            for (called, _) in &all {
                needed.extend(
                    (text.contains(&format!("include \"@{called}\"")) && !needed.contains(called))
                        .then_some(called),
                );
            }
            position += 1;
        }
        let texts = all.iter().filter(|(name, _)| needed.contains(name)).map(|(_, text)| {
            text.replace("\"@/", &format!("\"{}/", self.path))
                .replace("\"@", &format!("\"{}.cue.", self.prefix))
                + "\n"
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}
