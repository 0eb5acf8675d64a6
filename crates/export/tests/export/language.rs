//! CUE's expressions, functions and types as templates.

use super::*;

#[test]
fn text_stays_text_and_numbers_stay_whole() {
    let case = Case::of(
        r#"s: *"{{ x }}" | string, count: *1 | int, any: *null | _"#,
        r#"s: values.s, (values.s): 1, both: "\(values.s) \(values.count) \(values.count * 2)", any: values.any, fixed: "{{ .x }}\n}}\n\n", "{{": "a: {{\nb""#,
    );
    let texts = ["yes", "007", "a: b", "a\n\nb\n\n", "{{ fail }}", "- é\u{1}", "#", "null", "---"]
        .map(|text| json::to_string(&text.into()));
    let values = texts.map(|text| format!("{{s: {text}, count: 3000000, any: [{text}, 1000000]}}"));
    case.agrees(&values.each_ref().map(String::as_str), &["s: 1", "count: 1.5", "count: null"]);
}

#[test]
fn defaults_may_depend_on_other_values_and_can_be_deleted() {
    let values = r#"min: *2 | int, max: *min | int, max: >=min, name: *release.name | string, up: *true | bool, tags: *["a"] | [...string], opt?: string"#;
    let case = Case::of(values, "values, if values.opt != _|_ {has: true}");
    case.agrees(&["min: 5", "{max: 9, name: b, opt: ''}", "{up: null, tags: null, opt: null}"], &["max: 1"]);
}

#[test]
fn a_users_struct_is_unified_with_fixed_fields() {
    let case = Case::of(
        r#"labels: [=~"^[a-z]+$"]: string, ports: [...{port!: int, protocol: *"TCP" | string}], apps: [string]: {replicas: *1 | int}"#,
        r#"labels: {values.labels, app: "a"}, ports: values.ports, apps: [for name, app in values.apps {"\(name)=\(app.replicas)"}]"#,
    );
    let all = "{labels: {app: a, b: c}, ports: [{port: 1}, {port: 2, protocol: UDP}], apps: {a: {}, b: {replicas: 3}}}";
    let export = case.agrees(&[all], &["labels: {app: b}", "ports: [{protocol: UDP}]"]);
    assert_eq!(
        export.differences.last().unwrap(),
        "Helm visits keys by name, and CUE in the order of the values file: apps"
    );
    assert!(case.render_chart(&export, "labels: {B: c}").is_err());
}

#[test]
fn a_struct_takes_the_alternative_that_it_fits() {
    let values = r#"nodes: *{os: "linux"} | {[string]: string}, store: *{kind: "disk", size: *1 | int} | {kind: "memory", limit: *2 | int}"#;
    Case::of(values, "values, #Pod: nodes?: [string]: string, pod: #Pod & {nodes: values.nodes}")
        .agrees(&["nodes: {a: b}", "nodes: {}", "store: {kind: memory}", "store: {size: 4}"], &[]);
}

#[test]
fn loops_make_objects_and_groups() {
    let code = r#"
        #Values: apps: [...{name!: string, team: *"x" | string}]
        #App: own={apiVersion: "v1", kind: "A", metadata: name: string, spec: owner: own.metadata.name}
        for app in values.apps if app.name != "skip" {objects: "app-\(app.name)": #App & {metadata: name: app.name}}
        objects: teams: {apiVersion: "v1", kind: "B", spec: {for app in values.apps {(app.team): (app.name): true}}}"#;
    Case::with_files(code, &[]).agrees(&["apps: [{name: a}, {name: b}, {name: skip, team: z}]"], &[]);
}

#[test]
fn the_standard_library_is_compiled() {
    let spec = r#"
        let s = values.s
        let n = values.count
        text: [strings.ToUpper(s), strings.Replace(s, "a", "b", 1), strings.TrimRight(s, "c-"), strings.Index(s, "-"), strings.SliceRunes(s, 1, 2)]
        numbers: [*strconv.Atoi(s) | -1, div(n, 3), mod(n, 3), math.Abs(n), n / 2, list.Sum(values.l)]
        lists: [list.Sort(values.l, list.Descending), list.Take(values.l, 1), list.Contains(values.l, 2), list.Concat([values.l, []])]
        data: {z: s, if n > 0 {items: values.l}, a: {count: n, empty: {}}}
        printed: [json.Marshal(data), yaml.Marshal(data), hex.Encode(sha256.Sum256(s)), uuid.SHA1(uuid.ns.DNS, s)]"#;
    let case = Case::of(r#"s: *"a-a-c" | string, count: *1 | int, l: [...int]"#, spec);
    case.agrees(
        &["{s: '12', count: -7, l: [2, 1000000, 1]}", "{s: 'é: <b>', count: 2000000, l: [2000000]}"],
        &[],
    );
}

#[test]
fn the_helm_library_is_compiled() {
    let spec = r#"
        merged: (helm.Merge & {maps: [values.m, {a: b: 1, c: 2}]}).out
        over: (helm.Overlay & {maps: [{a: 1, c: 2}, values.m]}).out
        scalar: (helm.Scalar & {of: values.s}).out
        run: (helm.Tpl & {text: values.t, context: {x: values.s}, known: {"{{ old }}": "known"}}).out
        sums: {steps: [0, for i, x in (helm.Values & {of: values.m}).out {steps[i] + (helm.Len & {of: x}).out}]}.steps"#;
    let case = Case::of(r#"m: {...}, s: *"8080" | string, t: *"{{ old }}" | string"#, spec);
    case.agrees(&["{m: {a: {d: 3}, c: '', e: [1, 2]}, s: 'a: [b]', t: '<{{ .x }}>'}"], &["s: 'a: b: c'"]);
}

#[test]
fn a_draw_is_made_once_for_all_templates() {
    let code = r#"
        #Values: {}
        _password: (helm.Native & {function: "randAlpha", args: [20], id: "password"}).out
        objects: {for name in ["a", "b"] {(name): {kind: "A", metadata: "name": name, spec: "\(name)-\(_password)"}}}"#;
    let case = Case::with_files(code, &[]);
    let documents = case.render_chart(&case.export(&Options::default()).unwrap(), "").unwrap().documents;
    let [first, second] = [0, 1].map(|position| documents[position].node.str_in(&["spec"]).unwrap());
    assert_eq!((&first[2..], first.len()), (&second[2..], 22));
}

#[test]
fn errors_become_fail_with_their_message() {
    for spec in [
        r#"if values.tls && values.host == "" {error("tls needs a host")}"#,
        r#"port: 1, if values.tls && values.host == "" {error("tls needs a host") | {}.value}"#,
    ] {
        let case = Case::of(r#"host: *"" | string, tls: *false | bool"#, spec);
        let export = case.agrees(&["{tls: true, host: a}"], &["tls: true"]);
        assert!(
            case.render_chart(&export, "tls: true").unwrap_err().to_string().contains("tls needs a host")
        );
    }
}

#[test]
fn a_text_that_helm_would_strip_survives_a_call_and_a_loop() {
    let spec = r#"
        #Card: {text: string, out: {first: text, if text != "" {second: "\(text)!", third: [text], own: values.a}}}
        one: (#Card & {text: values.a}).out
        two: (#Card & {text: [if values.b == "" {"<no value>"}, values.b][0]}).out
        each: [for word in strings.Split("<no value>,\(values.a)", ",") {name: word}]"#;
    let export = Case::of(r#"a: *"" | string, b: *"" | string"#, spec).agrees(&["a: x", "b: x"], &[]);
    assert!(export.files["templates/a.yaml"].contains(r#"include "a.card""#));
}

#[test]
fn what_cannot_be_compiled_is_refused_at_its_line_and_can_be_frozen() {
    let case =
        Case::of("size: *8 | int, other: *1 | int", "other: values.other\nbits: math.Log2(values.size)");
    let refusal = export(&case.package, &Options::default(), &case.sources).unwrap_err();
    assert_eq!(
        refusal.summary(&case.sources),
        "a.cue:5:7: no Helm template can express math.Log2, and here it depends on values.size"
    );
    assert!(refusal[0].help.as_ref().unwrap().contains("--freeze size"));

    let freeze = |path: &str| case.export(&Options { freeze: vec![path.into()], ..Options::default() });
    let frozen = freeze("size").unwrap();
    assert!(case.render_chart(&frozen, "{size: 8, other: 2}").is_ok());
    assert!(
        case.render_chart(&frozen, "size: 16").unwrap_err().to_string().contains("size cannot be changed")
    );
    assert!(freeze("sise").unwrap_err().contains("no such value"));
}

#[test]
fn a_function_may_call_itself() {
    let spec = r#"
        #Count: {of: _, out: list.Sum([for _, x in of if (x & {}) != _|_ {(#Count & {"of": x}).out + 1}])}
        _walk: {path: string, tree: _, out: strings.Join([for entry in (helm.Entries & {of: tree}).out {
            let own = "\(path).\(entry.key)"
            [if (entry.value & {}) != _|_ {(_walk & {"path": own, "tree": entry.value}).out}, "\(own)=\(entry.value);"][0]
        }], "")}
        count: (#Count & {of: values.tree}).out
        flat: (_walk & {path: "", tree: values.tree}).out"#;
    Case::of("tree: {...}", spec).agrees(&["tree: {a: {b: {c: 1000000}, d: e}, f: {}}"], &[]);
}

#[test]
fn a_function_is_one_named_template_with_its_parameters() {
    let spec = r#"
        #Probe: {
            path: string, port: *80 | int, more: {delay: *0 | int}
            out: {httpGet: {"path": "/\(path)", "port": port}, if more.delay > 0 {delay: more.delay}, host: values.host}
        }
        live: (#Probe & {path: "live", port: values.port, more: {}}).out
        each: [for one in values.paths {(#Probe & {path: one, port: 81, more: delay: 3}).out}]
        port: (#Probe & {path: "a", port: values.port, more: {}}).out.httpGet.port
        printed: json.Marshal((#Probe & {path: "b", port: 1, more: {}}).out)"#;
    let case = Case::of(r#"port: *8080 | int, host: *"yes" | string, paths: [...string]"#, spec);
    let export = case.agrees(&["{port: 1000000, paths: [a, 'b: c']}"], &[]);
    assert_eq!(export.files["templates/_helpers.tpl"].matches("httpGet:").count(), 1);
    assert!(export.files["templates/a.yaml"].contains(r#"include "a.probe" (dict "root" . "more""#));
}

#[test]
fn a_call_is_written_out_where_defaults_or_the_order_of_fields_matter() {
    let spec = r#"
        _base: {name: string, out: {size: *1 | int, a: "\(name)-a", b: "\(name)-b", c: "\(name)-\(values.s)", d: [name, values.s]}}
        _pairs: {of: _, out: [for key, value in of {"\(key)=\(value)-\(values.s)"}, "a", "b", "c", "d"]}
        replaced: (_base & {name: values.s}).out & {size: 2}
        ordered: (_pairs & {of: {z: values.s, a: 1}}).out
        missing: *(_need & {of: values.m}).out | "none"
        _need: {of: _, out: "\(of.a)-\(of.b)-\(of.c)-\(of.d)-\(values.s)"}"#;
    Case::of(r#"s: *"a" | string, m: {...}"#, spec).agrees(&["s: b", "m: {a: 1, b: 2, c: 3, d: 4}"], &[]);
}

#[test]
fn unknown_keys_and_strict_limits_are_refused_only_on_request() {
    let code = "#Values: {\n// How many.\ncount: *1 | int\n}\n#Strict: {count?: <5, ...}\nobjects: a: {kind: \"A\", count: values.count}";
    let case = Case::with_files(code, &[]);
    let [lenient, strict] =
        [false, true].map(|strict| case.export(&Options { strict, ..Options::default() }).unwrap());
    assert_eq!(lenient.files["values.yaml"], "# How many.\ncount: 1\n");
    for values in ["cuont: 1", "count: 7"] {
        assert!(
            case.render_chart(&lenient, values).is_ok() && case.render_chart(&strict, values).is_err(),
            "{values}"
        );
    }
    assert!(case.render_chart(&strict, "global: {a: 1}").is_ok());
}

#[test]
fn a_default_inside_maps_that_may_be_null_can_be_deleted() {
    let case = Case::of("a: {b: *{c: *{d: *1 | _} | null} | null}", "values");
    let export = case.agrees(&["a: {b: {c: {d: null}}}", "a: {b: {c: null}}", "a: {b: null}"], &[]);
    assert_eq!(export.files["values.yaml"], "a:\n  b:\n    c:\n      d: 1\n");
}

#[test]
fn fixed_loops_inside_a_loop_keep_their_turns() {
    let spec = r#"
        pairs: [for n in values.names for x in ["a-\(n)", if n != "p" {"b-\(n)"}] {x}]
        fields: [for n in values.names for k, v in {z: n, a: 1} {"\(k)=\(v)"}]
        again: [for i in [1, 2] for n in values.names {"\(i)\(n)"}]
        through: [for x in list.Concat([for n in values.names {[n, "-"]}]) {"<\(x)>"}]"#;
    Case::of("names: *[] | [...string]", spec).agrees(&["names: [q, p, r]"], &[]);
}

#[test]
fn a_missing_element_gives_the_fallback() {
    let case = Case::of("zones: *[] | [...{name?: string}]", "first: *values.zones[0].name | null");
    case.agrees(&["{}", "zones: [{}]", "zones: [{name: a}]"], &[]);
}

#[test]
fn the_parts_of_a_split_are_a_map_like_any_other() {
    let spec = r#"keys: (helm.Keys & {of: (helm.Split & {separator: ",", s: values.text}).out}).out"#;
    Case::of(r#"text: *"a" | string"#, spec).agrees(&["text: a,b,c"], &[]);
}

#[test]
fn a_package_that_conflicts_on_its_defaults_is_refused() {
    let case = Case::of("", r#"name: "\(release.name)-a", name: "b""#);
    assert!(case.export(&Options::default()).unwrap_err().contains("conflicting values"));
}

#[test]
fn the_largest_count_replaces_everything() {
    Case::of("s: *\"a-a\" | string", "s: strings.Replace(values.s, \"a\", \"b\", 9223372036854775807)")
        .agrees(&["", "s: banana"], &[]);
}

/// `_s0` is a value, and each later one is `step` of the one before, which it calls `OLD`.
fn chain(first: &str, step: &str, length: usize) -> String {
    let link = |number: usize| format!("_s{}: {}\n", number + 1, step.replace("OLD", &format!("_s{number}")));
    format!("_s0: {first}\n{}", (0..length).map(link).collect::<String>())
}

#[test]
fn a_value_that_is_used_twice_in_each_step_is_written_once() {
    for step in [r#""\(OLD)\(OLD)""#, "[OLD, OLD]"] {
        let spec = format!("if values.big {{\n{}z: json.Marshal(_s40)\n}}", chain("values.s", step, 40));
        let case = Case::of(r#"big: *false | bool, s: *"a" | string"#, &spec);
        let export = case.export(&Options { samples: 0, ..Options::default() }).unwrap();
        assert!(export.files.values().map(String::len).sum::<usize>() < 100_000, "{step}");
    }
    let spec = chain("values.s", r#""\(OLD)-\(OLD)""#, 10) + "z: _s10";
    Case::of(r#"s: *"a" | string"#, &spec).agrees(&["s: b"], &[]);
}

#[test]
fn a_chain_of_choices_grows_in_step_with_its_length() {
    let step = "[if values.up {*OLD.a | null}, if values.down {*OLD.b | null}, OLD][0]";
    let case = Case::of(
        "up: *false | bool, down: *false | bool, tree: {...}",
        &(chain("values.tree", step, 14) + "z: _s14"),
    );
    let export = case.agrees(&["tree: {a: 1}", "{down: true, tree: {b: 1}}"], &[]);
    assert!(export.files.values().map(String::len).sum::<usize>() < 100_000);
}

#[test]
fn a_package_that_only_helms_yaml_can_read_is_exported() {
    Case::of("", r##"read: (helm.Parse & {s: "\"a\"# remark"}).out"##).agrees(&["{}"], &[]);
}

#[test]
fn null_is_a_value_where_there_is_no_default_to_delete() {
    let case = Case::of("any?: _, text?: string", "any: values.any != _|_, text: values.text != _|_");
    case.agrees(&["{}", "{any: null, text: null}", "{any: 1, text: a}"], &[]);
}

#[test]
fn a_choice_between_a_list_a_loops_struct_and_data_keeps_each_kind() {
    let spec = r#"z: [
        if values.kind == "list" {[1]},
        if values.kind == "map" {{for key, item in values.map {(key): "\(item)!"}, {}}},
        values.other,
    ][0]"#;
    let case = Case::of(r#"kind: *"" | string, map: [string]: string, other: *[] | _"#, spec);
    case.agrees(&["kind: list", "{kind: map, map: {a: b}}", "kind: map", "other: a"], &[]);
}

#[test]
fn an_item_has_a_key_that_holds_null() {
    let case = Case::of("items: [...]", "has: [for item in values.items {item.a != _|_}]");
    case.agrees(&["items: [{a: null}, {}, {a: 1}]"], &[]);
}

#[test]
fn only_a_null_that_deletes_a_default_is_pruned() {
    let spec = r#"
        let defaults = {a: 1, unset: null}
        whole: (helm.ToJson & {of: (helm.Prune & {of: values.m, "defaults": defaults}).out}).out
        built: (helm.ToJson & {of: (helm.Prune & {of: {a: values.m.a, own: null}, "defaults": defaults}).out}).out"#;
    let case = Case::of("m: {a: *1 | int | null, unset: *null | _, ...}", spec);
    case.agrees(&["m: {a: null, unset: null, new: null}", "m: {unset: 1}"], &[]);
}

#[test]
fn a_fixed_version_has_its_parts() {
    Case::of("", r#"next: (helm.Semver & {s: "v3.1.0"}).out.Major + 1"#).agrees(&["{}"], &[]);
}

#[test]
fn a_functions_result_is_embedded_beside_other_fields() {
    let spec = r#"
        _limits: {of: _, out: {if of.cpu != _|_ {limits: {cpu: "\(of.cpu)m", note: "\(of.cpu)-\(values.s)"}}}}
        (_limits & {of: values.m}).out
        name: values.s"#;
    let export = Case::of(r#"s: *"a" | string, m: {...}"#, spec).agrees(&["m: {cpu: 2}", "s: b"], &[]);
    assert!(
        export.files["templates/a.yaml"].contains("a.limits")
            && !export.files["templates/a.yaml"].contains("conflicts")
    );
}

#[test]
fn a_field_stays_when_the_data_that_also_has_it_is_not_there() {
    let spec = r#"
        let own = {a: "x"}
        if len(values.more) > 0 {notes: (helm.Overlay & {maps: [values.more, if values.up {own}]}).out}
        if values.up && len(values.more) == 0 {notes: own}"#;
    Case::of("more: {...}, up: *false | bool", spec)
        .agrees(&["up: true", "{up: true, more: {b: c}}", "more: {a: c}"], &[]);
}

#[test]
fn a_loop_of_the_library_finds_no_items_in_a_text_or_a_boolean() {
    let case =
        Case::of("any: *null | _", "all: [for entry in (helm.Entries & {of: values.any}).out {entry.value}]");
    case.agrees(&["any: text", "any: true", "any: {b: 1, a: 2}", "any: [3]"], &[]);
}

#[test]
fn the_items_of_a_list_with_a_default_keep_their_type() {
    let case = Case::of(r#"some: *["a"] | [...string], ports: *[] | [...{port: int & >0}]"#, "values");
    case.agrees(
        &["some: [b, c]", "ports: [{port: 1}]"],
        &["some: [1]", "some: [null]", "ports: [{port: 0}]", "ports: [1]"],
    );
}

#[test]
fn a_later_key_wins_in_a_large_map_whose_keys_are_each_written_once() {
    let fixed = |keys: &str| {
        keys.chars().map(|key| format!("{key}: list: [values.n, 1, 2, 3]\n")).collect::<String>()
    };
    let (first, second) = (fixed("abc"), fixed("def"));
    let maps = format!("[{{{first}}}, values.early, {{{second}if values.n > 1 {{g: 1}}}}, values.late]");
    let case =
        Case::of("n: *1 | int, early: {...}, late: {...}", &format!("(helm.Overlay & {{maps: {maps}}}).out"));
    let all = "early: {a: 1, d: 2, g: 3, h: 4}, late: {b: 5, e: 6, h: 7}";
    let export = case.agrees(&["{}", &format!("{{{all}}}"), &format!("{{n: 2, {all}}}")], &[]);
    assert_eq!(export.files["templates/a.yaml"].matches("list:").count(), 6);
    // Only the key that may be absent is taken out by itself.
    assert_eq!(export.files["templates/a.yaml"].matches("unset").count(), 1);
    let text = &case.render_chart(&export, &format!("{{n: 2, {all}}}")).unwrap().documents[0].text;
    assert_eq!(
        text.lines()
            .filter(|line| line.starts_with("  ") && line.contains(':'))
            .filter(|line| !line.starts_with("   "))
            .count(),
        9,
        "{text}"
    );
}

#[test]
fn comparisons_with_every_empty_value_become_one_test() {
    let spec = r#"if values.a != null && values.a != "" && values.a != 0 {a: 1}, if values.b != null && values.b != "" {b: 1}"#;
    let case = Case::of("a: *null | string | int, b: *null | string | int", spec);
    let export = case.agrees(&["{a: 0, b: 0}", "{a: '', b: ''}", "{a: x, b: 1}"], &[]);
    assert!(
        export.files["templates/a.yaml"].contains("if .Values.a }}"),
        "{}",
        export.files["templates/a.yaml"]
    );
}
