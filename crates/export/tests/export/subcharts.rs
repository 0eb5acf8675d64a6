//! Subcharts, and the defaults that come and go with them.

use super::*;

#[test]
fn a_subchart_stays_one_unless_its_parent_gives_it_more() {
    let child = r#"package child
        meta: {name: "child", version: "2.0.0"}
        #Values: {size: *1 | int, global: {...}}
        values: #Values
        objects: a: {kind: "B", spec: values}
        crds: b: {kind: "CustomResourceDefinition"}"#;
    let parent = r#"import sub "example.com/a/charts/child"
        #Values: {child: sub.#Values, global: {...}}
        let instance = sub & {"values": (helm.Subchart & {own: values.child, global: values.global}).out MORE}
        objects: "charts/child": instance.objects
        crds: "charts/child": instance.crds"#;
    for (more, is_kept) in [("", true), (", objects: a: extra: true", false)] {
        let case = Case::with_files(&parent.replace(" MORE", more), &[("charts/child/child.cue", child)]);
        let export = case.agrees(&["{child: {size: 2}, global: {a: b}}"], &["child: {size: a}"]);
        assert_eq!(export.files.contains_key("charts/child/crds/b.yaml"), is_kept);
    }
}

#[test]
fn defaults_come_and_go_with_a_subchart() {
    let code = r#"
        #Values: {db: enabled: *false | bool, link: host: *"db" | string}
        _whileOff: "charts/db": link: null
        objects: a: {kind: "A", host: values.link.host}
        objects: {if values.db.enabled {"charts/db": b: kind: "B"}}"#;
    Case::with_files(code, &[]).agrees(&["{}", "db: {enabled: true}", "link: {host: mine}"], &[]);
}

/// A package with a subchart of these values, whose instance is unified with `more`.
fn with_subchart(values: &str, more: &str, files: &[(&str, &str)]) -> Case {
    let child = format!(
        r#"package child
        import "cuechart.dev/helm"
        meta: {{name: "child", version: "2.0.0"}}
        #Values: {{{values}, text: *"" | string, global: {{...}}}}
        values: #Values
        _root: {{Values: values, Files: {{}}, Template: {{BasePath: "a/charts/child/templates", Name: ""}}}}
        objects: b: {{kind: "B", run: (helm.Tpl & {{text: values.text, context: _root}}).out}}"#
    );
    let parent = format!(
        r#"import sub "example.com/a/charts/child"
        #Values: {{child: sub.#Values, global: {{...}}}}
        let instance = sub & {{"values": (helm.Subchart & {{own: values.child, global: values.global}}).out, {more}}}
        objects: "charts/child": instance.objects"#
    );
    Case::with_files(&parent, &[&[("charts/child/child.cue", child.as_str())], files].concat())
}

#[test]
fn a_subchart_with_defaults_inside_a_map_that_may_be_null_stays_one() {
    let case = with_subchart(r#"auth: *{keys: user: *"u" | string} | null"#, "", &[]);
    assert!(case.agrees(&["child: {auth: null}"], &[]).files.contains_key("charts/child/templates/b.yaml"));
}

#[test]
fn a_subchart_inside_its_parent_keeps_its_schema_and_its_files() {
    let files = [
        ("charts/child/values.schema.json", r#"{"properties": {"size": {"maximum": 5}}}"#),
        ("cue.mod/files/charts/child/a.txt", "from a file"),
    ];
    let case = with_subchart("size: *1 | int", "objects: b: extra: true", &files);
    let text = r#"child: {text: '{{ .Files.Get "a.txt" }} {{ .Template.Name }} {{ .Values.size }}'}"#;
    let export = case.agrees(&[text], &["child: {size: 6}"]);
    assert!(export.files.contains_key("templates/charts/child/b.yaml"));
}

#[test]
fn a_parents_null_deletes_a_subcharts_default_once_the_user_gives_it_a_value() {
    let child = r#"package child
        meta: {name: "child", version: "2.0.0"}
        #Values: {size: *1 | int | null, other: *1 | int, global: {...}}
        values: #Values
        objects: b: {kind: "B", size: values.size}"#;
    let parent = r#"import sub "example.com/a/charts/child"
        #Values: {child: sub.#Values, global: {...}}
        _whileSet: "charts/child": child: size: null
        let instance = sub & {"values": (helm.Subchart & {own: values.child, global: values.global}).out}
        objects: "charts/child": instance.objects"#;
    Case::with_files(parent, &[("charts/child/child.cue", child)]).agrees(&["{}", "child: {other: 2}"], &[]);
}

#[test]
fn a_parents_null_counts_in_a_subchart_that_may_be_off() {
    let child = r#"package child
        meta: {name: "child", version: "2.0.0"}
        #Values: {size: *1 | int, zone: *"a" | string | null, global: {...}}
        values: #Values
        objects: a: {kind: "B", spec: zone: "\(values.zone != null)"}"#;
    let parent = r#"import sub "example.com/a/charts/child"
        #Values: {child: sub.#Values, global: {...}, tags: back: *true | bool}
        meta: dependencies: [{name: "child", version: "2.0.0", tags: ["back"]}]
        _whileSet: "charts/child": child: zone: null
        _whileOff: "charts/child": child: null
        let instance = sub & {"values": (helm.Subchart & {own: values.child, global: values.global}).out}
        objects: {if values.tags.back {"charts/child": instance.objects}}"#;
    let export = Case::with_files(parent, &[("charts/child/child.cue", child)])
        .export(&Options { samples: 0, ..Options::default() });
    assert!(export.unwrap().files["values.yaml"].starts_with("child:\n  zone: null\n"));
}

#[test]
fn a_subcharts_own_defaults_are_not_its_parents() {
    let child = r#"package child
        meta: {name: "child", version: "2.0.0"}
        #Values: {size: *7 | int, zone: *"a" | string, global: {...}}
        values: #Values
        objects: a: {kind: "B", spec: size: values.size}"#;
    let parent = r#"import sub "example.com/a/charts/child"
        #Values: {child: sub.#Values, global: {...}, tags: back: *true | bool}
        meta: dependencies: [{name: "child", version: "2.0.0", tags: ["back"]}]
        _ownDefaults: "charts/child": child: size: null
        let instance = sub & {"values": (helm.Subchart & {own: values.child, global: values.global}).out}
        objects: {if values.tags.back {"charts/child": instance.objects}}"#;
    let export = Case::with_files(parent, &[("charts/child/child.cue", child)]).export(&Options::default());
    let files = export.unwrap().files;
    assert!(files["values.yaml"].contains("\n  zone: a\n") && !files["values.yaml"].contains("\n  size:"));
    assert!(files["charts/child/values.yaml"].contains("size: 7\n"));
}
