//! cue's two orders of fields. Neither changes a value, but both show in what is rendered.
//!
//! A `for` clause sees fields in the order in which cue would have come across them: see [`Turn`].
//!
//! Output is sorted. Each struct literal says that its fields come in its order. Literals that are
//! merely written one after the other in a file also follow each other, while the operands of `&` do
//! not. The fields are sorted topologically under these edges, and by name where that leaves a choice.
//! So `x: {c: 1, b: 1}, x: {a: 1}` gives `c, b, a`, and `{c: 1, b: 1} & {a: 1}` gives `a, c, b`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cuechart_data::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ir::{Field, Member};
use super::label::Label;
use super::session::Session;
use super::vertex::{Body, Leaf, Link, Vertex};

/// When cue would get to a conjunct. It works through a queue, so what takes more steps comes later.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    steps: u8,
    /// The outermost leaf around it that took as many steps.
    anchor: u32,
    /// Whether it is an operand of `&`.
    pub is_operand: bool,
}

impl Turn {
    pub const FIRST: Turn = Turn { steps: 0, anchor: 0xff_ffff, is_operand: false };

    pub fn later(self) -> Turn {
        Turn { steps: self.steps.saturating_add(1), is_operand: self.is_operand, ..Turn::FIRST }
    }

    pub fn in_leaf(self, leaf: u32) -> Turn {
        Turn { anchor: self.anchor.min(leaf), ..self }
    }

    /// Notes that `field` is declared in this turn, at `offset`.
    pub fn rank(self, field: &Vertex<'_>, offset: u32) {
        field.rank.set(field.rank.get().min(self.at(offset)));
    }

    pub fn at(self, offset: u32) -> u64 {
        u64::from(self.steps) << 56 | u64::from(self.anchor) << 32 | u64::from(offset)
    }
}

/// The fields that one literal declares: the round of its loop, the offset in its file, and the index
/// in the body.
#[derive(Default)]
struct Run {
    position: Span,
    is_operand: bool,
    has_dynamic: bool,
    fields: SmallVec<[(u32, u32, usize); 8]>,
}

impl<'a> Session<'a> {
    /// The fields in the order of output.
    pub(crate) fn ordered_fields(&self, body: &'a Body<'a>) -> Vec<&'a Vertex<'a>> {
        let mut fields = body.fields.borrow().to_vec();
        let leaves = body.leaves.borrow();
        fields.sort_by_key(|field| field.rank.get());
        let mut declaring =
            leaves.iter().filter(|leaf| !leaf.literal.fields.is_empty() || !leaf.literal.optional.is_empty());
        let is_plain = declaring.nth(1).is_none()
            && fields.iter().all(|field| field.links().all(|link| !is_dynamic(&leaves, link)));
        if fields.len() < 2 || is_plain {
            return fields;
        }
        // Structs of one shape come by the thousand, and sort alike.
        let mut shape = SmallVec::<[usize; 64]>::new();
        for leaf in leaves.iter() {
            let origin = leaf.site.origin().map_or(0, |origin| std::ptr::from_ref(origin).addr());
            shape.extend([
                std::ptr::from_ref(leaf.literal).addr(),
                origin + usize::from(leaf.site.turn.is_operand),
            ]);
        }
        for field in &fields {
            shape.push(field.label().map_or(0, Label::id));
            shape.extend(field.links().filter_map(|link| link.leaf).map(|leaf| leaf as usize));
        }
        let known = self.orders.borrow().get(&shape[..]).copied();
        let order = known.unwrap_or_else(|| {
            let order = self.slice(&sorted(&leaves, &fields));
            self.orders.borrow_mut().insert(self.slice(&shape), order);
            order
        });
        order.iter().map(|&index| fields[index]).collect()
    }
}

/// The index of the fixed field of a literal that `link` comes from.
fn index_in<'a>(fields: &[Field<'a>], link: &Link<'a>) -> Option<usize> {
    let offset = std::ptr::from_ref(link.label_span).addr().checked_sub(fields.as_ptr().addr())?;
    Some(offset / size_of::<Field<'_>>()).filter(|&index| index < fields.len())
}

fn is_dynamic<'a>(leaves: &[Leaf<'a>], link: &Link<'a>) -> bool {
    link.leaf.map(|leaf| leaves[leaf as usize].literal).is_some_and(|literal| {
        !literal.members.is_empty()
            && index_in(literal.fields, link).or(index_in(literal.optional, link)).is_none()
    })
}

/// The indices of `fields` in the order of output.
fn sorted<'a>(leaves: &[Leaf<'a>], fields: &[&'a Vertex<'a>]) -> Vec<usize> {
    let mut runs: Vec<Run> = leaves
        .iter()
        .map(|leaf| Run {
            position: leaf.literal.span,
            is_operand: leaf.site.turn.is_operand,
            ..Run::default()
        })
        .collect();
    let mut first_leaves = FxHashMap::default();
    let run_of: Vec<usize> = (0..)
        .zip(leaves)
        .map(|(at, leaf)| *first_leaves.entry(std::ptr::from_ref(leaf.literal)).or_insert(at))
        .collect();
    let mut rounds = FxHashMap::default();
    let mut embedders = FxHashMap::default();
    for (at, leaf) in leaves.iter().enumerate() {
        for member in leaf.literal.members {
            if let Member::Embed(expr) = member {
                embedders.insert(std::ptr::from_ref(*expr), run_of[at]);
            }
        }
    }
    // A literal stands where its last field does, or else the reference that brought it.
    for (index, field) in fields.iter().enumerate() {
        for link in field.conjuncts() {
            let Some(leaf) = link.leaf.map(|leaf| leaf as usize) else { continue };
            let Leaf { literal, site } = leaves[leaf];
            let offset = index_in(literal.fields, link).filter(|_| literal.is_data);
            let (leaf, offset) = (run_of[leaf], offset.map_or(link.label_span.start, |offset| offset as u32));
            let round = rounds.entry((leaf, offset)).and_modify(|round| *round += 1).or_insert(0);
            runs[leaf].fields.push((*round, offset, index));
            runs[leaf].has_dynamic |= is_dynamic(leaves, link);
            runs[leaf].position =
                site.origin().map_or(link.label_span.or(literal.span), |origin| origin.span);
            if let Some(&host) = site.origin().and_then(|origin| embedders.get(&std::ptr::from_ref(origin))) {
                runs[host].position = runs[leaf].position;
            }
        }
    }
    // Optional fields that are absent still take their turns, and so hold others back.
    let mut labels: Vec<_> = fields.iter().map(|field| field.label()).collect();
    let mut indices: FxHashMap<_, _> = labels.iter().copied().zip(0..).collect();
    for (&run, leaf) in run_of.iter().zip(leaves).filter(|(_, leaf)| !leaf.literal.optional.is_empty()) {
        let run = &mut runs[run];
        for optional in leaf.literal.optional {
            let index = *indices.entry(Some(optional.label)).or_insert(labels.len());
            labels.extend((index == labels.len()).then_some(Some(optional.label)));
            run.fields.push((0, optional.span.start, index));
            if optional.span.start > run.position.start && !run.has_dynamic {
                run.position = optional.span;
            }
        }
        run.position = leaf.site.origin().map_or(run.position, |origin| origin.span);
    }
    runs.retain(|run| !run.fields.is_empty());
    runs.iter_mut().for_each(|run| run.fields.sort_unstable());
    runs.sort_by_key(|run| (run.position.file, run.position.start, run.has_dynamic));
    let mut order = sort(&edges(&runs, labels.len()), |index| labels[index].map_or("", Label::text));
    order.retain(|&index| index < fields.len());
    order
}

type Successors = Vec<SmallVec<[usize; 2]>>;

fn edges(runs: &[Run], count: usize) -> Successors {
    let is_unordered = |batch: &[Run]| batch.len() > 1 || batch[0].is_operand;
    let mut batches: Vec<(std::ops::Range<usize>, bool)> = Vec::new();
    let mut start = 0;
    for batch in runs.chunk_by(|a, b| a.position == b.position && !b.has_dynamic) {
        let end = start + batch.len();
        match batches.last_mut() {
            Some((last, true))
                if is_unordered(batch) && runs[last.start].position.file == batch[0].position.file =>
            {
                last.end = end;
            }
            _ => batches.push((start..end, is_unordered(batch))),
        }
        start = end;
    }

    let mut successors = vec![SmallVec::new(); count];
    let mut declared_by = vec![None; count];
    let mut frontier = SmallVec::<[usize; 4]>::new();
    for (batch, unordered) in batches {
        let file = runs[batch.start].position.file;
        if batch.start > 0 && runs[batch.start - 1].position.file != file {
            frontier.clear();
        }
        let mut ends = SmallVec::new();
        for at in batch {
            let mut before = frontier.clone();
            for &(.., field) in &runs[at].fields {
                if declared_by[field]
                    .is_some_and(|by: usize| by == at || (!unordered && runs[by].position.file == file))
                {
                    continue;
                }
                declared_by[field] = Some(at);
                before
                    .drain(..)
                    .filter(|&earlier| earlier != field)
                    .for_each(|earlier| successors[earlier].push(field));
                before.push(field);
            }
            ends.extend(before);
        }
        ends.sort_unstable();
        ends.dedup();
        frontier = ends;
    }
    successors
}

/// Sorts topologically. Fields that contradict each other's order come out together, by name.
fn sort<'n>(successors: &Successors, name: impl Fn(usize) -> &'n str) -> Vec<usize> {
    let component = components(successors);
    let mut members = vec![SmallVec::<[usize; 1]>::new(); successors.len()];
    let mut waiting = vec![0; successors.len()];
    for (field, later) in successors.iter().enumerate() {
        members[component[field]].push(field);
        later
            .iter()
            .filter(|&&next| component[next] != component[field])
            .for_each(|&next| waiting[component[next]] += 1);
    }
    members.iter_mut().for_each(|group| group.sort_by_key(|&field| name(field)));
    let entry = |group: usize| members[group].first().map(|&first| Reverse((name(first), group)));
    let mut ready: BinaryHeap<_> =
        (0..members.len()).filter(|&group| waiting[group] == 0).filter_map(entry).collect();
    let mut order = Vec::with_capacity(successors.len());
    while let Some(Reverse((_, group))) = ready.pop() {
        order.extend(&members[group]);
        for next in members[group].iter().flat_map(|&field| &successors[field]).map(|&next| component[next]) {
            if next != group {
                waiting[next] -= 1;
                ready.extend(entry(next).filter(|_| waiting[next] == 0));
            }
        }
    }
    order
}

/// The strongly connected component of each field, named by one of its members (Kosaraju).
fn components(successors: &Successors) -> Vec<usize> {
    let count = successors.len();
    let mut predecessors: Successors = vec![SmallVec::new(); count];
    let (mut finished, mut seen) = (Vec::with_capacity(count), vec![false; count]);
    let mut stack = Vec::new();
    for root in 0..count {
        stack.extend((!std::mem::replace(&mut seen[root], true)).then_some((root, 0)));
        while let Some((field, edge)) = stack.pop() {
            let Some(&next) = successors[field].get(edge) else {
                finished.push(field);
                continue;
            };
            predecessors[next].push(field);
            stack.push((field, edge + 1));
            stack.extend((!std::mem::replace(&mut seen[next], true)).then_some((next, 0)));
        }
    }
    let mut component = vec![usize::MAX; count];
    let mut reached = Vec::new();
    for root in finished.into_iter().rev() {
        reached.push(root);
        while let Some(field) = reached.pop() {
            if component[field] == usize::MAX {
                component[field] = root;
                reached.extend(&predecessors[field]);
            }
        }
    }
    component
}
