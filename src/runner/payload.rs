//! Plausible webhook payloads for the common events.

use serde_json::{Value, json};

use super::plausible::{self, pick};

/// What the invented repository and its run are called.
pub struct Identity<'a> {
    pub variant: u8,
    pub owner: &'a str,
    pub name: &'a str,
    pub actor: &'static str,
}

/// What the workflow's `on:` says about the event, so that the payload is one that it would get.
#[derive(Default)]
pub struct Filters {
    pub action: Option<String>,
    pub branch: Option<String>,
    pub tag: Option<String>,
    pub workflow: Option<String>,
    pub cron: Option<String>,
}

const TIME: &str = "2026-01-15T11:50:00Z";

impl Identity<'_> {
    pub fn new(variant: u8) -> Self {
        let (owner, name, actor) = pick(
            variant,
            [("example", "app", "example-user"), ("sample", "service", "other-user")],
        );
        Self { variant, owner, name, actor }
    }

    pub fn repository(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn payload(&self, event: &str, filters: &Filters) -> Value {
        let branch = filters.branch.as_deref().unwrap_or("main");
        let tag = filters.tag.clone().unwrap_or_else(|| plausible::text("tag", self.variant));
        let (sha, other_sha) = (plausible::sha(self.variant), plausible::sha(self.variant ^ 1));
        let pull_request = || self.pull_request(branch);
        let mut payload = match event {
            "push" => json!({
                "ref": match filters.tag {
                    Some(_) => format!("refs/tags/{tag}"),
                    None => format!("refs/heads/{branch}"),
                },
                "before": other_sha, "after": sha, "base_ref": null,
                "created": false, "deleted": false, "forced": false,
                "compare": self.page(&format!("compare/{other_sha:.12}...{sha:.12}")),
                "head_commit": self.commit(), "commits": [self.commit()], "pusher": self.author(),
            }),
            "pull_request" | "pull_request_target" => {
                json!({"action": "opened", "number": self.number(), "pull_request": pull_request()})
            }
            "pull_request_review" => json!({
                "action": "submitted", "pull_request": pull_request(),
                "review": {"state": "approved", "body": "Looks good", "user": self.user()},
            }),
            "pull_request_review_comment" => json!({
                "action": "created", "pull_request": pull_request(), "comment": self.comment(),
            }),
            "issues" => json!({"action": "opened", "issue": self.issue()}),
            "issue_comment" => {
                let mut issue = self.issue();
                issue["pull_request"] =
                    json!({"url": self.api(&format!("pulls/{}", self.number()))});
                json!({"action": "created", "issue": issue, "comment": self.comment()})
            }
            "release" => json!({"action": "published", "release": {
                "id": 5001, "tag_name": tag, "name": tag, "body": "Release notes", "assets": [],
                "draft": false, "prerelease": false, "target_commitish": "main",
                "html_url": self.page(&format!("releases/tag/{tag}")), "author": self.user(),
            }}),
            "schedule" => json!({"schedule": filters.cron.as_deref().unwrap_or("0 12 * * *")}),
            "workflow_dispatch" => json!({"ref": "refs/heads/main", "inputs": {}}),
            "repository_dispatch" => json!({"action": "sample", "client_payload": {}}),
            "workflow_run" => {
                self.workflow_run(filters.workflow.as_deref().unwrap_or("CI"), branch)
            }
            "merge_group" => json!({"action": "checks_requested", "merge_group": {
                "head_sha": sha, "base_sha": other_sha, "base_ref": format!("refs/heads/{branch}"),
                "head_ref": format!("refs/heads/gh-readonly-queue/{branch}/pr-{}-{other_sha}", self.number()),
                "head_commit": self.commit(),
            }}),
            "create" | "delete" => json!({"ref": self.topic_branch(), "ref_type": "branch"}),
            "deployment" | "deployment_status" => json!({
                "action": "created", "deployment": {"sha": sha, "ref": branch},
                "deployment_status": {"state": "success"},
            }),
            // Most other events carry one object of their own name, whose fields are invented on use.
            _ => json!({"action": "created", event: {}}),
        };
        if let Some(action) = &filters.action {
            payload["action"] = action.as_str().into();
            if action.ends_with("labeled") {
                payload["label"] = json!({});
            }
            if action == "closed" && payload.get("pull_request").is_some() {
                payload["pull_request"]["state"] = "closed".into();
                payload["pull_request"]["merged"] = true.into();
            }
        }
        payload["repository"] = self.repository_object();
        payload["sender"] = self.user();
        payload
    }

    fn number(&self) -> u32 {
        pick(self.variant, [42, 137])
    }

    fn topic_branch(&self) -> &'static str {
        pick(self.variant, ["topic", "fix/other-topic"])
    }

    fn page(&self, path: &str) -> String {
        format!("https://github.com/{}/{path}", self.repository())
    }

    fn api(&self, path: &str) -> String {
        format!("https://api.github.com/repos/{}/{path}", self.repository())
    }

    fn user(&self) -> Value {
        json!({"login": self.actor, "id": 1001, "type": "User"})
    }

    fn author(&self) -> Value {
        json!({"name": self.actor, "username": self.actor, "email": "ci@example.test"})
    }

    fn repository_object(&self) -> Value {
        json!({
            "id": 2001, "name": self.name, "full_name": self.repository(), "default_branch": "main",
            "private": false, "fork": false, "owner": {"login": self.owner},
            "html_url": format!("https://github.com/{}", self.repository()),
        })
    }

    fn commit(&self) -> Value {
        json!({
            "id": plausible::sha(self.variant), "timestamp": TIME,
            "message": pick(self.variant, ["Update the build", "Fix a typo"]),
            "author": self.author(), "committer": self.author(),
        })
    }

    fn comment(&self) -> Value {
        json!({"id": 3001, "body": "A comment", "user": self.user(), "author_association": "MEMBER"})
    }

    fn issue(&self) -> Value {
        json!({
            "number": self.number(), "state": "open", "labels": [], "assignees": [],
            "title": pick(self.variant, ["Update the build", "Fix a typo"]), "body": "A description",
            "user": self.user(), "author_association": "MEMBER", "created_at": TIME,
            "html_url": self.page(&format!("issues/{}", self.number())),
        })
    }

    fn pull_request(&self, base: &str) -> Value {
        let side = |branch: &str, variant: u8| json!({"ref": branch, "sha": plausible::sha(variant), "repo": self.repository_object()});
        let mut pull_request = self.issue();
        pull_request["html_url"] = self.page(&format!("pull/{}", self.number())).into();
        pull_request["head"] = side(self.topic_branch(), self.variant);
        pull_request["base"] = side(base, self.variant ^ 1);
        pull_request["draft"] = false.into();
        pull_request["merged"] = false.into();
        pull_request
    }

    fn workflow_run(&self, name: &str, branch: &str) -> Value {
        let id = pick(self.variant, [9_000_000_001_u64, 9_000_000_777]);
        let path = ".github/workflows/ci.yml";
        let api = |tail: &str| self.api(&format!("actions/runs/{id}{tail}"));
        json!({
            "action": "completed", "workflow": {"id": 4001, "name": name, "path": path},
            "workflow_run": {
                "id": id, "name": name, "display_title": name, "path": path, "event": "push",
                "status": "completed", "conclusion": "success", "workflow_id": 4001,
                "run_number": 17, "run_attempt": 1, "head_branch": branch,
                "head_sha": plausible::sha(self.variant), "head_commit": self.commit(),
                "head_repository": self.repository_object(), "repository": self.repository_object(),
                "actor": self.user(), "triggering_actor": self.user(),
                "pull_requests": [], "referenced_workflows": [], "previous_attempt_url": null,
                "created_at": TIME, "run_started_at": TIME, "updated_at": "2026-01-15T12:00:00Z",
                "url": api(""), "jobs_url": api("/jobs"), "logs_url": api("/logs"),
                "artifacts_url": api("/artifacts"), "cancel_url": api("/cancel"),
                "rerun_url": api("/rerun"), "html_url": self.page(&format!("actions/runs/{id}")),
            },
        })
    }
}
