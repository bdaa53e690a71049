//! A check as JUnit XML.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use crate::check::{Finding, Level, StepReport, StepStatus, View, located};
use crate::trace::visible;

/// A suite for each file, with a case for each finding and for each step that none of them fails.
/// A step that was not fully drilled is skipped, so that nothing reads it as a pass.
pub fn check_junit(view: View, failing: Level) -> Result<String, SerializeError> {
    let mut suites: BTreeMap<String, Vec<TestCase>> = BTreeMap::new();
    let mut add = |repository: &Option<String>, file: &str, mut case: TestCase| {
        let file = visible(&located(repository.as_deref(), file));
        case.set_classname(file.as_str());
        suites.entry(file).or_default().push(case);
    };
    for finding in view.findings() {
        add(&finding.repository, &finding.file, of_finding(finding, failing));
    }
    for step in &view.report.steps {
        if !view.findings().any(|it| it.level >= failing && it.is_about(step)) {
            add(&step.repository, &step.file, of_step(step));
        }
    }
    let mut report = Report::new("stepdrill check");
    for (file, cases) in suites {
        let mut suite = TestSuite::new(file);
        suite.add_test_cases(cases);
        report.add_test_suite(suite);
    }
    report.to_string()
}

fn of_finding(finding: &Finding, failing: Level) -> TestCase {
    let mut status = match finding.level >= failing {
        true => TestCaseStatus::non_success(NonSuccessKind::Failure),
        false => TestCaseStatus::skipped(),
    };
    status.set_type(finding.rule).set_message(visible(&finding.message));
    status.set_description(finding.to_string());
    TestCase::new(format!("{} at line {}", finding.rule, finding.line), status)
}

fn of_step(step: &StepReport) -> TestCase {
    let mut status = match step.status {
        StepStatus::Drilled => TestCaseStatus::success(),
        _ => TestCaseStatus::skipped(),
    };
    if let Some(reason) = &step.reason {
        status.set_message(visible(&format!("{}: {reason}", step.status.as_str())));
    }
    let job = step.job.as_deref().unwrap_or("action");
    TestCase::new(visible(&format!("{job}, step {}", step.step)), status)
}
