//! Each native twin in the `helm` library gives what its CUE gives.

use cuechart_data::{Node, SourceMap, yaml};
use cuechart_helm::{RenderOptions, UserValues};
use cuechart_package::{Options, Package, module_files};

/// The starts of the names of the intrinsics that CUE can sometimes answer.
const INTRINSICS: [&str; 3] = ["Tpl", "Render", "Serves"];

const VALUES: [&str; 20] = [
    "null",
    "true",
    "false",
    "0",
    "12",
    "-1.5",
    r#""""#,
    r#""text""#,
    r#""8080""#,
    r#""off""#,
    r#""a: [1, b]""#,
    r#""one\n\n""#,
    "[]",
    r#"[1, "a", 1, null, ""]"#,
    "[{a: 1}, [2]]",
    "{}",
    "{a: null}",
    r#"{b: "", a: {c: 1, d: null}}"#,
    r#"{a: {c: 0, e: [1]}, b: "x"}"#,
    r#"{"a\":null,\"b": 1}"#,
];
const TEXTS: [&str; 7] =
    [r#""""#, r#"" \n""#, r#""a: 1""#, r#""one\n\n""#, r#""[1, 2]""#, r#""b25l""#, r##""# c\n---\na: b""##];
const VERSIONS: [&str; 6] = ["1.19.0", "v1.34.2", "1.21.0-gke.1", "2", "0.2.5", "1.2.3"];
const CONSTRAINTS: [&str; 14] = [
    ">=1.19-0",
    "<1.21.0",
    "<1.22-0",
    ">1.19",
    "<=1.34",
    "~1.2",
    "^1.2.3",
    "^0.2.1",
    "1.x",
    "!=1.19.0",
    ">=1.0, <2 || >=2",
    "1.2 - 1.20",
    "=1.2.3",
    "*",
];

/// Every text of up to four characters of the kinds that decide where a word ends.
fn words() -> Vec<String> {
    let mut all = vec![String::new()];
    for at in 0.. {
        if all[at].len() == 4 {
            break;
        }
        all.extend("aB1_".chars().map(|next| format!("{}{next}", all[at])).collect::<Vec<_>>());
    }
    all
}

fn calls() -> Vec<(&'static str, String)> {
    let mut calls = Vec::new();
    for of in VALUES {
        for name in [
            "Data",
            "KindOf",
            "Truthy",
            "Map",
            "List",
            "Keys",
            "Entries",
            "Values",
            "Len",
            "Text",
            "ToString",
            "Int",
            "Float64",
            "ToJson",
            "ToPrettyJson",
            "ToRawJson",
            "ToStrings",
            "Urlquery",
        ] {
            calls.push((name, format!("of: {of}")));
        }
        calls.extend(
            (!of.starts_with(['[', '{']) && !of.contains("\\n")).then(|| ("Scalar", format!("of: {of}"))),
        );
        calls.extend((!of.starts_with(['[', '{'])).then(|| {
            (
                "ToYaml",
                format!(
                    "of: [{}]",
                    of.replace("\"\"", "1").replace("a: [1, b]", "b").replace("off", "x").replace("\\n", "")
                ),
            )
        }));
        calls.extend(["Omit", "Pick"].map(|name| (name, format!("of: {of}, keys: [\"a\"]"))));
        calls.extend(["TplYaml", "Render"].map(|name| (name, format!("of: {of}, context: {{}}"))));
        calls.push(("Prune", format!("of: {of}, defaults: {{a: {{c: 1}}}}")));
        calls.push(("Prune", format!("of: {of}, defaults: null")));
        calls.push((
            "Truths",
            format!(r#"of: {{own: {of}, inner: {of}}}, keys: ["own", "inner.a.c", "inner.b", "no"]"#),
        ));
        calls.push(("Join", format!("separator: \",\", of: {of}")));
        calls.push(("Printf", format!("format: \"%s, %v%%\", args: [{of}, {of}]")));
        calls.extend(
            of.starts_with('[')
                .then(|| [("Uniq", format!("of: {of}")), ("Without", format!("of: {of}, items: [1]"))])
                .into_iter()
                .flatten(),
        );
        for other in &VALUES[12..] {
            calls.extend(
                ["Overlay", "Merge", "MergeOverwrite"].map(|name| (name, format!("maps: [{of}, {other}]"))),
            );
            calls.push(("Splice", format!("parts: [{of}, {other}]")));
        }
    }
    for s in TEXTS {
        calls.extend(
            ["Clip", "Strip", "B64enc", "Sha256sum", "ParseAll"].map(|name| (name, format!("s: {s}"))),
        );
        calls.extend(["3", "-2", "99"].map(|n| ("Trunc", format!("n: {n}, s: {s}"))));
        calls.push(("Tpl", format!("text: {s}, context: {{}}")));
    }
    for s in words() {
        calls.extend(["Snakecase", "Kebabcase"].map(|name| (name, format!("s: {s:?}"))));
        let is_plain = s.split('_').all(|word| !word.is_empty());
        calls.extend(is_plain.then(|| ("Camelcase", format!("s: {s:?}"))));
    }
    for s in ["", "/a/../b c.tar.gz", "One Two.x/", "a+b&c=d", "a:b:c"] {
        calls.extend(
            ["Untitle", "Nospace", "RegexQuoteMeta", "Dir", "Ext", "Clean", "IsAbs", "Sha512sum"]
                .map(|name| (name, format!("s: {s:?}"))),
        );
        for n in [-1, 0, 2, 5] {
            calls.push(("Abbrev", format!("n: {n}, s: {s:?}")));
            calls.push(("Splitn", format!("separator: \":\", n: {n}, s: {s:?}")));
            calls.push(("RegexFindAll", format!("pattern: \"[a-c]\", s: {s:?}, n: {n}")));
        }
    }
    for step in [-2, 0, 3] {
        calls.extend([0, 7].map(|start| ("UntilStep", format!("start: {start}, stop: 4, step: {step}"))));
    }
    for version in VERSIONS {
        calls.extend(CONSTRAINTS.map(|constraint| {
            ("SemverCompare", format!("constraint: {constraint:?}, version: {version:?}"))
        }));
    }
    let known = r#"context: {}, known: {"{{ a }}": "b"}"#;
    calls.extend([
        ("Tpl", format!(r#"text: "{{{{ a }}}}", {known}"#)),
        ("TplYaml", format!(r#"of: {{k: ["{{{{ a }}}}", 1]}}, {known}"#)),
        ("B64dec", r#"s: "b25l""#.to_owned()),
        ("ParseAll", r#"s: "a: |+\n  x\n\n---\nb: |+\n  y\n\n""#.to_owned()),
        ("Serves", r#"api: "v1", apis: ["v1"]"#.to_owned()),
        ("Reread", r#"of: {b: {d: "l\nm\n", c: "k\n"}, a: "j\n"}"#.to_owned()),
        ("Reread", r#"of: ["j\n", "k\n"]"#.to_owned()),
        ("Reread", r#"of: {b: 1, a: "j\n"}"#.to_owned()),
        ("Reread", r#"of: "a: |\n  j\n""#.to_owned()),
        ("Serves", r#"api: "v2", apis: ["v1"]"#.to_owned()),
    ]);
    for (names, text) in [
        (["Parse", "FromYaml", "FromJson"], r#""{\"a\": [1]}""#),
        (["Parse", "FromYamlArray", "FromJsonArray"], r#""[1, 2]""#),
    ] {
        calls.extend(names.map(|name| (name, format!("s: {text}"))));
    }
    calls
}

/// The result of each call, with the library's text changed by `edit`.
fn results(calls: &[(&str, String)], edit: impl Fn(String) -> String) -> Vec<Result<Node, String>> {
    let mut text =
        "package a\nimport \"cuechart.dev/helm\"\nmeta: {name: \"a\", version: \"1.0.0\"}\n".to_owned();
    for (position, (name, arguments)) in calls.iter().enumerate() {
        text += &format!(
            "objects: \"{position:05}\": {{kind: \"CustomResourceDefinition\", result: (helm.{name} & {{{arguments}}}).out}}\n"
        );
    }
    let library = module_files("test.local/a").into_iter().map(|(path, text)| (path, edit(text)));
    let files = library.chain([("a.cue".to_owned(), text)]).map(|(path, text)| (path, text.into_bytes()));
    let sources = SourceMap::new();
    let package = Package::from_files(files.collect(), &sources).unwrap();
    let options = Options { render: &RenderOptions::default(), validate: false, crds: false, notes: false };
    let (parts, _) = package.render_parts(&UserValues::default(), options).unwrap();
    let result = |objects: Vec<Node>| objects[0].get("result").unwrap().clone();
    parts
        .into_iter()
        .map(|part| part.objects.map(result).map_err(|errors| errors.summary(&sources)))
        .collect()
}

#[test]
fn twins_agree_with_the_cue() {
    let calls = calls();
    // An intrinsic is bound by its name, so its CUE runs only under another.
    let renamed = |text: &str| {
        INTRINSICS.iter().fold(text.to_owned(), |text, name| text.replace(name, &name.to_uppercase()))
    };
    let pure_names: Vec<String> = calls.iter().map(|(name, _)| renamed(name)).collect();
    let pure_calls: Vec<_> = pure_names
        .iter()
        .zip(&calls)
        .map(|(name, (_, arguments))| (name.as_str(), arguments.clone()))
        .collect();
    let native = results(&calls, |text| text);
    let pure = results(&pure_calls, |text| renamed(&text).replace("@native(", "@unbound("));
    let show = |result: &Result<Node, String>| {
        result.as_ref().map_or_else(String::clone, |node| yaml::to_string(node))
    };
    let differing = calls
        .iter()
        .zip(native.iter().zip(&pure))
        .filter(|(_, (native, pure))| native.is_err() || native != pure);
    let lines: Vec<String> = differing
        .map(|((name, arguments), (native, pure))| {
            format!("{name} {{{arguments}}}: {:?}, {:?}", show(native), show(pure))
        })
        .collect();
    assert!(lines.is_empty(), "{}", lines.join("\n"));
}

#[test]
fn every_twin_is_compared() {
    let compared: Vec<&str> =
        calls().into_iter().map(|(name, _)| name).chain(["Include", "Chart", "Native"]).collect();
    for (_, text) in module_files("test.local/a") {
        let mut function = "";
        for line in text.lines().filter(|line| !line.starts_with("//")) {
            function = line
                .split_once(':')
                .map(|(name, _)| name)
                .filter(|name| name.starts_with(char::is_uppercase))
                .unwrap_or(function);
            assert!(!line.contains("@native(") || compared.contains(&function), "{function}");
        }
    }
}
