//! The forms that text must have: names, labels, addresses and schedules.

use std::net::IpAddr;

use cuechart_data::Code;
use cuechart_data::go::decode_base64;

/// A diagnostic's code and the end of its sentence, if `text` does not have the format.
pub(crate) fn problem(format: &str, text: &str) -> Option<(Code, &'static str)> {
    const LABEL: &str = "must be at most 63 lower-case letters, digits and inner `-`";
    const SUBDOMAIN: &str = "must be at most 253 lower-case letters, digits and inner `-` or `.`";
    const PORT_NAME: &str =
        "must be a port's name: at most 15 lower-case letters, digits and single inner `-`, with a letter";
    let name = |fits: bool, problem| (!fits).then_some((Code::InvalidName, problem));
    let other = |fits: bool, problem| (!fits).then_some((Code::InvalidFormat, problem));
    match format {
        "dns-label" => name(is_dns_label(text), LABEL),
        "dns-1035-label" => name(
            is_dns_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase()),
            "must start with a letter, and be at most 63 lower-case letters, digits and inner `-`",
        ),
        "dns-subdomain" => name(is_subdomain(text), SUBDOMAIN),
        "host" => name(
            is_subdomain(text.strip_prefix("*.").unwrap_or(text)),
            "must be a host name in lower case, without a scheme, a port or a path",
        ),
        "path-segment" => name(
            !matches!(text, "." | "..") && !text.contains(['/', '%']),
            "may not hold `/` or `%`, nor be `.` or `..`",
        ),
        "qualified-name" | "annotation-key" => name(
            is_qualified_name(&if format == "annotation-key" { text.to_lowercase() } else { text.into() }),
            "must be at most 63 letters, digits and inner `-`, `_` or `.`, after an optional prefix such as example.com/",
        ),
        "label-value" => name(
            text.is_empty() || is_label_value(text),
            "must be at most 63 letters, digits and inner `-`, `_` or `.`",
        ),
        "config-key" => name(
            (1..=253).contains(&text.len())
                && text != "."
                && !text.starts_with("..")
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)),
            "must be letters, digits, `-`, `_` or `.`",
        ),
        "env-name" => name(
            text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'='),
            "must be printable ASCII without `=`",
        ),
        "header-name" => name(
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'),
            "must be letters, digits and `-`",
        ),
        "port" | "optional-port" | "port-name"
            if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            name(false, "is a string, so it is taken as a port's name, and a name needs a letter")
        }
        "port" | "optional-port" | "port-name" => name(
            text.len() <= 15
                && is_dns_label(text)
                && !text.contains("--")
                && text.contains(|c: char| c.is_ascii_lowercase()),
            PORT_NAME,
        ),
        "count-or-percent" => {
            other(percent(text).is_some(), "must be an integer without quotes, or a percentage such as 25%")
        }
        "relative-path" => other(
            !text.starts_with('/') && !text.contains('\0') && text.split('/').all(|part| part != ".."),
            "must be a relative path without `..`",
        ),
        "absolute-path" => other(text.starts_with('/'), "must start with `/`"),
        "domain" => name(
            is_subdomain(text) && text.split('.').count() > 2,
            "must be a domain of three parts or more, in lower case",
        ),
        "domain-path" => name(
            text.split_once('/').is_some_and(|(domain, path)| is_subdomain(domain) && !path.is_empty()),
            "must be a path after a domain, such as example.com/name",
        ),
        "container-resource" => other(
            text.strip_prefix("limits.").or(text.strip_prefix("requests.")).is_some_and(|name| {
                matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-")
            }),
            "must be a limit or a request of the container, such as limits.cpu",
        ),
        "sysctl" => name(
            text.split(['.', '/'])
                .all(|part| is_word(part, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-_")),
            "must be the name of a kernel parameter, such as net.core.somaxconn",
        ),
        "ip" => other(ip(text).is_some(), "is not an IP address"),
        "cluster-ip" => other(text == "None" || ip(text).is_some(), "must be None or an IP address"),
        "ipv4" => other(ip(text).is_some_and(|address| address.is_ipv4()), "is not an IPv4 address"),
        "ipv6" => other(ip(text).is_some_and(|address| address.is_ipv6()), "is not an IPv6 address"),
        "cidr" => other(is_cidr(text.trim()), "is not a range of addresses such as 10.0.0.0/8"),
        "byte" => other(decode_base64(text).is_ok(), "is not base64"),
        "date-time" => other(is_date_time(text), "is not a time such as 2026-01-31T12:00:00Z"),
        "cron" => other(
            is_schedule(text),
            "is not a schedule of five fields, such as \"0 3 * * *\", or a name such as @daily",
        ),
        _ => None,
    }
}

fn is_word(text: &str, is_edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_edge)
        && bytes.last().is_some_and(is_edge)
        && bytes.iter().all(|byte| is_edge(byte) || inner.contains(byte))
}

fn is_lower_word(text: &str) -> bool {
    is_word(text, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_lower_word(text)
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_lower_word)
}

fn is_label_value(text: &str) -> bool {
    text.len() <= 63 && is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

fn is_qualified_name(text: &str) -> bool {
    text.split_once('/')
        .map_or_else(|| is_label_value(text), |(prefix, name)| is_subdomain(prefix) && is_label_value(name))
}

fn digits(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

pub(crate) fn percent(text: &str) -> Option<u64> {
    digits(text.strip_suffix('%')?)
}

/// The server still takes leading zeros in the parts of an IPv4 address.
pub(crate) fn ip(text: &str) -> Option<IpAddr> {
    let parts = || text.split('.').map(|part| u8::try_from(digits(part)?).ok()).collect::<Option<Vec<_>>>();
    text.parse().ok().or_else(|| <[u8; 4]>::try_from(parts()?).ok().map(IpAddr::from))
}

fn is_cidr(text: &str) -> bool {
    let parts = text.split_once('/').and_then(|(address, bits)| Some((ip(address)?, digits(bits)?)));
    parts.is_some_and(|(address, bits)| bits <= if address.is_ipv4() { 32 } else { 128 })
}

fn is_date_time(text: &str) -> bool {
    let fits = |(byte, shape): (u8, &u8)| {
        if *shape == b'0' { byte.is_ascii_digit() } else { byte.eq_ignore_ascii_case(shape) }
    };
    text.len() >= 20 && text.bytes().zip(b"0000-00-00T00:00:00").all(fits)
}

fn is_schedule(text: &str) -> bool {
    const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
    const DAYS: &str = "sun mon tue wed thu fri sat";
    if let Some(name) = text.strip_prefix('@') {
        let interval = name.strip_prefix("every ");
        return interval.is_some_and(|interval| {
            interval.starts_with(|c: char| c.is_ascii_digit()) && interval.ends_with(['s', 'm', 'h'])
        }) || ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly"]
            .contains(&name);
    }
    let fields: Vec<&str> = text.split_whitespace().collect();
    let limits = [(0, 59, ""), (0, 23, ""), (1, 31, ""), (1, 12, MONTHS), (0, 6, DAYS)];
    fields.len() == limits.len()
        && fields.iter().zip(limits).all(|(field, (least, most, names))| {
            let value = |text: &str| {
                let named = names.split_whitespace().position(|name| name.eq_ignore_ascii_case(text));
                named
                    .map(|at| at as u64 + least)
                    .or_else(|| digits(text))
                    .filter(|value| (least..=most).contains(value))
            };
            field.split(',').filter(|part| !part.is_empty()).all(|part| {
                let (range, step) = part.split_once('/').unwrap_or((part, "1"));
                let (low, high) = range.split_once('-').unwrap_or((range, range));
                digits(step).is_some_and(|step| step > 0)
                    && (matches!(low, "*" | "?")
                        || value(low).zip(value(high)).is_some_and(|(low, high)| low <= high))
            })
        })
}
