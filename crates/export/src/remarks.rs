//! What a chart is known to do otherwise than its package, each kind once with all the values that it concerns.

use std::collections::BTreeSet;

/// How many values a sentence names.
const MOST_NAMED: usize = 6;

/// The paths of the values, by the kind of the difference.
#[derive(Default)]
pub struct Remarks {
    /// The maps whose order of keys shows in the objects.
    pub ordered: BTreeSet<String>,
    /// The values with a constraint that neither a schema nor a template can check.
    pub unchecked: BTreeSet<String>,
}

impl Remarks {
    /// Adds those of a chart whose values are at `place`, which is empty or ends in a dot.
    pub fn add(&mut self, place: &str, other: &Remarks) {
        self.ordered.extend(other.ordered.iter().map(|path| format!("{place}{path}")));
        self.unchecked.extend(other.unchecked.iter().map(|path| format!("{place}{path}")));
    }

    pub fn sentences(&self) -> Vec<String> {
        let kinds = [
            ("Helm visits keys by name, and CUE in the order of the values file", &self.ordered),
            ("no template can check one of the constraints", &self.unchecked),
        ];
        let sentence = |(what, paths): (&str, &BTreeSet<String>)| {
            let named: Vec<&str> = paths.iter().take(MOST_NAMED).map(String::as_str).collect();
            let more = if paths.len() > MOST_NAMED {
                format!(" and {} more", paths.len() - MOST_NAMED)
            } else {
                String::new()
            };
            (!paths.is_empty()).then(|| format!("{what}: {}{more}", named.join(", ")))
        };
        kinds.into_iter().filter_map(sentence).collect()
    }
}
