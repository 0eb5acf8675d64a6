//! Keeping generated passwords, keys and certificates from one revision to the next.
//!
//! Nothing is stored for this, so it works on Helm's releases too. A *draw* is one call of a random function,
//! such as `randAlphaNum 16`. The source is rendered once to record its draws, and once with placeholders to
//! learn which fields depend on them. The old value of each draw is read off the same fields of the live
//! objects, or else of the stored manifest. The source is then rendered with those values in place of the
//! draws, so they flow wherever the fresh ones would have.
//! A last rendering with placeholders shows whether any Secret still depends on a fresh draw.

mod field;
mod past;
mod recover;

use std::sync::Arc;

use cuechart_apply::{History, Progress, Record};
use cuechart_bundle::{Bundle, Event, Object, Role, stored_form};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node};
use cuechart_helm::{Draw, Draws, Lookup, Observations, Origin};
use jiff::{SignedDuration, Timestamp};

pub(crate) use field::{Field, differing, without_checksums};
use field::{by_owner, differs_by_chance};
pub(crate) use past::SHORTEST_PASSWORD;
use past::{Past, identity};
use recover::shows;
pub(crate) use recover::{MOST_LAYERS, base64_runs};

/// A kept certificate that expires within this time gets a warning.
const NEAR_EXPIRY: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Added to the clock to find the fields that depend on it. It changes every part of a printed time.
pub(super) const ANOTHER_TIME: SignedDuration =
    SignedDuration::from_secs(((400 * 24 + 13) * 60 + 31) * 60 + 31);

/// Renders one release as often as it takes.
pub(super) struct Keeper<'a> {
    /// Gives its objects and hooks for some draws: from a source, or by filling the holes of a bundle.
    pub objects: &'a dyn Fn(Arc<Draws>) -> Result<Vec<Object>, Diagnostics>,
    pub cluster: &'a dyn Lookup,
    pub history: &'a History,
}

/// One rendering, and the draws that made it.
pub(super) struct Drawn {
    /// The objects and the hooks, with Secrets as the server stores them.
    pub objects: Vec<Node>,
    draws: Vec<Draw>,
    now: Timestamp,
    /// What the user should hear of.
    pub news: Vec<Progress>,
    /// The generated values that would be replaced.
    pub refusals: Diagnostics,
}

impl Drawn {
    /// The draws with which the source gives this rendering again.
    pub fn replay(&self) -> Draws {
        Draws { fixed: self.draws.clone(), now: self.now, ..Draws::default() }
    }

    /// The same, but each draw that is not `fixed` gives a placeholder.
    fn probe(&self, is_fixed: impl Fn(&Draw) -> bool) -> Draws {
        let fixed = self.draws.iter().filter(|draw| is_fixed(draw)).cloned().collect();
        Draws { fixed, uses_placeholders: true, now: self.now, ..Draws::default() }
    }
}

fn is_shown(draw: &Draw, fields: &[Field<'_>]) -> bool {
    draw.parts.iter().any(|part| fields.iter().any(|field| shows(&field.text, part)))
}

impl Keeper<'_> {
    fn render(&self, draws: Draws) -> Result<Drawn, Diagnostics> {
        let draws = Arc::new(draws);
        let objects = (self.objects)(draws.clone())?.iter().map(|object| stored_form(&object.node)).collect();
        let made = draws.made().clone();
        Ok(Drawn { objects, draws: made, now: draws.now, news: Vec::new(), refusals: Diagnostics::default() })
    }

    /// A rendering in which everything is fresh.
    pub fn first(&self, now: Timestamp) -> Result<Drawn, Diagnostics> {
        self.render(Draws { now, ..Draws::default() })
    }

    /// The rendering with the generated values that the release has now, unless it `rotates` them.
    pub fn keep(&self, first: Drawn, rotates: bool) -> Result<Drawn, Diagnostics> {
        if first.draws.is_empty() {
            return Ok(first);
        }
        let placeholders = self.render(first.probe(|_| false))?;
        let fields = differing(&first.objects, &placeholders.objects);
        if fields.is_empty() {
            return Ok(first);
        }
        let past = Past::read(self.cluster, self.history, if rotates { &[] } else { &fields })?;
        let offered: Vec<Draw> = first.draws.iter().filter_map(|draw| past.offer(draw, &fields)).collect();
        let mut drawn = match offered.is_empty() {
            true => first,
            false => self.render(Draws { offered, now: first.now, ..Draws::default() })?,
        };
        if !past.is_empty() {
            let unkept = self.render(drawn.probe(|draw| draw.origin != Origin::Fresh))?;
            let fields = differing(&drawn.objects, &placeholders.objects);
            let refusals = self.refusals(&drawn, &fields, &differing(&drawn.objects, &unkept.objects), &past);
            (drawn.news, drawn.refusals) = (news(&drawn, &fields), refusals);
        }
        self.steady_checksums(drawn, &placeholders)
    }

    fn refusals(
        &self,
        drawn: &Drawn,
        generated: &[Field<'_>],
        fresh: &[Field<'_>],
        past: &Past,
    ) -> Diagnostics {
        let events = Event::around(self.history.is_installed());
        let is_written = |field: &&Field<'_>| match Role::of(field.object) {
            Role::Hook(hook) => hook.events.iter().any(|event| events.contains(event)),
            role => role == Role::Object,
        };
        let is_replaced = |field: &&Field<'_>| {
            field.is_secret()
                && past.texts(field).iter().flatten().next().is_some_and(|old| *old != field.text)
        };
        let mut lost: Vec<&Field<'_>> = fresh.iter().filter(is_written).filter(is_replaced).collect();
        // A stand-in is a fresh value that does not match a kept one, such as a new key for a kept certificate.
        // No object may show it or be signed with it.
        for stand_in in
            drawn.draws.iter().flat_map(|draw| &draw.stand_ins).filter(|text| text.len() >= SHORTEST_PASSWORD)
        {
            let uses_it = |draw: &&Draw| {
                draw.origin != Origin::Kept
                    && draw.arguments.iter().any(|text| text.contains(stand_in.as_str()))
            };
            let tainted: Vec<_> =
                drawn.draws.iter().filter(uses_it).flat_map(|draw| &draw.parts).chain([stand_in]).collect();
            lost.extend(
                generated
                    .iter()
                    .filter(is_written)
                    .filter(|field| tainted.iter().any(|part| shows(&field.text, part))),
            );
        }
        let refusal = |(owner, names): (String, String)| {
            let message = format!("the generated values of the release cannot be kept in {names} of {owner}");
            Diagnostic::error(Code::GeneratedSecret, message)
                .with_help("give them as values, or pass --rotate-generated to replace every generated value")
        };
        Diagnostics(by_owner(lost).map(refusal).collect())
    }

    /// A template that is included for its checksum draws anew, so the checksum would change each time,
    /// and restart pods. So a draw that no object shows is given the result of a matching draw that one does.
    fn steady_checksums(&self, drawn: Drawn, placeholders: &Drawn) -> Result<Drawn, Diagnostics> {
        let fields = differing(&drawn.objects, &placeholders.objects);
        let (in_metadata, in_contents): (Vec<_>, Vec<_>) =
            fields.into_iter().partition(Field::is_in_metadata);
        let is_like =
            |a: &Draw, b: &Draw| a.function == b.function && a.arguments.first() == b.arguments.first();
        let shown: Vec<&Draw> = drawn.draws.iter().filter(|draw| is_shown(draw, &in_contents)).collect();
        let (mut replay, mut hidden) = (drawn.replay(), Vec::new());
        for draw in
            replay.fixed.iter_mut().filter(|draw| !shown.contains(&&**draw) && !is_shown(draw, &in_metadata))
        {
            let twins: Vec<_> = shown.iter().filter(|twin| is_like(twin, draw)).collect();
            if !twins.is_empty() && !in_metadata.is_empty() {
                draw.parts.clone_from(
                    &twins[hidden.iter().filter(|other| is_like(other, draw)).count() % twins.len()].parts,
                );
                hidden.push(draw.clone());
            }
        }
        if hidden.is_empty() {
            return Ok(drawn);
        }
        let steady = self.render(replay)?;
        // Only checksums may change by this. Any other field would get a password that is not its own.
        if !differing(&steady.objects, &drawn.objects).iter().all(Field::is_in_metadata) {
            return Ok(drawn);
        }
        Ok(Drawn { news: drawn.news, refusals: drawn.refusals, ..steady })
    }

    /// If the current revision has the same input, and its objects differ from the bundle's only by
    /// randomness and the clock, gives the bundle those objects and says so.
    pub fn settle(
        &self,
        drawn: &Drawn,
        seen: &Observations,
        bundle: &mut Bundle,
    ) -> Result<bool, Diagnostics> {
        let is_candidate = |record: &&Record| {
            record.status() == "deployed"
                && record.has_input_of(bundle)
                && record.manifest() != bundle.manifest()
        };
        let Some(current) = self.history.current().filter(is_candidate) else { return Ok(false) };
        let probe = drawn.probe(|draw| draw.origin == Origin::Kept);
        let objects = (self.objects)(Arc::new(Draws { now: probe.now + ANOTHER_TIME, ..probe }))?;
        let [mut other, mut old] = [Bundle::default(), Bundle::default()];
        other.arrange(Vec::new(), objects)?;
        old.arrange(Vec::new(), current.objects()?)?;
        let nodes = |bundle: &Bundle| {
            Node::from(bundle.objects().map(|object| object.node.clone()).collect::<Vec<_>>())
        };
        let all = [bundle, &other, &old].map(nodes);
        // A source may spell a password that it looks up otherwise than one that it draws, which only a checksum sees.
        let may_be_respelt = current.revision() == 1 && self.finds_only_itself(seen, bundle)?;
        let [new, other, before] =
            all.map(|all| if may_be_respelt { without_checksums(&all, false) } else { all });
        let is_settled = differs_by_chance(&new, &other, &before);
        if is_settled {
            (bundle.stages, bundle.hooks) = (old.stages, current.hooks()?);
        }
        Ok(is_settled)
    }

    /// Whether the source's lookups find something, and nothing but objects of the `bundle`.
    fn finds_only_itself(&self, seen: &Observations, bundle: &Bundle) -> Result<bool, Diagnostic> {
        let mut are_own = Vec::new();
        for [api_version, kind, namespace, name] in &seen.lookups {
            let wanted = [kind, namespace, name].map(|part| part.to_string());
            let is_own = bundle.objects().any(|object| identity(&object.node, &bundle.namespace) == wanted);
            are_own.extend(self.cluster.get(api_version, kind, namespace, name)?.map(|_| is_own));
        }
        Ok(!are_own.is_empty() && !are_own.contains(&false))
    }
}

fn news(drawn: &Drawn, fields: &[Field<'_>]) -> Vec<Progress> {
    let showing = |is_meant: &dyn Fn(&Draw) -> bool| {
        let parts: Vec<_> =
            drawn.draws.iter().filter(|draw| is_meant(draw)).flat_map(|draw| &draw.parts).collect();
        by_owner(fields.iter().filter(move |field| parts.iter().any(|part| shows(&field.text, part))))
    };
    let mut news = Vec::new();
    for (owner, names) in showing(&|draw| draw.origin == Origin::Kept) {
        news.push(Progress::Step(format!(
            "kept the generated {names} of {owner}; --rotate-generated replaces them"
        )));
    }
    for (owner, names) in showing(&|draw| draw.origin == Origin::Renewed) {
        news.push(Progress::Step(format!(
            "generated {names} of {owner} anew, since what they are made from has changed"
        )));
    }
    for draw in drawn.draws.iter().filter(|draw| draw.origin == Origin::Kept) {
        let Some(expiry) = draw.expiry().filter(|expiry| expiry.duration_since(drawn.now) < NEAR_EXPIRY)
        else {
            continue;
        };
        let Some(field) = fields.iter().find(|field| shows(&field.text, &draw.parts[0])) else { continue };
        let verb = if expiry < drawn.now { "expired" } else { "expires" };
        let message = format!(
            "the kept certificate {} of {} {verb} on {}",
            field.name(),
            field.owner(),
            expiry.strftime("%Y-%m-%d")
        );
        news.push(Progress::Warning(
            Diagnostic::warning(Code::CertificateExpiry, message).with_help("--rotate-generated replaces it"),
        ));
    }
    news
}

/// Lets the bundle replace the generated values that were rotated or renewed on purpose.
pub(super) fn allow_known_replacements(bundle: &mut Bundle, cluster: &dyn Lookup) -> Result<(), Diagnostic> {
    let mut generated = std::mem::take(&mut bundle.assumptions.generated);
    for secret in &mut generated {
        let own = ["Secret", &secret.namespace, &secret.name].map(String::from);
        let new = bundle.everything().find(|object| identity(&object.node, &bundle.namespace) == own);
        if let Some((live, new)) = cluster.get("v1", "Secret", &secret.namespace, &secret.name)?.zip(new) {
            let new = stored_form(&new.node);
            secret.keys.retain(|key| {
                live.get_in(&["data", key]).is_none_or(|old| Some(old) == new.get_in(&["data", key]))
            });
        }
    }
    generated.retain(|secret| !secret.keys.is_empty());
    bundle.assumptions.generated = generated;
    Ok(())
}
