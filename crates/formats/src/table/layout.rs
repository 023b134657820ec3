//! Matches a table's columns to the fields of events.

use super::advice::{Mend, Preview};
use super::cells::{Fault, Row, excerpt, expected};
use super::clock::Clock;
use super::record::Record;
use super::schema::{FIELDS, Field, KINDS, Kind, normalise};
use crate::options::{Format, Options};
use crate::output::Batch;

/// The column of each field, in the order of [`FIELDS`].
pub(super) type Columns = [Option<usize>; FIELDS.len()];

pub(super) struct Layout {
    header: Vec<String>,
    /// The column that gives each row's type, unless all rows have one type.
    type_column: Option<usize>,
    /// The columns for each type that rows may have, or why the table cannot give it.
    kinds: Vec<(Kind, Result<Columns, Fault>)>,
    clock: Clock,
}

impl Layout {
    pub fn new(table: &Preview, options: &Options) -> Result<Self, Fault> {
        let clock = Clock { zone: options.timezone.as_ref().map(|zone| zone.0.clone()), order: options.date_order };
        let mut layout = Self { header: table.header.to_vec(), type_column: None, kinds: Vec::new(), clock };
        let mapped = layout.mapped(&options.map)?;
        let kind = match &options.event_type {
            Some(name) => Some(Kind::named(name).ok_or_else(|| {
                Fault::mended_by(format!("{name:?} is not a type; the types are {}", type_names()), Mend::NameType)
            })?),
            None => {
                // In a table of posts, `type` may as well be `photo` or `video`.
                let holds_types =
                    |&column: &usize| table.values(column).any(|value| Kind::done_or_undone(&value).is_some());
                let guessed = || layout.guess(Field::Type, None, &mapped).ok().flatten().filter(holds_types);
                layout.type_column = mapped[Field::Type as usize].or_else(guessed);
                layout.type_column.is_none().then(|| kind_by_name(table)).transpose()?
            }
        };
        layout.kinds = match kind {
            Some(kind) => vec![(kind, Ok(layout.columns(kind, &mapped)?))],
            None => KINDS.iter().map(|&(kind, _)| (kind, layout.columns(kind, &mapped))).collect(),
        };
        Ok(layout)
    }

    pub fn used_columns(&self) -> Vec<bool> {
        let mut used = vec![false; self.header.len()];
        let columns = self.kinds.iter().flat_map(|(_, columns)| columns).flatten().chain([&self.type_column]);
        columns.flatten().for_each(|&column| used[column] = true);
        used
    }

    /// What was taken for what, since a wrong guess would otherwise pass unseen.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let mut notes = Vec::new();
        if let [(kind, Ok(columns))] = &self.kinds[..] {
            let pair = |((field, _), column): (&(Field, _), &Option<usize>)| {
                Some(format!("{}={}", field.name(), self.header[(*column)?]))
            };
            let pairs: Vec<String> = FIELDS.iter().zip(columns).filter_map(pair).collect();
            notes.push(format!("read as {} with {}", kind.name(), pairs.join(", ")));
            if *kind == Kind::Post && columns[Field::Text as usize].is_none() {
                notes.push("the posts have no text; --map text=COLUMN names its column".to_owned());
            }
        }
        let unused = self.header.iter().zip(self.used_columns()).filter(|(name, used)| !used && !name.is_empty());
        let unused: Vec<&str> = unused.map(|(name, _)| &**name).collect();
        notes.extend((!unused.is_empty()).then(|| format!("columns not used: {}", unused.join(", "))));
        notes.into_iter().map(|note| excerpt(&note, 1000))
    }

    pub fn translate(&self, row: &Row, batch: &mut Batch) -> Result<(), Fault> {
        let ((kind, columns), undone) = match self.type_column {
            None => (&self.kinds[0], false),
            Some(_) => {
                let cell = row.value(self.type_column).unwrap_or_default();
                let unknown = || expected(&format!("one of the types {}", type_names()), cell);
                let (kind, undone) = Kind::done_or_undone(cell).ok_or_else(unknown)?;
                (self.kinds.iter().find(|(it, _)| *it == kind).expect("a type column allows every type"), undone)
            }
        };
        let columns = columns.as_ref().map_err(Fault::clone)?;
        Record { row, columns, header: &self.header, clock: &self.clock }.translate(*kind, undone, batch)
    }

    /// The columns that `--map` names. A pair may also be written column first.
    fn mapped(&self, map: &[(String, String)]) -> Result<Columns, Fault> {
        let column = |name: &str| {
            let exact = self.header.iter().position(|it| it == name);
            exact.or_else(|| self.header.iter().position(|it| normalise(it) == normalise(name)))
        };
        let mut columns = [None; FIELDS.len()];
        for (place, (left, right)) in map.iter().enumerate() {
            let either_way =
                |field: fn(&str) -> Option<Field>| field(left).zip(column(right)).or(field(right).zip(column(left)));
            let (field, column) = either_way(Field::named).or_else(|| either_way(Field::called)).ok_or_else(|| {
                let fields: Vec<&str> = FIELDS.iter().map(|(field, _)| field.name()).collect();
                let cause = match Field::called(left) {
                    Some(_) => format!("--map names the column {right:?}, which the table lacks"),
                    None => format!("--map names the field {left:?}; the fields are {}", fields.join(", ")),
                };
                Fault::mended_by(cause, Mend::Unmap(place))
            })?;
            columns[field as usize] = Some(column);
        }
        Ok(columns)
    }

    fn columns(&self, kind: Kind, mapped: &Columns) -> Result<Columns, Fault> {
        let mut columns = [None; FIELDS.len()];
        for &field in kind.required().iter().chain(kind.optional()) {
            let lender = field.borrows_from(kind);
            columns[field as usize] = match mapped[field as usize].or(lender.and_then(|it| mapped[it as usize])) {
                Some(column) => Some(column),
                None => self.guess(field, lender, mapped)?,
            };
        }
        let missing: Vec<Field> =
            kind.required().iter().copied().filter(|&it| columns[it as usize].is_none()).collect();
        if missing.is_empty() {
            return Ok(columns);
        }
        let names: Vec<&str> = missing.iter().map(|field| field.name()).collect();
        let cause = format!("no column is known to hold the {}'s {}", kind.name(), names.join(" and "));
        let taken = columns.into_iter().chain([self.type_column]).flatten().collect();
        Err(Fault::mended_by(cause, Mend::FindColumns(missing, taken)))
    }

    /// The column with the field's own name, or else the only one with another of its names.
    fn guess(&self, field: Field, lender: Option<Field>, mapped: &Columns) -> Result<Option<usize>, Fault> {
        let (own, others) = field.names().split_at(1);
        for names in [own, others, lender.map_or(&[], Field::names)] {
            let names: Vec<String> = names.iter().map(|name| normalise(name)).collect();
            let fits =
                |&column: &usize| names.contains(&normalise(&self.header[column])) && !mapped.contains(&Some(column));
            match (0..self.header.len()).filter(fits).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(Some(only)),
                [one, other, ..] => {
                    let cause = format!(
                        "both {:?} and {:?} could hold the {}",
                        self.header[one],
                        self.header[other],
                        field.name()
                    );
                    return Err(Fault::mended_by(cause, Mend::Map(field, one)));
                }
            }
        }
        Ok(None)
    }
}

/// Only a name that is nothing but a type will do, such as `likes-2026.csv`: `post_reports.csv` holds no posts.
/// And no name is a strong enough sign for erasing anything.
fn kind_by_name(table: &Preview) -> Result<Kind, Fault> {
    let stem: String = table.name.split('.').next().unwrap_or_default().chars().filter(|c| c.is_alphabetic()).collect();
    Kind::named(&stem).filter(|kind| !kind.erases()).ok_or_else(|| {
        if table.looks_like_a_table() {
            let cause = format!("the table does not say what its rows are. The types are {}", type_names());
            return Fault::mended_by(cause, Mend::NameType);
        }
        let choices = Format::choices();
        format!("its format is not recognised. Add --format with one of: {choices}; for a table, add --type").into()
    })
}

fn type_names() -> String {
    KINDS.map(|(_, names)| names[0]).join(", ")
}
