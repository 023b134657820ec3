//! Every feature, and the group that it belongs to.
//!
//! Times are minutes and shares are per cent or per mille, because the network takes `log(1 + x)` of each input.
//! No feature names an account, a word or a topic, so one scorer can serve any network.

use std::str::FromStr;

use bytemuck::{Pod, Zeroable};

use crate::query::Question;

/// Features that are switched off together in an ablation, and explained together in a reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The post's age and place in the timeline.
    Freshness,
    /// What the reader did in the last minutes and hours.
    Session,
    /// The reader's history with the author.
    Author,
    /// Mentions of the reader and of people they know, and the author's attention to the reader.
    Mentions,
    /// Responses by people who are like the reader or close to them.
    Peers,
    /// Responses by anyone, to the post and to its author.
    Popularity,
    /// Words shared with what the reader engaged with and wrote.
    Words,
    /// The reader's tags, and those correlated with them.
    Tags,
    /// Topics shared with what the reader engaged with and wrote.
    Topics,
    /// Hashtags, links, names and handles shared with those.
    Entities,
    /// The post's age against how long its subject lasts for this reader.
    Lifespans,
    /// Quotes, replies and threads.
    Threads,
    /// The look of the text.
    Shape,
    /// How much is known of the reader. It is the same for every candidate.
    Context,
}

impl Group {
    /// Every group with its name.
    pub const ALL: [(Self, &str); 14] = [
        (Self::Freshness, "freshness"),
        (Self::Session, "session"),
        (Self::Author, "author"),
        (Self::Mentions, "mentions"),
        (Self::Peers, "peers"),
        (Self::Popularity, "popularity"),
        (Self::Words, "words"),
        (Self::Tags, "tags"),
        (Self::Topics, "topics"),
        (Self::Entities, "entities"),
        (Self::Lifespans, "lifespans"),
        (Self::Threads, "threads"),
        (Self::Shape, "shape"),
        (Self::Context, "context"),
    ];

    /// The places of the group's features in a row.
    pub fn columns(self) -> impl Iterator<Item = usize> {
        Row::groups().enumerate().filter(move |&(_, group)| group == self).map(|(column, _)| column)
    }
}

impl FromStr for Group {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|(_, known)| known.eq_ignore_ascii_case(name.trim()));
        found
            .map(|&(group, _)| group)
            .ok_or_else(|| format!("the groups are {}", Self::ALL.map(|(_, name)| name).join(", ")))
    }
}

macro_rules! features {
    ($(#[$doc:meta])* $name:ident { $($group:ident: $($field:ident)*;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, Pod, Zeroable)]
        #[repr(C)]
        pub(crate) struct $name { $($(pub $field: f32,)*)* }

        impl $name {
            pub const GROUPS: &[Group] = &[$($({ stringify!($field); Group::$group },)*)*];
        }
    };
}

features! {
    /// What is cheap enough to work out for every candidate.
    Glance {
        Freshness: age since_delivery since_first_delivery newer_arrivals newer_from_author;
        Session: since_action arrived_after_action session_words;
        Author: follows_author engaged engaged_lately engaged_per_post since_engaged_author;
        Mentions: mentions_reader reader_mentions_author author_engages_reader;
        Peers: deliveries peer_likeness best_peer_likeness best_lead close_lead peer_trust agreement;
        Popularity: responses since_response author_popularity author_posts;
        Words: engaged_words written_words recent_words;
        Lifespans: usual_delay;
        Context: reader_responses;
    }
}

features! {
    /// What is worked out for finalists only.
    Detail {
        Freshness: author_candidates usual_hour;
        Session: since_response_by_reader responses_in_session arrived_after_response passed_over same_author_as_last
            written_after_last delivered_after_last last_age actions_since_delivery session_entities session_topics
            session_peers since_author_active;
        Author: share_of_engagements engaged_this_week engaged_quickly author_likeness author_agreement
            author_follows_reader shared_followees audience_likeness audience_trust audience_followed favourites_buzz;
        Mentions: author_mentions_reader author_mentions_taken since_author_engaged mention_count mention_place
            mention_rate mention_share best_mentioned names_reader mentioned_likeness mention_buzz;
        Peers: followed_responders best_peer_trust lead_sum best_close_lead best_close_trail since_best_peer
            best_peer_attention best_agreement recent_likeness mean_likeness peer_pickiness rare_agreement
            best_rare_agreement buzz;
        Popularity: responses_last_hour response_speed first_response_delay lift quotes_and_replies reposted_by_author
            author_posts_today;
        Words: words_against_others best_word word_coverage content content_appeal;
        Tags: tag_match;
        Topics: topics recent_topics;
        Entities: hashtags recent_hashtags links recent_links names recent_names handles recent_handles;
        Lifespans: attention_rate attention_left half_life age_against_delay author_delay delay_density delay_passed;
        Threads: is_quote is_reply responds_to_reader parent_engaged parent_affinity parent_responses responded_before
            gap_before gap_after engaged_previous;
        Shape: characters word_count lines exclamations symbols capitals asks continues open_ended
            has_link_or_media hashtag_count;
        Context: candidates reader_posts window reader_follows variety followed_share second_share responses_this_week
            usual_popularity;
    }
}

features! {
    /// What only a catch-up's finalists get. With no recency to go on, these are worth their time there.
    Hindsight {
        Freshness: written_after_last_action arrivals_nearby;
        Author: engaged_of_last_few engaged_of_last_many posts_since_engaged engaged_popularity popularity_over_engaged
            same_follows author_shared_authors author_words unprompted_per_post;
        Mentions: mentioned_responders mentioned_responder_share mentioned_peer_likeness author_mentions
            author_mention_rate;
        Peers: new_likeness unprompted_likeness best_recent_agreement mean_shared_authors best_shared_authors
            singled_out singled_out_by_peers responders_following_reader first_likeness early_lead;
        Popularity: new_responses audience_variety;
        Words: like_engaged_of_author like_usual_of_author;
        Lifespans: active_soon_after active_at_all_after;
        Threads: parent_likeness parent_mentions_reader continues_own;
        Shape: usual_quoting usual_mentioning usual_linking usual_tagging word_rarity;
    }
}

/// All features of one candidate.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Row {
    pub glance: Glance,
    pub detail: Detail,
    pub hindsight: Hindsight,
}

impl Row {
    pub const WIDTH: usize = Glance::GROUPS.len() + Detail::GROUPS.len() + Hindsight::GROUPS.len();

    /// How many of a row's first columns the scorer of a question reads.
    pub fn width(question: Question) -> usize {
        Self::WIDTH - if question == Question::CatchUp { 0 } else { Hindsight::GROUPS.len() }
    }

    /// Those columns.
    pub fn values(&self, question: Question) -> &[f32] {
        &bytemuck::cast_slice(std::slice::from_ref(self))[..Self::width(question)]
    }

    /// Each column's group. A [`Glance`] is the first columns.
    pub fn groups() -> impl Iterator<Item = Group> {
        Glance::GROUPS.iter().chain(Detail::GROUPS).chain(Hindsight::GROUPS).copied()
    }
}
