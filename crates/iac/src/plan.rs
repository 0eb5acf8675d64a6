//! Releases as plain data.

use cuechart_data::{Code, Diagnostic, Map, Node, Path, Span};

use crate::holes::map_texts;
use crate::names::{Unique, identifier};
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
    /// Its layers of values: maps, or holes for whole maps.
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
    /// The holes that the releases use, in order of use, each with its number and a name of its own.
    pub fn used_holes(&self, reserved: &[&str]) -> Vec<(usize, Hole)> {
        let mut uses = Vec::new();
        for release in &self.releases {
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
                    .within(text)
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
