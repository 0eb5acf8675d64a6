//! The releases of what is cuechart's own business: charts and packages with their `ci/` files, and stacks.

use std::path::Path;

use cuechart_data::{Code, Diagnostics, Span};
use cuechart_package::Package;
use cuechart_registry::{Client, Wanted};

use super::loader::Origin;
use super::release::{Layer, Place, Release};
use super::{Declared, Repository, unresolved};
use crate::check::Setting;
use crate::stack::{self, Choices, Lock, Missing, Stack};

pub const STACK_FILE: &str = "stack.cue";

/// Whether a folder holds a chart or a package.
pub fn is_source(folder: &Path) -> bool {
    folder.join("Chart.yaml").is_file()
        || folder.join("cue.mod").is_dir() && Package::is_at(folder) && !folder.join(STACK_FILE).exists()
}

/// Adds the source in `folder` on its defaults, and on each file of its `ci/`.
pub fn declare(repository: &Repository, folder: &Path, declared: &mut Declared) {
    let description =
        ["Chart.yaml", "package.cue"].iter().find_map(|name| repository.open(&folder.join(name)).ok());
    let fields = description
        .as_ref()
        .filter(|file| file.name.ends_with(".yaml"))
        .and_then(|file| cuechart_data::yaml::parse(file).ok());
    if fields.is_some_and(|fields| fields.str_in(&["type"]) == Some("library")) {
        return;
    }
    let first_line = |file: &cuechart_data::SourceFile| {
        Span::new(file.id, 0, file.text.lines().next().map_or(0, str::len))
    };
    let release = |span: Span| Release::new(None, None, Origin::local(repository, folder.to_owned()), span);
    declared.add(
        [],
        Ok(Release { is_bare: true, ..release(description.as_deref().map_or(Span::NONE, first_line)) }),
    );
    let examples = repository
        .files
        .iter()
        .filter(|(path, file)| path.parent() == Some(&folder.join("ci")) && file.target.is_none());
    // chart-testing takes only `*-values.yaml`, and keeps its own settings beside them.
    let (named, others): (Vec<_>, Vec<_>) =
        examples.map(|(path, _)| path).partition(|path| path.to_string_lossy().ends_with("values.yaml"));
    for path in if named.is_empty() { others } else { named } {
        let mut release = release(repository.open(path).as_deref().map_or(Span::NONE, first_line));
        release.add_file(path.clone(), repository.shown(path));
        declared.add([], Ok(release));
    }
}

/// The releases of the stack at `path`, in each of its environments.
pub fn stack(repository: &Repository, path: &Path, client: &Client) -> Declared {
    let (mut declared, shown, sources) = (Declared::default(), repository.shown(path), &repository.sources);
    let mut environments: Vec<_> =
        Stack::environments(&shown, client, sources).unwrap_or_default().into_iter().map(Some).collect();
    environments.extend(environments.is_empty().then_some(None));
    for environment in environments {
        // A check of a whole repository, or an editor, has no business with anyone's secrets.
        let lacked = std::cell::Cell::new(false);
        let supply = |missing: &Missing<'_>| {
            lacked.set(lacked.get() || !matches!(missing, Missing::Secret { is_yaml: false, .. }));
            Ok(match missing {
                Missing::Secret { is_yaml, .. } => {
                    Some(if *is_yaml { "{}" } else { "stand-in-for-a-secret" }.to_owned())
                }
                Missing::Input(_) => None,
            })
        };
        let loaded =
            Stack::load(&shown, &Choices { environment, ..Choices::default() }, &supply, client, sources);
        let releases = loaded.and_then(|stack| {
            let lock = Lock::read(&stack)?;
            stack
                .releases
                .iter()
                .map(|one| of_stack(repository, one, &lock, client))
                .collect::<Result<Vec<_>, _>>()
        });
        match releases {
            Ok(releases) => {
                releases.into_iter().for_each(|release| declared.add([path.to_owned()], Ok(release)))
            }
            Err(errors) => errors.into_iter().for_each(|error| {
                let span = error.labels.first().map_or(Span::NONE, |label| label.span);
                let needs_more = lacked.get() || error.code == Code::CueIncomplete;
                let doubt =
                    || unresolved(format!("the stack needs inputs or secrets: {}", error.message), span);
                declared.add([path.to_owned()], Err(if needs_more { doubt() } else { error.clone() }));
            }),
        }
    }
    declared
}

fn of_stack(
    repository: &Repository,
    own: &stack::Release,
    lock: &Lock,
    client: &Client,
) -> Result<Release, Diagnostics> {
    let mut address = own.address(None)?;
    if let Some((version, digest)) = lock.pinned(own) {
        (address.version, address.pin) = (Wanted::parse(version)?, Some(digest.clone()));
    }
    let folder = address.path().canonicalize().ok().filter(|_| address.repository.is_none());
    let origin = Origin {
        address,
        folder,
        settings: Some(own.client(client).settings().clone()),
        is_plain_http: false,
    };
    let mut release = Release::new(Some(&own.name), Some(&own.namespace), origin, own.span);
    release.layers.push(Layer::Whole(own.values.clone()));
    release.in_stack = Some(own.clone());
    release.inputs.extend(lock.path.canonicalize());
    let files = Setting::all(&own.values.root, &Default::default()).into_iter().map(|one| one.key_span.file);
    let files =
        std::collections::BTreeSet::from_iter(files).into_iter().filter_map(|id| repository.sources.get(id));
    for file in files.filter_map(|file| Path::new(file.name.as_str()).canonicalize().ok()) {
        let is_yaml = file.extension().is_some_and(|end| end != "cue");
        release.places.extend(is_yaml.then(|| Place { file: file.clone(), start: 0, path: Vec::new() }));
        release.inputs.insert(file);
    }
    Ok(release)
}
