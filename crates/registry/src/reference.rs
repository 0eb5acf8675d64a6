//! `oci://HOST/PATH:TAG@DIGEST`.

use std::fmt;
use std::str::FromStr;

use cuechart_data::{Code, Diagnostic};

use crate::{Digest, Result, shown};

/// A place in an OCI registry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The registry's host, with its port if it has one.
    pub host: String,
    /// The repository; may be empty.
    pub path: String,
    /// The tag, with `_` in place of a version's `+`.
    pub tag: Option<String>,
    /// The digest of the manifest. It outranks the tag.
    pub digest: Option<Digest>,
}

impl Reference {
    /// The same repository, at the tag that stands for `version`.
    pub fn at_version(&self, version: &str) -> Result<Reference> {
        format!("{}:{version}", self.repository()).parse()
    }

    /// The repository `name` below this one.
    pub fn join(&self, name: &str) -> Result<Reference> {
        format!("{}/{name}", self.repository()).parse()
    }

    /// The reference without its tag and digest.
    pub fn repository(&self) -> String {
        format!("oci://{}/{}", self.host, self.path).trim_end_matches('/').into()
    }
}

impl FromStr for Reference {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Reference> {
        let invalid = |cause: &str| {
            Diagnostic::error(Code::InvalidReference, format!("{} {cause}", shown(text)))
                .with_help("write it as oci://HOST/PATH, perhaps with :TAG or @sha256:DIGEST")
        };
        let rest = text.strip_prefix("oci://").ok_or_else(|| invalid("does not start with oci://"))?;
        let (host, rest) = rest.split_once('/').unwrap_or((rest, ""));
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(rest, digest)| (rest, Some(digest)));
        let (path, tag) = rest.split_once(':').map_or((rest, None), |(path, tag)| (path, Some(tag)));
        let (path, tag) = (path.trim_end_matches('/'), tag.map(|tag| tag.replace('+', "_")));
        let is_in_host = |c: char| c.is_ascii_alphanumeric() || ".-_:[]".contains(c);
        if !host.chars().all(is_in_host) || url::Url::parse(&format!("https://{host}")).is_err() {
            return Err(invalid("does not name a host"));
        }
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_part =
            |part: &str| part.starts_with(is_plain) && part.chars().all(|c| is_plain(c) || "._-".contains(c));
        if !path.is_empty() && !path.split('/').all(is_part) {
            return Err(invalid("has a path with more than lower-case letters, digits, `.`, `_` and `-`"));
        }
        let is_tag = |tag: &str| {
            (1..=128).contains(&tag.len())
                && !tag.starts_with(['.', '-'])
                && tag.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        if !tag.as_deref().is_none_or(is_tag) {
            return Err(invalid("has a tag that registries do not allow"));
        }
        Ok(Reference {
            host: host.into(),
            path: path.into(),
            tag,
            digest: digest.map(str::parse).transpose()?,
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.repository())?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_part() {
        let text = format!("oci://localhost:5000/a/b:1.0.0+x@{}", Digest::of(""));
        let reference: Reference = text.parse().unwrap();
        assert_eq!((reference.host.as_str(), reference.path.as_str()), ("localhost:5000", "a/b"));
        assert_eq!(reference.to_string(), text.replace('+', "_"));
    }

    #[test]
    fn refuses_what_could_lead_elsewhere() {
        for text in
            ["oci://", "oci://h/a/../b", "oci://h/a:../b", "oci://h/A", "oci://h/a@sha256:0", "oci://h/a?b"]
        {
            assert_eq!(text.parse::<Reference>().unwrap_err().code, Code::InvalidReference, "{text}");
        }
        assert!(!"oci://me:hunter2@h/a".parse::<Reference>().unwrap_err().message.contains("hunter2"));
    }
}
