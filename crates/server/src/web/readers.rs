//! The operator's choice of reader.

use std::cmp::Reverse;

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Redirect, Response};
use ebbtide_engine::{History, Person};
use ebbtide_events::Time;
use ebbtide_service::{Service, ServiceError};
use ebbtide_store::Change;

use super::frame::person;
use super::viewer::{Choice, Viewer};
use crate::{App, Caller, Problem};

const SPACE: &str = "web";
const SHOWCASE: &str = "simulated";
const MOST_OFFERED: usize = 12;
const BIO_CHARS: usize = 100;

#[derive(Template)]
#[template(path = "readers.html")]
struct Readers {
    offers: Vec<Offer>,
}

struct Offer {
    person: Person,
    about: String,
}

/// Makes every page say that the store's community is made up, and offers these readers to choose from.
pub fn mark_simulated(service: &Service, readers: &[String]) -> Result<(), ServiceError> {
    service.append(Vec::new(), &[Change::put(SPACE, SHOWCASE, readers.join("\n"))])
}

/// The readers to offer, if the store is simulated.
pub fn showcase(app: &App) -> Result<Option<Vec<String>>, Problem> {
    Ok(app.service.store().get(SPACE, SHOWCASE)?.map(|ids| ids.lines().map(str::to_owned).collect()))
}

pub async fn show(State(app): State<App>, viewer: Viewer) -> Result<Response, Problem> {
    viewer.caller.must_be_operator()?;
    app.reading(move |app| {
        let (showcase, now) = (showcase(app)?, Time::now());
        let offers = {
            let engine = app.service.engine();
            let ids = showcase.unwrap_or_else(|| lately_active(engine.history(), now));
            ids.iter().map(|id| Offer::new(engine.history(), id)).collect()
        };
        viewer.page(app, "Choose a reader", Readers { offers })
    })
    .await
}

pub async fn choose(State(app): State<App>, caller: Caller, Form(choice): Form<Choice>) -> Result<Response, Problem> {
    caller.must_be_operator()?;
    app.reading(move |app| {
        let reader = find(app.service.engine().history(), choice.reader.trim())?;
        Ok(([(SET_COOKIE, Choice { reader, ..choice }.cookie(app))], Redirect::to("/")).into_response())
    })
    .await
}

impl Offer {
    fn new(history: &History, id: &str) -> Self {
        let bio = history.find_user(id).and_then(|user| history.user(user).account(Time::MAX)?.bio.as_deref());
        Self { person: person(history, id), about: ebbtide_text::shortened(bio.unwrap_or(id), BIO_CHARS).into_owned() }
    }
}

fn lately_active(history: &History, now: Time) -> Vec<String> {
    let mut readers = history.users();
    readers.retain(|&user| history.is_reader(user, now));
    readers.sort_by_cached_key(|&user| Reverse(history.user(user).responses.before(now).last().map(|act| act.time)));
    readers.iter().take(MOST_OFFERED).map(|&user| history.user_id(user).to_owned()).collect()
}

fn find(history: &History, name: &str) -> Result<String, Problem> {
    match history.find_user(name).map_or_else(|| history.users_with_handle(name), |user| vec![user])[..] {
        [user] => Ok(history.user_id(user).to_owned()),
        [] => Err(Problem::not_found(format!("nobody has the id or handle “{name}”"))),
        _ => Err(Problem::bad_request(format!("several accounts have the handle “{name}”; give the id"))),
    }
}
