//! Telling from its name that a value is a secret.

/// The words that make a name a secret's, without separators.
const WORDS: [&str; 22] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
    "licensekey",
    "encryptionkey",
    "signingkey",
    "masterkey",
    "sharedkey",
    "accountkey",
    "clientkey",
    "authkey",
    "sshkey",
    "webhookurl",
    "connectionstring",
    "bindpw",
];

/// These are also parts of harmless words, so they count only when they stand alone.
const SHORT_WORDS: [&str; 4] = ["pass", "pwd", "dsn", "bearer"];

/// The last words of names that say where a secret is, or how it is handled.
const POINTERS: [&str; 22] = [
    "name",
    "names",
    "namespace",
    "ref",
    "file",
    "path",
    "dir",
    "class",
    "type",
    "kind",
    "mode",
    "policy",
    "seconds",
    "ttl",
    "expiration",
    "duration",
    "interval",
    "length",
    "enabled",
    "image",
    "repository",
    "tag",
];

/// `adminDB_password` is `admin`, `db` and `password`.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for letter in text.chars() {
        if letter.is_alphabetic() {
            if !previous.is_alphabetic() || (previous.is_lowercase() && letter.is_uppercase()) {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.extend(letter.to_lowercase()));
        }
        previous = letter;
    }
    words
}

/// Whether `typed` is one of the words with a slip of the finger.
fn is_misspelt(typed: &str) -> bool {
    WORDS.iter().any(|word| {
        typed.len().abs_diff(word.len()) <= 1
            && typed.chars().next() == word.chars().next()
            && typed.strip_suffix('s') != Some(word)
            && strsim::damerau_levenshtein(typed, word) == 1
            // One wrong letter turns a short word into another real one, as `token` into `taken`.
            && (word.len() > 6 || word.bytes().filter(|byte| !typed.as_bytes().contains(byte)).count() == 0
                || typed.len() != word.len())
    })
}

fn ends_in_secret(words: &[String]) -> bool {
    let joined = words.concat();
    let Some(last) = words.last() else { return false };
    WORDS.iter().any(|word| joined.ends_with(word))
        || SHORT_WORDS.contains(&last.as_str())
        || is_misspelt(last)
        || is_misspelt(&words[words.len().saturating_sub(2)..].concat())
}

/// Whether a path or a line suggests a secret, whose value must then stay out of diagnostics.
pub fn may_be_secret(text: &str) -> bool {
    // In a sentence, `pass` is the verb.
    let words = words(&text.replace(" pass ", " "));
    let joined = words.concat();
    WORDS.iter().any(|word| joined.contains(word))
        || (1..=words.len()).any(|end| ends_in_secret(&words[end.saturating_sub(2)..end]))
}

/// Whether `key` is the name of a secret itself, as `adminPassword` is and `passwordLength` is not.
pub fn names_a_secret(key: &str) -> bool {
    let words = words(key);
    // Charts call the name of a Secret `existingSecret` or `imagePullSecret`.
    ends_in_secret(&words) && !words.iter().any(|word| word == "existing" || word == "pull")
}

/// Whether the last key of `path` says where a secret is, so that its value is none.
pub fn points_to_a_secret(path: &str) -> bool {
    let words = words(path);
    let is_pointer = |word: &String| POINTERS.contains(&word.as_str());
    match &words[..] {
        [.., before, last] if before == "user" && last == "name" => false,
        [.., before, last] if last == "key" && ["ref", "password", "token"].contains(&before.as_str()) => {
            true
        }
        [.., last] if is_pointer(last) => true,
        _ => words.iter().any(|word| word == "existing" || word == "pull"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_secrets_by_their_names_also_when_misspelt() {
        let secrets = "password adminPassword DB_PASS api-key apiKey clientSecret secretKey token2 pasword \
                       passwrod adminPasswrd tokn toekn secert apiKye";
        for name in secrets.split(' ') {
            assert!(names_a_secret(name) && may_be_secret(&format!("a.{name}.b")), "{name}");
        }
        for name in ["taken", "passed", "bypass", "passthrough", "image", "key", "replicas"] {
            assert!(!may_be_secret(name), "{name}");
        }
        for name in ["existingSecret", "imagePullSecret", "secretName", "passwordLength", "maxTokens"] {
            assert!(may_be_secret(name) && !names_a_secret(name), "{name}");
        }
    }

    #[test]
    fn knows_what_only_points_to_a_secret() {
        for path in
            ["auth.existingSecret", "tls.secretName", "secretKeyRef.key", "secretKeys.adminPasswordKey"]
        {
            assert!(points_to_a_secret(path), "{path}");
        }
        for path in ["credentials.userName", "secrets.database", "secret.key"] {
            assert!(!points_to_a_secret(path), "{path}");
        }
    }
}
