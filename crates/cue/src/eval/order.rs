//! cue's order of fields.
//!
//! Each struct literal says that its fields come in its order. Literals that are merely written one
//! after the other in a file also follow each other, while the operands of `&` do not. The fields
//! are sorted topologically under these edges, and by name where the edges leave a choice.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cuechart_data::Span;
use smallvec::SmallVec;

use super::session::Session;
use super::vertex::{Body, Vertex};

/// The fields that one literal declares, as offsets in its file and indices in the body.
struct Run {
    position: Span,
    is_operand: bool,
    is_repeat: bool,
    fields: SmallVec<[(u32, usize); 8]>,
}

impl<'a> Session<'a> {
    pub(crate) fn ordered_fields(&self, body: &'a Body<'a>) -> Vec<&'a Vertex<'a>> {
        let fields = body.fields.borrow();
        let leaves = body.leaves.borrow();
        if fields.len() < 2 || matches!(leaves[..], [leaf] if leaf.literal.members.is_empty()) {
            return fields.to_vec();
        }
        let mut runs: Vec<Run> = leaves
            .iter()
            .map(|leaf| Run {
                position: leaf.literal.span,
                is_operand: leaf.is_operand,
                is_repeat: false,
                fields: SmallVec::new(),
            })
            .collect();
        for (index, field) in fields.iter().enumerate() {
            for link in field.links() {
                let Some(leaf) = link.leaf.map(|leaf| leaf as usize) else { continue };
                let literal = leaves[leaf].literal;
                let run = &mut runs[leaf];
                let offset = if literal.is_data {
                    data_offset(literal, link.label_span)
                } else {
                    link.label_span.start
                };
                run.fields.push((offset, index));
                run.position = link
                    .conjunct
                    .site
                    .trail
                    .map_or(link.label_span.or(run.position), |trail| trail.origin.span);
                run.is_repeat = !literal.members.is_empty() && literal.fields.is_empty();
            }
        }
        runs.retain(|run| !run.fields.is_empty());
        runs.iter_mut().for_each(|run| run.fields.sort_unstable());
        runs.sort_by_key(|run| (run.position.file, run.position.start));
        let successors = edges(&runs, fields.len());
        let name = |index: usize| fields[index].label().map_or("", |label| label.text());
        sort(&successors, name).into_iter().map(|index| fields[index]).collect()
    }
}

/// The rank of a field in data, whose labels may have no position.
fn data_offset(literal: &super::ir::Struct<'_>, label_span: &Span) -> u32 {
    let offset = std::ptr::from_ref(label_span).addr() - literal.fields.as_ptr().addr();
    (offset / size_of::<super::ir::Field<'_>>()) as u32
}

type Successors = Vec<SmallVec<[usize; 2]>>;

fn edges(runs: &[Run], count: usize) -> Successors {
    let is_unordered = |batch: &[Run]| batch.len() > 1 || batch[0].is_operand;
    let mut batches: Vec<(std::ops::Range<usize>, bool)> = Vec::new();
    let mut start = 0;
    for batch in runs.chunk_by(|a, b| a.position == b.position && !b.is_repeat) {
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
            for &(_, field) in &runs[at].fields {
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
