//! Small random CUE programs, for the property tests and for `cargo xtask cue-fuzz`.
//!
//! A field's name decides its type, and the constants are few, so that many programs have a value.

/// A seeded source of programs.
pub struct Generator {
    state: u64,
    /// The top-level structs that may be referred to. Each refers only to earlier ones.
    names: Vec<&'static str>,
}

impl Generator {
    /// The same seed gives the same programs.
    pub fn new(seed: u64) -> Generator {
        Generator { state: seed, names: Vec::new() }
    }

    /// SplitMix64.
    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % count as u64) as usize
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    /// Definitions and hidden fields for later expressions to refer to.
    pub fn preamble(&mut self) -> String {
        let mut text = String::new();
        for name in ["#A", "_p", "#B", "_q"] {
            text += &format!("{name}: {}\n", self.structure(1));
            self.names.push(name);
        }
        text
    }

    /// An expression whose value is a struct, if it has one.
    pub fn structure(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 6 } else { 9 }) {
            0 | 1 if !self.names.is_empty() => self.reference(),
            2 if self.below(3) == 0 => format!("close({})", self.literal(depth)),
            6 | 7 => format!("{} & {}", self.structure(depth - 1), self.structure(depth - 1)),
            8 => format!(
                "({}{} | {})",
                self.pick(&["*", "*", ""]),
                self.literal(depth - 1),
                self.structure(depth - 1)
            ),
            _ => self.literal(depth),
        }
    }

    fn reference(&mut self) -> String {
        let names = self.names.clone();
        let name = self.pick(&names);
        if self.below(8) == 0 { format!("(*{name}.t | {{}})") } else { name.into() }
    }

    fn literal(&mut self, depth: usize) -> String {
        let mut members = Vec::new();
        if self.below(4) == 0 {
            members.push(format!("n: {}", self.number()));
            members.push(
                self.pick(&[
                    "m: n * 1",
                    "if n == 1 {s: \"x\"}",
                    "if n > 1 {m: 1}",
                    "u: \"u\\(n)\"",
                    "let j = n, m: j",
                ])
                .into(),
            );
        }
        for _ in 0..self.below(4) {
            let mark = self.pick(&["", "", "", "", "", "?", "?", "!"]);
            members.push(match self.below(if depth == 0 { 10 } else { 14 }) {
                0..3 => format!("{}{mark}: {}", self.pick(&["n", "m"]), self.number()),
                3 | 4 => format!("s{mark}: {}", self.text()),
                5 => format!(
                    "l{mark}: {}",
                    self.pick(&[
                        "[1]",
                        "[...int]",
                        "[1, ...]",
                        "*[] | [...int]",
                        "[for x in [1, 2] if x < 2 {x}]"
                    ])
                ),
                6 => self
                    .pick(&["[=~\"^[nm]$\"]: int", "[=~\"^s\"]: string", "[\"n\"]: <3", "_h: 1", "#d: 1"])
                    .into(),
                7 => format!("if {} {{m: {}}}", self.pick(&["true", "false"]), self.number()),
                8 => format!("(\"s\"): {}", self.text()),
                9 if !self.names.is_empty() => self.reference(),
                9 => "...".into(),
                10 | 11 => format!("t{mark}: {}", self.structure(depth - 1)),
                12 => self.structure(depth - 1),
                _ => format!("for k, v in {{m: {}, s: {}}} {{(k): v}}", self.number(), self.text()),
            });
        }
        if self.below(4) == 0 {
            members.push("...".into());
        }
        members.sort_by_key(|member| member == "...");
        members.dedup();
        format!("{{{}}}", members.join(", "))
    }

    fn number(&mut self) -> &'static str {
        self.pick(&[
            "1",
            "1",
            "1",
            "1",
            "2 - 1",
            "*1 | int",
            "*1 | 2",
            "*2 | 1",
            "*1 | >0 | null",
            "int",
            ">0 & <3",
            "1 | 2",
            "2",
        ])
    }

    fn text(&mut self) -> &'static str {
        self.pick(&[
            "\"x\"",
            "\"x\"",
            "\"x\"",
            "*\"x\" | string",
            "*\"y\" | \"x\"",
            "string",
            "=~\"^x\"",
            "!=\"y\"",
        ])
    }
}
