//! Which certificates `--ca-file` makes acceptable, beside Helm.

use anyhow::{Context, Result};
use rcgen::{BasicConstraints, CertificateParams, ExtendedKeyUsagePurpose, IsCa, date_time_ymd};

use super::Test;
use super::scene::{Scene, has};
use crate::servers::{PASSWORD, Registry, USER};

pub const TESTS: &[Test] = &[("self-signed-certificates", self_signed)];

/// What `openssl req -x509` makes: a server's certificate that is an authority's too.
fn identity(name: &str, change: impl FnOnce(&mut CertificateParams)) -> Result<CertificateParams> {
    let mut identity = CertificateParams::new([name.into()])?;
    identity.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    change(&mut identity);
    Ok(identity)
}

fn self_signed(scene: &Scene<'_>) -> Result<()> {
    let login = format!("--username {USER} --password {PASSWORD}");
    let good = Registry::start_as(&scene.path("good"), Some(identity("127.0.0.1", |_| ())?))?;
    scene.chart(&[])?;
    scene.run("cuechart package chart")?;
    let place = format!("oci://{}/team", good.host);
    scene.run(&format!("cuechart push chart-1.0.0.tgz {place} --ca-file good/ca.crt {login}"))?;
    for program in ["helm", "cuechart"] {
        has(
            &scene.run(&format!("{program} show chart {place}/chart --ca-file good/ca.crt {login}"))?,
            &["1.0.0"],
        )?;
    }
    // A repository's client gets as far as this server's answer that it is no repository.
    let repository = format!("cuechart repo add good https://{} {login}", good.host);
    scene.fails(&format!("{repository} --ca-file good/ca.crt"), &["not-found"])?;
    scene.fails(&repository, &["unreachable", "--ca-file"])?;
    scene.run(&format!("cuechart show {place}/chart --insecure-skip-tls-verify {login}"))?;

    let local = "127.0.0.1";
    let only_clients = vec![ExtendedKeyUsagePurpose::ClientAuth];
    for (folder, trusted, identity, cause) in [
        ("stranger", "good", identity(local, |_| ())?, "invalid peer certificate"),
        ("name", "name", identity("other.test", |_| ())?, "not valid for name"),
        ("expired", "expired", identity(local, |own| own.not_after = date_time_ymd(2001, 1, 1))?, "Expired"),
        ("early", "early", identity(local, |own| own.not_before = date_time_ymd(3001, 1, 1))?, "NotValidYet"),
        (
            "purpose",
            "purpose",
            identity(local, |own| own.extended_key_usages = only_clients)?,
            "InvalidPurpose",
        ),
    ] {
        let bad = Registry::start_as(&scene.path(folder), Some(identity))?;
        let line = format!("show chart oci://{}/team/chart --ca-file {trusted}/ca.crt {login}", bad.host);
        scene.fails(&format!("cuechart {line}"), &["unreachable", cause]).context(folder)?;
        scene.fails(&format!("helm {line}"), &["x509"]).context(folder)?;
    }
    Ok(())
}
