//! Weeks, months and custom ranges, as half-open spans in an explicit zone. No I/O.

use jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};
use powercontext_model::{
    Code, Error, Result,
    clock::{self, DAY},
};
use powercontext_proto::{Period, PeriodRequest};

use crate::dates;

const LONGEST_DAYS: i64 = 366;

fn invalid(field: &str, rule: &str) -> Error {
    Code::InvalidReportPeriod.at(field, rule)
}

fn out_of_range(_: jiff::Error) -> Error {
    invalid("period", "must be within the years 2 to 9997")
}

/// The zone that a request names.
pub fn zone(name: &str) -> Result<TimeZone> {
    clock::zone(name.trim()).ok_or_else(|| invalid("period.timezone", "must be an IANA name, such as Asia/Shanghai"))
}

/// `inherited` is the zone that the selected Scopes agree on, if they do.
pub fn resolve(request: &PeriodRequest, inherited: Option<&str>, now: i64) -> Result<Period> {
    let missing = || {
        invalid(
            "period.timezone",
            "is required, because the selected Scopes do not share a time zone",
        )
    };
    let zone = zone(request.timezone.as_deref().or(inherited).ok_or_else(missing)?)?;
    let given = |field, text: &Option<String>| {
        let instant = |text: &String| dates::instant(field, text, &request.preset, &zone, now);
        text.as_ref().map(instant).transpose()
    };
    let (start, end) = match (
        request.preset.as_str(),
        given("period.start", &request.start)?,
        given("period.end", &request.end)?,
    ) {
        ("week" | "month", start, end) => {
            around(&request.preset, start.or(end).unwrap_or(now), &zone).map_err(out_of_range)?
        }
        ("custom", Some(start), Some(end)) if start >= end => {
            return Err(invalid("period.end", "must be after the start"));
        }
        ("custom", Some(start), Some(end)) if end - start > LONGEST_DAYS * DAY => {
            return Err(invalid("period.end", "must be at most 366 days after the start"));
        }
        ("custom", Some(start), Some(end)) => (start, end),
        ("custom", ..) => return Err(invalid("period", "must have both a start and an end when it is custom")),
        _ => return Err(invalid("period.preset", "must be week, month or custom")),
    };
    let timezone = zone.iana_name().unwrap_or("UTC").into();
    let period = Period {
        preset: request.preset.clone(),
        start,
        end,
        timezone,
        complete: end <= now,
    };
    if request.previous {
        previous(&period, now)
    } else {
        Ok(period)
    }
}

/// The period that ends where this one starts.
pub fn previous(period: &Period, now: i64) -> Result<Period> {
    let start = match period.preset.as_str() {
        "custom" => period.start - (period.end - period.start),
        preset => {
            around(preset, period.start - 1, &zone(&period.timezone)?)
                .map_err(out_of_range)?
                .0
        }
    };
    Ok(Period {
        start,
        end: period.start,
        complete: period.start <= now,
        ..period.clone()
    })
}

/// The ISO week or the calendar month that holds `time`.
fn around(preset: &str, time: i64, zone: &TimeZone) -> Result<(i64, i64), jiff::Error> {
    let date = zone.to_datetime(Timestamp::from_microsecond(time)?).date();
    let (first, length) = match preset {
        "week" => (
            date.checked_sub(date.weekday().to_monday_zero_offset().days())?,
            1.week(),
        ),
        _ => (date.first_of_month(), 1.month()),
    };
    let begin = |date: Date| zone.to_timestamp(date.into()).map(Timestamp::as_microsecond);
    let next = first.checked_add(length)?;
    // Where clocks go back across midnight, a day's last hour comes again after the next day has begun.
    match begin(next)? {
        end if time < end => Ok((begin(first)?, end)),
        end => Ok((end, begin(next.checked_add(length)?)?)),
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZoneDatabase;
    use powercontext_model::clock::SECOND;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn zones() -> Vec<String> {
        let mut names: Vec<_> = TimeZoneDatabase::bundled()
            .available()
            .map(|name| name.to_string())
            .collect();
        names.retain(|name| clock::zone(name).is_some());
        names
    }

    fn assert_tiled(preset: &str, timezone: &str, time: i64) {
        let request = PeriodRequest {
            preset: preset.into(),
            ..Default::default()
        };
        let at = |time| resolve(&request, Some(timezone), time).unwrap();
        let bounds = |period: Period| (period.start, period.end);
        let period = at(time);
        assert!((period.start..period.end).contains(&time), "{period:?} lacks {time}");
        assert_eq!(bounds(at(period.start)), bounds(period.clone()), "{timezone}");
        assert_eq!(bounds(at(period.end - 1)), bounds(period.clone()), "{timezone}");
        assert_eq!(at(period.end).start, period.end, "{timezone}");
        assert_eq!(
            bounds(previous(&at(period.end), 0).unwrap()),
            bounds(period),
            "{timezone}"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(82), failure_persistence: None, ..Default::default() })]

        #[test]
        fn periods_tile_time_in_any_zone(preset in "week|month", zone in prop::sample::select(zones()), time in 0..36_500 * DAY) {
            assert_tiled(&preset, &zone, time);
        }

        #[test]
        fn periods_tile_time_across_year_ends(preset in "week|month", zone in prop::sample::select(zones()), year in 1971..2100, offset in -7 * DAY..7 * DAY) {
            let new_year: Timestamp = format!("{year}-01-01T00:00:00Z").parse().unwrap();
            assert_tiled(&preset, &zone, new_year.as_microsecond() + offset);
        }
    }

    #[test]
    fn periods_tile_time_wherever_the_clocks_change_near_a_boundary() {
        for name in zones() {
            let zone = zone(&name).unwrap();
            let changes = zone
                .following(Timestamp::UNIX_EPOCH)
                .map(|change| change.timestamp().as_microsecond());
            for time in changes.take_while(|time| *time < 60 * 365 * DAY) {
                for preset in ["week", "month"] {
                    let (start, end) = around(preset, time, &zone).unwrap();
                    if (time - start).min(end - time) < 7200 * SECOND {
                        [time - 1, time]
                            .into_iter()
                            .for_each(|time| assert_tiled(preset, &name, time));
                    }
                }
            }
        }
    }
}
