//! Closedness.
//!
//! Every conjunct carries its place in a tree of scopes: the definitions, calls of `close` and
//! embeddings through which it arrived. Fields inherit the scope of their struct. A closing scope
//! that a struct literal of a vertex lies in must vouch for each of the vertex's fields. It does so
//! if one of the field's conjuncts lies inside it, or beside it in a struct that embeds it.

use smallvec::SmallVec;

use super::error::{Cause, Error, Res, Severity};
use super::session::Session;
use super::vertex::{Body, Vertex, flag};
use crate::syntax::Presence;

pub(crate) struct Scope<'a> {
    kind: ScopeKind<'a>,
    parent: Option<&'a Scope<'a>>,
    depth: u32,
    /// Whether it is a definition or lies in one.
    in_definition: bool,
    /// Whether it or anything around it closes.
    in_closer: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum ScopeKind<'a> {
    Definition,
    /// `close`, which closes this vertex and none below it.
    Close(&'a Vertex<'a>),
    /// A struct literal that embeds something.
    Host,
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
            || matches!(kind, ScopeKind::Close(_))
            || parent.is_some_and(|parent| parent.in_closer);
        Some(session.alloc(Scope { kind, parent, depth: depth(parent) + 1, in_definition, in_closer }))
    }

    /// Whether structs below `scope` are closed.
    pub fn closes(scope: Option<&Scope<'_>>) -> bool {
        scope.is_some_and(|scope| scope.in_definition)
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

/// Moves the scopes of a target's conjuncts below the scope of the reference to it.
pub(super) struct Graft<'a> {
    base: Option<&'a Scope<'a>>,
    moved: SmallVec<[(&'a Scope<'a>, Option<&'a Scope<'a>>); 8]>,
}

impl<'a> Graft<'a> {
    pub fn onto(base: Option<&'a Scope<'a>>) -> Graft<'a> {
        Graft { base, moved: SmallVec::new() }
    }

    pub fn apply(&mut self, session: &Session<'a>, scope: Option<&'a Scope<'a>>) -> Option<&'a Scope<'a>> {
        let Some(old) = scope else { return self.base };
        // A scope that encloses the reference too has closed neither side against the other.
        let mut around = std::iter::successors(self.base, |scope| scope.parent);
        if around.find(|scope| scope.depth <= old.depth).is_some_and(|scope| std::ptr::eq(scope, old)) {
            return self.base;
        }
        if let Some((_, new)) = self.moved.iter().rev().take(64).find(|(seen, _)| std::ptr::eq(*seen, old)) {
            return *new;
        }
        let parent = crate::with_stack(|| self.apply(session, old.parent));
        let new = match old.kind {
            ScopeKind::Close(_) => parent,
            kind => Scope::inside(session, parent, kind),
        };
        self.moved.push((old, new));
        new
    }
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
                    ScopeKind::Close(owner) if std::ptr::eq(owner, vertex) => {}
                    _ => continue,
                }
                if closers.iter().any(|seen| std::ptr::eq(*seen, scope)) {
                    break;
                }
                closers.push(scope);
            }
        }
        closers.retain(|closer| {
            !leaves.iter().any(|leaf| leaf.literal.is_open && closer.vouches_for(leaf.site.scope))
        });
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
            field.reset();
            field.set(flag::FORBIDDEN);
            if result.is_ok() && field.presence.get() != Presence::Optional {
                result = Err(self.not_allowed(field));
            }
        }
        result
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
