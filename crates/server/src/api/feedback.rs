//! What a reader may say about their own timeline.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use ebbtide_events::{Event, Lifespan, Tie, Time, Verb, WordUse};
use serde::Deserialize;
use utoipa::ToSchema;

use super::events::Accepted;
use super::subjects::{no_such_post, viewpoint, visible};
use crate::{App, Caller, Problem};

const MOST_POSTS: usize = 1000;

/// One choice of a reader. Follows and reposts reach other people, so they come only as the operator's events.
#[derive(Deserialize, ToSchema)]
pub(super) struct Feedback {
    #[serde(flatten)]
    choice: Choice,
    /// Takes the same choice back.
    #[serde(default)]
    undo: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Choice {
    /// These posts were on screen, so shaped pages leave them out. Unknown ones are passed over.
    Seen {
        #[schema(max_items = 1000)]
        posts: Vec<String>,
    },
    /// Show more like this post.
    More { post: String },
    /// Show less like this post.
    Less { post: String },
    /// The reader liked this post.
    Like { post: String },
    /// The reader saved this post.
    Bookmark { post: String },
    /// Hide this account.
    Mute { target: String },
    /// Hide this account and the reader from each other.
    Block { target: String },
    /// Hide posts that hold this word or phrase.
    MuteWord { word: String },
    /// Add an interest. With `undo`, remove one, whether given or learned.
    Tag { word: String },
    /// Posts on the subject of this word stay worth reading for this many hours.
    Lifespan { word: String, hours: Option<f64> },
}

/// Record a reader's feedback
///
/// It becomes an event dated now, and acts on the next request.
#[utoipa::path(
    post, path = "/v1/readers/{id}/feedback", tag = "readers",
    params(("id" = String, Path, description = "The reader", example = "ana")),
    request_body = Feedback,
    responses((status = 200, description = "The feedback is durable.", body = Accepted))
)]
pub(super) async fn give_feedback(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    body: Bytes,
) -> Result<Json<Accepted>, Problem> {
    caller.may_reach(&id)?;
    // Read through `flatten` alone, a number would pass for the type of that place in the list.
    super::json::<Choice>(&body)?;
    let feedback: Feedback = super::json(&body)?;
    let events = app.reading(move |app| feedback.into_events(app, &id, Time::now())).await?;
    let accepted = events.len();
    app.append(events).await?;
    Ok(Json(Accepted { accepted }))
}

impl Feedback {
    fn into_events(self, app: &App, reader: &str, now: Time) -> Result<Vec<Event>, Problem> {
        // A profile shows the words of the posts that its reader responded to, so those must be theirs to read.
        let engine = app.service.engine();
        let scene = viewpoint(&engine, reader);
        // Any undo is taken, so that the reply does not tell whether a hidden post exists.
        let action = |verb, post: String| {
            let allowed = self.undo || visible(&scene, &post).is_some();
            allowed.then(|| vec![Event::action(verb, reader, post, now)]).ok_or_else(no_such_post)
        };
        let events = match self.choice {
            Choice::Seen { posts } if posts.len() > MOST_POSTS => {
                return Err(Problem::bad_request(format!("`posts` may hold {MOST_POSTS} ids")));
            }
            Choice::Seen { posts } => posts.into_iter().flat_map(|post| action(Verb::Seen, post)).flatten().collect(),
            Choice::More { post } => action(Verb::More, post)?,
            Choice::Less { post } => action(Verb::Less, post)?,
            Choice::Like { post } => action(Verb::Like, post)?,
            Choice::Bookmark { post } => action(Verb::Bookmark, post)?,
            Choice::Mute { target } => vec![Event::relation(Tie::Mute, reader, target, now)],
            Choice::Block { target } => vec![Event::relation(Tie::Block, reader, target, now)],
            Choice::MuteWord { word } => vec![Event::word(WordUse::Mute, reader, word, now)],
            Choice::Tag { word } => vec![Event::word(WordUse::Tag, reader, word, now)],
            Choice::Lifespan { word, hours } => {
                let hours = hours.unwrap_or_default();
                vec![Event::Lifespan(Lifespan { user: reader.into(), word, hours, time: now, undo: false })]
            }
        };
        let events: Vec<Event> = if self.undo { events.into_iter().map(Event::undone).collect() } else { events };
        events.iter().try_for_each(Event::validate).map_err(Problem::bad_request)?;
        Ok(events)
    }
}
