//! `tpl`. Text that the chart itself ships is lowered like any template; only what users write is
//! left for the native engine.

use cuechart_data::{FileId, Kinds, Node, Span, Step, Str, Value};
use cuechart_template::syntax;
use cuechart_term::Function;
use rustc_hash::FxHashMap;

use super::{Lifted, Lowerer};
use cuechart_term::{Head, Id, Input, Monoid, Style};

/// One call of `tpl`.
struct Expansion {
    dot: Id,
    span: Span,
    done: FxHashMap<Id, Id>,
}

impl Lowerer<'_> {
    pub(super) fn tpl(&mut self, text: Id, dot: Id, span: Span) -> Lifted {
        let text = self.show(Style::Action, text);
        let expanded = self.expand(text, &mut Expansion { dot, span, done: FxHashMap::default() })?;
        self.expansions.insert(expanded, text);
        Ok(expanded)
    }

    /// Whether a choice only spares `tpl` text without actions, which it would leave alone anyway.
    pub(super) fn only_guards_tpl(&self, condition: Id, then: Id, otherwise: Id) -> bool {
        let Some(test) = self.ir.as_call(condition, Function::Contains) else { return false };
        let searched = self.ir.as_call(test[1], Function::ToJson).map_or(test[1], |value| value[0]);
        self.ir.as_str(test[0]).is_some_and(|part| part == "{{")
            && self.expansions.get(&then) == Some(&otherwise)
            && self.ir.terms(&[otherwise]).contains(&searched)
    }

    /// Moves `tpl` inward through text whose own pieces hold no action, down to the values.
    fn expand(&mut self, text: Id, call: &mut Expansion) -> Lifted {
        if let Some(&known) = call.done.get(&text) {
            return Ok(known);
        }
        let args = self.ir.args(text);
        let opens_action = |piece: &Id| self.ir.as_str(*piece).is_some_and(|text| text.contains("{{"));
        let expanded = match self.ir.head(text).clone() {
            Head::Str(text) if !text.contains("{{") => self.ir.str(&text),
            Head::Str(source) => match self.lower_text(&source, call)? {
                Some(lowered) => lowered,
                None => self.native_tpl(text, call)?,
            },
            Head::If => {
                let call = std::cell::RefCell::new(call);
                let arm =
                    |this: &mut Self, position: usize| this.expand(args[position], &mut call.borrow_mut());
                return self.branch(args[0], |this| arm(this, 1), |this| arm(this, 2));
            }
            Head::Join(Monoid::Text) if !args.iter().any(opens_action) => {
                let pieces =
                    args.iter().map(|&piece| self.expand(piece, call)).collect::<Lifted<Vec<Id>>>()?;
                self.ir.text(&pieces)
            }
            Head::For(Monoid::Text) => {
                let body = self.expand(args[1], call)?;
                self.ir.each(Monoid::Text, args[0], body)
            }
            Head::Hang(width) if !self.is_exact => {
                let inner = self.expand(args[0], call)?;
                self.ir.hang(width, inner)
            }
            Head::Sure if *self.ir.head(args[0]) != Head::Get => self.expand(args[0], call)?,
            // The helper stays as its other callers have it.
            Head::Helper(_) if let Some(data) = self.printed_data(text) => {
                let (context, known) =
                    (self.context(call.dot), self.known_texts(self.ir.arg(data, 0), call)?);
                let data = self.ir.call(Function::TplYaml, &[data, context, known]);
                self.ir.call(Function::ToYaml, &[data])
            }
            Head::Helper(_) if self.is_word_without_actions(text) => self.native_tpl(text, call)?,
            Head::Helper(name) => {
                let body = self.expand(args[0], call)?;
                self.ir.helper(&name, body, args[1])
            }
            Head::Call(Function::Quote) if !self.is_exact => {
                let inner = self.expand(args[0], call)?;
                self.ir.call(Function::Quote, &[inner])
            }
            Head::Call(name) if name == Function::ToYaml || name == Function::ToJson && !self.is_exact => {
                let (context, known) = (self.context(call.dot), self.known_texts(args[0], call)?);
                let data = self.ir.call(Function::TplYaml, &[args[0], context, known]);
                self.ir.call(name, &[data])
            }
            _ => self.expand_value(text, call)?,
        };
        call.done.insert(text, expanded);
        Ok(expanded)
    }

    /// Whether a text is one line, of which neither a fixed part nor a default has an action.
    fn is_word_without_actions(&self, text: Id) -> bool {
        let is_plain = |term: Id| match self.ir.head(term) {
            Head::Str(fixed) => !fixed.contains('\n') && !fixed.contains("{{"),
            Head::Call(name) => !name.prints_data() && !name.runs_tpl(),
            _ => true,
        };
        let has_action = |path: Vec<Step>| {
            let mut found = Vec::new();
            self.unit
                .defaults
                .at(&path)
                .into_iter()
                .for_each(|default| find_actions(default, &mut Vec::new(), &mut found));
            !found.is_empty()
        };
        let paths = self.paths_within(text);
        let follow = |id: Id| if matches!(self.ir.head(id), Head::Helper(_)) { 1 } else { usize::MAX };
        !paths.is_empty()
            && self.ir.reachable(&[text], follow).into_iter().all(is_plain)
            && !paths.into_iter().any(has_action)
    }

    /// `tpl` on one value. While the value is its default, the default's own lowering is used.
    fn expand_value(&mut self, text: Id, call: &mut Expansion) -> Lifted {
        let value = if matches!(self.ir.head(text), Head::Show(_)) { self.ir.arg(text, 0) } else { text };
        let path =
            self.ir.values_path(value).map(|keys| keys.into_iter().map(Step::Key).collect::<Vec<Step>>());
        let default = path
            .as_ref()
            .and_then(|path| self.unit.defaults.at(path)?.as_str())
            .filter(|text| text.contains("{{"));
        let (Some(path), Some(default)) = (&path, default) else { return self.native_tpl(text, call) };
        let original = self.default_at(path);
        let is_default = self.ir.equal(value, original);
        let (context, none) = (self.context(call.dot), self.ir.empty(Monoid::Map));
        let changed = self.ir.call(Function::Tpl, &[text, context, none]);
        self.branch(
            is_default,
            |this| Ok(this.lower_text(default, call)?.unwrap_or(changed)),
            |_| Ok(changed),
        )
    }

    fn native_tpl(&mut self, text: Id, call: &mut Expansion) -> Lifted {
        let (context, known) = (self.context(call.dot), self.known_texts(text, call)?);
        Ok(self.ir.call(Function::Tpl, &[text, context, known]))
    }

    /// Lowers template text, unless it does not parse, defines templates, or is already running.
    fn lower_text(&mut self, text: &str, call: &Expansion) -> Lifted<Option<Id>> {
        let Ok(file) = syntax::parse(text, FileId::NONE) else { return Ok(None) };
        if !file.defines.is_empty() || self.is_running(text) {
            return Ok(None);
        }
        self.enter(text.into(), call.span);
        let lowered = self.run(&file.body, call.dot)?;
        self.calls.pop();
        Ok(Some(lowered))
    }

    /// A map from each default with an action that may be part of `value`, to what it gives.
    fn known_texts(&mut self, value: Id, call: &Expansion) -> Lifted {
        let mut defaults: Vec<(Vec<Step>, Str)> = Vec::new();
        let whole = self.paths_within(value);
        for path in &whole {
            if let Some(default) = self.unit.defaults.at(path) {
                find_actions(default, &mut path.clone(), &mut defaults);
            }
        }
        let mut entries = Vec::new();
        for (path, text) in defaults {
            // Whether the default is still in use is not known here, so its effects must not count.
            let saved = (self.state.clone(), self.refusals.clone(), std::mem::take(&mut self.needed));
            let lowered = self.lower_text(&text, call);
            (self.state, self.refusals, self.needed) = saved;
            let lowered = lowered?;
            if let Some(mut lowered) = lowered {
                // In YAML, such a text is a block. Its `{{-` takes the break after the header, so the next one is that.
                if text.starts_with("{{-") && text.contains('\n') && !whole.contains(&path) {
                    let args = [self.ir.str("\n"), lowered];
                    lowered = self.ir.call(Function::TrimPrefix, &args);
                }
                let key = self.default_at(&path);
                entries.push(self.ir.entry(key, lowered));
            }
        }
        Ok(self.ir.join(Monoid::Map, &entries))
    }

    /// The longest paths into the values whose contents may end up in `value`.
    fn paths_within(&self, value: Id) -> Vec<Vec<Step>> {
        let (mut paths, mut seen, mut pending) = (Vec::new(), rustc_hash::FxHashSet::default(), vec![value]);
        while let Some(id) = pending.pop() {
            if !seen.insert(id) || !self.ir.kinds(id).may_be(Kinds::STRING | Kinds::COLLECTION) {
                continue;
            }
            match (self.ir.values_path(id), self.ir.head(id)) {
                (Some(path), _) => paths.push(path.into_iter().map(Step::Key).collect()),
                (_, Head::Call(name)) if name.runs_tpl() => {}
                (_, Head::Helper(_) | Head::Get) => pending.push(self.ir.arg(id, 0)),
                _ => pending.extend(self.ir.args(id).iter()),
            }
        }
        paths
    }

    fn default_at(&mut self, path: &[Step]) -> Id {
        let defaults = self.ir.input(Input::Defaults);
        path.iter().fold(defaults, |base, step| {
            let key = match step {
                Step::Key(key) => self.ir.str(key),
                Step::Index(index) => self.ir.int(*index as i64),
            };
            self.ir.get(base, key)
        })
    }

    /// The dot for users' text. What other files added to it beside the values is left out, which keeps
    /// those changes out of every call.
    fn context(&mut self, dot: Id) -> Id {
        // A stale place among the values is no reason to keep the chart: cuechart refuses text that reads one.
        let top = self.root();
        let [context, top] = self.unobserved(|this| [dot, top].map(|value| this.snapshot(value)));
        let (context, root) = (self.ir.peel(context), self.ir.input(Input::Root));
        let mut pieces = self.ir.pieces(Monoid::Map, context);
        let (written, given) = (self.ir.field(top, "Values"), self.ir.input(Input::Values));
        self.states_for_text.extend((written != given).then_some(written));
        if !pieces.contains(&root) {
            let mut unwritten = FxHashMap::from_iter([(top, root), (written, given)]);
            return if self.hides_writes {
                self.ir.replace(context, &mut unwritten, &|_, _| true)
            } else {
                context
            };
        }
        let hides = self.hides_writes && self.ir.field(context, "Values") == written;
        let sets_values =
            |piece: Id| self.ir.known_keys(piece).is_some_and(|keys| keys.contains(&"Values".into()));
        pieces.retain(|&piece| {
            piece == root
                || if sets_values(piece) { !hides } else { self.is_exact || !self.inherited.contains(&piece) }
        });
        self.ir.join(Monoid::Map, &pieces)
    }
}

fn find_actions(node: &Node, path: &mut Vec<Step>, found: &mut Vec<(Vec<Step>, Str)>) {
    let children: Vec<(Step, &Node)> = match &node.value {
        Value::String(text) if text.contains("{{") && !found.iter().any(|(_, known)| known == text) => {
            return found.push((path.clone(), text.clone()));
        }
        Value::List(items) => {
            items.iter().enumerate().map(|(index, item)| (Step::Index(index), item)).collect()
        }
        Value::Map(map) => map.iter().map(|(key, value)| (Step::Key(key.clone()), value)).collect(),
        _ => return,
    };
    for (step, child) in children {
        path.push(step);
        find_actions(child, path, found);
        path.pop();
    }
}
