//! The time, in microseconds since the Unix epoch.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;

/// The system's clock. The demo shifts it, to lay out a history.
#[derive(Clone, Default)]
pub struct Clock {
    shift: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> i64 {
        jiff::Timestamp::now().as_microsecond() + self.shift.load(Ordering::Relaxed)
    }

    pub fn shift(&self, micros: i64) {
        self.shift.store(micros, Ordering::Relaxed);
    }
}

/// A time zone by its IANA name. The rules are the ones built in, so that every replica agrees on them.
pub fn zone(name: &str) -> Option<jiff::tz::TimeZone> {
    jiff::tz::TimeZoneDatabase::bundled()
        .get(name)
        .ok()
        .filter(|zone| !zone.is_unknown())
}
