//! A check as SARIF 2.1.0.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{described, path_of};
use crate::check::{Finding, KnownFinding, RULES, Rule, View, located};

pub fn sarif(view: View) -> serde_json::Result<String> {
    let mut seen = HashMap::new();
    let results: Vec<_> = view.findings().map(|it| result(view, it, &mut seen)).collect();
    let undrilled = view.report.steps.iter().filter_map(|step| {
        let text = format!("{}: {}", step.status.as_str(), step.reason.as_ref()?);
        let repository = step.repository.as_deref().filter(|_| view.report.repositories > 1);
        let place = location(&located(repository, &step.file), step.line);
        Some(json!({"level": "note", "message": message(&text), "locations": [place]}))
    });
    super::json::pretty(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "stepdrill",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": RULES.iter().copied().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": !view.report.drilled_nothing(),
                "toolExecutionNotifications": undrilled.collect::<Vec<_>>(),
            }],
            "results": results,
        }],
    }))
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why},
        "help": {"text": format!("Fix: {}.", rule.fix)},
        "properties": {"tags": ["reliability"]},
    })
}

/// `seen` counts the findings that look alike, so that each has a fingerprint of its own.
fn result(view: View, finding: &Finding, seen: &mut HashMap<String, usize>) -> Value {
    let (path, known) = (path_of(view, finding), KnownFinding::of(finding));
    let hash = Sha256::digest(json!([path, known.job, known.rule, known.code]).to_string());
    let hash = BASE64_URL_SAFE_NO_PAD.encode(hash);
    let count = seen.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        let mut place = location(&path, related.line);
        place["id"] = id.into();
        place["message"] = message(&related.label);
        place
    });
    json!({
        "ruleId": finding.rule,
        "level": finding.level,
        "message": message(&described(finding)),
        "locations": [location(&path, finding.line)],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": {"stepdrill/v1": format!("{hash}:{count}")},
        "properties": {"job": finding.job, "step": finding.step, "replay": finding.replay},
    })
}

/// Even plain text can hold a link in SARIF, as `[text](target)`.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", r"\](")})
}

fn location(path: &str, line: u32) -> Value {
    let uri: Vec<_> = path.split('/').map(urlencoding::encode).collect();
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri.join("/")},
        "region": {"startLine": line.max(1)},
    }})
}
