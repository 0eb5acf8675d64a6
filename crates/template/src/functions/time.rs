//! Sprig's dates and durations.

use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp, Zoned};

use crate::{Engine, Error, Function, GoType, Result, Struct, Value, bail, function, layout};

pub(super) const FUNCTIONS: &[Function] = &[
    function("now", "", |engine, _| Ok(time_value(&now(engine)))).costing(80).volatile(),
    function("date", "sa", |engine, a| Ok(date(engine, a[0].text(), &a[1], "Local"))).costing(80).volatile(),
    function("dateInZone date_in_zone", "sas", |engine, a| Ok(date(engine, a[0].text(), &a[1], a[2].text())))
        .costing(80)
        .volatile(),
    function("htmlDate", "a", |engine, a| Ok(date(engine, "2006-01-02", &a[0], "Local")))
        .costing(80)
        .volatile(),
    function("htmlDateInZone", "as", |engine, a| Ok(date(engine, "2006-01-02", &a[0], a[1].text())))
        .costing(80)
        .volatile(),
    function("dateModify date_modify", "sa", |_, a| {
        let time = required_time(&a[1])?;
        Ok(time_value(&shifted(&time, a[0].text()).unwrap_or(time)))
    })
    .costing(80),
    function("mustDateModify must_date_modify", "sa", |_, a| {
        match shifted(&required_time(&a[1])?, a[0].text()) {
            Some(time) => Ok(time_value(&time)),
            None => bail!("{:?} is not a duration", a[0].text()),
        }
    })
    .costing(80),
    function("toDate", "ss", |engine, a| {
        let parsed = parse(a[0].text(), a[1].text(), zone(engine, "Local"));
        Ok(time_value(&parsed.unwrap_or_else(|| Timestamp::constant(ZERO_TIME, 0).to_zoned(TimeZone::UTC))))
    })
    .costing(80),
    function("mustToDate", "ss", |engine, a| match parse(a[0].text(), a[1].text(), zone(engine, "Local")) {
        Some(time) => Ok(time_value(&time)),
        None => bail!("the text is not a time of the form {:?}", a[0].text()),
    })
    .costing(80),
    function("unixEpoch", "a", |_, a| Ok(required_time(&a[0])?.timestamp().as_second().to_string().into()))
        .costing(80),
    function("ago", "a", |engine, a| {
        let elapsed = now(engine).timestamp().duration_since(instant(engine, &a[0]));
        Ok(format_seconds(elapsed.as_secs_f64().round() as i64).into())
    })
    .costing(80)
    .volatile(),
    function("duration", "a", |_, a| {
        let seconds =
            if let Value::Int64(seconds) = a[0] { seconds } else { a[0].text().parse().unwrap_or(0) };
        Ok(format_seconds(seconds).into())
    })
    .costing(80),
    function("durationRound", "a", |engine, a| {
        let nanoseconds = match (&a[0], time_of(&a[0])) {
            (Value::Int64(nanoseconds), _) => i128::from(*nanoseconds),
            (_, Some(time)) => now(engine).duration_since(&time).as_nanos(),
            (other, None) => layout::parse_duration(other.text()).unwrap_or(0).into(),
        };
        let units = [("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("m", 60), ("s", 1)];
        let units = units.map(|(name, seconds): (&str, i128)| (name, seconds * 1_000_000_000));
        let unit = units.into_iter().find(|&(_, size)| nanoseconds.abs() > size);
        Ok(unit.map_or("0s".into(), |(name, size)| format!("{}{name}", nanoseconds.abs() / size).into()))
    })
    .costing(80),
];

/// The start of the year 1, in Unix seconds.
const ZERO_TIME: i64 = -62_135_596_800;

/// The clock of a deterministic run: the start of 2026.
const FIXED_NOW: Timestamp = Timestamp::constant(1_767_225_600, 0);

static TIME: GoType = GoType { name: "time.Time", methods: Some(methods) };

fn now(engine: &Engine) -> Zoned {
    match &engine.draws {
        _ if engine.deterministic => FIXED_NOW.to_zoned(TimeZone::UTC),
        Some(draws) => draws.now.to_zoned(TimeZone::system()),
        None => Zoned::now(),
    }
}

fn zone(engine: &Engine, name: &str) -> TimeZone {
    match name {
        "Local" if !engine.deterministic => TimeZone::system(),
        "Local" | "UTC" => TimeZone::UTC,
        _ => TimeZone::get(name).unwrap_or(TimeZone::UTC),
    }
}

fn format(time: &Zoned, layout: &str) -> String {
    let zone = time.time_zone().to_offset_info(time.timestamp());
    let name = Some(zone.abbreviation()).filter(|_| time.time_zone().to_fixed_offset().is_err());
    layout::format(layout, time.datetime(), time.offset().seconds().into(), name)
}

fn parse(layout: &str, text: &str, local: TimeZone) -> Option<Zoned> {
    let (time, offset) = layout::parse(layout, text)?;
    let offset = offset.map(|seconds| Offset::from_seconds(seconds as i32)).transpose().ok()?;
    time.to_zoned(offset.map_or(local, TimeZone::fixed)).ok()
}

fn format_seconds(seconds: i64) -> String {
    layout::format_duration(seconds.saturating_mul(1_000_000_000))
}

fn time_value(time: &Zoned) -> Value {
    let fields = vec![
        ("seconds", Value::Int64(time.timestamp().as_second())),
        ("nanoseconds", Value::Int64(time.timestamp().subsec_nanosecond().into())),
        ("offset", Value::Int64(time.offset().seconds().into())),
    ];
    let text = format(time, "2006-01-02 15:04:05.999999999 -0700 MST");
    let json = format(time, "2006-01-02T15:04:05.999999999Z07:00");
    Struct { go_type: &TIME, fields, text: Some(text.into()), json: Some(json.into()) }.into()
}

fn time_of(value: &Value) -> Option<Zoned> {
    let Value::Struct(object) = value else { return None };
    let field = |name: &str| object.field(name).map(Value::int);
    let instant = Timestamp::new(field("seconds")?, field("nanoseconds")? as i32).ok()?;
    Some(instant.to_zoned(TimeZone::fixed(Offset::from_seconds(field("offset")? as i32).ok()?)))
}

fn required_time(value: &Value) -> Result<Zoned> {
    time_of(value).ok_or_else(|| Error::new(format!("expected a time, found {}", value.describe())))
}

/// A time or Unix seconds; Sprig takes anything else as the present.
fn instant(engine: &Engine, value: &Value) -> Timestamp {
    let given = match value {
        Value::Int(seconds) | Value::Int64(seconds) => Timestamp::from_second(*seconds).ok(),
        other => time_of(other).map(|time| time.timestamp()),
    };
    given.unwrap_or_else(|| now(engine).timestamp())
}

fn date(engine: &Engine, layout: &str, time: &Value, zone_name: &str) -> Value {
    format(&instant(engine, time).to_zoned(zone(engine, zone_name)), layout).into()
}

fn shifted(time: &Zoned, duration: &str) -> Option<Zoned> {
    time.checked_add(SignedDuration::from_nanos(layout::parse_duration(duration)?)).ok()
}

fn methods(engine: &mut Engine, receiver: &Value, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
    let time = time_of(receiver)?;
    let instant = time.timestamp();
    Some(Ok(match (name, arguments) {
        ("Format", [Value::String(layout)]) => format(&time, layout).into(),
        ("Unix", []) => Value::Int64(instant.as_second()),
        ("UnixMilli", []) => Value::Int64(instant.as_millisecond()),
        ("UnixMicro", []) => Value::Int64(instant.as_microsecond()),
        ("UnixNano", []) => Value::Int64(instant.as_nanosecond() as i64),
        ("UTC", []) => time_value(&instant.to_zoned(TimeZone::UTC)),
        ("Local", []) => time_value(&instant.to_zoned(zone(engine, "Local"))),
        ("Year", []) => Value::Int(time.year().into()),
        ("Month", []) => format(&time, "January").into(),
        ("Weekday", []) => format(&time, "Monday").into(),
        ("YearDay", []) => Value::Int(time.day_of_year().into()),
        ("Day", []) => Value::Int(time.day().into()),
        ("Hour", []) => Value::Int(time.hour().into()),
        ("Minute", []) => Value::Int(time.minute().into()),
        ("Second", []) => Value::Int(time.second().into()),
        ("Nanosecond", []) => Value::Int(time.subsec_nanosecond().into()),
        ("IsZero", []) => (instant.as_second() == ZERO_TIME).into(),
        ("Before", [other]) => (instant < time_of(other)?.timestamp()).into(),
        ("After", [other]) => (instant > time_of(other)?.timestamp()).into(),
        ("Equal", [other]) => (instant == time_of(other)?.timestamp()).into(),
        ("Add", [by]) => time_value(&time.checked_add(SignedDuration::from_nanos(by.int())).ok()?),
        ("AddDate", [years, months, days]) => {
            let by = Span::new().try_years(years.int()).ok()?.try_months(months.int()).ok()?;
            time_value(&time.checked_add(by).ok()?.checked_add(Span::new().try_days(days.int()).ok()?).ok()?)
        }
        _ => return None,
    }))
}
