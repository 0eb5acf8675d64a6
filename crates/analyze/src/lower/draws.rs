//! Names each place that draws at random, so that it keeps its own result, which a user can also give.
//!
//! `password: {{ randAlphaNum 16 }}` in `templates/secret.yaml` is `secret/password`. Nothing in another file
//! changes that name.

use cuechart_data::{Span, Str};
use cuechart_term::{Function, Head, Id, Style};

use super::Lowerer;

impl Lowerer<'_> {
    /// Names this call in this round of the enclosing loops.
    pub(super) fn site(&mut self, function: Function, span: Span) -> Id {
        // A file that is included for its checksum draws what it draws by itself.
        let is_origin = |name: &str| self.is_own_file(name) || self.remembers(name);
        let origin = self.calls.iter().rposition(|call| is_origin(&call.name));
        let start = origin.map_or(0, |origin| origin + 1);
        let chain: Vec<Span> = self.calls[start..].iter().map(|call| call.span).chain([span]).collect();
        if !self.sites.contains_key(&chain) {
            let template = origin.map_or(&self.file, |origin| &self.calls[origin].name);
            let name = self.free_name(template, function, chain[0]);
            self.sites.insert(chain.clone(), name);
        }
        let mut pieces = vec![self.ir.str(&self.sites[&chain])];
        let is_remembered = self.calls.iter().any(|call| self.remembers(&call.name));
        for binder in if is_remembered { Vec::new() } else { self.loops.clone() } {
            let key = self.ir.raw(Head::Key, &[binder]);
            pieces.extend([self.ir.str(":"), self.ir.show(Style::Action, key)]);
        }
        self.ir.text(&pieces)
    }

    /// A name that no other draw has, for one that `template` starts at `span`.
    fn free_name(&self, template: &str, function: Function, span: Span) -> Str {
        let text =
            self.defines.get(template).and_then(|define| define.source.text.get(..span.start as usize));
        let word = text.and_then(|before| receiver(before.rsplit('\n').next()?));
        let subchart = self.unit.folder();
        let label =
            if self.is_own_file(template) { self.unit.label_of(template) } else { template.to_owned() };
        let plain = format!("{subchart}{label}/{}", word.unwrap_or(function.name()));
        let is_free = |name: &String| self.sites.values().all(|taken| taken != name);
        let others = (2..).map(|count| format!("{plain}-{count}"));
        std::iter::once(plain.clone()).chain(others).find(is_free).unwrap_or_default().into()
    }
}

/// The variable or the key that a line, of which this is the start, gives a value to.
fn receiver(line: &str) -> Option<&str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let (before, _) = line.split_once([':', '='])?;
    before.trim_end().trim_end_matches('"').rsplit(|c| !is_part(c)).next().filter(|word| !word.is_empty())
}

#[test]
fn a_draw_is_named_for_what_receives_it() {
    assert_eq!(receiver("  admin-password: {{ "), Some("admin-password"));
    assert_eq!(receiver("{{- $ca := "), Some("ca"));
    assert_eq!(receiver("{{- $key = default ("), Some("key"));
    assert_eq!(receiver("{{ .name }}: {{ "), None);
    assert_eq!(receiver("  {{ "), None);
}
