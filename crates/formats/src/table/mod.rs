//! Tables: an app's own CSV or Parquet, and the rows, cells and times that other tabular formats share.

mod advice;
mod cells;
mod clock;
mod delimited;
mod layout;
mod numbers;
mod parquet;
mod record;
mod schema;

use std::io;
use std::path::Path;

use self::advice::Mend;
pub(crate) use self::advice::{Preview, columns_found};
pub(crate) use self::cells::{Fault, Row, Rows, count, excerpt, id, is_digits};
pub(crate) use self::clock::Clock;
pub(crate) use self::delimited::Delimited;
use self::layout::Layout;
use self::schema::Field;
pub(crate) use self::schema::normalise;
use crate::error::Stop;
use crate::options::Options;
use crate::output::{Batch, Output};
use crate::parallel::map_in_order;
use crate::source::{Text, base_name};

pub(crate) fn read_csv(text: Text, name: &str, output: &mut Output) -> Result<(), Stop> {
    let mapped: Vec<String> = output.options.map.iter().flat_map(|(a, b)| [normalise(a), normalise(b)]).collect();
    let is_known = |name: &str| Field::called(name).is_some() || mapped.iter().any(|it| it == name);
    let (header, mut rows) = Delimited::open(text, is_known)?;
    let first = rows.next().transpose()?.unwrap_or_default();
    read(&Preview { name, header: &header, rows: &first }, |_| [Ok(first.clone())].into_iter().chain(rows), output)
}

pub(crate) fn read_parquet(path: &Path, output: &mut Output) -> Result<(), Stop> {
    let (file, meter) = (parquet::Table::open(path)?, output.meter.clone());
    let preview =
        Preview { name: &base_name(&path.to_string_lossy()), header: &file.header(), rows: &file.first_rows() };
    read(&preview, |layout| file.rows(layout.used_columns(), meter), output)
}

fn read<R: Iterator<Item = io::Result<impl Into<Rows> + Send>>>(
    table: &Preview,
    rows: impl FnOnce(&Layout) -> R,
    output: &mut Output,
) -> Result<(), Stop> {
    let options = output.options;
    let advise = |mend| table.advise(options, mend);
    let layout = Layout::new(table, options).map_err(|fault| unclear(fault, table.header, advise))?;
    output.tally.notes.extend(layout.notes());
    translate(table.header, rows(&layout), output, |row, batch| layout.translate(row, batch), advise)
}

/// Translates rows in parallel. A row that needs an option stops the file, with the options that `advise` finds.
pub(crate) fn translate(
    header: &[String],
    rows: impl Iterator<Item = io::Result<impl Into<Rows> + Send>>,
    output: &mut Output,
    translate: impl Fn(&Row, &mut Batch) -> Result<(), Fault> + Sync,
    advise: impl Fn(Mend) -> Options + Sync,
) -> Result<(), Stop> {
    let prepare = output.prepare;
    let work = |rows: Rows| {
        let (mut batch, mut mendable) = (Batch::default(), None);
        batch.events.reserve(rows.rows.len());
        for (line, row) in rows.iter() {
            batch.record(line, |batch| {
                translate(&row?, batch).map_err(|Fault { cause, mend }| {
                    mendable = mend.map(|mend| Fault::mended_by(format!("line {line}: {cause}"), mend));
                    cause
                })
            });
            if let Some(fault) = mendable {
                return Err(fault);
            }
        }
        Ok(batch.pack(prepare))
    };
    map_in_order(
        rows,
        |run| work(run.into()),
        |outcome| output.send(outcome.map_err(|fault| unclear(fault, header, &advise))?),
    )
}

fn unclear(Fault { cause, mend }: Fault, header: &[String], advise: impl Fn(Mend) -> Options) -> Stop {
    let cause = format!("{cause}\nColumns found: {}", columns_found(header));
    match mend {
        Some(mend) => Stop::Unclear(cause, Box::new(advise(mend))),
        None => Stop::Unusable(cause),
    }
}
