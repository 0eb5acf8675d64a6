//! The limits, as evaluation meets them. Passing one ends it all: no alternative of a disjunction may hide that.

use cuechart_data::limits::{BYTES_PER_STEP, INCLUDE_DEPTH, LOOP_LENGTH, NESTING, OUTPUT_SIZE};
use cuechart_data::{Diagnostic, Span};

use super::error::Res;
use super::session::Session;
use super::vertex::Vertex;

/// How many values may wait for each other for each level of [`INCLUDE_DEPTH`].
const WAITING_PER_CALL: usize = 100;

/// Values nest through calls as well as through brackets, so they may go this many times as deep.
const LEVELS_PER_BRACKET: usize = 8;

/// The deepest that values nest, counting fields, elements and calls.
pub(crate) fn max_depth() -> u16 {
    u16::try_from(NESTING.get() * LEVELS_PER_BRACKET).unwrap_or(u16::MAX)
}

impl<'a> Session<'a> {
    #[inline]
    fn enforce(&self, checked: Result<(), Diagnostic>, span: Span) -> Res<'a, ()> {
        if let (Err(error), None) = (checked, self.fatal.get()) {
            self.fatal.set(Some(self.outside(vec![error.at(span)], span)));
        }
        self.fatal.get().map_or(Ok(()), Err)
    }

    #[inline]
    pub(crate) fn spend(&self, steps: usize, span: Span) -> Res<'a, ()> {
        self.enforce(self.measure(steps), span)
    }

    /// Counts `steps` where no error can be given. A passed limit is then noticed at the next value.
    #[inline]
    pub(crate) fn note(&self, steps: usize) {
        let _ = self.measure(steps);
    }

    #[inline]
    fn measure(&self, steps: usize) -> Result<(), Diagnostic> {
        // Nothing in the arena is freed before the end, so what it has handed out is what the session holds.
        self.meter.spend_holding(steps, || self.bump.allocated_bytes() - self.bump.chunk_capacity())
    }

    /// The result of work elsewhere that can fail only by passing a limit.
    pub(crate) fn within_limits<T: Default>(&self, result: Result<T, Diagnostic>, span: Span) -> Res<'a, T> {
        result.or_else(|error| self.enforce(Err(error), span).map(|()| T::default()))
    }

    /// Before a text of this size is made.
    pub(crate) fn limit_size(&self, bytes: usize, span: Span) -> Res<'a, ()> {
        self.enforce(OUTPUT_SIZE.check(bytes, "the text is too long"), span)?;
        self.spend(bytes / BYTES_PER_STEP, span)
    }

    /// Before a list of this length is made.
    pub(crate) fn limit_length(&self, items: usize, span: Span) -> Res<'a, ()> {
        self.enforce(LOOP_LENGTH.check(items, "the list is too long"), span)
    }

    /// Before `vertex` is evaluated, with `height` others waiting for it.
    pub(super) fn limit_depth(&self, vertex: &Vertex<'a>, height: u32, span: Span) -> Res<'a, ()> {
        if vertex.depth > max_depth() {
            return self.enforce(
                Err(NESTING.error("values are nested too deep, perhaps by an endless recursion")),
                span,
            );
        }
        self.enforce(
            INCLUDE_DEPTH.check(height as usize / WAITING_PER_CALL, "too many values wait for each other"),
            span,
        )
    }
}
