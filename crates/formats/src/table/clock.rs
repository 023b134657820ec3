//! Reads times as databases, spreadsheets and people write them, and refuses those that could mean two instants.

use ebbtide_events::Time;
use jiff::Timestamp;
use jiff::civil::{self, Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

use super::advice::Mend;
use super::cells::{Fault, excerpt, is_digits};
use crate::options::DateOrder;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const UNREADABLE: &str = "is not a time; write it like 2026-03-01 09:00:00, or as Unix time";

/// What a file's times leave unsaid.
#[derive(Default)]
pub(crate) struct Clock {
    pub zone: Option<TimeZone>,
    pub order: Option<DateOrder>,
}

/// What is wrong with a time, and the option that settles it.
type Problem = (&'static str, Option<Mend>);

/// The parts of a time that was written out.
#[derive(Default)]
struct Parts<'a> {
    numbers: Vec<&'a str>,
    month: Option<i8>,
    time: Option<civil::Time>,
    afternoon: Option<bool>,
    offset: Option<Offset>,
}

impl Clock {
    pub fn in_utc(order: DateOrder) -> Self {
        Self { zone: Some(TimeZone::UTC), order: Some(order) }
    }

    pub fn read(&self, text: &str) -> Result<Time, Fault> {
        self.instant(text)
            .map_err(|(problem, mend)| Fault { cause: format!("{:?} {problem}", excerpt(text, 40)), mend })
    }

    /// The instant of a whole number that is Unix time.
    #[inline]
    pub fn unix(number: i64) -> Option<Time> {
        unix_time(number, number.checked_ilog10()? as usize + 1, "")
    }

    /// The instant of a time that a file holds as a number, unless it lacks a zone.
    #[inline]
    pub fn place(&self, (time, is_utc): (Timestamp, bool)) -> Option<Time> {
        let instant =
            if is_utc { time } else { self.zone.as_ref()?.to_timestamp(Offset::UTC.to_datetime(time)).ok()? };
        Some(instant.into())
    }

    fn instant(&self, text: &str) -> Result<Time, Problem> {
        let (whole, rest) = if is_digits(text) {
            (text, "")
        } else {
            text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
        };
        let fraction = rest.strip_prefix(['.', ',']).unwrap_or(rest);
        let is_number = fraction.bytes().all(|byte| byte.is_ascii_digit());
        let (local, offset) = match (is_number, whole.len()) {
            (true, 9..=13 | 15..=19) => {
                return whole
                    .parse()
                    .ok()
                    .and_then(|number| unix_time(number, whole.len(), fraction))
                    .ok_or((UNREADABLE, None));
            }
            (true, 5) => return Err(("looks like a spreadsheet's day number; format the column as a date", None)),
            (true, 14) => (DateTime::strptime("%Y%m%d%H%M%S", text).map_err(|_| (UNREADABLE, None))?, None),
            _ => match Pieces::parse(text) {
                Ok(iso) => (iso.date().to_datetime(iso.time().unwrap_or_default()), iso.to_numeric_offset()),
                Err(_) => self.written_out(text)?,
            },
        };
        let instant = match (offset, &self.zone) {
            (Some(offset), _) => offset.to_timestamp(local),
            (None, Some(zone)) => zone.to_timestamp(local),
            (None, None) => return Err(("has no time zone", Some(Mend::NameZone))),
        };
        instant.map(Time::from).map_err(|_| (UNREADABLE, None))
    }

    fn written_out(&self, text: &str) -> Result<(DateTime, Option<Offset>), Problem> {
        let (text, mut parts) = (text.to_lowercase(), Parts::default());
        let mut words = text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        words.try_for_each(|word| parts.add(word)).ok_or((UNREADABLE, None))?;
        let date = self.date(&parts, text.split(' ').next().is_some_and(|first| first.contains('.')))?;
        Ok((date.to_datetime(parts.time_of_day().ok_or((UNREADABLE, None))?), parts.offset))
    }

    fn date(&self, parts: &Parts, dotted: bool) -> Result<Date, Problem> {
        let number = |digits: &str| digits.parse::<i8>().map_err(|_| (UNREADABLE, None));
        let (year, month, day) = match (parts.month, &parts.numbers[..]) {
            (Some(month), &[year, day]) if year.len() == 4 => (year, month, number(day)?),
            (Some(month), &[day, year]) => (year, month, number(day)?),
            (None, &[year, month, day]) if year.len() == 4 => (year, number(month)?, number(day)?),
            (None, &[first, second, year]) => {
                let (first, second) = (number(first)?, number(second)?);
                match self.order.or(evident_order(first, second, dotted).filter(|_| year.len() == 4)) {
                    Some(DateOrder::DayFirst) => (year, second, first),
                    Some(DateOrder::MonthFirst) => (year, first, second),
                    None => return Err(("may start with the day (dmy) or the month (mdy)", Some(Mend::NameDateOrder))),
                }
            }
            _ => return Err((UNREADABLE, None)),
        };
        let year = match (year.len(), year.parse::<i16>()) {
            (4, Ok(year)) => year,
            (2, Ok(year)) => 2000 + year,
            _ => return Err((UNREADABLE, None)),
        };
        Date::new(year, month, day).map_err(|_| ("is not a day of the calendar", None))
    }
}

/// Where dates are written with dots, the day comes first.
fn evident_order(first: i8, second: i8, dotted: bool) -> Option<DateOrder> {
    if second > 12 {
        Some(DateOrder::MonthFirst)
    } else {
        (first > 12 || first == second || dotted).then_some(DateOrder::DayFirst)
    }
}

/// The number of digits tells seconds from milli-, micro- and nanoseconds for any time from 1973 to 2286.
fn unix_time(number: i64, digits: usize, fraction: &str) -> Option<Time> {
    let unit: i64 = match digits {
        9 | 10 => 1_000_000,
        12 | 13 => 1_000,
        15 | 16 => 1,
        18 | 19 => return Some(Time::from_micros(number / 1000)),
        _ => return None,
    };
    let places = std::iter::successors(Some(unit / 10), |place| Some(place / 10));
    let part: i64 = fraction.bytes().zip(places).map(|(digit, place)| i64::from(digit - b'0') * place).sum();
    Some(Time::from_micros(number * unit + part))
}

impl<'a> Parts<'a> {
    /// Takes in one word, or fails on one that it does not know.
    fn add(&mut self, word: &'a str) -> Option<()> {
        let offset = word.strip_prefix("utc").or(word.strip_prefix("gmt")).unwrap_or(word);
        match word {
            "am" | "pm" | "a.m." | "p.m." => self.afternoon = Some(word.starts_with('p')),
            "utc" | "gmt" | "z" => self.offset = self.offset.or(Some(Offset::UTC)),
            "at" | "of" => {}
            _ if offset.starts_with(['+', '-']) => self.offset = Some(read_offset(offset)?),
            _ if word.contains(':') && self.time.is_none() => return self.add_clock(word),
            _ => {
                let mut pieces = word.split(['/', '-', '.', '年', '月', '日']).filter(|piece| !piece.is_empty());
                return pieces.try_for_each(|piece| self.add_to_date(piece));
            }
        }
        Some(())
    }

    /// `9:00` or `09:00:00.5`, perhaps with `pm` or an offset right behind it.
    fn add_clock(&mut self, word: &'a str) -> Option<()> {
        let (clock, rest) = word.split_at(word.find(|c| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(word.len()));
        let padding = if clock.find(':')? == 1 { "0" } else { "" };
        self.time = Some(format!("{padding}{clock}").parse().ok()?);
        self.add(rest)
    }

    fn add_to_date(&mut self, piece: &'a str) -> Option<()> {
        let named = |names: &[&str]| names.iter().position(|name| piece.len() >= 3 && name.starts_with(piece));
        if piece.starts_with(|c: char| c.is_ascii_digit()) {
            self.numbers.push(["st", "nd", "rd", "th"].iter().find_map(|end| piece.strip_suffix(end)).unwrap_or(piece));
        } else if named(&WEEKDAYS).is_none() {
            self.month = Some(named(&MONTHS)? as i8 + 1);
        }
        Some(())
    }

    fn time_of_day(&self) -> Option<civil::Time> {
        match (self.time, self.afternoon) {
            (time, None) => Some(time.unwrap_or_default()),
            (Some(time), Some(afternoon)) if time.hour() <= 12 => {
                time.with().hour(time.hour() % 12 + if afternoon { 12 } else { 0 }).build().ok()
            }
            _ => None,
        }
    }
}

/// `+8`, `+08`, `+0800` or `+08:00`.
fn read_offset(text: &str) -> Option<Offset> {
    let digits = text[1..].replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() <= 2 { number * 60 } else { number / 100 * 60 + number % 100 };
    Offset::from_seconds(minutes * if text.starts_with('-') { -60 } else { 60 }).ok()
}
