//! The functions that Helm lacks, as named templates. A chart gets those that it calls.

use std::sync::LazyLock;

use cuechart_term::Function;

use super::{Code, Writer};

/// Definitions with blank lines between them, in which `@` starts the name of one of them. Before a dot it is the
/// chart's prefix, and before a slash its path.
const RUNTIME: &str = include_str!("runtime.tpl");

/// The functions that print JSON: of a map, or of a list whose one item is the result.
const GIVE_MAP: [&str; 3] = ["mergeAll", "mergeOverwriteAll", "semver"];
const GIVE_ITEM: [&str; 8] = ["parse", "parseAll", "prune", "reduce", "render", "sort", "tplYaml", "unify"];

/// Whether the runtime has a function of this name.
pub fn has(name: &str) -> bool {
    definitions().iter().any(|(own, _)| *own == name)
}

/// The name and the text of each function.
fn definitions() -> &'static [(&'static str, &'static str)] {
    static ALL: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let named =
            |text: &'static str| Some((text.split_once("define \"@")?.1.split_once('"')?.0, text.trim_end()));
        RUNTIME.split_inclusive("\n\n").filter_map(named).collect()
    });
    &ALL
}

impl Writer<'_> {
    pub(super) fn runtime_call(&mut self, name: &'static str, arguments: &[Code]) -> Code {
        self.functions.insert(name);
        let template = Code::string(&format!("{}.cue.{name}", self.prefix));
        let argument = if let [only] = arguments { only.clone() } else { Code::call("list", arguments) };
        // Integers do not survive being printed as JSON, so this one replaces `.of` in a dict.
        if name == Function::Whole.name() {
            let holder = self.variables.add("holder");
            self.action(format_args!("{holder} := {}", Code::call("dict", &[Code::string("of"), argument])));
            self.action(Code::call("include", &[template, Code::operand(&holder)]));
            return Code::operand(format!("{holder}.of"));
        }
        let call = Code::call("include", &[template, argument]);
        match () {
            () if GIVE_MAP.contains(&name) => call.piped("fromJson"),
            () if GIVE_ITEM.contains(&name) => call.piped("fromJsonArray | first"),
            () => call,
        }
    }

    /// The text of `_runtime.tpl`; empty if nothing is called. A line that calls one of the `idle` functions is left out.
    pub(super) fn runtime(&self, idle: &[&str]) -> String {
        let is_needed = |line: &&str| !idle.iter().any(|name| line.contains(&format!("include \"@{name}\"")));
        let all: Vec<(&str, String)> = (definitions().iter())
            .map(|(name, text)| (*name, text.split_inclusive('\n').filter(is_needed).collect()))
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
                .replace("\"@.", &format!("\"{}.", self.prefix))
                .replace("\"@", &format!("\"{}.cue.", self.prefix))
                + "\n"
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}
