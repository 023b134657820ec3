//! The three ways in which the thesis turns a post into a vector.

use ebbtide_engine::{Annotation, TextModel};
use ebbtide_models::sparse::unpack;
use ebbtide_text::TokenKind;

/// What the entries of a post's vector stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    /// How often it holds each word of the vocabulary.
    Words,
    /// Its share in each LDA topic.
    #[default]
    Topics,
    /// How often it holds each hashtag.
    Hashtags,
}

impl Space {
    /// Calls `visit` with each entry of the post's vector that is not zero.
    #[inline]
    pub fn for_each(self, model: &TextModel, post: &Annotation, mut visit: impl FnMut(u32, f32)) {
        match self {
            Self::Words => {
                // Once trained, leave out the slots that unknown words share.
                let known = |slot| model.vocabulary.is_empty() || (slot as usize) < model.vocabulary.len();
                let words = post.words().iter().filter(|term| known(term.index()));
                words.for_each(|&term| visit(term.index(), post.count(term) as f32));
            }
            Self::Topics => unpack(post.topics()).for_each(|(topic, share)| visit(topic, share)),
            Self::Hashtags => {
                post.terms(TokenKind::Hashtag).iter().for_each(|&term| visit(term.index(), post.count(term) as f32))
            }
        }
    }

    /// One more than the greatest index.
    pub fn size(self, model: &TextModel) -> usize {
        if self == Self::Topics { model.topics.topic_count() } else { model.vocabulary.slot_count() }
    }

    /// The indices of a post's entries that are not zero.
    pub fn subjects(self, model: &TextModel, post: &Annotation) -> Vec<u32> {
        let mut subjects = Vec::new();
        self.for_each(model, post, |subject, _| subjects.push(subject));
        subjects
    }

    /// An index as a reader knows it, if it has a name.
    pub(super) fn name(self, model: &TextModel, subject: u32) -> Option<String> {
        match self {
            Self::Topics => Some(model.label(subject)),
            Self::Words | Self::Hashtags => model.vocabulary.term(subject).map(str::to_owned),
        }
    }
}
