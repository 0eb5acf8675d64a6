//! Texts that stand in for what is drawn or looked up, and that can be found again in the objects.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::Str;
use cuechart_helm::{Draw, Sampler};
use cuechart_registry::Digest;

use crate::release::generated::SHORTEST_PASSWORD;

/// A longer draw is no password.
const LONGEST: usize = 4096;

/// Which set of samples a rendering gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Round {
    First,
    /// No character is that of the first round, so whatever is made of a sample differs too.
    Second,
    /// Like the first, with other texts.
    Third,
}

impl Round {
    pub fn sampler(self) -> Sampler {
        match self {
            Round::First => |draw| Round::First.sample(draw),
            Round::Second => |draw| Round::Second.sample(draw),
            Round::Third => |draw| Round::Third.sample(draw),
        }
    }

    /// `length` characters that only `seed` and the round decide, taken in turn from each of the `classes`.
    fn text(self, seed: &str, length: usize, classes: &[&str]) -> String {
        let blocks = (0..).map(|block| Digest::of(format!("{self:?} {seed} {block}")).hex().to_owned());
        let numbers = blocks.flat_map(String::into_bytes).map(usize::from);
        let character = |(class, number): (&&str, usize)| {
            let half = class.len() / 2;
            char::from(class.as_bytes()[number % half + if self == Round::Second { half } else { 0 }])
        };
        classes.iter().cycle().zip(numbers).take(length).map(character).collect()
    }

    fn sample(self, draw: &Draw) -> Option<Vec<Str>> {
        let seed = format!("{} {} {:?}", draw.function, draw.turn, draw.arguments);
        let length =
            || draw.arguments.first()?.parse().ok().filter(|n| (SHORTEST_PASSWORD..=LONGEST).contains(n));
        let word = |length: usize| self.text(&seed, length, &[LOWER, UPPER]);
        let pem = |label: &str| {
            let body = self.text(&format!("{seed} {label}"), 32, &[LOWER, UPPER]);
            Str::from(format!("-----BEGIN {label}-----\n{body}\n+/==\n-----END {label}-----\n"))
        };
        let text = match draw.function.as_str() {
            "randAlpha" | "randAlphaNum" => word(length()?),
            "randNumeric" => self.text(&seed, length()?, &["12345678"]),
            "randAscii" => self.text(&seed, length()?, &[LOWER, "!%\"\\", UPPER, "()'&"]),
            // The first bytes give `+/`, which a source may escape.
            "randBytes" => BASE64_STANDARD.encode([b"\xfb\xff", word(length()? - 2).as_bytes()].concat()),
            "uuidv4" => {
                let digits = self.text(&seed, 32, &["abcdef", "12345678"]);
                [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
            }
            "bcrypt" | "encryptAES" => format!("$2a$10${}./", word(51)),
            "htpasswd" => format!("{}:$2a$10${}./", draw.arguments.first()?, word(51)),
            "genPrivateKey" => return Some(vec![pem("PRIVATE KEY")]),
            name if name.starts_with("gen") => return Some(vec![pem("CERTIFICATE"), pem("PRIVATE KEY")]),
            _ => return None,
        };
        Some(vec![text.into()])
    }

    /// What a Secret that is looked up holds under a key.
    pub fn found(self, key: &Key) -> String {
        self.text(&format!("{key:?}"), 24, &[LOWER, UPPER])
    }
}

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// One key of a Secret that is looked up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub namespace: String,
    pub secret: String,
    pub key: String,
}
