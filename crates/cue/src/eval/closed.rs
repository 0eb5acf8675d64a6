//! Closedness: given a finished struct, which of its fields are not allowed?
//!
//! Every conjunct carries its place in a tree of [`Scope`]s: the definitions, calls of `close` and embeddings
//! through which it arrived. Fields inherit the scope of their struct. Each closing scope that contributed a
//! literal must *vouch* for each field. It does so if one of the field's conjuncts lies inside it, or beside it
//! in a struct that embeds it.
//!
//! ```cue
//! #A: {x: int}
//! a: #A & {x: 1, y: 2}
//! b: {#A, y: 2}
//! ```
//!
//! `a.x` has a conjunct from inside `#A`, and `a.y` has none, so `y` is not allowed. `b.y` is written beside the
//! embedding, so it is. Patterns and optional fields need no rule of their own: they give each field that they
//! match a conjunct from their scope. The check runs last, when no field can gain another conjunct.
//!
//! As in cue, a reference leaves the scopes of its target behind: `#A.b` is closed, but with `a: #A`,
//! `a.b` is not.

use std::cell::Cell;

use smallvec::SmallVec;

use super::error::{Cause, Error, Res, Severity};
use super::ir::{Expr, Op};
use super::label::Label;
use super::reference::Target;
use super::schedule::Work;
use super::session::Session;
use super::vertex::{Body, Place, Vertex, flag};
use crate::syntax::Presence;

pub(crate) struct Scope<'a> {
    kind: ScopeKind<'a>,
    parent: Option<&'a Scope<'a>>,
    depth: u32,
    /// Whether it is a definition or lies in one.
    in_definition: bool,
    /// Whether it or anything around it closes.
    in_closer: bool,
    /// Whether it is a host that embeds a definition, which closes its own fields too.
    embeds_definition: Cell<bool>,
}

#[derive(Clone, Copy)]
pub(crate) enum ScopeKind<'a> {
    Definition,
    /// `close`, which closes this vertex and none below it.
    Close(&'a Vertex<'a>),
    /// A struct literal that embeds something, and the vertex that it was added to.
    Host(&'a Vertex<'a>),
    /// One embedding of the host above it.
    Embed,
}

impl<'a> Scope<'a> {
    pub fn inside(
        session: &Session<'a>,
        parent: Option<&'a Scope<'a>>,
        kind: ScopeKind<'a>,
    ) -> Option<&'a Scope<'a>> {
        let in_definition = matches!(kind, ScopeKind::Definition) || Scope::closes(parent);
        let in_closer = in_definition
            || matches!(kind, ScopeKind::Close(_) | ScopeKind::Host(_))
            || parent.is_some_and(|parent| parent.in_closer);
        Some(session.alloc(Scope {
            kind,
            parent,
            depth: depth(parent) + 1,
            in_definition,
            in_closer,
            embeds_definition: Cell::new(false),
        }))
    }

    /// The scope of a definition that is added to `vertex`.
    pub fn definition(
        session: &Session<'a>,
        parent: Option<&'a Scope<'a>>,
        vertex: &'a Vertex<'a>,
    ) -> Option<&'a Scope<'a>> {
        for scope in std::iter::successors(parent, |scope| scope.parent) {
            match scope.kind {
                ScopeKind::Host(owner) if std::ptr::eq(owner, vertex) && owner.parent.is_some() => {
                    scope.embeds_definition.set(true)
                }
                ScopeKind::Embed => {}
                _ => break,
            }
        }
        Scope::inside(session, parent, ScopeKind::Definition)
    }

    /// Whether structs below `scope` are closed.
    pub fn closes(scope: Option<&Scope<'_>>) -> bool {
        scope.is_some_and(|scope| scope.in_definition)
    }

    /// Whether something that was added in `first` need not be added in `second` too: they are the
    /// same, or lie in two embeddings of one struct.
    pub fn stands_in_for(first: Option<&'a Scope<'a>>, second: Option<&'a Scope<'a>>) -> bool {
        same(first, second)
            || first.zip(second).is_some_and(|(a, b)| a.vouches_for(second) && b.vouches_for(first))
    }

    /// Whether a `...` has opened this scope on the way from `owner` down to `vertex`.
    fn is_opened_above(&'a self, vertex: &'a Vertex<'a>, owner: &'a Vertex<'a>) -> bool {
        let above = std::iter::successors(vertex.parent, |above| above.parent)
            .take_while(|above| above.depth >= owner.depth);
        above.filter_map(|above| above.body.get()).any(|body| self.is_opened_in(body))
    }

    fn is_opened_in(&'a self, body: &Body<'a>) -> bool {
        body.leaves.borrow().iter().any(|leaf| leaf.literal.is_open && self.vouches_for(leaf.site.scope))
    }

    /// Whether a declaration in `other` counts as one of this closing scope.
    fn vouches_for(&'a self, mut other: Option<&'a Scope<'a>>) -> bool {
        let (mut own, mut below) = (Some(self), None);
        while !same(own, other) {
            if depth(own) >= depth(other) {
                below = own;
                own = own.and_then(|scope| scope.parent);
            } else {
                other = other.and_then(|scope| scope.parent);
            }
        }
        below.is_none_or(|below| matches!(below.kind, ScopeKind::Embed))
    }
}

fn depth(scope: Option<&Scope<'_>>) -> u32 {
    scope.map_or(0, |scope| scope.depth)
}

fn same<'a>(a: Option<&Scope<'a>>, b: Option<&Scope<'a>>) -> bool {
    a.map(std::ptr::from_ref) == b.map(std::ptr::from_ref)
}

impl<'a> Session<'a> {
    /// The scopes that must vouch for each field of `vertex`.
    fn closers(&self, vertex: &'a Vertex<'a>, body: &'a Body<'a>) -> SmallVec<[&'a Scope<'a>; 8]> {
        let leaves = body.leaves.borrow();
        let mut closers = SmallVec::<[&'a Scope<'a>; 8]>::new();
        for leaf in leaves.iter() {
            for scope in
                std::iter::successors(leaf.site.scope, |scope| scope.parent).take_while(|s| s.in_closer)
            {
                match scope.kind {
                    ScopeKind::Definition => {}
                    ScopeKind::Host(owner)
                        if scope.embeds_definition.get() && !scope.is_opened_above(vertex, owner) => {}
                    ScopeKind::Close(owner) if std::ptr::eq(owner, vertex) => {}
                    _ => continue,
                }
                if closers.iter().any(|seen| std::ptr::eq(*seen, scope)) {
                    break;
                }
                closers.push(scope);
            }
        }
        closers.retain(|closer| !closer.is_opened_in(body));
        closers
    }

    /// Marks the fields that are not allowed, and fails if any of them is more than optional.
    pub(super) fn check_closed(&self, vertex: &'a Vertex<'a>, body: &'a Body<'a>) -> Res<'a, ()> {
        if body.leaves.borrow().len() < 2 {
            return Ok(());
        }
        let closers = self.closers(vertex, body);
        let mut result = Ok(());
        for field in body.all_fields().filter(|field| !is_vouched_for(&closers, field)) {
            field.set(flag::FORBIDDEN);
            if result.is_ok() && field.presence.get() != Presence::Optional {
                result = Err(self.not_allowed(field));
            }
        }
        result
    }

    /// Fails on a field that no disjunction or task still to come could allow. Otherwise gives a
    /// digest of the fields that wait to be allowed.
    pub(super) fn check_closed_so_far(
        &self,
        vertex: &'a Vertex<'a>,
        body: &'a Body<'a>,
        work: &Work<'a>,
    ) -> Res<'a, usize> {
        let closers = self.closers(vertex, body);
        let pending = work.disjunctions.borrow();
        let mut digest: usize = 0;
        for field in body.all_fields().filter(|field| !is_vouched_for(&closers, field)) {
            let Some(label) = field.label().filter(|_| field.presence.get() != Presence::Optional) else {
                continue;
            };
            let mut alternatives =
                pending.iter().filter(|one| one.site.scope.is_some()).flat_map(|one| one.items);
            if work.unfinished() == 0 && !alternatives.any(|one| may_declare(one.expr, label)) {
                field.set(flag::FORBIDDEN);
                return Err(self.not_allowed(field));
            }
            digest = digest.wrapping_add(label.id().wrapping_mul(label.id() | 1).rotate_left(17));
        }
        Ok(digest)
    }

    pub(super) fn is_closed(&self, vertex: &'a Vertex<'a>) -> bool {
        let Target { vertex, is_closed } = self.holder(vertex.into());
        vertex.body.get().is_some_and(|body| {
            !self.closers(vertex, body).is_empty()
                || ((is_closed || is_in_definition(vertex)) && !has_ellipsis(body))
        })
    }

    /// Whether `vertex`, which lacks the field `label`, can never get it.
    pub(super) fn rules_out(&self, vertex: &'a Vertex<'a>, body: &'a Body<'a>, label: Label<'a>) -> bool {
        let in_definition = is_in_definition(vertex);
        if !label.is_regular()
            || !(in_definition || body.leaves.borrow().iter().any(|leaf| leaf.site.scope.is_some()))
        {
            return false;
        }
        let field = self.probe_field(vertex, body, label);
        (in_definition && field.last.get().is_none() && !has_ellipsis(body))
            || !self.allows(vertex, body, field)
    }

    /// Whether `vertex` could have `field`, which may come from [`Session::probe_field`].
    pub(crate) fn allows(&self, vertex: &'a Vertex<'a>, body: &'a Body<'a>, field: &'a Vertex<'a>) -> bool {
        is_vouched_for(&self.closers(vertex, body), field)
    }

    pub(super) fn not_allowed(&self, field: &'a Vertex<'a>) -> &'a Error<'a> {
        let span =
            field.conjuncts().map(|link| *link.label_span).find(|span| !span.is_none()).unwrap_or_default();
        self.alloc(Error { severity: Severity::Wrong, cause: Cause::NotAllowed, span, at: Some(field) })
    }
}

fn is_vouched_for<'a>(closers: &[&'a Scope<'a>], field: &'a Vertex<'a>) -> bool {
    closers.iter().all(|closer| field.links().any(|link| closer.vouches_for(link.conjunct.site.scope)))
        || !field.label().is_some_and(|label| label.is_regular())
}

fn is_in_definition<'a>(vertex: &'a Vertex<'a>) -> bool {
    let above = std::iter::successors(Some(vertex), |vertex| vertex.parent);
    above
        .map(|above| above.identity().place)
        .take_while(|place| !matches!(place, Place::Inline))
        .any(|place| matches!(place, Place::Field(label) if label.is_definition()))
}

fn has_ellipsis(body: &Body<'_>) -> bool {
    body.leaves.borrow().iter().any(|leaf| leaf.literal.is_open)
}

fn may_declare<'a>(expr: &Expr<'a>, label: Label<'a>) -> bool {
    let Op::Struct(literal) = expr.op else { return true };
    literal.is_open
        || !literal.members.is_empty()
        || literal.fields.iter().chain(literal.optional).any(|field| field.label == label)
}
