//! What makes an event acceptable, whichever source made it.

use crate::Event;

/// The longest line of JSON Lines.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The longest user or post id.
pub const MAX_ID_BYTES: usize = 2048;
/// The longest muted phrase, tag or lifespan word.
pub const MAX_WORD_BYTES: usize = 1024;

/// Why a line or an event was refused, in words for whoever wrote it.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("{0}")]
pub struct InvalidEvent(pub(crate) String);

/// The start of a stranger's text, fit to quote in a message.
pub fn excerpt(text: &str, length: usize) -> String {
    text.chars().filter(|c| !c.is_control()).take(length).collect()
}

impl Event {
    /// Checks ids, words and numbers. [`Event::from_json`] does this; translators call it on what they build.
    pub fn validate(&self) -> Result<(), InvalidEvent> {
        let id = |field, value: &String| sized(field, value, MAX_ID_BYTES);
        match self {
            Self::User(user) => id("id", &user.id),
            Self::Post(post) => {
                id("id", &post.id)?;
                id("author", &post.author)?;
                post.reply_to.iter().try_for_each(|parent| id("reply_to", parent))?;
                post.quote_of.iter().try_for_each(|quoted| id("quote_of", quoted))?;
                post.mentions.iter().try_for_each(|user| id("mentions", user))
            }
            Self::Action(action) => id("user", &action.user).and_then(|()| id("post", &action.post)),
            Self::Relation(relation) => id("user", &relation.user).and_then(|()| id("target", &relation.target)),
            Self::Word(choice) => id("user", &choice.user).and(sized("word", &choice.word, MAX_WORD_BYTES)),
            Self::Lifespan(lifespan) => {
                if !(lifespan.undo || lifespan.hours.is_finite() && lifespan.hours > 0.0) {
                    return Err(InvalidEvent("`hours` must be above 0".into()));
                }
                id("user", &lifespan.user).and(sized("word", &lifespan.word, MAX_WORD_BYTES))
            }
            Self::Counts(counts) => id("post", &counts.post),
            Self::Delete(delete) => id("post", &delete.post),
            Self::Forget(forget) => id("user", &forget.user),
        }
    }
}

#[inline]
fn sized(field: &str, value: &str, limit: usize) -> Result<(), InvalidEvent> {
    if value.len() > limit || value.chars().all(char::is_whitespace) {
        Err(missized(field, value, limit))
    } else {
        Ok(())
    }
}

#[cold]
fn missized(field: &str, value: &str, limit: usize) -> InvalidEvent {
    InvalidEvent(match value.trim() {
        "" => format!("`{field}` is empty"),
        _ => format!("`{field}` is longer than the limit of {limit} bytes"),
    })
}
