//! All that expressions can see of what started a run, with marks for its own numbers.

use super::catalogue::Shape;
use super::stamp::{Field, Form, Stamp};
use crate::history::Name;
use crate::trace::{Conclusion, Scenario};

#[derive(Debug, Clone)]
pub struct Case {
    /// Its place in the catalogue.
    pub workflow: usize,
    pub event: Name,
    /// The run's `head_branch`.
    pub branch: String,
    set: Vec<(String, String)>,
    /// What the world sets for these runs alone.
    pub given: Vec<(String, String)>,
}

/// What `workflow_run` tells of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum News {
    Requested,
    InProgress,
    Completed(Conclusion),
}

impl News {
    pub fn action(self) -> &'static str {
        match self {
            Self::Requested => "requested",
            Self::InProgress => "in_progress",
            Self::Completed(_) => "completed",
        }
    }
}

pub fn is_about_pull_request(event: &str) -> bool {
    event.starts_with("pull_request")
}

impl Case {
    /// A push without a branch is that of a tag.
    pub fn new(workflow: usize, event: &str, branch: Option<&str>, default_branch: &str) -> Self {
        let (commit, subject) = (Field::Commit.mark(), Field::Subject.mark());
        let (topic, tag) = (format!("topic-{subject}"), format!("v{subject}.0.0"));
        let own = branch.unwrap_or(default_branch);
        let head = match event {
            "push" => branch.unwrap_or(&tag),
            "release" => &tag,
            _ if is_about_pull_request(event) => &topic,
            _ => own,
        };
        let mut case = Self {
            workflow,
            event: event.into(),
            branch: head.into(),
            set: Vec::new(),
            given: Vec::new(),
        };
        case.put("run_id", &Field::Id.mark());
        case.put("run_number", &Field::Number.mark());
        case.put("sha", &commit);
        case.put("event.repository.default_branch", default_branch);
        let git_ref = format!("refs/{}/{head}", if head == tag { "tags" } else { "heads" });
        let queue = format!("refs/heads/gh-readonly-queue/{own}/pr-{subject}-{commit}");
        let fields: &[(&str, &str)] = match event {
            "push" => &[("ref", &git_ref), ("after", &commit), ("head_commit.id", &commit)],
            "workflow_dispatch" => &[("ref", &git_ref)],
            "release" => &[("release.tag_name", &tag), ("release.id", &subject)],
            "issues" => &[("issue.number", &subject), ("issue.id", &subject)],
            "issue_comment" => &[("issue.number", &subject), ("comment.id", &commit)],
            "merge_group" => &[("merge_group.head_ref", &queue), ("merge_group.head_sha", &commit)],
            _ if is_about_pull_request(event) => &[
                ("number", &subject),
                ("pull_request.number", &subject),
                ("pull_request.id", &subject),
                ("pull_request.head.ref", &topic),
                ("pull_request.head.sha", &commit),
                ("pull_request.base.ref", own),
            ],
            _ => &[],
        };
        fields.iter().for_each(|(path, value)| case.put(&format!("event.{path}"), value));
        case
    }

    /// Sets a value of the `github` context.
    pub fn put(&mut self, path: &str, value: &str) {
        self.set.push((format!("github.{path}"), value.into()));
    }

    /// Fills in the payload of a listener.
    pub fn tell_of(&mut self, run: &Self, shape: &Shape, news: News) {
        let conclusion = match news {
            News::Completed(conclusion) => conclusion.as_str(),
            _ => "",
        };
        self.put("event.action", news.action());
        self.put("event.workflow.name", &shape.name);
        self.put("event.workflow.path", &shape.path);
        for (key, value) in [
            ("id", &*Field::ParentId.mark()),
            ("run_number", &Field::ParentNumber.mark()),
            ("head_sha", &Field::ParentCommit.mark()),
            ("head_commit.id", &Field::ParentCommit.mark()),
            ("head_branch", &run.branch),
            ("event", &run.event),
            ("name", &shape.name),
            ("path", &shape.path),
            ("status", news.action()),
            ("conclusion", conclusion),
        ] {
            self.put(&format!("event.workflow_run.{key}"), value);
        }
        if is_about_pull_request(&run.event) {
            self.put("event.workflow_run.pull_requests.0.number", &Field::Subject.mark());
        }
    }

    /// The case of just one run.
    pub fn stamped(&self, stamp: &Stamp) -> Self {
        let fill = |(path, value): &(String, String)| (path.clone(), Form::new(value).fill(stamp));
        Self { set: self.set.iter().map(fill).collect(), ..self.clone() }
    }

    /// `shared` holds for every run of the world.
    pub fn scenario(&self, shared: &[(String, String)]) -> Scenario {
        let set = self.set.iter().chain(shared).chain(&self.given).cloned().collect();
        Scenario { event: Some(self.event.to_string()), set, ..Scenario::default() }
    }
}
