//! Each function that becomes CUE gives what the template engine gives, on odd arguments too.

use crate::support::{Case, assert_refuses};

const TEXTS: &str = r##"["", " ", a, "a-b c_d.e/f", "HTTPServer2go", " lead and trail ", "ÄÖ ß-é 日本", "a,b,,c", "x\ny\n",
  "/a/b/../c.tar.gz", "a/", ".", "1.2.3-rc.1+b", "007", "-12", "1e3", "3.7", "0x1f", "1_000", "true", "it's \"q\" \\ <&>%", "\t\x01\u00a0\u2028",
  "YWJj", "aaa", "--a--"]"##;
const NUMBERS: &str = "[0, 1, -1, 2, 3, -7, 10, 63, 1.5, -2.5, 0.1, 0.0001, 123456]";
const LISTS: &str =
    r#"[[], [a], [b, a, b], [1, "1", 1], ["", null, a, 0, false], [[a], {k: v}, [a]], [10, 9, B, a]]"#;

/// The calls that differ, or that are no CUE, for some item of `arguments`.
fn failures(arguments: &str, calls: &[&str]) -> Vec<String> {
    let fails = |call: &&&str| {
        let data = format!(
            "  {{{{- range $at, $x := .Values.all }}}}\n  k{{{{ $at }}}}: {{{{ {call} | toJson | b64enc }}}}{{{{ end }}}}"
        );
        let report = Case::of(&format!("all: {arguments}"), &data).convert().unwrap().report;
        report.remainders.iter().for_each(|remainder| eprintln!("{call}: {}", remainder.reason));
        !report.remainders.is_empty() || !report.native_functions.is_empty()
    };
    calls.iter().filter(fails).map(|call| call.to_string()).collect()
}

#[test]
fn on_texts() {
    let names = "title untitle upper lower trim nospace snakecase kebabcase camelcase base dir ext clean isAbs b64enc sha1sum \
        sha256sum sha512sum quote squote urlquery regexQuoteMeta len int int64 atoi float64 toString";
    let plain: Vec<String> = names.split_whitespace().map(|name| format!("{name} $x")).collect();
    let others = [
        "trunc 3 $x",
        "trunc -3 $x",
        "trunc 0 $x",
        "substr 0 2 $x",
        "substr 0 -1 $x",
        "abbrev 5 $x",
        "repeat 2 $x",
        r#"trimAll "-a" $x"#,
        r#"trimPrefix "a" $x"#,
        r#"trimSuffix "a" $x"#,
        r#"contains "" $x"#,
        r#"hasPrefix "a" $x"#,
        r#"replace "a" "b" $x"#,
        r#"replace "" "-" $x"#,
        r#"splitList "," $x"#,
        r#"splitList "" $x"#,
        r#"split "," $x"#,
        r#"splitn "," 2 $x"#,
        r#"regexMatch "^\\w+$" $x"#,
        r#"regexFind "[0-9]+" $x"#,
        r#"regexFindAll "a*" $x -1"#,
        r#"regexFindAll "z" $x 2"#,
        r#"regexSplit "[,.]" $x -1"#,
        r#"regexSplit "a*" $x 2"#,
        r#"regexSplit ",?" $x -1"#,
        r#"regexReplaceAll "(a)|b" $x "${1}$$""#,
        r#"regexReplaceAllLiteral "a" $x "$1""#,
        "indent 2 $x",
        "nindent 2 $x",
        r#"printf "%s|%v|%q" $x $x $x"#,
        r#"cat $x 1"#,
        r#"lt $x "b""#,
        "b64enc $x | b64dec",
    ];
    let all: Vec<&str> = plain.iter().map(String::as_str).chain(others).collect();
    assert_eq!(failures(TEXTS, &all), Vec::<String>::new());
}

#[test]
fn on_numbers() {
    let calls = [
        "int $x",
        "float64 $x",
        "toString $x",
        "quote $x",
        "add $x 1",
        "sub 1 $x",
        "mul $x 3",
        "div $x 2",
        "mod $x 4",
        "max $x 2",
        "min $x 2",
        "floor $x",
        "ceil $x",
        "addf $x 0.5",
        "subf $x 0.5",
        "mulf $x 1.1",
        "divf $x 4",
        "gt $x 1.0",
        "until (mod $x 5 | int)",
        "untilStep 1 (mod $x 9 | int) 2",
        r#"printf "%d|%v" (int $x) $x"#,
        r#"trunc (mod $x 9 | int) "abcdef""#,
    ];
    assert_eq!(failures(NUMBERS, &calls), Vec::<String>::new());
}

#[test]
fn on_lists() {
    let calls = [
        "first $x",
        "last $x",
        "rest $x",
        "initial $x",
        "reverse $x",
        "uniq $x",
        "compact $x",
        "sortAlpha $x",
        "toStrings $x",
        "len $x",
        r#"join "," $x"#,
        r#"without $x "a""#,
        r#"has "a" $x"#,
        "append $x 1",
        "prepend $x 1",
        "concat $x (list 1)",
        "toString $x",
    ];
    assert_eq!(failures(LISTS, &calls), Vec::<String>::new());
}

#[test]
fn on_values_of_any_kind() {
    let values = r#"[null, true, false, 0, 7, -1.5, 0.00001, "", "08", "010", " 1", "1.0", word, [], [1, a], {}, {b: 1, a: [null]}]"#;
    let calls = [
        "toString $x",
        "quote $x",
        "squote $x",
        "cat $x $x",
        "print $x $x",
        "println $x",
        "int $x",
        "float64 $x",
        "empty $x",
        "kindOf $x",
        "toJson $x",
        r#"printf "%v" $x"#,
        r#"printf "%q" (toString $x)"#,
        r#"default "d" $x"#,
        r#"join "," $x"#,
        "toStrings $x",
        "add $x 1",
        "max $x 1",
        "addf $x 1",
        "ceil $x",
        "deepEqual $x $x",
        r#"coalesce $x "c""#,
        r#"kindIs "float64" $x"#,
        r#"dict "k" $x | toYaml | fromYaml"#,
    ];
    assert_eq!(failures(values, &calls), Vec::<String>::new());
}

#[test]
fn on_maps() {
    let maps = r#"[{}, {a: 1}, {a: "", b: {c: 0, d: x}}, {a: null, b: null}, {a: [], b: {}}, {B: 1, a: false, b: word}]"#;
    let other = r#"(dict "a" 2 "b" (dict "c" 3) "e" "")"#;
    let merges = ["merge", "mergeOverwrite"]
        .into_iter()
        .flat_map(|name| [format!("{name} (deepCopy $x) {other}"), format!("{name} {other} (deepCopy $x)")]);
    let calls = [
        "keys $x | sortAlpha",
        r#"pick $x "a" "z""#,
        r#"omit $x "a""#,
        r#"hasKey $x "a""#,
        r#"get $x "a""#,
        r#"dig "a" "none" $x"#,
        r#"index $x "b""#,
        "len $x",
        r#"set (deepCopy $x) "a" nil"#,
        r#"unset (deepCopy $x) "a""#,
    ];
    let all: Vec<String> = merges.chain(calls.map(str::to_owned)).collect();
    assert_eq!(failures(maps, &all.iter().map(String::as_str).collect::<Vec<_>>()), Vec::<String>::new());
}

#[test]
fn what_from_json_makes_of_null_prints_as_null() {
    let data = r#"  {{- $read := toJson .Values.a | fromJson }}
  a: {{ list $read (deepCopy $read) (len $read) | toJson | quote }}
  b: {{ fromJsonArray .Values.b | toJson | quote }}"#;
    Case::of("{a: {k: 1}, b: '[1]'}", data).lifts(&["a: null", "b: 'null'", "b: '[]'"]);
}

#[test]
fn what_from_json_makes_of_null_is_refused_in_a_merge_and_in_a_loop() {
    let print = "\n  a: {{ toJson $read | quote }}";
    let merged = r#"  {{- $read := merge (fromJson .Values.a) (dict "k" 1) }}"#;
    let carried = "  {{- $read := dict }}{{ range .Values.items }}{{ $read = fromJson $.Values.a }}{{ end }}";
    for start in [merged, carried] {
        let case = Case::of("{a: '{}', items: [1]}", &format!("{start}{print}"));
        assert_refuses(&case, "a: 'null'", "what fromJson makes of null");
    }
}

#[test]
fn on_widths_and_keys_that_are_not_known() {
    assert_eq!(failures("[0, 1, 3]", &[r#"indent (int $x) "a\nb""#, r#"nindent (int $x) "a""#]), [""; 0]);
    assert_eq!(failures("[a, b, c]", &[r#"pluck $x (dict "a" 1) (dict "a" nil "b" 2)"#]), [""; 0]);
    assert_eq!(failures(TEXTS, &[r#"toRawJson (dict "z" $x "a" 1)"#]), [""; 0]);
}
