//! Answering a registry's challenge, with a password or with a token from its token service.

use cuechart_data::{Code, Diagnostic};
use url::Url;

use crate::address::follow;
use crate::http::Request;
use crate::logins::{self, Login};
use crate::{Client, Reference, Result};

const LONGEST_TOKEN: u64 = 1 << 20;

impl Client {
    /// The `Authorization` that answers `challenge` from `registry`, if there is any to give.
    pub(crate) fn answer(&self, host: &str, registry: &Url, challenge: &str) -> Result<Option<String>> {
        let login = match &self.settings.credentials {
            Some(credentials) => Some(Login::Password(credentials.clone())),
            None => logins::find(&self.settings.places, host)?,
        };
        let (scheme, rest) = challenge.split_once(' ').unwrap_or((challenge, ""));
        let parameters = parameters(rest);
        let realm = parameters.iter().find(|(name, _)| name == "realm");
        match (login, realm.filter(|_| scheme.eq_ignore_ascii_case("bearer"))) {
            (Some(Login::AccessToken(token)), _) => Ok(Some(format!("Bearer {token}"))),
            (login, Some((_, realm))) => {
                self.token(host, follow(registry, realm)?, &parameters, login).map(Some)
            }
            (Some(Login::Password(credentials)), None) => Ok(Some(credentials.header())),
            _ => Ok(None),
        }
    }

    fn token(
        &self,
        host: &str,
        mut realm: Url,
        parameters: &[(String, &str)],
        login: Option<Login>,
    ) -> Result<String> {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        for (name, value) in parameters {
            match name.as_str() {
                "service" => _ = form.append_pair(name, value),
                "scope" => _ = form.extend_pairs(value.split(' ').map(|scope| (name, scope))),
                _ => {}
            }
        }
        let body;
        let request = if let Some(Login::RefreshToken(token)) = &login {
            form.extend_pairs([
                ("grant_type", "refresh_token"),
                ("client_id", "cuechart"),
                ("refresh_token", token),
            ]);
            body = form.finish();
            let body = Some(("application/x-www-form-urlencoded", body.as_bytes()));
            Request { method: "POST", body, has_secret_body: true, ..Request::get(realm) }
        } else {
            realm.query_pairs_mut().extend_pairs(url::form_urlencoded::parse(form.finish().as_bytes()));
            let password =
                if let Some(Login::Password(credentials)) = login { Some(credentials) } else { None };
            Request { authorization: password.map(|credentials| credentials.header()), ..Request::get(realm) }
        };
        let name = format!("a token for {host}");
        let bytes = self.http.send(&request, &self.settings.tls)?.success(&name)?.read(
            &name,
            LONGEST_TOKEN,
            &|_| {},
        )?;
        let answer: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let token = ["token", "access_token"]
            .iter()
            .find_map(|key| answer[key].as_str().filter(|text| !text.is_empty()));
        token.map(|token| format!("Bearer {token}")).ok_or_else(|| {
            Diagnostic::error(Code::Unauthorized, format!("the token service of {host} gave no token"))
        })
    }

    /// Tries the credentials of the settings on the registry, and saves them if it accepts them.
    pub fn log_in(&self, registry: &Reference) -> Result<()> {
        let registry = Reference { path: String::new(), ..registry.clone() };
        self.repository(&registry, self.settings.plain_http)?.ping()?;
        logins::set(&self.settings.places, &registry.host, self.settings.credentials.as_ref()).map(drop)
    }

    /// Forgets the login that [`Client::log_in`] saved.
    pub fn log_out(&self, registry: &Reference) -> Result<()> {
        if logins::set(&self.settings.places, &registry.host, None)? {
            return Ok(());
        }
        Err(Diagnostic::error(
            Code::NotFound,
            format!("cuechart has no login of its own for {}", registry.host),
        )
        .with_help("Helm's and Docker's logins are only read; log out with those programs"))
    }
}

/// The `name="value"` pairs of a challenge. A quoted value may hold commas.
fn parameters(mut rest: &str) -> Vec<(String, &str)> {
    let mut pairs = Vec::new();
    while let Some((name, after)) = rest.split_once('=') {
        let (value, after) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => after.split_once(',').unwrap_or((after, "")),
        };
        pairs.push((name.trim_matches([' ', ',']).to_ascii_lowercase(), value));
        rest = after;
    }
    pairs
}
