//! Names say what a term is, and what tells it from others of its name.

use crate::support::{Case, assert_has};

#[test]
fn each_state_of_a_dict_is_named_for_the_switch_that_led_to_it() {
    let helpers = ["logs", "traces", "metrics"].map(|name| {
        format!("{{{{ define \"a.{name}\" }}}}{{{{ $config := .config }}}}{{{{ $own := get $config \"on\" | default dict }}}}{{{{ $_ := set $own \"{name}\" true }}}}{{{{ $_ := set $config \"on\" $own }}}}{{{{ toYaml $config }}}}{{{{ end }}}}")
    });
    let steps = ["logs", "traces", "metrics"].map(|name| {
        format!("{{{{ if .Values.{name}.enabled }}}}{{{{ $config = include \"a.{name}\" (dict \"config\" $config) | fromYaml }}}}{{{{ end }}}}")
    });
    let template = format!(
        "{{{{ $config := toYaml .Values.config | fromYaml }}}}{}\nHEAD\nspec: {{{{ toJson $config }}}}",
        steps.concat()
    );
    let values = "{config: {}, logs: {enabled: false}, traces: {enabled: false}, metrics: {enabled: false}}";
    let files = [
        ("values.yaml", values),
        ("templates/_steps.tpl", &helpers.concat()),
        ("templates/t.yaml", &template),
    ];
    let users = [
        "{logs: {enabled: true}, metrics: {enabled: true}, config: {'on': {a: 1}}}",
        "traces: {enabled: true}",
    ];
    let conversion = Case::new(&files).agrees(&users);
    assert_has(&conversion, "t.cue", "let configAfterTraces =");
    // A write goes to the one dict that the variable holds, and not to each that it ever held.
    assert!(!conversion.files["t.cue"].contains("Overlay"), "{}", conversion.files["t.cue"]);
}

#[test]
fn the_truths_of_an_item_are_named_for_the_item() {
    let data = "  {{- range .Values.hosts }}\n  {{- if .a }}\n  a: b\n  {{- end }}\n  {{- if .c }}\n  c: d\n  {{- end }}\n  {{- end }}\n  e: f";
    assert_has(&Case::of("hosts: []", data).agrees(&["hosts: [{a: 1}]"]), "t.cue", "if hostHas.a");
}

#[test]
fn a_list_of_like_values_has_their_plural() {
    let list = "(list .Values.a.image .Values.b.image .Values.c.image .Values.d.image)";
    let data = format!("  a: {{{{ toJson {list} | quote }}}}\n  b: {{{{ toYaml {list} | quote }}}}");
    let case = Case::of("{a: {image: a}, b: {image: b}, c: {image: c}, d: {image: d}}", &data);
    assert_has(&case.agrees(&["a: {image: e}"]), "t.cue", "let images =");
}

#[test]
fn a_variable_for_all_the_values_lends_no_name_to_their_keys() {
    let test = |key: &str| {
        format!(
            "{{{{ gt (int $all.{key}.count) 3 | ternary \"a\" \"b\" }}}}{{{{ gt (int $all.{key}.count) 3 | ternary \"c\" \"d\" }}}}"
        )
    };
    let data = format!("  {{{{- $all := .Values }}}}\n  a: \"{}{}\"", test("web"), test("db"));
    let conversion = Case::of("{web: {count: 1}, db: {count: 2}}", &data).agrees(&["db: {count: 4}"]);
    assert_has(&conversion, "t.cue", "let hasCount =");
    assert!(!conversion.files["t.cue"].contains("All"), "{}", conversion.files["t.cue"]);
}

#[test]
fn a_block_that_two_fields_share_is_not_named_as_one_of_them() {
    let block =
        "\n    rule: MustRunAs\n    ranges:\n    - min: {{ .Values.id }}\n      max: {{ .Values.id }}";
    let conversion = Case::of("id: 1", &format!("  users: {block}\n  groups: {block}")).agrees(&["id: 2"]);
    assert_has(&conversion, "t.cue", "groups: withId");
}
