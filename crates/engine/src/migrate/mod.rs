//! Carrying a file of values to a new version of a chart or a package.
//!
//! A key is known by what it does: the fields of the objects that change when its value does. A key that no longer
//! does anything is tried at the places that resemble its own, and moves only if it does there what it did before.
//! So `service.type`, which set a Service's `spec.type`, goes to `service.spec.type` and not to `updateStrategy.type`.

mod edit;
mod effect;
mod places;
mod search;
mod tree;
mod version;

use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Diagnostics, Path, SourceFile, SourceMap};
use cuechart_helm::UserValues;

use crate::Source;
use crate::check::{Checks, Run, without_secrets};
use crate::keys::shown;
use crate::source::Options;
use search::{Fate, Item, Search};
pub(crate) use tree::{put, take};
use version::Version;

/// The outcome of [`migrate`].
#[derive(Debug)]
pub struct Migration {
    /// The file, with the keys that moved at their new places. Its comments and the rest of its layout stay.
    pub text: String,
    /// From where to where each has moved.
    pub moves: Vec<(Path, Path)>,
    /// An error at the old line of each key that is left, and of whatever else the new version refuses.
    pub diagnostics: Diagnostics,
}

/// Migrates a file of YAML or JSON. `options` has the release and the cluster that both versions are rendered for.
pub fn migrate(
    [old, new]: [&Source; 2],
    file: &Arc<SourceFile>,
    options: &Options,
    sources: &SourceMap,
) -> Result<Migration, Diagnostics> {
    let mut values = UserValues::default();
    values.add_file(file)?;
    let hidden = |errors: Diagnostics| without_secrets(errors, &values, None);
    let [before, after] = [old, new].map(|source| Version::new(source, options, sources));
    let mut search = Search::new(&before, &after, &values).map_err(hidden)?;
    search.run().map_err(hidden)?;
    let mut items = search.items;
    let text = edit::apply(&file.text, &values.root, &mut items);

    let mut diagnostics: Vec<Diagnostic> = items.iter().filter_map(report).collect();
    let settled =
        UserValues { root: tree::of(items.iter().filter(|item| report(item).is_none())), ..values.clone() };
    let checked = Run { source: new, options, checks: &Checks::default(), sources }.check(&settled);
    diagnostics.extend(checked.diagnostics.into_iter().filter(Diagnostic::is_error));
    diagnostics.sort_by_key(|error| error.labels.first().map(|label| label.span).unwrap_or_default());
    let moved = |item: &Item| {
        if let Fate::Moves(to) = &item.fate { Some((shown(&item.path), shown(to))) } else { None }
    };
    Ok(Migration {
        text,
        moves: items.iter().filter_map(moved).collect(),
        diagnostics: hidden(Diagnostics(diagnostics)),
    })
}

fn report(item: &Item) -> Option<Diagnostic> {
    let (message, help) = match &item.fate {
        Fate::Stays | Fate::Moves(_) => return None,
        Fate::MovesByHand(to) => (
            format!("this is now {}, but an anchor, a layout or another key keeps it here", shown(to)),
            Some("move it by hand".to_owned()),
        ),
        Fate::Lost { is_idle, guess } => (
            match is_idle {
                true => {
                    "the new version has no use for this, and with these values it did nothing in the old"
                }
                false => "no key of the new version does what this did",
            }
            .to_owned(),
            guess.as_ref().map(|guess| format!("the most similar key is `{}`", shown(guess))),
        ),
    };
    let mut error =
        Diagnostic::error(Code::NotMigrated, message).with_path(shown(&item.path)).at(item.key_span);
    error.help = help;
    Some(error)
}
