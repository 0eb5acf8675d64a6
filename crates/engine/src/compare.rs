//! A source as one side of a comparison.

use cuechart_bundle::Bundle;
use cuechart_data::Diagnostics;
use cuechart_helm::UserValues;

use crate::check::Run;

/// What a run renders, for [`cuechart_apply::compare`], and any warnings. Randomness and the clock are held still, so
/// that they make no difference. Such a bundle must never be applied.
pub fn comparable(run: &Run<'_>, values: &UserValues) -> Result<(Bundle, Diagnostics), Diagnostics> {
    let mut options = run.options.clone();
    options.render.deterministic = true;
    let run = Run { options: &options, ..*run };
    let mut report = run.check(values);
    let Some(rendered) = report.rendered else { return Err(report.diagnostics) };
    let (bundle, warnings) = crate::seal::assemble(&run, values, &rendered)?;
    report.diagnostics.extend(warnings);
    Ok((bundle, report.diagnostics))
}
