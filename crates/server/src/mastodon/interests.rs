//! Tells the connector which posts and tags are worth its requests.

use std::sync::Arc;

use ebbtide_connectors::mastodon::Interests;
use ebbtide_events::Time;
use ebbtide_service::Service;

use crate::{Config, PageRequest, page};

/// Two pages of the web reader, and two requests to Mastodon.
const TOP_POSTS: usize = 40;

pub(super) struct Ranked {
    pub service: Arc<Service>,
    pub config: Config,
}

impl Interests for Ranked {
    fn top_posts(&self, reader: &str) -> Vec<String> {
        let request = PageRequest { limit: TOP_POSTS, explain: false, ..PageRequest::new(reader) };
        let items = page(&self.service, &self.config, request).into_iter().flat_map(|timeline| timeline.page.items);
        items.map(|item| item.post.post).collect()
    }

    fn top_tags(&self, reader: &str) -> Vec<String> {
        let engine = self.service.engine();
        let tags = engine.history().find_user(reader).map(|reader| engine.view().tags(reader, Time::now()));
        tags.into_iter().flatten().map(|tag| tag.word).collect()
    }
}
