//! Laws that hold for every program, tried on seeded random ones.

#[path = "support/generator.rs"]
mod generator;
mod support;

use cuechart_cue::syntax;
use cuechart_data::{Node, SourceMap, json};
use generator::Generator;

const SEEDS: u64 = 400;

/// The data, whatever the order of its keys; `None` for any error.
fn value(program: &str) -> Option<Node> {
    support::export(support::module(program), &[], &SourceMap::new())
        .0
        .ok()
        .map(|text| json::parse(&text).unwrap())
}

/// Checks that two ways to combine `A`, `B` and `C` agree, and that enough of them have a value.
fn assert_law(left: &str, right: &str) {
    let mut values = 0;
    for seed in 0..SEEDS {
        let mut generator = Generator::new(seed);
        let preamble = generator.preamble();
        let operands = [1, 1, 0].map(|depth| generator.structure(depth));
        let program = |shape: &str| {
            let filled: String = shape
                .chars()
                .map(|c| "ABC".find(c).map_or(c.into(), |at| format!("({})", operands[at])))
                .collect();
            format!("{preamble}out: {filled}")
        };
        let found = value(&program(left));
        assert_eq!(found, value(&program(right)), "{}", program(left));
        values += u64::from(found.is_some());
    }
    assert!(values > SEEDS / 5, "only {values} programs had a value");
}

#[test]
fn unification_is_commutative() {
    assert_law("A & B", "B & A");
}

#[test]
fn unification_is_associative() {
    assert_law("(A & B) & C", "A & (B & C)");
}

#[test]
fn unification_is_idempotent() {
    assert_law("C", "C & C");
}

#[test]
fn formatting_keeps_meaning_and_comments() {
    let format =
        |text: &str| syntax::format_file(&syntax::parse_file(&SourceMap::new().add("a.cue", text)).unwrap());
    for seed in 0..SEEDS {
        let mut generator = Generator::new(seed);
        let plain = format!("{}out: {}\n", generator.preamble(), generator.structure(2));
        let mut commented = String::new();
        let mut comments = Vec::new();
        for (at, piece) in plain.split_inclusive(['{', '&', '\n']).enumerate() {
            commented += piece;
            if (at as u64 + seed).is_multiple_of(3) {
                comments.push(format!("// Note {at}.\n"));
                commented += &format!(" // Note {at}.\n");
            }
        }
        let formatted = format(&commented);
        assert_eq!(value(&formatted), value(&plain), "{formatted}");
        assert!(
            comments.iter().all(|comment| formatted.matches(comment).count() == 1),
            "{commented}\n{formatted}"
        );
        assert_eq!(format(&formatted), formatted);
    }
}
