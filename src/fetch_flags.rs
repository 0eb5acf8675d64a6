//! The flags that say where a SOURCE is, and how to reach it.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cuechart::Source;
use cuechart::distribution::{Address, Found, signature_path};
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, SourceMap};
use cuechart_registry::{Client, Credentials, Places, PrivateKey, PublicKey, Settings, Tls, Wanted, shown};

use crate::{output, progress, report};

const HEADING: &str = "Registries and repositories";

/// Which version of a SOURCE is meant, and who must have signed it.
#[derive(clap::Args)]
#[command(next_help_heading = HEADING)]
pub struct SourceFlags {
    /// A version, or a constraint such as ^1.2 [default: the newest release]
    #[arg(long, value_name = "CONSTRAINT")]
    version: Option<String>,
    /// Without --version, consider pre-releases too
    #[arg(long)]
    devel: bool,
    /// The repository in which SOURCE is a name
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    #[command(flatten)]
    verify: VerifyFlag,
    #[command(flatten)]
    pub server: ServerFlags,
}

impl SourceFlags {
    /// Finds `source`, and gives the client that did.
    pub fn find(&self, source: &Path) -> Result<(Found, Client), Diagnostic> {
        self.find_version(source, self.version())
    }

    /// Where the source is and who must have signed it, as the fields of a stack's release. A login is left out.
    pub fn fields(&self, place: &dyn Fn(&Path) -> String) -> Map {
        let network = &self.server.network;
        let files = [
            ("verify", &self.verify.verify),
            ("caFile", &network.ca_file),
            ("certFile", &network.cert_file),
            ("keyFile", &network.key_file),
        ];
        let files = files.map(|(name, path)| (name, path.as_deref().map(place)));
        let texts = [("repository", self.repo.as_deref().map(shown)), ("version", self.version.clone())]
            .into_iter()
            .chain(files);
        let mut fields: Map = texts.filter_map(|(name, text)| Some((name, text?))).collect();
        network.plain_http.then(|| fields.insert("plainHttp", true));
        fields
    }

    /// What `--version` asks for.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// Like [`SourceFlags::find`], for another version.
    pub fn find_version(&self, source: &Path, version: Option<&str>) -> Result<(Found, Client), Diagnostic> {
        let client = self.server.client()?;
        let address = Address {
            source: source.into(),
            repository: self.repo.clone(),
            version: wanted(version, self.devel)?,
            key: self.verify.key()?,
            ..Address::default()
        };
        Ok((address.find(&client)?, client))
    }

    pub fn load(&self, source: &Path, sources: &SourceMap) -> Result<Source, Diagnostics> {
        self.load_version(source, self.version(), sources)
    }

    /// Like [`SourceFlags::load`], for another version.
    pub fn load_version(
        &self,
        source: &Path,
        version: Option<&str>,
        sources: &SourceMap,
    ) -> Result<Source, Diagnostics> {
        let load = || {
            let (found, client) = self.find_version(source, version)?;
            found.source(&client, sources)
        };
        let (loaded, warnings) =
            cuechart_data::parallel::both(load, || cuechart::source::leaving_links(source));
        report::print(&warnings, sources);
        loaded
    }
}

/// For commands that take two sources, where `--version` is about the newer.
#[derive(clap::Args)]
pub struct OldVersionFlag {
    /// The version of the old source, or a constraint [default: the newest release]
    #[arg(long = "old-version", id = "old_version", value_name = "CONSTRAINT", help_heading = HEADING)]
    pub version: Option<String>,
}

/// What `--version` and `--devel` ask for.
pub fn wanted(version: Option<&str>, devel: bool) -> Result<Wanted, Diagnostic> {
    if version.is_none() && devel { Ok(Wanted::newest()) } else { Wanted::parse(version.unwrap_or("")) }
}

#[derive(clap::Args)]
pub struct VerifyFlag {
    /// Refuse what this key has not signed: a public key of cosign's, or a keyring for Helm's .prov files
    #[arg(long, value_name = "KEY", help_heading = HEADING)]
    verify: Option<PathBuf>,
}

impl VerifyFlag {
    pub fn key(&self) -> Result<Option<PublicKey>, Diagnostic> {
        self.verify.as_deref().map(PublicKey::read).transpose()
    }
}

#[derive(clap::Args)]
pub struct SignFlag {
    /// Sign with this private key of cosign's, whose password is in COSIGN_PASSWORD
    #[arg(long, value_name = "KEY", help_heading = None)]
    sign: Option<PathBuf>,
}

impl SignFlag {
    pub fn key(&self) -> Result<Option<PrivateKey>, Diagnostic> {
        let password = || {
            std::env::var("COSIGN_PASSWORD")
                .or_else(|_| ask("The key's password: ").map(Option::unwrap_or_default))
        };
        self.sign.as_deref().map(|path| PrivateKey::read(path, password)).transpose()
    }
}

/// Writes the signature of the file at `path`, which holds `bytes`, beside it.
pub fn write_signature(key: Option<&PrivateKey>, path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    key.map_or(Ok(()), |key| output::write_file(&signature_path(path), key.sign(bytes)?.as_bytes()))
}

/// Asks for a password, if someone is there to ask.
fn ask(prompt: &str) -> Result<Option<String>, Diagnostic> {
    let answer = std::io::stdin().is_terminal().then(|| rpassword::prompt_password(prompt)).transpose();
    answer.map_err(|error| Diagnostic::io("read", "the terminal".as_ref(), &error))
}

/// For commands that talk to one server, which may therefore be given a password.
#[derive(clap::Args)]
#[command(next_help_heading = HEADING)]
pub struct ServerFlags {
    /// The user's name, in place of a saved login
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// The password; other users of this machine can see it
    #[arg(long, value_name = "TEXT", requires = "username")]
    password: Option<String>,
    /// Read the password from standard input
    #[arg(long, requires = "username", conflicts_with = "password")]
    password_stdin: bool,
    /// It can be read only once, and a command may have two sources.
    #[arg(skip)]
    given_password: OnceLock<String>,
    #[command(flatten)]
    network: NetworkFlags,
}

impl ServerFlags {
    pub fn settings(&self) -> Result<Settings, Diagnostic> {
        let credentials = |username: &String| {
            let password = match self.password.as_ref().or(self.given_password.get()) {
                Some(password) => password.clone(),
                None if self.password_stdin => std::io::read_to_string(std::io::stdin())
                    .map_err(|error| Diagnostic::io("read", "standard input".as_ref(), &error))?,
                None => ask("Password: ")?.ok_or_else(|| {
                    Diagnostic::error(Code::Usage, "--username needs --password-stdin or --password")
                })?,
            };
            let password = self.given_password.get_or_init(|| password);
            Ok::<_, Diagnostic>(Credentials {
                username: username.clone(),
                password: password.trim_end_matches(['\r', '\n']).into(),
            })
        };
        Ok(Settings {
            credentials: self.username.as_ref().map(credentials).transpose()?,
            ..self.network.settings()
        })
    }

    pub fn client(&self) -> Result<Client, Diagnostic> {
        self.settings().map(Client::new)
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = HEADING)]
pub struct NetworkFlags {
    /// Use only what is in the cache
    #[arg(long)]
    offline: bool,
    /// Talk to registries without TLS
    #[arg(long)]
    plain_http: bool,
    /// Trust the authorities in this PEM file too
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// A client certificate
    #[arg(long, value_name = "FILE", requires = "key_file")]
    cert_file: Option<PathBuf>,
    /// The client certificate's key
    #[arg(long, value_name = "FILE", requires = "cert_file")]
    key_file: Option<PathBuf>,
    /// Accept any server's certificate
    #[arg(long)]
    insecure_skip_tls_verify: bool,
}

impl NetworkFlags {
    fn settings(&self) -> Settings {
        let [ca_file, cert_file, key_file] =
            [&self.ca_file, &self.cert_file, &self.key_file].map(Clone::clone);
        Settings {
            places: Places::from_environment(),
            offline: self.offline,
            plain_http: self.plain_http,
            tls: Tls { ca_file, cert_file, key_file, is_insecure: self.insecure_skip_tls_verify },
            credentials: None,
            cue_registry: std::env::var("CUE_REGISTRY").unwrap_or_default(),
            watcher: Some(progress::watch_download),
        }
    }

    pub fn client(&self) -> Client {
        Client::new(self.settings())
    }
}
