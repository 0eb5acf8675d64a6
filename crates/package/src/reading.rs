//! What a converted package says about how its chart read each value.
//!
//! The field `_reading` mirrors the values. A key's rules are words in a string, which for a map stands
//! under `"."`. The key `"*"` stands for every item of a list or a map.

use cuechart_cue::Value;
use cuechart_data::{Code, Diagnostic, Map, Node, Path, Step, Str, yaml};

use cuechart_helm::{NO_VALUE, Nulls, coalesce_tables};

use crate::data::any_below;
use crate::ending;
use crate::globals::default_at;

/// The field that holds the rules.
pub const READING: &str = "_reading";
/// The key of a map's own rules.
pub const OWN_RULES: &str = ".";
/// The key that stands for any item.
pub const ANY_ITEM: &str = "*";

/// One fact about the use of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// The chart had no default, so template text finds no such key.
    Unset,
    /// Every empty value means the same.
    Switch,
    /// Every empty value means the default.
    Default,
    /// Only its truth counts.
    Truth,
    /// [`Rule::Switch`] and [`Rule::Truth`] in one word.
    Flag,
    /// It is only printed, so a number or a boolean is as good as its text.
    Text,
    /// Its truth counts too, so `"false"` and `"0"` are not as good as `false` and `0`.
    Tested,
    /// An empty text means the same as none.
    Blank,
    /// It is printed without quotes, so YAML must read it as itself.
    Plain,
    /// The same, also when it is empty.
    Filled,
    /// It is printed as a part of a text without quotes.
    Inline,
    /// It is cut short in such a text, where YAML would drop a space that the cut leaves at the end.
    Cut,
    /// It is printed at the start of such a text.
    Leading,
    /// It is printed as a value for `fromYaml`, which takes broken YAML for a map with an error.
    Bare,
    /// It is a map that is printed inside such a text, where Go writes an empty text as `key:` and a space.
    Gapless,
    /// It is printed between double quotes.
    DoubleQuoted,
    /// It is printed between single quotes.
    SingleQuoted,
    /// It is printed in a block scalar without being indented.
    Line,
    /// It is the format of a `printf`, which would read a `%` as a verb.
    Format,
    /// It may come last in data that is read back from `toYaml`, which drops a line break at the very end.
    Last,
    /// It may come last in data that `toYaml` prints before a `---`, where Helm drops white space.
    Final,
    /// It may come last in a block scalar there.
    Margin,
    /// It is printed among the items of a list.
    List,
    /// It is printed among the keys of a map.
    Map,
    /// It is printed as lines of YAML, which may be items or keys.
    Block,
    /// If it is a text, that is printed as it is, and so stands for the YAML in it.
    Yaml,
    /// The package takes this map never to be empty, so its defaults cannot all be deleted one by one.
    Full,
    /// A subchart's default here is no map, so Helm would not pass a map down, or would add hidden defaults to it.
    NoMap,
    /// It is a global that is null in the top chart and a map in a subchart, so Helm passes down only what is no map.
    Closed,
    /// It is a subchart's copy of a map deep in the globals, which Helm shares with the other charts.
    Shared,
    /// It starts a block scalar, whose indentation it would set.
    Flush,
    /// The chart writes it, which template text in the values would not see.
    Written,
    /// It lies deep in the globals, where Helm gets a deleted default back from a subchart that is always on.
    Lasting,
    /// The same, from a subchart that may be off. Or it is [`Rule::Kept`], and the chart asks for the key. Or the
    /// chart removes the key before a kept template runs.
    Fixed,
    /// Only a subchart's parent gave its default, so Helm keeps a null here as a key.
    Kept,
    /// It takes any key only because the chart prints all of its values, so one that is nearly a known key is a slip.
    Spelt,
}

impl Rule {
    const LIMITS: [Rule; 12] = [
        Rule::Cut,
        Rule::Bare,
        Rule::Flush,
        Rule::Leading,
        Rule::Plain,
        Rule::Filled,
        Rule::Inline,
        Rule::DoubleQuoted,
        Rule::SingleQuoted,
        Rule::Line,
        Rule::Format,
        Rule::Margin,
    ];

    /// What packages call it.
    pub fn word(self) -> &'static str {
        match self {
            Rule::Unset => "unset",
            Rule::Switch => "switch",
            Rule::Default => "default",
            Rule::Truth => "truth",
            Rule::Flag => "flag",
            Rule::Text => "text",
            Rule::Tested => "tested",
            Rule::Blank => "blank",
            Rule::Plain => "plain",
            Rule::Filled => "filled",
            Rule::Inline => "inline",
            Rule::Cut => "cut",
            Rule::Leading => "leading",
            Rule::Bare => "bare",
            Rule::Gapless => "gapless",
            Rule::DoubleQuoted => "doubleQuoted",
            Rule::SingleQuoted => "singleQuoted",
            Rule::Line => "line",
            Rule::Format => "format",
            Rule::Last => "last",
            Rule::Final => "final",
            Rule::Margin => "margin",
            Rule::List => "list",
            Rule::Map => "map",
            Rule::Block => "block",
            Rule::Yaml => "yaml",
            Rule::Full => "full",
            Rule::NoMap => "noMap",
            Rule::Closed => "closed",
            Rule::Shared => "shared",
            Rule::Flush => "flush",
            Rule::Written => "written",
            Rule::Lasting => "lasting",
            Rule::Fixed => "fixed",
            Rule::Kept => "kept",
            Rule::Spelt => "spelt",
        }
    }

    /// Whether a key's `words` have it, or one that includes it.
    pub fn is_among(self, words: &str) -> bool {
        let wider: &[Rule] = match self {
            Rule::Switch | Rule::Truth => &[Rule::Flag],
            Rule::Tested => &[Rule::Switch, Rule::Default],
            _ => &[],
        };
        words.split(' ').any(|word| word == self.word()) || wider.iter().any(|rule| rule.is_among(words))
    }

    /// Whether YAML would read `text` as something else, where this rule says that it is printed.
    pub fn is_broken_by(self, text: &str) -> bool {
        match self {
            Rule::Plain => !text.is_empty() && !is_plain(text),
            Rule::Filled => text.is_empty(),
            Rule::Cut => text.contains(' '),
            Rule::Flush => text.trim_start_matches('\n').starts_with(' '),
            Rule::Leading => {
                !text.is_empty()
                    && !text.starts_with("{{")
                    && !is_plain(&format!("{}x", text.chars().take(2).collect::<String>()))
            }
            Rule::Bare => yaml::parse_text(&format!("value: {text}")).is_err(),
            Rule::Inline => {
                text.contains(['\n', '\r'])
                    || [" #", ": "].iter().any(|mark| text.contains(mark))
                    || text.ends_with([':', ' '])
            }
            Rule::DoubleQuoted => text.contains(['"', '\\', '\n', '\r']),
            Rule::SingleQuoted => text.contains(['\'', '\n', '\r']),
            Rule::Line => text.contains("\n "),
            Rule::Format => text.contains('%'),
            Rule::Margin => !text.trim().is_empty() && text.trim_end() != text.trim_end_matches('\n'),
            _ => false,
        }
    }
}

/// Whether YAML finds syntax in a text that Go prints straight after a key's colon.
fn has_gap(value: &cuechart_data::Value) -> bool {
    value.as_str().is_some_and(|text| Rule::Inline.is_broken_by(&format!("key:{text}")))
}

/// Whether YAML reads the text as itself when it has no quotes.
pub fn is_plain(text: &str) -> bool {
    yaml::parse_text(text).is_ok_and(|node| node.as_str() == Some(text))
}

/// A package's rules. They are looked at only when a value is out of the ordinary.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a>(pub Value<'a>);

impl<'a> Reading<'a> {
    fn rules(self, path: &Path) -> Vec<String> {
        let mut places: Vec<Value<'a>> = self.0.get(READING).into_iter().collect();
        for step in &path.0 {
            let own = if let Step::Key(key) = step { Some(key.as_str()) } else { None };
            let below = |place: &Value<'a>| [own.and_then(|key| place.get(key)), place.get(ANY_ITEM)];
            places = places.iter().flat_map(below).flatten().collect();
        }
        let text = |place: Value<'a>| {
            Some(place.get(OWN_RULES).unwrap_or(place).export().ok()?.as_str()?.to_owned())
        };
        places.into_iter().filter_map(text).collect()
    }

    /// Whether the package has rules at all.
    pub fn exists(self) -> bool {
        self.0.get(READING).is_some()
    }

    pub fn has(self, path: &Path, rule: Rule) -> bool {
        self.rules(path).iter().any(|words| rule.is_among(words))
    }

    /// Refuses each text in `node` that the chart would not have printed as the package does.
    pub fn check(self, node: &Node, path: &mut Path, errors: &mut Vec<Diagnostic>) {
        if let Some(text) = node.as_str() {
            let is_word = text.starts_with(char::is_alphabetic)
                && text.len() > 5
                && text.chars().all(char::is_alphanumeric);
            let is_broken = |rule: &Rule| !is_word && rule.is_broken_by(text) && self.has(path, *rule);
            errors.extend(Rule::LIMITS.iter().copied().find(is_broken).map(|rule| refusal(rule, node, path)));
        }
        let mut texts = node.as_map().into_iter().flat_map(Map::keys).map(Str::as_str).chain(node.as_str());
        if texts.any(|text| text.contains(NO_VALUE)) {
            let message = format!("Helm would take `{NO_VALUE}` out of this text; remove it");
            errors.push(Diagnostic::error(Code::YamlSyntaxInValue, message).at(node.span).with_path(&*path));
        }
        let rules = if node.is_null() { Vec::new() } else { self.rules(path) };
        // An empty value prints nothing, but Helm still passes it down as a global.
        let applies =
            |rule: Rule| matches!(rule, Rule::NoMap | Rule::Closed) || !crate::values::is_empty(node);
        let has = |rule: Rule| rules.iter().any(|words| rule.is_among(words)) && applies(rule);
        let data = match node.as_str().filter(|_| has(Rule::Yaml)) {
            Some(text) if text.contains("{{") => Node::default(),
            Some(text) => yaml::parse_text(text).unwrap_or_default(),
            None => node.clone(),
        };
        let misfits = [
            (Rule::List, !data.is_null() && data.as_list().is_none()),
            (Rule::Block, !data.is_null() && data.as_list().is_none() && data.as_map().is_none()),
            (Rule::NoMap, node.as_map().is_some()),
            (Rule::Closed, true),
            (Rule::Last, has(Rule::Last) && self.loses_last_break(node, path)),
            (Rule::Final, has(Rule::Final) && self.loses_margin(node, path)),
            (Rule::Gapless, has(Rule::Gapless) && any_below(node, &has_gap)),
            (Rule::Shared, node.as_map().is_some()),
            (Rule::Map, !data.is_null() && data.as_map().is_none()),
            (Rule::Plain, node.as_list().is_some() || node.as_map().is_some()),
        ];
        errors.extend(
            misfits
                .into_iter()
                .find(|&(rule, is_misfit)| is_misfit && has(rule))
                .map(|(rule, _)| refusal(rule, node, path)),
        );
        // Go prints a list or a map with the texts in it.
        for rule in [Rule::Inline, Rule::DoubleQuoted, Rule::SingleQuoted, Rule::Format]
            .into_iter()
            .filter(|&rule| has(rule))
        {
            let is_broken =
                |inner: &cuechart_data::Value| inner.as_str().is_some_and(|text| rule.is_broken_by(text));
            errors.extend(
                (node.as_str().is_none() && any_below(node, &is_broken)).then(|| refusal(rule, node, path)),
            );
        }
        let items =
            node.as_list().unwrap_or_default().iter().enumerate().map(|(at, item)| (Step::Index(at), item));
        let fields = node
            .as_map()
            .into_iter()
            .flat_map(|map| map.iter())
            .map(|(key, field)| (Step::Key(key.clone()), field));
        for (step, inner) in items.chain(fields) {
            path.0.push(step);
            self.check(inner, path, errors);
            path.0.pop();
        }
    }

    fn loses_last_break(self, given: &Node, path: &Path) -> bool {
        ending::has_open_line(given) && ending::shortened(&self.with_defaults(given, path)).is_some()
    }

    fn loses_margin(self, given: &Node, path: &Path) -> bool {
        ending::has_margin(given) && ending::is_trimmed(&self.with_defaults(given, path))
    }

    /// A list of the value at `path`, with the defaults that may follow what is `given`.
    fn with_defaults(self, given: &Node, path: &Path) -> Node {
        let keys: Option<Vec<&str>> = path
            .0
            .iter()
            .map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
            .collect();
        let (mut whole, defaults) = (given.clone(), keys.map(|keys| default_at(self.0, &[], &keys)));
        if let Some((map, defaults)) = whole.as_map_mut().zip(defaults.as_ref().and_then(|all| all.as_map()))
        {
            coalesce_tables(map, defaults, Nulls::Keep);
        }
        vec![whole].into()
    }

    /// The paths that have `rule`.
    pub fn paths(self, rule: Rule) -> Vec<Path> {
        fn collect(node: &Node, path: Path, word: &str, found: &mut Vec<Path>) {
            if node.as_str().is_some_and(|words| words.split(' ').any(|own| own == word)) {
                return found.push(path);
            }
            for (key, inner) in node.as_map().into_iter().flat_map(|map| map.iter()) {
                let path = if key == OWN_RULES { path.clone() } else { path.join(Step::Key(key.clone())) };
                collect(inner, path, word, found);
            }
        }
        let (all, mut found) = (self.0.get(READING).and_then(|rules| rules.export().ok()), Vec::new());
        collect(&all.unwrap_or_default(), Path::default(), rule.word(), &mut found);
        found
    }
}

fn refusal(rule: Rule, node: &Node, path: &Path) -> Diagnostic {
    let place = match rule {
        Rule::DoubleQuoted | Rule::SingleQuoted => "between quotes without escaping it",
        Rule::Line => "in a block without indenting it",
        Rule::Flush => "at the start of a block",
        Rule::Format => "as the format of a printf",
        Rule::List => "among the items of a list",
        Rule::Map => "among the keys of a map",
        Rule::Block => "as the lines of a list or a map",
        _ => "without quotes",
    };
    let message = match rule {
        Rule::Shared => {
            "Helm would give this to the other charts too; set it under the top `global`".to_owned()
        }
        Rule::NoMap => {
            "a subchart's default here is no map, so in Helm it would not get this map as it is".to_owned()
        }
        Rule::Last => {
            "the chart would drop the line break at the end of the last text here; start that with `|-`"
                .to_owned()
        }
        Rule::Final | Rule::Margin => {
            "Helm would drop the white space at the end of the last text here; remove it".to_owned()
        }
        Rule::Closed => "a subchart has a map here, which Helm would replace with this".to_owned(),
        _ => format!("the chart printed this {place}, so Helm would read it as something else"),
    };
    let help = format!("to take it all the same, remove `{}` from this key in reading.cue", rule.word());
    Diagnostic::error(Code::YamlSyntaxInValue, message).at(node.span).with_path(path).with_help(help)
}
