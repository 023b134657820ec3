//! Ebbtide's ranking engine: events in, ranked timelines out.
//!
//! ```
//! use ebbtide_engine::{Engine, Learned, Query};
//! use ebbtide_events::{Event, Span, Tie, Time, Verb};
//!
//! let noon: Time = "2026-03-01T12:00:00Z".parse()?;
//! let mut engine = Engine::default();
//! engine.apply(&Event::relation(Tie::Follow, "ana", "bo", noon - Span::DAY));
//! engine.apply(&Event::post("p1", "bo", "Low water at six", noon - Span::HOUR * 6));
//! engine.apply(&Event::action(Verb::Like, "ana", "p1", noon - Span::HOUR * 5));
//! engine.apply(&Event::post("p2", "bo", "Spring tide at noon", noon - Span::HOUR));
//!
//! let page = engine.page(&Query::new("ana", noon), &Learned);
//! assert_eq!(page.items[0].post.post, "p2");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Query`] becomes a [`Scene`]: the candidates that pass the filters. A [`Ranker`] scores the scene, and the
//! scores are laid out as a [`Page`]. Serving, [training](train()) and evaluation all go through that one path.
//!
//! Invariants:
//! - The engine knows nothing of files, the network or the clock. Time and seeds are arguments.
//! - A score depends only on the model and on what was known before the query's moment. Only the filters look at
//!   the present.
//! - Equal sets of events give equal scores, whatever their order and however many threads there are.

mod annotation;
mod candidates;
pub mod cases;
mod content;
mod describe;
mod engine;
mod features;
mod fetch;
mod filters;
pub mod history;
mod model;
mod page;
mod phrases;
mod query;
mod ranker;
mod reasons;
mod scene;
mod steering;
mod tags;
mod train;
mod vocabulary;
mod warming;

pub use annotation::Annotation;
pub use candidates::Candidate;
pub use describe::{ChosenLifespan, CurvePoint, Entity, Interest, Profile, Topic};
pub use engine::{Engine, View};
pub use features::Group;
pub use history::{History, PostIx, Stats, UserIx};
pub use model::{Model, Scorer, ScorerReport, Scorers, TextModel};
pub use page::{Item, Layout, Page, Person, Position, PostSubjects, PostTopic, PostView};
pub use query::{Query, Question, Scope};
pub use ranker::{DROPPED, Learned, Ranker, Rule};
pub use scene::{Ranked, Scene};
pub use tags::{Tag, TagModel};
pub use train::{Delays, Examples, Step, TrainSettings, train};
pub use vocabulary::Vocabulary;
pub use warming::Warming;
