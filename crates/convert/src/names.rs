//! CUE names for things that had names in the chart.

pub use cuechart_analyze::{capitalise, unique};

/// Names that generated code refers to, or that CUE does not let it bind.
const RESERVED: &[&str] = &[
    "values", "release", "cluster", "meta", "objects", "crds", "notes", "out", "x", "root", "steps",
    "defaults", "round", "rounds", "helm", "strings", "strconv", "list", "math", "regexp", "len", "error",
    "quo", "rem", "div", "mod", "and", "or", "close", "string", "int", "float", "number", "bool", "bytes",
    "null", "true", "false", "if", "for", "in", "let", "import", "package", "func", "self", "try", "else",
];

pub fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name)
}

/// `my-app.service_name` becomes `myAppServiceName`.
pub fn camel_case(text: &str) -> String {
    let text = if text.contains(char::is_lowercase) { text } else { &text.to_lowercase() };
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let first = words.next().unwrap_or("value");
    let start = if first.starts_with(|c: char| c.is_ascii_digit()) { "v" } else { "" };
    let lowered = if first.chars().all(|c| !c.is_ascii_lowercase()) { first.len() } else { 1 };
    format!("{start}{}{}", first[..lowered].to_lowercase(), &first[lowered..])
        + &words.map(capitalise).collect::<String>()
}

/// The name of the package for the chart at a path such as `shop/charts/cache`. It differs from the
/// names of the charts above, since CUE would add their files to it.
pub fn package_name(path: &str) -> String {
    let (parents, own) = path.rsplit_once("/charts/").unwrap_or(("", path));
    let own = camel_case(own).to_lowercase();
    let is_taken = is_reserved(&own)
        || parents
            .split("/charts/")
            .any(|parent| !parent.is_empty() && camel_case(parent).to_lowercase() == own);
    if is_taken { format!("{own}chart{}", path.matches("/charts/").count()) } else { own }
}

/// The first of `names` that is free, or else the first with a number.
pub fn first_free(names: &[String], is_taken: impl Fn(&str) -> bool) -> String {
    let is_taken = |name: &str| is_reserved(name) || is_taken(name);
    names
        .iter()
        .find(|name| !is_taken(name))
        .cloned()
        .unwrap_or_else(|| unique(names.first().map_or("value", |name| name), is_taken))
}

/// The path of the module for a chart of this name.
pub fn module_path(chart: &str) -> String {
    let name = chart.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!("cuechart.local/{}", name.trim_matches('-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_identifiers() {
        let names = ["my-app.service_name", "TLS.secret", "2fa", "", "Name"].map(camel_case);
        assert_eq!(names, ["myAppServiceName", "tlsSecret", "v2fa", "value", "name"]);
    }

    #[test]
    fn taken_and_reserved_names_are_passed_over() {
        let names = ["list".to_owned(), "port".to_owned(), "httpPort".to_owned()];
        assert_eq!(first_free(&names, |name| name == "port"), "httpPort");
        assert_eq!(first_free(&names[..2], |name| name == "port"), "list2");
    }
}
