//! Drill results as JUnit XML.

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use crate::drill::{DrillResult, DrillResults, DrillStatus};
use crate::trace::visible;

/// A suite for each file. An inconclusive drill is an error, so that nothing reads it as a pass.
pub fn junit(results: &DrillResults) -> Result<String, SerializeError> {
    let mut report = Report::new("stepdrill");
    for drills in results.drills.chunk_by(|a, b| a.file == b.file) {
        let mut suite = TestSuite::new(visible(&drills[0].file));
        suite.add_test_cases(drills.iter().map(test_case));
        report.add_test_suite(suite);
    }
    report.to_string()
}

fn test_case(drill: &DrillResult) -> TestCase {
    let mut status = match drill.status {
        DrillStatus::Passed => TestCaseStatus::success(),
        DrillStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        DrillStatus::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(visible(&drill.problems.join("; ")));
    if let Some(trace) = &drill.trace {
        status.set_description(trace.to_string());
    }
    let mut case = TestCase::new(visible(&drill.name), status);
    case.set_classname(visible(&drill.file)).set_time(drill.took);
    case
}
