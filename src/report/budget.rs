//! A budget as a table and as JSON.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anstyle::Style;
use serde::Serialize;

use crate::Error;
use crate::budget::{Budget, JobBudget};
use crate::trace::{
    BAD, BOLD, DIM, DOUBTFUL, Palette, command_line, counted, format_duration, visible,
};

const HEADINGS: [&str; 7] =
    ["job", "worst case", "timeout", "runs/day", "min/run", "min/day", "USD/day"];
/// How many calls or reasons are named for one job, unless all are asked for.
const MOST_NAMED: usize = 3;

/// A way to show a budget.
pub struct BudgetReport<'a> {
    pub budget: &'a Budget,
    /// The longest that a job may take.
    pub max: Option<Duration>,
    pub palette: Palette,
    pub full: bool,
}

impl BudgetReport<'_> {
    pub fn is_over(&self, job: &JobBudget) -> bool {
        self.max.is_some_and(|max| job.worst_case > max)
    }

    /// `errors` are those of the files that have no budget.
    pub fn json(&self, errors: &[Error]) -> impl Serialize {
        #[derive(Serialize)]
        struct Job<'a> {
            #[serde(flatten)]
            job: &'a JobBudget,
            replay: Option<Vec<String>>,
        }
        #[derive(Serialize)]
        struct Body<'a> {
            jobs: Vec<Job<'a>>,
            errors: Vec<String>,
        }
        Body {
            jobs: self.budget.jobs.iter().map(|job| Job { job, replay: job.replay() }).collect(),
            errors: errors.iter().map(Error::to_string).collect(),
        }
    }

    /// A job's sign and colour. A sign also keeps `::` from the start of the line.
    fn mark(&self, job: &JobBudget) -> (char, Style) {
        if job.times_out || self.is_over(job) {
            ('✗', BAD)
        } else if job.lower_bound {
            ('?', DOUBTFUL)
        } else {
            ('·', Style::new())
        }
    }

    fn cells(&self, job: &JobBudget) -> [String; 7] {
        let legs = if job.legs > 1 { format!(" ×{}", job.legs) } else { String::new() };
        let at_least = if job.lower_bound { "≥ " } else { "" };
        let unbounded = if job.unbounded_calls.is_empty() { ' ' } else { '+' };
        let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
        [
            visible(&format!("{} {}{legs}", self.mark(job).0, job.job)),
            format!("{at_least}{}{unbounded}", format_duration(job.worst_case)),
            or_dash(job.timeout.map(format_duration)),
            or_dash(job.runs_per_day.map(amount)),
            job.billed_minutes_per_run.to_string(),
            or_dash(job.billed_minutes_per_day.map(amount)),
            or_dash(job.runs_per_day.map(|_| job.cost_per_day.map_or("?".into(), dollars))),
        ]
    }

    fn table(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let jobs = &self.budget.jobs;
        let rows: Vec<_> = jobs.iter().map(|job| self.cells(job)).collect();
        let headings = HEADINGS.map(String::from);
        let width = |column: usize| {
            rows.iter().chain([&headings]).map(|row| row[column].chars().count()).max()
        };
        let widths: [usize; 7] = std::array::from_fn(|column| width(column).unwrap_or(0));
        let line = |row: &[String; 7]| {
            let numbers =
                row.iter().zip(widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}"));
            format!("{:1$}{2}", row[0], widths[0], numbers.collect::<String>())
        };
        writeln!(f, "{}", self.palette.paint(DIM, line(&headings)))?;
        let mut file = None;
        for (job, row) in jobs.iter().zip(&rows) {
            if file.replace(&job.file) != Some(&job.file) {
                writeln!(
                    f,
                    "{} {}",
                    self.palette.paint(DIM, "in"),
                    self.palette.paint(BOLD, &job.file)
                )?;
            }
            writeln!(f, "{}", self.palette.paint(self.mark(job).1, line(row)))?;
        }
        Ok(())
    }

    /// What there is to say about a job beyond its row.
    fn details(&self, job: &JobBudget) -> Vec<(Style, String)> {
        let most = if self.full { usize::MAX } else { MOST_NAMED };
        let cut = |list: &[String]| {
            let more = (list.len() > most).then(|| format!("{} more (--full)", list.len() - most));
            list.iter().take(most).cloned().chain(more).collect::<Vec<_>>()
        };
        let mut lines = Vec::new();
        if let Some(max) = self.max.filter(|_| self.is_over(job)) {
            lines.push((BAD, format!("above --max {}", format_duration(max))));
        }
        if let Some(timeout) = job.timeout.filter(|_| job.times_out) {
            let timeout = format_duration(timeout);
            lines.push((
                BAD,
                format!(
                    "cancelled at its {timeout} timeout, where `if: failure()` steps do not run"
                ),
            ));
        }
        let reasons = cut(&job.lower_bound_because).into_iter();
        lines.extend(reasons.map(|why| (DOUBTFUL, format!("lower bound: {why}"))));
        if !job.unbounded_calls.is_empty() {
            let calls = cut(&job.unbounded_calls)
                .join(", ")
                .replace(&format!(" at {}:", job.file), " at line ");
            lines.push((Style::new(), format!("no limit: {calls}")));
        }
        if job.runs_per_day.is_some() && job.cost_per_day.is_none() && job.timeout.is_some() {
            lines.push((
                Style::new(),
                format!("no price for `{}`; give one with --price", job.runs_on.join(", ")),
            ));
        }
        if let Some(argv) = job.replay().filter(|_| !job.worst_case.is_zero()) {
            lines.push((DIM, format!("replay: {}", command_line(&argv))));
        }
        lines
    }

    fn summary(&self) -> String {
        let jobs = &self.budget.jobs;
        let count = |test: &dyn Fn(&JobBudget) -> bool| jobs.iter().filter(|job| test(job)).count();
        let counts = [
            (count(&|job| self.is_over(job)), "above --max"),
            (count(&|job| job.times_out), "reaching the timeout"),
            (count(&|job| job.lower_bound), "with a lower bound (≥)"),
            (count(&|job| !job.unbounded_calls.is_empty()), "with calls that have no limit (+)"),
        ];
        let parts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!(", {count} {what}"));
        let mut text = counted(jobs.len(), "job") + &parts.collect::<String>() + ".";
        if let Some(minutes) =
            jobs.iter().filter_map(|job| job.billed_minutes_per_day).reduce(|a, b| a + b)
        {
            let cost = jobs.iter().filter_map(|job| job.cost_per_day).fold(0.0, |a, b| a + b);
            let is_partial =
                count(&|job| job.runs_per_day.is_some() && job.cost_per_day.is_none()) > 0;
            let at_least = if is_partial { "at least " } else { "" };
            text += &format!(
                " Scheduled runs bill {} min a day, {at_least}${}.",
                amount(minutes),
                dollars(cost)
            );
        }
        text
    }
}

impl Display for BudgetReport<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for job in &self.budget.jobs {
            let details = self.details(job);
            if details.is_empty() {
                continue;
            }
            let (sign, style) = self.mark(job);
            let name = if job.legs > 1 { &job.name } else { &job.job };
            let place = self.palette.paint(DIM, format!("in {}", job.file));
            writeln!(f, "{} {place}", self.palette.paint(style.bold(), format!("{sign} {name}")))?;
            for (style, line) in details {
                writeln!(f, "    {}", self.palette.paint(style, line))?;
            }
            writeln!(f)?;
        }
        self.table(f)?;
        write!(f, "\n{}", self.palette.paint(BOLD, self.summary()))
    }
}

/// With two decimals at most, or as many as it takes not to show 0.
fn amount(number: f64) -> String {
    let decimals = if number < 0.01 { 4 } else { 2 };
    format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
}

fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.01 { amount(usd) } else { format!("{usd:.2}") }
}
