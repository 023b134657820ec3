//! A seeded simulator of a microblog community. Every account and post in it is made up.
//!
//! Authors write about a few of twelve [`SUBJECTS`]. Readers follow them, visit a few times a day and engage with what
//! suits their planted interests, less and less as a post outlives its subject's planted lifespan.
//!
//! ```
//! use ebbtide_events::Event;
//! use ebbtide_sim::{Settings, Simulation};
//!
//! let mut simulation = Simulation::new(&Settings::tiny())?;
//! let events: Vec<Event> = simulation.by_ref().collect();
//! assert!(events.is_sorted_by_key(Event::time));
//!
//! let reader = simulation.readers().next().unwrap();
//! assert_eq!(reader.id, "ana");
//! println!("{} likes {} most", reader.name, reader.favourites[0].name);
//! println!("p0 is about {}", simulation.subject_of("p0").unwrap().name);
//! # Ok::<(), ebbtide_sim::InvalidSettings>(())
//! ```
//!
//! Invariants: equal settings give equal events; events come in time order; a visit's work is capped, so time and
//! memory grow linearly with accounts, follows, posts and visits.

mod community;
mod names;
mod phrases;
mod reading;
mod settings;
mod simulation;
mod subjects;
mod writing;

pub use names::account_id;
pub use settings::{InvalidSettings, Mix, Settings};
pub use simulation::{Reader, Simulation};
pub use subjects::{SUBJECTS, Subject};

type Random = rand::rngs::Xoshiro256PlusPlus;
