//! What verification finds, and what the chart then refuses.

use super::*;

#[test]
fn generated_values_that_the_chart_would_get_wrong_are_refused_by_the_chart() {
    let code = r#"
        #Values: {extended: *false | bool, count: *1 | int}
        objects: a: {kind: "A", count: values.count}
        crds: {if values.extended {b: kind: "CustomResourceDefinition"}}"#;
    let case = Case::with_files(code, &[]);
    let export = case.agrees(&["count: 3"], &[]);
    assert_eq!(
        export.differences,
        ["it refuses a change to extended, for which it would give other objects"]
    );
    assert!(case.render_chart(&export, "extended: true").unwrap_err().to_string().contains("extended"));

    let examples = vec![("mine.yaml".to_owned(), case.values("extended: true"))];
    assert!(case.export(&Options { examples, ..Options::default() }).unwrap_err().contains("with mine.yaml"));
}

#[test]
fn only_the_sort_of_text_that_the_chart_would_get_wrong_is_refused() {
    // To Helm's YAML, `yes` is a boolean.
    let case = Case::of(r#"word: *"a" | =~"^[a-z]+$""#, "read: yaml.Unmarshal(values.word)");
    let export = case.export(&Options { samples: 24, ..Options::default() }).unwrap();
    assert!(export.differences[0].starts_with("it refuses a word that YAML reads as a boolean in word"));
    assert!(case.render_chart(&export, "word: 'off'").is_err());
    assert!(case.render_chart(&export, "word: other").is_ok());
}

#[test]
fn verification_reaches_arms_that_only_certain_values_lead_to() {
    let spec = r#"
        if values.mode == "rare" && values.count > 40 {for item in values.items if item.on {(item.name): 1}}
        if values.host == "" {error("a host is needed")}"#;
    let values = r#"mode: *"a" | string, count: *1 | int, host: *"" | string, items: [...{name!: string, on: *false | bool}]"#;
    let export = Case::of(values, spec).export(&Options::default()).unwrap();
    let reaches = |values: &cuechart_data::Node| {
        values.str_in(&["mode"]) == Some("rare") && values.get("items").is_some()
    };
    assert!(export.verified.iter().any(reaches));
    assert!(
        export.branches.ran >= 4 && export.branches.ran <= export.branches.total,
        "{:?}",
        export.branches
    );
}
