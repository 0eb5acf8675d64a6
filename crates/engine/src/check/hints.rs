//! Where a key that the source does not know was probably meant to be. Charts and packages get the same hints.

use cuechart_data::{Code, Diagnostic, Path, Step, Str};
use cuechart_helm::UserValues;

use super::Run;
use super::objects::{self, Problem};
use super::setting::Setting;
use crate::keys::{Key, Keys, likeness, shown, words};
use crate::migrate::{put, take};

/// How many maps of Kubernetes' types are tried in all, with a rendering each.
const MOST_TRIES: usize = 24;

/// Gives a hint to each error about an unknown key that has none.
pub(super) fn add(run: &Run<'_>, values: &UserValues, found: &mut [Diagnostic]) {
    let is_about_key = |error: &Diagnostic| match error.code {
        Code::UnknownKey | Code::CueNotAllowed => true,
        Code::ValuesSchema => error.message.contains("does not allow this key"),
        _ => false,
    };
    if !found.iter().any(|error| is_about_key(error) && error.help.is_none()) {
        return;
    }
    let settings = Setting::all(&values.root, &Path::default());
    let setting = |error: &Diagnostic| {
        let setting = settings
            .iter()
            .rfind(|one| error.labels.first().is_some_and(|label| label.span == one.key_span))?;
        let key = |step: &Step| if let Step::Key(key) = step { Some(key.clone()) } else { None };
        Some((setting.path.0.iter().map(key).collect::<Option<Vec<Str>>>()?, setting))
    };
    // An unknown key may stop a rendering, so trials go without them all.
    let mut known = values.clone();
    found
        .iter()
        .filter(|error| is_about_key(error))
        .filter_map(setting)
        .for_each(|(path, _)| take(&mut known.root, &path));
    let mut hinter = Hinter { run, keys: Keys::of(run.source, run.sources), known, tries: MOST_TRIES };
    for error in found.iter_mut().filter(|error| is_about_key(error) && error.help.is_none()) {
        let meant = setting(error).and_then(|(path, setting)| hinter.meant(&path, setting));
        error.help = meant.map(|path| format!("did you mean `{}`?", shown(&path)));
    }
}

struct Hinter<'a> {
    run: &'a Run<'a>,
    keys: Keys,
    known: UserValues,
    tries: usize,
}

impl Hinter<'_> {
    fn meant(&mut self, path: &[Str], setting: &Setting) -> Option<Vec<Str>> {
        let (name, parent) = path.split_last()?;
        let own = words([name.as_str()]);
        // `imageTag` is `image.tag`, and beside it `pullSecrets` is `imagePullSecrets`.
        let has_name = |other: &Vec<Str>| {
            let ends = |keys: usize| words(other[other.len().saturating_sub(keys)..].iter().map(Str::as_str));
            let is_beside = other.len() == path.len() && other.starts_with(parent) && own.len() > 1;
            other != path && (ends(1) == own || ends(2) == own || is_beside && ends(1).ends_with(&own))
        };
        let named = self.keys.0.iter().filter_map(|key| key.path_like(path)).filter(has_name);
        let best = named
            .reduce(|best, next| if likeness(path, &next) > likeness(path, &best) { next } else { best });
        if best.as_ref().is_some_and(|best| best.starts_with(parent) && !parent.is_empty()) {
            return best;
        }
        let is_near =
            |key: &&Key| key.is_open && key.path.len() == path.len() && key.path.starts_with(parent);
        let maps: Vec<Vec<Str>> = self.keys.0.iter().filter(is_near).map(|key| key.path.clone()).collect();
        let typed =
            maps.iter().filter(|_| !parent.is_empty()).find(|map| self.is_field_of(map, name, setting));
        typed.map(|map| [map, std::slice::from_ref(name)].concat()).or(best)
    }

    /// Whether the `map` becomes a Kubernetes type that has the field `name`: it takes that, and not just any key.
    fn is_field_of(&mut self, map: &[Str], name: &Str, setting: &Setting) -> bool {
        let mut is_refused = |key: &Str| {
            self.tries = self.tries.checked_sub(1)?;
            let mut values = self.known.clone();
            put(&mut values.root, &[map, std::slice::from_ref(key)].concat(), setting.node.clone());
            let (rendered, problems, _) = objects::examine(self.run, &values);
            let is_unknown = |problem: &Problem| matches!(problem, Problem::Refused { finding, .. } if finding.code == Code::UnknownField);
            let is_closed = |problem: &Problem| matches!(problem, Problem::Stopped(error) if error.code == Code::CueNotAllowed);
            (rendered.is_some() || problems.iter().any(is_closed))
                .then(|| problems.iter().any(|one| is_unknown(one) || is_closed(one)))
        };
        is_refused(&"noSuchField".into()) == Some(true) && is_refused(name) == Some(false)
    }
}
