//! Putting markers where a rendering shows its samples.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_bundle::{Filling, Hole, MARKER_START, decoded, marker};
use cuechart_data::{Map, Node, Value, json};
use cuechart_helm::Draw;
use cuechart_registry::Digest;

use super::samples::Key;
use crate::release::generated::{MOST_LAYERS, base64_runs};

#[derive(Clone)]
enum Sampled {
    /// A draw, and the field of its result if that is a certificate.
    Drawn(Draw, Option<&'static str>),
    Found(Key),
}

/// One way in which a sample may show: as it is, or after a function.
struct Form {
    text: String,
    of: Sampled,
    function: Option<&'static str>,
}

/// The holes so far, and the samples to look for.
#[derive(Default)]
pub(super) struct Blanker {
    pub holes: Vec<Hole>,
    /// The first part of each draw that has a hole, and that hole's name.
    drawn: Vec<(String, String)>,
    /// The draws that show in a name, a label or an annotation, by function and turn.
    pub nonces: BTreeSet<(String, usize)>,
    forms: Vec<Form>,
    finder: Option<AhoCorasick>,
    is_in_metadata: bool,
}

impl Blanker {
    /// From now on looks for the samples among `draws`, and for the texts that were `found`.
    pub fn look_for(&mut self, draws: &[Draw], found: &[(Key, String)]) {
        self.forms.clear();
        for draw in draws.iter().filter(|draw| draw.sampled_with.is_some()) {
            let fields: &[_] = if draw.parts.len() == 2 { &[Some("Cert"), Some("Key")] } else { &[None] };
            for (text, field) in draw.parts.iter().map(|part| part.as_str()).zip(fields) {
                let forms = [
                    (None, text.to_owned()),
                    (Some("trim"), text.trim().to_owned()),
                    (Some("lower"), text.to_lowercase()),
                    (Some("upper"), text.to_uppercase()),
                    (Some("sha256sum"), Digest::of(text).hex().to_owned()),
                ];
                let others = forms.into_iter().filter(|(function, form)| function.is_none() || form != text);
                let of = Sampled::Drawn(draw.clone(), *field);
                self.forms.extend(others.map(|(function, text)| Form { text, of: of.clone(), function }));
            }
        }
        for (key, text) in found {
            let forms = [(None, BASE64_STANDARD.encode(text)), (Some("b64dec"), text.clone())];
            self.forms.extend(forms.map(|(function, text)| Form {
                text,
                of: Sampled::Found(key.clone()),
                function,
            }));
        }
        let texts = self.forms.iter().map(|form| &form.text);
        self.finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(texts).ok();
    }

    /// The data with markers. A new hole is named after the key under which it first shows, or else `name`.
    pub fn node(&mut self, node: &Node, name: &str) -> Node {
        match &node.value {
            Value::String(text) => self.text(text, name).into(),
            Value::List(items) => items.iter().map(|item| self.node(item, name)).collect::<Vec<_>>().into(),
            Value::Map(map) => {
                let outer = self.is_in_metadata;
                let mut fields = Map::new();
                for (key, inner) in map.iter() {
                    self.is_in_metadata = outer || key == "metadata";
                    let name = node.str_in(&["name"]).filter(|_| key == "value").unwrap_or(key);
                    fields.insert(key.clone(), self.node(inner, name));
                }
                self.is_in_metadata = outer;
                fields.into()
            }
            _ => node.clone(),
        }
    }

    pub fn text(&mut self, text: &str, name: &str) -> String {
        self.through(text, name, MOST_LAYERS)
    }

    fn through(&mut self, text: &str, name: &str, layers: usize) -> String {
        let mut blanked = text.to_owned();
        let found: Vec<_> = self.finder.iter().flat_map(|finder| finder.find_iter(text)).collect();
        let markers: Vec<String> =
            found.iter().map(|one| self.marker_of(one.pattern().as_usize(), name)).collect();
        found.iter().zip(markers).rev().for_each(|(one, marker)| blanked.replace_range(one.range(), &marker));
        let runs: Vec<_> = base64_runs(&blanked).filter(|run| layers > 0 && run.len() >= 12).collect();
        for run in runs.into_iter().rev() {
            let inner = decoded(&blanked[run.clone()]).map(|inner| self.through(&inner, name, layers - 1));
            if let Some(inner) = inner.filter(|inner| inner.contains(MARKER_START)) {
                blanked.replace_range(run, &self.call("b64enc", inner, name));
            }
        }
        blanked
    }

    fn marker_of(&mut self, form: usize, name: &str) -> String {
        let (sampled, function) = (self.forms[form].of.clone(), self.forms[form].function);
        let plain = match sampled {
            Sampled::Drawn(draw, field) => {
                self.nonces.extend(self.is_in_metadata.then(|| (draw.function.to_string(), draw.turn)));
                marker(&self.hole_of_draw(&draw, name), field)
            }
            Sampled::Found(Key { namespace, secret, key }) => {
                let name = format!("{secret}/{key}");
                let (otherwise, is_required, is_plain) = Default::default();
                let filling = Filling::Secret { namespace, secret, key, otherwise, is_required, is_plain };
                marker(&self.hole(&name, filling), None)
            }
        };
        function.map_or(plain.clone(), |function| self.call(function, plain, name))
    }

    fn hole_of_draw(&mut self, draw: &Draw, name: &str) -> String {
        if let Some((_, known)) = self.drawn.iter().find(|(sample, _)| *sample == draw.parts[0]) {
            return known.clone();
        }
        let given = json::parse(draw.sampled_with.as_deref().unwrap_or("")).unwrap_or_default();
        let arguments = self.node(&given, name).as_list().unwrap_or_default().to_vec();
        let name = self.add(name, Filling::Call { function: draw.function.to_string(), arguments });
        self.drawn.push((draw.parts[0].to_string(), name.clone()));
        name
    }

    /// The marker for what a function that draws nothing makes of `text`.
    pub fn call(&mut self, function: &str, text: String, name: &str) -> String {
        let filling = Filling::Call { function: function.into(), arguments: vec![text.into()] };
        marker(&self.hole(&format!("{name}.{function}"), filling), None)
    }

    fn hole(&mut self, name: &str, filling: Filling) -> String {
        let known = self.holes.iter().find(|hole| hole.filling == filling).map(|hole| hole.name.clone());
        known.unwrap_or_else(|| self.add(name, filling))
    }

    fn add(&mut self, wanted: &str, filling: Filling) -> String {
        let wanted = wanted.replace(|c: char| !c.is_ascii_alphanumeric() && !"._/-".contains(c), "-");
        let mut names =
            std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted}-{number}")));
        let name = names.find(|name| self.holes.iter().all(|hole| hole.name != *name)).unwrap_or_default();
        self.holes.push(Hole { name: name.clone(), filling });
        name
    }
}
