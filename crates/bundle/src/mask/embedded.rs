//! Finding the secrets inside a longer text: an address, a command line, a file of settings.

use std::ops::Range;

use super::names::names_a_secret;

/// Where the password of each address such as `postgres://user:password@host` is.
pub fn passwords_in_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, mark)| {
        let start = at + mark.len();
        let address = text[start..].split(|c: char| c.is_whitespace() || "\"`<>".contains(c)).next()?;
        let colon = address.find([':', '/']).filter(|&at| address[at..].starts_with(':'))?;
        // People forget to escape a `/` or an `@` in a password. Only digits before a `/` are a port.
        let (first, _) = address[colon + 1..].split_once('/').unwrap_or((&address[colon + 1..], ""));
        let end = match first.rfind('@') {
            Some(end) => colon + 1 + end,
            None if first.bytes().all(|byte| byte.is_ascii_digit()) || address.starts_with('[') => {
                return None;
            }
            None => address.find('@').filter(|&end| end > colon)?,
        };
        Some(start + colon + 1..start + end).filter(|range| is_literal(&text[range.clone()]))
    })
}

/// The value of each setting such as `--password=x`, `token: "x"` or `Pwd=x;`.
pub fn named_settings(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['=', ':']).filter_map(|(at, mark)| {
        let before = text[..at].trim_end_matches([' ', '"', '\'']);
        let key = before.rsplit(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).next()?;
        let after = &text[at + 1..];
        if (mark == ":" && !after.starts_with([' ', '"'])) || key.len() > 100 || !names_a_secret(key) {
            return None;
        }
        let after = after.trim_start_matches(' ');
        let value = match after.strip_prefix(['"', '\'']) {
            Some(quoted) => quoted.split([char::from(after.as_bytes()[0]), '\n']).next(),
            None => after.split(|c: char| c.is_whitespace() || "&;,\"'".contains(c)).next(),
        };
        value.filter(|value| is_literal(value) && !value.starts_with(['/', '[', '|', '>']))
    })
}

/// Whether the text is a value, and not a switch or a reference that something else fills in.
pub fn is_literal(text: &str) -> bool {
    let is_reference = ["$(", "${", "{{", "<%", "%("].iter().any(|mark| text.starts_with(mark))
        || text
            .strip_prefix('$')
            .is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
    !is_reference && !matches!(text.trim(), "" | "true" | "false" | "null" | "{" | "{}" | super::HIDDEN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_passwords_in_addresses() {
        let text = "a://u:one@h/x b://:t@o@h:1/ c://u:th/ree@h oci://h:5000/a@sha256:1 d://u:$(PW)@h e://u@h:1 \
                    f://[::1]:1/a@b";
        let found: Vec<&str> = passwords_in_addresses(text).map(|range| &text[range]).collect();
        assert_eq!(found, ["one", "t@o", "th/ree"]);
    }

    #[test]
    fn finds_settings_by_their_names() {
        let text = "--db-password=one x?a=b&token=two&c=d\nsecret: 'th ree'\n{\"apiKey\":\"four\"} Pwd=five;\n\
                    password: $PASSWORD\npassword_file: x\ntoken: /run/token\nuser: me";
        assert_eq!(Vec::from_iter(named_settings(text)), ["one", "two", "th ree", "four", "five"]);
    }
}
