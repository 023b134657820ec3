//! Readers as people name them on the command line.

use anyhow::{Result, bail};
use ebbtide_engine::History;

use crate::terminal;

/// The id that `name` stands for: itself if it is one, else that of the one account with this handle.
pub fn resolve(history: &History, name: &str) -> Result<String> {
    if history.find_user(name).is_some() {
        return Ok(name.to_owned());
    }
    let mut ids: Vec<&str> = history.users_with_handle(name).into_iter().map(|user| history.user_id(user)).collect();
    ids.sort_unstable();
    match ids[..] {
        [] => terminal::note(format_args!("No event names {name:?}, so nothing is known of this reader.")),
        [id] => return Ok(id.to_owned()),
        _ => bail!("{} accounts have the handle {name:?}; give an id, such as {:?}", ids.len(), ids[0]),
    }
    Ok(name.to_owned())
}
