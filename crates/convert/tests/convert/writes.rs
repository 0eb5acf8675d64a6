//! Charts that write into dicts which have several names.

use cuechart_convert::Form;
use cuechart_data::Code;

use crate::support::{Case, assert_refuses, refusal};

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
fn a_null_that_is_written_for_a_kept_template_is_refused() {
    let data = r#"  {{- define "kept" }}{{ printf "%d" .Values.count }} {{ hasKey .Values.labels "a" }}{{ end }}
  {{- $_ := set .Values.labels "a" .Values.name }}
  a: {{ include "kept" . | quote }}"#;
    assert_refuses(&Case::of("{labels: {b: c}, name: d, count: 1}", data), "name: null", "write this null");
}

#[test]
fn a_write_reaches_the_item_that_a_loop_left_in_a_variable() {
    let data = r#"  {{- $found := dict }}
  {{- range .Values.items }}{{ if eq .name "special" }}{{ $found = . }}{{ end }}{{ end }}
  {{- $_ := set $found "mark" 1 }}
  a: {{ toJson .Values.items | quote }}"#;
    Case::of("items: []", data).agrees(&["items: [{name: a}, {name: special}]"]);
}

#[test]
fn a_merge_from_an_item_is_refused_only_where_its_change_is_read() {
    let merges = |key: &str| {
        format!(
            r#"  {{{{- range .Values.apps }}}}
  {{{{- $all := merge (dict) . $.Values.common }}}}
  {key}-{{{{ .name }}}}: {{{{ toJson $all | quote }}}}
  {{{{- end }}}}
"#
        )
    };
    let (defaults, values) =
        ("{apps: [], common: {limits: {cpu: a}}}", "apps: [{name: web, limits: {disk: b}}]");
    Case::of(defaults, &(merges("a") + &merges("b"))).lifts(&[values]);
    for read in [
        "  b: {{ toJson .Values.apps | quote }}",
        "  {{- range .Values.apps }}\n  b: {{ toJson .limits | quote }}\n  {{- end }}",
    ] {
        assert_refuses(&Case::of(defaults, &(merges("a") + read)), values, "would change the maps");
    }
}

#[test]
fn a_list_that_many_loops_add_to_is_lifted() {
    let loops: String = (0..40)
        .map(|at| {
            format!("{{{{- $all = concat $all (.Values.a{at} | default list) }}}}{{{{- range .Values.b{at} }}}}{{{{ $all = append $all . }}}}{{{{ end }}}}\n")
        })
        .collect();
    let data = format!("{{{{- $all := list 1 }}}}\n{loops}  a: {{{{ toJson $all | quote }}}}");
    Case::of("{}", &data).lifts(&["{a3: [{b: c}], b39: [{d: e}]}"]);
}

#[test]
fn a_reassigned_variable_still_writes_to_a_dict_that_has_another_name() {
    for other in ["$first", r#"dict "held" $first"#, "list $first", r#"merge (dict) (dict "held" $first)"#] {
        let data = format!(
            r#"  {{{{- $first := dict "a" 1 }}}}{{{{ $other := {other} }}}}
  {{{{- if .Values.new }}}}{{{{ $first = dict "b" 2 }}}}{{{{ end }}}}{{{{ $_ := set $first "c" 3 }}}}
  a: {{{{ toJson (list $first $other) | quote }}}}"#
        );
        Case::of("new: false", &data).agrees(&["new: true"]);
    }
}

#[test]
fn a_variable_keeps_the_empty_map_that_a_merge_replaces() {
    let data = r#"  {{- $own := dict "x" (dict) }}{{ $inner := $own.x }}{{ $_ := merge $own .Values.more }}
  a: {{ toJson (list $inner $own) | quote }}"#;
    Case::of("more: {}", data).lifts(&["more: {x: one}", "more: {x: {a: b}}"]);
}

#[test]
fn an_item_that_is_no_map_stays_when_no_key_is_taken_from_it() {
    let data = r#"  {{- range $item := .Values.items }}{{ range $.Values.drop }}{{ $_ := unset $item "q" }}{{ end }}{{ end }}
  a: {{ toJson .Values.items | quote }}"#;
    Case::of("{drop: [], items: [{}]}", data).agrees(&["items: [one]", "{drop: [x], items: [{q: 1, r: 2}]}"]);
}

#[test]
fn a_round_sees_what_an_earlier_one_wrote_into_the_same_dict() {
    let rounds = |collection: &str| {
        format!(
            r#"  a: "{{{{ range {collection} }}}}{{{{ .p }}}};{{{{ $_ := merge . $.Values.more }}}}{{{{ end }}}}""#
        )
    };
    let appended = rounds("append .Values.items (first .Values.items | default (dict))");
    let values = "{items: [{p: ''}], more: {p: new}}";
    Case::of("{items: [], more: {}}", &appended).agrees(&[values]);
    let set = r#"  {{- if .Values.same }}{{ $_ := set .Values.all "x" .Values.all.z }}{{ end }}"#;
    Case::of(
        "{same: false, all: {x: {p: ''}, z: {p: ''}}, more: {}}",
        &format!("{set}\n{}", rounds(".Values.all")),
    )
    .agrees(&["{same: true, more: {p: new}}"]);
}
