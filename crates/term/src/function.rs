//! The functions that terms call: what each takes, gives, does besides, and shares with its arguments.

use cuechart_data::Kinds;

/// What a parameter is converted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// A string.
    Text,
    /// A number.
    Number,
    /// A list.
    List,
    /// A map.
    Map,
    /// Anything, all of which may show in the result.
    Data,
    /// Anything that converts to a number.
    Numeric,
    /// The dot of a template, of which an unknown part is read.
    Context,
}

/// What a call does besides giving a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing.
    Pure,
    /// In a template, it changes its first argument. As a term, it gives the changed copy.
    Writes,
    /// It draws at random. The term's last argument names the draw.
    Draws,
    /// It reads the clock, the cluster or the templates.
    Outside,
}

/// Which of its arguments' dicts a function's result may be or hold, so that a write to one shows in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// None.
    Nothing,
    /// It is one of the arguments.
    Argument,
    /// It is a part of an argument.
    Part,
    /// It is a new map or list of arguments, or of their parts.
    Parts,
}

/// What is known of a function.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// In the template's order. `None` if nothing may be assumed of how it treats its arguments.
    pub parameters: Option<&'static [Takes]>,
    /// The kinds of its result.
    pub result: Kinds,
    /// What else it does.
    pub effect: Effect,
    /// What its result has in common with its arguments.
    pub sharing: Sharing,
}

const fn untyped(result: Kinds) -> Signature {
    Signature { parameters: None, result, effect: Effect::Pure, sharing: Sharing::Nothing }
}

const fn typed(parameters: &'static [Takes], result: Kinds) -> Signature {
    Signature { parameters: Some(parameters), ..untyped(result) }
}

impl Signature {
    const fn with(self, effect: Effect) -> Signature {
        Signature { effect, ..self }
    }

    const fn sharing(self, sharing: Sharing) -> Signature {
        Signature { sharing, ..self }
    }
}

impl Function {
    /// The function that a template means by `name`. One such as `mustMerge` differs from `merge` only in how it
    /// fails.
    pub fn called(name: &str) -> Option<Function> {
        let plain = match name.strip_prefix("must").map(|rest| rest.trim_start_matches('_')) {
            Some(rest) => rest.get(..1)?.to_lowercase() + rest.get(1..)?,
            None => name.to_owned(),
        };
        match plain.as_str() {
            "tuple" => Some(Function::List),
            "push" => Some(Function::Append),
            "biggest" => Some(Function::Max),
            "trimall" => Some(Function::TrimAll),
            "date_in_zone" => Some(Function::DateInZone),
            "date_modify" => Some(Function::DateModify),
            plain => Function::named(plain),
        }
    }

    /// Whether two calls with the same arguments may differ.
    pub fn is_impure(self) -> bool {
        matches!(self.signature().effect, Effect::Draws | Effect::Outside)
    }

    /// Whether it draws at random.
    pub fn is_random(self) -> bool {
        self.signature().effect == Effect::Draws
    }

    /// Whether it runs its first argument as template text.
    pub fn runs_tpl(self) -> bool {
        matches!(self, Function::Tpl | Function::TplYaml | Function::Render)
    }

    /// Whether it merges maps at every depth.
    pub fn merges(self) -> bool {
        matches!(self, Function::Merge | Function::MergeOverwrite)
    }

    /// Whether it reads its argument as YAML, and fails if that is none.
    pub fn parses(self) -> bool {
        matches!(self, Function::Parse | Function::ParseAll)
    }

    /// Whether it prints data as JSON.
    pub fn prints_json(self) -> bool {
        matches!(self, Function::ToJson | Function::ToPrettyJson | Function::ToRawJson)
    }

    /// Whether it prints data as text that YAML reads back as that data.
    pub fn prints_data(self) -> bool {
        self.prints_json() || matches!(self, Function::ToYaml | Function::ToYamlPretty | Function::Quote)
    }
}

macro_rules! functions {
    ($($variant:ident $name:literal $signature:expr;)*) => {
        /// One of Helm's template functions, or one of the few that the passes add.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Function {
            /// Its name in a template.
            pub fn name(self) -> &'static str {
                match self {
                    $(Function::$variant => $name,)*
                }
            }

            fn named(name: &str) -> Option<Function> {
                match name {
                    $($name => Some(Function::$variant),)*
                    _ => None,
                }
            }

            /// What is known of it.
            pub fn signature(self) -> Signature {
                use Effect::{Draws, Outside, Writes};
                use Sharing::{Argument, Part, Parts};
                use Takes::{Context, Data, List, Map, Number, Numeric, Text};
                match self {
                    $(Function::$variant => $signature,)*
                }
            }
        }
    };
}

functions! {
    // Logic and types.
    And "and" untyped(Kinds::ANY).sharing(Argument);
    Or "or" untyped(Kinds::ANY).sharing(Argument);
    Default "default" untyped(Kinds::ANY).sharing(Argument);
    Coalesce "coalesce" untyped(Kinds::ANY).sharing(Argument);
    Ternary "ternary" untyped(Kinds::ANY).sharing(Argument);
    Required "required" untyped(Kinds::ANY).sharing(Argument);
    Not "not" untyped(Kinds::BOOL);
    Empty "empty" untyped(Kinds::BOOL);
    Eq "eq" untyped(Kinds::BOOL);
    Ne "ne" untyped(Kinds::BOOL);
    All "all" untyped(Kinds::BOOL);
    Any "any" untyped(Kinds::BOOL);
    DeepEqual "deepEqual" untyped(Kinds::BOOL);
    KindIs "kindIs" untyped(Kinds::BOOL);
    TypeIs "typeIs" untyped(Kinds::BOOL);
    TypeIsLike "typeIsLike" untyped(Kinds::BOOL);
    Lt "lt" typed(&[Number, Number], Kinds::BOOL);
    Le "le" typed(&[Number, Number], Kinds::BOOL);
    Gt "gt" typed(&[Number, Number], Kinds::BOOL);
    Ge "ge" typed(&[Number, Number], Kinds::BOOL);
    KindOf "kindOf" typed(&[Data], Kinds::STRING);
    TypeOf "typeOf" typed(&[Data], Kinds::STRING);
    Len "len" typed(&[Data], Kinds::INT);
    Fail "fail" typed(&[Text], Kinds::NONE);
    Call "call" untyped(Kinds::ANY);
    DeepCopy "deepCopy" untyped(Kinds::ANY);

    // Text.
    Trim "trim" typed(&[Text], Kinds::STRING);
    Upper "upper" typed(&[Text], Kinds::STRING);
    Lower "lower" typed(&[Text], Kinds::STRING);
    Title "title" typed(&[Text], Kinds::STRING);
    Quote "quote" typed(&[Text], Kinds::STRING);
    Base "base" typed(&[Text], Kinds::STRING);
    B64enc "b64enc" typed(&[Text], Kinds::STRING);
    B64dec "b64dec" typed(&[Text], Kinds::STRING);
    Sha1sum "sha1sum" typed(&[Text], Kinds::STRING);
    Sha256sum "sha256sum" typed(&[Text], Kinds::STRING);
    TrimAll "trimAll" typed(&[Text, Text], Kinds::STRING);
    TrimPrefix "trimPrefix" typed(&[Text, Text], Kinds::STRING);
    TrimSuffix "trimSuffix" typed(&[Text, Text], Kinds::STRING);
    RegexFind "regexFind" typed(&[Text, Text], Kinds::STRING);
    Contains "contains" typed(&[Text, Text], Kinds::BOOL);
    HasPrefix "hasPrefix" typed(&[Text, Text], Kinds::BOOL);
    HasSuffix "hasSuffix" typed(&[Text, Text], Kinds::BOOL);
    RegexMatch "regexMatch" typed(&[Text, Text], Kinds::BOOL);
    SemverCompare "semverCompare" typed(&[Text, Text], Kinds::BOOL);
    Replace "replace" typed(&[Text, Text, Text], Kinds::STRING);
    RegexReplaceAll "regexReplaceAll" typed(&[Text, Text, Text], Kinds::STRING);
    RegexReplaceAllLiteral "regexReplaceAllLiteral" typed(&[Text, Text, Text], Kinds::STRING);
    Repeat "repeat" typed(&[Number, Text], Kinds::STRING);
    Trunc "trunc" typed(&[Number, Text], Kinds::STRING);
    Substr "substr" typed(&[Number, Number, Text], Kinds::STRING);
    SplitList "splitList" typed(&[Text, Text], Kinds::LIST);
    RegexSplit "regexSplit" typed(&[Text, Text, Number], Kinds::LIST);
    Split "split" typed(&[Text, Text], Kinds::MAP);
    Semver "semver" typed(&[Text], Kinds::MAP);
    Join "join" typed(&[Text, Data], Kinds::STRING);
    Print "print" untyped(Kinds::STRING);
    Println "println" untyped(Kinds::STRING);
    Printf "printf" untyped(Kinds::STRING);
    ToString "toString" untyped(Kinds::STRING);
    Cat "cat" untyped(Kinds::STRING);
    Squote "squote" untyped(Kinds::STRING);
    Indent "indent" untyped(Kinds::STRING);
    Nindent "nindent" untyped(Kinds::STRING);
    Html "html" untyped(Kinds::STRING);
    Js "js" untyped(Kinds::STRING);
    Urlquery "urlquery" untyped(Kinds::STRING);
    Untitle "untitle" untyped(Kinds::STRING);
    Swapcase "swapcase" untyped(Kinds::STRING);
    Initials "initials" untyped(Kinds::STRING);
    Camelcase "camelcase" untyped(Kinds::STRING);
    Snakecase "snakecase" untyped(Kinds::STRING);
    Kebabcase "kebabcase" untyped(Kinds::STRING);
    Nospace "nospace" untyped(Kinds::STRING);
    Plural "plural" untyped(Kinds::STRING);
    Abbrev "abbrev" untyped(Kinds::STRING);
    Abbrevboth "abbrevboth" untyped(Kinds::STRING);
    Wrap "wrap" untyped(Kinds::STRING);
    WrapWith "wrapWith" untyped(Kinds::STRING);
    Hello "hello" untyped(Kinds::STRING);
    RegexQuoteMeta "regexQuoteMeta" untyped(Kinds::STRING);
    B32enc "b32enc" untyped(Kinds::STRING);
    B32dec "b32dec" untyped(Kinds::STRING);
    Sha512sum "sha512sum" untyped(Kinds::STRING);
    Adler32sum "adler32sum" untyped(Kinds::STRING);
    DecryptAes "decryptAES" untyped(Kinds::STRING);
    DerivePassword "derivePassword" untyped(Kinds::STRING);
    Dir "dir" untyped(Kinds::STRING);
    Clean "clean" untyped(Kinds::STRING);
    Ext "ext" untyped(Kinds::STRING);
    OsBase "osBase" untyped(Kinds::STRING);
    OsDir "osDir" untyped(Kinds::STRING);
    OsClean "osClean" untyped(Kinds::STRING);
    OsExt "osExt" untyped(Kinds::STRING);
    UrlJoin "urlJoin" untyped(Kinds::STRING);
    Seq "seq" untyped(Kinds::STRING);
    IsAbs "isAbs" untyped(Kinds::BOOL);
    OsIsAbs "osIsAbs" untyped(Kinds::BOOL);
    RegexFindAll "regexFindAll" untyped(Kinds::ANY);
    ToStrings "toStrings" untyped(Kinds::ANY);
    Splitn "splitn" untyped(Kinds::ANY);
    UrlParse "urlParse" untyped(Kinds::ANY);
    BuildCustomCert "buildCustomCert" untyped(Kinds::ANY);

    // Numbers.
    Add "add" typed(&[Number, Number], Kinds::INT);
    Sub "sub" typed(&[Number, Number], Kinds::INT);
    Mul "mul" typed(&[Number, Number], Kinds::INT);
    Div "div" typed(&[Number, Number], Kinds::INT);
    Mod "mod" typed(&[Number, Number], Kinds::INT);
    Max "max" typed(&[Number, Number], Kinds::INT);
    Min "min" typed(&[Number, Number], Kinds::INT);
    Addf "addf" typed(&[Number, Number], Kinds::NUMBER);
    Subf "subf" typed(&[Number, Number], Kinds::NUMBER);
    Mulf "mulf" typed(&[Number, Number], Kinds::NUMBER);
    Divf "divf" typed(&[Number, Number], Kinds::NUMBER);
    Floor "floor" typed(&[Number], Kinds::INT);
    Ceil "ceil" typed(&[Number], Kinds::INT);
    Int "int" typed(&[Numeric], Kinds::INT);
    Float64 "float64" typed(&[Numeric], Kinds::NUMBER);
    Until "until" typed(&[Number], Kinds::LIST);
    Int64 "int64" untyped(Kinds::INT);
    Atoi "atoi" typed(&[Text], Kinds::INT);
    Add1 "add1" untyped(Kinds::INT);
    ToDecimal "toDecimal" untyped(Kinds::INT);
    Add1f "add1f" untyped(Kinds::NUMBER);
    Maxf "maxf" untyped(Kinds::NUMBER);
    Minf "minf" untyped(Kinds::NUMBER);
    Round "round" untyped(Kinds::NUMBER);
    UntilStep "untilStep" untyped(Kinds::ANY);

    // Lists and maps.
    Reverse "reverse" typed(&[List], Kinds::LIST).sharing(Parts);
    Uniq "uniq" typed(&[List], Kinds::LIST).sharing(Parts);
    Compact "compact" typed(&[List], Kinds::LIST).sharing(Parts);
    Rest "rest" typed(&[List], Kinds::LIST).sharing(Parts);
    Initial "initial" typed(&[List], Kinds::LIST).sharing(Parts);
    SortAlpha "sortAlpha" typed(&[List], Kinds::LIST);
    Last "last" typed(&[List], Kinds::ANY).sharing(Part);
    Has "has" typed(&[Data, List], Kinds::BOOL);
    Without "without" typed(&[List, List], Kinds::LIST).sharing(Parts);
    Keys "keys" typed(&[Map], Kinds::LIST);
    Values "values" typed(&[Map], Kinds::LIST).sharing(Parts);
    Omit "omit" typed(&[Map, List], Kinds::MAP).sharing(Parts);
    Pick "pick" typed(&[Map, List], Kinds::MAP).sharing(Parts);
    Merge "merge" typed(&[Map, Map], Kinds::MAP).sharing(Parts).with(Writes);
    MergeOverwrite "mergeOverwrite" typed(&[Map, Map], Kinds::MAP).sharing(Parts).with(Writes);
    Set "set" untyped(Kinds::MAP).with(Writes);
    Unset "unset" untyped(Kinds::MAP).with(Writes);
    Dict "dict" untyped(Kinds::MAP);
    HasKey "hasKey" untyped(Kinds::BOOL);
    First "first" untyped(Kinds::ANY).sharing(Part);
    Dig "dig" untyped(Kinds::ANY).sharing(Part);
    Get "get" untyped(Kinds::ANY).sharing(Part);
    Index "index" untyped(Kinds::ANY).sharing(Part);
    List "list" untyped(Kinds::ANY).sharing(Parts);
    Append "append" untyped(Kinds::ANY).sharing(Parts);
    Prepend "prepend" untyped(Kinds::ANY).sharing(Parts);
    Concat "concat" untyped(Kinds::ANY).sharing(Parts);
    Pluck "pluck" untyped(Kinds::ANY).sharing(Parts);
    Slice "slice" untyped(Kinds::ANY).sharing(Parts);
    Chunk "chunk" untyped(Kinds::ANY).sharing(Parts);

    // Formats.
    ToYaml "toYaml" typed(&[Data], Kinds::STRING);
    ToJson "toJson" typed(&[Data], Kinds::STRING);
    FromYaml "fromYaml" typed(&[Text], Kinds::MAP);
    FromJson "fromJson" typed(&[Text], Kinds::MAP);
    FromYamlArray "fromYamlArray" typed(&[Text], Kinds::LIST);
    FromJsonArray "fromJsonArray" typed(&[Text], Kinds::LIST);
    ToPrettyJson "toPrettyJson" untyped(Kinds::STRING);
    ToRawJson "toRawJson" untyped(Kinds::STRING);
    ToToml "toToml" untyped(Kinds::STRING);
    ToYamlPretty "toYamlPretty" untyped(Kinds::STRING);
    FromToml "fromToml" untyped(Kinds::ANY);

    // Time.
    Date "date" untyped(Kinds::STRING);
    DateInZone "dateInZone" untyped(Kinds::STRING);
    HtmlDate "htmlDate" untyped(Kinds::STRING);
    HtmlDateInZone "htmlDateInZone" untyped(Kinds::STRING);
    UnixEpoch "unixEpoch" untyped(Kinds::STRING);
    Duration "duration" untyped(Kinds::STRING);
    DurationRound "durationRound" untyped(Kinds::STRING);
    DateModify "dateModify" untyped(Kinds::ANY);
    ToDate "toDate" untyped(Kinds::ANY);
    Now "now" untyped(Kinds::ANY).with(Outside);
    Ago "ago" untyped(Kinds::ANY).with(Outside);

    // Chance.
    RandAlphaNum "randAlphaNum" untyped(Kinds::STRING).with(Draws);
    RandAlpha "randAlpha" untyped(Kinds::STRING).with(Draws);
    RandNumeric "randNumeric" untyped(Kinds::STRING).with(Draws);
    RandAscii "randAscii" untyped(Kinds::STRING).with(Draws);
    RandBytes "randBytes" untyped(Kinds::STRING).with(Draws);
    Shuffle "shuffle" untyped(Kinds::STRING).with(Draws);
    Uuidv4 "uuidv4" untyped(Kinds::STRING).with(Draws);
    Bcrypt "bcrypt" untyped(Kinds::STRING).with(Draws);
    Htpasswd "htpasswd" untyped(Kinds::STRING).with(Draws);
    EncryptAes "encryptAES" untyped(Kinds::STRING).with(Draws);
    GenPrivateKey "genPrivateKey" untyped(Kinds::STRING).with(Draws);
    RandInt "randInt" untyped(Kinds::INT).with(Draws);
    GenCa "genCA" untyped(Kinds::MAP).with(Draws);
    GenCaWithKey "genCAWithKey" untyped(Kinds::MAP).with(Draws);
    GenSelfSignedCert "genSelfSignedCert" untyped(Kinds::MAP).with(Draws);
    GenSelfSignedCertWithKey "genSelfSignedCertWithKey" untyped(Kinds::MAP).with(Draws);
    GenSignedCert "genSignedCert" untyped(Kinds::MAP).with(Draws);
    GenSignedCertWithKey "genSignedCertWithKey" untyped(Kinds::MAP).with(Draws);

    // Templates and the cluster.
    Tpl "tpl" typed(&[Text, Context, Context], Kinds::STRING);
    Include "include" typed(&[Text, Data], Kinds::STRING).with(Outside);
    Lookup "lookup" untyped(Kinds::MAP).with(Outside);
    GetHostByName "getHostByName" untyped(Kinds::STRING).with(Outside);

    // Not Helm's: what the passes make of methods, of YAML's own rules and of `tpl` on data.
    Serves "serves" typed(&[Text, List], Kinds::BOOL);
    Glob "glob" untyped(Kinds::MAP);
    Clip "clip" typed(&[Text], Kinds::STRING);
    Strip "strip" typed(&[Text], Kinds::STRING);
    Parse "parse" typed(&[Text], Kinds::ANY);
    ParseAll "parseAll" typed(&[Text], Kinds::LIST);
    Subchart "subchart" typed(&[Map, Data], Kinds::MAP);
    Prune "prune" typed(&[Data, Context], Kinds::ANY);
    Reread "reread" typed(&[Data], Kinds::ANY);
    Truths "truths" typed(&[Data, List], Kinds::MAP);
    TplYaml "tplYaml" typed(&[Data, Context, Context], Kinds::ANY);
    Render "render" typed(&[Data, Context, Context], Kinds::ANY);

    // Not Helm's either: what CUE and the `helm` library do, and a chart has to spell out.
    MergeAll "mergeAll" typed(&[List], Kinds::MAP);
    MergeOverwriteAll "mergeOverwriteAll" typed(&[List], Kinds::MAP);
    Unify "unify" typed(&[List], Kinds::ANY);
    Sort "sort" typed(&[List], Kinds::LIST);
    Reduce "reduce" typed(&[Text, List], Kinds::NUMBER);
    Marshal "marshal" typed(&[Data], Kinds::STRING);
    Unhex "unhex" typed(&[Text], Kinds::STRING);
    Uuidv5 "uuidv5" typed(&[Text, Text], Kinds::STRING);
    Whole "whole" typed(&[Data], Kinds::ANY);
    Once "once" typed(&[Text, Data], Kinds::ANY).with(Outside);
}
