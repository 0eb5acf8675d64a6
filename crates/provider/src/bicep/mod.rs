//! The extension for `bicep local-deploy`.

mod protocol;
mod types;

use std::io;
use std::path::Path as FilePath;
use std::sync::Arc;

use bytes::Bytes;
use cuechart_apply::History;
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Path, Step, json};
use cuechart_engine::live::Live;
use tonic::Status;

use crate::grpc::{self, Control, Service, unary};
use crate::settings::{Message, Settings, camel_case};
use protocol::{Error, Failure, Reference, Resource, Response, Specification};

/// With `--socket PATH`, serves the Bicep that started this process. With `--types DIR`, writes the type files.
pub fn main() -> io::Result<()> {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).filter(|argument| argument != "--wait-for-debugger").collect();
    match &arguments[..] {
        [flag, socket] if flag == "--socket" => {
            let result = grpc::serve(
                grpc::listen(socket.as_ref())?,
                None,
                Extension(crate::release::registry_client()),
                || {},
            );
            std::fs::remove_file(socket).or(Ok(())).and(result)
        }
        [flag, folder] if flag == "--types" => {
            let types = types::files();
            std::fs::create_dir_all(folder)?;
            let mut files = types.files.into_iter().chain([("index.json".into(), types.index)]);
            files.try_for_each(|(name, text)| std::fs::write(FilePath::new(folder).join(name), text))
        }
        _ => Err(io::Error::other("Bicep starts this with --socket PATH; --types DIR writes its type files")),
    }
}

struct Extension(cuechart_registry::Client);

/// Gives the read-only properties.
type Work<'a> = &'a dyn Fn(&Settings, &Arc<Live>) -> Result<Map, Diagnostics>;

impl Service for Extension {
    fn call(&self, method: &str, request: Bytes, _: &Control) -> Result<Vec<u8>, Status> {
        let of_reference = |Reference { identifiers, config, kind, api_version }| Specification {
            config,
            kind,
            api_version,
            properties: identifiers,
        };
        match method.trim_start_matches("/extension.BicepExtension/") {
            "CreateOrUpdate" => {
                unary(request, |request| respond(request, &|settings, cluster| self.apply(settings, cluster)))
            }
            "Preview" => unary(request, |request| {
                respond(request, &|settings, cluster| self.preview(settings, cluster))
            }),
            "Get" => unary(request, |request| respond(of_reference(request), &get)),
            "Delete" => unary(request, |request| {
                respond(of_reference(request), &|settings, cluster| {
                    settings.uninstall(cluster).map(|()| Map::new())
                })
            }),
            "GetTypeFiles" => unary(request, |()| types::files()),
            "Ping" => Ok(Vec::new()),
            _ => Err(Status::unimplemented(method)),
        }
    }
}

impl Extension {
    fn apply(&self, settings: &Settings, cluster: &Arc<Live>) -> Result<Map, Diagnostics> {
        let loaded = settings.load(&self.0, None)?;
        let outcome = loaded.apply(cluster, &loaded.options())?;
        let mut outputs = outputs(&loaded.version(), outcome.revision, "deployed");
        outputs.insert("notes", outcome.notes);
        Ok(outputs)
    }

    fn preview(&self, settings: &Settings, cluster: &Arc<Live>) -> Result<Map, Diagnostics> {
        let loaded = settings.load(&self.0, None)?;
        let forecast =
            loaded.subject()?.forecast(cluster, &loaded.options(), &|progress| settings.hear(progress))?;
        let Some(forecast) = forecast else {
            return Ok(Map::from_iter([("sourceVersion", loaded.version())]));
        };
        let revision = forecast.history.next_revision() - u32::from(!forecast.is_change());
        let mut outputs = outputs(&loaded.version(), revision, "deployed");
        outputs.insert("changes", forecast.diff.text(Default::default()));
        Ok(outputs)
    }
}

fn get(settings: &Settings, cluster: &Arc<Live>) -> Result<Map, Diagnostics> {
    let name = settings.text("name").unwrap_or("");
    cuechart_engine::release::check_name(name)?;
    let history = History::read(&cluster.0, settings.text("namespace").unwrap_or("default"), name)?;
    let last = history.record(None)?;
    Ok(outputs(last.text(&["chart", "metadata", "version"]), last.revision(), last.status()))
}

fn outputs(version: &str, revision: u32, status: &str) -> Map {
    Map::from_iter([
        ("sourceVersion", Node::from(version)),
        ("revision", i64::from(revision).into()),
        ("status", status.into()),
    ])
}

fn respond(request: Specification, work: Work<'_>) -> Response {
    // The parser's words could quote a secret.
    let parse = |what: &str, text: &str| {
        let object = json::parse(text).ok().filter(|node| node.as_map().is_some());
        object.ok_or_else(|| Diagnostic::error(Code::JsonSyntax, format!("{what} is not an object in JSON")))
    };
    let properties = parse("the resource", &request.properties);
    let settings = Settings::new(properties.as_ref().unwrap_or(&Node::default()));
    let result = (|| {
        if request.kind != types::RESOURCE {
            return Err(Diagnostic::error(
                Code::UnknownKind,
                format!("the extension has no resource {:?}", request.kind),
            )
            .into());
        }
        let config = properties.and_then(|_| {
            parse("the extension's configuration", request.config.as_deref().unwrap_or("{}"))
        })?;
        work(&settings, &crate::cluster::connect(&config)?)
    })();
    let (errors, warnings): (Vec<_>, Vec<_>) = settings
        .messages(result.as_ref().err().cloned().unwrap_or_default())
        .into_iter()
        .partition(|message| message.is_error);
    let Ok(mut properties) = result else {
        let details: Vec<Error> = errors.iter().map(error).collect();
        let first = details.first().cloned().unwrap_or_default();
        let error = Error { details: if details.len() > 1 { details } else { Vec::new() }, ..first };
        return Response { resource: None, failure: Some(Failure { error: Some(error) }) };
    };
    let identifiers = [
        ("name", settings.text("name").unwrap_or("")),
        ("namespace", settings.text("namespace").unwrap_or("default")),
    ];
    let given = settings
        .fields
        .iter()
        .filter(|(name, _)| types::is_readable(name))
        .map(|(name, value)| (name.as_str(), value.clone()));
    given
        .chain(identifiers.map(|(name, text)| (name, text.into())))
        .for_each(|(name, value)| _ = properties.insert(name, value));
    properties
        .insert("warnings", Vec::from_iter(warnings.into_iter().map(|warning| Node::from(warning.summary))));
    let resource = Resource {
        kind: request.kind,
        api_version: request.api_version,
        identifiers: json::to_string(&Map::from_iter(identifiers).into()),
        properties: json::to_string(&properties.into()),
        status: Some("Succeeded".into()),
    };
    Response { resource: Some(resource), failure: None }
}

fn error(message: &Message) -> Error {
    let step = |step: &Step| match step {
        Step::Key(key) => format!("/{}", key.as_str().replace('~', "~0").replace('/', "~1")),
        Step::Index(index) => format!("/{index}"),
    };
    Error {
        code: camel_case(&format!("_{}", message.code).replace('-', "_")),
        target: message
            .path
            .as_ref()
            .map(|Path(steps)| format!("/properties{}", String::from_iter(steps.iter().map(step)))),
        message: format!("{}\n{}", message.summary, message.detail(camel_case)),
        details: Vec::new(),
    }
}
