//! Gives the user's values Helm's meaning before they meet `#Values`.

use cuechart_cue::{Kinds, Value};
use cuechart_data::{
    Code, Diagnostic, Diagnostics, Entry, Map, Node, Path, Span, Step, Value as Data, nearest,
};
use cuechart_helm::UserValues;

use crate::excuses::Excuses;
use crate::helm_view::Difference;
use crate::reading::Reading;
use crate::{QUOTED_NUMBERS, Rule, normalise_numbers, pruned};

/// What to say when a converted package refuses the kind of a value.
pub(crate) const WIDENING: &str =
    "if the chart took this, convert it again with `-f` and these values, which widens the type";

/// The user's values, as `#Values` gets them.
#[derive(Default)]
pub(crate) struct Prepared {
    /// With each null turned into what deleting the default leaves. Keys that `#Values` does not know
    /// are dropped, unless they are to be refused.
    pub values: Node,
    pub differences: Vec<Difference>,
    /// The lists of maps, whose items may get keys from their type.
    pub lists: Vec<Path>,
}

/// Whose values they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    User,
    /// The user's, which have met the chart's rules, with what the package itself puts under them.
    Completed,
}

/// `package` is the package as it is written. Without `is_strict`, more is taken that Helm would take.
pub(crate) fn prepare<'a>(
    package: Value<'a>,
    schema: Value<'a>,
    user: &UserValues,
    origin: Origin,
    is_strict: bool,
) -> Result<Prepared, Diagnostics> {
    let mut preparer = Preparer {
        origin,
        excuses: Excuses::of(user),
        is_strict,
        reading: Reading(package),
        reads_quoted_numbers: package.get(QUOTED_NUMBERS).is_some(),
        differences: Vec::new(),
        lists: Vec::new(),
        errors: Diagnostics::default(),
    };
    let mut values = user.root.clone();
    normalise_numbers(&mut values);
    preparer.prepare(schema, &mut values, &Path::default());
    if preparer.reading.exists() && origin == Origin::User {
        let mut given = values.clone();
        // What stands for a deleted default is none of the user's text.
        let deleted = preparer
            .differences
            .iter()
            .filter(|change| change.held.as_str() == Some("") || change.original.is_none());
        deleted.for_each(|change| remove(&mut given, &change.path.0));
        preparer.reading.check(&given, &mut Path::default(), &mut preparer.errors);
    }
    if preparer.errors.is_empty() {
        Ok(Prepared { values, differences: preparer.differences, lists: preparer.lists })
    } else {
        Err(preparer.errors)
    }
}

/// What lies under some keys.
pub(crate) fn at<'a>(values: Value<'a>, path: &Path) -> Option<Value<'a>> {
    path.0.iter().try_fold(values, |map, step| if let Step::Key(key) = step { map.get(key) } else { None })
}

fn remove(node: &mut Node, path: &[Step]) {
    match (node.as_map_mut(), path) {
        (Some(map), [Step::Key(key)]) => _ = map.remove(key),
        (Some(map), [Step::Key(key), rest @ ..]) => {
            map.get_mut(key).into_iter().for_each(|inner| remove(inner, rest))
        }
        _ => {}
    }
}

/// The error for a key that the chart only prints, if it is nearly one of the `known` keys beside it.
pub fn misspelt<'k>(entry: &Entry, path: &Path, known: impl Iterator<Item = &'k str>) -> Option<Diagnostic> {
    // Any two very short keys are near each other.
    let is_comparable = |key: &&str| key.len() > 3 && key.len().abs_diff(entry.key.len()) <= 1;
    let meant = nearest(&entry.key, known.filter(is_comparable))?;
    let error = Diagnostic::error(
        Code::UnknownKey,
        format!("the chart never reads {path}, and only prints it with all its values"),
    );
    Some(error.at(entry.key_span).with_path(path).with_help(format!("did you mean `{meant}`?")))
}

struct Preparer<'a> {
    origin: Origin,
    excuses: Excuses,
    is_strict: bool,
    reading: Reading<'a>,
    reads_quoted_numbers: bool,
    differences: Vec<Difference>,
    lists: Vec<Path>,
    errors: Diagnostics,
}

impl<'a> Preparer<'a> {
    fn prepare(&mut self, schema: Value<'a>, node: &mut Node, path: &Path) {
        let structs: Vec<Value<'a>> = schema
            .alternatives()
            .into_iter()
            .map(|(one, _)| one)
            .filter(|one| one.kinds().admits(Kinds::STRUCT))
            .collect();
        let Some(map) = node.as_map_mut().filter(|_| !structs.is_empty()) else { return };
        let is_spelt = self.is_strict && self.reading.has(path, Rule::Spelt);
        let declared: Vec<&str> = structs
            .iter()
            .filter(|_| is_spelt)
            .flat_map(|one| one.fields())
            .map(|field| field.name)
            .collect();
        for mut entry in std::mem::take(map) {
            let path = path.join(Step::Key(entry.key.clone()));
            let (given, field) = (entry.node.clone(), structs.iter().find_map(|one| one.field(&entry.key)));
            if is_spelt
                && !given.is_null()
                && !declared.contains(&entry.key.as_str())
                && !self.excuses.cover(&entry)
            {
                self.errors.extend(misspelt(&entry, &path, declared.iter().copied()));
            }
            let mut original = Some(given.clone());
            let held = match field {
                Some(_) if given.is_null() && self.reading.has(&path, Rule::Lasting) => continue,
                _ if given.is_null()
                    && self.origin == Origin::User
                    && self.reading.has(&path, Rule::Fixed) =>
                {
                    let message = format!(
                        "{path} cannot be deleted: in Helm, what is left would depend on which chart gave the default, or on what its templates remove"
                    );
                    self.errors.push(
                        Diagnostic::error(Code::WrongType, message).at(entry.key_span).with_path(&path),
                    );
                    continue;
                }
                Some(field)
                    if (given.is_null() || is_empty(&given)) && self.reading.has(&path, Rule::Default) =>
                {
                    original = original.filter(|given| !given.is_null());
                    default_of(field)
                }
                // Where there is no default to delete, Helm keeps the null.
                Some(field)
                    if given.is_null()
                        && field.kinds().admits(Kinds::NULL)
                        && field.default().is_none_or(|only| only.kinds() == Kinds::ANY) =>
                {
                    Some(given.clone())
                }
                Some(field) if given.is_null() => {
                    let left = self.deleted(field, entry.key_span, &path);
                    let stays = |rule: Rule| self.reading.has(&path, rule);
                    original = original.filter(|_| left.is_none() || stays(Rule::Unset) || stays(Rule::Kept));
                    left
                }
                Some(field)
                    if is_emptied(field, &given)
                        && self.reading.has(&path, Rule::Full)
                        && !self.keeps_null(&given, &path) =>
                {
                    original = Some(Map::new().into());
                    self.emptied(field, &entry, &path)
                }
                Some(field) if given.as_map().is_some() && field.kinds().admits(Kinds::STRUCT) => {
                    self.prepare(field, &mut entry.node, &path);
                    map.insert_entry(entry);
                    continue;
                }
                Some(field) => self.converted(field, &entry, &path),
                None if schema.allows(&entry.key) => Some(given.clone()),
                None => {
                    (self.is_strict && !given.is_null() && !self.excuses.cover(&entry)).then(|| given.clone())
                }
            };
            if field.is_some()
                && given.as_list().and_then(<[_]>::first).is_some_and(|item| item.as_map().is_some())
                && self.reading.exists()
            {
                self.lists.push(path.clone());
            }
            let visible = pruned(held.clone().unwrap_or_default());
            if original.as_ref() != Some(&visible) || visible.is_null() {
                self.differences.push(Difference { path, held: visible, original });
            }
            if let Some(held) = held {
                map.insert_entry(Entry { node: held, ..entry });
            }
        }
    }

    /// The value in the form that `field` expects, where the chart took both alike. `None` leaves the default.
    fn converted(&mut self, field: Value<'a>, entry: &Entry, path: &Path) -> Option<Node> {
        let mut node = entry.node.clone();
        let (reading, admitted) = (self.reading, field.kinds());
        let has = |rule: Rule| reading.has(path, rule);
        let is_only_text =
            |text: &str| has(Rule::Text) && !(matches!(text, "false" | "0") && has(Rule::Tested));
        if let Some(text) = entry.node.as_str() {
            match (text.parse::<bool>(), text.parse::<i64>()) {
                (Ok(flag), _)
                    if admitted.admits(Kinds::BOOL)
                        && !admitted.admits(Kinds::STRING)
                        && is_only_text(text) =>
                {
                    node.value = Data::Bool(flag)
                }
                (_, Ok(_)) if !reading.exists() || is_only_text(text) => self.unquote(field, &mut node),
                _ => {}
            }
        }
        let is_empty = is_empty(&node);
        if admitted.admits(kinds(&node)) {
            let is_blank = node.as_str() == Some("") && admitted.admits(Kinds::NULL) && has(Rule::Blank);
            return Some(if is_blank { Node::new(Data::Null, node.span) } else { node });
        }
        if is_empty && has(Rule::Switch) {
            return self.deleted(field, entry.key_span, path);
        }
        let is_lenient = !self.is_strict || node.as_str() == Some("true");
        // A chart may compute with such a value, and then `true` is not `"true"`.
        let is_odd_number =
            node.as_bool().is_some() && field.default().is_some_and(|default| default.kinds() == Kinds::INT);
        match cuechart_data::yaml::key_text(&node) {
            _ if is_lenient && admitted.admits(Kinds::BOOL) && has(Rule::Truth) => {
                node.value = Data::Bool(!is_empty)
            }
            Some(text)
                if is_lenient
                    && !is_odd_number
                    && !(is_empty && has(Rule::Tested))
                    && admitted.admits(Kinds::STRING)
                    && has(Rule::Text) =>
            {
                node.value = text.into()
            }
            _ => self.refuse_block(field, entry, path),
        }
        Some(node)
    }

    fn unquote(&self, field: Value<'_>, text: &mut Node) {
        let is_number = || {
            !field.kinds().admits(Kinds::STRING)
                || field.default().is_some_and(|default| default.kinds() == Kinds::INT)
        };
        if let Some(number) = text
            .as_str()
            .and_then(|text| text.parse::<i64>().ok().filter(|number| number.to_string() == text))
            && self.reads_quoted_numbers
            && field.kinds().admits(Kinds::INT)
            && field.kinds() != Kinds::ANY
            && is_number()
        {
            text.value = Data::Int(number);
        }
    }

    fn refuse_block(&mut self, field: Value<'_>, entry: &Entry, path: &Path) {
        // A block starts on the line after its key, and the key is what the user has to look at.
        let is_block = entry.node.as_map().is_some() || entry.node.as_list().is_some();
        if is_block && field.kinds() != Kinds::NONE {
            let message = format!("expected {}, found a {}", field.kinds(), entry.node.kind_name());
            let error = Diagnostic::error(Code::WrongShape, message)
                .at(entry.key_span)
                .with_label(field.span(), "allowed here");
            self.errors.push(
                if self.reads_quoted_numbers { error.with_help(WIDENING) } else { error }.with_path(path),
            );
        }
    }

    /// Whether Helm keeps one of the nulls in a map.
    fn keeps_null(&self, map: &Node, path: &Path) -> bool {
        let mut keys = map.as_map().into_iter().flat_map(Map::keys);
        keys.any(|key| self.reading.has(&path.join(Step::Key(key.clone())), Rule::Kept))
    }

    /// What stands for a map that has lost all its keys.
    fn emptied(&mut self, field: Value<'_>, entry: &Entry, path: &Path) -> Option<Node> {
        if !self.reading.has(path, Rule::Switch) {
            let error =
                Diagnostic::error(Code::WrongType, format!("the package cannot take {path} without any key"));
            self.errors.push(
                error
                    .at(entry.key_span)
                    .with_path(path)
                    .with_help("keep a key, or delete the whole map with null"),
            );
        }
        self.deleted(field, entry.key_span, path)
    }

    /// What is left when a field's default is deleted; `None` if it has none.
    fn deleted(&mut self, field: Value<'_>, span: Span, path: &Path) -> Option<Node> {
        if self.reading.has(path, Rule::Default) {
            return default_of(field);
        }
        let default = field.default()?;
        let kinds = default.kinds();
        let is_container = kinds == Kinds::STRUCT || kinds == Kinds::LIST;
        if !is_container && default.export().ok()?.is_null() {
            return None;
        }
        let left = if field.kinds().admits(Kinds::NULL) {
            Data::Null
        } else if kinds == Kinds::STRUCT {
            let fields = default
                .fields()
                .into_iter()
                .filter(|field| field.presence == cuechart_cue::syntax::Presence::Regular);
            let left = fields.filter_map(|own| {
                Some((own.name, self.deleted(own.value, span, &path.join(Step::Key(own.name.into())))?))
            });
            left.collect::<Map>().into()
        } else if kinds == Kinds::LIST {
            Vec::new().into()
        } else if kinds == Kinds::STRING {
            "".into()
        } else if kinds == Kinds::BOOL {
            false.into()
        } else {
            let message =
                format!("{path} cannot be deleted: its type is {}, which has no null", field.describe());
            self.errors.push(Diagnostic::error(Code::WrongType, message).at(span).with_path(path));
            return None;
        };
        Some(Node::new(left, span))
    }
}

fn default_of(field: Value<'_>) -> Option<Node> {
    field.default()?.export().ok()
}

/// Whether `given` deletes each default of a map, and adds nothing.
fn is_emptied(field: Value<'_>, given: &Node) -> bool {
    let is_deletion = |map: &&Map| !map.is_empty() && map.iter().all(|(_, node)| node.is_null());
    let Some(map) = given.as_map().filter(is_deletion) else { return false };
    let defaults = default_of(field).unwrap_or_default();
    defaults.as_map().is_some_and(|defaults| {
        // Helm keeps a null that has no default to delete.
        map.keys().all(|key| defaults.get(key).is_some_and(|default| !default.is_null()))
            && defaults.iter().all(|(key, default)| default.is_null() || map.contains_key(key))
    })
}

pub(crate) fn is_empty(node: &Node) -> bool {
    [Node::from(false), 0.into(), "".into(), Vec::new().into(), Map::new().into()].contains(node)
}

pub(crate) fn kinds(node: &Node) -> Kinds {
    match node.value {
        Data::Null => Kinds::NULL,
        Data::Bool(_) => Kinds::BOOL,
        Data::Int(_) => Kinds::INT,
        Data::Float(_) => Kinds::FLOAT,
        Data::String(_) => Kinds::STRING,
        Data::List(_) => Kinds::LIST,
        Data::Map(_) => Kinds::STRUCT,
    }
}
