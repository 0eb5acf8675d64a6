//! Random pipelines. Each is one operand: it has parentheses if it needs them.

use super::templates::Writer;
use super::values::{FIELDS, KEYS, Sort};

impl Writer<'_> {
    /// A value, a variable or a field of one.
    pub fn named(&mut self, sort: Sort) -> String {
        let mut known: Vec<String> =
            self.variables.iter().filter(|(_, own)| *own == sort).map(|(name, _)| name.clone()).collect();
        for record in &self.records {
            known.extend(
                FIELDS.iter().filter(|(_, own)| *own == sort).map(|(key, _)| format!("{record}.{key}")),
            );
        }
        if known.is_empty() || self.dice.one_in(3) {
            let keys = KEYS.iter().filter(|(_, own)| *own == sort);
            known = keys.map(|(path, _)| format!("{}.Values.{path}", self.root)).collect();
        }
        known.swap_remove(self.dice.below(known.len()))
    }

    pub fn any_named(&mut self) -> String {
        let sort = self.dice.pick(&KEYS).1;
        self.named(sort)
    }

    pub fn key(&mut self) -> &'static str {
        self.dice.pick(&["\"a\"", "\"b\"", "\"c\""])
    }

    /// A number below `count`, or else one past them all once pipelines are nested deeply enough.
    fn form(&mut self, depth: usize, count: usize) -> usize {
        if depth > 1 || self.dice.one_in(2) { count } else { self.dice.below(count) }
    }

    pub fn text(&mut self, depth: usize) -> String {
        let inner = depth + 1;
        match self.form(depth, 18) {
            0 => self.dice.pick(&["\"fixed\"", "\"alpha\"", "\"\""]).into(),
            1 | 2 => format!("({} | default {})", self.text(inner), self.text(inner)),
            3 => format!("(printf \"%s-%v\" {} {})", self.text(inner), self.named(Sort::Number)),
            4 => format!("(toString {})", self.any_named()),
            5 => {
                format!("(ternary {} {} (not {}))", self.text(inner), self.text(inner), self.condition(inner))
            }
            6 => format!("(coalesce {} {})", self.text(inner), self.text(inner)),
            7 => format!("(join \",\" {})", self.words(inner)),
            8 => format!("(get {} {})", self.map(inner), self.key()),
            9 => format!("(dig {} \"none\" {})", self.key(), self.map(inner)),
            10 => format!("(tpl ({} | default \"\") {})", self.text(inner), self.root),
            11 => {
                let function = self.dice.pick(&["upper", "trim", "trunc 3", "b64enc", "trimSuffix \"-1\""]);
                format!("({} | default \"x\" | {function})", self.text(inner))
            }
            12 => format!(
                "{}.{}",
                self.root,
                self.dice.pick(&["Release.Name", "Chart.Name", "Release.Namespace"])
            ),
            13 => self.include(Sort::Text),
            14 => format!("(or {} {})", self.text(inner), self.text(inner)),
            15 => format!("(len {} | toString)", self.map(inner)),
            16 => format!("(add {} 1 | toString)", self.named(Sort::Number)),
            17 => format!("(toJson {})", self.map(inner)),
            _ => self.named(Sort::Text),
        }
    }

    pub fn condition(&mut self, depth: usize) -> String {
        let inner = depth + 1;
        match self.form(depth, 11) {
            0 => format!("(and {} {})", self.condition(inner), self.condition(inner)),
            1 => format!("(or {} {})", self.condition(inner), self.condition(inner)),
            2 => format!("(not {})", self.condition(inner)),
            3 => format!(
                "(eq (toString {}) {})",
                self.any_named(),
                self.dice.pick(&["\"true\"", "\"alpha\"", "\"\"", "\"3\""])
            ),
            4 => format!("(hasKey {} {})", self.map(inner), self.key()),
            5 => format!(
                "(hasKey {}.Values.app {})",
                self.root,
                self.dice.pick(&["\"name\"", "\"port\"", "\"labels\""])
            ),
            6 => format!(
                "(kindIs {} {})",
                self.dice.pick(&["\"string\"", "\"invalid\"", "\"map\"", "\"bool\""]),
                self.any_named()
            ),
            7 => format!("(gt (int {}) 1)", self.named(Sort::Number)),
            8 => format!("(has \"alpha\" {})", self.words(inner)),
            9 => self.map(inner),
            10 => self.text(inner),
            _ if self.dice.one_in(2) => self.named(Sort::Flag),
            _ => self.any_named(),
        }
    }

    /// A map that is never null, so that any function takes it.
    pub fn map(&mut self, depth: usize) -> String {
        let inner = depth + 1;
        match self.form(depth, 8) {
            0 => format!("(dict {} {})", self.key(), self.text(inner)),
            1 => format!(
                "({} {} {})",
                self.dice.pick(&["merge", "mergeOverwrite"]),
                self.map(inner),
                self.map(inner)
            ),
            2 => format!(
                "({} (dict) {} {})",
                self.dice.pick(&["merge", "mergeOverwrite"]),
                self.map(inner),
                self.map(inner)
            ),
            3 => format!("({} {} {})", self.dice.pick(&["omit", "pick"]), self.map(inner), self.key()),
            4 => format!("(deepCopy {})", self.map(inner)),
            5 => format!("({} | default {})", self.named(Sort::Map), self.map(inner)),
            6 => format!("({} | fromYaml)", self.include(Sort::Map)),
            7 => format!("(list {} | first)", self.map(inner)),
            _ => format!("({} | default dict)", self.named(Sort::Map)),
        }
    }

    pub fn words(&mut self, depth: usize) -> String {
        let inner = depth + 1;
        match self.form(depth, 5) {
            0 => format!("(list {} {})", self.text(inner), self.text(inner)),
            1 => format!("(append {} {})", self.words(inner), self.text(inner)),
            2 => format!("(keys {} | sortAlpha)", self.map(inner)),
            3 => format!("({} {})", self.dice.pick(&["uniq", "compact", "reverse"]), self.words(inner)),
            4 => format!("(concat {} {})", self.words(inner), self.words(inner)),
            _ => format!("({} | default list)", self.named(Sort::Words)),
        }
    }
}
