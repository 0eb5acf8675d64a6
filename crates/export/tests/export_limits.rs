//! An export that runs out of work. A limit holds for the whole process, so this has a file of its own.

use std::sync::Mutex;

use cuechart_data::limits::Setting;
use cuechart_data::{Code, Diagnostics, SourceMap};
use cuechart_export::{Export, Options, export};
use cuechart_package::Package;

const CODE: &str = r#"package a
import ("encoding/json", "encoding/yaml", "list", "strings")
meta: {name: "a", version: "1.0.0"}
values: #Values
#Values: {big: *false | bool, s: *"a" | string, m: [string]: string, l: [...{port: *1 | int}]}
objects: a: {
    kind: "A"
    if values.big {
        data: {values.m, own: values.s, ports: [for one in values.l if one.port > 1 {"\(one.port)"}]}
        texts: [json.Marshal(data), yaml.Marshal(data), strings.Join(list.Concat([data.ports, ["a"]]), ",")]
        if values.s == "" {error("s is empty")}
    }
}"#;

fn attempt(code: &str, work: usize) -> Result<Export, Diagnostics> {
    static LIMIT: Mutex<()> = Mutex::new(());
    let _alone = LIMIT.lock();
    format!("work={work}").parse::<Setting>().unwrap().apply();
    let files = [("a.cue", code), ("cue.mod/module.cue", "module: \"example.com/a\"")];
    let files = files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect();
    let sources = SourceMap::new();
    export(&Package::from_files(files, &sources)?, &Options { samples: 0, ..Options::default() }, &sources)
}

#[test]
fn wherever_the_work_runs_out_the_export_is_refused_or_whole() {
    let whole = attempt(CODE, 1_000_000).unwrap().files;
    let mut work = 1;
    while let Err(errors) = attempt(CODE, work) {
        assert!(errors.iter().any(|error| error.code == Code::Limit), "{work}: {errors}");
        work += 7;
    }
    assert!(work > 1000);
    assert_eq!(attempt(CODE, work).unwrap().files, whole);
}

#[test]
fn a_constant_that_doubles_in_an_unused_branch_passes_the_limit() {
    let steps: String = (0..40).map(|old| format!("_s{}: _s{old} + _s{old}\n", old + 1)).collect();
    let code = format!("{CODE}\nobjects: a: {{if values.big {{\n_s0: \"a\"\n{steps}long: _s40\n}}}}");
    assert_eq!(attempt(&code, 100_000).unwrap_err()[0].code, Code::Limit);
}
