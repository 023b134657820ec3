//! Lists of follows as plain text: a followed id on each line, or a follower's id and then a followed one.

use ebbtide_events::MAX_LINE_BYTES;

use super::follow;
use crate::error::Stop;
use crate::output::Output;
use crate::source::{Lines, Text, utf8};
use crate::table::is_digits;

/// The line's first three ids, which is one too many.
fn ids(line: &str) -> [Option<&str>; 3] {
    let line = line.split('#').next().unwrap_or_default();
    let mut ids = line.split([' ', '\t', ',', ';', '"']).filter(|id| !id.is_empty());
    [ids.next(), ids.next(), ids.next()]
}

/// Whether the text starts with ids and no header.
pub(crate) fn is_list(text: &Text) -> bool {
    let first = text.first_lines().flat_map(utf8).map(ids).find(|ids| ids[0].is_some());
    first.is_some_and(|ids| ids[2].is_none() && ids.into_iter().flatten().all(is_digits))
}

pub(crate) fn read(text: Text, output: &mut Output) -> Result<(), Stop> {
    let owner = output.options.user.as_deref();
    output.translate(Lines::new(text.into_reader(), MAX_LINE_BYTES), |line, batch| {
        let ids = ids(line);
        match (ids, owner) {
            ([None, ..], _) => {}
            ([.., Some(_)], _) => return Err("expected one or two account ids".into()),
            _ if !ids.into_iter().flatten().all(is_digits) => {
                return Err("expected numeric account ids, not names".into());
            }
            ([_, None, _], None) => return Err("the line does not say who follows this account; add --user ID".into()),
            ([Some(target), None, _], Some(user)) | ([Some(user), Some(target), _], _) => {
                batch.push(follow(user, target))
            }
        }
        Ok(())
    })
}
