//! Weighs the evidence into a type for each key.
//!
//! A type that is too narrow refuses values that Helm takes, and one that is too wide hides
//! mistakes and clutters every condition. So a default's kind stands unless there is evidence
//! against it, and an empty default counts for little.

use cuechart_data::{Kinds, Value, yaml};

use cuechart_term::is_truthy;

use super::{Shape, ShapeId, Shapes, Tells, Uses};

/// Nobody deletes this many defaults of a map one by one, so a package may refuse that.
const MANY_DEFAULTS: usize = 3;

/// What a key's parents pass down.
#[derive(Clone, Copy, Default)]
struct Setting {
    /// Some parent is used whole, so deleting this key shows.
    is_exposed: bool,
    /// The same, of a parent that is not all of a chart's values.
    is_passed_on: bool,
    /// It lies in an item.
    is_in_item: bool,
    /// A template that is kept may read it, so it may be anything that the converted logic can take.
    is_seen_by_template: bool,
    /// It is one of a subchart's globals, which take whatever the parent has.
    is_inherited: bool,
    is_in_subchart: bool,
    /// The map that holds it cannot be deleted.
    is_in_needed: bool,
    /// Giving the key a default that the chart does not have would show.
    must_stay_absent: bool,
}

impl Shapes {
    /// Gives each key its kinds, once all the evidence is in.
    pub fn settle(&mut self) {
        self.settle_from(Shapes::ROOT, Setting::default());
    }

    /// Whether null also stands for this map without its few defaults, from which a template can still select.
    pub fn is_soon_emptied(&self, map: ShapeId) -> bool {
        let defaults = self[map].fields.iter().filter(|&&(_, field)| !self[field].default.is_null());
        self[map].stays_filled && defaults.count() < MANY_DEFAULTS
    }

    fn settle_from(&mut self, id: ShapeId, setting: Setting) {
        let shape = &self[id];
        let uses = shape.uses;
        let has_subcharts = shape.fields.iter().any(|&(_, field)| self[field].is_chart);
        let is_exposed = setting.is_exposed || uses.is_whole || uses.is_ranged;
        let is_seen_by_template = setting.is_seen_by_template || shape.is_seen_by_template;
        let is_in_subchart = setting.is_in_subchart || shape.is_chart && id != Shapes::ROOT;
        let shape_defaults =
            shape.fields.iter().filter(|&&(_, field)| !self[field].default.is_null()).count();
        let filled = filled_kinds(shape, setting);
        // Deleting each of a few defaults is told from keeping them by the null that then stands for the map.
        let is_needed = shape.is_needed
            && setting.is_in_needed
            && shape.default.as_map().is_some()
            && filled == Kinds::MAP
            && (!uses.is_tested || shape_defaults >= MANY_DEFAULTS);
        let falls_back = shape.falls_back
            && filled.within(Kinds::NUMBER)
            && !(setting.is_exposed || is_seen_by_template || shape.tells.empties || uses.needs_null);
        let kinds = match () {
            () if shape.is_chart => Kinds::MAP,
            () if is_needed || falls_back => filled,
            () => filled | null_kind(shape, setting),
        };
        self[id].tells.empties |= is_needed;
        self[id].falls_back = falls_back;
        let kinds = if kinds == Kinds::ANY - Kinds::NULL { Kinds::ANY } else { kinds };
        let kinds = self.given_empty_default(id, kinds, setting);
        let shape = &self[id];
        let has_one_empty = has_one_empty(shape, kinds, setting);
        self[id].has_one_empty = has_one_empty;
        let shape = &self[id];
        let must_stay_absent = setting.must_stay_absent || shape.has_schema;
        let is_open = is_exposed
            || is_seen_by_template
            || !uses.has_read_fields && !shape.is_chart
            || shape.default.as_map().is_some_and(|map| map.is_empty()) && !shape.is_chart;
        let (is_chart, fields) = (shape.is_chart, shape.fields.clone());
        let is_passed_on = setting.is_passed_on || !is_chart && (uses.is_whole || uses.is_ranged);
        (self[id].kinds, self[id].is_open) = (kinds, is_open);
        self[id].is_dumped = is_exposed && !is_passed_on && shape_defaults > 0;
        if setting.is_exposed {
            self[id].tells = Tells { empties: true, blank: true, kind: true, ..self[id].tells };
        }
        if let Some(element) = self[id].element {
            self.settle_from(
                element,
                Setting { must_stay_absent: true, is_in_item: true, ..Setting::default() },
            );
            if !(setting.is_exposed || is_seen_by_template || setting.is_in_item) {
                self.type_items(id);
            }
        }
        // Where an empty map is as good as none, the last deletion deletes the map.
        let least = if self[id].tells.empties || kinds == Kinds::ANY { MANY_DEFAULTS } else { 1 };
        self[id].stays_filled = uses.is_tested && shape_defaults >= least && !setting.is_inherited;
        let may_be_emptied = uses.is_tested && !self[id].stays_filled;
        // Any key makes such a map count as filled.
        self[id].is_open |= may_be_emptied && shape_defaults == 0;
        for (key, field) in fields {
            self[field].uses.needs_null |= may_be_emptied;
            self[field].tells.empties |= may_be_emptied;
            let is_global = is_chart && key == "global";
            let is_inherited = setting.is_inherited || is_global && is_in_subchart;
            self.settle_from(
                field,
                Setting {
                    is_exposed: is_exposed || is_global && (has_subcharts || is_inherited),
                    is_passed_on: is_passed_on || is_global,
                    is_in_item: setting.is_in_item,
                    is_seen_by_template,
                    is_inherited,
                    is_in_subchart,
                    is_in_needed: is_needed || is_chart,
                    must_stay_absent: must_stay_absent || uses.is_tested || is_global,
                },
            );
            self[field].is_open |= is_global;
        }
    }

    /// A string that only the templates mention can default to "", which keeps its tests plain.
    fn given_empty_default(&mut self, id: ShapeId, kinds: Kinds, setting: Setting) -> Kinds {
        let shape = &mut self[id];
        let is_unseen = !(setting.must_stay_absent || setting.is_exposed || shape.uses.needs_null);
        if shape.default.is_null() && kinds == Kinds::STRING | Kinds::NULL && is_unseen {
            (shape.default, shape.is_invented) = (Value::from("").into(), true);
            return Kinds::STRING;
        }
        kinds
    }
}

/// Whether a scalar's default is empty, and nothing tells it from the other empty values of its `kinds`.
fn has_one_empty(shape: &Shape, kinds: Kinds, setting: Setting) -> bool {
    let empties = [Kinds::NULL, Kinds::BOOL, Kinds::NUMBER, Kinds::STRING];
    let is_told = shape.tells.empties || shape.tells.presence || shape.uses.needs_null;
    let is_elsewhere =
        setting.is_exposed || setting.is_in_item || setting.is_in_subchart || setting.is_passed_on;
    shape.uses.is_tested
        && !is_truthy(&shape.default)
        && kinds.within(Kinds::SCALAR | Kinds::NULL)
        && kinds.may_be(Kinds::STRING | Kinds::NUMBER)
        && empties.into_iter().filter(|&kind| kinds.may_be(kind)).count()
            > 1 + usize::from(shape.default.is_null())
        && !(is_told || is_elsewhere || shape.has_empty_sample || shape.is_invented)
}

fn null_kind(shape: &Shape, setting: Setting) -> Kinds {
    let uses = shape.uses;
    let is_needed = match &shape.default.value {
        // There is no empty number to stand for a deleted one.
        Value::Null | Value::Int(_) | Value::Float(_) => true,
        Value::Map(map) if !map.is_empty() => uses.is_tested || uses.is_whole || uses.is_ranged,
        _ => false,
    };
    if is_needed || uses.needs_null || setting.is_exposed { Kinds::NULL } else { Kinds::NONE }
}

fn filled_kinds(shape: &Shape, setting: Setting) -> Kinds {
    let (uses, sink) = (shape.uses, shape.sink_kinds());
    let anything = Kinds::ANY - Kinds::NULL;
    let is_passed_on = Uses { needs_null: false, ..uses } == Uses::default();
    let fields = if shape.fields.is_empty() { Kinds::NONE } else { Kinds::MAP };
    if fields.is_none()
        && (setting.is_inherited || is_passed_on && (setting.is_exposed || setting.is_seen_by_template))
    {
        return anything;
    }
    // Where nothing says what a value must be, it may be whatever its uses can take.
    let is_free = sink.is_none() && (uses.required.is_none() || uses.required == Kinds::COLLECTION);
    let guess = match &shape.default.value {
        Value::Null if uses.is_kind_tested => anything,
        Value::Null if !sink.is_none() || !fields.is_none() => sink | uses.required,
        Value::Null if uses.is_ranged => Kinds::COLLECTION | Kinds::INT,
        Value::Null if !uses.required.is_none() => uses.required,
        Value::Null if uses.is_printed && !uses.is_whole => Kinds::SCALAR,
        Value::Null => anything,
        // `false` also stands for "none", as in `with .Values.secret` around a Secret's name.
        Value::Bool(false) if uses.is_tested && !sink.may_be(Kinds::BOOL) => sink | uses.required,
        Value::Bool(_) => Kinds::BOOL,
        Value::Int(_) | Value::Float(_) if sink == Kinds::INT => Kinds::INT,
        Value::Int(_) | Value::Float(_)
            if sink.may_be(Kinds::STRING) || is_free && (uses.is_printed || uses.is_whole) =>
        {
            Kinds::NUMBER | Kinds::STRING
        }
        Value::Int(_) | Value::Float(_) => Kinds::NUMBER,
        Value::String(text) if text.is_empty() => match () {
            () if is_free && (uses.is_ranged || uses.is_kind_tested || uses.is_whole && !uses.is_printed) => {
                anything
            }
            () if is_free && uses.is_printed => Kinds::STRING | Kinds::NUMBER,
            () if uses.is_ranged => Kinds::COLLECTION,
            () => sink | uses.required,
        },
        // A number prints as well as a word does, though it is no likely path or sentence.
        Value::String(text) if is_free && uses.is_printed && !text.contains(['/', ' ']) => {
            Kinds::NUMBER | Kinds::of(&yaml::resolve(text)) & Kinds::BOOL
        }
        Value::String(text) => sink & Kinds::SCALAR | Kinds::of(&yaml::resolve(text)) & Kinds::SCALAR,
        Value::List(items) if items.is_empty() => {
            sink | uses.required & Kinds::MAP
                | if uses.is_keyed && !uses.is_whole || is_free && uses.is_whole {
                    Kinds::MAP
                } else {
                    Kinds::NONE
                }
        }
        Value::Map(map) if map.is_empty() => {
            let is_either =
                fields.is_none() && (uses.is_ranged && !uses.is_keyed || is_free && uses.is_whole);
            sink | if is_either || uses.required == Kinds::LIST { Kinds::LIST } else { Kinds::NONE }
        }
        // `""` and `false` switch a block off. Here they show, so that they cannot be taken for null.
        Value::Map(_) if setting.is_exposed && uses.is_tested && uses.is_whole && !uses.has_read_fields => {
            Kinds::STRING | Kinds::BOOL
        }
        // Only the program that gets this block knows what may stand for it, such as `false` or `${NAME}`.
        Value::Map(_) if setting.is_passed_on && setting.is_exposed && is_passed_on && is_free => {
            Kinds::STRING | Kinds::BOOL
        }
        Value::List(_) if uses.is_tested && (setting.is_exposed || shape.tells.empties) => Kinds::BOOL,
        Value::List(_) | Value::Map(_) => Kinds::NONE,
    };
    let is_text_instead = uses.is_printed && Kinds::of(&shape.default).may_be(Kinds::COLLECTION);
    let is_data_instead = uses.is_kind_tested && shape.default.as_str().is_some() && uses.is_whole;
    let kinds = Kinds::of(&shape.default)
        | guess
        | fields
        | shape.sampled
        | uses.expected
        | if is_text_instead { Kinds::STRING } else { Kinds::NONE }
        | if is_data_instead && sink != Kinds::STRING { Kinds::COLLECTION } else { Kinds::NONE };
    // Only a Kubernetes field insists on whole numbers.
    (if kinds.may_be(Kinds::INT) && !sink.may_be(Kinds::INT) || kinds.may_be(Kinds::FLOAT) {
        kinds | Kinds::NUMBER
    } else {
        kinds
    }) - Kinds::NULL
}
