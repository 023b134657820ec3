//! Fetches public posts from beyond the reader's follows, for Discover to rank.

use super::Session;
use crate::http::Priority;
use crate::mastodon::api::STATUSES_PER_PAGE;
use crate::mastodon::error::Result;
use crate::mastodon::ledger::Route;

/// How many of the reader's tags get their timeline read.
const TAGS: usize = 5;

impl Session {
    /// Reads the top page of the trends and of each of the reader's strongest tags, and says whether they have any.
    pub(super) async fn discover(&self) -> Result<bool> {
        let tags = self.ask(|interests, reader| interests.top_tags(reader)).await;
        let hashtags = tags.iter().map(|tag| hashtag(tag)).filter(|tag| !tag.is_empty()).take(TAGS);
        let mut lists = vec![self.api.first_page(&["v1", "trends", "statuses"], STATUSES_PER_PAGE)];
        lists.extend(hashtags.map(|tag| self.api.first_page(&["v1", "timelines", "tag", &tag], STATUSES_PER_PAGE)));
        for url in &lists {
            match self.api.page(url, Priority::Routine).await {
                Ok(page) => drop(self.ledger.take(&page, Route::Elsewhere, Vec::new()).await?),
                // Servers may switch these lists off, and say so in many ways.
                Err(error) if !error.is_transient() => tracing::debug!(%error, "a public timeline is unavailable"),
                Err(error) => return Err(error),
            }
        }
        Ok(lists.len() > 1)
    }
}

/// "open source" is `#opensource`.
fn hashtag(tag: &str) -> String {
    tag.chars().filter(|&c| !c.is_whitespace() && (c == '_' || !c.is_ascii_punctuation())).collect()
}
