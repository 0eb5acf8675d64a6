use cuechart_data::json;
use cuechart_data::yaml::parse_text;

use super::*;

/// An entry of `managedFields`. `who` is `NAME`, `NAME/apply` or `NAME/SUBRESOURCE`.
fn manager(who: &str, fields: &str) -> String {
    let (name, how) = who.split_once('/').unwrap_or((who, ""));
    let (operation, subresource) = if how == "apply" { ("Apply", "") } else { ("Update", how) };
    format!(
        "{{manager: {name}, operation: {operation}, subresource: '{subresource}', fieldsV1: {{{fields}}}}}"
    )
}

/// The handover and its live object. `live`, `earlier` and `new` are the insides of flow maps.
fn decide(kind: &str, live: &str, managers: &[String], earlier: &str, new: &str) -> (Handover, Node) {
    let object = |fields: &str| parse_text(&format!("{{{kind}, {fields}}}")).unwrap();
    let sent = |fields: &str| {
        let mut body = object(fields);
        crate::nulls::drop_idle(&mut body);
        body
    };
    let mut live = object(live);
    set(
        &mut live,
        &["metadata", "managedFields"],
        parse_text(&format!("[{}]", managers.join(", "))).unwrap(),
    );
    let change = Change {
        live: &live,
        body: &sent(new),
        source: &object(new),
        earlier: &[sent(earlier)],
        is_unrecorded: false,
        is_forced: false,
    };
    (change.decide(), live)
}

const DEPLOYMENT: &str = "apiVersion: apps/v1, kind: Deployment";

/// The `spec` that a Deployment gets, as JSON, and the fates of its disputed fields.
fn spec(live: &str, managers: &[String], earlier: &str, new: &str) -> (String, Vec<Fate>) {
    let [live, earlier, new] = [live, earlier, new].map(|fields| format!("spec: {{{fields}}}"));
    let (handover, live) = decide(DEPLOYMENT, &live, managers, &earlier, &new);
    let result = handover.result(&live).get("spec").cloned().unwrap_or_default();
    (json::to_go_string(&result), handover.disputes.iter().map(|dispute| dispute.fate).collect())
}

const DEBUG: &str =
    r#"'f:spec': {'f:env': {'.': {}, 'k:{"name":"DEBUG"}': {'.': {}, 'f:name': {}, 'f:value': {}}}}"#;
const REPLICAS: &str = "'f:spec': {'f:replicas': {}}";

#[test]
fn a_dropped_field_goes_whoever_wrote_the_release() {
    let given = "env: [{name: DEBUG, value: a}], replicas: 1";
    let writers = [
        "helm",
        "helm/apply",
        "terraform-provider-helm_v3.1.2_x5",
        "helm-controller/apply",
        "pulumi-resource-kubernetes",
        "unheard-of",
    ];
    for writer in writers {
        let (result, fates) = spec(given, &[manager(writer, DEBUG)], given, "replicas: 1");
        assert_eq!((result.as_str(), fates), (r#"{"replicas":1}"#, vec![]), "{writer}");
    }
}

#[test]
fn what_others_added_stays() {
    let added = r#"'f:spec': {'f:env': {'k:{"name":"ADDED"}': {'.': {}, 'f:name': {}}}, 'f:annotations': {'f:restartedAt': {}}}"#;
    let ours = format!("{}, 'f:annotations': {{'.': {{}}, 'f:ours': {{}}}}}}", &DEBUG[..DEBUG.len() - 1]);
    let (result, _) = spec(
        "env: [{name: DEBUG, value: a}, {name: ADDED}], annotations: {ours: a, restartedAt: noon}",
        &[manager("helm", &ours), manager("kubectl-edit", added)],
        "env: [{name: DEBUG, value: a}], annotations: {ours: a}",
        "",
    );
    assert_eq!(result, r#"{"annotations":{"restartedAt":"noon"},"env":[{"name":"ADDED"}]}"#);
}

#[test]
fn a_dropped_item_takes_what_others_set_inside_it() {
    let inside = r#"'f:spec': {'f:env': {'k:{"name":"DEBUG"}': {'.': {}, 'f:name': {}, 'f:bundle': {}}}}"#;
    let managers = [manager("helm/apply", DEBUG), manager("injector/apply", inside)];
    let (result, _) = spec(
        "env: [{name: DEBUG, value: a, bundle: b}]",
        &managers,
        "env: [{name: DEBUG, value: a}]",
        "env: []",
    );
    assert_eq!(result, r#"{"env":[]}"#);
}

#[test]
fn a_controller_keeps_its_field_until_the_source_changes_it() {
    let scaled =
        |new| spec("replicas: 6", &[manager("kube-controller-manager/scale", REPLICAS)], "replicas: 2", new);
    assert_eq!(scaled("replicas: 2"), (r#"{"replicas":6}"#.into(), vec![Fate::Left]));
    assert_eq!(scaled("replicas: 3"), (r#"{"replicas":3}"#.into(), vec![Fate::Overwritten]));
    assert_eq!(scaled(""), (r#"{"replicas":6}"#.into(), vec![]));
}

#[test]
fn an_edit_by_hand_is_overwritten_unless_it_is_a_secret() {
    let edited = spec("replicas: 0", &[manager("kubectl/scale", REPLICAS)], "replicas: 2", "replicas: 2");
    assert_eq!(edited, (r#"{"replicas":2}"#.into(), vec![Fate::Overwritten]));
    let fate = |new| {
        let managers = [manager("kubectl-edit", "'f:data': {'f:k': {}}")];
        decide("apiVersion: v1, kind: Secret", "data: {k: Yg==}", &managers, "data: {k: YQ==}", new)
            .0
            .disputes[0]
            .fate
    };
    assert_eq!([fate("data: {k: YQ==}"), fate("data: {k: Yw==}")], [Fate::Refused, Fate::Overwritten]);
}

#[test]
fn a_restored_object_keeps_what_the_release_never_had() {
    let all = "'f:metadata': {'f:annotations': {'f:meta.helm.sh/release-name': {}}}, 'f:spec': {'f:volumeName': {}, 'f:cpu': {}, 'f:old': {}}";
    let (result, _) =
        spec("volumeName: v, cpu: 500m, old: a", &[manager("restorer", all)], "cpu: 0.5, old: a", "cpu: 0.5");
    assert_eq!(result, r#"{"cpu":0.5,"volumeName":"v"}"#);
}

#[test]
fn an_operator_with_helm_inside_keeps_its_finalizer() {
    let managers = [manager(
        "helm-controller",
        r#"'f:metadata': {'f:finalizers': {'v:"guard"': {}}}, 'f:spec': {'f:a': {}}"#,
    )];
    let (handover, live) = decide(
        DEPLOYMENT,
        "metadata: {finalizers: [guard]}, spec: {a: 1}",
        &managers,
        "spec: {a: 1}",
        "spec: {}",
    );
    assert_eq!(json::to_go_string(&handover.patch(&live)), r#"{"spec":{"a":null}}"#);
}

#[test]
fn a_default_goes_with_what_it_was_derived_from() {
    let pod = |fields: &str| format!("template: {{spec: {{{fields}}}}}");
    let ours = [manager("helm/apply", "'f:spec': {'f:template': {'f:spec': {'f:serviceAccountName': {}}}}")];
    let (result, _) = spec(
        &format!(
            "strategy: {{type: RollingUpdate, rollingUpdate: {{maxSurge: 1}}}}, {}",
            pod("serviceAccountName: a, serviceAccount: a")
        ),
        &ours,
        &pod("serviceAccountName: a"),
        &format!("strategy: {{type: Recreate}}, {}", pod("")),
    );
    assert_eq!(result, r#"{"strategy":{"type":"Recreate"},"template":{"spec":{}}}"#);
}

#[test]
fn what_the_server_filled_in_for_a_null_stays() {
    let ours = [manager("helm/apply", "'f:spec': {'f:class': {}}")];
    assert_eq!(spec("class: filled", &ours, "class: null", "class: null").0, r#"{"class":"filled"}"#);
    assert_eq!(spec("class: given", &ours, "class: given", "class: null").0, "{}");
}

#[test]
fn ports_are_told_apart_by_their_protocol() {
    let fields = r#"'f:spec': {'f:ports': {'k:{"port":53,"protocol":"TCP"}': {'.': {}, 'f:port': {}}, 'k:{"port":53,"protocol":"UDP"}': {'.': {}, 'f:port': {}}}}"#;
    let live = "ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]";
    let (result, _) = spec(live, &[manager("helm/apply", fields)], live, "ports: [{port: 53}]");
    assert_eq!(result, r#"{"ports":[{"port":53,"protocol":"TCP"}]}"#);
}

#[test]
fn the_owners_are_rewritten_only_when_they_must_be() {
    let managers = |who| {
        decide(
            DEPLOYMENT,
            "spec: {replicas: 1}",
            &[manager(who, REPLICAS)],
            "spec: {replicas: 1}",
            "spec: {replicas: 2}",
        )
        .0
        .managers
    };
    assert_eq!(managers("helm/apply"), None);
    assert_eq!(managers("helm"), Some(vec![parse_text(&manager("helm/apply", REPLICAS)).unwrap()]));
}
