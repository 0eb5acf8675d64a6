//! Whole exports: the chart must give what the package does, also on values that it was not verified on.

use std::collections::BTreeMap;

use cuechart_data::{Diagnostics, SourceMap, json};
use cuechart_export::{Export, Options, export};
use cuechart_helm::{Chart, RenderOptions, Rendered, UserValues};
use cuechart_package::Package;

const IMPORTS: &str =
    "list math strings strconv encoding/json encoding/yaml encoding/hex crypto/sha256 uuid cuechart.dev/helm";

struct Case {
    package: Package,
    sources: SourceMap,
}

impl Case {
    fn with_files(code: &str, files: &[(&str, &str)]) -> Case {
        let is_used = |path: &&str| code.contains(&format!("{}.", path.rsplit('/').next().unwrap()));
        let imports: String =
            IMPORTS.split(' ').filter(is_used).map(|path| format!("import \"{path}\"\n")).collect();
        let code = format!(
            "package a\n{imports}{code}\nmeta: {{name: \"a\", version: \"1.0.0\"}}\nrelease: name: *\"r\" | string\nvalues: #Values\n"
        );
        let own = [("a.cue", code.as_str()), ("cue.mod/module.cue", "module: \"example.com/a\"")];
        let files = own
            .iter()
            .chain(files)
            .map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()))
            .collect();
        let sources = SourceMap::new();
        Case {
            package: Package::from_files(files, &sources).map_err(|errors| errors.summary(&sources)).unwrap(),
            sources,
        }
    }

    /// A package of one object, whose `spec` is given.
    fn of(values: &str, spec: &str) -> Case {
        let object = "apiVersion: \"v1\", kind: \"A\", metadata: name: release.name";
        Case::with_files(&format!("#Values: {{{values}}}\nobjects: a: {{{object}, spec: {{{spec}}}}}"), &[])
    }

    fn export(&self, options: &Options) -> Result<Export, String> {
        export(&self.package, options, &self.sources).map_err(|errors| errors.summary(&self.sources))
    }

    fn values(&self, text: &str) -> UserValues {
        let mut values = UserValues::default();
        values.add_file(&self.sources.add("user.yaml", text)).unwrap();
        values
    }

    fn render_chart(&self, export: &Export, values: &str) -> Result<Rendered, Diagnostics> {
        let files: BTreeMap<_, _> =
            export.files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect();
        let chart = Chart::from_files("a", files, &self.sources)?;
        cuechart_helm::render(&chart, &self.values(values), &RenderOptions::default(), &self.sources)
    }

    /// Asserts that chart and package give the same objects for the first values, and both refuse the second.
    fn agrees(&self, accepted: &[&str], refused: &[&str]) -> Export {
        let export = self.export(&Options::default()).unwrap();
        let options = cuechart_package::Options {
            render: &RenderOptions::default(),
            validate: false,
            crds: false,
            notes: true,
        };
        let objects = |rendered: Rendered| {
            let mut all: Vec<_> = rendered.documents.iter().flat_map(|one| one.objects().to_vec()).collect();
            all.sort_by_key(|object| object.str_in(&["kind"]).map(str::to_owned));
            all
        };
        for values in accepted {
            let expected = objects(self.package.render(&self.values(values), options).unwrap());
            let found = objects(self.render_chart(&export, values).unwrap());
            let mut allowed = Default::default();
            let difference = cuechart_package::compare::objects(&expected, &found, &mut allowed);
            let [found, expected] = [found, expected].map(|objects| json::to_string(&objects.into()));
            assert!(difference.is_none() && allowed.is_empty(), "{values}:\n{found}\n{expected}");
        }
        for values in refused {
            assert!(self.package.render(&self.values(values), options).is_err(), "{values}");
            assert!(self.render_chart(&export, values).is_err(), "{values}");
        }
        export
    }
}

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
    let case = Case::of(
        r#"host: *"" | string, tls: *false | bool"#,
        r#"if values.tls && values.host == "" {error("tls needs a host")}"#,
    );
    let export = case.agrees(&["{tls: true, host: a}"], &["tls: true"]);
    assert!(case.render_chart(&export, "tls: true").unwrap_err().to_string().contains("tls needs a host"));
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
fn a_subchart_stays_one_unless_its_parent_gives_it_more() {
    let child = r#"package child
        meta: {name: "child", version: "2.0.0"}
        #Values: {size: *1 | int, global: {...}}
        values: #Values
        objects: a: {kind: "B", spec: values}
        crds: b: {kind: "CustomResourceDefinition"}"#;
    let parent = r#"import sub "example.com/a/charts/child"
        #Values: {child: sub.#Values, global: {...}}
        let instance = sub & {"values": (helm.Subchart & {own: values.child, global: values.global}).out MORE}
        objects: "charts/child": instance.objects
        crds: "charts/child": instance.crds"#;
    for (more, is_kept) in [("", true), (", objects: a: extra: true", false)] {
        let case = Case::with_files(&parent.replace(" MORE", more), &[("charts/child/child.cue", child)]);
        let export = case.agrees(&["{child: {size: 2}, global: {a: b}}"], &["child: {size: a}"]);
        assert_eq!(export.files.contains_key("charts/child/crds/b.yaml"), is_kept);
    }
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
fn generated_values_that_the_chart_would_get_wrong_are_refused_by_the_chart() {
    let code = r#"
        #Values: {extended: *false | bool, count: *1 | int}
        objects: a: {kind: "A", count: values.count}
        crds: {if values.extended {b: kind: "CustomResourceDefinition"}}"#;
    let case = Case::with_files(code, &[]);
    let export = case.agrees(&["count: 3"], &[]);
    assert_eq!(
        export.differences,
        ["it refuses a change to extended, for which it would give other objects"]
    );
    assert!(case.render_chart(&export, "extended: true").unwrap_err().to_string().contains("extended"));

    let examples = vec![("mine.yaml".to_owned(), case.values("extended: true"))];
    assert!(case.export(&Options { examples, ..Options::default() }).unwrap_err().contains("with mine.yaml"));
}

#[test]
fn only_the_sort_of_text_that_the_chart_would_get_wrong_is_refused() {
    // To Helm's YAML, `yes` is a boolean.
    let case = Case::of(r#"word: *"a" | =~"^[a-z]+$""#, "read: yaml.Unmarshal(values.word)");
    let export = case.export(&Options { samples: 24, ..Options::default() }).unwrap();
    assert!(export.differences[0].starts_with("it refuses a word that YAML reads as a boolean in word"));
    assert!(case.render_chart(&export, "word: 'off'").is_err());
    assert!(case.render_chart(&export, "word: other").is_ok());
}

#[test]
fn a_package_that_only_helms_yaml_can_read_is_exported() {
    Case::of("", r##"read: (helm.Parse & {s: "\"a\"# remark"}).out"##).agrees(&["{}"], &[]);
}

#[test]
fn template_text_finds_helms_objects_in_a_dot_that_was_merged() {
    let code = r#"
        #Values: {text: *"" | string, more: {...}, name: *"a" | string}
        _files: "a.txt": "from a file"
        _root: {Values: values, Files: _files, Capabilities: {}, Template: {BasePath: "a/templates", Name: ""}}
        let dot = (helm.Merge & {maps: [values.more, {context: _root}]}).out
        objects: a: {kind: "A", run: (helm.Tpl & {text: values.text, context: dot}).out}"#;
    let text = r#"{{ with .context }}{{ .Files.Get "a.txt" }} {{ .Capabilities.APIVersions.Has "v1" }} {{ .Values.name }}{{ end }}"#;
    Case::with_files(code, &[]).agrees(&[&format!("text: '{text}'")], &[]);
}

/// A package as the converter writes one, with rules for reading its values.
fn converted(values: &str, reading: &str, spec: &str) -> Case {
    let object = format!("objects: a: {{kind: \"A\", spec: {{{spec}}}}}");
    Case::with_files(
        &format!("#Values: {{{values}}}\n_readsQuotedNumbers: true\n_reading: {{{reading}}}\n{object}"),
        &[],
    )
}

#[test]
fn a_value_that_stands_for_another_is_converted_before_it_is_bounded() {
    let case = converted(
        r#"on: *false | bool, name: *"a" | string, count: *20 | int & >=10, block: *{size: *1 | int} | null"#,
        r#"on: "switch truth text", count: "text", name: "switch text", block: "switch""#,
        "values",
    );
    case.agrees(
        &[
            "{'on': 'true', name: 8080, count: '50', block: ''}",
            "{'on': 'false', name: {}, block: false}",
            "'on': [1]",
        ],
        &["count: '5'", "count: 5", "count: a", "block: a", "name: [a]"],
    );
}

#[test]
fn text_that_the_converted_chart_would_have_misread_is_refused() {
    let case = converted(
        r#"word: *"a" | string, quoted: *"" | string, more: *[] | [...]"#,
        r#"word: "plain filled", quoted: "doubleQuoted", more: "*": "map""#,
        "values",
    );
    case.agrees(
        &["{word: b c, quoted: 'a: b', more: [{a: 1}]}"],
        &["word: 'a #b'", "word: ''", "quoted: '\"'", "more: [a]"],
    );
}

#[test]
fn null_is_a_value_where_there_is_no_default_to_delete() {
    let case = Case::of("any?: _, text?: string", "any: values.any != _|_, text: values.text != _|_");
    case.agrees(&["{}", "{any: null, text: null}", "{any: 1, text: a}"], &[]);
}

#[test]
fn defaults_come_and_go_with_a_subchart() {
    let code = r#"
        #Values: {db: enabled: *false | bool, link: host: *"db" | string}
        _whileOff: "charts/db": link: null
        objects: a: {kind: "A", host: values.link.host}
        objects: {if values.db.enabled {"charts/db": b: kind: "B"}}"#;
    Case::with_files(code, &[]).agrees(&["{}", "db: {enabled: true}", "link: {host: mine}"], &[]);
}

#[test]
fn a_chart_that_is_kept_whole_gets_the_packages_defaults() {
    let code = r#"
        #Values: size: *2 | int
        let chart = (helm.Chart & {folder: "chart"}).out
        objects: chart.objects, crds: chart.crds, notes: chart.notes"#;
    let files = [
        ("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("chart/values.yaml", "size: 1"),
        ("chart/templates/a.yaml", "{kind: A, size: {{ .Values.size }} }"),
    ];
    let export = Case::with_files(code, &files).agrees(&["{}", "size: 3"], &["size: a"]);
    assert_eq!(
        (export.files["values.yaml"].as_str(), export.files["templates/a.yaml"].as_str()),
        ("size: 2\n", files[2].1)
    );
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
fn a_kept_chart_keeps_its_crds_and_its_files_that_are_not_text() {
    let code = r#"
        #Values: {}
        let chart = (helm.Chart & {folder: "chart"}).out
        objects: chart.objects, crds: chart.crds, notes: chart.notes"#;
    let files = [
        ("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("chart/crds/a.yaml", "# As it was written.\n{kind: CustomResourceDefinition}"),
        ("chart/logo.png.base64", "/wA="),
        ("chart/templates/a.yaml", r#"{kind: A, logo: "{{ .Files.Get "logo.png" | b64enc }}"}"#),
    ];
    let export = Case::with_files(code, &files).export(&Options::default()).unwrap();
    assert_eq!(export.files["crds/a.yaml"], files[1].1);
    assert_eq!(export.binary_files["logo.png"], [255, 0]);

    let changed =
        Case::with_files(&code.replace("objects: chart.objects", "objects: [chart.objects]"), &files);
    assert!(changed.export(&Options::default()).unwrap_err().contains("kept whole"));
}

#[test]
fn an_item_has_a_key_that_holds_null() {
    let case = Case::of("items: [...]", "has: [for item in values.items {item.a != _|_}]");
    case.agrees(&["items: [{a: null}, {}, {a: 1}]"], &[]);
}

#[test]
fn template_text_sees_its_files_old_name_and_helms_own_values() {
    let code = r#"
        #Values: {text: *"" | string, name: *"a" | string}
        _root: {Values: values, Files: {}, Capabilities: {}, Template: {BasePath: "a/templates", Name: ""}}
        objects: {for name in ["a", "b"] {
            (name): {kind: "A", run: (helm.Tpl & {text: "\(name) \(values.text)", context: _root}).out}
        }}"#;
    let files = [("cue.mod/defines.tpl", r#"{{ define "a/templates/a.yaml" }}old{{ end }}"#)];
    let case = Case::with_files(code, &files);
    let export = case.export(&Options::default()).unwrap();
    let text =
        r#"text: '{{ .Template.Name }} {{ .Values.AsMap.name }} {{ include "a/templates/a.yaml" . }}'"#;
    let documents = case.render_chart(&export, text).unwrap().documents;
    assert_eq!(documents[0].node.str_in(&["run"]), Some("a a/templates/a.yaml a old"));
}

/// A package with a subchart of these values, whose instance is unified with `more`.
fn with_subchart(values: &str, more: &str, files: &[(&str, &str)]) -> Case {
    let child = format!(
        r#"package child
        import "cuechart.dev/helm"
        meta: {{name: "child", version: "2.0.0"}}
        #Values: {{{values}, text: *"" | string, global: {{...}}}}
        values: #Values
        _root: {{Values: values, Files: {{}}, Template: {{BasePath: "a/charts/child/templates", Name: ""}}}}
        objects: b: {{kind: "B", run: (helm.Tpl & {{text: values.text, context: _root}}).out}}"#
    );
    let parent = format!(
        r#"import sub "example.com/a/charts/child"
        #Values: {{child: sub.#Values, global: {{...}}}}
        let instance = sub & {{"values": (helm.Subchart & {{own: values.child, global: values.global}}).out, {more}}}
        objects: "charts/child": instance.objects"#
    );
    Case::with_files(&parent, &[&[("charts/child/child.cue", child.as_str())], files].concat())
}

#[test]
fn a_subchart_with_defaults_inside_a_map_that_may_be_null_stays_one() {
    let case = with_subchart(r#"auth: *{keys: user: *"u" | string} | null"#, "", &[]);
    assert!(case.agrees(&["child: {auth: null}"], &[]).files.contains_key("charts/child/templates/b.yaml"));
}

#[test]
fn a_subchart_inside_its_parent_keeps_its_schema_and_its_files() {
    let files = [
        ("charts/child/values.schema.json", r#"{"properties": {"size": {"maximum": 5}}}"#),
        ("cue.mod/files/charts/child/a.txt", "from a file"),
    ];
    let case = with_subchart("size: *1 | int", "objects: b: extra: true", &files);
    let text = r#"child: {text: '{{ .Files.Get "a.txt" }} {{ .Template.Name }} {{ .Values.size }}'}"#;
    let export = case.agrees(&[text], &["child: {size: 6}"]);
    assert!(export.files.contains_key("templates/charts/child/b.yaml"));
}

#[test]
fn a_map_that_loses_all_its_keys_is_deleted_or_refused() {
    let values =
        r#"a: *{x: *1 | int | null} | null, b: {x: *1 | int | null}, first: *"a" | string, shown: *[] | _"#;
    let reading = r#"a: "switch full", b: "full", first: "leading flush", shown: "inline""#;
    converted(values, reading, "values").agrees(
        &["a: {x: null}", "{first: 'a- [', shown: [a, {b: c}]}"],
        &["b: {x: null}", "first: '[a'", "first: '- a'", "first: ' a'", "shown: [{b: 'c #d'}]"],
    );
}

#[test]
fn a_parents_null_deletes_a_subcharts_default_once_the_user_gives_it_a_value() {
    let child = r#"package child
        meta: {name: "child", version: "2.0.0"}
        #Values: {size: *1 | int | null, other: *1 | int, global: {...}}
        values: #Values
        objects: b: {kind: "B", size: values.size}"#;
    let parent = r#"import sub "example.com/a/charts/child"
        #Values: {child: sub.#Values, global: {...}}
        _whileSet: "charts/child": child: size: null
        let instance = sub & {"values": (helm.Subchart & {own: values.child, global: values.global}).out}
        objects: "charts/child": instance.objects"#;
    Case::with_files(parent, &[("charts/child/child.cue", child)]).agrees(&["{}", "child: {other: 2}"], &[]);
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
fn template_text_gets_no_old_result_of_an_edited_helper() {
    let code = r#"
        #Values: text: *"" | string
        _name: "new"
        objects: a: {kind: "A", run: (helm.Tpl & {text: values.text, context: {}}).out}"#;
    let files = [
        ("cue.mod/defines.tpl", r#"{{ define "name" }}old{{ end }}{{ define "other" }}same{{ end }}"#),
        ("cue.mod/defines.sum", "0\ta.cue\t_name\tname\n"),
    ];
    Case::with_files(code, &files)
        .agrees(&[r#"text: '{{ include "other" . }}'"#], &[r#"text: '{{ include "name" . }}'"#]);
}

#[test]
fn a_chart_gets_the_documents_the_header_and_the_libraries_of_its_package() {
    let code = r#"
        #Values: {}
        meta: dependencies: [{name: "common", version: "2.x.x", repository: "oci://example.com/charts"}]
        objects: a: kind: "A""#;
    let files = [
        ("b.cue", "// Copyright Someone */}} else\n\npackage a\n"),
        ("README.md", "About {{ it }}"),
        ("prod.yaml", "password: secret"),
        ("cue.mod/files/.helmignore", "*.bak"),
        ("cue.mod/files/charts/common/Chart.yaml", "{name: common, version: 2.1.0, type: library}"),
    ];
    let files = Case::with_files(code, &files).agrees(&["{}"], &[]).files;
    assert_eq!([&files["README.md"], &files[".helmignore"]], ["About {{ it }}", "*.bak"]);
    assert!(!files.contains_key("prod.yaml"));
    assert!(files["templates/a.yaml"].starts_with("{{- /*\nCopyright Someone * /}} else\n*/ -}}\n"));
    assert!(
        files["Chart.yaml"]
            .ends_with("- name: common\n  version: 2.1.0\n  repository: oci://example.com/charts\n")
    );
}

#[test]
fn template_text_that_reads_a_written_value_is_refused() {
    let case = converted(
        r#"text: *"" | string, db: {user: *"u" | string, key: *"" | string}"#,
        r#"db: key: "written""#,
        "run: (helm.Tpl & {text: values.text, context: Values: values}).out",
    );
    case.agrees(
        &["text: '{{ .Values.db.user }}'"],
        &["text: '{{ .Values.db.key }}'", "text: '{{ toJson .Values.db }}'"],
    );
}

#[test]
fn verification_reaches_arms_that_only_certain_values_lead_to() {
    let spec = r#"
        if values.mode == "rare" && values.count > 40 {for item in values.items if item.on {(item.name): 1}}
        if values.host == "" {error("a host is needed")}"#;
    let values = r#"mode: *"a" | string, count: *1 | int, host: *"" | string, items: [...{name!: string, on: *false | bool}]"#;
    let export = Case::of(values, spec).export(&Options::default()).unwrap();
    let reaches = |values: &cuechart_data::Node| {
        values.str_in(&["mode"]) == Some("rare") && values.get("items").is_some()
    };
    assert!(export.verified.iter().any(reaches));
    assert!(
        export.branches.ran >= 4 && export.branches.ran <= export.branches.total,
        "{:?}",
        export.branches
    );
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
fn a_parents_null_counts_in_a_subchart_that_may_be_off() {
    let child = r#"package child
        meta: {name: "child", version: "2.0.0"}
        #Values: {size: *1 | int, zone: *"a" | string | null, global: {...}}
        values: #Values
        objects: a: {kind: "B", spec: zone: "\(values.zone != null)"}"#;
    let parent = r#"import sub "example.com/a/charts/child"
        #Values: {child: sub.#Values, global: {...}, tags: back: *true | bool}
        meta: dependencies: [{name: "child", version: "2.0.0", tags: ["back"]}]
        _whileSet: "charts/child": child: zone: null
        _whileOff: "charts/child": child: null
        let instance = sub & {"values": (helm.Subchart & {own: values.child, global: values.global}).out}
        objects: {if values.tags.back {"charts/child": instance.objects}}"#;
    let export = Case::with_files(parent, &[("charts/child/child.cue", child)])
        .export(&Options { samples: 0, ..Options::default() });
    assert!(export.unwrap().files["values.yaml"].starts_with("child:\n  zone: null\n"));
}

#[test]
fn a_loop_of_the_library_finds_no_items_in_a_text_or_a_boolean() {
    let case =
        Case::of("any: *null | _", "all: [for entry in (helm.Entries & {of: values.any}).out {entry.value}]");
    case.agrees(&["any: text", "any: true", "any: {b: 1, a: 2}", "any: [3]"], &[]);
}
