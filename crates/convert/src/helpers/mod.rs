//! Makes one definition of all the calls of a helper.
//!
//! Lowering inlines each call, since only then are its writes, its YAML and its types known. This pass takes the
//! inlined calls of one helper and finds the term that they have in common. Whatever differs becomes a parameter.
//! From `{app: "web", replicas: Values.web.count}` and `{app: "db", replicas: Values.db.count}` it makes
//! `{app: name, replicas: count}`, and each call becomes an `Apply` of that.
//!
//! That is sound whatever made the calls differ: putting a call's arguments into the definition gives back the term
//! that the call was. Calls that have too little in common get a definition each.

mod align;
mod common;
mod naming;
mod texts;
mod tuples;
mod types;

use std::collections::BTreeMap;

use cuechart_analyze::Compiled;
use cuechart_data::{Kinds, Str};
use cuechart_term::{Head, Id, Input, Ir, Monoid};
use rustc_hash::FxHashMap;

use common::{Common, Misfit};
pub use types::Types;

/// A body with parameters has more terms than this; a lighter one is clearer in place.
const LIGHT_BODY: usize = 4;
/// How many parameters a definition may have that the chart did not name.
const MOST_UNNAMED: usize = 16;
/// How many definitions of one helper a further call is tried against.
const MOST_TRIES: usize = 6;
/// The numbers of these parameters start here, past those of the templates that call themselves.
const FIRST_PARAMETER: u32 = 1 << 30;

/// One term for each of several calls. A call has none where it does not get that far.
pub type Tuple = Vec<Option<Id>>;

/// What some calls of a helper have in common.
pub struct Definition {
    pub template: Str,
    pub parameters: Vec<Parameter>,
    pub body: Id,
    /// How many different calls it stands for.
    pub calls: usize,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    /// The key under which the definition uses it.
    pub place: String,
    pub term: Id,
    /// What each call gives for it, still inlined.
    pub arguments: Tuple,
    /// Whether the chart gave it this name.
    pub is_named: bool,
}

/// A chart's definitions. In an `Apply`, their numbers follow those of the templates that call themselves.
#[derive(Default)]
pub struct Helpers {
    pub first: usize,
    pub definitions: Vec<Definition>,
    /// The inlined terms that each new one stands for.
    pub originals: FxHashMap<Id, Vec<Id>>,
}

struct Sharer<'a> {
    ir: &'a mut Ir,
    helpers: Helpers,
    /// The calls of each helper that has not been looked at yet.
    families: BTreeMap<Str, Vec<Id>>,
    /// The text of each call that is only a test of that text.
    tested: FxHashMap<Id, Id>,
    /// The definition of each call, and the call's position among those of that definition.
    calls: FxHashMap<Id, (usize, usize)>,
    bare: FxHashMap<Id, Id>,
    parameters: u32,
}

/// A definition, with the calls that it stands for and the size of all that is printed for it.
struct Cluster {
    calls: Vec<Id>,
    definition: Definition,
    size: usize,
}

/// Replaces the inlined calls in a chart's terms.
pub fn share(chart: &mut Compiled<'_>) -> Helpers {
    let mut families: BTreeMap<Str, Vec<Id>> = BTreeMap::new();
    for term in chart.ir.terms(&chart.roots()) {
        if let Head::Helper(name) = chart.ir.head(term) {
            families.entry(name.clone()).or_default().push(term);
        }
    }
    // `if include "name"` need not be a definition of its own where the text is one already.
    let mut tested = FxHashMap::default();
    for calls in families.values_mut() {
        let texts =
            calls.iter().filter(|&&call| chart.ir.kinds(call) == Kinds::STRING).copied().collect::<Vec<Id>>();
        tested.extend(texts.into_iter().map(|text| (chart.ir.truthy(text), text)));
        calls.retain(|call| !tested.contains_key(call));
    }
    let helpers = Helpers { first: chart.routines.len(), ..Helpers::default() };
    let (calls, bare) = Default::default();
    let mut sharer =
        Sharer { ir: &mut chart.ir, helpers, families, tested, calls, bare, parameters: FIRST_PARAMETER };
    let mut outside = Common::new(&mut sharer, &[]);
    let pieces = chart.pieces.iter_mut().flat_map(|piece| [&mut piece.result, &mut piece.refusals]);
    for root in pieces.chain(chart.routines.iter_mut().map(|function| &mut function.body)) {
        *root = outside.term(&[Some(*root)], "").unwrap_or(*root);
    }
    sharer.helpers
}

impl Sharer<'_> {
    /// The definition of a call and its position there, unless it is printed in place.
    fn definition_of(&mut self, call: Id) -> Option<(usize, usize)> {
        let Head::Helper(name) = self.ir.head(call).clone() else { return None };
        if let Some(calls) = self.families.remove(&name) {
            for Cluster { calls, definition, .. } in self.clusters(&name, &calls) {
                if !self.is_clearer_in_place(&definition) {
                    let number = self.helpers.definitions.len();
                    self.calls.extend(calls.into_iter().enumerate().map(|(at, call)| (call, (number, at))));
                    self.helpers.definitions.push(definition);
                }
            }
        }
        self.calls.get(&call).copied()
    }

    fn is_clearer_in_place(&self, definition: &Definition) -> bool {
        let is_part = definition.template.contains(cuechart_analyze::PART);
        let is_round = is_part && !definition.template.ends_with(cuechart_analyze::CHECKS);
        let needs_dot = |&term: &Id| match self.ir.head(term) {
            Head::Call(name) => name.runs_tpl(),
            head => *head == Head::Input(Input::Root),
        };
        let is_light = self.size(&[definition.body]) <= LIGHT_BODY
            && !self.ir.terms(&[definition.body]).iter().any(needs_dot);
        is_round && definition.calls < 2 || is_light && (is_part || !definition.parameters.is_empty())
    }

    /// Groups the calls of one helper, so that there is as little to read as may be.
    fn clusters(&mut self, name: &Str, calls: &[Id]) -> Vec<Cluster> {
        let mut singles: Vec<Cluster> =
            calls.iter().filter_map(|&call| self.cluster(name, vec![call]).ok()).collect();
        let apart = singles.iter().map(|single| single.size).sum();
        if let Some(all) = (singles.len() > 1).then(|| self.joined(name, calls.to_vec(), apart)).flatten() {
            return vec![all];
        }
        // The largest call has had the least folded away, and so explains the others best.
        singles.sort_by_key(|single| std::cmp::Reverse(single.size));
        let mut clusters: Vec<Cluster> = Vec::new();
        for single in singles {
            let joined = clusters.iter().enumerate().rev().take(MOST_TRIES).find_map(|(at, known)| {
                let calls = [&known.calls[..], &single.calls].concat();
                Some((at, self.joined(name, calls, known.size + single.size)?))
            });
            match joined {
                Some((at, cluster)) => clusters[at] = cluster,
                None => clusters.push(single),
            }
        }
        clusters
    }

    /// One definition for all of `calls`, if that is no more to read than the size that they have `apart`.
    fn joined(&mut self, name: &Str, calls: Vec<Id>, apart: usize) -> Option<Cluster> {
        let cluster = self.cluster(name, calls).ok()?;
        let unnamed = cluster.definition.parameters.iter().filter(|parameter| !parameter.is_named).count();
        let is_hollow = unnamed > 0 && self.size(&[cluster.definition.body]) <= LIGHT_BODY;
        (unnamed <= MOST_UNNAMED && !is_hollow && cluster.size <= apart).then_some(cluster)
    }

    fn cluster(&mut self, name: &Str, calls: Vec<Id>) -> Result<Cluster, Misfit> {
        let bodies: Tuple = calls.iter().map(|&call| Some(self.ir.arg(call, 0))).collect();
        let mut common = Common::new(self, &calls);
        let body = common.term(&bodies, "")?;
        let parameters = common.used_by(body);
        let unnamed = parameters.iter().filter(|parameter| !parameter.is_named);
        let given = unnamed.flat_map(|parameter| parameter.arguments.iter().flatten());
        let size = self.size(&[body]) + given.map(|&argument| 1 + self.size(&[argument])).sum::<usize>();
        let definition = Definition { template: name.clone(), parameters, body, calls: calls.len() };
        Ok(Cluster { calls, definition, size })
    }

    /// Roughly how much there is to read in some terms.
    fn size(&self, roots: &[Id]) -> usize {
        let ir = &*self.ir;
        let terms =
            ir.reachable(roots, |id| if matches!(ir.head(id), Head::Helper(_)) { 0 } else { usize::MAX });
        let weight = |term: Id| match ir.head(term) {
            Head::Str(text) => text.len() / 40,
            // Holes cut a long sentence into pieces that are each too short to count.
            Head::Join(Monoid::Text) => {
                1 + ir.args(term).iter().filter_map(|&piece| ir.as_str(piece)).map(Str::len).sum::<usize>()
                    / 16
            }
            Head::Input(_) | Head::Sure | Head::Show(_) | Head::Get | Head::Parameter(_) => 0,
            _ => 1,
        };
        terms.into_iter().map(weight).sum()
    }
}
