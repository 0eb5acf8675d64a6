//! The keys that every random chart draws on, and random values for them.

use super::Dice;

/// What a key is meant to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Text,
    Flag,
    Number,
    /// A map of texts, or now and then of maps.
    Map,
    /// A list of texts.
    Words,
    /// A list of records, each with `name`, `on`, `port` and `labels`.
    Items,
    /// A map of such records.
    Named,
}

pub const KEYS: [(&str, Sort); 15] = [
    ("name", Sort::Text),
    ("note", Sort::Text),
    ("on", Sort::Flag),
    ("count", Sort::Number),
    ("labels", Sort::Map),
    ("extra", Sort::Map),
    ("words", Sort::Words),
    ("items", Sort::Items),
    ("ports", Sort::Named),
    ("app.name", Sort::Text),
    ("app.enabled", Sort::Flag),
    ("app.port", Sort::Number),
    ("app.labels", Sort::Map),
    ("global.zone", Sort::Text),
    ("global.labels", Sort::Map),
];

/// Texts that YAML, or `tpl`, reads as something else.
const ODD_TEXTS: [&str; 14] = [
    "'8080'",
    "'true'",
    "'false'",
    "'no'",
    "'1.10'",
    "'a: b'",
    "'x #y'",
    "'two words'",
    "' lead'",
    r#""say \"hi\"""#,
    r#""it's""#,
    r#""one\ntwo""#,
    "'in-{{ .Release.Name }}'",
    "'{{ .Values.count }}-x'",
];

/// A values file. A user's holds fewer keys than the defaults do, and odder ones.
pub fn file(dice: &mut Dice, is_user: bool) -> String {
    let (mut lines, mut parent) = (Vec::new(), "");
    for (path, sort) in KEYS {
        let (own_parent, key) = path.split_once('.').unwrap_or(("", path));
        if own_parent != std::mem::replace(&mut parent, own_parent) {
            lines.push(format!("{parent}:"));
        }
        if if is_user { dice.one_in(3) } else { !dice.one_in(6) } {
            let indent = if parent.is_empty() { "" } else { "  " };
            lines.push(format!("{indent}\"{key}\": {}", value(dice, sort, is_user)));
        }
    }
    // A parent without children would be null, and the templates do not guard against that.
    let has_children = |at: usize| lines.get(at + 1).is_some_and(|next| next.starts_with(' '));
    let line = |(at, line): (usize, &String)| match line.ends_with(':') && !has_children(at) {
        true => format!("{line} {{}}\n"),
        false => format!("{line}\n"),
    };
    lines.iter().enumerate().map(line).collect()
}

fn value(dice: &mut Dice, sort: Sort, is_user: bool) -> String {
    if dice.one_in(9) {
        return "null".into();
    }
    if is_user && dice.one_in(14) {
        return dice.pick(&["''", "false", "{}", "[]", "0", "7", "true", "word"]).into();
    }
    let count = dice.below(3);
    let keys = &["b", "a", "c", "b"][dice.below(3)..][..count];
    match sort {
        Sort::Text if is_user && dice.one_in(3) => dice.pick(&ODD_TEXTS).into(),
        Sort::Text => dice.pick(&["''", "alpha", "beta", "web-1", "a.b/c"]).into(),
        Sort::Flag => dice.pick(&["true", "false"]).into(),
        Sort::Number if is_user && dice.one_in(5) => dice.pick(&["1.5", "'80'", "-1"]).into(),
        Sort::Number => dice.pick(&["0", "1", "3", "8080"]).into(),
        Sort::Map => {
            let inner = if dice.one_in(7) { Sort::Map } else { Sort::Text };
            format!("{{{}}}", each(keys, |key| format!("{key}: {}", value(dice, inner, is_user))))
        }
        Sort::Words => format!("[{}]", each(keys, |_| value(dice, Sort::Text, is_user))),
        Sort::Items => format!("[{}]", each(keys, |_| record(dice, is_user))),
        Sort::Named => format!("{{{}}}", each(keys, |key| format!("{key}: {}", record(dice, is_user)))),
    }
}

/// The fields of a record.
pub const FIELDS: [(&str, Sort); 4] =
    [("name", Sort::Text), ("on", Sort::Flag), ("port", Sort::Number), ("labels", Sort::Map)];

fn record(dice: &mut Dice, is_user: bool) -> String {
    let fields: Vec<(&str, Sort)> = FIELDS.into_iter().filter(|_| !dice.one_in(4)).collect();
    format!("{{{}}}", each(&fields, |(key, sort)| format!("\"{key}\": {}", value(dice, sort, is_user))))
}

fn each<T: Copy>(items: &[T], text: impl FnMut(T) -> String) -> String {
    items.iter().copied().map(text).collect::<Vec<_>>().join(", ")
}
