//! What GitHub answers when the user gave no reply: empty lists, and plausible values for the fields asked for.

use serde_json::{Value, json};

use crate::fakes::Surroundings;
use crate::fakes::args::listed;

const LISTS: &str = "labels assignees comments commits files reviews reviewRequests latestReviews assets jobs steps \
    statusCheckRollup closingIssuesReferences projectItems nodes edges parents items topics";

/// Endpoints that wrap their list in an object, with the list's key.
const WRAPPED_LISTS: [(&str, &str); 11] = [
    ("runs", "workflow_runs"),
    ("jobs", "jobs"),
    ("artifacts", "artifacts"),
    ("workflows", "workflows"),
    ("runners", "runners"),
    ("caches", "actions_caches"),
    ("secrets", "secrets"),
    ("variables", "variables"),
    ("environments", "environments"),
    ("check-runs", "check_runs"),
    ("check-suites", "check_suites"),
];

const PLAIN_LISTS: &str = "issues pulls comments commits files reviews releases tags branches labels assets statuses \
    deployments milestones events timeline members teams repos collaborators contributors versions alerts reactions";

/// The URL of a page of the repository.
pub fn page_url(path: &str, around: &mut dyn Surroundings) -> String {
    format!("https://github.com/{}/{path}", repository(around))
}

fn repository(around: &mut dyn Surroundings) -> String {
    around.env("GITHUB_REPOSITORY").unwrap_or_else(|| "owner/repo".into())
}

/// A value for the field `name` of a `kind` of thing, such as `pr` or `run`.
pub fn field(kind: &str, name: &str, around: &mut dyn Surroundings) -> Value {
    let key = name.replace('_', "").to_ascii_lowercase();
    let ends = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    match key.as_str() {
        _ if listed(LISTS, name) => json!([]),
        "state" => json!(if kind == "api" { "open" } else { "OPEN" }),
        "status" => json!("completed"),
        "conclusion" => json!("success"),
        "mergeable" if kind == "api" => json!(true),
        "mergeable" => json!("MERGEABLE"),
        "mergestatestatus" => json!("CLEAN"),
        "reviewdecision" => json!("APPROVED"),
        "permission" => json!("write"),
        "event" => json!("push"),
        "login" => json!("octocat"),
        "author" | "user" | "owner" | "actor" | "headrepositoryowner" => {
            json!({"login": "octocat"})
        }
        "namewithowner" | "fullname" => json!(repository(around)),
        "tagname" => json!("v1.0.0"),
        "ref" | "defaultbranch" | "baserefname" | "headbranch" => json!("main"),
        "headrefname" => json!("feature"),
        "content" => json!("e30K"),
        "draft" | "prerelease" | "merged" | "closed" | "locked" | "private" | "fork"
        | "archived" | "hasnextpage" => json!(false),
        _ if name
            .strip_prefix("is")
            .is_some_and(|rest| rest.starts_with(|c: char| !c.is_lowercase())) =>
        {
            json!(false)
        }
        _ if ends(&["sha", "oid"]) => {
            json!(around.env("GITHUB_SHA").unwrap_or_else(|| "1".repeat(40)))
        }
        _ if ends(&["id", "number", "count", "attempt", "size", "additions", "deletions"]) => {
            json!(1)
        }
        "remaining" | "limit" => json!(1000),
        _ if name.ends_with("At") || name.ends_with("_at") || key == "date" => {
            let now = jiff::Timestamp::from_second(around.unix_time()).unwrap_or_default();
            json!(now.to_string())
        }
        _ if ends(&["url"]) => json!(page_url(&format!("{}/1", page_kind(kind)), around)),
        _ => json!(name),
    }
}

/// The part of a page's URL that says what it shows.
pub fn page_kind(kind: &str) -> &'static str {
    match kind {
        "pr" => "pull",
        "run" => "actions/runs",
        "release" => "releases/tag",
        _ => "issues",
    }
}

/// An object with `fields`, and with every chain of names that `filter` reads.
pub fn object(kind: &str, fields: &str, filter: &str, around: &mut dyn Surroundings) -> Value {
    let mut root = json!({});
    let chains = filter.split(|c: char| !c.is_ascii_alphanumeric() && !"_.[".contains(c));
    let chains = chains
        .map(|chain| chain.trim_start_matches('['))
        .filter_map(|chain| chain.strip_prefix('.'));
    // With --json, the filter sees only the fields that were asked for.
    let visible = |chain: &&str| {
        fields.is_empty()
            || chain.split(['.', '[']).next().is_some_and(|first| listed(fields, first))
    };
    for chain in fields.split_terminator(',').chain(chains.filter(visible)) {
        let path = chain.split('[').next().unwrap_or_default();
        // A chain stops before the `]` of an index, or the `:` of a slice of text.
        let indexed = path != chain && filter.contains(&format!("{chain}]"));
        let Some(last) = path.rsplit('.').next().filter(|last| !last.is_empty()) else { continue };
        let slot = path.split('.').fold(&mut root, |value, name| {
            if !value.is_object() {
                *value = json!({});
            }
            &mut value[name]
        });
        if indexed {
            *slot = json!([]);
        } else if slot.is_null() {
            *slot = field(kind, last, around);
        }
    }
    root
}

/// The answer of a REST or GraphQL endpoint.
pub fn endpoint(method: &str, url: &str, filter: &str, around: &mut dyn Surroundings) -> Value {
    let last = crate::fakes::web::Url::split(url).file_name();
    let wrapped = WRAPPED_LISTS.iter().find(|(name, _)| *name == last).map(|(_, key)| *key);
    match wrapped.or(url.contains("/search/").then_some("items")) {
        _ if method != "GET" => object("api", "", filter, around),
        Some(key) => json!({"total_count": 0, key: []}),
        None if listed(PLAIN_LISTS, last)
            || filter.trim_start_matches(['[', '(', ' ']).starts_with(".[") =>
        {
            json!([])
        }
        None => object("api", "", filter, around),
    }
}
