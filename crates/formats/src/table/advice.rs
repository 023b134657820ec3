//! Works out the options that would let a table load, by trying them on its first rows.

use super::cells::{Fault, Rows, excerpt};
use super::clock::Clock;
use super::layout::Layout;
use super::schema::{Field, Kind, normalise};
use crate::options::{DateOrder, Options, Zone};
use crate::output::Batch;

/// More than any table needs: a type, a few columns, a zone and an order of dates.
const MAX_STEPS: usize = 12;
/// Stands for a column that cannot be guessed.
const PLACEHOLDER: &str = "COLUMN";

/// A change of options that may get past a [`Fault`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Mend {
    NameType,
    /// Maps these fields to columns that are not among the taken ones.
    FindColumns(Vec<Field>, Vec<usize>),
    Map(Field, usize),
    /// Drops the pair at this place in the map.
    Unmap(usize),
    NameZone,
    NameDateOrder,
}

/// What can be seen of a table without reading it all.
pub(crate) struct Preview<'a> {
    pub name: &'a str,
    pub header: &'a [String],
    pub rows: &'a Rows,
}

impl Preview<'_> {
    /// `options`, mended until the first rows load or nothing more can be guessed.
    pub fn advise(&self, options: &Options, first: Mend) -> Options {
        let (mut options, mut mend) = (options.clone(), Some(first));
        for _ in 0..MAX_STEPS {
            let Some(next) = mend else { break };
            self.apply(next, &mut options);
            mend = self.obstacle(&options).and_then(|fault| fault.mend);
            // A placeholder is the user's to fill in.
            mend.take_if(|_| options.map.iter().any(|(_, column)| column == PLACEHOLDER));
        }
        options
    }

    fn apply(&self, mend: Mend, options: &mut Options) {
        match mend {
            Mend::NameType => options.event_type = Some(self.likely_kind(options).name().to_owned()),
            Mend::FindColumns(fields, taken) => options.map.extend(self.likely_columns(fields, taken)),
            Mend::Map(field, column) => options.map.push((field.name().to_owned(), self.header[column].clone())),
            Mend::Unmap(place) => drop(options.map.remove(place)),
            Mend::NameZone => options.timezone = Some(Zone::UTC),
            Mend::NameDateOrder => options.date_order = Some(self.likely_order()),
        }
    }

    fn obstacle(&self, options: &Options) -> Option<Fault> {
        let layout = match Layout::new(self, options) {
            Ok(layout) => layout,
            Err(fault) => return Some(fault),
        };
        let faults = self.rows.iter().filter_map(|(_, row)| layout.translate(&row.ok()?, &mut Batch::default()).err());
        faults.into_iter().find(|fault| fault.mend.is_some())
    }

    /// The values in a column.
    pub fn values(&self, column: usize) -> impl Iterator<Item = String> {
        self.rows.iter().filter_map(move |(_, row)| row.ok()?.value(Some(column)).map(str::to_owned))
    }

    /// The last word of the file's name that is a type, or else the commonest type that the columns allow.
    fn likely_kind(&self, options: &Options) -> Kind {
        let fits = |kind: &Kind| {
            Layout::new(self, &Options { event_type: Some(kind.name().into()), ..options.clone() }).is_ok()
        };
        let has_text = self.header.iter().any(|name| Field::Text.is_called(name));
        let usual =
            if has_text { [Kind::Post, Kind::LIKE, Kind::FOLLOW] } else { [Kind::LIKE, Kind::FOLLOW, Kind::Post] };
        let in_name =
            self.name.rsplit(|c: char| !c.is_alphabetic()).filter_map(Kind::named).find(|kind| !kind.erases());
        in_name.or_else(|| usual.into_iter().find(fits)).unwrap_or(usual[0])
    }

    /// First by what a column's name or values suggest, and then in the order of the columns.
    fn likely_columns(&self, fields: Vec<Field>, mut taken: Vec<usize>) -> Vec<(String, String)> {
        let mut take = |wanted: &dyn Fn(usize) -> bool| {
            (0..self.header.len())
                .find(|&column| !taken.contains(&column) && wanted(column))
                .inspect(|&it| taken.push(it))
        };
        let hints =
            |field: Field, column: usize| field.hints().iter().any(|it| normalise(&self.header[column]).contains(it));
        let suggested: Vec<_> = fields.iter().map(|&field| take(&|column| hints(field, column))).collect();
        let pair = |(field, column): (Field, Option<usize>)| {
            let fits = |column| {
                self.holds_times(column) == (field == Field::Time) && !Field::Id.is_called(&self.header[column])
            };
            let column = column.or_else(|| take(&fits));
            (field.name().to_owned(), column.map_or(PLACEHOLDER, |it| &self.header[it]).to_owned())
        };
        fields.into_iter().zip(suggested).map(pair).collect()
    }

    /// A column with a known name or with times is the least that any table of events has.
    pub fn looks_like_a_table(&self) -> bool {
        (0..self.header.len()).any(|column| Field::called(&self.header[column]).is_some() || self.holds_times(column))
    }

    fn holds_times(&self, column: usize) -> bool {
        self.values(column).next().is_some_and(|value| Clock::in_utc(DateOrder::DayFirst).read(&value).is_ok())
    }

    pub fn likely_order(&self) -> DateOrder {
        let readable = |order| {
            let values = (0..self.header.len()).flat_map(|column| self.values(column));
            values.filter(|value| Clock::in_utc(order).read(value).is_ok()).count()
        };
        if readable(DateOrder::MonthFirst) > readable(DateOrder::DayFirst) {
            DateOrder::MonthFirst
        } else {
            DateOrder::DayFirst
        }
    }
}

/// A header, fit for a message.
pub(crate) fn columns_found(header: &[String]) -> String {
    excerpt(&header.join(", "), 1000)
}
