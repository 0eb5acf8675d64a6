//! Idioms on which a converter is tempted to guess. The package gives the chart's objects, or refuses the values.

use cuechart_convert::{convert_with_tests, suite_values};

use crate::support::{Case, assert_refuses};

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
fn a_deleted_default_takes_no_key_from_an_earlier_map() {
    let both =
        "{{- with .Values.extra }}{{ toYaml . | nindent 2 }}{{ end }}{{ toYaml .Values.labels | nindent 2 }}";
    Case::of("{labels: {a: x, b: w}, extra: {}}", both).lifts(&["{labels: {a: null}, extra: {a: z}}"]);
    let rounds = "{{- range .Values.all }}{{ toYaml $.Values.labels | nindent 2 }}{{ if .on }}\n  a: z{{ end }}{{ end }}";
    Case::of("{labels: {a: x, b: w}, all: [{on: true}]}", rounds)
        .lifts(&["{labels: {a: null}, all: [{'on': true}, {}]}"]);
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
fn a_quoted_number_is_no_number_where_the_chart_can_tell() {
    Case::of("size: 2", "  a: {{ .Values.size | quote }}").lifts(&["size: '7'"]);
    Case::of("size: 2", "  a: {{ .Values.size }}\n  b: {{ gt (int .Values.size) 2 | quote }}")
        .lifts(&["size: '7'"]);
    let case = Case::of("size: 2", "  a: {{ toJson .Values.size | quote }}");
    let found = case.render_package(&case.convert().unwrap(), "size: '7'", false).unwrap();
    assert_eq!(found.documents[0].objects()[0].str_in(&["data", "a"]), Some("\"7\""));
}

#[test]
fn a_chart_that_crashes_on_its_defaults_is_solved_for() {
    let case = Case::of("", "  a: {{ .Values.a.b | quote }}");
    let conversion = case.convert().unwrap();
    assert!(conversion.report.remainders.is_empty() && !conversion.report.verified.is_empty());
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

#[test]
fn a_value_as_a_format_may_hold_no_verb() {
    let case = Case::of("share: half", "  a: {{ printf .Values.share | quote }}");
    case.lifts(&["share: all"]);
    assert_refuses(&case, "share: 50%", "the format of a printf");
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
fn a_missing_part_of_a_split_is_an_empty_text() {
    let data =
        r#"  a: {{ list (split ":" .Values.image)._1 (splitn ":" 2 .Values.image)._1 | toJson | quote }}"#;
    Case::of("image: 'a:b'", data).lifts(&["image: a"]);
}

#[test]
fn a_verb_complains_of_a_value_of_another_kind() {
    let data =
        "  a: {{ printf \"%t\" .Values.a | quote }}\n  b: {{ printf \"%d\" (toString .Values.b) | quote }}";
    Case::of("{a: null, b: 1}", data).lifts(&["a: true", "a: x"]);
    let conversion = Case::of("a: 1", "  a: {{ printf \"%d\" .Values.a | quote }}").agrees(&["a: 2"]);
    assert!(conversion.report.remainders[0].reason.contains("whole number"));
}

#[test]
fn a_function_on_a_helpers_text_sees_the_null_that_it_printed() {
    let data = r#"  {{- define "name" }}a-{{ .Values.a }}{{ end }}
  a: {{ include "name" . | trimSuffix "-" | quote }}
  b: {{ include "name" . | trunc 4 | trimSuffix "-" | quote }}
  c: {{ include "name" . | hasSuffix "-" | quote }}"#;
    Case::of("a: 1", data).lifts(&["a: null", "a: 2"]);
}

#[test]
fn a_value_that_is_printed_only_as_a_text_may_be_a_list() {
    let data = r#"  {{- if kindIs "string" .Values.a }}
  a: {{ .Values.a }}
  {{- else }}
  a: {{ join "," .Values.a | quote }}
  {{- end }}"#;
    Case::of("a: word", data).lifts(&["a: [b, c]"]);
}

#[test]
fn a_text_is_refused_where_the_chart_takes_an_item() {
    let case = Case::of("a: []", "  {{- range .Values.a }}\n  a: {{ index . 0 | quote }}\n  {{- end }}");
    case.lifts(&["a: [[b]]"]);
    assert_refuses(&case, "a: [xyz]", "a list is expected");
}

#[test]
fn a_look_into_what_a_template_gave_does_not_hide_that_it_failed() {
    for look in [r#"hasKey $data "a""#, "index $data.a .Values.key", "index $data.list 0"] {
        let data = format!(
            "  {{{{- $data := tpl .Values.text . | fromYaml }}}}\n  a: {{{{ {look} | toJson | quote }}}}"
        );
        let case = Case::of("{text: '{a: {b: 1}, list: [2]}', key: b}", &data);
        case.lifts(&["text: '{{ fail \"no\" }}'", "key: c"]);
    }
}

#[test]
fn a_look_into_a_merge_does_not_hide_the_refusal_in_it() {
    let data = r#"  {{- define "own" }}name: {{ .Values.name }}{{ end }}
  {{- $all := mergeOverwrite (include "own" . | fromYaml) .Values.more }}
  a: {{ $all.name | toJson | quote }}"#;
    let case = Case::of("{name: 3, more: {}}", data);
    case.lifts(&["more: {name: 4}"]);
    assert_refuses(&case, "name: null", "read this null back");
}
