//! Releases as plain data.

use std::collections::BTreeSet;

use cuechart_bundle::hex;
use cuechart_data::{Code, Diagnostic, Map, Node, Path, Span};
use sha2::{Digest, Sha256};

use crate::holes::map_texts;
use crate::names::{Unique, identifier, slug};
use crate::{Hole, Holes};

/// A stack, evaluated as far as it can be.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The stack's name.
    pub name: String,
    /// Its releases.
    pub releases: Vec<Release>,
    /// What their texts leave open.
    pub holes: Holes,
    /// For each environment, what it lays over the releases.
    pub environments: Vec<(String, Vec<Release>)>,
    /// The environment that needs no `-e`.
    pub default_environment: Option<String>,
}

/// One release.
#[derive(Clone, Debug, Default)]
pub struct Release {
    /// What `needs` calls it.
    pub key: String,
    /// Its fields as a stack has them, without `needs` and the values.
    pub fields: Map,
    /// The keys of the releases that it needs.
    pub needs: Vec<String>,
    /// Its layers of values: maps, holes for whole maps, or the paths of files.
    pub values: Vec<Node>,
    /// The values that are to be integers as `--set` gives them, where all other numbers are floats.
    pub integers: Vec<Path>,
    /// Its chart, if that is on this machine.
    pub local_chart: Option<LocalChart>,
    /// What a reader should know about it.
    pub remarks: Vec<String>,
    /// Where it was declared.
    pub span: Span,
}

/// A chart that can change while its path and its version stay, which is all that the providers compare.
#[derive(Clone, Debug, Default)]
pub struct LocalChart {
    /// The digest of its files now, in hexadecimal.
    pub digest: String,
    /// Whether it is a folder rather than an archive.
    pub is_folder: bool,
    /// The way from it to the other tool's folder, if that is inside it.
    pub inner_destination: Option<String>,
}

/// What a writer gives.
#[derive(Debug, Default)]
pub struct Written {
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    /// What could not be carried over.
    pub warnings: Vec<Diagnostic>,
}

impl Release {
    pub(crate) fn text(&self, field: &str) -> Option<&str> {
        self.fields.get(field)?.as_str().filter(|text| !text.is_empty())
    }

    /// Its name in the cluster.
    pub(crate) fn name(&self) -> &str {
        self.text("name").unwrap_or(&self.key)
    }

    pub(crate) fn namespace(&self) -> &str {
        self.text("namespace").unwrap_or("default")
    }
}

impl Plan {
    /// A stack prunes the releases that carry its name, and many folders are called `terraform` or `prod`. So
    /// the name also has a digest of the releases' own names or, if those are not known, of the folder's path.
    pub(crate) fn default_name(&self, folder: &std::path::Path) -> String {
        /// How much of the folder's name goes into the stack's.
        const LONGEST_STEM: usize = 24;
        let folder = std::path::Path::new(".").join(folder).canonicalize().unwrap_or_default();
        let names: BTreeSet<String> = self
            .releases
            .iter()
            .map(|release| format!("{}/{}\n", release.namespace(), release.name()))
            .collect();
        let mut identity = String::from_iter(names);
        if !self.holes.within(&identity).is_empty() {
            identity += &folder.to_string_lossy();
        }
        let words = slug(&folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase(), "-");
        let stem = words.get(..LONGEST_STEM).unwrap_or(&words).trim_end_matches('-');
        format!("{}-{}", if stem.is_empty() { "stack" } else { stem }, hex(&Sha256::digest(identity)[..4]))
    }

    /// The holes that the releases use, in order of use, each with its number and a name of its own.
    pub fn used_holes(&self, reserved: &[&str]) -> Vec<(usize, Hole)> {
        let mut uses = Vec::new();
        for release in self.releases.iter().chain(self.environments.iter().flat_map(|(_, own)| own)) {
            self.find_uses(&release.fields.clone().into(), &[&release.key], &mut uses);
            release.values.iter().for_each(|layer| self.find_uses(layer, &[&release.key], &mut uses));
        }
        let (mut names, mut used) = (Unique::reserving(reserved), Vec::<(usize, Hole)>::new());
        for (number, place) in uses {
            if used.iter().all(|(known, _)| *known != number) {
                let hole = &self.holes.0[number];
                let name =
                    names.take(&identifier(if hole.name.is_empty() { &place } else { &hole.name }), "_");
                used.push((number, Hole { name, ..hole.clone() }));
            }
        }
        used
    }

    /// Whether the values of the release at `position` have no holes.
    pub fn is_closed(&self, position: usize) -> bool {
        let mut uses = Vec::new();
        self.releases[position].values.iter().for_each(|layer| self.find_uses(layer, &[""], &mut uses));
        uses.is_empty()
    }

    /// Whether what says where the chart of the release at `position` is, and how to get it, has no holes.
    pub fn has_known_source(&self, position: usize) -> bool {
        let text = |field| self.releases[position].text(field).unwrap_or("");
        ["source", "repository", "version", "username", "password"]
            .iter()
            .all(|field| self.holes.within(text(field)).is_empty())
    }

    /// Each hole, with a name for its place: the release, and the last two keys on the way to it.
    fn find_uses(&self, node: &Node, path: &[&str], uses: &mut Vec<(usize, String)>) {
        let mut note = |text: &str| {
            let keys =
                if path.len() == 1 { &["values"] } else { &path[path.len().saturating_sub(2).max(1)..] };
            uses.extend(
                self.holes
                    .roots_within(text)
                    .into_iter()
                    .map(|number| (number, format!("{} {}", path[0], keys.join(" ")))),
            );
        };
        note(node.as_str().unwrap_or(""));
        node.as_map().into_iter().flat_map(Map::keys).for_each(|key| note(key));
        node.as_list().into_iter().flatten().for_each(|item| self.find_uses(item, path, uses));
        for (key, item) in node.as_map().into_iter().flat_map(Map::iter) {
            self.find_uses(item, &[path, &[key]].concat(), uses);
        }
    }

    /// Refuses a plan in which something is computed from a hole, as by hashing a secret: no reference
    /// can stand for that. `other` is the same stack, evaluated with other words for the same holes.
    pub fn check_transparent(&self, other: &Plan) -> Result<(), Diagnostic> {
        let named = |plan: &Plan, release: &Release| {
            let whole: Vec<Node> =
                [release.fields.clone().into()].into_iter().chain(release.values.clone()).collect();
            map_texts(&whole.into(), &mut |text| {
                plan.holes.spell(text, str::to_owned, |number| format!("\0{}\0", plan.holes.0[number].name))
            })
        };
        let differs = |(one, twin): &(&Release, &Release)| named(self, one) != named(other, twin);
        let Some((release, _)) = self.releases.iter().zip(&other.releases).find(differs) else {
            return Ok(());
        };
        Err(Diagnostic::error(
            Code::ComputedFromInput,
            format!("{} computes a value from a secret, or from an input that has no value", release.key),
        )
        .at(release.span)
        .with_help("use a secret as it is, or inside a string; give an input with --input"))
    }
}
