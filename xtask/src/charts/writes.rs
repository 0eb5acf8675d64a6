//! Random charts that do little but write into dicts, hold them under several names, and print them.

use std::collections::BTreeMap;

use super::templates::head;
use super::{Dice, Style};

/// How deep blocks and pipelines may nest.
const MOST_DEPTH: usize = 2;

const HELPERS: &str = r#"{{- define "put" }}{{ $_ := set .to .key .value }}{{ end }}
{{- define "fill" }}{{ $_ := merge .to .from }}{{ end }}
"#;

/// A value has a height: 0 is a scalar, 1 a map of those, and 2 a map of such maps. No dict can then hold itself.
const KEYS: [[&str; 2]; 2] = [["p", "q"], ["x", "y"]];

/// In the place of a height, it stands for a list of maps of scalars.
const LIST: usize = 3;

pub fn chart(dice: &mut Dice, style: Style) -> BTreeMap<String, String> {
    let defaults = values(dice, false);
    let mut writer = Writer { dice, variables: Vec::new(), names: 0, style };
    let count = 2 + writer.dice.below(5);
    let mut text = head("top") + "  fixed: 1\n";
    (0..count).for_each(|_| text += &writer.statement(0));
    let shown = ["a", "b", "items"].map(|key| format!("$.Values.{key}"));
    for name in writer.variables.clone().into_iter().map(|(name, _)| name).chain(shown) {
        text += &if writer.dice.one_in(2) { writer.print(&name) } else { String::new() };
    }
    BTreeMap::from([
        ("Chart.yaml".into(), "apiVersion: v2\nname: top\nversion: 1.0.0\n".into()),
        ("values.yaml".into(), defaults),
        ("templates/_helpers.tpl".into(), HELPERS.into()),
        ("templates/a.yaml".into(), text),
    ])
}

pub fn values(dice: &mut Dice, is_user: bool) -> String {
    let items: Vec<String> = (0..dice.below(3)).map(|_| value(dice, 1, is_user)).collect();
    let (a, b, is_on) = (value(dice, 2, is_user), value(dice, 2, is_user), dice.one_in(2));
    format!("a: {a}\nb: {b}\nitems: [{}]\nflag: {is_on}\n", items.join(", "))
}

fn value(dice: &mut Dice, height: usize, is_user: bool) -> String {
    if height == 0 || is_user && height == 1 && dice.one_in(10) {
        return dice.pick(&["''", "one", "two", "three"]).into();
    }
    let mut fields = Vec::new();
    for key in KEYS[height - 1] {
        if !dice.one_in(if height == 2 && !is_user { 6 } else { 3 }) {
            fields.push(format!("\"{key}\": {}", value(dice, height - 1, is_user)));
        }
    }
    format!("{{{}}}", fields.join(", "))
}

struct Writer<'a> {
    dice: &'a mut Dice,
    /// Each with its height.
    variables: Vec<(String, usize)>,
    /// Makes names that are used once.
    names: usize,
    style: Style,
}

impl Writer<'_> {
    fn fresh(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    fn print(&mut self, value: &str) -> String {
        format!("  {}: {{{{ toJson {value} }}}}\n", self.fresh("k"))
    }

    fn key(&mut self, height: usize) -> &'static str {
        self.dice.pick(&KEYS[height - 1])
    }

    /// A variable, a part of the values, or a field of either.
    fn named(&mut self, height: usize) -> String {
        let own: Vec<String> =
            self.variables.iter().filter(|(_, own)| *own == height).map(|(name, _)| name.clone()).collect();
        match height {
            _ if !own.is_empty() && !self.dice.one_in(3) => own[self.dice.below(own.len())].clone(),
            LIST => "$.Values.items".into(),
            2 => self.dice.pick(&["$.Values.a", "$.Values.b"]).into(),
            _ => format!("{}.{}", self.named(height + 1), self.key(height + 1)),
        }
    }

    fn value(&mut self, height: usize, depth: usize) -> String {
        if height == LIST {
            return self.list(depth);
        }
        if self.style == Style::Lists && height == 1 && self.dice.one_in(6) {
            return format!("({} {} | default (dict))", self.dice.pick(&["first", "last"]), self.named(LIST));
        }
        if depth >= MOST_DEPTH || !self.dice.one_in(3) {
            return self.named(height);
        }
        let inner = depth + 1;
        match (self.dice.below(9), height) {
            (0, _) => format!("({} | default {})", self.named(height), self.value(height, inner)),
            (1, _) => format!("(ternary {} {} $.Values.flag)", self.named(height), self.value(height, inner)),
            (2, 0 | 1) => format!("(index {} {:?})", self.value(height + 1, inner), self.key(height + 1)),
            (_, 0) => self.dice.pick(&["\"new\"", "\"\""]).into(),
            (2 | 3, _) => format!("(dict {:?} {})", self.key(height), self.value(height - 1, inner)),
            (4, _) => format!("(deepCopy {})", self.named(height)),
            (5, _) => format!("(omit {} {:?})", self.named(height), self.key(height)),
            (6, _) => format!("(merge (dict) {} {})", self.named(height), self.named(height)),
            (7, _) => "(dict)".into(),
            _ => format!("({})", self.write(height, inner)),
        }
    }

    fn list(&mut self, depth: usize) -> String {
        let (list, item) = (self.named(LIST), self.value(1, depth + 1));
        match self.dice.below(9) {
            0 => "(list)".into(),
            1 => format!("(list {item} {})", self.named(1)),
            2 | 3 => format!("(append {list} {item})"),
            4 => format!("(concat {list} (list {item}))"),
            5 => format!("({} {list})", self.dice.pick(&["reverse", "compact", "deepCopy"])),
            6 => format!("(pluck {:?} {} {})", self.key(2), self.named(2), self.named(2)),
            7 => format!("({list} | default (list {item}))"),
            _ => list,
        }
    }

    fn list_statement(&mut self, depth: usize) -> String {
        let own = self.named(LIST);
        let action = match self.dice.below(4) {
            0 | 1 if depth < MOST_DEPTH => {
                let name = self.fresh("$e");
                return self.block(format!("range {name} := {own}"), Some((name, 1)), depth);
            }
            2 if own.starts_with("$v") => format!("{own} = append {own} {}", self.value(1, 1)),
            _ => {
                let (list, name) = (self.list(0), self.fresh("$v"));
                self.variables.push((name.clone(), LIST));
                format!("{name} := {list}")
            }
        };
        format!("  {{{{- {action} }}}}\n")
    }

    /// Gives a variable a new dict under a condition, or makes such a variable.
    fn switch(&mut self, depth: usize) -> String {
        let own: Vec<_> = self.variables.iter().filter(|(name, _)| name.starts_with("$s")).cloned().collect();
        if own.is_empty() || self.dice.one_in(5) {
            let (name, height) = (self.fresh("$s"), 1 + self.dice.below(2));
            let dict = self.new_dict(height);
            self.variables.push((name.clone(), height));
            return format!("  {{{{- {name} := {dict} }}}}\n");
        }
        let ((name, height), scope) = (own[self.dice.below(own.len())].clone(), self.variables.len());
        let test = if self.dice.one_in(2) { "$.Values.flag".into() } else { self.named(0) };
        let mut lines = format!("  {{{{- if {test} }}}}\n");
        (0..self.dice.below(2)).for_each(|_| lines += &self.statement(depth + 1));
        lines += &format!("  {{{{- {name} = {} }}}}\n", self.new_dict(height));
        (0..self.dice.below(2)).for_each(|_| lines += &self.statement(depth + 1));
        self.variables.truncate(scope);
        lines + "  {{- end }}\n"
    }

    /// A dict that has no other name yet, though those inside it may.
    fn new_dict(&mut self, height: usize) -> String {
        let value = self.value(height, 1);
        match self.dice.below(4) {
            0 => format!("omit {value} {:?}", self.key(height)),
            1 => format!("toJson {value} | fromJson"),
            _ => format!("deepCopy ({value} | default (dict))"),
        }
    }

    /// A call that changes a dict and gives it back.
    fn write(&mut self, height: usize, depth: usize) -> String {
        let dict = self.value(height, depth + 1);
        match self.dice.below(7) {
            0..=2 => format!("set {dict} {:?} {}", self.key(height), self.value(height - 1, depth)),
            3 => format!("unset {dict} {:?}", self.key(height)),
            4 | 5 => format!("merge {dict} {}", self.value(height, depth)),
            _ => format!("mergeOverwrite {dict} {}", self.value(height, depth)),
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        if self.style == Style::Lists && self.dice.one_in(3) {
            return self.list_statement(depth);
        }
        if self.style == Style::Switches && depth < MOST_DEPTH && self.dice.one_in(2) {
            return self.switch(depth);
        }
        let (height, dict) = (self.dice.below(3), 1 + self.dice.below(2));
        let action = match self.dice.below(if depth < MOST_DEPTH { 15 } else { 12 }) {
            0..=3 => {
                let (value, name) = (self.value(height, 0), self.fresh("$v"));
                self.variables.push((name.clone(), height));
                format!("{name} := {value}")
            }
            4 if !self.variables.is_empty() => {
                let (name, height) = self.variables[self.dice.below(self.variables.len())].clone();
                format!("{name} = {}", self.value(height, 0))
            }
            4..=8 => format!("$_ := {}", self.write(dict, 0)),
            9 if self.dice.one_in(2) => {
                let (to, key, value) = (self.named(dict), self.key(dict), self.value(dict - 1, 1));
                format!("include \"put\" (dict \"to\" {to} \"key\" {key:?} \"value\" {value})")
            }
            9 => format!("include \"fill\" (dict \"to\" {} \"from\" {})", self.named(dict), self.named(dict)),
            10 | 11 => {
                let value = format!("(list {} {})", self.named(height), self.value(dict, 0));
                return self.print(&value);
            }
            12 => {
                let test = if self.dice.one_in(2) { "$.Values.flag".into() } else { self.named(height) };
                return self.block(format!("if {test}"), None, depth);
            }
            choice => {
                let (name, over) = (self.fresh("$e"), self.named(dict));
                let (over, height) =
                    if choice == 13 { ("$.Values.items".into(), 1) } else { (over, dict - 1) };
                return self.block(format!("range {name} := {over}"), Some((name, height)), depth);
            }
        };
        format!("  {{{{- {action} }}}}\n")
    }

    fn block(&mut self, start: String, variable: Option<(String, usize)>, depth: usize) -> String {
        let scope = self.variables.len();
        self.variables.extend(variable);
        let body: String = (0..=self.dice.below(2)).map(|_| self.statement(depth + 1)).collect();
        self.variables.truncate(scope);
        format!("  {{{{- {start} }}}}\n{body}  {{{{- end }}}}\n")
    }
}
