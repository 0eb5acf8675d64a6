//! Rules about controllers, jobs, autoscalers and claims.

use cuechart_data::{Code, Node, Step};

use super::{entries, integer, lacks, list, text};
use crate::check::Checker;
use crate::formats;
use crate::quantity::Quantity;

fn restart_policy() -> [Step; 3] {
    ["template".into(), "spec".into(), "restartPolicy".into()]
}

pub(super) fn controller(spec: &Node, checker: &mut Checker<'_>) {
    if let Some(selector) = spec.get("selector").filter(|selector| selector.as_map().is_some()) {
        selects_template(selector, spec, checker);
    }
    let template = spec.get("template");
    if template.is_some_and(|template| template.as_map().is_some() && lacks(template, "spec")) {
        checker.missing(&["template".into()], "`spec` is required");
    }
    if matches!(spec.at(&restart_policy()).and_then(|policy| policy.as_str()), Some("Never" | "OnFailure")) {
        checker.report(
            &restart_policy(),
            Code::InvalidChoice,
            format!("the pods of a {} must have the policy Always", checker.kind()),
        );
    }
    let deadline = ["template".into(), "spec".into(), "activeDeadlineSeconds".into()];
    if spec.at(&deadline).is_some_and(|seconds| !seconds.is_null()) {
        checker.conflict(&deadline, format!("the pods of a {} may not have this", checker.kind()));
    }
    let ready = integer(spec, "minReadySeconds").unwrap_or(0);
    if checker.kind() == "Deployment" && integer(spec, "progressDeadlineSeconds").unwrap_or(600) <= ready {
        let key = if lacks(spec, "progressDeadlineSeconds") {
            "minReadySeconds"
        } else {
            "progressDeadlineSeconds"
        };
        checker.conflict(&[key.into()], "`progressDeadlineSeconds` must be more than `minReadySeconds`");
    }
}

fn selects_template(selector: &Node, spec: &Node, checker: &mut Checker<'_>) {
    let label = |key: &str| spec.get_in(&["template", "metadata", "labels", key]);
    if selector.as_map().is_some_and(|map| {
        map.iter().all(|(_, part)| part.is_null() || part.as_map().is_some_and(|map| map.is_empty()))
    }) {
        checker.missing(&["selector".into()], "the selector needs `matchLabels` or `matchExpressions`");
    }
    for (key, wanted) in entries(selector, &["matchLabels"]) {
        let message = format!(
            "the selector wants the label {key} to be {:?}, and the pod's is not",
            wanted.as_str().unwrap_or("")
        );
        match label(key) {
            Some(own) if own.as_str().unwrap_or("") == wanted.as_str().unwrap_or("") => continue,
            Some(_) => checker.report(
                &["template", "metadata", "labels", key].map(Step::from),
                Code::SelectorMismatch,
                message,
            ),
            None => checker.report(
                &["selector", "matchLabels", key].map(Step::from),
                Code::SelectorMismatch,
                message,
            ),
        };
    }
    for (index, expression) in list(selector, "matchExpressions").iter().enumerate() {
        let own = label(text(expression, "key"));
        let is_listed = own.is_some_and(|own| list(expression, "values").contains(own));
        let holds = match text(expression, "operator") {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => own.is_some(),
            "DoesNotExist" => own.is_none(),
            _ => true,
        };
        if !holds {
            let steps = ["selector".into(), "matchExpressions".into(), Step::Index(index)];
            checker.report(&steps, Code::SelectorMismatch, "the pod's labels do not meet this");
        }
    }
}

pub(super) fn strategy(strategy: &Node, checker: &mut Checker<'_>) {
    if let kind @ ("Recreate" | "OnDelete") = text(strategy, "type")
        && !lacks(strategy, "rollingUpdate")
    {
        let finding = checker.report(
            &["type".into()],
            Code::ConflictingFields,
            format!("the type {kind} cannot have `rollingUpdate`"),
        );
        finding.help("set `rollingUpdate` to null");
    }
}

fn at_most_all(node: &Node, key: &str, checker: &mut Checker<'_>) {
    if formats::percent(text(node, key)).is_some_and(|percent| percent > 100) {
        checker.report(&[key.into()], Code::OutOfRange, "must be at most 100%");
    }
}

pub(super) fn rolling_update(update: &Node, checker: &mut Checker<'_>) {
    let is_zero =
        |key: &str| integer(update, key) == Some(0) || formats::percent(text(update, key)) == Some(0);
    if is_zero("maxSurge") && is_zero("maxUnavailable") {
        checker.conflict(&["maxUnavailable".into()], "this and `maxSurge` cannot both be zero");
    }
    at_most_all(update, "maxUnavailable", checker);
}

pub(super) fn rolling_daemons(update: &Node, checker: &mut Checker<'_>) {
    let is_zero =
        |key: &str| integer(update, key) == Some(0) || formats::percent(text(update, key)) == Some(0);
    if is_zero("maxUnavailable") == (is_zero("maxSurge") || lacks(update, "maxSurge")) {
        let key = if lacks(update, "maxSurge") { "maxUnavailable" } else { "maxSurge" };
        checker.conflict(&[key.into()], "exactly one of `maxSurge` and `maxUnavailable` must be zero");
    }
    at_most_all(update, "maxSurge", checker);
    at_most_all(update, "maxUnavailable", checker);
}

pub(super) fn disruption_budget(spec: &Node, checker: &mut Checker<'_>) {
    at_most_all(spec, "minAvailable", checker);
    at_most_all(spec, "maxUnavailable", checker);
}

pub(super) fn job(spec: &Node, checker: &mut Checker<'_>) {
    match spec.at(&restart_policy()).and_then(|policy| policy.as_str()) {
        Some("Always") => {
            _ = checker.report(
                &restart_policy(),
                Code::InvalidChoice,
                "the pods of a Job must have the policy Never or OnFailure",
            )
        }
        None | Some("") if !lacks(spec, "template") => {
            checker.missing(
                &restart_policy()[..2],
                "the pods of a Job need `restartPolicy`: Never or OnFailure",
            );
        }
        _ => {}
    }
}

pub(super) fn autoscaler(spec: &Node, checker: &mut Checker<'_>) {
    if let (Some(least), Some(most @ 1..)) = (integer(spec, "minReplicas"), integer(spec, "maxReplicas"))
        && least > most
    {
        checker.conflict(
            &["minReplicas".into()],
            format!("`minReplicas` ({least}) is above `maxReplicas` ({most})"),
        );
    }
}

pub(super) fn metric(metric: &Node, checker: &mut Checker<'_>) {
    let source = match text(metric, "type") {
        "ContainerResource" => "containerResource",
        "External" => "external",
        "Object" => "object",
        "Pods" => "pods",
        "Resource" => "resource",
        _ => return,
    };
    if lacks(metric, source) {
        checker.missing(&[], format!("a metric of this type needs `{source}`"));
    } else if let Some(target) = metric.get_in(&[source, "target"])
        && ["value", "averageValue", "averageUtilization"].iter().all(|key| lacks(target, key))
    {
        checker.missing(
            &[source.into(), "target".into()],
            "one of value, averageValue, averageUtilization is required",
        );
    }
}

/// Holds for a StatefulSet's templates too.
pub(super) fn claim(claim: &Node, checker: &mut Checker<'_>) {
    let Some(spec) = claim.get("spec").filter(|spec| spec.as_map().is_some()) else {
        return checker.missing(&[], "`spec` is required");
    };
    if lacks(spec, "accessModes") {
        checker.missing(&["spec".into()], "`accessModes` is required");
    }
    let steps = ["spec", "resources", "requests", "storage"].map(Step::from);
    match claim.at(&steps).filter(|size| !size.is_null()) {
        None => checker.missing(&steps[..1], "`resources.requests.storage` is required"),
        Some(size) if Quantity::of(size).is_some_and(|size| size.0 <= 0.0) => {
            _ = checker.report(&steps, Code::OutOfRange, "must be more than 0")
        }
        Some(_) => {}
    }
}
