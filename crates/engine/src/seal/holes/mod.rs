//! Leaving holes in a bundle for the secrets that its source draws or looks up.
//!
//! It is done by experiment. The source is rendered with samples in place of those secrets, and a marker goes
//! wherever a sample shows. That is right only if the source does nothing else with them, so it is rendered again
//! with other samples, and without each Secret and key. Filling the holes must give each of those renderings.

mod blank;
mod samples;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_bundle::{Bundle, Filler, Filling, Hole, MARKER_START, Object, marker, stored_form};
use cuechart_data::{Diagnostic, Map, Node, Path, json};
use cuechart_helm::{Draw, Draws, Lookup, Rendered, UserValues};
use jiff::Timestamp;

use super::assumptions::{readable_keys, secret_with};
use crate::check::Run;
use crate::release::generated::{Field, differing, without_checksums};
use crate::release::sealed::caller;
use crate::stack::at_mut;
use blank::Blanker;
use samples::{Key, Round};

/// Each costs two renderings.
const MOST_KEYS: usize = 32;

/// What a source might escape, quote or cut at.
const AWKWARD: &str = "\"'\\ $&+/:#<%";

/// The texts that looked-up Secrets hold. Those without a text here are not found.
type Found = Vec<(Key, String)>;

#[derive(Debug)]
struct Cluster(Found);

impl Cluster {
    fn secret(&self, namespace: &str, name: &str) -> Option<Node> {
        let own = self.0.iter().filter(|(key, _)| key.namespace == namespace && key.secret == name);
        let data: Map = own.map(|(key, text)| (key.key.as_str(), BASE64_STANDARD.encode(text))).collect();
        (!data.is_empty()).then(|| secret_with(name, data.into()))
    }
}

impl Lookup for Cluster {
    fn get(&self, _: &str, kind: &str, namespace: &str, name: &str) -> Result<Option<Node>, Diagnostic> {
        Ok(self.secret(namespace, name).filter(|_| kind == "Secret"))
    }
}

fn found(round: Round, keys: &[Key]) -> Found {
    keys.iter().map(|key| (key.clone(), round.found(key))).collect()
}

/// One rendering with samples.
struct Sampled {
    objects: Vec<Object>,
    notes: String,
    draws: Vec<Draw>,
    found: Found,
}

/// A rendering with markers.
struct Blanked {
    objects: Vec<Node>,
    notes: String,
    blanker: Blanker,
}

impl Sampled {
    fn nodes(&self) -> Vec<Node> {
        self.objects.iter().map(|object| object.node.clone()).collect()
    }

    /// With markers, and with what the Secrets' holes are when the source finds nothing, as in `unfound`.
    fn blanked(&self, unfound: Option<&Sampled>) -> Blanked {
        let mut blanker = Blanker::default();
        blanker.look_for(&self.draws, &self.found);
        let plain = |object: &Object| without_checksums(&object.node, false);
        let objects: Vec<Node> = self.objects.iter().map(|object| blanker.node(&plain(object), "")).collect();
        let notes = blanker.text(&self.notes, "notes");
        let mut blanked = Blanked { objects, notes, blanker };
        unfound.into_iter().for_each(|unfound| blanked.learn_otherwise(unfound));
        blanked
    }
}

impl Blanked {
    /// Where one key of a Secret is a whole field, that field of `unfound` shows what takes its place.
    fn learn_otherwise(&mut self, unfound: &Sampled) {
        let (blanker, others) = (&mut self.blanker, unfound.nodes());
        blanker.look_for(&unfound.draws, &[]);
        let mut learnt: BTreeMap<String, String> = BTreeMap::new();
        for (object, other) in self.objects.iter().zip(&others) {
            for field in differing(std::slice::from_ref(object), std::slice::from_ref(other)) {
                let Some(hole) = blanker.holes.iter().find(|hole| marker(&hole.name, None) == field.text)
                else {
                    continue;
                };
                let (hole, name) = (hole.clone(), field.last_key());
                let text = other.at(&field.path.0).and_then(|node| node.as_str()).unwrap_or("");
                match &hole.filling {
                    Filling::Secret { .. } if !learnt.contains_key(&field.text) => {
                        learnt.insert(field.text.clone(), blanker.text(text, name));
                    }
                    Filling::Call { function, arguments } if function == "b64dec" => {
                        let secret = arguments.first().and_then(|one| one.as_str()).unwrap_or("");
                        if !learnt.contains_key(secret) {
                            let plain = blanker.text(text, name);
                            learnt.insert(secret.into(), blanker.call("b64enc", plain, name));
                        }
                    }
                    _ => {}
                }
            }
        }
        for Hole { name, filling } in &mut blanker.holes {
            if let Filling::Secret { otherwise, .. } = filling {
                *otherwise = learnt.remove(&marker(name, None)).unwrap_or_default();
            }
        }
    }

    /// The objects and the notes if just these `keys` are found. Draws are numbered as they are needed, so two
    /// renderings give the same here if they differ only in their samples.
    fn filled(&self, keys: &[Key]) -> Option<(Vec<Node>, String)> {
        let draws = Draws { sampler: Some(Round::First.sampler()), ..Draws::default() };
        let (mut call, cluster) = (caller(Arc::new(draws)), Cluster(found(Round::First, keys)));
        let find = |namespace: &str, name: &str| Ok(cluster.secret(namespace, name));
        let mut filler = Filler::new(&self.blanker.holes, &mut call, &find);
        let objects = self.objects.iter().map(|object| filler.node(object)).collect::<Result<_, _>>();
        objects.ok().zip(filler.text(&self.notes).ok())
    }

    fn used_keys(&self) -> Vec<Key> {
        self.blanker.holes.iter().filter_map(key_of).collect()
    }
}

fn key_of(hole: &Hole) -> Option<Key> {
    let Filling::Secret { namespace, secret, key, .. } = hole.filling.clone() else { return None };
    Some(Key { namespace, secret, key })
}

struct Experiment<'a> {
    run: &'a Run<'a>,
    values: &'a UserValues,
    /// What the source looks up when it finds nothing.
    questions: &'a BTreeSet<[cuechart_data::Str; 4]>,
    now: Timestamp,
}

/// `bundle`, which holds `rendered`, with holes. `None` if it needs none, or if no holes would be right.
pub(super) fn open(
    run: &Run<'_>,
    values: &UserValues,
    rendered: &Rendered,
    bundle: &Bundle,
) -> Option<Bundle> {
    let has_marker = |object: &Object| json::to_string(&object.node).contains(MARKER_START);
    if !rendered.observations.used_volatile
        || run.options.render.lookup.is_some()
        || bundle.notes.contains(MARKER_START)
        || bundle.everything().any(has_marker)
    {
        return None;
    }
    let readable = readable_keys(run.source, &run.source.merged_values(values).ok()?);
    let mut keys = BTreeSet::new();
    for lookup in &bundle.assumptions.lookups {
        if lookup.kind == "Secret" && !lookup.name.is_empty() && !lookup.namespace.is_empty() {
            let own = bundle.everything().find(|one| (one.kind(), one.name()) == ("Secret", &lookup.name));
            let own =
                own.and_then(|own| stored_form(&own.node).get("data")?.as_map().cloned()).unwrap_or_default();
            let key = |key| Key { namespace: lookup.namespace.clone(), secret: lookup.name.clone(), key };
            keys.extend(readable.iter().cloned().chain(own.keys().map(String::from)).map(key));
        }
    }
    let experiment =
        Experiment { run, values, questions: &rendered.observations.lookups, now: Timestamp::now() };
    let with_lookups =
        (!keys.is_empty()).then(|| experiment.attempt(&Vec::from_iter(keys), bundle)).flatten();
    with_lookups.or_else(|| experiment.attempt(&[], bundle))
}

impl Experiment<'_> {
    fn render(&self, round: Round, found: Found) -> Option<Sampled> {
        self.render_with(Draws { uses_placeholders: true, ..self.draws(round) }, found)
    }

    fn draws(&self, round: Round) -> Draws {
        Draws { sampler: Some(round.sampler()), now: self.now, ..Draws::default() }
    }

    fn render_with(&self, draws: Draws, found: Found) -> Option<Sampled> {
        let (mut options, draws) = (self.run.options.clone(), Arc::new(draws));
        (options.skip_crds, options.render.draws) = (true, Some(draws.clone()));
        options.render.lookup = (!found.is_empty()).then(|| Arc::new(Cluster(found.clone())) as _);
        let rendered = Run { options: &options, ..*self.run }.render(self.values).ok()?;
        // What one answer leads the source to ask next is not among the bundle's assumptions.
        rendered.observations.lookups.is_subset(self.questions).then(|| Sampled {
            objects: super::objects(&rendered.documents),
            notes: rendered.notes,
            draws: draws.made().clone(),
            found,
        })
    }

    /// The bundle with holes for the draws, and for those of the `offered` keys that the source reads.
    fn attempt(&self, offered: &[Key], bundle: &Bundle) -> Option<Bundle> {
        let all = self.render(Round::First, found(Round::First, offered))?.blanked(None);
        let keys =
            Some(all.used_keys()).filter(|keys| keys.len() <= MOST_KEYS && !all.blanker.holes.is_empty())?;
        let [first, second] =
            [Round::First, Round::Second].map(|round| self.render(round, found(round, &keys)));
        let (first, second) = (first?, second?);
        let unfound = if keys.is_empty() { None } else { Some(self.render(Round::Third, Vec::new())?) };
        let blanked = first.blanked(unfound.as_ref());
        let whole = blanked.filled(&keys)?;
        if [all, second.blanked(None)].iter().any(|other| other.filled(&keys).as_ref() != Some(&whole)) {
            return None;
        }

        let agrees = |found: Found| {
            let keys: Vec<Key> = found.iter().map(|(key, _)| key.clone()).collect();
            let objects = |blanked: &Blanked| blanked.filled(&keys).map(|(objects, _)| objects);
            let real = self.render(Round::Third, found).and_then(|real| objects(&real.blanked(None)));
            real.is_some() && real == objects(&blanked)
        };
        let just = |is_kept: &dyn Fn(&Key) -> bool| {
            found(Round::Third, &keys).into_iter().filter(|(key, _)| is_kept(key)).collect::<Found>()
        };
        let secrets: BTreeSet<_> = keys.iter().map(|key| (&key.namespace, &key.secret)).collect();
        let without = |secret| agrees(just(&|key| (&key.namespace, &key.secret) != secret));
        if !secrets.iter().copied().all(without) || (secrets.len() > 1 && !agrees(Vec::new())) {
            return None;
        }

        let mut open = self.with_markers(&first, &second, &blanked, unfound.as_ref(), bundle)?;
        for hole in &mut open.holes {
            if let (Some(own), Filling::Secret { is_required, is_plain, .. }) =
                (key_of(hole), &mut hole.filling)
            {
                let mut others = just(&|key| *key != own);
                let (key, text) =
                    (Key { key: "cuechart-other".into(), ..own.clone() }, Round::Third.found(&own));
                *is_required = !agrees([others.clone(), vec![(key, text.clone())]].concat());
                others.push((own, format!("{}{AWKWARD}{}", &text[..12], &text[12..])));
                *is_plain = !agrees(others);
            }
        }
        open.assumptions
            .lookups
            .retain(|one| one.kind != "Secret" || !secrets.contains(&(&one.namespace, &one.name)));
        Some(open)
    }

    /// `first` as a bundle. Random names and the like are no secrets, and must be the same for a reviewer as for
    /// the applier, so they are drawn now.
    fn with_markers(
        &self,
        first: &Sampled,
        second: &Sampled,
        blanked: &Blanked,
        unfound: Option<&Sampled>,
        bundle: &Bundle,
    ) -> Option<Bundle> {
        let (mut fixed, mut call) = (Vec::new(), caller(Arc::default()));
        for draw in &first.draws {
            if blanked.blanker.nonces.contains(&(draw.function.to_string(), draw.turn)) {
                let arguments = json::parse(draw.sampled_with.as_ref()?).ok()?;
                let text = call(&draw.function, arguments.as_list()?).ok()?;
                fixed.push(Draw { parts: vec![text.as_str()?.into()], sampled_with: None, ..draw.clone() });
            }
        }
        let last = self.render_with(Draws { fixed, ..self.draws(Round::First) }, first.found.clone())?;
        if differing(
            &last.nodes().iter().map(stored_form).collect::<Vec<_>>(),
            &first.nodes().iter().map(stored_form).collect::<Vec<_>>(),
        )
        .iter()
        .any(Field::is_secret)
        {
            return None;
        }

        let Blanked { mut objects, notes, mut blanker } = last.blanked(unfound);
        let texts: Vec<String> = objects.iter().map(|object| json::to_string(object)).collect();
        let markers =
            blanker.holes.iter().flat_map(|hole| [None, Some("Cert")].map(|part| marker(&hole.name, part)));
        let shown: String = markers.filter(|one| texts.iter().any(|text| text.contains(one))).collect();
        if shown.is_empty() {
            return None;
        }
        for (at, object) in objects.iter_mut().enumerate() {
            let [own, first, second] = [&last, first, second].map(|sampled| sampled.objects.get(at));
            let (own, first, second) = (&own?.node, &first?.node, &second?.node);
            let checksums = differing(std::slice::from_ref(own), &[without_checksums(own, false)]);
            for Field { path: Path(steps), text, .. } in checksums {
                let follows_secrets = first.at(&steps) != second.at(&steps);
                *at_mut(object, &Path(steps))? = match follows_secrets {
                    true => blanker.call("sha256sum", format!("{text}{shown}"), "checksum").into(),
                    false => text.into(),
                };
            }
        }
        let objects = last.objects.into_iter().zip(objects).map(|(own, node)| match own.node == node {
            true => own,
            false => Object::from_node(own.source, node),
        });
        let mut open = Bundle { holes: blanker.holes, notes, hooks: Vec::new(), ..bundle.clone() };
        open.arrange(bundle.crds.clone(), objects.collect()).ok().map(|_| open)
    }
}
