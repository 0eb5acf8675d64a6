//! Helm's YAML dialect. The expected values are what Helm 4.2 gives.

use cuechart_data::yaml::{self, Comments, Reader, Remark};
use cuechart_data::{Map, Node, SourceMap, Value, json};

fn as_json(text: &str) -> String {
    json::to_string(&yaml::parse_text(text).unwrap())
}

#[test]
fn scalars_are_those_of_yaml_1_1() {
    assert_eq!(
        as_json(
            "[yes, Off, 0755, 089, 0x_1F, 1_000, 1e3, +5, .5, 1:30, 2001-01-01, 1e999, ~, 'no', !!str 1]"
        ),
        r#"[true,false,493,89,31,1000,1000,5,0.5,"1:30","2001-01-01","1e999",null,"no","1"]"#
    );
    assert_eq!(as_json("on: 1\n1e3: 2\nempty:"), r#"{"true":1,"1000":2,"empty":null}"#);
}

#[test]
fn later_keys_and_merges_win() {
    let text = "a: &a {x: 1, z: 1}\nb: {x: 0, <<: *a, z: 2}\nc: 1\nc: 2\n";
    assert_eq!(as_json(text), r#"{"a":{"x":1,"z":1},"b":{"x":1,"z":2},"c":2}"#);
    let sources = SourceMap::new();
    let file = sources.add("v.yaml", text);
    let mut reader = Reader::new(&file);
    reader.next_document().unwrap();
    let [Remark::Aliased(_), Remark::RepeatedKey { key, second, .. }] = &reader.remarks[..] else {
        panic!("{:?}", reader.remarks)
    };
    assert_eq!((key.as_str(), sources.locate(*second).unwrap().line), ("c", 4));
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let sources = SourceMap::new();
    let clean = yaml::parse(&sources.add("a", "a: |\n  x\n  y\n")).unwrap();
    assert_eq!(yaml::parse(&sources.add("b", "\u{feff}a: |\r\n  x\r\n  y\r\n")).unwrap(), clean);
    assert!(yaml::parse(&sources.add("c", "# only this\n")).unwrap().is_null());
}

#[test]
fn errors_and_values_know_their_line() {
    let sources = SourceMap::new();
    let node = yaml::parse(&sources.add("v.yaml", "é: 1\nb:\n  c: two\n")).unwrap();
    assert_eq!(sources.locate(node.get_in(&["b", "c"]).unwrap().span).unwrap().to_string(), "v.yaml:3:6");
    let error = yaml::parse(&sources.add("bad.yaml", "a: 1\nb: c: d\n")).unwrap_err();
    assert!(error.summary(&sources).starts_with("bad.yaml:2:"), "{}", error.summary(&sources));
}

#[test]
fn refuses_runaway_input() {
    let mut bomb = "a0: &a0 [x, x]\n".to_owned();
    for n in 1..40 {
        bomb += &format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1);
    }
    assert!(yaml::parse_text(&bomb).unwrap_err().message.contains("the limit yaml-aliases"));
    assert!(yaml::parse_text(&format!("{}{}", "[".repeat(9999), "]".repeat(9999))).is_err());
}

#[test]
fn strings_are_quoted_as_helm_quotes_them() {
    let cases = [
        ("1:30", "\"1:30\""),
        ("2001-1-1 1:2:3", "\"2001-1-1 1:2:3\""),
        ("", "\"\""),
        ("a: b", "'a: b'"),
        ("-a", "-a"),
        ("a#b", "a#b"),
        ("'a", "'''a'"),
        ("é😀", "\"é\\U0001F600\""),
        ("a\tb", "\"a\\tb\""),
        ("a\n", "|\n  a"),
        ("a\n\n", "|+\n  a\n"),
        (" a\nb", "|2-\n   a\n  b"),
        ("a \nb", "\"a \\nb\""),
    ];
    for (text, expected) in cases {
        assert_eq!(yaml::to_helm_string(&text.into()), format!("{expected}\n"));
        let map = Value::from(Map::from_iter([(text, text)]));
        assert_eq!(yaml::parse_text(&yaml::to_string(&map)).unwrap().value, map);
    }
}

#[test]
fn helm_sorts_keys_naturally_and_folds_long_lines() {
    let long = "word ".repeat(20) + "end";
    let node: Node =
        yaml::parse_text(&format!("{{a10: [[1, 1e6], {{}}], a2: {long}, B: {{x: 1.5}}, _: }}")).unwrap();
    let folded = format!("{}word\n  word word word word end", "word ".repeat(15));
    assert_eq!(
        yaml::to_helm_string(&node),
        format!("_: null\nB:\n  x: 1.5\na2: {folded}\na10:\n- - 1\n  - 1000000\n- {{}}\n")
    );
}

#[test]
fn comments_belong_to_the_key_below_or_beside() {
    let file = SourceMap::new().add("v", "a: |\n  # text\n# Far.\n\n# Near.\nb: 1 # Beside.\n");
    let key = yaml::parse(&file).unwrap().as_map().unwrap().entry("b").unwrap().key_span;
    let comments = Comments::of(&file);
    assert_eq!(comments.above(key), [Some(" Far."), None, Some(" Near.")]);
    assert_eq!(comments.beside(key), Some(" Beside."));
}

#[test]
fn harmless_forms_that_helm_refuses_are_taken() {
    assert_eq!(as_json("a: 1\n\t\n\t# note\nb:\n-\tc\n"), r#"{"a":1,"b":["c"]}"#);
    assert_eq!(as_json("\t{\"a\": \"\\/\\ud83d\\ude00\"}"), r#"{"a":"/😀"}"#);
    assert_eq!(as_json("a: &x.y [http://b?c]\nd: *x.y"), r#"{"a":["http://b?c"],"d":["http://b?c"]}"#);
}

#[test]
fn utf_16_is_read_after_its_mark() {
    let units = || "\u{feff}a: é\r\n".encode_utf16();
    for bytes in [units().flat_map(u16::to_le_bytes).collect(), units().flat_map(u16::to_be_bytes).collect()]
    {
        let file = SourceMap::new().add_bytes("v.yaml", bytes).unwrap();
        assert_eq!(yaml::parse(&file).unwrap().str_in(&["a"]), Some("é"));
    }
}

#[test]
fn text_after_a_document_is_refused_or_remarked() {
    let sources = SourceMap::new();
    let file = sources.add("v.yaml", "  a: 1\nb: 2\n--- {c: 3}\n...\n");
    assert!(yaml::parse_all(&file).unwrap_err().summary(&sources).starts_with("v.yaml:2:1"));
    let mut remarks = Vec::new();
    let documents = yaml::parse_values(&file, &mut remarks).unwrap();
    assert_eq!(json::to_string(&Value::from(documents)), r#"[{"a":1},{"c":3}]"#);
    let [Remark::Unread(span)] = remarks[..] else { panic!("{remarks:?}") };
    assert_eq!(&file.text[span.range()], "b: 2");
    assert!(yaml::parse_text(r#""a" b""#).is_err());
}

/// Whatever the damage, reading ends, every position is in the text, and what was read can be written.
#[test]
fn damaged_text_is_read_or_refused_at_a_place() {
    let sound = [
        "---\n# top\na: 1 # one\nb: &b\n  c: two\n    words\n\n  d:\n<<: *b\n? é\n: !!str 1\n",
        "list:\n- x\n- k: v\n  l: [1, \"2\\u00e9\\\n z\", {m: n}, o: 'p''q']\n- - y\n-\n  p: q\n",
        "%TAG !e! x\n--- !e!f\ntext: |2+\n   one\n\nfolded: >-\n  a\n  b\n...\n",
    ];
    let pieces: Vec<&str> =
        "\n~\n ~ ~\t~\r~:~: ~- ~#~,~[~]~{~}~\"~'~\\~|~>~? ~&b ~*b~!~%~---~é~\u{85}~\u{2028}~\u{feff}~"
            .split('~')
            .collect();
    let mut state: u64 = 1;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let (rounds, mut read) = (20_000, 0);
    for _ in 0..rounds {
        let mut text = sound[below(sound.len())].to_owned();
        for _ in 0..=below(4) {
            let start = text.floor_char_boundary(below(text.len() + 1));
            let end = text.ceil_char_boundary(start + [0, 0, 1, 3, 12, 99][below(6)]);
            text.replace_range(start..end, pieces[below(pieces.len())]);
        }
        let file = SourceMap::new().add("v.yaml", text.as_str());
        match yaml::parse_values(&file, &mut Vec::new()) {
            Ok(documents) => {
                let all = Value::from(documents);
                assert_eq!(yaml::parse_text(&yaml::to_string(&all)).unwrap().value, all, "{text:?}");
                read += 1;
            }
            Err(error) => assert!(file.text.get(error.labels[0].span.range()).is_some(), "{text:?}"),
        }
    }
    assert!(read > rounds / 10, "only {read} were read");
}
