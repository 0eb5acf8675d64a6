//! Runs the passes over a tree of charts, from templates to terms and the types of the values.

use std::collections::BTreeSet;

use cuechart_data::{Node, Span, Str, json};
use cuechart_schema::Schemas;
use cuechart_term::{Function, Id, Input, Ir};
use rustc_hash::FxHashMap;

use crate::chart::{Template, Unit, folder};
use crate::defines::Defines;
use crate::effects::Keys;
use crate::infer::{ShapeId, Shapes, Sinks};
use crate::lower::{Lowerer, Reads, Unliftable, Way, is_on};
use crate::recover;

/// Users' template text gets the values as the chart has written them so far. With more such states than this, which
/// add more than this percentage to the package, the text gets them unwritten, or is refused.
const MOST_STATES_FOR_TEXT: usize = 2;
const MOST_GROWTH_FOR_TEXT: usize = 4;

/// How a file is converted. Each level is safer than the one before, and reads worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Data, with shortcuts whose preconditions become rules on the values.
    #[default]
    Readable,
    /// Every unquoted hole and block scalar is parsed, as Helm would.
    Exact,
    /// The whole file is text, built in CUE and then parsed.
    Text,
    /// The file stays a template.
    Template,
}

/// The files that verification has moved off the first level, with what it found.
pub type Levels = FxHashMap<Str, (Level, String)>;

/// One chart as terms.
pub struct Compiled<'a> {
    /// The chart.
    pub unit: &'a Unit,
    /// The graph that holds all the terms here.
    pub ir: Ir,
    /// Its values, among those of the tree.
    pub values: ShapeId,
    /// Its files, in the order that they run.
    pub pieces: Vec<Piece>,
    /// Whether it includes a template that is not there, whatever the values.
    pub always_fails: bool,
    /// Whether it reads files that are not known yet.
    pub reads_files: bool,
    /// What each [`Head::Apply`](cuechart_term::Head::Apply) calls. At first these are the templates that call themselves.
    pub routines: Vec<Routine>,
    /// When each subchart is switched on.
    pub conditions: Vec<(Str, Id)>,
    /// Why each call of the template engine is there.
    pub kept: FxHashMap<Id, Unliftable>,
    /// The ways to its arms. Their terms are those from before `simplify`.
    pub ways: Vec<Way>,
    /// What it reads of its values.
    pub reads: Reads,
    /// The maps of its values without which it fails, whatever the others are.
    needed: BTreeSet<Keys>,
    /// The keys of its values that it asks for.
    asked: BTreeSet<Keys>,
    /// The keys of its values that it takes out.
    pub removed: BTreeSet<Keys>,
    is_cut_short: bool,
    /// The terms in all the states of the values that users' text gets, if those are many. Each is printed by itself.
    size_of_states: usize,
    /// The values that it writes, without users' template text seeing that.
    pub hidden_writes: BTreeSet<Keys>,
    /// The Kubernetes field that each unquoted hole fills.
    pub sinks: Sinks,
}

/// A named template that is not inlined.
pub struct Routine {
    /// Its name in the chart.
    pub template: Str,
    /// Each parameter's name and term.
    pub parameters: Vec<(Str, Id)>,
    /// What it gives.
    pub body: Id,
}

/// One template file as terms.
pub struct Piece {
    /// Such as `shop/templates/service.yaml`.
    pub file: Str,
    /// Whether it gives objects, and not notes.
    pub is_manifest: bool,
    /// The list of its documents, or the text of the notes.
    pub result: Id,
    /// The list of its errors from `fail` and `required`.
    pub refusals: Id,
    /// Why it is text to parse, if its YAML was not recovered.
    pub text_reason: Option<String>,
}

/// What a tree of charts does, before its types have simplified it.
pub struct Analysis<'a> {
    /// The top chart.
    pub top: &'a Unit,
    /// Parents come first.
    pub charts: Vec<Compiled<'a>>,
    /// The keys and types of all the values.
    pub shapes: Shapes,
    /// Why the terms do not tell what the charts do, if they do not.
    pub whole: Option<Unliftable>,
    /// Whether a limit ended the analysis, so that the templates may read more than the shapes say.
    pub is_cut_short: bool,
}

impl Analysis<'_> {
    /// What must hold for the chart at `position` to be on: conditions of the charts above it, each with its position.
    pub fn switches(&self, position: usize) -> Vec<(usize, Id)> {
        let keys = self.charts[position].unit.keys();
        let switch = |(at, chart): (usize, &Compiled<'_>)| {
            let name = keys.strip_prefix(&chart.unit.keys()[..])?.first()?;
            Some((at, chart.conditions.iter().find(|(own, _)| own == name)?.1))
        };
        self.charts.iter().enumerate().filter_map(switch).collect()
    }
}

/// What an analysis starts from.
pub struct Analyzer<'a> {
    /// The chart, with all its subcharts.
    pub top: &'a Unit,
    /// Their named templates.
    pub defines: &'a Defines,
    /// Values that the chart is known to accept.
    pub samples: &'a [Node],
    /// Kubernetes' types.
    pub schemas: &'a Schemas,
}

impl<'a> Analyzer<'a> {
    /// Lowers every chart, and infers the types of the values from all of them.
    pub fn analyze(&self, levels: &Levels) -> Analysis<'a> {
        let mut shapes = Shapes::new(&own_defaults(self.top, None));
        let (mut charts, mut written, mut whole) = (Vec::new(), Vec::<(Keys, Span)>::new(), None);
        // Helm runs a subchart's templates before its parent's, which then sees what they wrote.
        for unit in self.top.walk().into_iter().rev() {
            let attempt = |hides_writes: bool| {
                let (mut written, mut whole) = (written.clone(), None);
                (self.lower(unit, levels, hides_writes, &mut written, &mut whole), written, whole)
            };
            let size = |chart: &Compiled<'_>| chart.ir.terms(&chart.roots()).len();
            let exact = attempt(false);
            let shorter = (exact.0.size_of_states > 0).then(|| attempt(true)).filter(|hiding| {
                // Text is unlikely to read what is written deep in the values, so less is lost by hiding that.
                let is_deep = hiding.0.hidden_writes.iter().all(|keys| keys.len() > 1);
                let growth = size(&exact.0).saturating_sub(size(&hiding.0));
                let growth = if is_deep { growth.max(exact.0.size_of_states) } else { growth };
                exact.2.is_some() || growth * 100 > size(&hiding.0) * MOST_GROWTH_FOR_TEXT
            });
            let (chart, own_whole);
            (chart, written, own_whole) = shorter.unwrap_or(exact);
            whole = whole.or(own_whole);
            charts.insert(0, chart);
        }
        for chart in &mut charts {
            let values =
                chart.unit.keys().iter().fold(Shapes::ROOT, |parent, key| shapes.field_or_add(parent, key));
            chart.values = values;
            shapes[values].is_chart = true;
            shapes.add_null_keys(values, &chart.unit.tree.chart.values);
            let global = shapes.field_or_add(values, "global");
            if shapes[global].default.is_null() && values != Shapes::ROOT {
                shapes[global].default = cuechart_data::Map::new().into();
            }
            let above = self.top.tree.chart.values.get("global").filter(|_| values != Shapes::ROOT);
            above.into_iter().for_each(|above| shapes.add_null_keys(global, above));
            shapes.observe(&chart.ir, values, &[chart.roots(), chart.ir.commented.clone()].concat());
            // A key whose use came to nothing is still one that the chart knows.
            for path in chart.reads.keys().collect::<BTreeSet<_>>() {
                path.iter().fold(values, |parent, key| shapes.field_or_add(parent, key));
            }
            let documents: Vec<Id> =
                chart.pieces.iter().filter(|piece| piece.is_manifest).map(|piece| piece.result).collect();
            chart.sinks = shapes.follow(&chart.ir, values, &documents, self.schemas);
        }
        shapes.note_fallbacks(&mut charts[0]);
        for chart in &charts {
            // While a subchart is off, the charts above it may read on.
            let is_read_above = |path: &Keys| {
                let whole = [&chart.unit.keys()[..], path].concat();
                let mut above =
                    charts.iter().filter(|other| other.unit.keys().len() < chart.unit.keys().len());
                above.any(|other| {
                    whole
                        .strip_prefix(&other.unit.keys()[..])
                        .is_some_and(|rest| other.reads.contains_key(rest))
                })
            };
            let is_own =
                |path: &&Keys| chart.values == Shapes::ROOT || path[0] != "global" && !is_read_above(path);
            for path in chart.needed.iter().filter(is_own) {
                let map = shapes.at(chart.values, path.iter());
                map.into_iter().for_each(|map| shapes[map].is_needed = true);
            }
            for path in &chart.asked {
                let key = shapes.at(chart.values, path.iter());
                key.into_iter().for_each(|key| shapes[key].is_asked_for = true);
            }
        }
        shapes.sample(Shapes::ROOT, &self.top.defaults, &|_| false);
        for sample in self.samples {
            let text = json::to_string(sample);
            shapes.sample(Shapes::ROOT, sample, &|key| {
                text.contains("{{") && text.contains(&format!(".{key}"))
            });
        }
        for chart in &charts {
            // A library's values matter only to a chart that prints all of its own.
            for library in chart.unit.subcharts.iter().filter(|subchart| subchart.is_library()) {
                let is_unused = |field| shapes[field].uses == Default::default();
                if !shapes[chart.values].shows_any_key()
                    && shapes.field(chart.values, &library.name).is_some_and(is_unused)
                {
                    shapes[chart.values].remove_field(&library.name);
                }
            }
            let others =
                chart.unit.subcharts.iter().map(|subchart| subchart.name.clone()).chain(["tags".into()]);
            shapes[chart.values].also_known.extend(others);
            if let Some(schema) =
                chart.unit.tree.chart.schema.as_ref().and_then(|schema| json::parse(&schema.source.text).ok())
            {
                shapes[chart.values].has_schema = true;
                // A subchart's schema does not apply while it is off.
                shapes.admit(chart.values, &schema, &schema, 0, chart.values == Shapes::ROOT);
            }
        }
        for chart in charts.iter().filter(|chart| chart.values != Shapes::ROOT) {
            shapes.note_parents_defaults(chart.values, Some(&chart.unit.tree.chart.values));
        }
        shapes.settle();
        let is_cut_short = charts.iter().any(|chart| chart.is_cut_short);
        Analysis { top: self.top, charts, shapes, whole, is_cut_short }
    }

    /// `written` are the paths of the tree's values that have been written so far.
    fn lower(
        &self,
        unit: &'a Unit,
        levels: &Levels,
        hides_writes: bool,
        written: &mut Vec<(Keys, Span)>,
        whole: &mut Option<Unliftable>,
    ) -> Compiled<'a> {
        let mut ir = Ir::new(folder(), unit.meta.clone(), unit.defaults.clone());
        let mut lowerer = Lowerer::new(&mut ir, unit, self.defines);
        lowerer.hides_writes = hides_writes;
        let place = unit.keys();
        let own =
            written.iter().filter_map(|(path, span)| Some((path.strip_prefix(&place[..])?.to_vec(), *span)));
        let own: Vec<(Keys, Span)> = own.collect();
        lowerer.assume_written(&own);
        let pieces = unit
            .templates
            .iter()
            .map(|template| lower_file(&mut lowerer, unit, template, levels.get(&template.name)))
            .collect();
        written
            .extend(lowerer.written().into_iter().map(|(path, span)| ([&place[..], &path].concat(), span)));
        lowerer.check_written_globals(&own);
        let is_cut_short = lowerer.is_exhausted();
        let has_many_states =
            lowerer.states_for_text.len() > MOST_STATES_FOR_TEXT && !lowerer.replaces_values();
        let states = lowerer.states_for_text.iter().filter(|_| has_many_states);
        let size_of_states = states.map(|&state| lowerer.ir.terms(&[state]).len()).sum();
        let hidden = if hides_writes { lowerer.written() } else { lowerer.lost() };
        let Lowerer {
            kept,
            needed,
            asked,
            removed,
            recursions,
            reads_files,
            always_fails,
            reads,
            ways,
            whole: why,
            ..
        } = lowerer;
        let too_large =
            || Unliftable::new("it grows too large once its includes are expanded".into(), Span::NONE);
        *whole = whole.take().or(why).or_else(|| ir.is_exhausted().then(too_large));
        let values = ir.input(Input::Values);
        let subcharts = unit.subcharts.iter().filter(|subchart| !subchart.is_library());
        let conditions =
            subcharts.map(|subchart| (subchart.name.clone(), is_on(&mut ir, subchart, values))).collect();
        Compiled {
            unit,
            ir,
            values: Shapes::ROOT,
            pieces,
            always_fails,
            reads_files,
            size_of_states,
            needed,
            asked,
            removed,
            hidden_writes: hidden.into_iter().map(|(keys, _)| keys).collect(),
            routines: recursions
                .into_iter()
                .map(|own| Routine { template: own.template, parameters: own.parameters, body: own.body })
                .collect(),
            conditions,
            kept,
            ways,
            is_cut_short,
            reads,
            sinks: Sinks::default(),
        }
    }
}

fn lower_file(
    lowerer: &mut Lowerer<'_>,
    unit: &Unit,
    template: &Template,
    level: Option<&(Level, String)>,
) -> Piece {
    let (level, reason) = level.cloned().unwrap_or_default();
    let keep = (level == Level::Template).then(|| Unliftable::new(reason.clone(), template.span));
    let lowered = lowerer.file(template, level > Level::Readable, keep);
    let ir = &mut *lowerer.ir;
    let piece = |result: Id, text_reason: Option<String>| Piece {
        file: template.name.clone(),
        is_manifest: template.is_manifest(),
        result,
        refusals: lowered.refusals,
        text_reason,
    };
    if !template.is_manifest() {
        // Helm shows only the top chart's notes, though it runs them all.
        let is_shown = template.name == format!("{}/templates/NOTES.txt", unit.name);
        return piece(if is_shown { lowered.text } else { ir.str("") }, None);
    }
    let recovered = match level {
        Level::Readable | Level::Exact => {
            recover::documents(ir, lowered.text, level == Level::Exact).map_err(|why| why.0.to_owned())
        }
        Level::Text | Level::Template => Err(reason),
    };
    match recovered {
        Ok(documents) => piece(documents, None),
        Err(reason) => {
            let documents = ir.call(Function::ParseAll, &[lowered.text]);
            piece(documents, (level < Level::Template && !ir.is_constant(documents)).then_some(reason))
        }
    }
}

/// The defaults, in which a subchart's globals are only its own: its parent's are added when the
/// package is rendered.
fn own_defaults(unit: &Unit, parent: Option<&Unit>) -> Node {
    let mut defaults = unit.defaults.clone();
    let Some(map) = defaults.as_map_mut() else { return defaults };
    // Helm copies the globals into the defaults of a declared subchart, where they outlive a deletion above.
    if let Some(parent) =
        parent.filter(|parent| parent.subcharts.iter().all(|own| own.tree.dependency.is_none()))
    {
        let mut global = unit
            .tree
            .chart
            .values
            .get("global")
            .filter(|global| !global.is_null())
            .cloned()
            .unwrap_or_else(|| cuechart_data::Map::new().into());
        if let Some(given) =
            parent.tree.chart.values.get_in(&[&unit.name, "global"]).filter(|given| !given.is_null())
        {
            cuechart_helm::merge_values(&mut global, given.clone());
        }
        map.insert("global", global);
    }
    for subchart in &unit.subcharts {
        if let Some(own) = map.get_mut(&subchart.name) {
            *own = own_defaults(subchart, Some(unit));
        }
    }
    defaults
}

impl<'a> Compiled<'a> {
    /// A chart that was written from terms, and so needs no lowering. `refusals` is not empty where it fails.
    pub fn of_terms(unit: &'a Unit, mut ir: Ir, ways: Vec<Way>, refusals: Id) -> Compiled<'a> {
        let piece = Piece {
            file: unit.path.clone(),
            is_manifest: true,
            result: ir.null(),
            refusals,
            text_reason: None,
        };
        Compiled {
            unit,
            ir,
            values: Shapes::ROOT,
            pieces: vec![piece],
            always_fails: false,
            reads_files: false,
            routines: Vec::new(),
            conditions: Vec::new(),
            kept: FxHashMap::default(),
            ways,
            reads: Reads::default(),
            is_cut_short: false,
            size_of_states: 0,
            needed: BTreeSet::new(),
            asked: BTreeSet::new(),
            removed: BTreeSet::new(),
            hidden_writes: BTreeSet::new(),
            sinks: Sinks::default(),
        }
    }
    /// The terms that make up the chart.
    pub fn roots(&self) -> Vec<Id> {
        let pieces = self.pieces.iter().flat_map(|piece| [piece.result, piece.refusals]);
        let pieces = pieces.chain(self.routines.iter().map(|routine| routine.body));
        pieces.chain(self.conditions.iter().map(|&(_, condition)| condition)).collect()
    }
}
