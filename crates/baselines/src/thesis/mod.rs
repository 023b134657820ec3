//! The systems of Casimiro (2015), and attention curves in place of its drop rule.
//!
//! As in the thesis, a reader's profile is made of their training posts and stays as it is afterwards.

mod fading;
mod lifespans;
mod naive;
mod profiles;
mod space;
mod svr;
mod window;

pub use fading::{Clock, Fading};
pub use lifespans::{WithLifespans, fit_lifespans};
pub use naive::Naive;
pub use space::Space;
pub use svr::PersonalSvr;
pub use window::{FIXED_WINDOW, PersonalWindow, personal_window};

use ebbtide_engine::{Candidate, DROPPED, Scene};

fn drop_where(scene: &Scene, mut scores: Vec<f32>, drops: impl Fn(&Candidate) -> bool) -> Vec<f32> {
    for (score, _) in scores.iter_mut().zip(scene.candidates()).filter(|(_, candidate)| drops(candidate)) {
        *score = DROPPED;
    }
    scores
}
