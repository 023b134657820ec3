//! What a reader may be shown. These rules look at the present, whatever moment is being ranked.

use ebbtide_events::Time;
use ebbtide_text::PhraseSet;
use rustc_hash::FxHashSet;

use crate::history::{History, PostIx, UserIx};

/// One reader's mutes and blocks.
pub(crate) struct Filters {
    reader: Option<UserIx>,
    shunned: FxHashSet<UserIx>,
    muted_words: Option<PhraseSet>,
}

impl Filters {
    pub fn new(history: &History, reader: Option<UserIx>) -> Self {
        let facts = reader.map(|reader| history.user(reader));
        let ties = facts.into_iter().flat_map(|facts| [facts.mutes(), facts.blocks(), facts.blocked_by()]);
        let muted_words = facts.filter(|facts| facts.muted_words().next().is_some());
        Self {
            reader,
            shunned: ties.flat_map(|ties| ties.targets(Time::MAX)).collect(),
            muted_words: muted_words.map(|facts| PhraseSet::new(facts.muted_words())),
        }
    }

    /// Whether neither the user's posts nor their reposts reach this reader.
    #[inline]
    pub fn shuns(&self, history: &History, user: UserIx) -> bool {
        history.user(user).hidden || self.shunned.contains(&user)
    }

    /// Whether an existing post may be shown.
    #[inline]
    pub fn allow(&self, history: &History, post: PostIx, at: Time) -> bool {
        let facts = history.post(post);
        !self.shuns(history, facts.author)
            && (facts.public || self.in_audience(history, post))
            && !self.has_muted_word(history, post, at)
    }

    fn in_audience(&self, history: &History, post: PostIx) -> bool {
        let author = history.post(post).author;
        self.reader.is_some_and(|reader| {
            reader == author || history.follows(reader, author, Time::MAX) || history.was_given(reader, post, Time::MAX)
        })
    }

    #[inline]
    fn has_muted_word(&self, history: &History, post: PostIx, at: Time) -> bool {
        self.muted_words.as_ref().is_some_and(|muted| {
            let content = history.content(post, at);
            let descriptions = content.media.iter().filter_map(|media| media.alt);
            [content.text].into_iter().chain(content.warning).chain(descriptions).any(|text| muted.any_in(text))
        })
    }
}
