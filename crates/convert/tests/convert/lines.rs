//! Charts whose text YAML reads otherwise than its lines suggest.

use cuechart_data::Code;

use crate::support::{Case, assert_refuses, refusal};

#[test]
fn text_that_a_shortcut_would_change_is_refused() {
    let case = Case::of("{a: one, b: two}", "  plain: {{ .Values.a }}\n  quoted: \"{{ .Values.b }}\"");
    for values in ["a: 'x #y'", r"b: 'x\ty'"] {
        assert_eq!(refusal(&case, values), Code::YamlSyntaxInValue);
    }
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
fn a_hole_may_not_break_the_yaml_that_a_template_parses() {
    let data = r#"  a: {{ (printf "k: %v" .Values.text | fromYaml).k | default "none" | quote }}"#;
    assert_refuses(&Case::of("text: a", data), "text: 'a: b'", "without quotes");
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
fn a_text_that_helm_would_strip_is_refused() {
    let case = Case::of("a: {}", "  {{- toYaml .Values.a | nindent 2 }}");
    assert_refuses(&case, "a: {b: 'x <no value>'}", "out of this text");
    assert_refuses(&case, "a: {'b<no value>': x}", "out of this text");
}
