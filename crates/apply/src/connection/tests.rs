use super::*;

/// A folder with a kubeconfig `config` for `cluster` and `user`, which are the insides of flow maps.
fn folder(cluster: &str, user: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        "current-context: a\ncontexts: [{{name: a, context: {{cluster: c, user: u, namespace: ''}}}}]\n\
         clusters: [{{name: c, cluster: {{{cluster}}}}}]\nusers: [{{name: u, user: {{{user}}}}}]"
    );
    std::fs::write(folder.path().join("config"), text).unwrap();
    folder
}

/// In the variables, `~` is the folder.
fn resolve(
    folder: &tempfile::TempDir,
    overrides: Overrides,
    variables: &[(&str, &str)],
) -> Result<(kube::Config, Credentials), Diagnostic> {
    let variable = |name: &str| {
        let found = variables.iter().find(|(own, _)| *own == name);
        found.map(|(_, value)| value.replace('~', folder.path().to_str().unwrap()))
    };
    Connection::default().resolve_in(&overrides, &variable)
}

const NAMED: (&str, &str) = ("KUBECONFIG", "~/config");
const SERVER: &str = "server: 'https://cluster.example.com'";

#[test]
fn missing_files_and_empty_settings_are_passed_over() {
    let folder = folder(&format!("{SERVER}, certificate-authority-data: '', proxy-url: ''"), "token: ''");
    std::fs::write(folder.path().join("first"), "current-context: ''\nclusters: null\n").unwrap();
    std::fs::write(folder.path().join("comments"), "# Nothing yet.").unwrap();
    let list = ("KUBECONFIG", "~/missing::~/first:~/comments:~/config");
    let (config, _) = resolve(&folder, Overrides::default(), &[list]).unwrap();
    assert_eq!(
        (config.cluster_url.host(), config.default_namespace.as_str()),
        (Some("cluster.example.com"), "default")
    );
    assert!(config.auth_info.token.is_none() && config.root_cert.is_none() && config.proxy_url.is_none());
}

#[test]
fn a_pod_uses_its_own_account_only_if_there_is_no_kubeconfig() {
    let folder = folder(SERVER, "");
    let pod = [("HOME", "~"), ("KUBERNETES_SERVICE_HOST", "127.0.0.1"), ("KUBERNETES_SERVICE_PORT", "1")];
    let server = |variables: &[(&str, &str)]| {
        let variable = |name: &str| {
            let found = variables.iter().find(|(own, _)| *own == name);
            found.map(|(_, value)| value.replace('~', folder.path().to_str().unwrap()))
        };
        let context =
            Context::find(&Connection::default(), false, &variable).map_err(|error| error.to_string())?;
        Ok::<_, String>(context.cluster.str_in(&["server"]).unwrap().to_owned())
    };
    assert_eq!(server(&pod).unwrap(), "https://127.0.0.1:1");
    assert!(
        server(&[&pod[..], &[("KUBECONFIG", "~/missing")]].concat()).unwrap_err().contains("there is none")
    );
    std::fs::create_dir(folder.path().join(".kube")).unwrap();
    for (text, cause) in [
        ("token: 'hunter2", "is not YAML"),
        ("words", "is not a kubeconfig"),
        ("contexts: [{name: a}]", "no current"),
    ] {
        std::fs::write(folder.path().join(".kube/config"), text).unwrap();
        let said = server(&pod).unwrap_err();
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn overrides_win_and_need_no_kubeconfig() {
    let folder = folder(
        &format!("{SERVER}, tls-server-name: old, certificate-authority: missing"),
        "tokenFile: missing",
    );
    let overrides = Overrides {
        server: Some("127.0.0.1:6443".into()),
        token: Some("given".into()),
        is_insecure: true,
        as_user: Some("ann".into()),
        as_groups: vec!["ops".into()],
        ..Overrides::default()
    };
    for variables in [&[NAMED][..], &[]] {
        let (config, _) = resolve(&folder, overrides.clone(), variables).unwrap();
        assert_eq!(config.cluster_url, "https://127.0.0.1:6443");
        assert!(config.accept_invalid_certs && config.tls_server_name.is_none());
        assert_eq!(
            serde_json::json!(config.auth_info),
            serde_json::json!({"token": "given", "as": "ann", "as-groups": ["ops"]})
        );
    }
}

#[test]
fn no_token_goes_out_in_the_clear() {
    let (config, _) =
        resolve(&folder("server: 'http://127.0.0.1:1'", "token: t, as: ann"), Overrides::default(), &[NAMED])
            .unwrap();
    assert_eq!(serde_json::json!(config.auth_info), serde_json::json!({"as": "ann"}));
}

#[test]
fn proxies_are_chosen_as_kubectl_chooses_them() {
    let proxy = |cluster: &str, excepted: &str| {
        let variables = [NAMED, ("https_proxy", "proxy.example.com:3128"), ("NO_PROXY", excepted)];
        let (config, _) = resolve(&folder(cluster, ""), Overrides::default(), &variables).unwrap();
        config.proxy_url.map(|url| url.to_string()).unwrap_or_default()
    };
    assert_eq!(proxy(SERVER, "other.example.com,,10.0.0.0/8"), "http://proxy.example.com:3128/");
    for excepted in [".example.com", "*.example.com", "cluster.example.com:443", "*"] {
        assert_eq!(proxy(SERVER, excepted), "", "{excepted}");
    }
    for server in
        ["https://127.0.0.1:6443", "https://localhost", "https://[::1]:1", "http://cluster.example.com"]
    {
        assert_eq!(proxy(&format!("server: '{server}'"), "none"), "", "{server}");
    }
    assert_eq!(
        proxy("server: 'https://127.0.0.1', proxy-url: 'socks5://127.0.0.1:1080'", "*"),
        "socks5://127.0.0.1:1080/"
    );
}

#[test]
fn a_plugin_runs_again_only_when_its_token_has_run_out() {
    let folder =
        folder(SERVER, "exec: {command: sh, args: [SCRIPT], env: [{name: RUNS, value: SCRIPT.runs}]}");
    let [config, script] = ["config", "plugin"].map(|name| folder.path().join(name));
    std::fs::write(&script, r#"printf x >>"$RUNS"; echo "{\"status\": {\"token\": \"$(cat "$RUNS")\"}}""#)
        .unwrap();
    std::fs::write(
        &config,
        std::fs::read_to_string(&config).unwrap().replace("SCRIPT", script.to_str().unwrap()),
    )
    .unwrap();
    let (_, credentials) = resolve(&folder, Overrides::default(), &[NAMED]).unwrap();
    assert!(!credentials.answered(Some("x"), false), "a token that never worked has not run out");
    assert!(!credentials.answered(Some("x"), true));
    assert!(credentials.answered(Some("x"), false));
    assert!(credentials.answered(Some("x"), false), "a second request that used it gets the same new one");
    assert_eq!(credentials.token().as_deref(), Some("xx"));
}

#[test]
fn a_token_file_is_found_beside_its_kubeconfig_and_may_end_in_a_newline() {
    let folder = folder(SERVER, "tokenFile: token");
    std::fs::write(folder.path().join("token"), "abc\n").unwrap();
    assert_eq!(resolve(&folder, Overrides::default(), &[NAMED]).unwrap().1.token().as_deref(), Some("abc"));
}
