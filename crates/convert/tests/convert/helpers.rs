//! A helper is defined once, whatever stands around its calls.

use crate::support::{Case, assert_has, flat};

fn case(values: &str, helpers: &str, template: &str) -> Case {
    Case::new(&[("values.yaml", values), ("templates/_helpers.tpl", helpers), ("templates/t.yaml", template)])
}

#[test]
fn a_choice_between_a_value_and_written_keys_stays_in_its_helper() {
    let helper = r#"{{- define "a.selector" }}
{{- if .Values.own }}
{{ toYaml .Values.own }}
{{- else }}
app: {{ .Release.Name }}
tier: web
{{- end }}
{{- end }}"#;
    let template = r#"HEAD
alone: {{- include "a.selector" . | nindent 2 }}
beside:
  first: a
  {{- include "a.selector" . | nindent 2 }}
chosen:
  {{- with .Values.other }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  {{- include "a.selector" . | nindent 2 }}
  {{- end }}"#;
    let conversion = case("{own: {}, other: {}}", helper, template).agrees(&["own: {a: b}", "other: {c: d}"]);
    assert_has(&conversion, "t.cue", "alone: _selector ");
    assert!(!conversion.files["t.cue"].contains("values.own"), "{}", conversion.files["t.cue"]);
    assert_eq!(flat(&conversion, "helpers.cue").matches("tier:").count(), 1);
}

#[test]
fn a_caller_that_asks_what_its_helper_asks_gives_it_no_parameter() {
    let helper = r#"{{- define "a.labels" }}
app: web
{{- if eq .Values.mode "agent" }}
role: agent
{{- end }}
{{- end }}"#;
    let object = |name: &str| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  labels:\n    first: a\n    {{{{- include \"a.labels\" . | nindent 4 }}}}\n"
        )
    };
    let template =
        format!("{}---\n{{{{- if eq .Values.mode \"agent\" }}}}\n{}{{{{- end }}}}", object("a"), object("b"));
    let conversion = case("mode: agent", helper, &template).agrees(&["mode: server"]);
    assert!(!conversion.files["helpers.cue"].contains("out:"), "{}", conversion.files["helpers.cue"]);
}

#[test]
fn a_key_asks_only_once_whether_its_helper_has_lines() {
    let helper = "{{- define \"a.dns\" }}{{- if and .Values.dns .Values.zone }}\nzone: {{ .Values.zone | quote }}\n{{- end }}{{- end }}";
    let template = r#"HEAD
{{- if or .Values.own (include "a.dns" .) }}
data:
  {{- if .Values.own }}
  own: a
  {{- end }}
  {{- include "a.dns" . | nindent 2 }}
{{- end }}"#;
    let conversion = case("{own: false, dns: false, zone: a}", helper, template).agrees(&["dns: true"]);
    assert!(!conversion.files["t.cue"].contains("values.dns"), "{}", conversion.files["t.cue"]);
}

#[test]
fn conditions_on_one_value_are_one_choice() {
    let helper = r#"{{- define "a.role" }}
{{- if eq .Values.mode "a" }}role: agent{{ end }}
{{- if eq .Values.mode "b" }}role: server{{ end }}
{{- end }}"#;
    let template = "HEAD\ndata:\n  first: a\n  {{- include \"a.role\" . | nindent 2 }}";
    let conversion = case("mode: a", helper, template).agrees(&["mode: b", "mode: c"]);
    assert_has(&conversion, "helpers.cue", r#"if values.mode == "b" {role: "server"}"#);
}

#[test]
fn a_long_loop_over_two_values_stays_one_loop() {
    let lines: String = (0..9)
        .map(|n| format!("\n{{{{- if eq .tag \"v{n}\" }}}} {{{{ .name }}}} is at step {n}.{{{{ end }}}}"))
        .collect();
    let helper =
        format!("{{{{- define \"a.steps\" }}}}{{{{ range .images }}}}{lines}{{{{ end }}}}{{{{ end }}}}");
    let template =
        "HEAD\ndata:\n  a: {{ include \"a.steps\" (dict \"images\" (list .Values.a .Values.b)) | quote }}";
    let conversion =
        case("{a: {name: a, tag: v1}, b: {name: b, tag: v2}}", &helper, template).agrees(&["b: {tag: v8}"]);
    assert_has(&conversion, "helpers.cue", "for item in images");
    assert_eq!(flat(&conversion, "helpers.cue").matches("step 8").count(), 1);
}

#[test]
fn a_helper_that_calls_itself_on_all_the_values_stays_a_template() {
    let helper = r#"{{- define "a.count" }}{{ range . }}{{ if kindIs "map" . }}({{ include "a.count" . }}){{ else }}x{{ end }}{{ end }}{{ end }}"#;
    let kept = |given: &str| {
        let template = format!("HEAD\ndata:\n  a: {{{{ include \"a.count\" {given} | quote }}}}");
        case("tree: {a: {b: 1}}", helper, &template)
            .agrees(&["tree: {c: {d: {e: 2}}}"])
            .report
            .remainders
            .len()
    };
    assert_eq!([kept(".Values.tree"), kept(".Values")], [0, 1]);
}

#[test]
fn a_message_is_written_once_around_what_each_call_gives() {
    let helper = r#"{{- define "a.hint" }}Read the secret {{ .secret }} and its key {{ .key }}, and then export the value as {{ upper .key }} for the client.{{ end }}"#;
    let call = |key: &str| {
        format!(
            "  {key}: {{{{ include \"a.hint\" (dict \"secret\" (printf \"%s-{key}\" .Release.Name) \"key\" \"{key}_pass\") | quote }}}}\n"
        )
    };
    let conversion = case("{}", helper, &format!("HEAD\ndata:\n{}{}", call("web"), call("db"))).agrees(&[]);
    assert_has(
        &conversion,
        "helpers.cue",
        r#"Read the secret \(secret) and its key \(key), and then export the value as \(words) for"#,
    );
}
