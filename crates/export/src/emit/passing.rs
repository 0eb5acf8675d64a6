//! The template that gives Helm charts the values which the package computes for them.

use cuechart_data::{Str, json};

use super::{Body, Code, Writer};
use crate::compile::Passed;

impl Writer<'_> {
    /// A template that prints nothing. It must run before those of the subcharts.
    pub fn passing(&mut self, passed: &[Passed]) -> String {
        let draft = self.in_body(Body { changes_values: true, ..Body::default() }, |this| {
            this.line("{{- /* Helm runs the most deeply nested template first, so the subcharts see what this sets. */}}");
            // The setup may go on with a copy, and it would take a subchart's own default for a value of the user's.
            this.action("$shared := .Values");
            for (one, default) in passed.iter().filter_map(|one| Some((one, one.default.as_ref()?))) {
                this.in_parent_of(&one.path, |this, key| {
                    let default = Code::string(&json::to_go_string(default));
                    this.action(format_args!("if eq (toJson (get $map {key})) {default}"));
                    this.action(format_args!("$_ := unset $map {key}"));
                    this.action("end");
                });
            }
            this.action(format!("include \"{}.cue.setup\" .", this.prefix));
            // One value may be computed from another, so all are computed before any is set.
            for (one, number) in passed.iter().zip(1..) {
                let value = this.expression(one.term);
                this.action(format_args!("$passed{number} := {value}"));
            }
            for (one, number) in passed.iter().zip(1..) {
                this.in_parent_of(&one.path, |this, key| {
                    // Through JSON, a number becomes the float that values.yaml would have given.
                    let value = format!("(first (fromJsonArray (toJson (list $passed{number}))))");
                    let unset = one.default.as_ref().map(|default| Code::string(&json::to_go_string(&vec![default.clone()].into())));
                    this.action(format_args!("if not (kindIs \"invalid\" $passed{number})"));
                    this.action(format_args!("$_ := set $map {key} {value}"));
                    if let Some(default) = unset {
                        this.action("else");
                        this.action(format_args!("$_ := set $map {key} (first (fromJsonArray {default}))"));
                    }
                    this.action("end");
                });
            }
        });
        draft.finish(&mut self.variables) + "\n"
    }

    /// Writes code in which `$map` is the map that holds the last key of `path`, if there is that map.
    fn in_parent_of(&mut self, path: &[Str], write: impl FnOnce(&mut Self, &Code)) {
        let Some((key, parents)) = path.split_last() else { return };
        let step = |map: String, key: &Str| format!("(get (default dict {map}) {})", Code::string(key));
        self.action(format_args!("range $map := list {}", parents.iter().fold("$shared".to_owned(), step)));
        self.action("if kindIs \"map\" $map");
        write(self, &Code::string(key));
        self.action("end");
        self.action("end");
    }
}
