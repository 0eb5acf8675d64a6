//! What a converted package takes besides its types, and what it refuses within them: its `_reading`.

use std::rc::Rc;

use cuechart_data::{Kinds, Map, Node, Str, json};
use cuechart_package::{ANY_ITEM, OWN_RULES, Rule};

use super::Declared;

/// The rules that refuse values. The runtime's `limit` knows each by its word.
const LIMITS: [Rule; 22] = [
    Rule::Margin,
    Rule::Final,
    Rule::Last,
    Rule::Cut,
    Rule::Gapless,
    Rule::Bare,
    Rule::Leading,
    Rule::Flush,
    Rule::Full,
    Rule::NoMap,
    Rule::Closed,
    Rule::Block,
    Rule::Plain,
    Rule::Filled,
    Rule::Inline,
    Rule::DoubleQuoted,
    Rule::SingleQuoted,
    Rule::Line,
    Rule::Format,
    Rule::List,
    Rule::Map,
    Rule::Yaml,
];

/// The kinds that a conversion can start from, with what the runtime's `convert` calls them.
const KINDS: [(Kinds, &str); 5] = [
    (Kinds::BOOL, "bool"),
    (Kinds::NUMBER, "number"),
    (Kinds::STRING, "string"),
    (Kinds::LIST, "slice"),
    (Kinds::MAP, "map"),
];

/// One way in which a value stands for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// `"true"` or `"false"` for the boolean.
    Flag(bool),
    /// `"8080"` for the number, unless that is zero.
    Digits,
    Zero,
    /// An empty text is null.
    Blank,
    /// Any empty value, and none, is the default.
    Default,
    /// The empty value of these kinds deletes the default.
    Off(Kinds),
    /// Any other value of these kinds is its truth.
    On(Kinds),
    /// A value of these kinds that is not empty is its text.
    Text(Kinds),
}

impl Conversion {
    /// The kinds of its results, other than the default, which meets its type.
    pub fn gives(self) -> Kinds {
        match self {
            Conversion::Flag(_) | Conversion::On(_) => Kinds::BOOL,
            Conversion::Digits | Conversion::Zero => Kinds::INT,
            Conversion::Text(_) => Kinds::STRING,
            Conversion::Blank | Conversion::Default => Kinds::NONE,
            Conversion::Off(_) => Kinds::ANY,
        }
    }

    /// What the runtime's `convert` calls it.
    fn word(self) -> &'static str {
        match self {
            Conversion::Flag(true) => "=true",
            Conversion::Flag(false) => "=false",
            Conversion::Zero => "=0",
            Conversion::Digits => "digits",
            Conversion::Blank => "blank",
            Conversion::Default => "default",
            Conversion::Off(_) => "switch",
            Conversion::On(_) => "truth",
            Conversion::Text(_) => "text",
        }
    }

    fn takes_nothing(self) -> bool {
        matches!(self, Conversion::Off(kinds) | Conversion::On(kinds) | Conversion::Text(kinds) if kinds.is_none())
    }
}

/// The words for a value's conversions. The first has the kinds that need none, as in `:bool:number`.
fn conversion_words(declared: &Declared) -> Vec<String> {
    let admitted = KINDS.iter().filter(|(kinds, _)| declared.kinds.may_be(*kinds));
    let first =
        (!declared.conversions.is_empty()).then(|| admitted.map(|(_, name)| format!(":{name}")).collect());
    let mut words: Vec<String> =
        first.into_iter().chain(declared.conversions.iter().map(|one| one.word().to_owned())).collect();
    words.dedup();
    words
}

/// The rules for one value and for those inside it. Several places may have some, through `*`.
#[derive(Clone, Default)]
pub struct Rules<'a> {
    places: Vec<&'a Node>,
    /// Whether the package has any. One that has none takes numbers in quotes more freely.
    exist: bool,
}

impl<'a> Rules<'a> {
    pub fn new(reading: Option<&'a Node>) -> Rules<'a> {
        Rules { places: reading.into_iter().collect(), exist: reading.is_some() }
    }

    pub fn at(&self, path: &[Str]) -> Rules<'a> {
        path.iter().fold(self.clone(), |rules, key| rules.below(&[key, ANY_ITEM]))
    }

    fn below(&self, keys: &[&str]) -> Rules<'a> {
        let places = self.places.iter().flat_map(|&place| keys.iter().filter_map(|key| place.get(key)));
        Rules { places: places.collect(), exist: self.exist }
    }

    fn has(&self, rule: Rule) -> bool {
        let mut texts = self.places.iter().filter_map(|place| place.get(OWN_RULES).unwrap_or(place).as_str());
        texts.any(|words| rule.is_among(words))
    }

    /// The paths below it that have a rule, each as a list of keys.
    pub fn paths(&self, rule: Rule) -> Vec<Vec<Node>> {
        let mut paths = if self.has(rule) { vec![Vec::new()] } else { Vec::new() };
        for key in self
            .places
            .iter()
            .filter_map(|place| place.as_map())
            .flat_map(Map::keys)
            .filter(|&key| key != OWN_RULES)
        {
            let below = self.below(&[key]).paths(rule).into_iter();
            paths.extend(below.map(|path| [vec![key.clone().into()], path].concat()));
        }
        paths
    }

    /// Notes on each field what stands for its values, and whether the chart had its default.
    pub fn annotate(&self, map: &mut Declared, reads_quoted_numbers: bool) {
        for (key, field) in &mut map.fields {
            let (rules, field) = (self.below(&[key, ANY_ITEM]), Rc::make_mut(field));
            field.conversions = rules.conversions(field, reads_quoted_numbers);
            field.is_undeletable = (rules.has(Rule::Fixed) || rules.has(Rule::Kept))
                && field.default.as_ref().is_some_and(|it| !it.is_null());
            // The runtime's `fill` puts this default back.
            field.is_withheld |= rules.has(Rule::Unset)
                && !field.kinds.may_be(Kinds::NULL)
                && field.default.as_ref().is_some_and(|default| default.as_str() == Some(""));
            rules.annotate(field, reads_quoted_numbers);
        }
    }

    fn conversions(&self, field: &Declared, reads_quoted_numbers: bool) -> Vec<Conversion> {
        let (admits, has) = (|kinds: Kinds| field.kinds.may_be(kinds), |rule: Rule| self.has(rule));
        let default = field.default.as_ref().map_or(Kinds::NONE, |default| Kinds::of(default));
        let others = KINDS
            .iter()
            .filter(|(kinds, _)| !admits(*kinds))
            .fold(Kinds::NONE, |all, (kinds, _)| all | *kinds);
        let is_flag = admits(Kinds::BOOL) && !admits(Kinds::STRING) && has(Rule::Text);
        let is_number = reads_quoted_numbers
            && admits(Kinds::INT)
            && field.kinds != Kinds::ANY
            && (!admits(Kinds::STRING) || default == Kinds::INT)
            && (!self.exist || has(Rule::Text));
        // A chart may compute with such a value, and then `true` is not `"true"`.
        let spelt = if default == Kinds::INT { Kinds::SCALAR - Kinds::BOOL } else { Kinds::SCALAR };
        let all = [
            (Conversion::Flag(true), is_flag),
            (Conversion::Flag(false), is_flag && !has(Rule::Tested)),
            (Conversion::Digits, is_number),
            (Conversion::Zero, is_number && !has(Rule::Tested)),
            (Conversion::Blank, admits(Kinds::STRING) && admits(Kinds::NULL) && has(Rule::Blank)),
            (Conversion::Default, has(Rule::Default)),
            (Conversion::Off(others), has(Rule::Switch)),
            (Conversion::Off(Kinds::MAP), has(Rule::Switch) && has(Rule::Full)),
            (Conversion::On(others), admits(Kinds::BOOL) && has(Rule::Truth)),
            (Conversion::Text(others & spelt), admits(Kinds::STRING) && has(Rule::Text)),
        ];
        let applies = |(conversion, holds): &(Conversion, bool)| *holds && !conversion.takes_nothing();
        all.into_iter().filter(applies).map(|(conversion, _)| conversion).collect()
    }

    /// What the runtime's `read` needs for a value; `None` if that is nothing. It is the value's words, or a
    /// map: `.` has the words, `/KEY` is a field, `*` is any item, and `=` is a default that no limit is held against.
    pub fn for_runtime(&self, declared: Option<&Declared>) -> Option<Node> {
        let own = LIMITS.into_iter().filter(|&rule| self.has(rule)).map(|rule| rule.word().to_owned());

        let words = declared.into_iter().flat_map(conversion_words).chain(own).collect::<Vec<_>>().join(" ");
        let ruled = self.places.iter().filter_map(|place| place.as_map()).flat_map(Map::keys);
        let mut all = Map::new();
        for key in declared.iter().flat_map(|declared| declared.fields.keys()).chain(ruled) {
            let marked = if key == ANY_ITEM { key.clone() } else { format!("/{key}").into() };
            if key != OWN_RULES && !all.contains_key(&marked) {
                let field = declared.and_then(|declared| declared.fields.get(key)).map(|field| &**field);
                self.below(&[key])
                    .for_runtime(field)
                    .into_iter()
                    .for_each(|inner| _ = all.insert(marked.clone(), inner));
            }
        }
        let default = declared.and_then(Declared::defaults);
        if let Some(default) = default.filter(|default| self.refuse(default)) {
            all.insert("=", Node::from(json::to_go_string(&default).as_str()));
        }
        match (words.is_empty(), all.is_empty()) {
            (true, true) => return None,
            (false, true) => return Some(words.as_str().into()),
            (false, false) => _ = all.insert(OWN_RULES, Node::from(words.as_str())),
            (true, false) => {}
        }
        Some(all.into())
    }

    /// Whether a limit may refuse a value or something inside it.
    pub fn refuse(&self, value: &Node) -> bool {
        let items = value.as_list().unwrap_or_default().iter().map(|item| (self.below(&[ANY_ITEM]), item));
        let fields = value.as_map().into_iter().flat_map(Map::iter);
        let mut inner = items.chain(fields.map(|(key, field)| (self.below(&[key, ANY_ITEM]), field)));
        let breaks = |rule: Rule| match rule {
            Rule::Full => value.as_map().is_some_and(Map::is_empty),
            Rule::NoMap => value.as_map().is_some(),
            Rule::Closed => true,
            Rule::Last => value
                .scalars()
                .iter()
                .any(|(_, inner)| inner.as_str().is_some_and(|text| text.ends_with('\n'))),
            Rule::Final => cuechart_package::has_margin(value),
            Rule::Block => value.as_list().is_none() && value.as_map().is_none(),
            Rule::List => value.as_list().is_none(),
            Rule::Map => value.as_map().is_none(),
            _ => value
                .as_str()
                .map_or(rule == Rule::Plain && value.as_list().is_some(), |text| rule.is_broken_by(text)),
        };
        !value.is_null() && LIMITS.into_iter().any(|rule| self.has(rule) && breaks(rule))
            || !self.places.is_empty() && inner.any(|(rules, part)| rules.refuse(part))
    }
}
