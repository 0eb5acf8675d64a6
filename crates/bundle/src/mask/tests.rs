use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::Code;
use cuechart_data::json;

use super::*;

fn parsed(text: &str) -> Node {
    yaml::parse_text(text).unwrap()
}

fn of_values(text: &str) -> Mask {
    let mut mask = Mask::new();
    mask.add_values(&parsed(text));
    mask
}

#[test]
fn hides_every_spelling_and_spares_longer_words() {
    let secret = parsed("{kind: Secret, data: {user: YWRtaW4=}, stringData: {pin: '1'}}");
    let mut mask = Mask::of(["hun\"ter2", "7"]);
    mask.add_object(&secret);
    assert_eq!(
        mask.text(r#"xhun"ter2 "hun\"ter2" aHVuInRlcjI= hun%22ter2 admin@administrator 7 77 1"#),
        r#"x(hidden) "(hidden)" (hidden) (hidden) (hidden)@administrator (hidden) 77 1"#
    );
    assert_eq!(mask.text(&format!("Basic {}", BASE64_STANDARD.encode("u:hun\"ter2"))), "Basic (hidden)");
    assert_eq!(mask.object(&secret).str_in(&["stringData", "pin"]), Some(HIDDEN));
    assert_eq!(mask.prose("log in as admin"), "log in as admin");
}

#[test]
fn secrets_that_overlap_leave_nothing_of_each_other() {
    assert_eq!(Mask::of(["abcdef", "defghi", "hidden"]).text("<abcdefghi> (hidden)"), "<(hidden)> (hidden)");
}

#[test]
fn learns_values_by_their_names() {
    let mask = of_values(
        "{auth: {pasword: one, pin: shown, existingSecret: name}, credentials: {user: second, timeout: 3000},
          env: [{name: API_TOKEN, value: three}, {name: MODE, value: fast}], args: [--password, four, --token=five5],
          url: 'postgres://me:s%69x@db/x', dbPassword: 918273645, createSecret: 'true'}",
    );
    assert_eq!(
        mask.text("one second three four five5 six 918273645 9.18273645e+08").replace(HIDDEN, "").trim(),
        ""
    );
    let others = "shown name 3000 fast me db true";
    assert_eq!(mask.text(others), others);
    assert_eq!(json::to_string(&mask.node(&parsed("[918273645, 3000]"))), r#"["(hidden)",3000]"#);
}

#[test]
fn learns_from_objects_and_spares_their_references() {
    let mut mask = Mask::new();
    mask.add_object(&parsed(
        "{kind: Pod, spec: {env: [{name: DB_PASS, value: first}], volumes: [{secret: {secretName: tls}}],
          auth: {secret: basic-auth}, config: \"user = me\\npassword = second\\n\"}}",
    ));
    assert_eq!(mask.text("first second tls basic-auth me"), "(hidden) (hidden) tls basic-auth me");
}

#[test]
fn a_key_stays_hidden_when_it_is_indented() {
    let mask = of_values(
        "key: \"-----BEGIN PRIVATE KEY-----\\nMIIEvQIBADANBgkqhkiG9w0B\\n-----END PRIVATE KEY-----\"",
    );
    assert_eq!(mask.text("  MIIEvQIBADANBgkqhkiG9w0B\n"), "  (hidden)\n");
}

#[test]
fn a_value_in_a_secret_is_hidden_elsewhere_too() {
    let mut mask = Mask::new();
    mask.add_object(&parsed("{kind: Secret, stringData: {config: 'route to pager42 now'}}"));
    mask.add_what_feeds_secrets(&parsed("{receiver: pager42, other: plain}"));
    assert_eq!(mask.text("--to=pager42 plain"), "--to=(hidden) plain");
}

#[test]
fn an_error_about_a_password_shows_no_value_of_it() {
    let message = r#"invalid value "a\"b" or 12345 (out of bound =~"^[a-z]+$" and MinRunes(16))"#;
    let about =
        |path: &str| Mask::new().diagnostic(Diagnostic::error(Code::WrongType, message).with_path(path));
    assert_eq!(
        about("values.password").message,
        r#"invalid value (hidden) or (hidden) (out of bound =~"^[a-z]+$" and MinRunes(16))"#
    );
    assert_eq!(about("values.name").message, message);
}

#[test]
fn a_password_in_an_address_needs_no_learning() {
    assert_eq!(Mask::new().sensitive_text("get https://me:pw@host/a"), "get https://me:(hidden)@host/a");
}
