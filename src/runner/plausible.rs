//! Invents a value that suits its name. Each comes in two variants, so that a result can be shown
//! not to rest on one.

const SHAS: [&str; 2] =
    ["4f2b8c1d9e7a6053b1c4d8e2f6a09b3c5d7e1f80", "a91e07c3b5d24f68e0a7c9b1d3f5062849ce7ab1"];

pub fn pick<T>(variant: u8, [first, second]: [T; 2]) -> T {
    if variant.is_multiple_of(2) { first } else { second }
}

pub fn sha(variant: u8) -> &'static str {
    pick(variant, SHAS)
}

/// The words of `apiURL`, `API_URL` or `api-url`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for character in name.chars() {
        if character.is_ascii_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = character.is_ascii_lowercase();
        spaced.push(character.to_ascii_lowercase());
    }
    let words = spaced.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// A value for a variable, secret, input or output called `name`.
pub fn text(name: &str, variant: u8) -> String {
    // A service's ports are looked up by number.
    if name.parse::<u16>().is_ok_and(|port| port > 20) {
        return name.into();
    }
    let words = words(name);
    let slug = words.join("-");
    if let [first, _, ..] = words.as_slice() {
        match first.as_str() {
            "is" | "has" | "should" | "can" | "enable" | "use" | "do" | "any" => {
                return "true".into();
            }
            "skip" | "dry" | "disable" | "no" | "force" => return "false".into(),
            "max" | "min" | "num" => return pick(variant, ["3", "4"]).into(),
            _ => {}
        }
    }
    // The last word says most: a `TOKEN_URL` is an address, and a `URL_TOKEN` is not.
    let by_word = words.iter().rev().find_map(|word| for_word(word, &slug, variant));
    by_word.unwrap_or_else(|| named(&slug, variant))
}

fn named(slug: &str, variant: u8) -> String {
    format!("{}-{slug}", pick(variant, ["sample", "other"]))
}

fn for_word(word: &str, slug: &str, variant: u8) -> Option<String> {
    let either = |first: &str, second: &str| pick(variant, [first, second]).to_owned();
    let domain = pick(variant, ["example.test", "other.test"]);
    Some(match word {
        "url" | "uri" | "endpoint" | "hook" | "webhook" | "link" | "baseurl" => {
            format!("https://{slug}.{domain}")
        }
        "token" | "key" | "secret" | "password" | "pass" | "pat" | "credentials" | "apikey" => {
            format!("{}-{slug}", pick(variant, ["placeholder", "substitute"]))
        }
        "name" | "message" | "title" | "body" | "prefix" | "suffix" | "type" | "user" => {
            named(slug, variant)
        }
        "host" | "hostname" | "domain" | "server" | "registry" => format!("{slug}.{domain}"),
        "email" | "mail" => format!("ci@{domain}"),
        "ip" => either("192.0.2.10", "198.51.100.20"),
        "port" => either("8080", "9090"),
        "count" | "retries" | "retry" | "attempts" | "tries" | "limit" | "total" | "size"
        | "replicas" | "workers" | "shards" | "depth" | "days" | "hours" | "threshold" => {
            either("3", "4")
        }
        "attempt" | "index" | "shard" => either("1", "2"),
        "timeout" | "minutes" | "mins" => either("30", "45"),
        "seconds" | "secs" | "delay" | "interval" | "wait" | "sleep" | "backoff" => {
            either("5", "10")
        }
        "number" | "num" | "pr" | "issue" => either("42", "137"),
        "id" => either("10234567", "20987654"),
        "code" => "0".into(),
        "version" => either("1.2.3", "2.10.0"),
        "tag" => either("v1.2.3", "v2.10.0"),
        "sha" | "commit" | "hash" | "revision" => sha(variant).into(),
        "digest" => format!("sha256:{0}{0:.24}", sha(variant)),
        "sha256" | "checksum" => format!("{0}{0:.24}", sha(variant)),
        "branch" | "ref" => either("main", "develop"),
        "repo" | "repository" => either("example/app", "sample/service"),
        "image" => format!("registry.{domain}/app"),
        "dir" | "directory" | "folder" | "path" | "root" => either("build", "out"),
        "file" | "filename" => either("sample.txt", "other.txt"),
        "region" => either("us-east-1", "eu-west-1"),
        "env" | "environment" | "stage" => either("staging", "production"),
        "os" | "platform" => "linux".into(),
        "runner" => "ubuntu-latest".into(),
        "arch" => either("amd64", "arm64"),
        "date" => either("2026-01-15", "2026-01-14"),
        "at" | "timestamp" => either("2026-01-15T11:50:00Z", "2026-01-14T08:05:00Z"),
        "json" => "{}".into(),
        "b64" | "base64" => either("c2FtcGxlCg==", "b3RoZXIK"),
        "args" | "flags" | "options" | "opts" => either("--verbose", "--quiet"),
        "status" | "result" | "outcome" | "conclusion" => "success".into(),
        "enabled" | "changed" | "changes" | "exists" | "created" | "ready" | "found" | "valid" => {
            "true".into()
        }
        "hit" | "debug" | "verbose" | "skip" | "force" | "disabled" | "draft" | "prerelease" => {
            "false".into()
        }
        _ => return None,
    })
}

/// A value that `fromJSON` accepts.
pub fn json(name: &str, variant: u8) -> String {
    let text = text(name, variant);
    if serde_json::from_str::<serde_json::Value>(&text).is_ok() {
        return text;
    }
    let words = words(name);
    match words.last().map(String::as_str) {
        Some("runner" | "on" | "labels" | "runners") => r#"["ubuntu-latest"]"#.into(),
        Some(last) if last.ends_with('s') || last == "list" => {
            serde_json::json!([self::text(name.trim_end_matches(['s', 'S']), variant)]).to_string()
        }
        _ => "{}".into(),
    }
}

/// A number for an input of that type.
pub fn number(name: &str, variant: u8) -> f64 {
    text(name, variant).parse().unwrap_or(pick(variant, [3.0, 4.0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_suit_their_names() {
        for (name, expected) in [
            ("ALERT_HOOK", "https://alert-hook.example.test"),
            ("tokenURL", "https://token-url.example.test"),
            ("URL_TOKEN", "placeholder-url-token"),
            ("max-wait", "3"),
            ("DB_PORT", "8080"),
            ("node-version", "1.2.3"),
            ("has_tests", "true"),
            ("cache-hit", "false"),
            ("flavour", "sample-flavour"),
        ] {
            assert_eq!(text(name, 0), expected);
        }
    }

    #[test]
    fn the_second_variant_differs() {
        for name in ["API_URL", "TOKEN", "RETRIES", "head_sha", "version", "out-dir", "flavour"] {
            assert_ne!(text(name, 0), text(name, 1), "{name}");
        }
    }

    #[test]
    fn json_values_parse() {
        assert_eq!(
            ["timeout", "versions", "config"].map(|name| json(name, 0)),
            ["30", r#"["1.2.3"]"#, "{}"]
        );
    }
}
