//! Go's layouts for times (`2006-01-02T15:04:05Z07:00`) and its notation for durations (`1h30m`).

use jiff::ZonedDateTime;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;

/// Each element of a layout, longest first, and the `strftime` directive that means the same.
const ELEMENTS: &[(&str, &str)] = &[
    ("January", "%B"),
    ("Monday", "%A"),
    ("Jan", "%b"),
    ("Mon", "%a"),
    ("MST", "%Z"),
    ("2006", "%Y"),
    ("_2006", "_%Y"),
    ("002", "%j"),
    ("__2", "%_j"),
    ("_2", "%e"),
    ("01", "%m"),
    ("02", "%d"),
    ("03", "%I"),
    ("04", "%M"),
    ("05", "%S"),
    ("06", "%y"),
    ("15", "%H"),
    ("1", "%-m"),
    ("2", "%-d"),
    ("3", "%-I"),
    ("4", "%-M"),
    ("5", "%-S"),
    ("PM", "%p"),
    ("pm", "%P"),
    ("-07:00:00", "%::z"),
    ("-07:00", "%:z"),
    ("-0700", "%z"),
    ("-07", "%:::z"),
    ("Z07:00:00", "%::z"),
    ("Z07:00", "%:z"),
    ("Z0700", "%z"),
    ("Z07", "%:::z"),
    ("%", "%%"),
];

/// The layout for `strftime`. With `is_utc`, the elements that start with `Z` stand for that letter.
fn translate(mut layout: &str, is_utc: bool, for_parsing: bool) -> String {
    let mut out = String::new();
    while let Some(c) = layout.chars().next() {
        let after = &layout[c.len_utf8()..];
        let run =
            |digit: char| Some(after.len() - after.trim_start_matches(digit).len()).filter(|&run| run > 0);
        let fraction =
            run('0').or(run('9')).filter(|&run| !after[run..].starts_with(|c: char| c.is_ascii_digit()));
        if let Some(digits) = fraction.filter(|_| c == '.' || c == ',') {
            match after.starts_with('0') {
                _ if for_parsing => {}
                true => out += &format!("{c}%{}f", digits.min(9)),
                false => out += "%.f",
            }
            layout = &after[digits..];
        } else if let Some((element, directive)) =
            ELEMENTS.iter().find(|(element, _)| layout.starts_with(element))
        {
            out += match *directive {
                _ if is_utc && c == 'Z' => "Z",
                "%S" if for_parsing => "%S%.f",
                "%Z" if for_parsing => "%Q",
                directive => directive,
            };
            layout = &layout[element.len()..];
        } else {
            out.push(c);
            layout = after;
        }
    }
    out
}

pub(super) fn format(time: &ZonedDateTime, layout: &str) -> String {
    time.strftime(&translate(layout, time.offset().is_zero(), false)).to_string()
}

pub(super) fn parse(layout: &str, text: &str, local: TimeZone) -> Option<ZonedDateTime> {
    let is_utc = text.ends_with('Z');
    let parsed = BrokenDownTime::parse(translate(layout, is_utc, true), text).ok()?;
    let date = jiff::civil::Date::new(
        parsed.year().unwrap_or(0),
        parsed.month().unwrap_or(1),
        parsed.day().unwrap_or(1),
    );
    let zone = match parsed.offset() {
        Some(offset) => TimeZone::fixed(offset),
        None if is_utc || parsed.iana_time_zone().is_some() => TimeZone::UTC,
        None => local,
    };
    date.ok()?.to_datetime(parsed.to_time().unwrap_or_default()).to_zoned_datetime(zone).ok()
}

/// Nanoseconds from text such as `-1.5h` or `2h45m`.
pub(super) fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let scale = match unit {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        total += number.parse::<f64>().ok()? * scale;
        rest = after;
        if rest.is_empty() {
            return (total < 2f64.powi(63))
                .then_some(if text.starts_with('-') { -total } else { total } as i64);
        }
    }
}

/// Whole seconds as Go prints a duration.
pub(super) fn format_seconds(seconds: i64) -> String {
    let (sign, all) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
    match (all / 3600, all / 60 % 60, all % 60) {
        (0, 0, seconds) => format!("{sign}{seconds}s"),
        (0, minutes, seconds) => format!("{sign}{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{sign}{hours}h{minutes}m{seconds}s"),
    }
}
