//! Dates, months and weeks, as people type them. No I/O.

use jiff::{
    Timestamp,
    civil::{Date, DateTime, ISOWeekDate, Weekday},
    tz::TimeZone,
};
use powercontext_model::{Code, Result, clock::DAY};
use powercontext_proto::json::TIMES;

const NOT_A_DATE: &str = "must be a date or an RFC 3339 time, such as 2027-01-04";

/// The instant at which `text` begins in `zone`. `preset` is the kind of period that it is meant to name.
pub fn instant(field: &str, text: &str, preset: &str, zone: &TimeZone, now: i64) -> Result<i64> {
    let invalid = |rule| Code::InvalidReportPeriod.at(field, rule);
    let text = text.trim();
    let time = match text.parse::<Timestamp>() {
        Ok(time) => time,
        Err(_) => {
            let now = Timestamp::from_microsecond(now).map_err(|_| invalid(NOT_A_DATE))?;
            let local = local_time(text, preset, zone.to_datetime(now).date()).map_err(invalid)?;
            zone.to_timestamp(local).map_err(|_| invalid(NOT_A_DATE))?
        }
    };
    // The margin leaves room for the period around it, and for the two before that.
    let usable = TIMES.start + 1200 * DAY..TIMES.end - 400 * DAY;
    if !usable.contains(&time.as_microsecond()) {
        return Err(invalid(NOT_A_DATE));
    }
    Ok(time.as_microsecond())
}

/// An error is the rule that the text breaks.
fn local_time(text: &str, preset: &str, today: Date) -> Result<DateTime, &'static str> {
    if let Ok(time) = text.replace('/', "-").parse() {
        return Ok(time);
    }
    let text = text.to_lowercase();
    let parts: Vec<_> = text
        .split(['-', '/', '.', '年', '月', '日'])
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .collect();
    let number = |part: &str| part.parse::<i8>().map_err(|_| NOT_A_DATE);
    let year = |part: &str| part.parse::<i16>().map_err(|_| NOT_A_DATE);
    let date = match parts[..] {
        ["today"] => Ok(today),
        ["yesterday"] => today.yesterday(),
        [first, _, _] if first.len() < 4 => {
            return Err(
                "is ambiguous, as day and month could be in either order; begin with the year, as in 2027-01-04",
            );
        }
        [first, ..] if first.len() != 4 => return Err(NOT_A_DATE),
        [first, month, day] => Date::new(year(first)?, number(month)?, number(day)?),
        [first, second] => match (second.strip_prefix('w'), preset) {
            (Some(_), "month") => return Err("names a week, which may lie in two months; give a month, as in 2027-01"),
            (Some(week), _) => ISOWeekDate::new(year(first)?, number(week)?, Weekday::Monday).map(ISOWeekDate::date),
            (None, "week") => {
                return Err(
                    "names a month, which has several weeks; give a day or a week, as in 2027-01-04 or 2027-W01",
                );
            }
            (None, _) => Date::new(year(first)?, number(second)?, 1),
        },
        _ => return Err(NOT_A_DATE),
    };
    date.map(DateTime::from).map_err(|_| NOT_A_DATE)
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    const TODAY: Date = date(2027, 1, 5);

    #[test]
    fn a_day_means_the_same_however_it_is_typed() {
        for text in [
            "2027-01-04",
            "2027/01/04",
            "2027.1.4",
            "20270104",
            "2027年1月4日",
            "2027-W01",
            "Yesterday",
        ] {
            assert_eq!(local_time(text, "week", TODAY), Ok(date(2027, 1, 4).into()), "{text}");
        }
        assert_eq!(
            local_time("2027/01/04 09:30", "custom", TODAY),
            Ok(date(2027, 1, 4).at(9, 30, 0, 0))
        );
        for text in ["2027-02", "2027/2", "2027年2月"] {
            assert_eq!(local_time(text, "month", TODAY), Ok(date(2027, 2, 1).into()), "{text}");
        }
    }

    #[test]
    fn an_ambiguity_is_named() {
        let rule = |text, preset| local_time(text, preset, TODAY).unwrap_err();
        assert!(rule("01/04/2027", "week").starts_with("is ambiguous"));
        assert!(rule("2027-01", "week").starts_with("names a month"));
        assert!(rule("2027-W05", "month").starts_with("names a week"));
        for text in ["", "soon", "2027", "2027-02-30", "2027-13"] {
            assert_eq!(rule(text, "month"), NOT_A_DATE, "{text}");
        }
    }
}
