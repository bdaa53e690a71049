//! A history as a page, with charts.

use maud::{Html, html};

use super::sections::{headline, sections, verdict};
use crate::history::{Analysis, Conclusion, History, Seconds, Spread, Timeline, Verdict};
use crate::report::html::{Chart, Series, Shape, page};
use crate::report::section::notes;

/// A chart has colours for this many series.
const MOST_SERIES: usize = 6;

pub fn history_page(history: &History, analysis: &Analysis, verdicts: &[Verdict]) -> String {
    let verdicts: Vec<_> = verdicts.iter().map(verdict).collect();
    let body = html! { (notes(&verdicts)) (history_body(history, analysis)) };
    page("history", &headline(analysis).title, body)
}

/// The counts, the charts and every section.
fn history_body(history: &History, analysis: &Analysis) -> Html {
    html! {
        (notes(&headline(analysis).notes))
        (history_charts(history, analysis))
        @for section in sections(analysis) { (section) }
    }
}

/// Queue depth, wait and runs over time.
pub fn history_charts(history: &History, analysis: &Analysis) -> Html {
    let Timeline { slot, depth, waits, mut runs } = Timeline::of(history, analysis.as_of);
    let counts = |name: &str, points: &[(i64, usize)]| Series {
        name: name.into(),
        points: points.iter().map(|&(time, count)| (time as f64, count as f64)).collect(),
    };
    let mut deepest: Vec<_> = depth.iter().collect();
    deepest.sort_by_key(|(_, points)| std::cmp::Reverse(points.iter().map(|it| it.1).max()));
    let of_sets = if deepest.len() > MOST_SERIES { ", for the deepest queues" } else { "" };
    let depth = deepest.into_iter().take(MOST_SERIES);
    let depth = depth.map(|(set, points)| counts(if set.is_empty() { "all" } else { set }, points));

    let worst = waits.iter().map(|(_, spread)| spread.worst_s.0.as_secs()).max().unwrap_or(0);
    let (unit, seconds) = if worst > 600 { ("minutes", 60.0) } else { ("seconds", 1.0) };
    let wait = |name: &str, figure: fn(&Spread) -> Seconds| Series {
        name: name.into(),
        points: waits
            .iter()
            .map(|(time, it)| (*time as f64, figure(it).0.as_secs_f64() / seconds))
            .collect(),
    };
    let waits = vec![
        wait("median", |it| it.median_s),
        wait("worst", |it| it.worst_s),
        wait("p95", |it| it.p95_s),
    ];

    // In the order of the chart's colours.
    let named =
        [Conclusion::Skipped, Conclusion::Failure, Conclusion::Cancelled, Conclusion::Success];
    let mut ends: Vec<_> =
        named.map(|it| counts(it.as_str(), &runs.remove(&Some(it)).unwrap_or_default())).into();
    let unfinished = counts("unfinished", &runs.remove(&None).unwrap_or_default());
    let mut others: Vec<_> = runs.into_values().flatten().collect();
    others.sort_unstable();
    ends.extend([counts("other", &others), unfinished]);

    let chart = |title: String, shape, series| Chart { title, shape, series };
    html! {
        (chart(format!("Queue depth: the most jobs at once in each {slot}{of_sets}"), Shape::Steps, depth.collect()))
        (chart(format!("Wait, in {unit}, of the jobs that started in each {slot}"), Shape::Lines, waits))
        (chart(format!("Runs created in each {slot}"), Shape::StackedBars, ends))
    }
}
