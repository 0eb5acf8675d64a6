//! The fields of a struct.

use cuechart_cue::syntax::{self, Field, Presence};
use cuechart_data::{Kinds, Span};
use cuechart_term::Id;

use super::scope::{self, Env, Label, is_regular};
use super::{Evaluator, Fact, Place, Source, Vertex};
use crate::go::Go;

/// A field with a fixed label, as its first declaration has it.
pub struct Declaration {
    pub label: Label,
    pub presence: Presence,
    pub span: Span,
}

impl<'a> Evaluator<'a> {
    pub fn child(&mut self, vertex: Vertex, label: &Label) -> Vertex {
        let vertex = self.expand(vertex);
        if !self.cells[vertex].children.contains_key(label) {
            self.run_tasks(vertex, Some(label));
        }
        if let Some(&child) = self.cells[vertex].children.get(label) {
            return child;
        }
        let mut declared: Vec<(Place, &'a Field, Env<'a>, Option<&'a str>)> = Vec::new();
        self.terms.budget.look(self.cells[vertex].leaves.len());
        for leaf in &self.cells[vertex].leaves {
            let function = self.library.get(&leaf.literal.decls.as_ptr()).filter(|_| label.name() == "out");
            for &(position, field) in leaf.literal.fields.get(label).into_iter().flatten() {
                declared.push((leaf.place.at(position), field, leaf.env.clone(), function.copied()));
            }
        }
        let key = self.terms.str(label.name());
        for own in self.cells[vertex].computed.clone().into_iter().filter(|_| label.is_regular()) {
            let is_it = self.terms.equal(own.key, key);
            if self.terms.as_bool(is_it) != Some(false) {
                declared.push((own.place.under(&[is_it]), own.field, own.env, None));
            }
        }
        declared.sort_by(|a, b| a.0.rank.cmp(&b.0.rank));
        let (mut conjuncts, mut cases) = (Vec::new(), Vec::new());
        for (place, field, env, function) in declared {
            cases.extend(is_regular(field).then(|| self.guard(&place.frames)));
            match function {
                Some(name) => conjuncts.push((place, Source::Library(name, vertex, &field.value, env))),
                None => self.declare(field, &place, &env, &mut conjuncts),
            }
        }
        if label.is_regular() {
            for (guard, map) in self.maps(vertex) {
                let (has, value) = (self.terms.has(map, key), self.terms.get(map, key));
                let is_there = self.terms.and(&[guard, has]);
                cases.push(is_there);
                conjuncts.push((Place::default().under(&[is_there]), Source::Fact(Fact::Data(value))));
            }
            self.add_patterns(vertex, key, &mut conjuncts);
        }
        let exists = self.terms.or(&cases);
        let child = self.part(vertex, conjuncts, exists, 0);
        self.cells[child].name = Some(label.name().clone());
        *self.cells[vertex].children.entry(label.clone()).or_insert(child)
    }

    /// A field or an element of `parent`, inside `depth` loops or more.
    pub(super) fn part(
        &mut self,
        parent: Vertex,
        conjuncts: Vec<(Place, Source<'a>)>,
        exists: Id,
        depth: u32,
    ) -> Vertex {
        let known = self.cells[parent].known.clone();
        let exists = self.terms.decide(&known, exists);
        let known = self.terms.assuming(&known, exists, true);
        let part = self.vertex(conjuncts, known, depth.max(self.cells[parent].depth));
        let is_reopened = self.cells[parent].is_reopened;
        let cell = &mut self.cells[part];
        (cell.parent, cell.exists, cell.is_reopened) = (Some(parent), exists, is_reopened);
        part
    }

    /// The data that the vertex's fields may come from, and when.
    fn maps(&mut self, vertex: Vertex) -> Vec<(Id, Id)> {
        let all = self.data_cases(vertex);
        if all.len() > 1 && self.cells[vertex].leaves.is_empty() && !self.cells[vertex].is_busy {
            return vec![(self.terms.bool(true), self.term(vertex))];
        }
        all
    }

    /// Adds a field's value, and what its attributes bring in.
    fn declare(
        &mut self,
        field: &'a Field,
        place: &Place,
        env: &Env<'a>,
        conjuncts: &mut Vec<(Place, Source<'a>)>,
    ) {
        let unit = env.unit.clone();
        match unit.file.value(&field.value) {
            Ok(value) => conjuncts.push((place.clone(), Source::Expr(value, env.clone()))),
            Err(error) => self.fatal = Some(error.into()),
        }
        for attribute in
            field.attributes.iter().filter(|attribute| matches!(attribute.name.as_str(), "tag" | "embed"))
        {
            let is_named = |name: &str| {
                attribute.body.split(',').any(|part| part.trim().trim_start_matches("var=") == name)
            };
            let tag = self
                .tags
                .iter()
                .find(|(name, _)| attribute.name == "tag" && is_named(name))
                .map(|&(_, value)| value);
            let data = match self.program.injected(unit.package, unit.file, attribute) {
                Ok(data) => tag.or_else(|| data.map(|data| self.terms.constant(&data))),
                Err(errors) => {
                    self.fatal = Some(errors);
                    None
                }
            };
            conjuncts.extend(data.map(|data| (place.clone(), Source::Fact(Fact::Data(data)))));
        }
    }

    /// Adds the values of the patterns that a key matches.
    fn add_patterns(&mut self, vertex: Vertex, key: Id, conjuncts: &mut Vec<(Place, Source<'a>)>) {
        let leaves = self.cells[vertex].leaves.iter().filter(|leaf| !leaf.literal.patterns.is_empty());
        for leaf in leaves.cloned().collect::<Vec<_>>() {
            for field in &leaf.literal.patterns {
                let syntax::Label::Pattern(name, pattern) = &field.label else { continue };
                let pattern = self.delay(pattern, &leaf.env);
                let is_match = self.admits(pattern, key);
                let mut env = leaf.env.clone();
                if let Some(name) = name {
                    env = scope::named(&env, &name.name, self.data(key, 0));
                }
                conjuncts.push((leaf.place.under(&[is_match]), Source::Expr(&field.value, env)));
            }
        }
    }

    /// The fields with fixed labels, in the order of their first declarations that are regular.
    pub fn declarations(&mut self, vertex: Vertex) -> Vec<Declaration> {
        let vertex = self.expand(vertex);
        self.settle(vertex);
        let cell = &self.cells[vertex];
        let mut all: Vec<(Vec<usize>, Label, &Field)> = Vec::new();
        for leaf in &cell.leaves {
            for (label, fields) in &leaf.literal.fields {
                all.extend(
                    fields
                        .iter()
                        .map(|&(position, field)| (leaf.place.at(position).rank, label.clone(), field)),
                );
            }
        }
        for own in &cell.computed {
            all.extend(
                self.terms
                    .as_str(own.key)
                    .map(|key| (own.place.rank.clone(), Label::Regular(key.clone()), own.field)),
            );
        }
        all.sort_by(|a, b| (&a.0, a.1.name()).cmp(&(&b.0, b.1.name())));
        let mut strongest: rustc_hash::FxHashMap<Label, Presence> = Default::default();
        for (_, label, field) in &all {
            let presence = strongest.entry(label.clone()).or_insert(field.presence);
            *presence = field.presence.min(*presence);
        }
        all.retain(|(_, label, field)| {
            strongest.get(label) == Some(&field.presence) && strongest.remove(label).is_some()
        });
        all.into_iter()
            .map(|(_, label, field)| Declaration { label, presence: field.presence, span: field.label_span })
            .collect()
    }

    /// Where cue prints a field: with the first literal that has it. A literal stands where its last
    /// field does. This is cue's order unless literals that are operands of `&` leave it open.
    pub(super) fn output_rank(&self, vertex: Vertex, key: Id) -> Option<Vec<usize>> {
        let (cell, label) = (&self.cells[vertex], self.terms.as_str(key).cloned().map(Label::Regular));
        let is_own = |leaf: &&super::Leaf<'a>| {
            label.as_ref().is_some_and(|label| leaf.literal.fields.contains_key(label))
                || cell.computed.iter().any(|own| own.key == key && std::rc::Rc::ptr_eq(&own.env, &leaf.env))
        };
        let last = |leaf: &super::Leaf<'_>| {
            leaf.literal.fields.values().flatten().map(|&(position, _)| position).max()
        };
        cell.leaves
            .iter()
            .filter(is_own)
            .map(|leaf| last(leaf).map_or(vec![usize::MAX], |last| leaf.place.at(last).rank))
            .min()
    }

    /// The fields whose labels are not constants: the frames, the key and the value of each.
    pub(super) fn computed_fields(&mut self, vertex: Vertex, fixed: &[Id]) -> Vec<(Vec<Id>, Id, Vertex)> {
        let mut pending = self.cells[vertex].computed.clone();
        pending.retain(|own| !self.terms.is_constant(own.key));
        pending.sort_by(|a, b| a.place.rank.cmp(&b.place.rank));
        let mut found = Vec::new();
        while let Some(first) = pending.first() {
            let loops =
                first.place.frames.iter().rposition(|&frame| self.is_loop(frame)).map_or(0, |last| last + 1);
            let (key, mut frames) = (first.key, first.place.frames[..loops].to_vec());
            let is_same =
                |own: &mut super::Computed<'_>| own.key == key && own.place.frames.starts_with(&frames);
            let (mut conjuncts, mut cases) = (Vec::new(), Vec::new());
            for own in pending.extract_if(.., is_same).collect::<Vec<_>>() {
                let place = Place { frames: own.place.frames[loops..].to_vec(), rank: own.place.rank };
                cases.extend(is_regular(own.field).then(|| self.guard(&place.frames)));
                self.declare(own.field, &place, &own.env, &mut conjuncts);
            }
            self.add_patterns(vertex, key, &mut conjuncts);
            let exists = self.terms.or(&cases);
            let value = self.part(vertex, conjuncts, exists, self.depth_in(&frames));
            frames.extend(self.terms.conjuncts(self.exists(value)));
            for &label in fixed {
                let is_taken = self.terms.equal(key, label);
                frames.push(self.terms.not(is_taken));
            }
            found.extend(self.narrow(vertex, &frames).map(|frames| (frames, key, value)));
        }
        found
    }

    /// The binder of a loop over some data of the vertex, and each entry under the vertex's patterns.
    pub fn any_field(&mut self, vertex: Vertex, map: Id) -> Option<([Id; 3], Vertex)> {
        let vertex = self.expand(vertex);
        let depth = self.cells[vertex].depth;
        let variables = self.terms.bind(depth, map);
        let mut conjuncts = vec![(Place::default(), Source::Fact(Fact::Data(variables[2])))];
        self.add_patterns(vertex, variables[1], &mut conjuncts);
        // In the values, a key that matches no pattern is refused.
        let mut cases: Vec<Id> = conjuncts[1..].iter().map(|(place, _)| self.guard(&place.frames)).collect();
        cases.push(self.terms.bool(
            !self.terms.is_input(map) || self.cells[vertex].leaves.iter().any(|leaf| leaf.literal.is_open),
        ));
        let exists = self.terms.or(&cases);
        (conjuncts.len() > 1).then(|| (variables, self.part(vertex, conjuncts, exists, depth + 1)))
    }

    /// Whether some literal of the struct lets it have keys that none declares.
    pub fn is_open(&mut self, vertex: Vertex) -> bool {
        let vertex = self.expand(vertex);
        let leaves = &self.cells[vertex].leaves;
        leaves.is_empty()
            || leaves.iter().any(|leaf| leaf.literal.is_open || !leaf.literal.patterns.is_empty())
    }

    /// Whether the struct is an instance of a definition that it is itself a part of.
    pub fn is_recursive(&mut self, vertex: Vertex) -> bool {
        let vertex = self.expand(vertex);
        let own = || {
            self.cells[vertex]
                .leaves
                .iter()
                .filter(|leaf| leaf.literal.is_struct && !leaf.literal.fields.is_empty())
        };
        let mut ancestors =
            std::iter::successors(self.cells[vertex].parent, |&parent| self.cells[parent].parent);
        ancestors.any(|ancestor| {
            self.cells[ancestor]
                .leaves
                .iter()
                .any(|outer| own().any(|leaf| std::rc::Rc::ptr_eq(&leaf.literal, &outer.literal)))
        })
    }

    /// `base[key]`
    pub(super) fn index(&mut self, base: Vertex, key: Id, depth: u32) -> Vertex {
        /// More fields than this are looked up in a map rather than by a chain of conditions.
        const MOST_CASES: usize = 8;
        if let Some(name) = self.terms.as_str(key).cloned() {
            return self.child(base, &Label::Regular(name));
        }
        if let Some(element) = self.terms.as_int(key).and_then(|position| self.element(base, position, depth))
        {
            return element;
        }
        let holder = self.expand(base);
        let may_be_struct =
            self.terms.kinds(key).may_be(Kinds::STRING) && !self.cells[holder].leaves.is_empty();
        let members = if may_be_struct { self.members(holder, true, depth) } else { Vec::new() };
        let (mut conjuncts, mut cases) = (Vec::new(), Vec::new());
        // The chain also allows for a default in a field, which could still be replaced.
        if (1..=MOST_CASES).contains(&members.len())
            && (members.len() <= MOST_CASES / 2 || !self.is_finished(base, &mut Default::default()))
            && !members.iter().any(|member| self.has_loop(&member.frames))
        {
            for member in members {
                let place =
                    Place::default().under(&member.frames).under(&[self.terms.equal(key, member.key)]);
                cases.push(self.guard(&place.frames));
                conjuncts.push((place, Source::Vertex(member.value)));
            }
        } else {
            let whole = self.term(base);
            cases.push(self.terms.has(whole, key));
            conjuncts.push((Place::default(), Source::Fact(Fact::Data(self.terms.get(whole, key)))));
        }
        let exists = self.terms.or(&cases);
        self.part(holder, conjuncts, exists, depth)
    }
}
