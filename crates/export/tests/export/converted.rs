//! Packages that the converter wrote: their rules on values, and the templates that they keep.

use super::*;

#[test]
fn template_text_finds_helms_objects_in_a_dot_that_was_merged() {
    let code = r#"
        #Values: {text: *"" | string, more: {...}, name: *"a" | string}
        _files: "a.txt": "from a file"
        _root: {Values: values, Files: _files, Capabilities: {}, Template: {BasePath: "a/templates", Name: ""}}
        let dot = (helm.Merge & {maps: [values.more, {context: _root}]}).out
        objects: a: {kind: "A", run: (helm.Tpl & {text: values.text, context: dot}).out}"#;
    let text = r#"{{ with .context }}{{ .Files.Get "a.txt" }} {{ .Capabilities.APIVersions.Has "v1" }} {{ .Values.name }}{{ end }}"#;
    Case::with_files(code, &[]).agrees(&[&format!("text: '{text}'")], &[]);
}

#[test]
fn a_value_that_stands_for_another_is_converted_before_it_is_bounded() {
    let case = converted(
        r#"on: *false | bool, name: *"a" | string, count: *20 | int & >=10, block: *{size: *1 | int} | null"#,
        r#"on: "switch truth text", count: "text", name: "switch text", block: "switch""#,
        "values",
    );
    case.agrees(
        &[
            "{'on': 'true', name: 8080, count: '50', block: ''}",
            "{'on': 'false', name: {}, block: false}",
            "'on': [1]",
        ],
        &["count: '5'", "count: 5", "count: a", "block: a", "name: [a]"],
    );
}

#[test]
fn text_that_the_converted_chart_would_have_misread_is_refused() {
    let case = converted(
        r#"word: *"a" | string, quoted: *"" | string, more: *[] | [...]"#,
        r#"word: "plain filled", quoted: "doubleQuoted", more: "*": "map""#,
        "values",
    );
    case.agrees(
        &["{word: b c, quoted: 'a: b', more: [{a: 1}]}"],
        &["word: 'a #b'", "word: ''", "quoted: '\"'", "more: [a]"],
    );
}

#[test]
fn a_chart_that_is_kept_whole_gets_the_packages_defaults() {
    let code = r#"
        #Values: size: *2 | int
        let chart = (helm.Chart & {folder: "chart"}).out
        objects: chart.objects, crds: chart.crds, notes: chart.notes"#;
    let files = [
        ("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("chart/values.yaml", "size: 1"),
        ("chart/templates/a.yaml", "{kind: A, size: {{ .Values.size }} }"),
    ];
    let export = Case::with_files(code, &files).agrees(&["{}", "size: 3"], &["size: a"]);
    assert_eq!(
        (export.files["values.yaml"].as_str(), export.files["templates/a.yaml"].as_str()),
        ("size: 2\n", files[2].1)
    );
}

#[test]
fn a_kept_chart_keeps_its_crds_and_its_files_that_are_not_text() {
    let code = r#"
        #Values: {}
        let chart = (helm.Chart & {folder: "chart"}).out
        objects: chart.objects, crds: chart.crds, notes: chart.notes"#;
    let files = [
        ("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("chart/crds/a.yaml", "# As it was written.\n{kind: CustomResourceDefinition}"),
        ("chart/logo.png.base64", "/wA="),
        ("chart/templates/a.yaml", r#"{kind: A, logo: "{{ .Files.Get "logo.png" | b64enc }}"}"#),
    ];
    let export = Case::with_files(code, &files).export(&Options::default()).unwrap();
    assert_eq!(export.files["crds/a.yaml"], files[1].1);
    assert_eq!(export.binary_files["logo.png"], [255, 0]);

    let changed =
        Case::with_files(&code.replace("objects: chart.objects", "objects: [chart.objects]"), &files);
    assert!(changed.export(&Options::default()).unwrap_err().contains("kept whole"));
}

#[test]
fn template_text_sees_its_files_old_name_and_helms_own_values() {
    let code = r#"
        #Values: {text: *"" | string, name: *"a" | string}
        _root: {Values: values, Files: {}, Capabilities: {}, Template: {BasePath: "a/templates", Name: ""}}
        objects: {for name in ["a", "b"] {
            (name): {kind: "A", run: (helm.Tpl & {text: "\(name) \(values.text)", context: _root}).out}
        }}"#;
    let files = [("cue.mod/defines.tpl", r#"{{ define "a/templates/a.yaml" }}old{{ end }}"#)];
    let case = Case::with_files(code, &files);
    let export = case.export(&Options::default()).unwrap();
    let text =
        r#"text: '{{ .Template.Name }} {{ .Values.AsMap.name }} {{ include "a/templates/a.yaml" . }}'"#;
    let documents = case.render_chart(&export, text).unwrap().documents;
    assert_eq!(documents[0].node.str_in(&["run"]), Some("a a/templates/a.yaml a old"));
}

#[test]
fn a_map_that_loses_all_its_keys_is_deleted_or_refused() {
    let values =
        r#"a: *{x: *1 | int | null} | null, b: {x: *1 | int | null}, first: *"a" | string, shown: *[] | _"#;
    let reading = r#"a: "switch full", b: "full", first: "leading flush", shown: "inline""#;
    converted(values, reading, "values").agrees(
        &["a: {x: null}", "{first: 'a- [', shown: [a, {b: c}]}"],
        &["b: {x: null}", "first: '[a'", "first: '- a'", "first: ' a'", "shown: [{b: 'c #d'}]"],
    );
}

#[test]
fn template_text_gets_no_old_result_of_an_edited_helper() {
    let code = r#"
        #Values: text: *"" | string
        _name: "new"
        objects: a: {kind: "A", run: (helm.Tpl & {text: values.text, context: {}}).out}"#;
    let files = [
        ("cue.mod/defines.tpl", r#"{{ define "name" }}old{{ end }}{{ define "other" }}same{{ end }}"#),
        ("cue.mod/defines.sum", "0\ta.cue\t_name\tname\n"),
    ];
    Case::with_files(code, &files)
        .agrees(&[r#"text: '{{ include "other" . }}'"#], &[r#"text: '{{ include "name" . }}'"#]);
}

#[test]
fn a_chart_gets_the_documents_the_header_and_the_libraries_of_its_package() {
    let code = r#"
        #Values: {}
        meta: dependencies: [{name: "common", version: "2.x.x", repository: "oci://example.com/charts"}]
        objects: a: kind: "A""#;
    let files = [
        ("b.cue", "// Copyright Someone */}} else\n\npackage a\n"),
        ("README.md", "About {{ it }}"),
        ("prod.yaml", "password: secret"),
        ("cue.mod/files/.helmignore", "*.bak"),
        ("cue.mod/files/charts/common/Chart.yaml", "{name: common, version: 2.1.0, type: library}"),
    ];
    let files = Case::with_files(code, &files).agrees(&["{}"], &[]).files;
    assert_eq!([&files["README.md"], &files[".helmignore"]], ["About {{ it }}", "*.bak"]);
    assert!(!files.contains_key("prod.yaml"));
    assert!(files["templates/a.yaml"].starts_with("{{- /*\nCopyright Someone * /}} else\n*/ -}}\n"));
    assert!(
        files["Chart.yaml"]
            .ends_with("- name: common\n  version: 2.1.0\n  repository: oci://example.com/charts\n")
    );
}

#[test]
fn template_text_that_reads_a_written_value_is_refused() {
    let case = converted(
        r#"text: *"" | string, db: {user: *"u" | string, key: *"" | string}"#,
        r#"db: key: "written""#,
        "run: (helm.Tpl & {text: values.text, context: Values: values}).out",
    );
    case.agrees(
        &["text: '{{ .Values.db.user }}'"],
        &["text: '{{ .Values.db.key }}'", "text: '{{ toJson .Values.db }}'"],
    );
}

#[test]
fn an_empty_value_stands_for_a_default_that_is_stated_once() {
    let case = converted("period: *10 | int & !=0", r#"period: "default text""#, "period: values.period");
    case.agrees(&["period: 0", "period: null", "period: ''", "period: 3", "period: '4'"], &["period: [1]"]);
}

#[test]
fn an_empty_value_of_another_kind_is_not_true() {
    let case = converted("on: *true | bool | null", r#"on: "truth""#, "a: values.on == true");
    let export = case.agrees(&["'on': {}", "'on': word"], &[]);
    assert!(case.render_chart(&export, "'on': {}").unwrap().documents[0].text.contains("a: false"));
}

#[test]
fn a_checksum_of_a_templates_objects_hashes_that_template() {
    let code = r#"
        #Values: text: *"a" | string
        _digest: (helm.Sha256sum & {s: (helm.ToJson & {of: objects.config}).out}).out
        objects: config: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "c", data: text: values.text}
        objects: pod: {apiVersion: "v1", kind: "Pod", metadata: {name: "p", PLACE: checksum: _digest}}"#;
    let case = Case::with_files(&code.replace("PLACE", "annotations"), &[]);
    let export = case.export(&Default::default()).unwrap();
    assert!(
        export.files["templates/pod.yaml"].contains(r#"include (print .Template.BasePath "/config.yaml")"#)
    );
    let pod = |values| case.render_chart(&export, values).unwrap().documents.pop().unwrap().text;
    assert_ne!(pod("text: a"), pod("text: b"));
    Case::with_files(&code.replace("PLACE", "labels"), &[]).agrees(&["text: b"], &[]);
}

#[test]
fn a_whole_number_is_a_float_for_the_verb_that_wants_one() {
    let code = r#"
        #Values: port: *20257 | int
        objects: a: {kind: "A", port: (helm.Native & {function: "printf", args: ["%.0f", values.port]}).out}"#;
    Case::with_files(code, &[]).agrees(&["port: 1000000"], &[]);
}
