//! Asking for schemas, and generating CUE from them. Verdicts on objects are in `tests/golden`.

use cuechart_data::{Step, yaml};
use cuechart_schema::{Schemas, Type, cue};

#[test]
fn finds_the_schema_of_a_field() {
    let schemas = Schemas::new(34);
    let field = |path: &str| {
        let steps: Vec<Step> =
            path.split('.').map(|key| key.parse().map_or(key.into(), Step::Index)).collect();
        schemas.field("apps/v1", "Deployment", &steps)
    };
    assert_eq!(field("spec.replicas").unwrap().kind, Type::Integer);
    assert_eq!(field("metadata.labels.anything").unwrap().kind, Type::String);
    assert_eq!(field("spec.template.spec.containers.7").unwrap().short_name(), Some("Container"));
    assert_eq!(field("spec.template.spec.containers.0.resources.limits.cpu").unwrap().kind, Type::Quantity);
    assert!(field("spec.template.spec.containers.name").is_none());
    assert_eq!(schemas.is_namespaced("v1", "Namespace"), Some(false));
}

#[test]
fn each_version_has_its_own_fields_and_apis() {
    let pod = yaml::parse_text(
        "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {hostnameOverride: b, containers: [{name: a, image: a}]}}",
    );
    let job = yaml::parse_text("{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}");
    let codes = |minor, object| {
        Schemas::new(minor)
            .check(object)
            .findings
            .iter()
            .map(|finding| finding.code.as_str())
            .collect::<Vec<_>>()
    };
    let (pod, job) = (pod.unwrap(), job.unwrap());
    assert_eq!((codes(33, &pod), codes(34, &pod)), (vec!["unknown-field"], vec![]));
    assert_eq!((codes(24, &job), codes(25, &job)), (vec![], vec!["removed-api"]));
    assert!(Schemas::new(24).check(&job).is_unchecked);
}

#[test]
fn generates_only_the_definitions_that_are_reached() {
    let schemas = Schemas::new(34);
    let packages =
        cue::packages(&schemas, ["io.k8s.api.core.v1.PodAffinityTerm"], cue::Options { admits_null: true });
    assert_eq!(
        packages.keys().collect::<Vec<_>>(),
        ["k8s.io/api/core/v1", "k8s.io/apimachinery/pkg/apis/meta/v1"]
    );
    let core = &packages["k8s.io/api/core/v1"];
    assert!(core.contains("\tlabelSelector?: metav1.#LabelSelector | null\n"), "{core}");
    assert!(core.contains("\ttopologyKey!: string\n"), "{core}");
    assert!(!core.contains("#Container"));
}
