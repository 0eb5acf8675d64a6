//! Subcharts, and the globals that they share with their parents.

use cuechart_data::Code;

use crate::support::{Case, refusal};

fn with_subchart(entry: &str, files: &[(&str, &str)]) -> Case {
    let meta = format!(
        "{{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{{name: db, version: 1.0.0, {entry}}}]}}"
    );
    let charts = [
        ("Chart.yaml", meta.as_str()),
        ("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}"),
    ];
    Case::new(&[&charts[..], files].concat())
}

#[test]
fn a_subchart_that_is_off_is_absent() {
    let text = "HEAD\ndata: {port: {{ .Values.db.port | default 0 | quote }}, there: {{ hasKey .Subcharts \"db\" | quote }}}";
    let files = [
        ("values.yaml", "db: {enabled: true}"),
        ("charts/db/values.yaml", "port: 5432"),
        ("templates/t.yaml", text),
    ];
    with_subchart("condition: db.enabled", &files)
        .lifts(&["db: {enabled: false}", "db: {enabled: false, port: 1}"]);
}

#[test]
fn a_null_for_a_default_that_only_the_parent_gave_stays_a_key() {
    let text = "HEAD\ndata:\n  size: {{ len .Values.labels | quote }}\n  has: {{ hasKey .Values \"port\" | quote }}\n  name: {{ .Values.name | default \"none\" }}";
    let case = with_subchart(
        "",
        &[
            ("values.yaml", "db: {labels: {tier: given}, name: given, port: 1}"),
            ("charts/db/values.yaml", "labels: {own: word}"),
            ("charts/db/templates/a.yaml", text),
        ],
    );
    case.lifts(&["db: {labels: {own: null}, name: null}", "db: {labels: {tier: null}}"]);
    assert_eq!(refusal(&case, "db: {port: null}"), Code::WrongType);
}

#[test]
fn a_parent_sees_its_globals_in_a_subchart_that_is_on() {
    let text = r#"HEAD
data:
  zone: {{ ((.Values.db).global).zone | default "none" }}
  name: {{ with .Subcharts.db }}{{ include "db.name" . }}{{ else }}none{{ end }}
  all: {{ toJson .Values.db | quote }}"#;
    let files = [
        ("charts/db/values.yaml", "{enabled: true, name: pg}"),
        (
            "charts/db/templates/_h.tpl",
            r#"{{ define "db.name" }}{{ .Values.global.zone }}-{{ .Values.name }}{{ end }}"#,
        ),
        ("templates/t.yaml", text),
    ];
    with_subchart("condition: db.enabled", &files).lifts(&[
        "global: {zone: east}",
        "{global: {zone: east}, db: {global: {zone: west}}}",
        "{global: {zone: east}, db: {enabled: false}}",
    ]);
}

#[test]
fn template_text_sees_the_subcharts_that_are_on() {
    let files = [
        ("values.yaml", "text: ''"),
        ("charts/db/values.yaml", "{enabled: true, name: pg}"),
        ("charts/db/motd", "hello"),
        ("templates/t.yaml", "HEAD\ndata: {a: {{ tpl .Values.text . | quote }}}"),
    ];
    with_subchart("condition: db.enabled", &files).lifts(&[
        "{global: {zone: east}, text: '{{ .Values.db.global.zone }} {{ .Subcharts.db.Values.global.zone }}'}",
        r#"text: '{{ .Subcharts.db.Files.Get "motd" }} {{ .Subcharts.db.Chart.Name }}'"#,
        "{db: {enabled: false}, text: '{{ toJson .Values.db }} {{ len .Subcharts }}'}",
    ]);
}

#[test]
fn one_key_for_a_subchart_that_is_off_brings_back_no_other() {
    let text = "HEAD\ndata: {auth: {{ toJson .Values.db.auth | quote }}}";
    let files = [
        ("values.yaml", "db: {enabled: true}"),
        ("charts/db/values.yaml", "auth: {user: a, port: 1}"),
        ("templates/t.yaml", text),
    ];
    with_subchart("condition: db.enabled", &files).lifts(&["db: {enabled: false, auth: {user: b}}"]);
}

#[test]
fn nulls_reach_a_subchart_as_in_helm() {
    let text = "HEAD\ndata: {m: {{ toJson .Values.m | quote }}, zone: {{ .Values.global.zone | default \"none\" }}, deep: {{ .Values.global.a.b.c | quote }}}";
    let files = [
        ("values.yaml", "global: {a: {b: {c: 1}}}"),
        ("charts/db/values.yaml", "{m: {a: null}, global: {zone: east}}"),
        ("charts/db/templates/t.yaml", text),
    ];
    with_subchart("alias: db", &files).lifts(&[
        "db: {m: {b: 1}}",
        "global: {zone: null}",
        "global: {a: {b: {c: null}}}",
    ]);
}

#[test]
fn a_null_global_keeps_a_map_from_the_subcharts() {
    let case = Case::new(&[
        ("values.yaml", "global: {extra: null}"),
        ("charts/b/Chart.yaml", "{apiVersion: v2, name: b, version: 1.0.0}"),
        ("charts/b/templates/t.yaml", "HEAD\ndata: {a: {{ toJson .Values.global.extra | quote }}}"),
    ]);
    let conversion = case.agrees(&["global: {extra: text}"]);
    for values in ["global: {extra: {}}", "global: {extra: {a: b}}"] {
        case.agrees_or_refuses(&conversion, values);
    }
}

#[test]
fn a_subchart_fills_the_deep_globals_that_the_user_gives() {
    let case = Case::new(&[
        ("templates/t.yaml", "HEAD\ndata: {a: {{ toJson .Values.global | quote }}}"),
        ("values.yaml", "global: {db: {}}"),
        ("charts/b/Chart.yaml", "{apiVersion: v2, name: b, version: 1.0.0}"),
        ("charts/b/values.yaml", "global: {db: {auth: {user: admin, password: ''}}}"),
    ]);
    let conversion = case.agrees(&["global: {db: {auth: {password: a}}}", "global: {db: {other: {a: b}}}"]);
    case.agrees_or_refuses(&conversion, "global: {db: {auth: {user: null}}}");
}

#[test]
fn a_null_among_the_deep_globals_does_not_refuse_the_values_of_a_subchart() {
    let text = "HEAD\ndata: {a: {{ toJson .Values.global | quote }}, size: {{ .Values.size | quote }}}";
    let case = Case::new(&[
        ("values.yaml", "global: {db: {disk: {class: null}}}"),
        ("charts/b/Chart.yaml", "{apiVersion: v2, name: b, version: 1.0.0}"),
        ("charts/b/values.yaml", "{size: 1, global: {}}"),
        ("charts/b/templates/t.yaml", text),
    ]);
    case.agrees(&["b: {size: 2}"]);
}

#[test]
fn a_global_that_is_no_map_where_a_subchart_has_one_is_refused() {
    let text = "HEAD\ndata: {a: {{ toJson (.Values.global.labels | default dict) | quote }}}";
    let files =
        [("charts/db/values.yaml", "global: {labels: {c: {a: b}}}"), ("charts/db/templates/t.yaml", text)];
    let case = with_subchart("tags: [a]", &files);
    case.agrees(&["global: {labels: {c: {d: e}}}", "global: {labels: word}", "global: {labels: {c: word}}"]);
    assert_eq!(refusal(&case, "global: {labels: {c: 1}}"), Code::WrongShape);
}

#[test]
fn a_users_list_replaces_a_subcharts_default_that_it_fits() {
    let files = [
        ("values.yaml", "global: {zones: []}"),
        ("charts/db/values.yaml", "{hosts: [{host: a, path: /}], global: {zones: [{name: a, size: 1}]}}"),
        (
            "charts/db/templates/t.yaml",
            "HEAD\ndata: {a: {{ list .Values.hosts .Values.global | toJson | quote }}}",
        ),
    ];
    with_subchart("tags: [a]", &files).lifts(&["db: {hosts: [{path: /}]}", "global: {zones: [{name: a}]}"]);
}

#[test]
fn a_global_that_is_no_map_is_refused() {
    let text = "HEAD\ndata: {a: {{ toJson .Values.global | quote }}}";
    let files = [("values.yaml", "global: {zone: east}"), ("charts/db/templates/t.yaml", text)];
    assert_eq!(refusal(&with_subchart("tags: [a]", &files), "db: {global: null}"), Code::WrongShape);
    assert_eq!(refusal(&with_subchart("tags: [a]", &files[1..]), "global: word"), Code::WrongShape);
}

#[test]
fn a_library_charts_global_that_is_no_map_is_refused() {
    let case = Case::new(&[
        (
            "Chart.yaml",
            "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0}]}",
        ),
        ("charts/lib/Chart.yaml", "{apiVersion: v2, name: lib, version: 1.0.0, type: library}"),
        ("templates/t.yaml", "HEAD\ndata: {a: {{ toJson .Values.lib | quote }}}"),
    ]);
    assert_eq!(refusal(&case, "{global: word, lib: {global: null}}"), Code::WrongShape);
}
