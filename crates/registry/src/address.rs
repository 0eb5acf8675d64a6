//! Web addresses: reading, following and showing them.

use cuechart_data::{Code, Diagnostic};
use url::Url;

use crate::{Credentials, Result};

/// An address without the parts that may be secret: the user, the password and the query.
pub fn shown(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.into() };
    let rest = rest.split('?').next().unwrap_or(rest);
    let user_end =
        rest.rmatch_indices('@').map(|(at, _)| at + 1).find(|&at| !rest[at..].starts_with("sha256:"));
    let is_user =
        |end: &usize| rest[..*end].split('/').next().is_some_and(|first| first.contains([':', '@']));
    format!("{scheme}://{}", &rest[user_end.filter(is_user).unwrap_or(0)..])
}

/// Reads an address, and takes out the credentials in it.
pub(crate) fn parse_url(text: &str) -> Result<(Url, Option<Credentials>)> {
    let mut url =
        Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Diagnostic::error(
                Code::InvalidReference,
                format!("{} is not an http:// or https:// address", shown(text)),
            )
        })?;
    let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let credentials = (!url.username().is_empty() || url.password().is_some()).then(|| Credentials {
        username: decode(url.username()),
        password: decode(url.password().unwrap_or("")),
    });
    let _ = (url.set_username(""), url.set_password(None));
    Ok((url, credentials))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    }
}

/// The address that a server at `from` points to. It may not step down from TLS.
pub(crate) fn follow(from: &Url, location: &str) -> Result<Url> {
    let refusal =
        |cause: &str| Diagnostic::error(Code::ServerRefused, format!("{} {cause}", from.authority()));
    let joined = from.join(location).map_err(|_| refusal("points to something that is not an address"))?;
    let (url, _) = parse_url(joined.as_str())?;
    if from.scheme() == "https" && url.scheme() != "https" {
        return Err(refusal(&format!("points to {}, which is not encrypted", shown(url.as_str()))));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_no_secret_of_an_address() {
        assert_eq!(shown("https://me:p@ss/w@example.com/a?token=1"), "https://example.com/a");
        assert_eq!(shown("oci://h:5000/a@sha256:00"), "oci://h:5000/a@sha256:00");
        assert_eq!(shown("https://example.com/@team/charts"), "https://example.com/@team/charts");
    }

    #[test]
    fn never_steps_down_from_tls() {
        let from = Url::parse("https://example.com/a/").unwrap();
        assert_eq!(follow(&from, "../b").unwrap().as_str(), "https://example.com/b");
        assert!(follow(&from, "http://example.com/b").is_err());
        assert!(follow(&from, "file:///etc/passwd").is_err());
    }
}
