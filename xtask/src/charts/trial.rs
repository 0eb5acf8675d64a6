//! Renders one random chart as it is, converted and exported, on values that neither tool has seen.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cuechart_data::{Diagnostics, Node, SourceMap};
use cuechart_helm::{Chart, RenderOptions, Rendered, UserValues, is_refusal, render};
use cuechart_package::{Options, Package, compare};

use super::lowering::Lowering;
use super::{Dice, Stage, Style, templates, values, writes};

/// How many sets of values each chart is tried on, besides its defaults.
const SETS: usize = 8;
const USER_FILE: &str = "user.yaml";

/// What became of one chart.
#[derive(Default)]
pub struct Trial {
    pub files: BTreeMap<String, String>,
    /// Whether all of it became plain CUE.
    pub is_lifted: bool,
    /// The sets of values that the chart renders, and those of them that the package refuses.
    pub rendered: usize,
    pub refused: usize,
    /// Each silent difference, with its values.
    pub faults: Vec<(String, String)>,
    /// What was compared, if the trial ended with the first pass.
    pub lowering: Option<Lowering>,
}

fn bytes(files: &BTreeMap<String, String>) -> BTreeMap<String, Vec<u8>> {
    files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect()
}

pub fn run(seed: u64, style: Style, stage: Stage) -> Trial {
    let mut dice = Dice::new(seed);
    let (files, switches) = style.chart(&mut dice);
    let user_file = |set: usize| match (set, style) {
        (0, _) => String::new(),
        (_, Style::Mixed) => values::file(&mut dice, true) + switches.get(set % 4).map_or("", String::as_str),
        // A scalar in the place of a map is for the types to refuse.
        (_, Style::Writes | Style::Lists | Style::Switches) => {
            writes::values(&mut dice, stage != Stage::Lowering)
        }
    };
    let sets: Vec<String> = (0..=SETS).map(user_file).collect();
    let mut trial = Trial { files, ..Trial::default() };
    trial.compare(&sets, stage);
    trial
}

impl Trial {
    /// Takes lines out of the templates and the user's values for as long as the first fault stays.
    pub fn shrink(&mut self, stage: Stage) {
        let Some((fault, values)) = self.faults.first().cloned() else { return };
        let mut files = self.files.clone();
        files.insert(USER_FILE.into(), values);
        let paths: Vec<String> =
            files.keys().filter(|path| path.contains("templates/") || *path == USER_FILE).cloned().collect();
        for (length, path) in
            [9, 5, 3, 2, 1].into_iter().flat_map(|length| paths.iter().map(move |path| (length, path)))
        {
            let kept = if path.ends_with(".yaml") && path != USER_FILE { templates::HEAD_LINES } else { 0 };
            for start in (kept..files[path].lines().count()).rev() {
                let lines =
                    files[path].lines().enumerate().filter(|(at, _)| !(start..start + length).contains(at));
                let mut fewer = files.clone();
                fewer.insert(path.clone(), lines.map(|(_, line)| format!("{line}\n")).collect());
                let mut trial = Trial { files: fewer.clone(), ..Trial::default() };
                let values = trial.files.remove(USER_FILE).unwrap_or_default();
                trial.compare(&[values], stage);
                if trial.faults.first().is_some_and(|(own, _)| own.get(..12) == fault.get(..12)) {
                    (files, *self) = (fewer, trial);
                }
            }
        }
    }

    fn compare(&mut self, sets: &[String], stage: Stage) {
        if let Err(errors) = self.try_compare(sets, stage) {
            self.faults.push((errors.to_string(), String::new()));
        }
    }

    fn try_compare(&mut self, sets: &[String], stage: Stage) -> Result<(), Diagnostics> {
        let (sources, options) = (SourceMap::new(), RenderOptions::default());
        let chart = Chart::from_files("top", bytes(&self.files), &sources)?;
        let mut cases = Vec::new();
        for text in sets {
            let mut values = UserValues::default();
            values.add_file(&sources.add(USER_FILE, text.as_str()))?;
            match render(&chart, &values, &options, &sources) {
                // Where a template crashes, there is nothing to agree with.
                Err(errors) if !errors.iter().any(is_refusal) => {}
                wanted => cases.push((text, values, wanted.ok())),
            }
        }
        if cases.iter().all(|(.., wanted)| wanted.is_none()) {
            return Ok(());
        }
        if stage == Stage::Lowering {
            self.rendered = cases.len();
            let Some(lowering) = Lowering::new(&chart)? else { return Ok(()) };
            self.is_lifted = true;
            for (text, values, wanted) in cases {
                let found = lowering.objects(&values);
                self.refused += usize::from(found.is_none());
                self.note("terms", text, wanted.as_ref(), found);
            }
            self.lowering = Some(lowering);
            return Ok(());
        }
        let conversion = cuechart_convert::convert(&chart, &[], &sources, &|_| {})?;
        self.is_lifted = conversion.report.actions_not_lifted == 0;
        let package = Package::from_files(bytes(&conversion.files), &sources)?;
        // An export that is refused is no silent difference.
        let export = || cuechart::export::export(&package, &Default::default(), &sources).ok();
        let exported: Option<Arc<Chart>> = match (stage == Stage::Export).then(export).flatten() {
            Some(export) => Some(Chart::from_files("top", bytes(&export.files), &sources)?),
            None => None,
        };
        for (text, values, wanted) in cases {
            let converted = package
                .render(&values, Options { render: &options, validate: false, crds: false, notes: false });
            self.rendered += usize::from(wanted.is_some());
            self.refused += usize::from(wanted.is_some() && converted.is_err());
            let again = exported.as_ref().and_then(|chart| render(chart, &values, &options, &sources).ok());
            for (form, found) in [("package", converted.ok()), ("export", again)] {
                self.note(form, text, wanted.as_ref(), found.as_ref().map(objects));
            }
        }
        Ok(())
    }

    /// Notes a fault if one `form` of the chart took `values` and gave other objects.
    fn note(&mut self, form: &str, values: &str, wanted: Option<&Rendered>, found: Option<Vec<Node>>) {
        let difference = found.and_then(|found| difference(wanted, found));
        self.faults
            .extend(difference.map(|difference| (format!("in the {form}, {difference}"), values.into())));
    }
}

fn objects(rendered: &Rendered) -> Vec<Node> {
    let mut objects: Vec<Node> =
        rendered.documents.iter().flat_map(|document| document.objects().to_vec()).collect();
    objects.sort_by_key(|object| object.str_in(&["metadata", "name"]).map(str::to_owned));
    objects
}

fn difference(wanted: Option<&Rendered>, found: Vec<Node>) -> Option<String> {
    let Some(wanted) = wanted else { return Some("there are objects where the chart refuses".into()) };
    let wanted = objects(wanted);
    let text = |objects: Vec<Node>| {
        objects.iter().map(|object| cuechart_data::json::to_go_string(object)).collect::<Vec<_>>().join("\n")
    };
    let place = compare::objects(&wanted, &found, &mut BTreeSet::new())?;
    Some(format!("{place}\nwanted:\n{}\nfound:\n{}", text(wanted), text(found)))
}
