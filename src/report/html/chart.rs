//! Values over time, as SVG.

use std::collections::HashMap;

use jiff::Timestamp;
use maud::{Html, Output, ToHtml, html};

use super::page::text;

const WIDTH: f64 = 900.0;
const HEIGHT: f64 = 240.0;
const LEFT: f64 = 56.0;
const RIGHT: f64 = WIDTH - 40.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 28.0;
/// The style sheet has this many colours for series.
const COLOURS: usize = 6;
const MOST_TICKS: f64 = 7.0;
const DAY: f64 = 86_400.0;

/// One or more series on shared axes.
pub struct Chart {
    /// What the values are, with their unit.
    pub title: String,
    pub shape: Shape,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: String,
    /// Seconds, and a value of at least zero, in order of time.
    pub points: Vec<(f64, f64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Lines,
    /// Each value holds until the next.
    Steps,
    /// A bar starts at its time, and bars of the same time are stacked.
    StackedBars,
}

/// A point, and the height that it stands on.
struct Mark {
    time: f64,
    base: f64,
    value: f64,
}

struct Scale {
    start: f64,
    span: f64,
    top: f64,
}

impl Scale {
    fn x(&self, time: f64) -> f64 {
        rounded(LEFT + (time - self.start) / self.span * (RIGHT - LEFT))
    }

    fn y(&self, value: f64) -> f64 {
        rounded(BOTTOM - value / self.top * (BOTTOM - TOP))
    }
}

impl ToHtml for Chart {
    fn append_html_to(&self, output: &mut Output) {
        let marks = self.marks();
        output.push(html! {
            figure.chart {
                figcaption {
                    b { (text(&self.title)) }
                    @for (index, series) in self.series.iter().enumerate() {
                        span.key.(colour(index)) { (text(&series.name)) }
                    }
                }
                @if marks.iter().all(Vec::is_empty) { p.quiet { "No data" } }
                @else { div.scrolls { (self.plot(&marks)) } }
            }
        });
    }
}

impl Chart {
    fn marks(&self) -> Vec<Vec<Mark>> {
        let mut heights: HashMap<u64, f64> = HashMap::new();
        let mut mark = |&(time, value): &(f64, f64)| {
            let height = heights.entry(time.to_bits()).or_default();
            let base = if self.shape == Shape::StackedBars { *height } else { 0.0 };
            *height += value;
            Mark { time, base, value }
        };
        let is_drawable = |(time, value): &&(f64, f64)| time.is_finite() && value.is_finite();
        (self.series.iter())
            .map(|series| series.points.iter().filter(is_drawable).map(&mut mark).collect())
            .collect()
    }

    fn plot(&self, marks: &[Vec<Mark>]) -> Html {
        let all = || marks.iter().flatten();
        let mut times: Vec<f64> = all().map(|mark| mark.time).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        let gap = times.array_windows().map(|[a, b]| b - a).reduce(f64::min).unwrap_or(1.0);
        let bar = if self.shape == Shape::StackedBars { gap } else { 0.0 };
        let start = times.first().copied().unwrap_or_default();
        let span = (times.last().unwrap_or(&start) + bar - start).max(gap);
        let highest = all().map(|mark| mark.base + mark.value).fold(0.0, f64::max);
        let least_step = if all().all(|mark| mark.value.fract() == 0.0) { 1.0 } else { 0.001 };
        let step = round_step((highest / 4.0).max(least_step));
        let scale = Scale { start, span, top: (highest / step).ceil().max(1.0) * step };
        html! {
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(text(&self.title)) {
                @for value in multiples(step, 0.0, scale.top) {
                    line x1=(LEFT) x2=(RIGHT) y1=(scale.y(value)) y2=(scale.y(value)) {}
                    text x=(LEFT - 8.0) y=(scale.y(value) + 4.0) text-anchor="end" { (rounded(value)) }
                }
                @for time in time_ticks(start, span) {
                    line x1=(scale.x(time)) x2=(scale.x(time)) y1=(BOTTOM) y2=(BOTTOM + 5.0) {}
                    text x=(scale.x(time)) y=(HEIGHT - 8.0) text-anchor="middle" {
                        (time_label(time))
                    }
                }
                @for (index, marks) in marks.iter().enumerate() {
                    g.(colour(index)) {
                        @if self.shape == Shape::StackedBars { (self.bars(marks, &scale, bar)) }
                        @else { path d=(self.outline(marks, &scale)) {} }
                    }
                }
            }
        }
    }

    fn bars(&self, marks: &[Mark], scale: &Scale, seconds: f64) -> Html {
        let width = rounded((seconds / scale.span * (RIGHT - LEFT) * 0.85).max(1.0));
        html! {
            @for Mark { time, base, value } in marks.iter().filter(|mark| mark.value > 0.0) {
                @let top = scale.y(base + value);
                rect x=(scale.x(*time)) y=(top) width=(width) height=(rounded(scale.y(*base) - top)) {
                    title { (time_label(*time)) ": " (rounded(*value)) }
                }
            }
        }
    }

    fn outline(&self, marks: &[Mark], scale: &Scale) -> String {
        let segment = |(index, mark): (usize, &Mark)| {
            let (x, y) = (scale.x(mark.time), scale.y(mark.value));
            match (index, self.shape) {
                // A line of no length shows as a dot, so that a lone point is seen.
                (0, _) => format!("M{x} {y}h0"),
                (_, Shape::Steps) => format!("H{x}V{y}"),
                _ => format!("L{x} {y}"),
            }
        };
        marks.iter().enumerate().map(segment).collect()
    }
}

/// Seconds since 1970, as a time in UTC.
fn time_label(seconds: f64) -> String {
    let format = if seconds % DAY == 0.0 { "%b %-d" } else { "%b %-d %H:%M" };
    Timestamp::from_second(seconds as i64)
        .map(|time| time.strftime(format).to_string())
        .unwrap_or_default()
}

/// A few round times within a span, in seconds.
pub(super) fn time_ticks(start: f64, span: f64) -> impl Iterator<Item = f64> {
    let least = span / MOST_TICKS;
    let sixtieths = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0];
    let hours = [1.0, 2.0, 3.0, 6.0, 12.0, 24.0].map(|count| count * 3600.0);
    let mut steps = sixtieths.into_iter().chain(sixtieths.map(|count| count * 60.0)).chain(hours);
    let step = steps.find(|step| *step >= least).unwrap_or_else(|| round_step(least / DAY) * DAY);
    multiples(step, start, start + span)
}

/// The next of 1, 2, 5, 10, 20 and so on.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least).unwrap_or(10.0) * power
}

fn multiples(step: f64, from: f64, to: f64) -> impl Iterator<Item = f64> {
    let counts = (from / step).ceil() as i64..=(to / step + 1e-9).floor() as i64;
    counts.map(move |count| count as f64 * step)
}

fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

fn colour(index: usize) -> String {
    format!("series-{}", index % COLOURS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(shape: Shape, series: &[&[(f64, f64)]]) -> String {
        let named = |points: &&[_]| Series { name: "<b>".into(), points: points.to_vec() };
        let series = series.iter().map(named).collect();
        Chart { title: "\"runs\"".into(), shape, series }.to_html().into_string()
    }

    #[test]
    fn bars_of_one_time_are_stacked() {
        let svg = drawn(Shape::StackedBars, &[&[(0.0, 1.0), (60.0, 1.0)], &[(0.0, 3.0)]]);
        assert!(svg.contains(r#"x="56" y="162" width="341.7" height="50""#), "{svg}");
        assert!(svg.contains(r#"x="56" y="12" width="341.7" height="150""#), "{svg}");
    }

    #[test]
    fn steps_hold_their_value_and_lines_slope() {
        let points: &[_] = &[(0.0, 0.0), (600.0, 4.0)];
        assert!(drawn(Shape::Steps, &[points]).contains("M56 212h0H860V12"));
        assert!(drawn(Shape::Lines, &[points]).contains("M56 212h0L860 12"));
    }

    #[test]
    fn odd_data_and_names_do_no_harm() {
        assert!(drawn(Shape::Lines, &[&[]]).contains("No data"));
        let svg = drawn(Shape::Lines, &[&[(5.0, 0.0), (6.0, f64::NAN)]]);
        assert!(!svg.contains("NaN") && svg.contains("&lt;b&gt;") && svg.contains("&quot;runs"));
    }
}
