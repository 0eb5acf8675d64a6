//! YAML that parses, and any text as a string, is the same after it is written and read again.

#![no_main]

use cuechart_data::{Map, Node, json, yaml};

libfuzzer_sys::fuzz_target!(init: cuechart_fuzz::lower_limits(), |text: &str| {
    let as_string = Node::from(Map::from_iter([(text, text)]));
    for node in yaml::parse_text(text).into_iter().chain([as_string]) {
        let written = yaml::to_string(&node);
        let read = yaml::parse_text(&written).unwrap_or_else(|error| panic!("{error} in:\n{written}"));
        // NaN is not equal to itself, but prints alike.
        assert!(read == node || json::to_string(&read) == json::to_string(&node), "{written}");
    }
});
