//! Kubernetes' quantities, such as `500m` and `2Gi`.

const SUFFIXES: [(&str, f64); 16] = [
    ("", 1.0),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
    ("Ki", (1u64 << 10) as f64),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("Ei", (1u64 << 60) as f64),
];

/// An amount in base units.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity(pub f64);

fn split(text: &str) -> (&str, &str) {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    text.split_at(text.len() - unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').len())
}

impl Quantity {
    pub fn parse(text: &str) -> Option<Quantity> {
        let (number, suffix) = split(text.trim());
        let scale = match SUFFIXES.iter().find(|(known, _)| *known == suffix) {
            Some(&(_, scale)) => scale,
            None => 10f64.powi(suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
        };
        // The server reads a bare suffix as zero.
        let is_bare = number.trim_matches(['+', '-', '.']).is_empty() && !text.is_empty();
        Some(Quantity(if is_bare { 0.0 } else { number.parse::<f64>().ok()? * scale }))
    }

    pub fn of(node: &cuechart_data::Node) -> Option<Quantity> {
        node.as_f64().map(Quantity).or_else(|| Quantity::parse(node.as_str()?))
    }

    /// Whether it is larger by more than rounding could explain.
    pub fn exceeds(self, other: Quantity) -> bool {
        self.0 - other.0 > other.0.abs() * 1e-12
    }
}

/// How to mend text that is no quantity.
pub(crate) fn advice(text: &str) -> String {
    let (number, suffix) = split(text.trim());
    let letter = suffix.trim().trim_end_matches(['b', 'B']).trim_end_matches(['i', 'I']).to_uppercase();
    match letter.as_str() {
        "K" | "M" | "G" | "T" | "P" if !number.is_empty() => format!("did you mean `{number}{letter}i`?"),
        _ => "write a number with an optional suffix and no space, such as 2, 500m, 1G or 256Mi".into(),
    }
}
