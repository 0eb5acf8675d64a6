//! The files and the named templates of a chart, put together from their drafts.

use std::collections::BTreeMap;

use cuechart_term::Id;

use super::draft::{Draft, share_repeats};
use super::{Body, Code, Setup, Writer};

const NOTES: &str = "templates/NOTES.txt";
const SETUP: &str = "cue.setup";
const SETUP_COMMENT: &str =
    "{{/* Runs once. It puts back what a deleted default leaves, and checks what the schema cannot. */}}\n";

/// Where a draft goes.
pub enum Destination {
    /// A file, with the lines that it has after the call of the setup.
    File { path: String, head: String },
    /// The template of this name.
    Named(String),
}

impl Writer<'_> {
    /// Adds a template that gives the objects in a term. Template text may know it by another name. One that others
    /// include comes with its `own` name, so that it does not rename them.
    pub fn manifest(&mut self, path: String, objects: Id, known_as: Option<&str>, own: Option<&str>) {
        let rename = known_as.map(|name| format!("$_ := set .Template \"Name\" {}", Code::string(name)));
        let head = match (rename, own.map(Code::string)) {
            (Some(rename), Some(own)) => {
                format!("\n{{{{- if eq .Template.Name {own} }}}}{{{{ {rename} }}}}{{{{ end }}}}")
            }
            (Some(rename), None) => format!("\n{{{{- {rename} }}}}"),
            (None, _) => String::new(),
        };
        let draft = self.in_body(Body::default(), |this| this.documents(objects));
        self.drafts.push((Destination::File { path, head }, draft));
    }

    pub fn notes(&mut self, text: Id) {
        let draft = self.in_body(Body::default(), |this| this.print(text));
        self.drafts.push((Destination::File { path: NOTES.to_owned(), head: String::new() }, draft));
    }

    /// Gives the files by their paths, and the named templates that they call, apart from those of the runtime.
    pub fn finish(&mut self, setup: &Setup) -> (BTreeMap<String, String>, Vec<String>) {
        self.definition(SETUP, None, |this| this.setup(setup));
        while self.next_helper().or_else(|| self.next_function()).is_some() {}
        let (mut destinations, mut drafts): (Vec<Destination>, Vec<Draft>) = self.drafts.drain(..).unzip();
        if !self.terms.budget.is_spent() {
            let names = share_repeats(&mut drafts, &mut |title| {
                format!("{}.{}", self.prefix, self.plan.names.take(&title.stem, &title.words))
            });
            destinations.extend(names.into_iter().map(Destination::Named));
        }
        let idle = setup.idle_functions();
        let setup = format!("{}.{SETUP}", self.prefix);
        let (mut files, mut definitions, mut last) = (BTreeMap::new(), Vec::new(), String::new());
        for (destination, draft) in destinations.into_iter().zip(drafts) {
            let text = draft.finish(&mut self.variables);
            match destination {
                Destination::File { path, head } => {
                    let gap = if text.is_empty() { "" } else { "\n" };
                    let end = if path == NOTES {
                        "{{- /* The text has its own final line break. */ -}}"
                    } else {
                        ""
                    };
                    files.insert(path, format!("{{{{- include \"{setup}\" . }}}}{head}{gap}{text}{end}\n"));
                }
                Destination::Named(name) if name == setup => last = definition(&name, &text),
                Destination::Named(name) => definitions.push(definition(&name, &text)),
            }
        }
        definitions.sort();
        definitions.push(SETUP_COMMENT.to_owned() + &last);
        let runtime = Some(self.runtime(&idle)).filter(|text| !text.is_empty());
        files.extend(runtime.map(|text| ("templates/_runtime.tpl".to_owned(), text)));
        (files, definitions)
    }
}

fn definition(name: &str, text: &str) -> String {
    format!("{{{{- define \"{name}\" -}}}}\n{text}\n{{{{- end }}}}\n")
}
