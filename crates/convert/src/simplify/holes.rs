//! Holes in YAML scalars.
//!
//! For `name: {{ .Values.name }}`, Helm prints the value and reads the result as YAML, so that `"80"` becomes a
//! number. The package does the same, unless the text is likely to be read as itself. Then it takes the value as
//! it is, and a rule on that value refuses the texts for which this would be wrong.

use cuechart_analyze::{Shape, ShapeId, Sink};
use cuechart_data::{Kinds, Str, Value, yaml};
use cuechart_package::{ANY_ITEM, Rule, is_plain};
use cuechart_term::{Function, Head, Id, Input, Monoid, Quoting};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn scalar(&mut self, text: Id, sink: Option<&Sink>) -> Id {
        let value = if matches!(self.ir.head(text), Head::Show(cuechart_term::Style::Action)) {
            self.ir.arg(text, 0)
        } else {
            text
        };
        let kinds = self.ir.kinds(value);
        let known = self.preconditions.len();
        if !kinds.may_be(Kinds::STRING | Kinds::COLLECTION)
            || !self.hides_values(value) && self.is_plain(value, sink, false, 0)
        {
            return value;
        }
        self.preconditions.truncate(known);
        let args = self.ir.args(value);
        match self.ir.head(value) {
            Head::Str(_) => self.ir.call(Function::Parse, &[value]),
            // `*map.key | constant` is read as one.
            Head::If if *self.ir.head(args[0]) == Head::Has && self.ir.as_str(args[2]).is_some() => {
                let field = if *self.ir.head(args[1]) == Head::Show(cuechart_term::Style::Action) {
                    self.ir.arg(args[1], 0)
                } else {
                    args[1]
                };
                let choice = self.ir.raw(Head::If, &[args[0], field, args[2]]);
                self.ir.raw(Head::Scalar, &[choice])
            }
            Head::If => {
                let (then, otherwise) = (self.scalar(args[1], sink), self.scalar(args[2], sink));
                self.ir.choose(args[0], then, otherwise)
            }
            _ => self.ir.raw(Head::Scalar, &[value]),
        }
    }

    /// One hole for a choice between a field's hole and a word that YAML reads as itself: `*map.key | "word"`.
    pub(super) fn field_or_word(&mut self, choice: &[Id]) -> Option<Id> {
        let field = (*self.ir.head(choice[1]) == Head::Scalar).then(|| self.ir.arg(choice[1], 0))?;
        let is_tested = *self.ir.head(choice[0]) == Head::Has
            && *self.ir.head(field) == Head::Get
            && self.ir.args(field) == self.ir.args(choice[0]);
        (is_tested && self.ir.as_str(choice[2]).is_some_and(|word| is_plain(word))).then(|| {
            let either = self.ir.raw(Head::If, &[choice[0], field, choice[2]]);
            self.ir.raw(Head::Scalar, &[either])
        })
    }

    /// Whether a text is a certificate or a key that the chart has made.
    fn is_pem(&self, text: Id) -> bool {
        let text = self.ir.as_call(text, Function::Trim).map_or(text, |inner| inner[0]);
        let is_made = |id: Id| matches!(self.ir.head(id), Head::Call(name) if name.is_random());
        *self.ir.head(text) == Head::Get
            && self.ir.kinds(text) == Kinds::STRING
            && is_made(self.ir.arg(text, 0))
    }

    fn may_be_empty(&self, text: Id) -> bool {
        match self.ir.head(text) {
            Head::Show(_) => self.may_be_empty(self.ir.arg(text, 0)),
            Head::Get => self.ir.kinds(text).may_be(Kinds::NULL) || self.ir.shape(text).is_some(),
            Head::If => self.ir.args(text)[1..].iter().any(|&arm| {
                self.ir.is_empty(arm) || *self.ir.head(arm) != Head::If && self.may_be_empty(arm)
            }),
            head => matches!(head, Head::For(_) | Head::Element),
        }
    }

    /// Asks of the values in each hole between quotes or in a block that they hold none of its syntax.
    pub fn constrain_holes(&mut self) {
        for &(hole, quoting) in &self.old.assumed {
            let rule = match quoting {
                Quoting::None => {
                    // Even a hole that nothing reads can break the YAML around it.
                    let text = self.term(hole);
                    self.constrain_pieces(text);
                    continue;
                }
                Quoting::End => Rule::Last,
                Quoting::Final => Rule::Final,
                Quoting::Margin => Rule::Margin,
                Quoting::Format => Rule::Format,
                Quoting::Double => Rule::DoubleQuoted,
                Quoting::Single => Rule::SingleQuoted,
                Quoting::Block => Rule::Line,
                Quoting::BlockStart => Rule::Flush,
            };
            match self.image(hole) {
                Some(data) if matches!(rule, Rule::Last | Rule::Final | Rule::Margin) => {
                    self.constrain_end(data, rule)
                }
                Some(text) => self.constrain_text(text, rule),
                None => {}
            }
        }
    }

    /// Asks of each value that is itself a piece of `text` that it holds no syntax of a scalar without quotes.
    fn constrain_pieces(&mut self, text: Id) {
        let (mut pending, mut seen) = (vec![(text, true)], FxHashSet::default());
        while let Some((id, is_first)) = pending.pop() {
            let args = self.ir.args(id);
            match (self.source(id), self.ir.head(id)) {
                _ if !seen.insert((id, is_first)) => {}
                (Some(_), _) | (None, Head::Element) => {
                    self.constrain_text(id, Rule::Inline);
                    is_first.then(|| self.constrain_text(id, Rule::Bare));
                    self.ir.kinds(id).may_be(Kinds::MAP).then(|| self.constrain_text(id, Rule::Gapless));
                }
                (None, Head::Show(_) | Head::Sure | Head::Join(Monoid::Text)) => {
                    pending.extend(args.iter().enumerate().map(|(at, &piece)| (piece, is_first && at == 0)))
                }
                (None, Head::If | Head::For(Monoid::Text)) => {
                    pending.extend(args[1..].iter().map(|&piece| (piece, is_first)))
                }
                _ => {}
            }
        }
    }

    /// Asks `rule` of every value whose text may be a part of `text`.
    fn constrain_text(&mut self, text: Id, rule: Rule) {
        const MAX_KEYS: usize = 6;
        let is_about_start = matches!(rule, Rule::Flush | Rule::Leading | Rule::Bare);
        // Each term comes with the keys that lead from it to the text.
        let (mut pending, mut seen) = (vec![(text, Vec::<Str>::new())], FxHashSet::default());
        let mut steps: FxHashMap<Id, Id> = FxHashMap::default();
        while let Some((id, keys)) = pending.pop() {
            if keys.len() > MAX_KEYS
                || !self.ir.kinds(id).may_be(Kinds::STRING | Kinds::COLLECTION)
                || !seen.insert((id, keys.clone()))
            {
                continue;
            }
            if let Some(shape) = self.source(id) {
                if rule == Rule::Inline && keys.is_empty() && self.is_printed_as_map(id, shape) {
                    self.preconditions.push((shape, Vec::new(), Rule::Gapless));
                }
                self.preconditions.push((shape, keys, rule));
                continue;
            }
            let args = self.ir.args(id);
            if rule == Rule::Inline && *self.ir.head(id) == Head::Call(Function::Trunc) {
                self.constrain_text(args[1], Rule::Cut);
            }
            let under = |key: Option<&Str>| [&[key.cloned().unwrap_or(ANY_ITEM.into())], &keys[..]].concat();
            let (parts, keys): (&[Id], Vec<Str>) = match self.ir.head(id) {
                Head::Get => (&args[..1], under(self.ir.as_str(args[1]))),
                Head::Element => (&args[..], under(None)),
                Head::Call(Function::Last) => (&args[..], under(None)),
                Head::Entry
                    if keys
                        .first()
                        .zip(self.ir.as_str(args[0]))
                        .is_some_and(|(key, own)| key != own && key != ANY_ITEM) =>
                {
                    continue;
                }
                Head::Entry | Head::Item => (&args[args.len() - 1..], keys.iter().skip(1).cloned().collect()),
                Head::Steps => {
                    steps.insert(args[0], id);
                    (&args[1..], keys.iter().skip(1).cloned().collect())
                }
                // An earlier round may have moved the text here from another key.
                Head::State if let Some(all) = steps.get(&args[0]) => {
                    pending.push((*all, under(None)));
                    continue;
                }
                Head::If | Head::For(_) => (&args[1..], keys),
                // A key is no value, so no rule can be put on it. The functions encode their argument.
                Head::Key
                | Head::State
                | Head::Call(Function::Keys | Function::B64enc | Function::Sha1sum | Function::Sha256sum) => {
                    continue;
                }
                // The spaces of template text are not those of what it gives.
                Head::Call(name) if rule == Rule::Cut && name.runs_tpl() => continue,
                Head::Call(name) if is_about_start && (name.prints_data() || *name == Function::Trim) => {
                    continue;
                }
                Head::Call(name)
                    if name.runs_tpl() || matches!(name, Function::Include | Function::Prune) =>
                {
                    (&args[..1], keys)
                }
                Head::Join(Monoid::Text) if is_about_start => (&args[..1], keys),

                _ => (&args[..], keys),
            };
            pending.extend(parts.iter().map(|&part| (part, keys.clone())));
        }
    }

    fn is_printed_as_map(&self, value: Id, shape: ShapeId) -> bool {
        let default = &self.shapes[shape].default;
        let is_map = default.as_map().is_some() || !self.ir.kinds(value).may_be(Kinds::STRING | Kinds::LIST);
        // A default with an empty text shows that the chart does not print this map after all.
        is_map && default.scalars().iter().all(|(_, inner)| inner.as_str() != Some(""))
    }

    /// The key of the values that a term is, unchanged.
    pub(super) fn source(&self, id: Id) -> Option<ShapeId> {
        self.key(id).or_else(|| match self.ir.head(id) {
            Head::Sure => self.source(self.ir.arg(id, 0)),
            Head::Call(Function::Prune) => self.source(self.ir.arg(id, 0)),
            Head::Element => self.shapes[self.source(self.ir.arg(self.ir.arg(id, 0), 0))?].element,
            Head::Get => {
                self.shapes.field(self.source(self.ir.arg(id, 0))?, self.ir.as_str(self.ir.arg(id, 1))?)
            }
            _ => None,
        })
    }

    /// Asks of a value that YAML reads it as itself. Fails if it is no key of the values, of which that could be asked.
    fn require_plain(&mut self, value: Id, is_filled: bool) -> bool {
        // No rule may refuse the chart's own values, nor a list or a map that the chart tells from a text.
        let may_ask = |shape: &Shape| {
            let takes_more = shape.uses.is_kind_tested && shape.kinds.may_be(Kinds::COLLECTION);
            !shape.has_odd_sample && !takes_more && (is_filled || !shape.texts.iter().any(Str::is_empty))
        };
        let Some(shape) = self.source(value).filter(|&shape| may_ask(&self.shapes[shape])) else {
            return false;
        };
        self.preconditions.extend(
            [Rule::Plain]
                .into_iter()
                .chain((!is_filled).then_some(Rule::Filled))
                .map(|rule| (shape, Vec::new(), rule)),
        );
        true
    }

    /// Whether a value, printed without quotes, is read back as itself if the preconditions hold that this adds.
    fn is_plain(&mut self, value: Id, sink: Option<&Sink>, is_filled: bool, depth: usize) -> bool {
        const MAX_DEPTH: usize = 24;
        let shapes = self.shapes;
        let args = self.ir.args(value);
        let inner =
            |this: &mut Self, id: Id| depth < MAX_DEPTH && this.is_plain(id, sink, is_filled, depth + 1);
        // Kubernetes would refuse anything that YAML did not read as a string.
        let is_string = sink.is_some_and(|sink| sink.kinds == Kinds::STRING);
        let is_name = is_string && sink.is_some_and(|sink| !sink.is_free_text);
        match self.ir.head(value).clone() {
            Head::Str(text) => is_plain(&text) || is_filled && text.is_empty(),
            Head::Sure => self.is_plain(args[0], sink, true, depth),

            Head::Show(_) => {
                self.ir.kinds(args[0]) & (Kinds::STRING | Kinds::NULL) == Kinds::STRING
                    && (is_string || !self.ir.kinds(args[0]).may_be(Kinds::NUMBER | Kinds::BOOL))
                    && inner(self, args[0])
            }
            Head::If => inner(self, args[1]) && inner(self, args[2]),
            Head::Join(Monoid::Text) => {
                let outline: String =
                    args.iter().map(|&piece| self.ir.as_str(piece).map_or("1", |text| text)).collect();
                let is_number = matches!(yaml::resolve(&outline), Value::Int(_) | Value::Float(_));
                // An empty hole at either end leaves a space to trim, or a colon that makes a key.
                let ends: &[char] = if sink.is_none_or(|sink| sink.is_item) { &[' ', ':'] } else { &[' '] };
                let is_exposed = match args[..] {
                    [first, next, ..]
                        if self.may_be_empty(first)
                            && self.ir.as_str(next).is_some_and(|text| text.starts_with(' ')) =>
                    {
                        true
                    }
                    [.., before, last] => {
                        self.may_be_empty(last)
                            && self.ir.as_str(before).is_some_and(|text| text.ends_with(ends))
                    }
                    _ => false,
                };
                self.constrain_text(value, Rule::Inline);
                // Without a fixed letter or mark, the holes decide whether this is a number. The first could also be
                // empty, or start with YAML's own syntax.
                let is_led = self.ir.as_str(args[0]).is_some();
                let is_text = is_string || outline.contains(|c: char| !"0123456789+-._eE".contains(c));
                if !is_led {
                    self.constrain_text(args[0], Rule::Leading);
                }
                let holes = || {
                    args.iter().copied().filter(|&piece| self.ir.as_str(piece).is_none()).collect::<Vec<Id>>()
                };
                !is_exposed
                    && (is_plain(&outline) && is_text
                        || (is_number || is_plain(&outline))
                            && holes().into_iter().any(|piece| inner(self, piece)))
            }
            Head::Call(name) => match name {
                Function::Sha256sum | Function::Sha1sum => true,
                Function::B64enc => *self.ir.head(args[0]) == Head::Sure || is_filled || self.is_pem(args[0]),
                Function::Trunc => {
                    self.constrain_text(args[1], Rule::Cut);
                    inner(self, args[1])
                }
                Function::TrimSuffix
                | Function::TrimPrefix
                | Function::TrimAll
                | Function::Trim
                | Function::Lower
                | Function::Upper
                | Function::Replace => inner(self, args[args.len() - 1]),
                Function::RegexReplaceAll => inner(self, args[1]),
                _ => false,
            },
            Head::Key => self.ir.kinds(value) == Kinds::STRING && is_name,
            Head::Element => {
                let has_sample = self.source(value).is_some_and(|shape| shapes[shape].has_plain_sample);
                is_name && has_sample && self.require_plain(value, is_filled)
            }
            Head::Get => match (self.key(value).map(|shape| &shapes[shape]), self.ir.head(args[0])) {
                (Some(shape), _) => {
                    let is_blank = shape.default.as_str() == Some("") && !is_filled;
                    let is_other_kind = Kinds::of(&shape.default).may_be(Kinds::NUMBER | Kinds::BOOL);
                    let is_scalar = is_string || !self.ir.kinds(value).may_be(Kinds::COLLECTION);
                    !is_blank
                        && !shape.has_odd_sample
                        && is_scalar
                        && (is_string || shape.has_plain_sample || is_other_kind)
                        && self.require_plain(value, is_filled)
                }
                (None, Head::Input(Input::Release)) => true,
                (None, Head::Input(Input::Meta)) => self.ir.meta_text(args[1]).is_some_and(is_plain),
                _ => is_name && self.require_plain(value, is_filled),
            },
            _ => !self.ir.kinds(value).may_be(Kinds::STRING | Kinds::COLLECTION),
        }
    }
}
