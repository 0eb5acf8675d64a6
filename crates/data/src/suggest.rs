//! "Did you mean": the known name that a misspelt one is closest to.

/// The candidate nearest to `name`, if one is near enough to be a slip. Case does not count.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = name.to_lowercase();
    let allowed = (name.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, candidate)| distance <= allowed && candidate != name)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_what_is_near() {
        let keys = ["replicaCount", "image", "service"];
        assert_eq!(nearest("replicacuont", keys), Some("replicaCount"));
        assert_eq!(nearest("ingress", keys), None);
    }
}
