//! Idioms on which a converter is tempted to guess. The package gives the chart's objects, or refuses the values.

use cuechart_convert::{convert_with_tests, suite_values};
use cuechart_data::Code;

use crate::support::{Case, assert_refuses, refusal};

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
fn a_hole_may_not_break_the_yaml_that_a_template_parses() {
    let data = r#"  a: {{ (printf "k: %v" .Values.text | fromYaml).k | default "none" | quote }}"#;
    assert_refuses(&Case::of("text: a", data), "text: 'a: b'", "without quotes");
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

#[test]
fn a_line_whose_keys_are_all_absent_is_refused() {
    let template = "{{- if .Values.on }}\nHEAD\ndata:\n{{- end }}\n  a: b\n";
    let case = Case::new(&[("values.yaml", "\"on\": true"), ("templates/t.yaml", template)]);
    assert_refuses(&case, "\"on\": false", "under the wrong key");
}

#[test]
fn an_item_without_its_key_lengthens_a_scalar() {
    let case = Case::of("a: true", "  b: c\n  {{- if .Values.a }}\n  d:\n  {{- end }}\n    - e");
    case.agrees_or_refuses(&case.agrees(&[]), "a: false");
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
fn the_last_text_that_from_yaml_reads_loses_its_line_break() {
    const LINES: &str = r#"a: {b: "1\n2\n", c: "3\n4\n"}"#;
    let rendered = Case::of("a: {}", "  a: {{ tpl (toYaml .Values.a) . | fromYaml | toJson }}");
    rendered.lifts(&[LINES]);
    let listed = Case::of("a: []", "  a: {{ tpl (toYaml .Values.a) . | fromYamlArray | toJson }}");
    listed.lifts(&[r#"a: ["1\n", "2\n"]"#]);
    let item = "  {{- range .Values.all }}\n  a: {{ toYaml .a | fromYaml | toJson }}\n  {{- end }}";
    Case::of("all: []", item).lifts(&[&format!("all: [{{{LINES}}}]")]);
    let copied = |values| Case::of(values, "  a: {{ toYaml .Values.a | fromYaml | toJson }}");
    assert_refuses(&copied("a: {}"), LINES, "line break");
    copied("a: {d: e}").lifts(&[LINES]);
    copied(LINES).agrees(&["a: {c: x}"]);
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
fn an_item_that_ends_in_a_colon_is_a_map() {
    let template = "apiVersion: a/v1\nkind: A\nmetadata: {name: a}\nspec:\n- host:{{ .Values.port }}\n";
    Case::new(&[("values.yaml", "port: 1"), ("templates/t.yaml", template)]).lifts(&["port: null"]);
}

#[test]
fn white_space_before_a_separator_is_trimmed_or_refused() {
    let separated = |values: &str, data: &str| Case::of(values, &format!("{data}\n---"));
    let block = "  a: |\n    {{- .Values.a | nindent 4 }}";
    Case::of("a: x", block).lifts(&[r#"a: "x ""#]);
    separated("a: x", block).lifts(&[r#"a: "x \ny\n\n""#]);
    separated("a: x", &format!("{block}\n  b: c")).lifts(&[r#"a: "x ""#]);
    assert_refuses(&separated("a: x", block), r#"a: "x\ny \n""#, "white space");
    let files = "  {{- range $k, $v := .Values.a }}\n  {{ $k }}: |\n    {{- $v | nindent 4 }}\n  {{- end }}";
    assert_refuses(&separated("a: {}", files), r#"a: {b: "x\t"}"#, "white space");
    let dumped = separated("a: {}", "  {{- toYaml .Values.a | nindent 2 }}");
    assert_refuses(&dumped, r#"a: {b: "x\ny\n\n"}"#, "white space");
    dumped.lifts(&[r#"a: {b: "x\ny\n\n", c: "x "}"#]);
    let line = "  a: |\n    key = {{ .Values.a }}\n  {{- if .Values.b }}\n  b: c\n  {{- end }}";
    let values = ["a: ''", "a: null", "a: 'x '", "{a: '', b: true}"];
    separated("{a: x, b: false}", line).lifts(&values);
    Case::of("{a: x, b: false}", &format!("{line}\n{{{{- if .Values.b }}}}\n---\n{{{{- end }}}}"))
        .agrees(&values);
}

#[test]
fn a_text_is_refused_where_the_chart_takes_an_item() {
    let case = Case::of("a: []", "  {{- range .Values.a }}\n  a: {{ index . 0 | quote }}\n  {{- end }}");
    case.lifts(&["a: [[b]]"]);
    assert_refuses(&case, "a: [xyz]", "a list is expected");
}
