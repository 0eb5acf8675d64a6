//! The kinds of problem that a [`Diagnostic`](crate::Diagnostic) can report.

/// A kind of problem. Reports and `--ignore` write it in kebab case, and those names are stable.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    // Any input.
    /// A file or a stream cannot be read or written.
    Io,
    /// An input passes a [limit](crate::limits).
    Limit,
    /// The run was cancelled, or stopped by a signal.
    Interrupted,
    /// Arguments do not go together.
    Usage,
    /// A file is not text.
    NotUtf8,
    /// A text is not YAML.
    YamlSyntax,
    /// A text is not JSON.
    JsonSyntax,
    /// A regular expression does not compile.
    RegexSyntax,
    /// A setting that must hold YAML does not.
    InvalidYaml,
    /// A version or a constraint cannot be read.
    InvalidVersion,
    /// A link leaves the source's folder.
    OutsideLink,
    /// A download, an artifact or a record is larger than its place allows.
    TooLarge,

    // Values.
    /// The values are not a map.
    InvalidValues,
    /// A file of values is encrypted.
    Encrypted,
    /// A `--set` flag cannot be read.
    InvalidSet,
    /// The chart's `values.schema.json` refuses a value.
    ValuesSchema,
    /// Nothing in the source reads this key.
    UnknownKey,
    /// A map stands where the source wants a list, or the like.
    WrongShape,
    /// A string such as `"false"` stands in a condition, where it counts as true.
    TextInCondition,
    /// A key is given twice in one map.
    RepeatedKey,
    /// A document of values ends early, and the lines after it are lost.
    UnreadText,
    /// Dots in a `--set` key make nested maps where one key belongs.
    DottedKey,
    /// YAML changes what was typed, or a template prints it in another form.
    YamlTrap,
    /// A value would change the structure of the YAML that it is put into.
    YamlSyntaxInValue,

    // Charts and packages.
    /// A chart cannot be loaded.
    InvalidChart,
    /// A chart lacks a subchart that it declares.
    MissingDependency,
    /// The source rules this version of Kubernetes out.
    KubeVersion,
    /// A template cannot be parsed.
    TemplateSyntax,
    /// A template breaks while it runs.
    TemplateError,
    /// A template refuses its input, with `fail` or `required`.
    ChartRefused,
    /// What a template renders is not a YAML object.
    RenderedYaml,
    /// Nothing is rendered from the file that was asked for.
    NoSuchTemplate,
    /// A CUE module does not keep the package contract.
    InvalidPackage,
    /// A package keeps its own version of a library file.
    LibraryKept,
    /// A converted package does not render what its chart renders.
    ConversionDiffers,
    /// An exported chart would not render what its package renders.
    ExportDiffers,
    /// The target cannot express a part of the input.
    NotExportable,

    // Maintaining a package.
    /// A package does not say what it was converted from.
    NoOrigin,
    /// An edit and an upstream change touch the same lines.
    MergeConflict,
    /// A value has no proven place in the new version.
    NotMigrated,
    /// A test cannot be read, or asks for what is not supported.
    InvalidTest,
    /// An assertion of a test does not hold.
    TestFailed,

    // CUE.
    /// A text is not CUE.
    CueSyntax,
    /// An expression or a declaration has no meaning.
    CueInvalid,
    /// A reference finds nothing.
    CueUndefined,
    /// Two values do not unify.
    CueConflict,
    /// A closed struct does not allow a field.
    CueNotAllowed,
    /// A required field is missing.
    CueRequired,
    /// A value is not concrete where data is needed.
    CueIncomplete,
    /// A value depends on itself, or contains itself.
    CueCycle,
    /// The code refuses its input, with `error`.
    CueError,
    /// JSON, YAML or TOML cannot be decoded.
    CueData,
    /// A `@tag`, `@if` or `@embed` cannot be used.
    CueAttribute,
    /// An import cannot be found, or makes a cycle.
    CueImport,
    /// `cue.mod/module.cue` cannot be used.
    CueModule,
    /// The files of one folder name different packages.
    CuePackage,
    /// A folder has no CUE files.
    CueNoPackage,
    /// A module is written for a newer version of the language.
    CueLanguage,

    // Objects.
    /// A value has the wrong type.
    WrongType,
    /// The schema has no such field.
    UnknownField,
    /// A required field is absent or empty.
    MissingField,
    /// A value is not one of those allowed.
    InvalidChoice,
    /// A name, a label or a key has the wrong form.
    InvalidName,
    /// An address, a path, a schedule, base64 or a pattern has the wrong form.
    InvalidFormat,
    /// A size or an amount of CPU cannot be read.
    InvalidQuantity,
    /// A number or a length is too small or too large.
    OutOfRange,
    /// A container requests more than its limit.
    RequestAboveLimit,
    /// Two fields do not go together.
    ConflictingFields,
    /// A controller's selector does not match its own pods.
    SelectorMismatch,
    /// A container mounts a volume that its pod lacks.
    MissingVolume,
    /// Two items of a list have one key.
    RepeatedItem,
    /// Two objects have one name.
    RepeatedObject,
    /// This version of Kubernetes no longer serves the API.
    RemovedApi,
    /// The cluster does not serve the kind.
    UnknownKind,
    /// A CEL rule of the CRD does not hold.
    CrdRule,
    /// A policy does not hold.
    Policy,
    /// `cuechart.dev/after` names an absent object, or makes a cycle.
    InvalidOrder,
    /// A hook names an event that Helm does not know.
    UnknownHook,
    /// The schemas of the nearest version of Kubernetes are used.
    OtherVersion,
    /// A file of CRDs holds none.
    InvalidCrd,
    /// A patch cannot be read or applied.
    InvalidPatch,

    // Releases.
    /// A name cannot be that of a release.
    InvalidReleaseName,
    /// A bundle is damaged, edited, or of another format version.
    InvalidBundle,
    /// The cluster is not as it was assumed to be when the bundle was sealed.
    FalseAssumption,
    /// The settings of the connection cannot be used.
    Kubeconfig,
    /// `HELM_DRIVER` says that the records are not Secrets.
    HelmDriver,
    /// The API server does not answer.
    ClusterUnreachable,
    /// The API server refuses a request.
    ClusterRefused,
    /// There is no such release in the cluster.
    NoRelease,
    /// The release has no such revision.
    NoRevision,
    /// The namespace does not exist.
    NoNamespace,
    /// The release is installed already.
    ReleaseExists,
    /// Another run holds the lock, or Helm left a pending revision.
    ReleaseBusy,
    /// The release cannot be locked, and the run goes on without.
    NoLock,
    /// An object or a release belongs to someone else.
    NotOwned,
    /// The namespace or an object is being deleted.
    BeingDeleted,
    /// A CRD would lose a stored version or a field.
    CrdDataLoss,
    /// A generated value cannot be kept.
    GeneratedSecret,
    /// A certificate that is kept has expired, or soon will.
    CertificateExpiry,
    /// A field that was edited by hand gets the source's value back.
    Overwritten,
    /// A field is left to the controller that has taken it.
    LeftToController,
    /// A release record cannot be read.
    InvalidRecord,
    /// A label for the record is one of Helm's own.
    InvalidLabel,
    /// An object has failed.
    NotReady,
    /// An object did not become ready, or go, in time.
    Timeout,
    /// The revision failed, and was undone.
    RolledBack,
    /// The revision failed, and could not be undone.
    RollbackFailed,
    /// An uninstall stopped before it deleted the release.
    NotUninstalled,

    // Registries and repositories.
    /// An address of a source cannot be read.
    InvalidReference,
    /// `CUE_REGISTRY` cannot be read.
    InvalidRegistry,
    /// A repository's name or address cannot be used.
    InvalidRepository,
    /// A repository's index cannot be read.
    InvalidIndex,
    /// An archive is damaged, or a path leaves it.
    InvalidArchive,
    /// A signing key cannot be read.
    InvalidKey,
    /// No repository has this name.
    NoSuchRepository,
    /// No version meets the constraint.
    NoSuchVersion,
    /// The server has no such thing.
    NotFound,
    /// The server wants other credentials.
    Unauthorized,
    /// The server does not answer.
    Unreachable,
    /// The server refuses for another reason.
    ServerRefused,
    /// A download ended early.
    BrokenDownload,
    /// Something is not in the cache, and the network may not be used.
    Offline,
    /// An artifact is not of the kind that was asked for.
    WrongArtifact,
    /// An archive is not the one that its digest names.
    WrongDigest,
    /// The key did not make the signature.
    WrongSignature,
    /// There is no signature to verify.
    Unsigned,
    /// A push would replace an artifact of another kind.
    TagInUse,
    /// What is to be published holds secrets.
    HoldsSecrets,
    /// The target takes plain objects, and cannot run the release's hooks.
    NeedsHooks,
    /// A parameter from Argo CD cannot be used.
    InvalidParameter,

    // Stacks.
    /// A stack does not keep the stack contract.
    InvalidStack,
    /// A stack has no releases, so pruning would uninstall them all.
    EmptyStack,
    /// Releases need each other.
    NeedsCycle,
    /// The stack has no release with this key.
    NoSuchRelease,
    /// The stack has no such environment.
    NoSuchEnvironment,
    /// An input of the stack has no value.
    MissingInput,
    /// The stack has no such input.
    UnknownInput,
    /// A secret of the stack cannot be read.
    MissingSecret,
    /// A lock file cannot be read.
    InvalidLock,
    /// A lock file does not match what it locks.
    StaleLock,
    /// A push would make Flux delete a release that may only have been renamed.
    WouldPrune,

    // Terraform, Pulumi and Bicep.
    /// A Terraform configuration cannot be read.
    InvalidHcl,
    /// A Terraform state cannot be read.
    InvalidState,
    /// An expression's value is not known.
    NotEvaluated,
    /// A module or a file is left out of an import.
    NotRead,
    /// A configuration has no release to import.
    NoReleases,
    /// A module or a resource has no instance.
    NoInstance,
    /// The instances of a resource are not known, so one stands for all.
    UnknownInstances,
    /// A setting has no counterpart on the other side.
    NoCounterpart,
    /// Dots in the name of a `set` block split a key.
    SplitKey,
    /// A value is set twice, and the last counts.
    SetTwice,
    /// Something is computed from an input or a secret that the export leaves open.
    ComputedFromInput,
    /// The target cannot give a chart an integer that it needs.
    InexactInteger,
    /// The chart that a package was exported to differs from it.
    ChartDiffers,

    // Repositories of values.
    /// A release's source or some of its values cannot be found, so it is not checked in full.
    Unresolved,
    /// `.cuechart.yaml`, or the comment that names a source, cannot be read.
    InvalidMapping,
    /// A file of saved schemas cannot be read.
    InvalidSchemas,

    // Output.
    /// Writing the file would destroy something.
    OutputFile,
    /// Writing into the folder would destroy something.
    OutputFolder,
    /// A file was replaced, and a copy of it kept.
    FileReplaced,
}

impl Code {
    /// Its name in reports, such as `unknown-key`.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}
