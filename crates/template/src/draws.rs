//! Recording what a rendering draws at random, and giving a later one the same again.
//!
//! A draw is known by its function and by how often that has been called before.

use std::sync::{Mutex, MutexGuard, PoisonError};

use cuechart_data::Str;
use jiff::Timestamp;

use crate::functions::{certificates, crypto};
use crate::{Engine, Function, Result, Value, format};

/// One result of a random function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draw {
    /// The function.
    pub function: Str,
    /// How many calls of it came before.
    pub turn: usize,
    /// Its arguments, printed.
    pub arguments: Vec<String>,
    /// The result's text or, for a certificate, that and its key.
    pub parts: Vec<Str>,
    /// Where the result is from.
    pub origin: Origin,
    /// Fresh texts that a kept result does not really go with, such as the key of a kept certificate.
    /// The rendering is right only if nothing else uses them.
    pub stand_ins: Vec<Str>,
    /// Its arguments as a JSON list, if the result is a [sample](Draws::sampler).
    pub sampled_with: Option<String>,
}

/// Gives the parts of a draw in place of its function, or leaves the draw to it.
pub type Sampler = fn(&Draw) -> Option<Vec<Str>>;

/// Where a [`Draw`] is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It was drawn now.
    Fresh,
    /// It was offered, and suits the call.
    Kept,
    /// It was drawn now, since the one on offer does not suit the call.
    Renewed,
}

/// The randomness and the clock of one rendering.
#[derive(Debug, Default)]
pub struct Draws {
    /// Results to give whatever the arguments.
    pub fixed: Vec<Draw>,
    /// Results to give if they suit the arguments.
    pub offered: Vec<Draw>,
    /// Gives other calls texts that can be found again in the objects.
    pub sampler: Option<Sampler>,
    /// Whether the rest give the cheap placeholders of a [deterministic](Engine::deterministic) run.
    pub uses_placeholders: bool,
    /// What the clock says.
    pub now: Timestamp,
    /// Every draw so far.
    pub made: Mutex<Vec<Draw>>,
}

impl Draw {
    /// When it expires, if it is a certificate.
    pub fn expiry(&self) -> Option<Timestamp> {
        certificates::expiry(self.parts.first()?)
    }

    fn value(&self) -> Value {
        match &self.parts[..] {
            [certificate, key] => certificates::certificate(certificate.to_string(), key.to_string()),
            [number] if self.function == "randInt" => Value::Int(number.parse().unwrap_or(0)),
            parts => parts.concat().into(),
        }
    }
}

fn parts(value: &Value) -> Result<Vec<Str>> {
    Ok(match certificates::certificate_and_key(value) {
        Ok(parts) => parts.iter().map(|part| part.text().into()).collect(),
        Err(_) => vec![format::print(std::slice::from_ref(value), false)?.into()],
    })
}

impl Draws {
    /// Every draw so far.
    pub fn made(&self) -> MutexGuard<'_, Vec<Draw>> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn call(
        &self,
        engine: &mut Engine,
        name: &str,
        function: &Function,
        arguments: &[Value],
    ) -> Result<Value> {
        let turn = self.made().iter().filter(|draw| draw.function == name).count();
        let is_its = |draw: &&Draw| draw.function == name && draw.turn == turn;
        if let Some(fixed) = self.fixed.iter().find(is_its) {
            self.made().push(fixed.clone());
            return Ok(fixed.value());
        }
        let print = |argument: &Value| format::print(std::slice::from_ref(argument), false);
        let mut draw = Draw {
            function: name.into(),
            turn,
            arguments: arguments.iter().map(print).collect::<Result<_>>()?,
            parts: Vec::new(),
            origin: Origin::Fresh,
            stand_ins: Vec::new(),
            sampled_with: None,
        };
        if let Some(offer) = self.offered.iter().find(is_its) {
            draw.parts.clone_from(&offer.parts);
            draw.origin = if self.suits(&mut draw, arguments) { Origin::Kept } else { Origin::Renewed };
        }
        if let Some(parts) = self.sampler.and_then(|sample| sample(&draw)) {
            let data = Value::list(arguments.iter().cloned()).to_node()?;
            (draw.parts, draw.sampled_with) = (parts, Some(cuechart_data::json::to_string(&data)));
        } else if draw.origin != Origin::Kept {
            engine.deterministic = self.uses_placeholders;
            let value = (function.run)(engine, arguments);
            engine.deterministic = false;
            (draw.parts, draw.stand_ins) = (parts(&value?)?, Vec::new());
        }
        let value = draw.value();
        self.made().push(draw);
        Ok(value)
    }

    /// Whether the call could have given `offer`. An argument that was itself just generated cannot be compared
    /// with an old result, so it is recorded as a stand-in instead.
    fn suits(&self, offer: &mut Draw, arguments: &[Value]) -> bool {
        let made = self.made();
        let fresh = || made.iter().filter(|draw| draw.origin == Origin::Fresh).flat_map(|draw| &draw.parts);
        let Draw { function, parts, stand_ins, .. } = offer;
        let mut is_fresh = |argument: &str| {
            let before = stand_ins.len();
            let is_within = |part: &&Str| {
                !part.is_empty()
                    && (function == "shuffle" || part.len() > 3)
                    && argument.contains(part.as_str())
            };
            stand_ins.extend(fresh().filter(is_within).cloned());
            stand_ins.len() > before
        };
        match &mut parts[..] {
            [certificate, key] => {
                if let Some(given) = arguments.last().filter(|_| function.ends_with("WithKey")) {
                    *key = given.text().into();
                }
                let has_key = certificates::has_key(certificate, key);
                let suits = certificates::suits(function, arguments, certificate, &mut is_fresh)
                    && (has_key || !function.ends_with("WithKey") || is_fresh(key));
                stand_ins.extend((!has_key).then(|| key.clone()));
                suits
            }
            [text] => crypto::suits(function, arguments, text, is_fresh),
            _ => false,
        }
    }
}
