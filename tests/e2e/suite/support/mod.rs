//! What the tests stand on: processes, databases, an HTTP client, and builders for common requests.

mod api;
mod deployment;
mod endpoint;
mod process;
mod records;
mod scope;
mod store;
mod values;

use std::{
    env,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use rand::{SeedableRng, rngs::StdRng};
pub use serde_json::{Value, json};

pub use self::{api::*, deployment::*, endpoint::*, process::*, records::*, scope::*, store::*, values::*};

/// A name that no other test, and no earlier run on the same engine, has used.
pub fn unique() -> String {
    format!("{:016x}", rand::random::<u64>())
}

/// The same numbers on every run, unless `POWERCONTEXT_TEST_SEED` asks for others.
pub fn seeded() -> StdRng {
    let seed = env::var("POWERCONTEXT_TEST_SEED").map_or(82, |seed| seed.parse().expect("the seed is an integer"));
    println!("POWERCONTEXT_TEST_SEED={seed}");
    StdRng::seed_from_u64(seed)
}

pub fn now() -> String {
    hours_from_now(0)
}

pub fn hours_from_now(hours: i64) -> String {
    format!("{:.6}", Timestamp::now() + SignedDuration::from_hours(hours))
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

/// Starts `count` threads at one moment, and returns their results in order.
pub fn race<T: Send>(count: usize, run: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let start = Barrier::new(count);
    let racer = &|i| {
        start.wait();
        run(i)
    };
    thread::scope(|threads| {
        let racers: Vec<_> = (0..count).map(|i| threads.spawn(move || racer(i))).collect();
        racers
            .into_iter()
            .map(|racer| racer.join().expect("a racing thread failed"))
            .collect()
    })
}
