//! What a maintainer reads in a package.

use cuechart_convert::check_values;

use crate::support::{Case, assert_has, flat, outcome};

#[test]
fn a_helper_is_one_definition_whatever_its_calls_give() {
    let helper = r#"{{- define "a.labels" }}
part: {{ .Root.Release.Name | quote }}
{{- if .tier }}
tier: "{{ .Root.Release.Name }}-{{ .tier }}"
{{- end }}
{{- end }}"#;
    let call = |key: &str, tier: &str| {
        format!("{key}: {{{{- include \"a.labels\" (dict \"Root\" . \"tier\" {tier}) | nindent 2 }}}}\n")
    };
    let template =
        ["HEAD\n".into(), call("a", "\"web\""), call("b", ".Values.tier"), call("c", "\"\"")].concat();
    let files =
        [("values.yaml", "tier: db"), ("templates/_labels.tpl", helper), ("templates/t.yaml", &template)];
    let conversion = Case::new(&files).agrees(&["tier: ''", "tier: cache"]);
    assert_eq!(flat(&conversion, "labels.cue").matches("out:").count(), 1);
    for call in [r#"(_labels & {tier: "web"}).out"#, "(_labels & {tier: values.tier}).out"] {
        assert_has(&conversion, "t.cue", call);
    }
}

#[test]
fn a_helper_refuses_for_each_call() {
    let helper = r#"{{ define "a.port" }}{{ if gt (int .port) 65535 }}{{ fail (printf "%s is too high" .name) }}{{ end }}{{ .port }}{{ end }}"#;
    let data = r#"  a: "{{ include "a.port" (dict "name" "a" "port" .Values.a) }}"
  b: "{{ include "a.port" (dict "name" "b" "port" .Values.b) }}""#;
    let case = Case::of("{a: 1, b: 2}", &format!("{data}\n{helper}"));
    let conversion = case.agrees(&["a: 70000", "b: 70000", "b: 3"]);
    let error = case.render_package(&conversion, "b: 70000", false).unwrap_err();
    assert!(error.to_string().contains("b is too high"), "{error}");
    // The stock cue would fail on an error in a definition, whether or not that is used.
    assert!(!conversion.files["helpers.cue"].contains("error("));
}

#[test]
fn a_loop_over_written_data_stays_one_loop() {
    let template = r#"{{- range $name, $hook := dict "install" .Values.install "upgrade" .Values.upgrade "delete" .Values.delete }}
{{- if $hook.enabled }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: "{{ $.Release.Name }}-{{ $name }}"
  annotations: {helm.sh/hook: "pre-{{ $name }}"}
spec:
  backoffLimit: {{ $hook.tries }}
{{- end }}
{{- end }}"#;
    let values = "{install: {enabled: true, tries: 1}, upgrade: {enabled: false, tries: 2}, delete: {enabled: false, tries: 3}}";
    let conversion = Case::new(&[("values.yaml", values), ("templates/t.yaml", template)])
        .agrees(&["upgrade: {enabled: true}"]);
    let own = conversion.files.iter().filter(|(path, _)| !path.starts_with("cue.mod"));
    assert_eq!(own.map(|(_, text)| text.matches("\"Job\"").count()).sum::<usize>(), 1);
}

#[test]
fn items_have_a_type_that_template_text_does_not_see() {
    let data = r#"  text: {{ tpl .Values.text . | quote }}
  {{- range .Values.hosts }}
  "{{ .name }}": "{{ if .port }}{{ .port }}{{ end }}"
  {{- end }}"#;
    let users = [
        "hosts: [{name: a}, {name: b, port: 1, more: c}]",
        "{hosts: [{name: a}], text: '{{ toJson .Values.hosts }}'}",
    ];
    let conversion = Case::of("{hosts: [], text: ''}", data).agrees(&users);
    assert_has(&conversion, "values.cue", "hosts: [...{ name: *null | string | number | bool");
    assert!(!conversion.files["t.cue"].contains("| null"), "{}", conversion.files["t.cue"]);
}

#[test]
fn items_that_show_whole_get_no_keys() {
    let data = "  all: {{ toJson .Values.hosts | quote }}\n  {{- range .Values.hosts }}\n  \"{{ .name }}\": \"{{ .port }}\"\n  {{- end }}";
    Case::of("hosts: [{name: a}]", data).lifts(&["hosts: [{name: b, port: 1}, {name: c}]"]);
}

#[test]
fn values_read_as_documentation() {
    let values = "# -- The workload.\nkind: Deployment\nlevel: info\nresources: {}\n  # limits:\n  #   cpu: 1\n\n# How many.\ncount: 1\n";
    let schema = r#"{"properties": {"level": {"enum": ["info", "debug"]}}}"#;
    let template = r#"apiVersion: v1
kind: Pod
metadata:
  name: "{{ if eq .Values.kind "DaemonSet" }}each{{ end }}-{{ .Values.level }}-{{ .Values.count }}"
spec:
  containers:
  - name: a
    resources: {{- toYaml .Values.resources | nindent 6 }}"#;
    let files = [("values.yaml", values), ("values.schema.json", schema), ("templates/t.yaml", template)];
    let conversion =
        Case::new(&files).agrees(&["level: null", "level: debug", "level: other", "kind: Other"]);
    for text in [
        r#"// The workload. kind: *"Deployment" | "DaemonSet" | string"#,
        r#"level: *"info" | "debug" | """#,
        "// limits: // cpu: 1 // Kubernetes' corev1.#ResourceRequirements resources:",
        "// How many. count:",
    ] {
        assert_has(&conversion, "values.cue", text);
    }
}

#[test]
fn typos_are_caught_where_all_values_are_printed() {
    let data = "  all: {{ toJson .Values | quote }}\n  level: {{ .Values.proxy.level | quote }}\n  {{- toYaml .Values.notes | nindent 2 }}";
    let case = Case::of("{proxy: {level: info}, notes: {port: a}}", data);
    let conversion = case.agrees(&["proxy: {levle: a}"]);
    for (values, is_slip) in [
        ("proxy: {levle: a}", true),
        ("porxy: {}", true),
        ("proxy: {other: a}", false),
        ("notes: {part: b}", false),
    ] {
        assert_eq!(check_values(&case.chart, &case.values(values), true).has_errors(), is_slip, "{values}");
        assert_eq!(case.render_package(&conversion, values, true).is_err(), is_slip, "{values}");
    }
}

#[test]
fn what_is_drawn_or_looked_up_can_be_given() {
    let data = r#"  password: {{ randAlphaNum 8 | quote }}
  {{- $ca := genCA "a" 1 }}
  cert: {{ $ca.Cert | quote }}
  year: {{ now | date "2006" | quote }}
  soon: {{ dateInZone "Jan 2 15:04" (now | mustDateModify "+624h") "UTC" | quote }}
  old: {{ dig "data" "a" "none" (lookup "v1" "Secret" "default" "old") | quote }}
  new: {{ dig "data" "a" "none" (lookup "v1" "Secret" "default" "new") | quote }}"#;
    let case = Case::of("{}", data);
    let mut conversion = case.convert().unwrap();
    let given = r#"package a
release: time: "2001-02-03T04:05:06Z"
release: drawn: {"t/password": "given", "t/ca": {Cert: "pem", Key: "key"}}
cluster: objects: [{apiVersion: "v1", kind: "Secret", metadata: {name: "old", namespace: "default"}, data: a: "b"}]"#;
    conversion.files.insert("given.cue".into(), given.into());
    let (objects, _) = outcome(case.render_package(&conversion, "", false)).unwrap();
    let wanted = "{password: given, cert: pem, year: '2001', soon: 'Mar 1 04:05', old: b, new: none}";
    assert_eq!(objects[0].get("data"), cuechart_data::yaml::parse_text(wanted).ok().as_ref());
}

#[test]
fn the_keys_that_a_loop_tests_are_listed_once() {
    let data = r#"  a: b
  {{- range $name, $port := .Values.ports }}
  {{- with $port.http }}{{ with .tls }}{{ if .enabled }}
  {{ $name }}-tls: "on"
  {{- end }}{{ end }}{{ end }}
  {{- if $port.host }}
  {{ $name }}-host: {{ $port.host | quote }}
  {{- end }}
  {{- end }}"#;
    let sets = [
        "ports: {a: {http: {tls: {enabled: true}}, host: 0}, b: {http: {}, host: h}, c: {http: {tls: null}}}",
    ];
    let text = &Case::of("ports: {}", data).agrees(&sets).files["t.cue"];
    assert!(
        text.contains(r#"keys: ["host", "http.tls.enabled"]"#) && text.contains("if portHas.host"),
        "{text}"
    );
    assert!(!text.contains("| null") && !text.contains("Truthy"), "{text}");
}

#[test]
fn a_scalar_that_is_only_printed_when_filled_has_one_empty_value() {
    let data = "  a: b\n  {{- with .Values.host }}\n  host: {{ . | quote }}\n  {{- end }}";
    let files = Case::of("host: null", data)
        .agrees(&["host: ''", "host: 0", "host: false", "host: 7", "host: h"])
        .files;
    assert!(files["t.cue"].contains("if values.host != null {"), "{}", files["t.cue"]);
    assert!(files["values.cue"].contains(r#"string & !="""#), "{}", files["values.cue"]);
}

#[test]
fn a_field_for_a_key_that_a_map_lacks_stands_under_that_map() {
    let data = r#"  {{- with .Values.extra }}{{ toYaml . | nindent 2 }}{{ end }}
  {{- if not (hasKey .Values.extra "a") }}
  a: fixed
  {{- end }}"#;
    let text =
        &Case::of("extra: {}", data).agrees(&["extra: {a: own}", "extra: {a: null, b: c}"]).files["t.cue"];
    assert!(!text.contains("_|_"), "{text}");
}

#[test]
fn deterministic_functions_are_cue() {
    let data = r#"  a: {{ snakecase .Values.name | quote }}
  b: {{ (splitn "S" 2 .Values.name)._1 | urlquery | quote }}
  c: {{ printf "%T" .Values.name | quote }}"#;
    let conversion = Case::of("name: HTTPServer", data).agrees(&["name: aS b"]);
    assert_eq!(conversion.report.native_functions, Vec::<String>::new());
    assert!(!conversion.files["t.cue"].contains("Native"));
}

#[test]
fn a_default_that_the_template_repeats_is_stated_once() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  priority: {{ .Values.a | default 10 }}\n  activeDeadlineSeconds: {{ .Values.b | default 7 }}";
    let case = Case::new(&[("values.yaml", "{a: 10, b: 5}"), ("templates/t.yaml", pod)]);
    let conversion = case.agrees(&["{a: 0, b: 0}", "{a: null, b: null}", "{a: '', b: ''}", "{a: 3, b: 3}"]);
    assert_has(&conversion, "values.cue", "a: *10 | int & !=0");
    assert_has(&conversion, "t.cue", "priority: values.a");
    assert_has(&conversion, "t.cue", "7][0]");
}

#[test]
fn a_part_of_the_values_that_is_read_often_gets_a_name() {
    let keys = ["one", "two", "three", "four", "five"];
    let data =
        keys.map(|key| format!("  {key}: {{{{ quote .Values.controller.service.{key} }}}}")).join("\n");
    let values = format!("controller: {{service: {{{}}}}}", keys.map(|key| format!("{key}: a/b")).join(", "));
    let conversion = Case::of(&values, &data).agrees(&["controller: {service: {two: c}}"]);
    assert_has(&conversion, "t.cue", "let service = values.controller.service");
    assert_eq!(conversion.files["t.cue"].matches("values.").count(), 1);
}

#[test]
fn a_map_without_which_the_chart_fails_is_never_null() {
    let data = "  a: {{ quote .Values.hub.a }}\n  {{- with .Values.hub }}\n  b: {{ quote .b }}\n  {{- end }}";
    let conversion = Case::of("hub: {a: a/b, b: a/b, c: a/b}", data).agrees(&["hub: {a: null}"]);
    assert!(!conversion.files["t.cue"].contains("hub != null"), "{}", conversion.files["t.cue"]);
}

#[test]
fn a_helper_is_one_definition_whatever_text_its_items_start_with() {
    let helper = r#"{{- define "a.flags" }}
{{- if .config.enabled }}
- "--{{ .path }}=true"
{{- with .config.name }}
- "--{{ $.path }}.name={{ . }}"
{{- end }}
{{- with .config.port }}
- "--{{ $.path }}.port={{ . }}"
{{- end }}
{{- end }}
{{- end }}"#;
    let call = |name: &str| {
        format!(
            r#"  {name}: {{{{- include "a.flags" (dict "path" "{name}" "config" .Values.{name}) | nindent 2 }}}}"#
        )
    };
    let manifest = format!("HEAD\nspec:\n{}\n{}", call("log"), call("trace"));
    let values = "{log: {enabled: true, name: a, port: 1}, trace: {enabled: false, name: b, port: 2}}";
    let case = Case::new(&[
        ("values.yaml", values),
        ("templates/_helpers.tpl", helper),
        ("templates/t.yaml", &manifest),
    ]);
    let conversion = case.agrees(&["trace: {enabled: true}"]);
    assert_eq!(conversion.files["helpers.cue"].matches("=true").count(), 1);
}

#[test]
fn the_items_of_a_list_that_are_only_printed_are_scalars() {
    let data = "  urls:\n  {{- range .Values.urls }}\n  - \"--url={{ . }}\"\n  {{- end }}";
    let conversion = Case::of("urls: []", data).agrees(&["urls: [a, 1, true]"]);
    assert_has(&conversion, "values.cue", "urls: [...string | number | bool]");
    assert_has(&conversion, "t.cue", r#""--url=\(url)""#);
}

#[test]
fn a_test_is_named_for_what_it_finds() {
    let line = |key: &str| {
        format!(
            "  {{{{- if and $new (semverCompare \">=1.21.0-0\" .Capabilities.KubeVersion.Version) }}}}\n  {key}: b\n  {{{{- end }}}}\n  {key}{key}: c"
        )
    };
    let data = [
        line("a").replace("$new", ".Values.a"),
        line("b").replace("$new", ".Values.b"),
        line("c").replace("$new", ".Values.c"),
    ];
    let conversion = Case::of("{a: true, b: true, c: true}", &data.join("\n")).agrees(&[]);
    assert_has(&conversion, "t.cue", "let since1_21 =");
}

#[test]
fn a_text_that_a_switch_chooses_is_not_called_enabled() {
    let bind = "bind {{ if .Values.ipv6.enabled }}[::]{{ end }}:80";
    let data = format!("  conf: |\n    {bind}\n    {bind}\n    {bind}");
    let conversion = Case::of("ipv6: {enabled: true}", &data).agrees(&["ipv6: {enabled: false}"]);
    assert_has(&conversion, "t.cue", "let forIpv6 =");
}

#[test]
fn a_wide_value_is_tested_and_printed_by_name() {
    let data = r#"  {{- if .Values.host }}
  a: "--host={{ .Values.host }}"
  {{- end }}
  c: {{ .Values.host | quote }}
  b: "--port={{ .Values.service.port }}" "#;
    let conversion = Case::of("{host: null, service: {port: 80}}", data).agrees(&[
        "host: 0",
        "host: a",
        "service: {port: null}",
    ]);
    assert_has(&conversion, "t.cue", r#"if _hasHost { a: "--host=\(values.host)" }"#);
    assert_has(&conversion, "t.cue", r#"b: "--port=\(_servicePortText)""#);
    assert_has(&conversion, "derived.cue", "_hasHost: (helm.Truthy & {of: values.host}).out");
}

#[test]
fn rows_that_go_under_either_of_two_equal_keys_stay_plain() {
    let data = r#"  {{- with .Values.own }}
  notes:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if .Values.scrape }}
  {{- if not .Values.own }}
  notes:
  {{- end }}
    path: /metrics
  {{- end }}"#;
    Case::of("{own: {}, scrape: true}", data).lifts(&[
        "own: {a: b}",
        "own: {path: x}",
        "{own: {a: b}, scrape: false}",
    ]);
}

#[test]
fn a_loop_needs_no_test_of_its_own_list() {
    let data = r#"  args:
  - a
  {{- if .Values.extra }}
  {{- range .Values.extra }}
  - {{ . | quote }}
  {{- end }}
  {{- end }}"#;
    let conversion = Case::of("extra: []", data).agrees(&["extra: [b, c]"]);
    assert_has(&conversion, "t.cue", "in values.extra");
    assert!(!flat(&conversion, "t.cue").contains("len("), "{}", conversion.files["t.cue"]);
}

#[test]
fn a_test_is_named_for_all_that_it_asks() {
    for (test, name) in [
        ("contains $.Values.name $.Release.Name", "let nameIsFound ="),
        (r#"and (hasPrefix "v2" $.Values.name) $.Values.tls.enabled"#, "let nameMatchesAndTlsEnabled ="),
    ] {
        let round = format!("  {{{{- if {test} }}}}\n  - {{{{ . }}}}\n  {{{{- end }}}}\n  - x");
        let data = format!("  all:\n  {{{{- range list \"a\" \"b\" \"c\" }}}}\n{round}\n  {{{{- end }}}}");
        let conversion = Case::of("{name: v2, tls: {enabled: true}}", &data).agrees(&["name: e"]);
        assert_has(&conversion, "t.cue", name);
    }
}

#[test]
fn only_the_checks_that_the_defaults_fail_await_a_value() {
    let data = r#"  host: {{ required "give a host" .Values.host | quote }}
  user: {{ required "give a user" .Values.user | quote }}"#;
    let conversion = Case::of("user: admin", data).agrees(&["host: a", "{host: a, user: ''}"]);
    assert!(conversion.files["t.cue"].contains(r#"{error("give a host") | helm.#Awaited}"#));
    assert!(conversion.files["t.cue"].contains(r#"{error("give a user")}"#));
}

#[test]
fn a_comment_beside_an_open_value_moves_above_it() {
    let values = "labels: {} # Extra labels\nname: a # The name";
    let conversion =
        Case::of(values, "  a: {{ toJson .Values.labels | quote }}\n  b: {{ quote .Values.name }}")
            .agrees(&[]);
    assert!(conversion.files["values.cue"].contains("// Extra labels\n\tlabels: "));
    assert!(conversion.files["values.cue"].contains(" // The name\n"));
}

#[test]
fn an_error_among_data_awaits_a_value_too() {
    let data = r#"  {{- define "mail" }}to: {{ .Values.to }}{{ end }}
  {{- if .Values.enabled }}
  a: {{ (include "mail" . | fromYaml).to | upper | quote }}
  {{- end }}"#;
    let case = Case::of("enabled: false", data);
    let conversion = case.agrees(&["{enabled: true, to: me}"]);
    assert!(conversion.files.values().any(|text| text.contains(r#"back as a text") | helm.#Awaited"#)));
    assert!(
        case.render_package(&conversion, "enabled: true", false)
            .unwrap_err()
            .to_string()
            .contains("as a text")
    );
}
