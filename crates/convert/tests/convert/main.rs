//! Whole conversions: the package must render as the chart does, on values that it was not verified on.

mod functions;
mod helpers;
mod lines;
mod names;
mod readability;
mod soundness;
mod subcharts;
mod support;
mod writes;

use cuechart_convert::{Form, check_values};
use cuechart_data::{Node, json, yaml};
use support::{Case, HEAD};

#[test]
fn a_users_key_wins_over_a_fixed_one() {
    Case::of("extra: {}", "  a: fixed\n  {{- with .Values.extra }}{{ toYaml . | nindent 2 }}{{ end }}")
        .lifts(&["extra: {a: mine, b: more}"]);
}

#[test]
fn unquoted_holes_are_read_again() {
    let data = "{{- range $key, $value := .Values.env }}\n  {{ $key }}: {{ $value }}\n{{- end }}";
    Case::of("env: {}", data).lifts(&["env: {a: '8080', b: 'yes', c: '', d: '010', e: text}"]);
}

#[test]
fn deleted_defaults_are_absent_and_other_nulls_stay() {
    let case = Case::of(
        "m: {a: 1, b: {c: x}}\nname: shop",
        "  m: {{ toJson .Values.m | quote }}\n  name: {{ printf \"%s!\" .Values.name | quote }}",
    );
    case.lifts(&["m: {a: null}", "m: {b: null, new: null}", "m: {b: {c: null}}", "name: null"]);
}

#[test]
fn a_map_that_loses_its_only_default_is_empty() {
    Case::of("log: {level: info}", "  {{- with .Values.log }}\n  level: \"{{ .level }}\"\n  {{- end }}")
        .lifts(&["log: {level: null}", "log: null"]);
}

#[test]
fn loops_carry_state_and_can_stop() {
    let data = r#"  {{- $sum := 0 }}{{ $seen := "" }}
  {{- range .Values.items }}
  {{- if eq . "skip" }}{{ continue }}{{ end }}{{ if eq . "stop" }}{{ break }}{{ end }}
  {{- $sum = add $sum (len .) }}{{ $seen = printf "%s%s" . $seen }}
  {{ . }}: "{{ $sum }}"
  {{- end }}
  seen: "{{ $seen }}""#;
    Case::of("items: [ab]", data).lifts(&["items: []", "items: [a, skip, bcd, stop, e]"]);
}

#[test]
fn writes_into_the_values_reach_later_files_only() {
    let reader = "HEAD\ndata: {{ toJson .Values.m }}\n";
    let writer = "{{ if .Values.write }}{{ $_ := set .Values.m \"k\" \"v\" }}{{ $_ = merge .Values.m .Values.more }}{{ end }}";
    let files = [
        ("values.yaml", "{write: true, m: {a: b}, more: {a: c, d: e}}"),
        ("templates/a.yaml", reader),
        ("templates/m.yaml", writer),
        ("templates/z.yaml", reader),
    ];
    Case::new(&files).lifts(&["write: false", "m: {a: ''}"]);
}

#[test]
fn template_text_works_in_defaults_and_in_users_values() {
    let template = "{{ define \"a.name\" }}{{ .Release.Name }}-a{{ end }}\nHEAD\ndata:\n  host: {{ tpl .Values.host . | quote }}\n  {{- tpl (toYaml .Values.more) . | nindent 2 }}\n";
    let values = "host: '{{ include \"a.name\" . }}.test'\nmore: {b: 'x-{{ include \"a.name\" . }}'}";
    let users = [
        "host: plain",
        "host: '{{ include \"a.name\" . | upper }}'",
        "{mine: 7, more: {c: 'n{{ .Values.mine }}'}}",
    ];
    Case::new(&[("values.yaml", values), ("templates/t.yaml", template)]).lifts(&users);
}

#[test]
fn from_yaml_reports_broken_text_as_data() {
    Case::of("text: 'a: 1'", "  broken: {{ hasKey (fromYaml .Values.text) \"Error\" | quote }}")
        .lifts(&["text: 'a: b: c'", "text: word"]);
}

#[test]
fn refusals_and_notes_carry_over() {
    let notes = "{{ if eq .Values.mode \"bad\" }}{{ fail \"no\" }}{{ end }}Mode {{ required \"need a mode\" .Values.mode }}";
    Case::new(&[("values.yaml", "mode: a"), ("templates/NOTES.txt", notes)]).lifts(&[
        "mode: bad",
        "mode: ''",
        "mode: b",
    ]);
}

#[test]
fn subcharts_and_libraries_become_packages() {
    let meta = "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: db, alias: store, version: 1.0.0, condition: store.enabled}, {name: lib, version: 1.0.0}]}";
    let case = Case::new(&[
        ("Chart.yaml", meta),
        ("values.yaml", "{global: {zone: east}, store: {enabled: true, size: big}}"),
        (
            "templates/t.yaml",
            "HEAD\ndata:\n  name: {{ include \"lib.name\" . }}\n  size: {{ .Values.store.size | quote }}",
        ),
        ("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}"),
        ("charts/db/values.yaml", "{size: small, global: {zone: none, own: x}}"),
        (
            "charts/db/templates/t.yaml",
            "HEAD\ndata: {{ merge (dict \"size\" .Values.size \"name\" .Chart.Name) .Values.global | toJson }}",
        ),
        ("charts/lib/Chart.yaml", "{apiVersion: v2, name: lib, version: 1.0.0, type: library}"),
        (
            "charts/lib/templates/_names.tpl",
            "{{ define \"lib.name\" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}",
        ),
    ]);
    let files = case
        .agrees(&[
            "store: {enabled: false}",
            "{global: {zone: west, new: x}, store: {global: {zone: lost, own: kept}}}",
        ])
        .files;
    assert!(
        files["charts/lib/names.cue"].contains("Name:")
            && files["charts/store/values.cue"].contains("*\"big\"")
    );
}

#[test]
fn recursion_over_data_is_lifted_and_any_other_stays_a_template() {
    let helpers = r#"
        {{- define "walk" }}{{ range $k, $v := .tree }}{{ $k }}{{ $.top.Release.Name }}({{ if kindIs "map" $v }}{{ include "walk" (dict "tree" $v "top" $.top) }}{{ end }}){{ end }}{{ end }}
        {{- define "count" }}{{ if gt (int .) 0 }}{{ . }}{{ include "count" (sub . 1) }}{{ end }}{{ end }}"#;
    let case = |call: &str| {
        let text = format!("HEAD\ndata: {{a: {{{{ {call} | quote }}}}}}");
        Case::new(&[
            ("values.yaml", "{tree: {a: {}}, depth: 2}"),
            ("templates/_h.tpl", helpers),
            ("templates/t.yaml", &text),
        ])
    };
    case(r#"include "walk" (dict "tree" .Values.tree "top" $)"#)
        .lifts(&["tree: {a: {b: {c: {d: {e: 1}}}}, b: null}"]);
    let report = case(r#"include "count" .Values.depth"#).agrees(&["depth: 9"]).report;
    assert_eq!(
        report.remainders.iter().map(|remainder| remainder.form).collect::<Vec<_>>(),
        [Form::Template]
    );
    assert!(report.percent_lifted() < 100.0);
}

#[test]
fn a_shortcut_that_verification_disproves_is_given_up() {
    let report =
        Case::of(r"pattern: 'a\tb'", "  a: \"{{ .Values.pattern }}\"").agrees(&[r"pattern: 'c\nd'"]).report;
    assert_eq!(report.remainders[0].form, Form::ParsedValues);
}

#[test]
fn a_random_value_is_drawn_once_for_each_place() {
    let case = Case::of(
        "",
        "  {{- $a := randAlpha 20 }}\n  a: {{ $a }}\n  again: {{ $a }}\n  b: {{ randAlpha 20 }}",
    );
    let rendered = case.render_package(&case.convert().unwrap(), "", false).unwrap();
    let [a, again, b] =
        ["a", "again", "b"].map(|key| rendered.documents[0].node.str_in(&["data", key]).unwrap());
    assert!(a == again && a != b && rendered.observations.used_volatile);
}

#[test]
fn the_same_chart_gives_the_same_bytes_however_it_was_saved() {
    let [clean, saved] = [("", "\n"), ("\u{feff}", "\r\n")].map(|(mark, ending)| {
        let file = |text: &str| format!("{mark}{}", text.replace('\n', ending));
        let template = format!("{HEAD}data:\n  # Why.\n  {{{{- if .Values.a }}}}\n  a: |\n    one\n    {{{{ .Values.a }}}}\n  {{{{- end }}}}\n");
        Case::new(&[("values.yaml", &file("# Doc.\na: b\n")), ("templates/t.yaml", &file(&template))]).agrees(&[]).files
    });
    assert_eq!(clean, saved);
}

#[test]
fn a_broken_chart_is_refused_at_its_line() {
    for (data, cause) in [("  a: {{ nothing }}", "nothing"), ("  a: {{ include \"missing\" . }}", "missing")]
    {
        let case = Case::of("", data);
        let message = case.convert().unwrap_err().summary(&case.sources);
        assert!(message.contains("t.yaml:5") && message.contains(cause), "{message}");
    }
}

#[test]
fn strict_holds_values_to_the_fields_that_they_become() {
    let template = "apiVersion: v1\nkind: Pod\nspec:\n  restartPolicy: {{ .Values.restart }}\n  tolerations: {{ toJson .Values.tolerations }}\n";
    let case =
        Case::new(&[("values.yaml", "{restart: Always, tolerations: []}"), ("templates/t.yaml", template)]);
    let conversion = case.agrees(&[]);
    for values in ["\nrestart: Sometimes", "\ntolerations: [{kee: a}]"] {
        let message = case.render_package(&conversion, values, true).unwrap_err().summary(&case.sources);
        assert!(message.starts_with("user.yaml:2"), "{message}");
        assert!(case.render_package(&conversion, values, false).is_ok());
    }
}

#[test]
fn values_are_checked_against_what_the_templates_read() {
    let data = "  {{- if .Values.cache.enabled }}\n  size: {{ .Values.cache.size | quote }}\n  {{- end }}\n  {{- range .Values.hosts }}\n  {{ .name }}: x\n  {{- end }}\n  {{- toYaml .Values.free | nindent 2 }}";
    let case = Case::of("{cache: {enabled: false, size: 1}, hosts: [], free: {}}", data);
    let found = |values: &str| {
        let mistakes = check_values(&case.chart, &case.values(values), true);
        json::to_string(
            &mistakes
                .iter()
                .map(|mistake| {
                    yaml::resolve(&format!("{} {}", mistake.code, mistake.help.as_deref().unwrap_or("")))
                        .into()
                })
                .collect::<Vec<Node>>()
                .into(),
        )
    };
    assert_eq!(found("cache: {enable: true}"), r#"["unknown-key did you mean `enabled`?"]"#);
    assert_eq!(found("size: 2"), r#"["unknown-key "]"#);
    assert_eq!(found("hosts: [{nme: a}]"), r#"["unknown-key did you mean `name`?"]"#);
    assert_eq!(found("cache: {enabled: 'false'}"), r#"["text-in-condition write false, without quotes"]"#);
    assert_eq!(found("hosts: [{name: [a]}]"), "[]");
    assert_eq!(found("cache: [a]"), r#"["wrong-shape "]"#);
    assert_eq!(found("{free: {any: &x b}, base: &y {a: c}, hosts: [{name: *x}], global: {g: *y}}"), "[]");
}

#[test]
fn keys_are_checked_in_globals_in_items_and_in_maps_that_are_built_for_a_loop() {
    let data = "  tag: {{ .Values.global.image.tag | quote }}\n  {{- range .Values.hosts }}\n  {{ .name }}: x\n  {{- end }}\n  {{- range $name, $one := set .Values.main.others \"main\" (omit .Values.main \"others\") }}\n  {{ $name }}: {{ $one.port | quote }}\n  {{- end }}";
    let case = Case::of("{global: {image: {tag: a}}, hosts: [], main: {port: 1, others: {}}}", data);
    let conversion = case.agrees(&["main: {others: {b: {port: 2}}}"]);
    let is_refused = |values: &str| {
        let by_chart = check_values(&case.chart, &case.values(values), true).has_errors();
        assert_eq!(by_chart, case.render_package(&conversion, values, true).is_err(), "{values}");
        by_chart
    };
    for wrong in ["global: {image: {tga: b}}", "hosts: [{name: a, nme: b}]", "main: {prot: 2}"] {
        assert!(is_refused(wrong), "{wrong}");
    }
    for right in ["global: {region: a}", "hosts: [{name: a}]", "global: {image: {own: a, tag: '{{ .own }}'}}"]
    {
        assert!(!is_refused(right), "{right}");
    }
}

#[test]
fn a_helper_that_remembers_its_draw_is_one_definition() {
    let helper = "{{- define \"a.password\" }}{{- $_ := set .Values \"password\" (.Values.password | default (randAlpha 20)) }}{{ .Values.password }}{{- end }}";
    let file = "HEAD\ndata:\n  {{- if .Values.first }}\n  a: {{ include \"a.password\" . | quote }}\n  {{- end }}\n  b: {{ include \"a.password\" . | quote }}\n";
    let case = Case::new(&[
        ("values.yaml", "{password: '', first: true}"),
        ("templates/_helpers.tpl", helper),
        ("templates/t.yaml", file),
        ("templates/u.yaml", file),
    ]);
    let conversion = case.convert().unwrap();
    assert_eq!(conversion.files["helpers.cue"].matches("randAlpha").count(), 1);
    let rendered = case.render_package(&conversion, "", false).unwrap();
    let drawn = rendered
        .documents
        .iter()
        .flat_map(|one| ["a", "b"].map(|key| one.node.str_in(&["data", key]).unwrap()));
    assert_eq!(drawn.collect::<std::collections::BTreeSet<_>>().len(), 1);
}

#[test]
fn an_anchor_on_one_line_is_written_out() {
    Case::of("a: b", "  a: &name x-{{ .Values.a }}\n  {{- if .Values.a }}\n  b: *name\n  {{- end }}")
        .lifts(&["a: c", "a: ''"]);
}

#[test]
fn an_empty_part_of_a_split_text_is_no_name() {
    let template = "{{- range splitList \",\" .Values.spaces }}\n---\napiVersion: v1\nkind: Secret\n\
        metadata:\n  name: a\n  namespace: {{ . }}\n{{- end }}\n";
    Case::new(&[("values.yaml", "spaces: a,b"), ("templates/t.yaml", template)]).agrees(&["spaces: ''"]);
}

#[test]
fn a_block_that_keeps_its_blank_lines_is_printed_with_them() {
    let case = Case::of("text: \"a\\n\"", "  k: |+\n  {{ .Values.text | nindent 4 }}");
    let rendered = case.render_package(&case.agrees(&[]), "", false).unwrap();
    let document = &rendered.documents[0];
    assert!(document.node.str_in(&["data", "k"]).unwrap().ends_with("a\n\n\n"));
    assert_eq!(yaml::parse_text(&format!("{}\n", document.text)).unwrap(), document.node);
}

#[test]
fn a_call_that_lacks_its_argument_fails_only_where_it_runs() {
    for call in ["toYamlPretty", "toRawJson | fromJson"] {
        let data = format!(
            "  a: b\n  {{{{- if eq .Release.Name \"other\" }}}}\n  c: {{{{ {call} }}}}\n  {{{{- end }}}}"
        );
        Case::of("{}", &data).agrees(&[]);
    }
}
