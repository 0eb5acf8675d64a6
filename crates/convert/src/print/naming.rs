//! What to call a term that gets a `let`.

use cuechart_data::Kinds;

use super::Printer;
use crate::names::{camel_case, capitalise};
use cuechart_term::{Function, Head, Id, Monoid, is_truthy};

/// How many of the values that a term reads are tried as parts of its name.
const MOST_QUALIFIERS: usize = 12;

impl Printer<'_> {
    /// Names for a term, the best first.
    pub(super) fn candidates(&mut self, id: Id) -> Vec<String> {
        let mut subject = self.subject(id);
        if let Some(map) = self.ir.as_call(id, Function::Truths) {
            let own =
                self.ir.names.get(&map[0]).filter(|_| !self.is_given(map[0])).map(|name| camel_case(name));
            let words = own.into_iter().chain(endings(&subject)).chain(["item".to_owned()]);
            return words.map(|word| word + "Has").collect();
        }
        // What a switch only chooses is not itself `enabled`, or whatever else the switch is called.
        let has_fixed_arms = *self.ir.head(id) == Head::If && self.ir.has_constant_arms(id, 0);
        let is_chosen = !self.ir.kinds(id).may_be(Kinds::BOOL)
            && (subject.len() > 1 && subject.pop_if(|last| last == "enabled").is_some() || has_fixed_arms);
        let mut names: Vec<String> =
            self.ir.names.get(&id).map(|name| camel_case(name)).into_iter().collect();
        let is_test = self.ir.kinds(id) == Kinds::BOOL;
        let role = match self.ir.head(id) {
            Head::Call(name) => name.name(),
            _ if is_test => "holds",
            _ => "value",
        };
        names.extend(self.step_names(names.first(), id));
        // The chart's word for a test says more than the first value that it reads.
        names.extend(names.first().filter(|_| is_test).and_then(|own| compound([own, role])));
        // The last word of `common.tplvalues.merge` says what is done, and not to what.
        let words = self.helper_words(id);
        let object = subject.last().filter(|&last| words.len() > 1 && Some(last) != words.last());
        names.extend(object.zip(words.last()).map(|(object, word)| format!("{object}{}", capitalise(word))));
        names.extend(words.last().cloned());
        if matches!(self.ir.head(id), Head::Call(name) if name.is_random()) {
            let site = self.ir.args(id).last().and_then(|&site| self.ir.as_str(site));
            let word = site
                .and_then(|site| site.rsplit('/').next())
                .map(|word| camel_case(word.trim_end_matches(char::is_numeric)));
            let subject = self
                .ir
                .pieces(Monoid::Text, self.ir.arg(id, 0))
                .into_iter()
                .find_map(|piece| self.ir.as_str(piece));
            let longer = word.iter().flat_map(|word| {
                [format!("new{}", capitalise(word))]
                    .into_iter()
                    .chain(subject.map(|subject| camel_case(&format!("{subject} {word}"))))
            });
            names.extend(word.iter().cloned().chain(longer));
        }
        if is_test {
            // The first of several tests says little of them all.
            let is_several = matches!(self.ir.head(id), Head::And | Head::Or);
            let guarded = self.body.keys.get(&id).filter(|_| is_several);
            names.extend(guarded.map(|key| format!("with{}", capitalise(&camel_case(key)))));
            let second = is_several.then(|| self.test_names(self.ir.arg(id, 1)));
            let second = second.and_then(|names| names.into_iter().next());
            let link = if *self.ir.head(id) == Head::And { "And" } else { "Or" };
            names.extend(self.test_names(id).into_iter().map(|name| {
                let shared = if name.starts_with("has") { "has" } else { "" };
                match second.as_ref().map(|other| capitalise(other.strip_prefix(shared).unwrap_or(other))) {
                    // A map is only asked whether it is filled before it is asked for a key.
                    Some(other) if other.ends_with("HasKey") => camel_case(&other),
                    Some(other) if !capitalise(&name).ends_with(&other) => format!("{name}{link}{other}"),
                    _ => name,
                }
            }));
        } else {
            names.extend(self.body.keys.get(&id).map(|key| camel_case(key)));
            names.extend(self.only_key(id).map(|key| key + "Field"));
            // What is written around a value is not that value.
            let (prefix, suffix) = match self.ir.head(id) {
                _ if self.is_lines(id) => ("", "Lines"),
                _ if is_chosen => ("for", ""),
                _ if self.is_written_around(id) => ("with", ""),
                Head::Show(_) => ("", "Text"),
                _ => ("", ""),
            };
            let named =
                |path: String| if prefix.is_empty() { path } else { prefix.to_owned() + &capitalise(&path) };
            names.extend(endings(&subject).map(|path| named(path) + suffix));
        }
        if !self.ir.names.contains_key(&id) {
            names.extend(self.step_names(names.first(), id));
        }
        if let (Some(first), Some(last)) = (names.first(), subject.last()) {
            names.extend(
                [[first.as_str(), role], [last, first]].into_iter().filter_map(compound).collect::<Vec<_>>(),
            );
        }
        // What a function has made of a value is better named for that than for more of the value's path.
        let made = names
            .first()
            .filter(|_| matches!(self.ir.head(id), Head::Call(_)))
            .and_then(|first| compound([first, role]));
        names.splice(names.len().min(1)..names.len().min(1), made);
        names
    }

    /// The names of last resort: `base` with each value that a term reads, and then with each word in it.
    pub(super) fn longer_names(&self, base: Option<&String>, id: Id) -> Vec<String> {
        let base = base.map_or("value", String::as_str);
        let parts =
            self.ir.reachable(&[id], |term| if term != id && self.is_given(term) { 0 } else { usize::MAX });
        let words = parts.into_iter().filter_map(|term| self.ir.as_str(term)).filter(|text| is_word(text));
        let words =
            words.take(MOST_QUALIFIERS).map(|word| format!("{base}For{}", capitalise(&camel_case(word))));
        self.qualified(base, "By", &self.reads(id)).into_iter().chain(words).collect()
    }

    /// What tells one state of `name` from the others: the switch that chose it, or the key that it got last.
    fn step_names(&self, name: Option<&String>, id: Id) -> Vec<String> {
        let (Some(name), term) = (name, self.unsealed(id)) else { return Vec::new() };
        let args = self.ir.args(term);
        let (link, path) = match self.ir.head(term) {
            Head::If => {
                let is_earlier =
                    |arm: &Id| self.ir.names.get(arm).is_some_and(|own| camel_case(own) == *name);
                (if args[1..].iter().any(is_earlier) { "After" } else { "By" }, self.topic(args[0]))
            }
            Head::Join(Monoid::Map) if let Some(key) = args.last().and_then(|&last| self.only_key(last)) => {
                ("With", vec![key])
            }
            _ => return Vec::new(),
        };
        endings(&path)
            .filter(|word| is_new_in(name, word))
            .map(|word| format!("{name}{link}{}", capitalise(&word)))
            .collect()
    }

    fn unsealed(&self, id: Id) -> Id {
        if *self.ir.head(id) == Head::Opaque { self.ir.arg(id, 0) } else { id }
    }

    /// The subject of a term, less a last key that says nothing by itself.
    fn topic(&self, id: Id) -> Vec<String> {
        let mut path = self.subject(id);
        path.pop_if(|last| last == "enabled");
        path
    }

    /// The values that a term reads.
    pub(super) fn reads(&self, id: Id) -> Vec<Id> {
        let follow = |id: Id| match self.ir.head(id) {
            _ if self.body.parameters.contains_key(&id) => 0,
            Head::Get if self.ir.as_str(self.ir.arg(id, 1)).is_some() => 0,
            _ => usize::MAX,
        };
        self.ir
            .reachable(&[id], follow)
            .into_iter()
            .filter(|&term| *self.ir.head(term) == Head::Get)
            .collect()
    }

    /// Longer names, for when those are taken: `base` with each of some `reads`.
    pub(super) fn qualified(&self, base: &str, link: &str, reads: &[Id]) -> Vec<String> {
        let paths: Vec<Vec<String>> =
            reads.iter().take(MOST_QUALIFIERS).map(|&read| self.topic(read)).collect();
        let by_length =
            (1..=3).flat_map(|length| paths.iter().filter_map(move |path| endings(path).nth(length - 1)));
        by_length
            .filter(|word| is_new_in(base, word))
            .map(|word| format!("{base}{link}{}", capitalise(&word)))
            .collect()
    }

    /// Names that say what the first test of a condition finds.
    fn test_names(&self, condition: Id) -> Vec<String> {
        let (mut test, mut holds) = (condition, true);
        while matches!(self.ir.head(test), Head::And | Head::Or | Head::Not | Head::If) {
            holds ^= *self.ir.head(test) == Head::Not;
            // A choice between two tests is about what they test.
            let is_choice = *self.ir.head(test) == Head::If && !self.ir.is_constant(self.ir.arg(test, 2));
            test = self.ir.arg(test, usize::from(is_choice && !self.ir.is_constant(self.ir.arg(test, 1))));
        }
        let is_equal_to_empty = *self.ir.head(test) == Head::Equal
            && self.ir.value(self.ir.arg(test, 1)).is_some_and(|other| !is_truthy(&other));
        holds ^= *self.ir.head(test) == Head::Is(Kinds::NULL) || is_equal_to_empty;
        if let Some(inner) = self.test_of_rounds(test) {
            if let Some(list) = self.ir.names.get(&self.ir.arg(test, 0)) {
                return vec![camel_case(&format!("{} {list}", if holds { "has" } else { "lacks" }))];
            }
            let some = if holds { "any" } else { "no" };
            return self.test_names(inner).iter().map(|name| format!("{some}{}", capitalise(name))).collect();
        }
        if let Some(name) = self.version_name(test).filter(|_| holds) {
            return vec![name];
        }
        let mut subject = self.subject(test);
        if *self.ir.head(test) == Head::Has {
            let Some(key) = self.ir.as_str(self.ir.arg(test, 1)) else {
                let verb = if holds { "HasKey" } else { "LacksKey" };
                let own = self.name_of(self.ir.arg(test, 0));
                return own.into_iter().chain(endings(&subject)).map(|map| map + verb).collect();
            };
            subject.push(camel_case(key));
        }
        let wanted =
            (*self.ir.head(test) == Head::Equal).then(|| self.ir.as_str(self.ir.arg(test, 1))).flatten();
        if let Some(word) = wanted.filter(|text| is_word(text)) {
            let state = format!("{}{}", if holds { "" } else { "Not" }, capitalise(&camel_case(word)));
            let longer = endings(&subject).map(|path| format!("{path}Is{state}"));
            return std::iter::once(format!("is{state}")).chain(longer).collect();
        }
        if let Some((term, claims)) = self.claim(test).filter(|_| !is_equal_to_empty) {
            let own = self.ir.names.get(&term).map(|name| camel_case(name));
            let words = own.into_iter().chain(endings(&self.subject(term)).collect::<Vec<_>>());
            return words.map(|word| word + claims[usize::from(!holds)]).collect();
        }
        if subject == ["enabled"] {
            return vec![if holds { "isEnabled" } else { "isDisabled" }.to_owned()];
        }
        if subject.len() > 1 && subject.pop_if(|last| last == "enabled").is_some() {
            let names = endings(&subject).map(|path| path + if holds { "Enabled" } else { "Disabled" });
            return names.clone().chain(names.map(|name| format!("is{}", capitalise(&name)))).collect();
        }
        let is_claim = |path: &str| {
            holds && path.strip_prefix("is").is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        let verb = if holds { "has" } else { "lacks" };
        // A body may ask both whether a key is there and whether its value is filled.
        let state = match (*self.ir.head(test) == Head::Truthy || is_equal_to_empty, holds) {
            (true, true) => "IsFilled",
            (true, false) => "IsEmpty",
            (false, true) => "IsGiven",
            (false, false) => "IsMissing",
        };
        let is_presence = is_equal_to_empty
            || matches!(self.ir.head(test), Head::Truthy | Head::Has | Head::Is(Kinds::NULL));
        endings(&subject)
            .map(|path| if is_claim(&path) { path } else { format!("{verb}{}", capitalise(&path)) })
            .chain(endings(&subject).filter(|_| is_presence).map(|path| path + state))
            .collect()
    }

    /// For a test of more than that a value is there: the value, and what is said of it if the test holds and if not.
    fn claim(&self, test: Id) -> Option<(Id, [&'static str; 2])> {
        const MATCHES: [&str; 2] = ["Matches", "Differs"];
        let args = self.ir.args(test);
        Some(match self.ir.head(test) {
            Head::Equal if self.ir.as_bool(args[1]).is_none() => (args[0], MATCHES),
            Head::Call(Function::Contains | Function::Has) if !self.ir.is_constant(args[0]) => {
                (args[0], ["IsFound", "IsMissing"])
            }
            Head::Call(
                Function::Contains | Function::HasPrefix | Function::HasSuffix | Function::RegexMatch,
            ) => (args[1], MATCHES),
            _ => return None,
        })
    }

    /// The condition that a test asks some round of a loop to meet.
    fn test_of_rounds(&self, test: Id) -> Option<Id> {
        let rounds = (*self.ir.head(test) == Head::Truthy).then(|| self.ir.arg(test, 0))?;
        let round = matches!(self.ir.head(rounds), Head::For(_)).then(|| self.ir.arg(rounds, 1))?;
        self.ir.as_guarded(round).map(|(condition, _)| condition)
    }

    /// Whether a term is a text in which the chart spells out a line break.
    fn is_lines(&self, id: Id) -> bool {
        let follow = |id: Id| match self.ir.head(id) {
            Head::If | Head::For(Monoid::Text) | Head::Join(Monoid::Text) => usize::MAX,
            _ => 0,
        };
        let has_break = |&piece: &Id| self.ir.as_str(piece).is_some_and(|text| text.contains('\n'));
        self.ir.kinds(id) == Kinds::STRING && self.ir.reachable(&[id], follow).iter().any(has_break)
    }

    /// Whether a term is a map, a list or some words that the chart spells out, in its first arm.
    fn is_written_around(&self, id: Id) -> bool {
        match self.ir.head(id) {
            Head::If => self.is_written_around(self.ir.arg(id, 1)),
            Head::Join(Monoid::Map | Monoid::List) => {
                self.ir.args(id).first().is_some_and(|&first| self.is_written_around(first))
            }
            Head::Join(Monoid::Text) => self
                .ir
                .args(id)
                .iter()
                .any(|&piece| self.ir.as_str(piece).is_some_and(|text| text.contains(' '))),
            head => matches!(head, Head::Entry | Head::Item),
        }
    }

    /// The only key of a map that is written out, in the first arm that has one.
    fn only_key(&self, id: Id) -> Option<String> {
        match self.ir.head(id) {
            Head::Entry => self.ir.as_str(self.ir.arg(id, 0)).map(|key| camel_case(key)),
            Head::If => self.only_key(self.ir.arg(id, 1)),
            _ => None,
        }
    }

    /// `since1_21` for a test of `>=1.21.0-0`, and `before1_21` for its opposite.
    fn version_name(&self, test: Id) -> Option<String> {
        let constraint = self.ir.as_str(self.ir.as_call(test, Function::SemverCompare)?[0])?;
        let words = [(">=", "since"), ("<=", "upTo"), (">", "after"), ("<", "before")];
        let (version, word) =
            words.into_iter().find_map(|(sign, word)| Some((constraint.strip_prefix(sign)?, word)))?;
        let numbers = version.trim_start_matches([' ', 'v']).split('-').next()?;
        let numbers = numbers.strip_suffix(".0").filter(|rest| rest.contains('.')).unwrap_or(numbers);
        let is_one = !version.trim().contains([' ', ',', '|'])
            && numbers.chars().all(|c| c.is_ascii_digit() || c == '.');
        is_one.then(|| format!("{word}{}", numbers.replace('.', "_")))
    }

    /// The words of the name of the helper that a term calls.
    fn helper_words(&self, id: Id) -> Vec<String> {
        let Head::Apply(number) = *self.ir.head(id) else { return Vec::new() };
        let template = &self.routines[number as usize].template;
        template.split('.').skip(usize::from(template.contains('.'))).map(camel_case).collect()
    }

    /// The keys of the first value that a term reads.
    pub(super) fn subject(&self, mut id: Id) -> Vec<String> {
        loop {
            if let Some(name) = self.body.parameters.get(&id) {
                return vec![name.clone()];
            }
            let args = self.ir.args(id);
            id = match self.ir.head(id) {
                Head::Get if self.ir.as_str(args[1]).is_some() => {
                    let is_nested = *self.ir.head(self.ir.peel(args[0])) == Head::Get;
                    let mut keys = if is_nested {
                        self.subject(args[0])
                    } else {
                        Vec::from_iter(self.name_of(self.ir.peel(args[0])))
                    };
                    keys.extend(self.ir.as_str(args[1]).map(|key| camel_case(key)));
                    return keys;
                }
                Head::Call(Function::Lookup)
                    if let Some(kind) = args.get(1).and_then(|&kind| self.ir.as_str(kind)) =>
                {
                    return vec![camel_case(&format!("existing {kind}"))];
                }
                Head::Element | Head::Key if let Some(name) = self.ir.names.get(&id) => {
                    return vec![camel_case(name)];
                }
                Head::If if !self.ir.is_constant(args[1]) => args[1],
                Head::If if !self.ir.is_constant(args[2]) => args[2],
                Head::Apply(_) if args.iter().all(|&arg| self.ir.is_constant(arg)) => {
                    return self.helper_words(id);
                }
                _ => match args.iter().find(|&&arg| !self.ir.is_constant(arg)) {
                    Some(&arg) => arg,
                    None => return Vec::new(),
                },
            };
        }
    }
}

/// The last key of a path, then its last two, then its last three, each as one word.
pub fn endings(path: &[String]) -> impl Iterator<Item = String> + Clone {
    (1..=path.len().min(3)).map(|length| camel_case(&path[path.len() - length..].join(".")))
}

/// Whether a text is short and plain enough to stand in a name.
fn is_word(text: &str) -> bool {
    text.len() < 20 && text.trim_start_matches('.').starts_with(char::is_alphabetic)
}

/// Whether a word would add something to a name.
fn is_new_in(name: &str, word: &str) -> bool {
    !name.to_lowercase().contains(&word.to_lowercase())
}

/// Two words as one name, unless one only repeats the other.
fn compound([first, second]: [&str; 2]) -> Option<String> {
    (is_new_in(first, second) && is_new_in(second, first)).then(|| format!("{first}{}", capitalise(second)))
}
