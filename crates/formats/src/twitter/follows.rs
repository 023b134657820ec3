//! Lists of follows as plain text: a followed id on each line, or a follower's id and then a followed one.

use ebbtide_events::MAX_LINE_BYTES;

use super::follow;
use crate::error::Stop;
use crate::output::Output;
use crate::source::{Lines, Text, utf8};
use crate::table::is_digits;

fn ids(line: &str) -> Vec<&str> {
    let line = line.split('#').next().unwrap_or_default();
    line.split([' ', '\t', ',', ';']).map(|id| id.trim_matches('"')).filter(|id| !id.is_empty()).collect()
}

/// Whether the text starts with ids and no header.
pub(crate) fn is_list(text: &Text) -> bool {
    let first = text.first_lines().flat_map(utf8).map(ids).find(|ids| !ids.is_empty());
    first.is_some_and(|ids| ids.len() <= 2 && ids.iter().all(|id| is_digits(id)))
}

pub(crate) fn read(text: Text, output: &mut Output) -> Result<(), Stop> {
    let owner = output.options.user.as_deref();
    output.translate(Lines::new(text.into_reader(), MAX_LINE_BYTES), |line, batch| {
        let ids = ids(line);
        match (&ids[..], owner) {
            ([], _) => {}
            ([_, _, _, ..], _) => return Err("expected one or two account ids".into()),
            _ if !ids.iter().all(|id| is_digits(id)) => return Err("expected numeric account ids, not names".into()),
            ([_], None) => return Err("the line does not say who follows this account; add --user ID".into()),
            (&[target], Some(user)) | (&[user, target], _) => batch.push(follow(user, target)),
        }
        Ok(())
    })
}
