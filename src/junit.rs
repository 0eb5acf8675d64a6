//! The results of tests in JUnit's XML, which most CI systems show.

use cuechart::unittest::{Report, TestResult, Verdict};
use cuechart_data::SourceMap;

use crate::redact;

/// One `testsuite` for each suite of each file.
pub fn text(report: &Report, sources: &SourceMap) -> String {
    let suite = |tests: &[TestResult]| {
        let name = if tests[0].suite.is_empty() { &tests[0].file } else { &tests[0].suite };
        let cases: String = tests.iter().map(|test| case(test, name, sources)).collect();
        format!("  <testsuite name=\"{}\" {}>\n{cases}  </testsuite>\n", escaped(name), counts(tests))
    };
    let suites: String =
        report.tests.chunk_by(|a, b| (&a.file, &a.suite) == (&b.file, &b.suite)).map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{suites}</testsuites>\n",
        counts(&report.tests)
    )
}

fn counts(tests: &[TestResult]) -> String {
    let failures = tests.iter().filter(|test| matches!(test.verdict, Verdict::Failed(_))).count();
    let skipped = tests.iter().filter(|test| matches!(test.verdict, Verdict::Skipped(_))).count();
    format!(r#"tests="{}" failures="{failures}" skipped="{skipped}""#, tests.len())
}

fn case(test: &TestResult, suite: &str, sources: &SourceMap) -> String {
    let inner = match &test.verdict {
        Verdict::Passed => String::new(),
        Verdict::Skipped(reason) => format!(r#"<skipped message="{}"/>"#, escaped(reason)),
        Verdict::Failed(errors) => {
            let lines: Vec<String> =
                errors.iter().map(|error| escaped(&redact::diagnostic(error).summary(sources))).collect();
            format!(
                r#"<failure message="{}">{}</failure>"#,
                lines.first().map_or("", String::as_str),
                lines.join("\n")
            )
        }
    };
    let name = if test.name.is_empty() { &test.file } else { &test.name };
    let ([name, suite, file], time) = ([name, suite, &test.file].map(escaped), test.time.as_secs_f64());
    format!(
        "    <testcase name=\"{name}\" classname=\"{suite}\" file=\"{file}\" time=\"{time:.3}\">{inner}</testcase>\n"
    )
}

/// The text without secrets, and without what XML would read as its own or refuse.
fn escaped(text: &str) -> String {
    let text = redact::text(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\n', "&#10;")
}

#[test]
fn names_stay_text() {
    let test = |name: &str, verdict| {
        let (file, suite) = ("tests/a_test.yaml".into(), "<a>".into());
        TestResult { file, suite, name: name.into(), verdict, time: Default::default() }
    };
    let error = cuechart_data::Diagnostic::error(cuechart_data::Code::TestFailed, "a\n\"b\" & \x1b");
    let tests =
        vec![test("one", Verdict::Failed(error.into())), test("two", Verdict::Skipped("later".into()))];
    let text = text(&Report { tests, ..Report::default() }, &SourceMap::new());
    assert!(text.contains(r#"<testsuite name="&lt;a&gt;" tests="2" failures="1" skipped="1">"#), "{text}");
    assert!(text.contains(r#"<failure message="a&#10;&quot;b&quot; &amp; \u001b">"#), "{text}");
}
