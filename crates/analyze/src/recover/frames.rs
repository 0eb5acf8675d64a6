//! The conditions, loops and helpers that a piece of text sits in.

use cuechart_term::{Head, Id, Ir, Monoid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    If(Id),
    /// A binder, and a number that tells two loops over one collection apart.
    Loop(Id, u32),
    /// A helper's term, and a number that grows through the text.
    Helper(Id, u32),
}

/// The conjunction of the conditions among some frames.
pub fn condition(ir: &mut Ir, frames: &[Frame]) -> Id {
    let conditions: Vec<Id> = frames
        .iter()
        .filter_map(|frame| if let Frame::If(condition) = frame { Some(*condition) } else { None })
        .collect();
    ir.and(&conditions)
}

pub fn excludes(ir: &mut Ir, first: &[Frame], second: &[Frame]) -> bool {
    let conditions = [condition(ir, first), condition(ir, second)];
    !ir.is_possible(&conditions)
}

/// The frames of `inner` that `outer` does not already have.
pub fn relative(outer: &[Frame], inner: &[Frame]) -> Vec<Frame> {
    inner.iter().copied().filter(|frame| !outer.contains(frame)).collect()
}

/// The same, but a helper keeps all its own frames, so that it reads alike for all its callers.
pub fn relative_to_caller(outer: &[Frame], inner: &[Frame]) -> Vec<Frame> {
    let helper = inner.iter().position(|frame| matches!(frame, Frame::Helper(..)) && !outer.contains(frame));
    let (callers, own) = inner.split_at(helper.unwrap_or(inner.len()));
    [&relative(outer, callers), own].concat()
}

/// Whether a piece under `other` is sure to be there if one under `frames` is.
pub fn goes_with(frames: &[Frame], other: &[Frame]) -> bool {
    other.iter().all(|frame| matches!(frame, Frame::Helper(..)) || frames.contains(frame))
}

/// Joins pieces, each under its frames. Neighbours share the frames that they have in common.
pub fn group(ir: &mut Ir, monoid: Monoid, pieces: &[(&[Frame], Id)]) -> Id {
    let mut joined: Vec<Id> = Vec::new();
    let is_fixed: Vec<bool> = pieces
        .iter()
        .map(|&(frames, piece)| frames.is_empty() && monoid == Monoid::Text && ir.as_str(piece).is_some())
        .collect();
    let mut next = 0;
    let is_same_run = |a: &(&[Frame], Id), b: &(&[Frame], Id)| {
        next += 1;
        a.0.first() == b.0.first() && (!a.0.is_empty() || is_fixed[next - 1] && is_fixed[next])
    };
    for run in pieces.chunk_by(is_same_run) {
        let Some(&frame) = run[0].0.first() else {
            // Fixed lines are put together at once. One by one, a long file would take quadratic memory.
            let text: Option<String> = run.iter().map(|&(_, line)| Some(ir.as_str(line)?.as_str())).collect();
            joined.push(text.map_or(run[0].1, |text| ir.str(&text)));
            continue;
        };
        let inner: Vec<(&[Frame], Id)> = run.iter().map(|&(frames, piece)| (&frames[1..], piece)).collect();
        let body = group(ir, monoid, &inner);
        let piece = match frame {
            Frame::Loop(binder, _) => ir.each(monoid, binder, body),
            Frame::Helper(helper, _) => ir.inside_helper(helper, |_, _| body),
            Frame::If(condition) => {
                // `if` and its `else` arrive as two runs.
                let opposite = ir.not(condition);
                let earlier = joined.pop_if(|last| {
                    *ir.head(*last) == Head::If
                        && ir.arg(*last, 0) == opposite
                        && ir.is_empty(ir.arg(*last, 2))
                });
                match earlier {
                    Some(earlier) => ir.choose(opposite, ir.arg(earlier, 1), body),
                    None => ir.when(monoid, condition, body),
                }
            }
        };
        joined.push(piece);
    }
    ir.join(monoid, &joined)
}
