//! The programs in `cases/`, one a line. Under each stands its value after `=>`, or its errors after
//! `!>`. `UPDATE_GOLDEN=1` records them, and `cargo xtask e2e` holds them against the real cue.

mod support;

use std::fmt::Write;

use cuechart_cue::MemoryFiles;
use cuechart_data::SourceMap;

fn outcome(files: MemoryFiles, tags: &[&str]) -> String {
    let sources = SourceMap::new();
    let errors = match support::export(files, tags, &sources).0 {
        Ok(json) => return format!("=> {}", json.lines().map(str::trim_start).collect::<String>()),
        Err(errors) => errors,
    };
    let lines = errors.iter().map(|error| {
        let others = error.labels.iter().skip(1).filter_map(|label| sources.locate(label.span));
        let others: String = others.map(|place| format!(" [{}:{}]", place.line, place.column)).collect();
        format!(
            "!> {}{others}{}",
            error.summary(&sources),
            error.help.as_ref().map_or(String::new(), |help| format!(" ({help})"))
        )
    });
    lines.collect::<Vec<_>>().join("\n  ")
}

fn check(name: &str) {
    let path = format!("{}/tests/cases/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let recorded = std::fs::read_to_string(&path).unwrap();
    let mut found = String::new();
    for program in recorded.lines().filter(|line| !line.starts_with("  ")) {
        writeln!(found, "{program}\n  {}", outcome(support::module(program), &[])).unwrap();
    }
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        return std::fs::write(path, found).unwrap();
    }
    found.lines().zip(recorded.lines()).for_each(|(found, recorded)| assert_eq!(found, recorded));
    assert_eq!(found.lines().count(), recorded.lines().count());
}

#[test]
fn language() {
    check("language");
}

#[test]
fn errors() {
    check("errors");
}

#[test]
fn library() {
    check("library");
}

fn module(files: &[(&str, &str)], tags: &[&str]) -> String {
    let declaration = [("cue.mod/module.cue", "module: \"example.com/m@v0\"")];
    outcome(
        MemoryFiles(
            files.iter().chain(&declaration).map(|(path, text)| ((*path).into(), (*text).into())).collect(),
        ),
        tags,
    )
}

#[test]
fn the_three_vendor_folders_make_one_package() {
    let files = [
        ("a.cue", "package a\nimport \"other.com/lib\"\nout: lib.#T"),
        ("cue.mod/gen/other.com/lib/a.cue", "package lib\n#T: n: int"),
        ("cue.mod/pkg/other.com/lib/a.cue", "package lib\n#T: n: >_least"),
        ("cue.mod/usr/other.com/lib/a.cue", "package lib\n#T: n: *2 | _\n_least: 1"),
    ];
    assert_eq!(module(&files, &[]), r#"=> {"out": {"n": 2}}"#);
}

#[test]
fn hidden_fields_do_not_cross_packages() {
    let files = [
        ("a.cue", "package a\nimport \"example.com/m/b\"\nout: (b & {_n: 2}).n"),
        ("b/b.cue", "package b\n_n: 1\nn: _n"),
    ];
    assert_eq!(module(&files, &[]), r#"=> {"out": 1}"#);
}

#[test]
fn an_import_cycle_is_refused() {
    let files = [
        ("a.cue", "package a\nimport \"example.com/m/b\"\nout: *b.n | 0"),
        ("b/b.cue", "package b\nimport \"example.com/m/c\"\nn: c.n"),
        ("c/c.cue", "package c\nimport \"example.com/m/b\"\nn: b.n"),
    ];
    assert_eq!(module(&files, &[]), "!> b/b.cue:2:8: import cycle: \"example.com/m/c\" imports itself [2:8]");
}

#[test]
fn tasks_are_refused_plainly() {
    assert!(
        module(&[("a.cue", "import \"tool/exec\"\na: exec.Run")], &[])
            .contains("\"tool/exec\" is not supported")
    );
}

#[test]
fn tags_fill_fields_and_choose_files() {
    let files = [
        (
            "a.cue",
            "package a\nn: *0 | int @tag(n, type=int)\nenv: *\"dev\" | string @tag(env, short=prod|test)",
        ),
        ("b.cue", "@if(prod && !debug)\npackage a\nb: true"),
        ("c.cue", "@ignore()\npackage a\nc: true"),
    ];
    assert_eq!(module(&files, &[]), r#"=> {"n": 0,"env": "dev"}"#);
    assert_eq!(module(&files, &["n=-3", "prod"]), r#"=> {"b": true,"n": -3,"env": "prod"}"#);
    assert_eq!(module(&files, &["n=x"]), "!> a.cue:2:13: the tag n takes int, not \"x\"");
}

#[test]
fn files_can_be_embedded() {
    let with = |attribute: &str| {
        let source = format!("@extern(embed)\npackage a\na: _ @embed({attribute})");
        module(&[("a.cue", &source), ("d/x.yaml", "on: yes"), ("d/y.json", "[1.0]"), ("d/z.txt", "z")], &[])
    };
    assert_eq!(with("file=d/x.yaml"), r#"=> {"a": {"on": "yes"}}"#);
    assert_eq!(with("glob=d/[yz].*"), r#"=> {"a": {"d/y.json": [1.0],"d/z.txt": "z"}}"#);
    assert!(with("file=../x.yaml").contains("must be in the package's folder"));
}

#[test]
fn a_file_of_comments_is_empty() {
    assert_eq!(module(&[("a.cue", "\u{feff}// Nothing.\r\n")], &[]), "=> {}");
}
