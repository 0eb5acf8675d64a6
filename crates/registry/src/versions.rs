//! Choosing among published versions, as Helm does.

use std::fmt;

use cuechart_data::semver::{Constraint, Version};
use cuechart_data::{Code, Diagnostic};

use crate::Result;

const ANY: &str = ">=0.0.0-0";
/// How many versions a refusal names.
const MOST_NAMED: usize = 5;

/// A version or a constraint. The default is any version but a pre-release.
#[derive(Clone, Debug, Default)]
pub struct Wanted(Option<(String, Constraint)>);

impl Wanted {
    /// Reads a constraint; empty text gives the default.
    pub fn parse(text: &str) -> Result<Wanted> {
        if text.trim().is_empty() {
            return Ok(Wanted::default());
        }
        let constraint = Constraint::parse(text).ok_or_else(|| {
            Diagnostic::error(Code::InvalidVersion, format!("{text:?} is neither a version nor a constraint"))
                .with_help("write it as 1.2.3, ^1.2, 1.x or \">=1.2 <2\"")
        })?;
        Ok(Wanted(Some((text.trim().into(), constraint))))
    }

    /// Any version, pre-releases included.
    pub fn newest() -> Wanted {
        Wanted(Constraint::parse(ANY).map(|constraint| (ANY.into(), constraint)))
    }

    /// Whether it only asks for the newest, and so rules nothing out that is named otherwise.
    pub fn is_open(&self) -> bool {
        self.0.as_ref().is_none_or(|(text, _)| text == ANY)
    }

    /// The version, if one is written in full.
    pub fn exact(&self) -> Option<&str> {
        let text = self.0.as_ref()?.0.as_str();
        (Version::parse(text)?.to_string() == text.trim_start_matches('v')).then_some(text)
    }

    /// The text, if it is a version in any form. Helm asks a registry for the tag of that name.
    pub(crate) fn as_tag(&self) -> Option<&str> {
        self.0.as_ref().map(|(text, _)| text.as_str()).filter(|text| Version::parse(text).is_some())
    }

    /// Whether `version` will do.
    pub fn admits(&self, version: &str) -> bool {
        Version::parse(version).is_some_and(|version| match &self.0 {
            Some((_, constraint)) => constraint.matches(&version),
            None => version.prerelease.is_empty(),
        })
    }

    /// Of the versions of `name`, the one that is written exactly as wanted, or else the highest that will do.
    pub(crate) fn choose<T: Clone>(
        &self,
        name: &str,
        mut offered: Vec<T>,
        version: impl Fn(&T) -> &str,
    ) -> Result<T> {
        offered.retain(|one| Version::parse(version(one)).is_some());
        sort_newest_first(&mut offered, &version);
        let exact = offered.iter().find(|one| Some(version(one)) == self.exact());
        exact.or_else(|| offered.iter().find(|one| self.admits(version(one)))).cloned().ok_or_else(|| {
            let error =
                Diagnostic::error(Code::NoSuchVersion, format!("{name} has no version that meets {self}"));
            let newest: Vec<&str> = offered.iter().take(MOST_NAMED).map(version).collect();
            if newest.is_empty() {
                error
            } else {
                error.with_help(format!("the newest are {}", newest.join(", ")))
            }
        })
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_ref().map_or("*", |(text, _)| text))
    }
}

/// The versions that a registry's tags stand for. As in Helm, a version has all three numbers and no `v`,
/// so that `1234` or `1.2` is never taken for the newest. Only where no tag has that form does `v1.2.3` count.
pub(crate) fn versions_among(tags: &[String]) -> Vec<String> {
    let after = |prefix: &str| -> Vec<String> {
        let is_full =
            |text: &String| Version::parse(text).is_some_and(|read| format!("{prefix}{read}") == *text);
        tags.iter().map(|tag| tag.replace('_', "+")).filter(is_full).collect()
    };
    Some(after("")).filter(|found| !found.is_empty()).unwrap_or_else(|| after("v"))
}

pub(crate) fn sort_newest_first<T>(items: &mut Vec<T>, version: impl Fn(&T) -> &str) {
    let mut keyed: Vec<_> =
        items.drain(..).map(|item| (Version::parse(version(&item)).unwrap_or_default(), item)).collect();
    keyed.sort_by(|(a, _), (b, _)| b.compare(a));
    items.extend(keyed.into_iter().map(|(_, item)| item));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_version_in_full_counts_among_tags() {
        let among = |tags: &str| versions_among(&Vec::from_iter(tags.split(' ').map(String::from)));
        assert_eq!(
            among("1.0.0 20240131 9.1 v9.0.0 08.0.0 7.0.0-01 1234-abc latest 2.0.0-rc.1_b.5"),
            ["1.0.0", "2.0.0-rc.1+b.5"]
        );
        assert_eq!(among("v1.2.3 v2 77"), ["v1.2.3"]);
    }

    #[test]
    fn chooses_the_exact_text_or_the_highest() {
        let versions = ["1.2.0", "latest", "1.10.0+b", "1.10.0+a", "2.0.0-rc.1", "v0.9.0"];
        let choose = |text| Wanted::parse(text).unwrap().choose("x", versions.to_vec(), |one| one);
        assert_eq!(choose(""), Ok("1.10.0+b"));
        assert_eq!(choose("1.10.0+a"), Ok("1.10.0+a"));
        assert_eq!(choose("~1.2"), Ok("1.2.0"));
        assert_eq!(choose("0.9.0"), Ok("v0.9.0"));
        assert_eq!(choose(">=2.0.0-0"), Ok("2.0.0-rc.1"));
        assert!(choose("^3").unwrap_err().help.as_ref().unwrap().contains("2.0.0-rc.1, 1.10.0+b"));
    }
}
