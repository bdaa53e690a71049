//! Times contenders in interleaved rounds, so that a change in the machine's load falls on all alike.

use std::thread::sleep;
use std::time::Duration;

use crate::Result;
use crate::contender::Contender;

const ROUNDS: usize = 41;
/// Lets what one contender left to clean up end before the next is timed.
const PAUSE: Duration = Duration::from_millis(10);

/// Prints each contender's time and its ratio to the first's. A round takes the mean of `batch` runs in a row.
pub fn race(contenders: &[Contender], batch: u32) -> Result<()> {
    race_for(ROUNDS, contenders, batch)
}

pub fn race_for(rounds: usize, contenders: &[Contender], batch: u32) -> Result<()> {
    let run = |contender: &Contender| {
        (contender.run)().map_err(|error| format!("{}: {error}", contender.name))
    };
    // An untimed run warms the caches, and stops a contender that fails from being timed.
    contenders.iter().try_for_each(|contender| run(contender).map(drop))?;

    let mut times = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for turn in 0..contenders.len() {
            let index = (round + turn) % contenders.len();
            sleep(PAUSE);
            let mut total = Duration::ZERO;
            for _ in 0..batch {
                total += run(&contenders[index])?;
            }
            times[index].push(total / batch);
        }
    }

    println!("| Contender | Median of {rounds} (ms) | Quartiles (ms) | Ratio |\n|---|--:|--:|--:|");
    let mut first = None;
    for (contender, mut times) in contenders.iter().zip(times) {
        times.sort();
        let [low, median, high] =
            [1, 2, 3].map(|quarter| times[rounds * quarter / 4].as_secs_f64() * 1e3);
        let ratio = median / *first.get_or_insert(median);
        println!("| {} | {median:.2} | {low:.2}–{high:.2} | {ratio:.2} |", contender.name);
    }
    Ok(())
}

pub fn skip(name: &str, reason: &str) {
    println!("Skipped {name}: {reason}\n");
}
