//! The smallest pool that meets a wait target, found by playing the world with one size after another.

use std::time::Duration;

use serde::Serialize;

use super::engine::Engine;
use super::model::{MOST_RUNNERS, Model};
use super::summary::Waits;
use crate::history::{Name, Seconds};
use crate::queue::serves;
use crate::suggest::did_you_mean;
use crate::{Error, Result};

#[derive(Serialize)]
pub struct Sizing {
    pub pool: Name,
    pub target_p95_s: Seconds,
    /// With an autoscaler, the warm size. `None` if no size is enough, as in an outage.
    pub smallest: Option<u32>,
    /// The p95 wait at that size, or else at the largest.
    pub p95_s: Seconds,
    pub p95_with_one_less_s: Option<Seconds>,
}

/// `wanted` is a pool's name, or some of its labels.
pub fn smallest_pool(model: &Model, wanted: &str, target: Duration) -> Result<Sizing> {
    let labels: Vec<_> = wanted.split(',').map(|it| it.trim().to_owned()).collect();
    let named = model.pools.iter().position(|it| &*it.name == wanted);
    let index = named.or_else(|| model.pools.iter().position(|it| serves(&it.labels, &labels)));
    let index = index.ok_or_else(|| {
        let near = did_you_mean(wanted, model.pools.iter().map(|it| &*it.name));
        Error::Usage(format!("there is no pool `{wanted}` in `pools` or --pool{near}"))
    })?;
    let p95_with = |size: u32| {
        let mut pools = model.pools.clone();
        pools[index].runners = Some(size);
        if let Some((policy, _)) = &mut pools[index].autoscale {
            (policy.warm, policy.most) = (size, policy.most.max(size));
        }
        let engine = Engine::play(model, &pools)?;
        let stays = engine.stays();
        let own =
            stays.iter().zip(&engine.lines).filter(|(_, it)| it.pools.contains(&(index as u32)));
        let waits = Waits::of(own.flat_map(|(stays, _)| stays), model.clock.length);
        let waits =
            waits.ok_or_else(|| Error::Usage(format!("no job asks for the pool `{wanted}`")))?;
        Ok::<_, Error>(waits.spread.p95_s)
    };
    let mut sizing = Sizing {
        pool: model.pools[index].name.clone(),
        target_p95_s: Seconds(target),
        smallest: None,
        p95_s: p95_with(MOST_RUNNERS)?,
        p95_with_one_less_s: None,
    };
    if sizing.p95_s.0 > target {
        return Ok(sizing);
    }
    // A fixed pool of none serves nobody, however short the waits that cancellations leave it.
    let (mut least, mut enough) = (u32::from(model.pools[index].autoscale.is_none()), MOST_RUNNERS);
    while least < enough {
        let size = ((least + enough) / 2).min(least * 2);
        match p95_with(size)? {
            wait if wait.0 <= target => (enough, sizing.p95_s) = (size, wait),
            wait => (least, sizing.p95_with_one_less_s) = (size + 1, Some(wait)),
        }
    }
    Ok(Sizing { smallest: Some(enough), ..sizing })
}
