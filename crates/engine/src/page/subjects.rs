//! What one post is about.

use ebbtide_models::sparse::unpack;
use ebbtide_text::{TokenKind, for_each_token};
use serde::Serialize;
use utoipa::ToSchema;

use super::PostView;
use crate::history::PostIx;
use crate::scene::Scene;

const MOST_TAGS: usize = 8;

/// A post with its topics and tags.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PostSubjects {
    /// The post.
    #[serde(flatten)]
    pub post: PostView,
    /// Its topics, largest first. There are none before training.
    pub topics: Vec<PostTopic>,
    /// Its hashtags, then its most telling words.
    pub tags: Vec<String>,
}

/// One of a post's topics.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PostTopic {
    /// The topic's number in this model.
    pub id: u32,
    /// A short name.
    pub label: String,
    /// Its share of the post.
    pub share: f32,
}

impl Scene<'_> {
    /// The topics and tags of an existing post. Ask [`may_show`](Self::may_show) first.
    pub fn subjects(&self, post: PostIx) -> PostSubjects {
        let (model, annotation, view) = (&self.view.model.text, self.annotation(post), PostView::new(self, post));
        let mut terms: Vec<(f32, String)> = Vec::new();
        for_each_token(&view.text, |kind, term| {
            let slot = model.vocabulary.slot(kind, term);
            let weight = match kind {
                TokenKind::Hashtag => Some(f32::INFINITY),
                TokenKind::Word => {
                    annotation.terms(kind).iter().find(|word| word.index() == slot).map(|word| word.weight())
                }
                _ => None,
            };
            let term = term.trim_start_matches('#');
            match (weight, terms.iter_mut().find(|(_, known)| known == term)) {
                (Some(weight), Some((known, _))) => *known = known.max(weight),
                (Some(weight), None) => terms.push((weight, term.to_owned())),
                (None, _) => {}
            }
        });
        terms.sort_by(|a, b| b.0.total_cmp(&a.0));
        let topics = unpack(annotation.topics()).map(|(id, share)| PostTopic { id, label: model.label(id), share });
        let tags = terms.into_iter().take(MOST_TAGS).map(|(_, term)| term);
        PostSubjects { post: view, topics: topics.collect(), tags: tags.collect() }
    }
}
