//! Public data on one Mastodon server.
//!
//! Targets are the server's own accounts. Whatever their followees write is delivered to it, wherever they live, so
//! no other host is ever asked.

use std::collections::HashMap;

use ebbtide_formats::mastodon_status::{Account, Observer, Status};
use serde::de::DeserializeOwned;

use super::network::{CollectError, Entry, List, Member, Network, Page, Standing, Throttle, asks_to_be_left_out};
use crate::http::{Priority, Url};
use crate::mastodon::{ACCOUNTS_PER_PAGE, Api, MastodonError, STATUSES_PER_PAGE};

/// A server that speaks Mastodon's API.
pub struct Instance {
    /// The server, with a token if it shows nothing without one.
    pub api: Api,
    /// The rate of requests.
    pub throttle: Throttle,
    /// See [`Plan::include_unindexed`](super::Plan::include_unindexed).
    pub include_unindexed: bool,
}

impl Network for Instance {
    async fn find(&self, name: &str) -> Result<Member, CollectError> {
        let mut url = self.api.url(&["v1", "accounts", "lookup"]);
        url.query_pairs_mut().append_pair("acct", &address(name));
        self.throttle.wait().await;
        Ok(self.member(&self.api.get(url, Priority::Background).await?))
    }

    async fn accounts(&self, of: &Member, list: List, cursor: Option<&str>) -> Result<Page<Member>, CollectError> {
        let list = if matches!(list, List::Followers) { "followers" } else { "following" };
        let Page { items, next } = self.page(of, list, ACCOUNTS_PER_PAGE, cursor).await?;
        Ok(Page { items: items.iter().map(|account| self.member(account)).collect(), next })
    }

    async fn timeline(&self, of: &Member, cursor: Option<&str>) -> Result<Page<Entry>, CollectError> {
        let Page { items, next } = self.page::<Status>(of, "statuses", STATUSES_PER_PAGE, cursor).await?;
        let uris: HashMap<&str, &str> = items.iter().map(Status::original).map(|it| (&*it.id.0, &*it.uri)).collect();
        let uri_of = |id: &str| uris.get(id).map(|uri| (*uri).to_owned());
        let observer = Observer { uri_of: Some(&uri_of), ..Observer::default() };
        let entry = |status: &Status| {
            let mut post = status.original().post(&observer);
            // With a token, the server also shows boosts that were meant only for followers.
            post.audience = post.audience.or(status.audience());
            let author = self.member(&status.original().account);
            Entry { time: status.created_at, is_repost: status.reblog.is_some(), author, post }
        };
        Ok(Page { items: items.iter().map(entry).collect(), next })
    }
}

impl Instance {
    /// The cursor is the query of the page's address.
    async fn page<T: DeserializeOwned>(
        &self,
        of: &Member,
        list: &str,
        limit: usize,
        cursor: Option<&str>,
    ) -> Result<Page<T>, CollectError> {
        let mut url = self.api.first_page(&["v1", "accounts", &of.key, list], limit);
        cursor.iter().for_each(|cursor| url.set_query(Some(cursor)));
        self.throttle.wait().await;
        let page = self.api.page(&url, Priority::Background).await?;
        Ok(Page { items: page.items, next: page.next.and_then(|next| next.query().map(str::to_owned)) })
    }

    fn member(&self, account: &Account) -> Member {
        let has_refused = [account.locked, account.noindex, account.suspended].contains(&Some(true))
            || asks_to_be_left_out(&account.bio().unwrap_or_default());
        let has_not_agreed = [account.indexable, account.discoverable].contains(&Some(false));
        let standing = if has_refused || has_not_agreed && !self.include_unindexed {
            Standing::OptedOut
        } else if account.bot == Some(true) || account.acct.contains('@') {
            Standing::NoTarget
        } else {
            Standing::Open
        };
        Member { id: account.user_id(None), key: account.id.0.clone(), handle: Some(account.address(None)), standing }
    }
}

/// `name` or `name@host`, from a handle or the address of a profile page.
fn address(typed: &str) -> String {
    let of_page = |url: Url| {
        let name = url.path_segments()?.rfind(|part| !part.is_empty())?.trim_start_matches('@');
        Some(if name.contains('@') { name.to_owned() } else { format!("{name}@{}", url.host_str()?) })
    };
    typed.parse().ok().and_then(of_page).unwrap_or_else(|| typed.trim().trim_start_matches('@').to_owned())
}

impl From<MastodonError> for CollectError {
    fn from(error: MastodonError) -> Self {
        let (is_gone, needs_token) = (error.is_status(&[403, 404, 410]), error.is_status(&[401, 422]));
        match error {
            MastodonError::Http(error) | MastodonError::Refused(error) if needs_token => {
                Self::Other(format!("{error}; put a token of an account there in EBBTIDE_COLLECT_TOKEN"))
            }
            MastodonError::Http(error) | MastodonError::Refused(error) if is_gone => Self::Gone(error),
            MastodonError::Http(error) => Self::Failed(error),
            other => Self::Other(other.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn a_seed_is_read_as_people_paste_it() {
        let pages =
            ["https://sea.example/@news/", "https://sea.example/users/news", "https://tide.example/@news@sea.example"];
        for typed in pages.into_iter().chain([" @news@sea.example", "news@sea.example"]) {
            assert_eq!(address(typed), "news@sea.example");
        }
    }
}
