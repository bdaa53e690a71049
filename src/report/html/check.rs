//! A check's findings, each with its excerpt, its replay and the timeline of its proof.

use std::collections::BTreeSet;

use maud::{Html, html};

use super::page::{Tone, badge, figures, page, table, text};
use super::run::job_view;
use crate::check::{Finding, Level, StepStatus, View, located};
use crate::trace::{Conclusion, counted};

/// The lines shown on each side of one that takes part.
const CONTEXT: u32 = 2;

/// The page of `stepdrill check`.
pub fn check_page(view: View) -> String {
    let report = view.report;
    let findings: Vec<_> = view.findings().collect();
    let count = |level| report.findings.iter().filter(|it| it.level == level).count();
    let figure = |level, plural: &'static str| {
        let caption = if count(level) == 1 { heading(level).1 } else { plural };
        let tone = if count(level) > 0 { heading(level).0 } else { Tone::Quiet };
        (tone, count(level).to_string(), caption)
    };
    let drilled = report.steps.iter().filter(|step| step.status == StepStatus::Drilled).count();
    let undrilled: Vec<_> = (report.steps.iter())
        .filter_map(|step| {
            let place =
                format!("{}:{}", located(step.repository.as_deref(), &step.file), step.line);
            Some(vec![place, step.status.as_str().into(), step.reason.clone()?])
        })
        .collect();
    let body = html! {
        (figures(&[
            figure(Level::Error, "errors"),
            figure(Level::Warning, "warnings"),
            figure(Level::Note, "notes"),
            (Tone::Quiet, format!("{drilled} of {}", report.steps.len()), "steps drilled"),
        ]))
        @if findings.len() > 1 {
            nav.card { ol.contents {
                @for (index, finding) in findings.iter().enumerate() {
                    li { (level_badge(finding)) a href={ "#finding-" (index + 1) } { (prose(&finding.message)) } span.quiet { (place(finding)) } }
                }
            } }
        }
        @for (index, finding) in findings.iter().enumerate() {
            article.card.finding.(heading(finding.level).0.class()) id={ "finding-" (index + 1) } { (finding_view(finding)) }
        }
        @if !undrilled.is_empty() {
            h2 { (counted(undrilled.len(), "step")) " not fully drilled" }
            (table(&["Step", "Status", "Reason"], undrilled))
        }
        ul.quiet.notes {
            @if !view.notes && count(Level::Note) > 0 { li { "Notes are shown with --notes" } }
            @if report.ignored > 0 { li { (report.ignored) " ignored by comments" } }
            @if report.baselined > 0 { li { (report.baselined) " in the baseline" } }
        }
    };
    let found = match count(Level::Error) + count(Level::Warning) {
        _ if report.drilled_nothing() => "No step could be drilled".into(),
        0 => "No errors or warnings".into(),
        count => counted(count, "finding"),
    };
    page("check", &format!("{found} in {}", counted(report.files, "file")), body)
}

fn heading(level: Level) -> (Tone, &'static str) {
    match level {
        Level::Error => (Tone::Bad, "error"),
        Level::Warning => (Tone::Doubtful, "warning"),
        Level::Note => (Tone::Quiet, "note"),
    }
}

fn level_badge(finding: &Finding) -> Html {
    let (tone, label) = heading(finding.level);
    badge(tone, label)
}

fn place(finding: &Finding) -> Html {
    html! { (text(&located(finding.repository.as_deref(), &finding.file))) ":" (finding.line) }
}

fn finding_view(finding: &Finding) -> Html {
    html! {
        p.about { (level_badge(finding)) b { (finding.rule) } span.quiet { (place(finding)) } }
        h2 { (prose(&finding.message)) }
        (excerpt(finding))
        dl.facts {
            @for (name, fact) in finding.facts() {
                dt { (name) }
                dd { @if name == "replay" { code.command { (fact) } } @else { (prose(&fact)) } }
            }
        }
        @if let Some(trace) = finding.trace() {
            details.proof open[finding.level == Level::Error] {
                summary { "The drill that shows it" }
                @for job in &trace.jobs {
                    @if job.result != Conclusion::Skipped || job.id == finding.job { (job_view(trace, job, false)) }
                }
            }
        }
    }
}

fn excerpt(finding: &Finding) -> Html {
    let marked = finding.related.iter().map(|it| it.line).chain([finding.line]);
    let shown: BTreeSet<u32> =
        marked.flat_map(|line| line.saturating_sub(CONTEXT)..=line + CONTEXT).collect();
    let lines: Vec<_> =
        shown.iter().filter_map(|&line| Some((line, finding.lines.get(line)?))).collect();
    let written = lines.iter().map(|(_, it)| *it).filter(|it| !it.trim().is_empty());
    let margin = written.map(|it| it.len() - it.trim_start_matches(' ').len()).min();
    html! {
        @if let Some(margin) = margin {
            div.excerpt {
                @for (index, (line, code)) in lines.iter().enumerate() {
                    @let labels = finding.related.iter().filter(|it| it.line == *line);
                    div.guilty[*line == finding.line].apart[index > 0 && !shown.contains(&(line - 1))] {
                        span.quiet { (line) }
                        code {
                            (text(code.get(margin..).unwrap_or_default()))
                            @for related in labels { " " em { "← " (prose(&related.label)) } }
                        }
                    }
                }
            }
        }
    }
}

/// A sentence of ours, in which backquotes mark code.
fn prose(sentence: &str) -> Html {
    html! {
        @for (index, part) in sentence.split('`').enumerate() {
            @if index % 2 == 1 { code { (text(part)) } } @else { (text(part)) }
        }
    }
}
