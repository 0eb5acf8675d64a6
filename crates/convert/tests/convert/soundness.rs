//! Idioms on which a converter is tempted to guess. The package gives the chart's objects, or refuses the values.

use cuechart_convert::{Form, convert_with_tests, suite_values};
use cuechart_data::Code;

use crate::support::Case;

/// The code of the error with which the package refuses values that the chart takes.
fn refusal(case: &Case, values: &str) -> Code {
    cuechart_helm::render(&case.chart, &case.values(values), &Default::default(), &case.sources).unwrap();
    case.render_package(&case.convert().unwrap(), values, false).unwrap_err()[0].code
}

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
fn a_null_that_deletes_nothing_is_a_key() {
    let data = r#"  a: fixed
  size: {{ len .Values.extra | quote }}
  has: {{ hasKey .Values.tls "name" | quote }}
  merged: {{ merge (dict) .Values.extra | toJson | quote }}
  {{- with .Values.extra }}{{ toYaml . | nindent 2 }}{{ end }}"#;
    Case::of("{extra: {}, tls: {}}", data).lifts(&[
        "extra: {a: null}",
        "tls: {name: null}",
        "tls: {name: ''}",
    ]);
}

#[test]
fn a_map_without_any_of_its_defaults_is_empty() {
    let data = "  a: b\n  {{- with .Values.m }}\n  m: {{ toJson . | quote }}\n  {{- end }}";
    Case::of("m: {a: 1, b: 2, c: 3}", data).lifts(&[
        "m: {a: null, b: null, c: null}",
        "m: {a: null}",
        "m: ''",
        "m: false",
    ]);
}

#[test]
fn writes_are_followed_through_other_names() {
    let writes = [
        r#"{{ range .Values.ports }}{{ $_ := set . "name" "x" }}{{ end }}"#,
        r#"{{ $_ := set (first .Values.ports) "name" "x" }}"#,
        r#"{{ $copy := merge (dict) .Values }}{{ range $copy.ports }}{{ $_ := set . "name" "x" }}{{ end }}"#,
        r#"{{ $last := dict }}{{ range .Values.ports }}{{ $last = . }}{{ end }}{{ $_ := set $last "name" "x" }}"#,
        r#"{{ $_ := set (last (uniq .Values.ports)) "name" "x" }}"#,
    ];
    for write in writes {
        Case::of("ports: [{port: 1}]", &format!("{write}\n  a: {{{{ toJson .Values.ports | quote }}}}"))
            .agrees(&["ports: [{port: 2}, {name: b}]"]);
    }
}

#[test]
fn a_key_that_a_loop_sets_is_absent_in_its_first_round() {
    let data = r#"{{- $seen := dict }}{{ range .Values.words }}
  {{ . }}: {{ hasKey $seen "any" | quote }}{{ $_ := set $seen "any" true }}{{ end }}"#;
    Case::of("words: []", data).lifts(&["words: [a, b]"]);
}

#[test]
fn a_merge_that_would_change_an_operand_is_refused() {
    let data = "  both: {{ merge (dict) .Values.a .Values.b | toJson | quote }}\n  a: {{ toJson .Values.a | quote }}";
    let case = Case::of("{a: {}, b: {}}", data);
    case.lifts(&["{a: {m: {p: 1}}, b: {o: {q: 2}}}"]);
    assert_eq!(refusal(&case, "{a: {m: {p: 1}}, b: {m: {q: 2}}}"), Code::CueError);
}

#[test]
fn a_write_that_cannot_be_followed_keeps_the_whole_chart() {
    let case = Case::new(&[
        ("values.yaml", "ports: [{port: 1}]"),
        ("templates/b.yaml", r#"{{ $_ := set (last (uniq .Values.ports)) "name" "x" }}"#),
        ("templates/a.yaml", "HEAD\ndata: {a: {{ toJson .Values.ports | quote }}}"),
    ]);
    assert_eq!(case.agrees(&["ports: [{a: 1}, {b: 2}]"]).report.remainders[0].form, Form::Chart);
}

#[test]
fn text_that_a_shortcut_would_change_is_refused() {
    let case = Case::of("{a: one, b: two}", "  plain: {{ .Values.a }}\n  quoted: \"{{ .Values.b }}\"");
    for values in ["a: 'x #y'", r"b: 'x\ty'"] {
        assert_eq!(refusal(&case, values), Code::YamlSyntaxInValue);
    }
}

#[test]
fn types_admit_what_the_chart_handles() {
    let data = r#"  on: {{ eq (toString .Values.on) "true" | quote }}
  hosts: {{ join "," .Values.hosts | quote }}
  {{- with .Values.probe }}
  probe: {{ .path }}
  {{- end }}"#;
    Case::of("{'on': false, hosts: '', probe: {path: /a}}", &data.replace("  on:", "  flag:")).lifts(&[
        "'on': 'true'",
        "hosts: [a, b]",
        "probe: ''",
        "probe: false",
    ]);
}

#[test]
fn go_s_habits_show_where_they_can_be_seen() {
    let helper = r#"{{ define "name" }}{{ .Values.name }}{{ end }}"#;
    let text = r#"HEAD
data:
  name: {{ include "name" . | b64enc | quote }}
  all: {{ concat .Values.a .Values.b | toJson | quote }}"#;
    Case::new(&[
        ("values.yaml", "{name: x, a: [1], b: []}"),
        ("templates/_h.tpl", helper),
        ("templates/t.yaml", text),
    ])
    .lifts(&["name: null", "a: []"]);
}

#[test]
fn an_include_by_value_is_a_choice() {
    let helpers = r#"{{ define "size.small" }}1{{ end }}{{ define "size.large" }}8{{ end }}"#;
    let text = "HEAD\ndata: {a: {{ include (printf \"size.%s\" .Values.size) . | quote }}}";
    Case::new(&[("values.yaml", "size: small"), ("templates/_h.tpl", helpers), ("templates/t.yaml", text)])
        .lifts(&["size: large", "size: other"]);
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
fn a_deleted_default_takes_no_key_from_an_earlier_map() {
    let both =
        "{{- with .Values.extra }}{{ toYaml . | nindent 2 }}{{ end }}{{ toYaml .Values.labels | nindent 2 }}";
    Case::of("{labels: {a: x, b: w}, extra: {}}", both).lifts(&["{labels: {a: null}, extra: {a: z}}"]);
    let rounds = "{{- range .Values.all }}{{ toYaml $.Values.labels | nindent 2 }}{{ if .on }}\n  a: z{{ end }}{{ end }}";
    Case::of("{labels: {a: x, b: w}, all: [{on: true}]}", rounds)
        .lifts(&["{labels: {a: null}, all: [{'on': true}, {}]}"]);
}

#[test]
fn a_later_round_sees_what_was_written_into_its_item() {
    let with = |write: &str| {
        let text =
            "{{- range $key, $port := .Values.ports }}\n  {{ $key }}: {{ $port.name | quote }}WRITE{{ end }}";
        Case::of("ports: {a: {name: x}}", &text.replace("WRITE", write)).agrees(&["ports: {z: {name: q}}"]);
    };
    with(r#"{{ if $.Values.ports.z }}{{ $_ := set $.Values.ports.z "name" "w" }}{{ end }}"#);
    with(r#"{{ range $.Values.ports }}{{ $_ := set . "name" "w" }}{{ end }}"#);
}

#[test]
fn a_variable_keeps_its_value_when_a_merge_fills_its_field() {
    let text = r#"{{- range $name, $own := .Values.more }}{{ $user := $own.user }}{{ $_ := merge $own $.Values.agent }}
  {{ $name }}: "{{ $user }} {{ $own.user }}"{{ end }}"#;
    Case::of("{agent: {user: 1000}, more: {}}", text).lifts(&["more: {a: {user: 0}, b: {user: 7}}"]);
}

#[test]
fn every_name_of_a_field_keeps_its_value_when_the_field_is_replaced() {
    let cases = [
        (r#"{{ $held := dict "x" .Values.a.x }}{{ $_ := merge .Values.a .Values.b }}"#, "$held"),
        (r#"{{ $held := .Values.a.m }}{{ $_ := mergeOverwrite .Values.a .Values.b }}"#, "$held"),
        (r#"{{ $held := list .Values.a.x (set .Values.a "x" "new") }}"#, "$held"),
        (
            r#"{{ $_ := set .Values.b "y" .Values.a.x }}{{ range .Values.l }}{{ $_ := set $.Values.a "x" . }}{{ end }}"#,
            ".Values.b",
        ),
    ];
    for (write, shown) in cases {
        Case::of(
            "{a: {x: null, m: {k: 1}}, b: {x: given, m: null}, l: []}",
            &format!("{write}\n  a: {{{{ toJson {shown} | quote }}}}"),
        )
        .lifts(&["a: {x: ''}", "b: {m: word}", "b: {m: {k: 2}}", "l: [item]"]);
    }
}

#[test]
fn a_write_shows_under_every_name_that_its_dict_has_got() {
    let names = [r#"omit .Values.a "x""#, r#"pick .Values.a "m""#, ".Values.a.m | default .Values.b"];
    for name in names {
        let text = format!(r#"{{{{ $other := {name} }}}}{{{{ $_ := set .Values.a.m "k" 2 }}}}"#);
        Case::of("{a: {x: 1, m: {k: 1}}, b: {}}", &format!("{text}\n  a: {{{{ toJson $other | quote }}}}"))
            .lifts(&["a: {m: {j: 3}}"]);
    }
}

#[test]
fn a_merge_that_changes_the_source_of_an_omit_is_refused() {
    let text = r#"{{ $_ := merge (omit .Values.a "x") .Values.b }}
  a: {{ toJson .Values.a | quote }}"#;
    let case = Case::of("{a: {x: 1}, b: {}}", text);
    assert_eq!(refusal(&case, "{a: {m: {k: 1}}, b: {m: {j: 2}}}"), Code::CueError);
}

#[test]
fn a_computed_index_finds_its_item_in_a_choice_of_lists() {
    let text = r#"{{- $all := list }}{{ if .Values.users }}{{ $all = splitList "," .Values.users }}{{ end }}
  {{- range $at := until (len $all) }}
  user-{{ $at }}: {{ index $all $at | quote }}{{ end }}
  a: b"#;
    Case::of("users: ''", text).lifts(&["users: a,b"]);
}

#[test]
fn the_last_line_of_an_arm_stays_in_its_own_document() {
    let text = "{{- if .Values.one }}\n---\nHEAD\ndata:\n  a: one\n{{- else }} # other\n---\nHEAD\ndata:\n  a: other\n{{- end }}\n";
    Case::new(&[("values.yaml", "one: false"), ("templates/t.yaml", text)]).lifts(&["one: true"]);
}

#[test]
fn an_empty_text_in_a_default_item_is_read_again() {
    let text = "apiVersion: v1\nkind: Pod\nspec:\n  volumes:\n  {{- range .Values.all }}\n  - name: {{ .name }}\n  {{- end }}\n";
    Case::new(&[("values.yaml", "all: [{name: ''}, {name: a}]"), ("templates/t.yaml", text)])
        .lifts(&["all: [{name: b}]"]);
}

#[test]
fn a_default_under_a_map_that_may_be_deleted_reaches_a_parameter() {
    let text = r#"{{- range $name := list "a" "b" }}{{ $own := index $.Values $name }}{{ if $own }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  ports:
    - port: {{ ($own.service).port }}
      name: {{ $name }}-http
      protocol: TCP
{{- end }}{{ end }}"#;
    let values = "{a: {service: {port: 1}}, b: {service: {port: 2}}}";
    Case::new(&[("values.yaml", values), ("templates/t.yaml", text)])
        .lifts(&["a: null", "b: {service: null}"]);
}

#[test]
fn a_chart_that_prints_its_whole_dot_converts() {
    let text = "HEAD\ndata: {{- toYaml (omit . \"Capabilities\") | nindent 2 }}\n";
    Case::new(&[("README.md", "About"), ("templates/t.yaml", text)]).agrees(&[]);
}

#[test]
fn a_default_that_starts_with_a_trimming_action_is_a_block_in_yaml() {
    let values =
        "{tls: false, config: {url: \"{{- if .Values.tls }}\\nhttps\\n{{- else }}\\nhttp\\n{{- end }}\"}}";
    Case::of(values, "  {{- tpl (toYaml .Values.config) . | nindent 2 }}").lifts(&["tls: true"]);
}

#[test]
fn a_key_can_be_read_from_a_map_that_has_lost_its_only_default() {
    let text = "  a: x{{ .Values.ports.http }}\n  {{- if .Values.ports }}\n  b: c\n  {{- end }}";
    Case::of("ports: {http: 80}", text).lifts(&["ports: {http: null}"]);
}

#[test]
fn a_merge_in_a_loop_leaves_an_earlier_copy_of_a_field_alone() {
    let text = r#"{{- $_ := set .Values.a "q" .Values.b.q }}{{ range .Values.l }}{{ $_ := mergeOverwrite $.Values.b . }}{{ end }}
  a: {{ toJson (list .Values.a .Values.b) | quote }}"#;
    Case::of("{a: {p: 1}, b: {q: old}, l: []}", text).agrees(&["l: [{q: new}]"]);
}

#[test]
fn a_loop_that_does_not_run_makes_no_dict() {
    let text = r#"{{ range .Values.l }}{{ $_ := set $.Values.a.m "k" . }}{{ end }}
  a: {{ toJson .Values.a | quote }}"#;
    Case::of("{a: {x: 1}, l: []}", text).lifts(&["{a: {m: {}}, l: [item]}"]);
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
fn a_quoted_number_is_no_number_where_the_chart_can_tell() {
    Case::of("size: 2", "  a: {{ .Values.size | quote }}").lifts(&["size: '7'"]);
    Case::of("size: 2", "  a: {{ .Values.size }}\n  b: {{ gt (int .Values.size) 2 | quote }}")
        .lifts(&["size: '7'"]);
    let case = Case::of("size: 2", "  a: {{ toJson .Values.size | quote }}");
    let found = case.render_package(&case.convert().unwrap(), "size: '7'", false).unwrap();
    assert_eq!(found.documents[0].objects()[0].str_in(&["data", "a"]), Some("\"7\""));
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
fn users_text_sees_the_chart_s_writes_or_is_refused() {
    let file = |name: &str| {
        format!(
            "{{{{ $_ := set .Values.labels \"{name}\" \"x\" }}}}HEAD\ndata: {{a: {{{{ tpl .Values.text . | quote }}}}}}"
        )
    };
    let (files, reads) = (["a", "b", "c"].map(file), "text: '{{ .Values.labels.c }}'");
    let values = ("values.yaml", "{text: '', labels: {app: a}}");
    Case::new(&[values, ("templates/c.yaml", &files[2])]).lifts(&[reads]);
    let many = Case::new(&[
        values,
        ("templates/a.yaml", &files[0]),
        ("templates/b.yaml", &files[1]),
        ("templates/c.yaml", &files[2]),
    ]);
    many.lifts(&["text: '{{ .Values.labels.app }}'"]);
    assert_eq!(refusal(&many, reads), Code::InvalidValues);
}

#[test]
fn a_chart_that_crashes_on_its_defaults_is_solved_for() {
    let case = Case::of("", "  a: {{ .Values.a.b | quote }}");
    let conversion = case.convert().unwrap();
    assert!(conversion.report.remainders.is_empty() && !conversion.report.verified.is_empty());
}

#[test]
fn a_value_that_moves_to_another_key_outlives_the_first() {
    let data = r#"  {{- $m := deepCopy .Values.m }}
  {{- with $m.a }}{{ $_ := set $m "b" . }}{{ $_ := unset $m "a" }}{{ end }}
  m: {{ toJson $m | quote }}"#;
    Case::of("m: {}", data).lifts(&["m: {a: x}", "m: {a: {c: d}, b: y}"]);
}

#[test]
fn a_variable_may_hold_a_deleted_map() {
    let data = "  {{- $tls := .Values.tls }}\n  a: {{ $tls.ca.name | default \"none\" }}";
    Case::of("tls: {ca: {name: x}}", data).lifts(&["tls: null"]);
}

#[test]
fn both_arms_of_a_test_keep_their_refusals() {
    let data = r#"  a: b
  {{- if .Values.own }}
  {{- if not .Values.a }}{{ fail "a" }}{{ end }}{{ if not .Values.b }}{{ fail "b" }}{{ end }}
  {{- else }}
  {{- if not .Values.c }}{{ fail "c" }}{{ end }}{{ if not .Values.d }}{{ fail "d" }}{{ end }}
  {{- end }}"#;
    Case::of("{own: true, a: x, b: x, c: x, d: x}", data).lifts(&["b: ''", "{own: false, d: ''}"]);
}

#[test]
fn a_list_may_be_empty() {
    let text = "apiVersion: v1\nkind: List\nitems:\n{{- range .Values.teams }}\n- {apiVersion: v1, kind: Namespace, metadata: {name: {{ quote . }}}}\n{{- end }}";
    Case::new(&[("values.yaml", "teams: [a]"), ("templates/t.yaml", text)]).lifts(&["teams: [b, c]"]);
}

#[test]
fn values_are_made_for_each_arm_and_the_report_names_the_rest() {
    let data = r#"  a: {{ required "give a mode" .Values.mode }}
  {{- if and (eq .Values.mode "fast") (gt (int .Values.count) 7) }}
  b: fast
  {{- end }}
  {{- if eq (sha1sum .Values.mode | trunc 4) "86f7" }}
  c: found
  {{- end }}"#;
    let case = Case::of("{mode: '', count: 1}", data);
    let report = case.convert().unwrap().report;
    let unreached: Vec<&str> = report.unreached.iter().map(|arm| arm.when.as_str()).collect();
    assert_eq!(
        (report.branches, unreached),
        (2, vec![r#"`eq (sha1sum .Values.mode | trunc 4) "86f7"` holds"#])
    );

    let suite = b"tests:\n- it: finds\n  values: [more.yaml]\n  set: {mode: a}";
    let tests = suite_values("tests/t_test.yaml", suite, &|_| Some(b"count: 2".to_vec()), &case.sources);
    let report = convert_with_tests(&case.chart, &[], &tests, &case.sources, &|_| {}).unwrap().report;
    assert_eq!(report.unreached, []);
}

#[test]
fn users_text_never_gets_the_old_text_of_an_edited_helper() {
    let case = Case::new(&[
        ("values.yaml", "text: ''"),
        ("templates/_names.tpl", r#"{{ define "a.name" }}{{ .Release.Name }}-before{{ end }}"#),
        (
            "templates/t.yaml",
            "HEAD\ndata: {a: {{ include \"a.name\" . | quote }}, b: {{ tpl .Values.text . | quote }}}",
        ),
    ]);
    let (mut conversion, values) = (case.convert().unwrap(), "text: '{{ include \"a.name\" . }}'");
    let mut edit = |from: &str, to: &str| {
        let file = conversion.files.get_mut("names.cue").unwrap();
        *file = file.replace(from, to);
        case.render_package(&conversion, values, false)
    };
    assert!(edit("_name:", "// A comment.\n_name:  ").is_ok());
    assert!(edit("-before", "-after").unwrap_err().to_string().contains("_name was edited in names.cue"));
}

/// Converts, and expects the package to refuse `values` for a reason that holds `why`.
#[track_caller]
fn assert_refuses(case: &Case, values: &str, why: &str) {
    let error = case.render_package(&case.agrees(&[]), values, false).unwrap_err();
    assert!(error.to_string().contains(why), "{error}");
}

#[test]
fn a_value_as_a_format_may_hold_no_verb() {
    let case = Case::of("share: half", "  a: {{ printf .Values.share | quote }}");
    case.lifts(&["share: all"]);
    assert_refuses(&case, "share: 50%", "the format of a printf");
}

#[test]
fn a_hole_may_not_break_the_yaml_that_a_template_parses() {
    let data = r#"  a: {{ (printf "k: %v" .Values.text | fromYaml).k | default "none" | quote }}"#;
    assert_refuses(&Case::of("text: a", data), "text: 'a: b'", "without quotes");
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
fn a_file_that_was_lifted_is_still_there_for_users_text() {
    let data = "HEAD\ndata:\n  a: {{ tpl (.Files.Get \"files/a\") . | quote }}\n  b: {{ tpl .Values.text . | quote }}";
    let file = "{{ .Release.Name }}{{/* a comment */}}";
    let case = Case::new(&[("values.yaml", "text: ''"), ("files/a", file), ("templates/t.yaml", data)]);
    let conversion = case.agrees(&["text: '{{ .Files.Get \"files/a\" }}'"]);
    assert!(!conversion.files.contains_key("cue.mod/files/files/a"));
}

#[test]
fn false_switches_a_list_off_that_shows_elsewhere() {
    let data = "  all: {{ toJson .Values.web | quote }}\n  {{- if .Values.web.plugins }}\n  first: {{ first .Values.web.plugins | quote }}\n  {{- end }}";
    Case::of("web: {plugins: [a]}", data).lifts(&["web: {plugins: false}"]);
}

#[test]
fn a_partial_may_share_its_name_with_a_manifest() {
    let helper = r#"{{ define "a.word" }}{{ if .word }}{{ .word | upper | trunc 9 }}-{{ .word | lower }}{{ end }}{{ end }}"#;
    let manifest = r#"{{- $word := .Values.a | trim | upper | replace "A" "B" }}
HEAD
data: {a: {{ quote $word }}, b: {{ include "a.word" (dict "word" .Values.a) | quote }}}
---
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData: {a: {{ quote $word }}, b: {{ include "a.word" (dict "word" .Values.b) | quote }}}"#;
    for name in ["words", "strict"] {
        let (partial, file) = (format!("templates/_{name}.tpl"), format!("templates/{name}.yaml"));
        Case::new(&[("values.yaml", "{a: a, b: b}"), (&partial, helper), (&file, manifest)]).lifts(&["a: c"]);
    }
}

#[test]
fn a_wrongly_indented_use_refuses_only_when_it_runs() {
    let pod = r#"apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers:
  - name: a
    resources: {{- tpl (toYaml .Values.resources) . | nindent 6 }}
  {{- if and .Values.second .Values.resources }}
  - name: b
    resources: {{- tpl (toYaml .Values.resources) . | nindent 2 }}
  {{- end }}"#;
    let case = Case::new(&[("values.yaml", "{second: false, resources: {}}"), ("templates/t.yaml", pod)]);
    let conversion = case.agrees(&["resources: {limits: {cpu: 1}}"]);
    case.agrees_or_refuses(&conversion, "{second: true, resources: {limits: {cpu: 1}}}");
}

#[test]
fn a_line_is_not_taken_from_the_item_of_an_earlier_round() {
    let data = r#"  rules:
  {{- range .Values.rules }}
    {{- with .path }}
    - path: {{ quote . }}
    {{- end }}
      port: {{ .port }}
  {{- end }}"#;
    let case = Case::of("rules: [{path: a, port: 1}]", data);
    let conversion = case.agrees(&["rules: [{path: a, port: 1}, {path: b, port: 2}]"]);
    case.agrees_or_refuses(&conversion, "rules: [{path: a, port: 1}, {port: 2}]");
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
fn a_merge_of_one_map_writes_nothing() {
    Case::new(&[
        ("templates/t.yaml", "HEAD\ndata: {a: {{ quote .Values.b.a }}}"),
        ("charts/b/Chart.yaml", "{apiVersion: v2, name: b, version: 1.0.0}"),
        ("charts/b/values.yaml", "a: a"),
        ("charts/b/templates/t.yaml", "HEAD\ndata: {b: {{ quote (merge .Values).a }}}"),
    ])
    .lifts(&["b: {a: b}"]);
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
fn a_null_that_from_yaml_would_read_as_a_text_is_refused_unless_it_is_only_printed() {
    let case = |data: &str| {
        let helper = "{{ define \"h\" }}\nbare: {{ .Values.a }}\nquoted: \"{{ .Values.a }}\"\n{{ end }}";
        let text = format!("{{{{ $h := include \"h\" . | fromYaml }}}}\nHEAD\ndata: {data}");
        Case::new(&[("values.yaml", "a: x"), ("templates/_h.tpl", helper), ("templates/t.yaml", &text)])
    };
    case("{{ toYaml $h | nindent 2 }}").agrees(&["a: null"]);
    for data in ["{a: {{ $h.bare | default \"z\" }}}", "{a: {{ $h.quoted | b64enc | quote }}}"] {
        let case = case(data);
        let conversion = case.agrees(&["a: b"]);
        case.agrees_or_refuses(&conversion, "a: null");
    }
}

#[test]
fn a_global_that_is_no_map_where_a_subchart_has_one_is_refused() {
    let text = "HEAD\ndata: {a: {{ toJson (.Values.global.labels | default dict) | quote }}}";
    let files =
        [("charts/db/values.yaml", "global: {labels: {c: {a: b}}}"), ("charts/db/templates/t.yaml", text)];
    let case = with_subchart("tags: [a]", &files);
    case.agrees(&["global: {labels: {c: {d: e}}}", "global: {labels: word}"]);
    assert_eq!(refusal(&case, "global: {labels: {c: word}}"), Code::WrongShape);
}

#[test]
fn data_that_doubles_forty_times_is_kept_as_a_template() {
    for leaf in ["1", ".Values.a"] {
        let doublings: String = (1..=40)
            .map(|at| format!("{{{{- $d{at} := dict \"a\" $d{0} \"b\" $d{0} }}}}\n", at - 1))
            .collect();
        let data = format!(
            "{{{{- $d0 := dict \"a\" {leaf} }}}}\n{doublings}  a: \"{{{{ len (omit $d40 \"a\") }}}}\"\n"
        );
        Case::of("a: 1\n", &data).agrees(&["", "a: 2"]);
    }
}

#[test]
fn a_write_reaches_the_item_that_a_loop_left_in_the_values() {
    for writes in [
        r#"{{- range .Values.items }}{{ $_ := merge $.Values.b (dict "x" .) }}{{ end }}"#,
        r#"{{- range .Values.items }}{{ $_ := set $.Values.b "x" . }}{{ end }}{{ $_ := merge .Values.b .Values.a }}"#,
        r#"{{- range .Values.items }}{{ $_ := set $.Values.b "x" . }}{{ end }}{{ $_ := set .Values.b.x "q" 1 }}"#,
    ] {
        let data = format!("{writes}\n  a: {{{{ toJson .Values.items | quote }}}}");
        let case = Case::of("a: {x: {q: two}}\nb: {x: {}}\nitems: []\n", &data);
        let conversion = case.agrees(&[]);
        case.agrees_or_refuses(&conversion, "items: [{}, {p: one}]");
    }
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
fn a_block_scalar_is_indented_as_its_first_line() {
    let data = "  a:\n  {{- if .Values.text }}\n    |-\n      {{ .Values.text }}\n  {{- end }}\n  \
                {{- if hasKey .Values \"name\" }}\n    {{ toYaml .Values.name }}\n  {{- end }}";
    Case::of("text: ''", data).lifts(&["text: word", "name: word"]);
}

#[test]
fn a_list_without_items_is_no_object() {
    let text = "apiVersion: v1\nkind: List\nmetadata: {name: all}\nitems:\n{{- range .Values.names }}\n\
                - {apiVersion: v1, kind: ConfigMap, metadata: {name: {{ quote . }}}}\n{{- end }}\n";
    Case::new(&[("values.yaml", "names: [a]"), ("templates/t.yaml", text)]).lifts(&["names: []"]);
}

#[test]
fn a_global_that_is_no_map_is_refused() {
    let text = "HEAD\ndata: {a: {{ toJson .Values.global | quote }}}";
    let files = [("values.yaml", "global: {zone: east}"), ("charts/db/templates/t.yaml", text)];
    assert_eq!(refusal(&with_subchart("tags: [a]", &files), "db: {global: null}"), Code::WrongShape);
    assert_eq!(refusal(&with_subchart("tags: [a]", &files[1..]), "global: word"), Code::WrongShape);
}

#[test]
fn a_missing_part_of_a_split_is_an_empty_text() {
    let data =
        r#"  a: {{ list (split ":" .Values.image)._1 (splitn ":" 2 .Values.image)._1 | toJson | quote }}"#;
    Case::of("image: 'a:b'", data).lifts(&["image: a"]);
}

#[test]
fn a_null_that_a_helper_printed_is_null_again_in_yaml() {
    let text = r#"{{- define "name" }}{{ .Values.name }}{{ end }}HEAD
data: {{- omit (set (deepCopy .Values.data) "a" (include "name" .)) "b" | toYaml | nindent 2 }}"#;
    Case::new(&[("values.yaml", "data: {c: d}"), ("templates/t.yaml", text)]).lifts(&["name: word"]);
}

#[test]
fn a_key_that_would_fall_under_unknown_lines_is_never_put_elsewhere() {
    let text = "HEAD\nlist:\n  - name: a\n  {{- if .Values.on }}{{ toYaml .Values.more | nindent 2 }}{{ end }}\n    size: 1\n";
    let case = Case::new(&[("values.yaml", "{'on': false, more: []}"), ("templates/t.yaml", text)]);
    case.agrees_or_refuses(&case.agrees(&[]), "{'on': true, more: [{name: b}]}");
}

#[test]
fn a_null_that_breaks_the_yaml_of_a_template_is_never_a_text() {
    let data = r#"  a: {{ printf "k: %s" (printf "%s:%s" .Values.a.name .Values.tag) | fromYaml | keys | toJson | quote }}
  b: {{ (printf "k: %s:%s" .Values.a.name .Values.tag | fromYaml).k | default "none" | quote }}"#;
    let case = Case::of("{a: {name: web}, tag: one}", data);
    case.agrees_or_refuses(&case.agrees(&[]), "a: {name: null}");
}
