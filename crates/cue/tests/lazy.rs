//! A lazy program gives what an eager one gives, and `vet` finds what it passes over.

use cuechart_cue::{Arena, MemoryFiles, Program, Session};
use cuechart_data::{Node, SourceMap};

/// Makes the value around it large enough to be put off.
fn padding() -> String {
    format!("padding: \"{}\"", "-".repeat(400))
}

fn program(files: &[(&str, &str)], sources: &SourceMap) -> Program {
    let files = files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()));
    Program::new(MemoryFiles(files.collect()), sources.clone())
}

/// Every key, value and position, in order.
fn describe(node: &Node) -> String {
    let inner = match (node.as_map(), node.as_list()) {
        (Some(map), _) => map
            .entries()
            .iter()
            .map(|one| format!("{}{:?}{}", one.key, one.key_span.range(), describe(&one.node)))
            .collect(),
        (_, Some(items)) => items.iter().map(describe).collect(),
        _ => format!("{:?}", node.value),
    };
    format!("({inner}){:?}", node.span.range())
}

/// The field `out` or its errors, and how many values were evaluated for it.
fn outcome(code: &str, is_lazy: bool) -> (String, u64) {
    let (sources, arena) = (SourceMap::new(), Arena::new());
    let eager = program(&[("a.cue", code)], &sources);
    let program = if is_lazy { eager.lazily() } else { eager };
    let session = Session::new(&program, &arena);
    let result =
        program.load("").and_then(|package| session.instantiate(&package)?.lookup(&["out"])?.export());
    (
        result.map_or_else(|errors| errors.summary(&sources), |node| describe(&node)),
        session.stats().evaluations,
    )
}

const DATA: &str = r##"
	// A comment.
	z: "text", "quoted key": -12, y: 0
	deep: er: "and": [1, true, null, {a: false}, [], {},
		"",
	]
	if: {for: "a\n\u00e9", null: #"\d"#}
	lines: """
		one "two"

		  three
		"""
	escaped: """
		a\tb
		"""
"##;

#[test]
fn plain_data_is_not_evaluated() {
    let code = format!("out: {{{DATA}{}\n}}\n", padding());
    let (eager, lazy) = (outcome(&code, false), outcome(&code, true));
    assert_eq!(lazy.0, eager.0);
    assert!(lazy.0.contains("three") && lazy.1 < 5 && eager.1 > 20, "{lazy:?} {eager:?}");
}

#[test]
fn plain_data_unifies_like_any_literal() {
    for usage in [
        "out: data",
        "out: data.deep.er",
        "out: data & {extra: 1, deep: more: 2}",
        "out: data & {z: int}",
        "out: close({z: string}) & data",
        "out: {[string]: _} & data",
        "out: [for key, _ in data {key}]",
        "data: {y: 0, first: 1}, out: data",
    ] {
        let code = format!("data: {{{DATA}{}\n}}\n{usage}\n", padding());
        assert_eq!(outcome(&code, true).0, outcome(&code, false).0, "{usage}");
    }
}

#[test]
fn what_only_looks_like_plain_data_is_parsed() {
    for fields in [
        "a: 1, a: 2",
        "a: b: 1, a: c: 2",
        "a: 1.50, b: 1Ki, c: 1_000, d: 0x10, e: 1-2, f: -0",
        "a: 010",
        "a: 99999999999999999999",
        "_hidden: 1, #Definition: 2, optional?: 3",
        "a: 1, b: a",
        "a: \"\\(1)\", b: 'bytes'",
        "a: 1 b: 2",
        "a: [1\n2]",
        "a: [b: 1]",
        "a: \"x\" +\n\"y\"",
        "a: \"\"\"\n\tx\"\"\"\n\t\"\"\"",
        "a: \"\"\"\nx\n\t\"\"\"",
        "a: 1 @note()",
        "if true {a: 1}",
    ] {
        let code = format!("out: {{\n{fields}\n{}\n}}\n", padding());
        assert_eq!(outcome(&code, true).0, outcome(&code, false).0, "{fields}");
    }
}

#[test]
fn a_value_under_a_condition_sees_the_names_around_it() {
    for code in [
        "top: 1\nlet file = 2\nout: {own: 3, let near = 4\nif true {inner: 5, x: {a: [top, file, own, near, inner], PAD}\n}}",
        "out: [for key, item in {a: 1, b: 2} let twice = item * 2 {\nx: {a: [key, item, twice], PAD}\n}]",
        "out: {if true {\nx: {y: 1, if y == 1 {\nz: {a: y, PAD}\n}}\n}}",
        "out: V={n: 1, A=\"a b\": 2, if true {\nx: {a: [V.n, A], PAD}\n}}",
        "out: {if true {\nx: {a: D, PAD}\n}\nD=(\"d\"): 1}",
        "out: {a: {}, [Key=string]: {if true {\nx: {a: Key, PAD}\n}}}",
        "out: {let a = {if true {\nx: {a: 1, PAD}\n}}\nb: a}",
        "out: {let a = 1\nif a == 1 {\nx: {a: 1, b: a, PAD}\n}}",
        "out: {if true {\nx: {a: missing, PAD}\n}}",
        "out: {if true {\nx: {a: 1 1, PAD}\n}}",
        "out: {for n in [1, 2] {\nx: {b: 1, a: 2, PAD}\n}\nx: c: 3}",
        "out: {x: {}, if x.a == _|_ {\nx: {a: 1, PAD}\n}}",
        "import \"strings\"\nout: {if true {\nx: {a: strings.ToUpper(\"a\"), PAD}\n}}",
    ] {
        let code = format!("{}\n", code.replace("PAD", &padding()));
        assert_eq!(outcome(&code, true).0, outcome(&code, false).0, "{code}");
    }
}

#[test]
fn a_value_that_is_switched_off_is_not_parsed() {
    let code = format!("out: {{\nif false {{\nx: {{a: 1 1, {}}}\n}}\n}}\n", padding());
    assert!(outcome(&code, false).0.contains("expected `,`"));
    assert!(outcome(&code, true).0.starts_with("()"));
}

#[test]
fn the_limit_on_nesting_holds_across_skipped_values() {
    let code =
        format!("out: {{\n{}{}\n{}}}\n", "if true {\nx: {\n".repeat(1000), padding(), "}\n}\n".repeat(1000));
    assert!(outcome(&code, true).0.contains("the expression is nested too deep"));
}

#[test]
fn vet_finds_the_mistakes_of_unused_code() {
    let vet = |unused: &str, imported: &str| {
        let main = format!(
            "package a\nimport \"a.test/a/b\"\ninput: *1 | int\n_copy: input\n_other: b.x\n_unused: {{\n{unused}\n{}\n}}\n",
            padding()
        );
        let (other, sources) = (format!("package b\nx: {imported}"), SourceMap::new());
        let module = "module: \"a.test/a\"\nlanguage: version: \"v0.16.0\"";
        let files = [("cue.mod/module.cue", module), ("a.cue", &main), ("b/b.cue", &other)];
        let program = program(&files, &sources).lazily();
        program.vet(&program.load("").unwrap(), &["input"]).summary(&sources)
    };
    assert_eq!(vet("a: 1", "1"), "");
    assert_eq!(vet("a: 1 1", "1"), "a.cue:7:6: expected `,` or a new line, found `1`");
    assert_eq!(vet("if input > 1 {a: missing}", "1"), "a.cue:7:18: reference `missing` not found");
    let switched_off = format!("if false {{\na: {{b: missing, {}}}\n}}", padding());
    assert_eq!(vet(&switched_off, "1"), "a.cue:8:8: reference `missing` not found");
    assert_eq!(vet("a: 1", "missing"), "b/b.cue:2:4: reference `missing` not found");
    assert!(vet("a: 1, a: 2", "1").contains("_unused.a: conflicting values"));
    // Another input may mend this.
    assert_eq!(vet("a: _copy + 1, a: 3", "1"), "");
}
