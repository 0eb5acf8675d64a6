//! The constructors may only rewrite a term into one with the same value. Random terms are built twice, with and
//! without them, and worked out on every combination of some inputs.

use std::rc::Rc;

use cuechart_data::{Kinds, Map, Node, json};
use cuechart_term::{Head, Id, Input, Inputs, Interpreter, Ir, Monoid};

/// A term as it was asked for, and as the constructors made it.
type Pair = (Id, Id);

struct Maker {
    ir: Ir,
    seed: u64,
}

impl Maker {
    fn below(&mut self, count: u64) -> u64 {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) % count
    }

    fn make(&mut self, head: Head, parts: &[Pair]) -> Pair {
        let (plain, built): (Vec<Id>, Vec<Id>) = parts.iter().copied().unzip();
        (self.ir.raw(head.clone(), &plain), self.ir.build(head, &built))
    }

    fn key(&mut self) -> Pair {
        let key = ["a", "b"][self.below(2) as usize];
        self.make(Head::Str(key.into()), &[])
    }

    fn value(&mut self, depth: u32) -> Pair {
        let (head, parts) = match self.below(if depth == 0 { 4 } else { 7 }) {
            0 => return self.key(),
            1 => (Head::Null, vec![]),
            2 | 3 => (Head::Get, vec![self.make(Head::Input(Input::Values), &[]), self.key()]),
            4 => (Head::Get, vec![self.value(depth - 1), self.key()]),
            5 => (Head::If, vec![self.condition(depth - 1), self.value(depth - 1), self.value(depth - 1)]),
            _ => return self.map(depth - 1),
        };
        self.make(head, &parts)
    }

    fn map(&mut self, depth: u32) -> Pair {
        let (head, parts) = match self.below(if depth == 0 { 3 } else { 5 }) {
            0 => (Head::Join(Monoid::Map), vec![]),
            1 => (Head::Entry, vec![self.key(), self.value(depth)]),
            2 => (Head::As(Monoid::Map), vec![self.value(depth)]),
            3 => (Head::If, vec![self.condition(depth - 1), self.map(depth - 1), self.map(depth - 1)]),
            _ => {
                (Head::Join(Monoid::Map), vec![self.map(depth - 1), self.map(depth - 1), self.map(depth - 1)])
            }
        };
        self.make(head, &parts)
    }

    fn condition(&mut self, depth: u32) -> Pair {
        let inner = depth.saturating_sub(1);
        let (head, parts) = match self.below(if depth == 0 { 4 } else { 8 }) {
            0 => (Head::Truthy, vec![self.value(inner)]),
            1 => (Head::Equal, vec![self.value(inner), self.value(0)]),
            2 => (
                Head::Is([Kinds::NULL, Kinds::MAP, Kinds::STRING | Kinds::NULL][self.below(3) as usize]),
                vec![self.value(inner)],
            ),
            3 => (Head::Has, vec![self.value(inner), self.key()]),
            4 => (Head::Not, vec![self.condition(inner)]),
            5 => (Head::If, vec![self.condition(inner), self.condition(inner), self.condition(inner)]),
            6 => (Head::And, vec![self.condition(inner), self.condition(inner), self.condition(0)]),
            _ => (Head::Or, vec![self.condition(inner), self.condition(inner), self.condition(0)]),
        };
        self.make(head, &parts)
    }
}

fn inputs() -> Vec<Inputs> {
    let texts = ["", "null", r#""""#, r#""a""#, "{}", r#"{"a": null}"#, r#"{"a": "b", "b": {"a": "a"}}"#];
    let values = |a: &str, b: &str| {
        let given = [("a", a), ("b", b)].into_iter().filter(|(_, text)| !text.is_empty());
        Node::from(given.map(|(key, text)| (key, json::parse(text).unwrap())).collect::<Map>())
    };
    texts.iter().flat_map(|a| texts.map(|b| Inputs { values: values(a, b), ..Inputs::default() })).collect()
}

#[test]
fn a_simplified_term_has_the_value_of_the_plain_one() {
    let (inputs, mut rewritten) = (inputs(), 0);
    for seed in 0..3000 {
        let mut maker = Maker { ir: Ir::new(Rc::new(|_, _| None), Node::default(), Node::default()), seed };
        let (plain, built) = if seed % 2 == 0 { maker.condition(3) } else { maker.value(4) };
        rewritten += usize::from(plain != built);
        for inputs in inputs.iter().filter(|_| plain != built) {
            let [wanted, found] =
                [plain, built].map(|term| Interpreter::new(&maker.ir, inputs, 100_000).value(term).unwrap());
            let [plain, built] = [plain, built].map(|term| maker.ir.display(term));
            assert!(wanted == found, "{plain}\nbecame {built}\nwith {}", json::to_string(&inputs.values));
        }
    }
    assert!(rewritten > 1000);
}
