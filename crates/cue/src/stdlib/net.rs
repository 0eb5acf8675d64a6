//! `net`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bigdecimal::ToPrimitive;
use bigdecimal::num_bigint::BigInt;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::call::{Builtin, Call, function, validator};
use crate::eval::error::Res;
use crate::eval::value::{Kinds, Val};

const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const SEGMENT: &AsciiSet =
    &QUERY.remove(b'$').remove(b'&').remove(b'+').remove(b':').remove(b'=').remove(b'@');
const ADDRESS: Kinds = Kinds::TEXT.with(Kinds::LIST);

pub(super) static FUNCTIONS: &[Builtin] = &[
    validator("net.IP", 1, ADDRESS, |c| c.give(address(c, 0)?.is_some())),
    validator("net.IPv4", 1, ADDRESS, |c| c.give(address(c, 0)?.is_some_and(|ip| ip.is_ipv4()))),
    validator("net.IPv6", 1, ADDRESS, |c| c.give(address(c, 0)?.is_some_and(|ip| ip.is_ipv6()))),
    validator("net.IPCIDR", 1, Kinds::TEXT, |c| network(c, 0).and_then(|_| c.give(true))),
    validator("net.LoopbackIP", 1, ADDRESS, |c| is(c, |ip| ip.is_loopback())),
    validator("net.MulticastIP", 1, ADDRESS, |c| is(c, |ip| ip.is_multicast())),
    validator("net.UnspecifiedIP", 1, ADDRESS, |c| is(c, |ip| ip.is_unspecified())),
    validator("net.InterfaceLocalMulticastIP", 1, ADDRESS, |c| is(c, |ip| has_multicast_scope(ip, 1))),
    validator("net.LinkLocalMulticastIP", 1, ADDRESS, |c| {
        is(c, |ip| has_multicast_scope(ip, 2) || matches!(octets(ip)[..], [224, 0, 0, _]))
    }),
    validator("net.LinkLocalUnicastIP", 1, ADDRESS, |c| is(c, is_link_local)),
    validator("net.GlobalUnicastIP", 1, ADDRESS, |c| {
        is(c, |ip| {
            !(ip.is_unspecified()
                || ip.is_loopback()
                || ip.is_multicast()
                || is_link_local(ip)
                || ip == Ipv4Addr::BROADCAST)
        })
    }),
    function("net.ParseIP", 1, |c| give_octets(c, required(c, 0)?)),
    function("net.ToIP4", 1, |c| {
        give_octets(c, c.check(Some(required(c, 0)?).filter(IpAddr::is_ipv4).ok_or("not an IPv4 address"))?)
    }),
    function("net.ToIP16", 1, |c| match required(c, 0)? {
        IpAddr::V4(ip) => give_octets(c, ip.to_ipv6_mapped().into()),
        ip => give_octets(c, ip),
    }),
    function("net.IPString", 1, |c| c.give(required(c, 0)?.to_string())),
    function("net.CompareIP", 2, |c| c.give(required(c, 0)?.cmp(&required(c, 1)?) as i64)),
    function("net.AddIP", 2, |c| match address(c, 0)? {
        Some(ip) => c.give(offset(c, ip, c.get(1)?)?.to_string()),
        None => network(c, 0).and_then(|(ip, bits)| c.give(format!("{}/{bits}", offset(c, ip, c.get(1)?)?))),
    }),
    function("net.AddIPCIDR", 2, |c| {
        let (ip, bits) = network(c, 0)?;
        c.give(format!("{}/{bits}", offset(c, ip, c.get::<BigInt>(1)? << (width(ip) - bits))?))
    }),
    validator("net.InCIDR", 2, ADDRESS, |c| {
        let (ip, (base, bits)) = (required(c, 0)?, network(c, 1)?);
        c.give(width(ip) == width(base) && (to_bits(ip) ^ to_bits(base)) & !host_mask(base, bits) == 0)
    }),
    function("net.ParseCIDR", 1, |c| {
        let (ip, bits) = network(c, 0)?;
        let (host, text) = (host_mask(ip, bits), |value| c.expr_of(from_bits(ip, value).to_string()));
        let fields = [
            ("prefix_mask", text(!host)),
            ("prefix_len", c.expr_of(i64::from(bits))),
            ("prefix_addr", text(to_bits(ip) & !host)),
        ];
        c.give(c.record(
            fields.into_iter().chain(ip.is_ipv4().then(|| ("broadcast_addr", text(to_bits(ip) | host)))),
        ))
    }),
    function("net.SplitHostPort", 1, |c| {
        let (host, port) = c.check(c.str(0)?.rsplit_once(':').ok_or("the address has no port"))?;
        let inner = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        if (inner.is_none() && host.contains(':'))
            || [inner.unwrap_or(host), port].iter().any(|part| part.contains(['[', ']']))
        {
            return c.fail("the address has too many colons or misplaced brackets");
        }
        c.give(vec![inner.unwrap_or(host), port])
    }),
    function("net.JoinHostPort", 2, |c| {
        let host = if let Val::List(_) = c.typed(0, ADDRESS)? {
            required(c, 0)?.to_string()
        } else {
            c.text(0)?.into()
        };
        let port = if let Val::Int(port) = c.typed(1, Kinds::INT | Kinds::TEXT)? {
            port.to_string()
        } else {
            c.text(1)?.into()
        };
        c.give(if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") })
    }),
    validator("net.FQDN", 1, Kinds::STRING, |c| {
        let name = c.str(0)?;
        let name = name.strip_suffix('.').unwrap_or(name);
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label
                    .bytes()
                    .all(|byte| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_'))
                && label.trim_matches('-') == label
        };
        c.give(name.len() <= 253 && name.split('.').all(is_label))
    }),
    function("net.PathEscape", 1, |c| c.give(utf8_percent_encode(c.str(0)?, SEGMENT).to_string())),
    function("net.QueryEscape", 1, |c| {
        c.give(utf8_percent_encode(c.str(0)?, QUERY).to_string().replace("%20", "+"))
    }),
    function("net.PathUnescape", 1, |c| c.give(unescape(c, c.str(0)?)?)),
    function("net.QueryUnescape", 1, |c| c.give(unescape(c, &c.str(0)?.replace('+', " "))?)),
    validator("net.URL", 1, Kinds::STRING, |c| has_scheme(c).and_then(|_| c.give(true))),
    validator("net.AbsURL", 1, Kinds::STRING, |c| {
        if has_scheme(c)? { c.give(true) } else { c.fail("the URL is not absolute") }
    }),
];

/// An address as text or as a list of bytes; `None` if it is neither.
fn address<'a>(call: &Call<'_, 'a>, index: usize) -> Res<'a, Option<IpAddr>> {
    match call.typed(index, Kinds::ANY)? {
        Val::Str(_) | Val::Bytes(_) => {
            let text = call.text(index)?;
            Ok(match text.split_once('%') {
                Some((ip, zone)) => {
                    ip.parse::<Ipv6Addr>().ok().filter(|_| !zone.is_empty()).map(IpAddr::from)
                }
                None => text.parse().ok(),
            })
        }
        Val::List(_) => {
            let numbers = call.get::<Vec<i64>>(index).unwrap_or_default();
            let bytes: Vec<u8> =
                numbers.into_iter().map(u8::try_from).collect::<Result<_, _>>().unwrap_or_default();
            Ok(<[u8; 4]>::try_from(&bytes[..])
                .map(IpAddr::from)
                .or(<[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from))
                .ok())
        }
        _ => Ok(None),
    }
}

fn required<'a>(call: &Call<'_, 'a>, index: usize) -> Res<'a, IpAddr> {
    call.check(address(call, index)?.ok_or("not an IP address"))
}

fn network<'a>(call: &Call<'_, 'a>, index: usize) -> Res<'a, (IpAddr, u32)> {
    let parse = |text: &str| {
        let (ip, length) = text.split_once('/')?;
        let (ip, bits) = (ip.parse().ok()?, length.parse::<u32>().ok()?);
        (bits <= width(ip) && bits.to_string() == length).then_some((ip, bits))
    };
    call.check(parse(&call.text(index)?).ok_or("not an IP address with a prefix length"))
}

fn is<'a>(call: &Call<'_, 'a>, test: fn(IpAddr) -> bool) -> Res<'a, Val<'a>> {
    call.give(address(call, 0)?.is_some_and(|ip| test(ip.to_canonical())))
}

fn has_multicast_scope(ip: IpAddr, scope: u16) -> bool {
    matches!(ip, IpAddr::V6(ip) if ip.segments()[0] & 0xff0f == 0xff00 | scope)
}

fn is_link_local(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    }
}

fn width(ip: IpAddr) -> u32 {
    if ip.is_ipv4() { 32 } else { 128 }
}

fn host_mask(ip: IpAddr, bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - width(ip) + bits).unwrap_or(0)
}

fn octets(ip: IpAddr) -> Vec<u8> {
    to_bits(ip).to_be_bytes()[16 - width(ip) as usize / 8..].to_vec()
}

fn give_octets<'a>(call: &Call<'_, 'a>, ip: IpAddr) -> Res<'a, Val<'a>> {
    call.give(octets(ip).into_iter().map(i64::from).collect::<Vec<_>>())
}

fn to_bits(ip: IpAddr) -> u128 {
    match ip {
        IpAddr::V4(ip) => ip.to_bits().into(),
        IpAddr::V6(ip) => ip.to_bits(),
    }
}

fn from_bits(like: IpAddr, bits: u128) -> IpAddr {
    if like.is_ipv4() { Ipv4Addr::from_bits(bits as u32).into() } else { Ipv6Addr::from_bits(bits).into() }
}

fn offset<'a>(call: &Call<'_, 'a>, ip: IpAddr, by: BigInt) -> Res<'a, IpAddr> {
    let sum = (by + to_bits(ip)).to_u128().filter(|sum| sum & !host_mask(ip, 0) == 0);
    call.check(sum.map(|sum| from_bits(ip, sum)).ok_or("the result is outside the address space"))
}

fn unescape<'a>(call: &Call<'_, 'a>, text: &str) -> Res<'a, String> {
    let is_escape = |after: &str| {
        after.get(..2).is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    if !text.split('%').skip(1).all(is_escape) {
        return call.fail("`%` must be followed by two hexadecimal digits");
    }
    Ok(percent_decode_str(text).decode_utf8_lossy().into())
}

/// Checks a URL as leniently as Go does, and tells whether it is absolute.
fn has_scheme<'a>(call: &Call<'_, 'a>) -> Res<'a, bool> {
    let (url, fragment) = call.str(0)?.split_once('#').unwrap_or((call.str(0)?, ""));
    let before_query = url.split('?').next().unwrap_or(url);
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let after_scheme =
        before_query.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).map(|(_, rest)| rest);
    let rest = after_scheme.unwrap_or(before_query);
    let authority = rest.strip_prefix("//").and_then(|rest| rest.split('/').next()).unwrap_or("");
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let port = host.rsplit(']').next().and_then(|end| end.rsplit_once(':')).map_or("", |(_, port)| port);
    let is_valid = !url.contains(|c: char| c.is_ascii_control())
        && (after_scheme.is_some() || !rest.split('/').next().is_some_and(|first| first.contains(':')))
        && !authority.contains([' ', '\\', '^', '`', '{', '|', '}'])
        && host.starts_with('[') == host.contains(']')
        && port.bytes().all(|digit| digit.is_ascii_digit());
    unescape(call, fragment)?;
    if after_scheme.is_none() || rest.starts_with('/') {
        unescape(call, rest)?;
    }
    if is_valid { Ok(after_scheme.is_some()) } else { call.fail("not a URL") }
}
