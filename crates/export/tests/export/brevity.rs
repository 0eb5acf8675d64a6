//! The short forms that a chart is written in. Each must give what the long one does.

use super::*;

/// The text of all templates but the runtime.
fn templates(export: &Export) -> String {
    let is_own = |path: &str| path.starts_with("templates/") && !path.ends_with("_runtime.tpl");
    export.files.iter().filter(|(path, _)| is_own(path)).map(|(_, text)| text.as_str()).collect()
}

/// The lines of those templates, without their indentation.
fn flat(export: &Export) -> String {
    templates(export).lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_block_that_reads_what_it_tests_is_a_with() {
    let case = Case::of(
        r#"priorityClass: *"" | string, priorityClassName: *"x" | string, on: *false | bool"#,
        r#"if values.priorityClass != "" {a: values.priorityClass, b: values.priorityClassName, c: ".Values.priorityClass"}
        if values.on {d: release.name}"#,
    );
    let text = flat(&case.agrees(&["{}", "{priorityClass: p, 'on': true}"], &[]));
    let block =
        "{{- with .Values.priorityClass }}\na: {{ . | quote }}\nb: {{ $.Values.priorityClassName | quote }}";
    assert!(text.contains(block) && text.contains("{{- if .Values.on }}"), "{text}");
}

#[test]
fn a_loop_that_only_writes_its_items_has_no_variable_and_no_test() {
    let case = Case::of(
        "extra: *null | [...]",
        "all: [1, if values.extra != null if len(values.extra) > 0 for one in values.extra {one}]",
    );
    let text = flat(&case.agrees(&["{}", "extra: []", "extra: [null, {a: 1}, '']"], &[]));
    assert!(text.contains("- 1\n{{- range .Values.extra }}\n- {{ . | toJson }}\n{{- end }}"), "{text}");
}

#[test]
fn a_deep_map_that_is_read_often_gets_a_variable_where_it_is_sure_to_be_read() {
    let fields: Vec<String> = (0..12).map(|number| format!("f{number}")).collect();
    let types: String = fields.iter().map(|field| format!("{field}: *1 | int, ")).collect();
    let uses: String =
        fields.iter().map(|field| format!("{field}: values.providers.ingress.{field}, ")).collect();
    let case = Case::of(
        &format!("providers: *{{ingress: {{{types}}}}} | null"),
        &format!("if values.providers != null {{{uses}}}"),
    );
    let text = flat(&case.agrees(&["{}", "providers: null", "providers: {ingress: {f3: 2}}"], &[]));
    assert!(text.contains("$ingress := .Values.providers.ingress }}\nf0: {{ $ingress.f0"), "{text}");
}

#[test]
fn repeated_lines_become_one_named_template_at_any_depth() {
    let code = r#"
        #Values: {on: *false | bool, path: *"token" | string, names: *["a"] | [...string]}
        _volumes: [if values.on {
            name: "api-access"
            projected: sources: [
                {serviceAccountToken: {expirationSeconds: 3607, path: values.path}},
                {configMap: {name: "root-certificate", items: [{key: "ca.crt", path: "ca.crt"}]}},
            ]
            script: "echo one\necho two\n"
        }]
        objects: {
            a: {kind: "A", volumes: [for one in _volumes {one}, {name: "a"}]}
            b: {kind: "B", spec: pod: volumes: [{name: "b", text: "x\ny\n"}, for one in _volumes {one}]}
            c: {kind: "C", pods: [for own in values.names {volumes: [{name: own}, for one in _volumes {one}]}]}
        }"#;
    let export =
        Case::with_files(code, &[]).agrees(&["{}", "{'on': true, path: 'a: b', names: [a, b]}"], &[]);
    let text = templates(&export);
    assert_eq!(text.matches("expirationSeconds").count(), 1, "{text}");
    assert_eq!(text.matches(r#"include "a.apiAccessVolumes""#).count(), 3, "{text}");
    assert_eq!(export.branches.ran, export.branches.total);
}

#[test]
fn a_crd_keeps_its_repeated_lines() {
    let text = "a long description ".repeat(20);
    let spec = format!(r#"spec: {{for key in ["a", "b", "c"] {{(key): description: "{text}."}}}}"#);
    let copies = |kind: &str| {
        let code = format!("#Values: {{}}\nobjects: a: {{kind: \"{kind}\", {spec}}}");
        templates(&Case::with_files(&code, &[]).agrees(&["{}"], &[])).matches("description:").count()
    };
    assert_eq!([copies("CustomResourceDefinition"), copies("A")], [3, 1]);
}

#[test]
fn repeated_lines_that_read_a_loops_variable_stay_in_their_loops() {
    let fields: String =
        (0..12).map(|number| format!("someLongField{number}: \"\\(one)-{number}\", ")).collect();
    let case = Case::of(
        "a: *[] | [...string], b: *[] | [...string]",
        &format!("a: [for one in values.a {{{fields}}}], b: [for one in values.b {{{fields}}}]"),
    );
    case.agrees(&["{a: [x], b: [v, w]}"], &[]);
}

#[test]
fn a_struct_with_conditions_inside_a_condition_is_written_once() {
    let case = Case::of(
        "own: {...}, a: *false | bool, b: *false | bool, text: *null | string",
        r#"if values.text != null {rules: values.text}
        if values.text == null {rules: {if values.a {first: 1}, if values.b {second: 2}}}"#,
    );
    let text = templates(
        &case.agrees(&["{}", "a: true", "b: true", "{a: true, b: true}", "{a: true, text: t}"], &[]),
    );
    assert_eq!(text.matches("second:").count(), 1, "{text}");
}

#[test]
fn the_cases_of_a_field_are_tested_once() {
    let case = Case::of(
        "a: *false | bool, b: *false | bool",
        "name: 1\nif values.a {probe: exec: 1}\nif !values.a && values.b {probe: http: 2}",
    );
    let text = flat(&case.agrees(&["{}", "a: true", "b: true", "{a: true, b: true}"], &[]));
    assert_eq!((text.matches(".Values.a").count(), text.matches(".Values.b").count()), (1, 1), "{text}");
}

#[test]
fn a_collection_that_its_condition_fills_has_no_empty_form() {
    let case = Case::of(
        "a: *false | bool, b: *false | bool, c: *false | bool",
        "if values.a || values.b {env: [if values.a {1}, if values.b {2}, if values.c {3}]}
        if values.a || values.c {args: [if values.a {1}, if values.b {2}]}",
    );
    let text = templates(&case.agrees(&["{}", "a: true", "b: true", "c: true"], &[]));
    assert_eq!(text.matches("[]").count(), 1, "{text}");
}

#[test]
fn comparisons_of_one_value_are_one_list() {
    let case = Case::of(
        r#"mode: *null | string | int | bool"#,
        r#"if values.mode == "soft" || values.mode == "hard" {a: 1}
        if values.mode != null && values.mode != "" {b: 2}"#,
    );
    let text = templates(&case.agrees(&["{}", "mode: ''", "mode: hard", "mode: 0", "mode: false"], &[]));
    assert!(text.contains(r#"if has .Values.mode (list "soft" "hard")"#), "{text}");
    assert!(text.contains(r#"if not (has .Values.mode (list nil ""))"#), "{text}");
}

#[test]
fn a_choice_starts_from_its_plain_arm() {
    let case = Case::of(
        r#"on: *false | bool, text: *"1" | string"#,
        r#"a: "n\([if values.on {0}, strconv.Atoi(values.text)][0])-\([if values.text != "" {"x"}, "y"][0])""#,
    );
    let text = flat(&case.agrees(&["{}", "{'on': true, text: a}", "{'on': true, text: ''}"], &[]));
    assert!(!text.contains("else"), "{text}");
}

#[test]
fn a_list_that_starts_as_another_leaves_that_unchanged() {
    let case = Case::of(
        r#"names: *["a"] | [...string]"#,
        r#"all: strings.Join(list.Concat([values.names, ["z"]]), ","), own: values.names"#,
    );
    let text = flat(&case.agrees(&["{}", "names: []"], &[]));
    assert!(!text.contains("concat"), "{text}");
}

#[test]
fn the_runtime_has_no_function_that_the_rules_do_not_need() {
    let runtime = |reading: &str| {
        let spec = "run: (helm.Tpl & {text: values.text, context: {}}).out";
        let export = converted(r#"text: *"a" | string"#, reading, spec).agrees(&["text: '{{ 1 }}'"], &[]);
        ["cue.convert", "cue.probe"].map(|name| export.files["templates/_runtime.tpl"].contains(name))
    };
    assert_eq!(runtime(r#"text: "line""#), [false, false]);
    assert_eq!(runtime(r#"text: "text", other: "written""#), [true, true]);
}

#[test]
fn the_converted_charts_text_prints_the_same_without_its_comments() {
    let code = r#"
        #Values: text: *"" | string
        objects: a: {kind: "A", run: (helm.Tpl & {text: values.text, context: {}}).out}"#;
    let neighbours = ["", "x", "{", "-}}", "{{ 1 }}", "{{- 1 -}}", "{{/* other */}}", "{{- /* other */ -}}"];
    let comments = ["{{/* note */}}", "{{- /* note */}}", "{{/* note */ -}}", "{{- /* note */ -}}"];
    let mut bodies = vec!["{{/* Copyright A */}}a".to_owned(), "b {{/* Copyright A */}}c".to_owned()];
    for (before, after) in neighbours.iter().flat_map(|before| neighbours.map(|after| (before, after))) {
        for (left, right) in [("", ""), (" ", ""), ("", "\n"), ("\n ", " \n")] {
            let all = comments.map(|comment| format!("{before}{left}{comment}{right}{after}"));
            bodies.extend(all.into_iter().filter(|body| !body.contains("{{{") && !body.ends_with('{')));
        }
    }
    let define =
        |(number, body): (usize, &String)| format!("{{{{ define \"t{number}\" }}}}{body}{{{{ end }}}}\n");
    let defines: String = bodies.iter().enumerate().map(define).collect();
    let calls: String =
        (0..bodies.len()).map(|number| format!("{{{{ include \"t{number}\" . }}}}|")).collect();
    let export = Case::with_files(code, &[("cue.mod/defines.tpl", &defines)])
        .agrees(&[&format!("text: '{calls}'")], &[]);
    let text = &export.files["templates/_text.tpl"];
    assert_eq!(text.matches("Copyright A").count(), 1);
    assert!(text.contains(r#""t1" }}b c{{ end"#) && !text.contains("x{{- /* note */}}\n{{- 1"));
}

#[test]
fn an_argument_that_is_the_same_in_every_call_is_not_passed() {
    let code = r#"
        #Values: {a: *"" | string, b: *"" | string, name: *"n" | string}
        _root: {Values: values, Files: {}, Capabilities: {}, Release: Name: release.name, Chart: Name: "a"}
        _render: {text: string, dot: _, out: {
            plain: text, upper: strings.ToUpper(text), lower: strings.ToLower(text), size: len(text)
            run: (helm.Tpl & {"text": plain, context: dot}).out
        }}
        objects: a: {kind: "A", spec: (_render & {text: values.a, dot: _root}).out}
        objects: b: {kind: "B", spec: (_render & {text: values.b, dot: _root}).out}"#;
    let text = templates(&Case::with_files(code, &[]).agrees(&["{}", "b: '{{ .Values.name }}'"], &[]));
    assert!(text.contains(r#"include "a.render" (dict "root" . "text" .Values.b)"#), "{text}");
}

#[test]
fn a_test_and_a_number_are_not_converted_without_need() {
    let code = r#"
        #Values: {a: *"" | string, b: *"" | string, ratio: *0.5 | number}
        _isOn: values.a != "" || values.b != "" || values.ratio > 1
        objects: {for name in ["a", "b"] {(name): {kind: name, if _isOn {on: true}}}}"#;
    let text = templates(&Case::with_files(code, &[]).agrees(&["{}", "b: x", "ratio: 1", "ratio: 2"], &[]));
    assert!(text.contains("or .Values.a .Values.b (gt (float64 .Values.ratio) 1.0)"), "{text}");
}
