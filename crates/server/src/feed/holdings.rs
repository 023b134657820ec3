//! Tells the stream what the engine holds.

use ebbtide_connectors::bluesky::Holdings;
use ebbtide_events::{Counts, Time};

use crate::sink::ServiceSink;

impl Holdings for ServiceSink {
    fn totals(&self, post: &str, cutoff: Time) -> Option<Counts> {
        let engine = self.0.engine();
        let totals = engine.history().totals(engine.history().find_post(post)?, cutoff);
        Some(Counts { likes: totals.likes, reposts: totals.reposts, replies: totals.replies, ..Counts::default() })
    }

    fn names(&self, user: &str) -> bool {
        self.0.engine().history().find_user(user).is_some()
    }
}
