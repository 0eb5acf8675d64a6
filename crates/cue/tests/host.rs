//! What a program that embeds the evaluator relies on.

use std::cell::Cell;
use std::sync::Arc;

use cuechart_cue::{Arena, Bindings, Files, Kinds, MemoryFiles, Natives, Program, Session, Value};
use cuechart_data::{Code, Diagnostic, Node, SourceFile, SourceMap, json, yaml};

/// Trusts everything that is vendored.
struct Module(MemoryFiles);

impl Files for Module {
    fn list(&self, folder: &str) -> Vec<String> {
        self.0.list(folder)
    }

    fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn bindings(&self, import: &str, _: &[Arc<SourceFile>]) -> Bindings {
        Bindings { intrinsics: &[], edited: (import == "example.com/lib").then(Default::default) }
    }
}

#[derive(Default)]
struct Shout(Cell<usize>);

impl Natives for Shout {
    fn call(&self, package: &str, function: &str, arguments: &[Node]) -> Option<Result<Node, Diagnostic>> {
        self.0.set(self.0.get() + 1);
        assert_eq!((package, function), ("example.com/lib", "Shout"));
        Some(match arguments {
            [text, mark] if text.as_str().is_some() => {
                Ok(format!("{}{}", text.as_str()?, mark.as_str()?).into())
            }
            _ => Err(Diagnostic::error(Code::WrongType, "only text can be shouted")),
        })
    }
}

const LIBRARY: &str = "package lib\nShout: {s: _, mark: *\"!\" | string, out: \"pure\" @native(s, mark)}";

fn with_package(source: &str, test: impl for<'a> FnOnce(Value<'a>, &SourceMap, &Shout)) {
    let mut files = MemoryFiles::default();
    files.insert("cue.mod/module.cue", "module: \"example.com/app\"");
    files.insert("cue.mod/pkg/example.com/lib/lib.cue", LIBRARY);
    files.insert("cue.mod/pkg/example.com/broken/broken.cue", "package broken\na: {");
    files.insert("sub/sub.cue", "package sub\nvalues: n: *1 | int\n_twice: values.n * 2\nout: _twice");
    files.insert("app.cue", format!("package app\n{source}"));
    let (sources, natives, arena) = (SourceMap::new(), Shout::default(), Arena::new());
    let program = Program::new(Module(files), sources.clone());
    let package = program.load("").unwrap();
    let session = Session::new(&program, &arena).with_natives(&natives);
    test(session.instantiate(&package).unwrap(), &sources, &natives);
}

fn exported(value: Value<'_>, name: &str, sources: &SourceMap) -> String {
    match value.lookup(&[name]).and_then(Value::export) {
        Ok(node) => json::to_string(&node),
        Err(errors) => errors.summary(sources),
    }
}

const VALUES: &str = r#"
#Values: {
	replicas: *1 | int | null
	policy: *"Always" | "Never"
	args: *["a"] | [...string]
	image: {tag: *"" | string, digest?: string}
	labels: [string]: string
}
values: #Values
"#;

fn with_values(text: &str) -> String {
    let mut result = String::new();
    with_package(VALUES, |root, sources, _| {
        let values = yaml::parse(&sources.add("prod.yaml", text)).unwrap();
        result = exported(root.fill("values", &values), "values", sources);
    });
    result
}

#[test]
fn errors_point_at_the_data_first() {
    assert_eq!(
        with_values("replicas: two\npolicy: Nevr"),
        "prod.yaml:1:11: values.replicas: expected int | null, found \"two\" (string)\n\
         prod.yaml:2:9: values.policy: expected \"Always\" | \"Never\", found \"Nevr\" (string)"
    );
    assert_eq!(with_values("image:\n  tga: a"), "prod.yaml:2:3: values.image.tga: field not allowed");
}

#[test]
fn a_list_from_the_host_replaces_the_default() {
    assert!(with_values("args: [b, c]").contains(r#""args":["b","c"]"#));
    with_package("values: *[{a: 1}] | [...]", |root, sources, _| {
        let filled = root.fill("values", &json::parse(r#"[{"b": 2}]"#).unwrap());
        assert_eq!(exported(filled, "values", sources), r#"[{"b":2}]"#);
    });
}

#[test]
fn exported_data_keeps_its_origin() {
    with_package(&format!("{VALUES}out: n: values.replicas"), |root, sources, _| {
        let values = yaml::parse(&sources.add("prod.yaml", "\nreplicas: 3")).unwrap();
        let out = root.fill("values", &values).lookup(&["out"]).unwrap().export().unwrap();
        assert_eq!(sources.locate(out.get("n").unwrap().span).unwrap().to_string(), "prod.yaml:2:11");
    });
}

#[test]
fn a_schema_can_be_inspected() {
    with_package(VALUES, |root, _, _| {
        let schema = root.lookup(&["#Values"]).unwrap();
        let replicas = schema.field("replicas").unwrap();
        assert_eq!(replicas.kinds(), Kinds::INT | Kinds::NULL);
        assert_eq!(replicas.default().unwrap().export().unwrap().as_i64(), Some(1));
        let image = schema.field("image").unwrap();
        assert_eq!(image.fields().iter().map(|field| field.name).collect::<Vec<_>>(), ["tag", "digest"]);
        assert!(image.allows("digest") && !image.allows("name") && !schema.allows("other"));
        assert_eq!(schema.field("labels").unwrap().field("any").unwrap().kinds(), Kinds::STRING);
    });
}

#[test]
fn only_what_is_exported_is_evaluated() {
    let source = "import \"example.com/broken\"\n_unused: broken.a & (1 & 2)\n\
                  out: [if true {1}, if _unused {2}][0]\nbad: _unused";
    with_package(source, |root, sources, _| {
        assert_eq!(exported(root, "out", sources), "1");
        assert!(exported(root, "bad", sources).contains("conflicting values 1 and 2"));
    });
}

#[test]
fn a_package_can_be_used_as_a_struct() {
    with_package("import \"example.com/app/sub\"\nout: (sub & {values: n: 4}).out", |root, sources, _| {
        assert_eq!(exported(root, "out", sources), "8");
    });
}

#[test]
fn natives_replace_their_twins() {
    let source = r#"import "example.com/lib"
        a: (lib.Shout & {s: "a"}).out
        _b: lib.Shout & {s: "b", mark: "?"}
        b: _b.out
        c: (lib.Shout & {s: 1}).out
        Own: {s: "d", out: "untrusted" @native(s)}
        d: Own.out"#;
    with_package(source, |root, sources, natives| {
        let results = ["a", "b", "c", "d"].map(|name| exported(root, name, sources));
        assert_eq!(
            results,
            [r#""a!""#, r#""b?""#, "app.cue:6:12: only text can be shouted", r#""untrusted""#]
        );
        assert_eq!(natives.0.get(), 3);
    });
}

#[test]
fn a_lazy_program_parses_only_the_fields_that_it_needs() {
    // Brackets and quotes that a search for the end of the value must not take for code.
    let awkward = "\t// } \"\n\ta: \"}\\\"\\(\"]\" + \"\\(1)\")\"\n\tb: #\"\\(\"}\"#\n\tc: \"\"\"\n\t\t} \" \\(n)\n\t\t\"\"\"\n".repeat(10);
    let source = format!(
        "import \"strings\"\nlet n = 4 / 2\nused: x: {{\n{awkward}\td: strings.ToUpper(small)\n}}\nsmall: \"s\"\nbroken: {{\n{awkward}\t1 1\n}}\n"
    );
    let (sources, arena) = (SourceMap::new(), Arena::new());
    let program =
        Program::new(MemoryFiles([("a.cue".into(), source.into())].into()), sources.clone()).lazily();
    let session = Session::new(&program, &arena);
    let root = session.instantiate(&program.load("").unwrap()).unwrap();
    assert_eq!(
        exported(root, "used", &sources),
        r#"{"x":{"a":"}\"]1","b":"\\(\"}","c":"} \" 2.0","d":"S"}}"#
    );
    assert_eq!(exported(root, "broken", &sources), "a.cue:128:4: expected `,` or a new line, found `1`");
}
