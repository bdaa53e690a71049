//! The faults that are offered for a call, in plain words.

use std::time::Duration;

use crate::sweep::Site;
use crate::trace::{Fault, format_duration};

/// The sequences that fit a call, the most usual first.
pub fn fitting(site: &Site) -> Vec<Vec<Fault>> {
    let mut all: Vec<_> = site.profile.faults().into_iter().map(|fault| vec![fault]).collect();
    all.push(vec![site.usual_failure(), Fault::Ok]);
    if site.profile.network {
        let rarer = [Fault::Dns, Fault::Http(429), Fault::Slow(Duration::from_mins(5))];
        all.extend(rarer.map(|fault| vec![fault]));
    }
    all.push(vec![Fault::Missing]);
    all
}

/// What a call does with these faults, to follow its name.
pub fn describe(faults: &[Fault]) -> String {
    let one = |fault: &Fault| match fault {
        Fault::Ok => "succeeds".into(),
        Fault::Exit(status) => format!("exits with {status}"),
        Fault::Hang => "gets no answer".into(),
        Fault::Slow(time) => format!("takes {}", format_duration(*time)),
        Fault::Http(status) => format!("gets HTTP {status}"),
        Fault::Refused => "is refused".into(),
        Fault::Dns => "cannot resolve the host".into(),
        Fault::Lost => "takes effect but loses the answer".into(),
        Fault::Missing => "is not installed".into(),
        Fault::Flood => "prints a megabyte".into(),
    };
    faults.iter().map(one).collect::<Vec<String>>().join(", then ")
}
