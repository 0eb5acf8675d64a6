//! What runs of a package's own copy of the `helm` library, when that is not the built-in one.

use std::collections::BTreeMap;

use cuechart_data::{SourceMap, json};
use cuechart_helm::{RenderOptions, UserValues};
use cuechart_package::{Options, Package, module_files};

const FOLDER: &str = "cue.mod/pkg/cuechart.dev/helm";

struct Library(BTreeMap<String, String>);

impl Library {
    fn new() -> Library {
        Library(module_files("test.local/a").into_iter().collect())
    }

    fn replace(mut self, old: &str, new: &str) -> Library {
        let files = self.0.iter_mut().filter(|(path, text)| path.starts_with(FOLDER) && text.contains(old));
        assert!(files.map(|(_, text)| *text = text.replace(old, new)).count() > 0, "no file has {old:?}");
        self
    }

    fn add(mut self, path: &str, code: &str) -> Library {
        self.0.insert(path.into(), format!("package helm\n{code}\n"));
        self
    }

    /// The result of a call, as JSON.
    fn call(&self, function: &str, arguments: &str) -> String {
        let main = format!(
            "package a\nimport \"cuechart.dev/helm\"\nmeta: {{name: \"a\", version: \"1.0.0\"}}\n\
             objects: a: {{kind: \"A\", result: (helm.{function} & {{{arguments}}}).out}}\n"
        );
        let files = self.0.clone().into_iter().chain([("a.cue".into(), main)]);
        let sources = SourceMap::new();
        let package =
            Package::from_files(files.map(|(path, text)| (path, text.into_bytes())).collect(), &sources)
                .unwrap();
        let options =
            Options { render: &RenderOptions::default(), validate: false, crds: false, notes: false };
        let rendered = package.render(&UserValues::default(), options);
        let rendered = rendered.unwrap_or_else(|errors| panic!("{}", errors.summary(&sources)));
        json::to_string(rendered.documents[0].node.get("result").unwrap())
    }

    fn assert_intrinsics_run(&self) {
        assert_eq!(self.call("Native", r#"function: "snakecase", args: ["aB"]"#), r#""a_b""#);
        assert_eq!(self.call("Tpl", r#"text: "{{ upper .a }}", context: a: "b""#), r#""B""#);
    }

    /// The twin indents lists as Helm does, and the CUE does not.
    fn runs_twin_of_to_yaml(&self) -> bool {
        match self.call("ToYaml", "of: a: [1]").as_str() {
            r#""a:\n- 1""# => true,
            r#""a:\n  - 1""# => false,
            other => panic!("{other}"),
        }
    }
}

#[test]
fn changes_elsewhere_leave_a_twin_bound() {
    let mut moved = Library::new();
    let text = moved.0.remove(&format!("{FOLDER}/yaml.cue")).unwrap();
    moved.0.insert(format!("{FOLDER}/encoding.cue"), text);
    let mut older = Library::new()
        .replace("Sha1sum: {s: _, out: hex.Encode(sha1.Sum(s))}\n", "")
        .replace("\t\"crypto/sha1\"\n", "");
    older.0.remove(&format!("{FOLDER}/numbers.cue"));
    let libraries = [
        Library::new(),
        Library::new().replace("\n", "\r\n"),
        Library::new().replace("ToYaml: {\n", "// Reviewed.\nToYaml: { // Twice.\n"),
        Library::new().replace("\t", "  ").replace("\n\n", "\n").replace(" & ", "&"),
        Library::new().replace("ToYaml: {\n\tof: _\n\tout", "ToYaml: {of: _, out"),
        Library::new().replace("base64.Encode(null, s)", "base64.Encode(null, s + s)"),
        Library::new().add(&format!("{FOLDER}/newer.cue"), "Newer: {s: _, out: s @native(s)}"),
        moved,
        older,
    ];
    for (position, library) in libraries.iter().enumerate() {
        library.assert_intrinsics_run();
        assert!(library.runs_twin_of_to_yaml(), "library {position}");
    }
}

#[test]
fn an_edit_to_a_function_or_to_what_it_calls_unbinds_its_twin() {
    let libraries = [
        Library::new().replace("strings.TrimSuffix(yaml", "strings.TrimRight(yaml"),
        Library::new().replace("_sorted: {\n", "_sorted: {\n\tnote: 1\n"),
        Library::new().add("cue.mod/usr/cuechart.dev/helm/own.cue", "ToYaml: out: string"),
        Library::new().add(&format!("{FOLDER}/own.cue"), "if true {Other: 1}"),
    ];
    for (position, library) in libraries.iter().enumerate() {
        library.assert_intrinsics_run();
        assert!(!library.runs_twin_of_to_yaml(), "library {position}");
    }
}

#[test]
fn an_edit_is_never_overridden() {
    let doubled = Library::new().replace("base64.Encode(null, s)", "base64.Encode(null, s + s)");
    assert_eq!(doubled.call("B64enc", r#"s: "a""#), r#""YWE=""#);
    // Printf calls KindOf, which reads this table.
    let renamed = Library::new().replace(r#"t: "bool""#, r#"t: "truth""#);
    assert_eq!(renamed.call("Printf", r#"format: "%s", args: [true]"#), r#""%!s(truth=true)""#);
    let imported = Library::new()
        .replace(r#""encoding/hex""#, r#"hex "example.com/short""#)
        .replace("hex.Encode(sha1.Sum(s))", "sha1.Sum(s)");
    let is_known = |library: &Library, function: &str| {
        let mut files: BTreeMap<_, _> =
            library.0.iter().map(|(path, text)| (path.clone(), text.clone().into())).collect();
        files.insert("cue.mod/pkg/example.com/short/a.cue".into(), "package short".into());
        files.insert("a.cue".into(), "package a\nmeta: {name: \"a\", version: \"1.0.0\"}".into());
        let package = Package::from_files(files, &SourceMap::new()).unwrap();
        package.code().0.import("cuechart.dev/helm", Default::default()).unwrap().bindings.knows(function)
    };
    assert!(!is_known(&imported, "Sha256sum") && is_known(&imported, "B64enc"));
}

#[test]
fn intrinsics_are_bound_whatever_their_code() {
    Library::new()
        .replace(r#"_needsCuechart["to call "#, r#"_needsCuechart["other "#)
        .replace(" @native(function, args, id)", "")
        .replace("@native(text, context, known)", "@native(known, text)")
        .assert_intrinsics_run();
}
