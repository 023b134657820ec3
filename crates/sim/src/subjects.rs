//! The planted subjects.

use ebbtide_events::Span;

/// Something that people write about.
#[derive(Debug, PartialEq, Eq)]
pub struct Subject {
    /// One lower-case word, which is also the subject's commonest hashtag.
    pub name: &'static str,
    /// Nine in ten engagements come before a post is this old. Delays are exponential, cut off at 48 hours.
    pub lifespan: Span,
}

/// Every subject, from the shortest lifespan to the longest.
pub static SUBJECTS: [Subject; 12] = [
    Subject::new("football", 3),
    Subject::new("transit", 4),
    Subject::new("weather", 5),
    Subject::new("music", 8),
    Subject::new("cycling", 10),
    Subject::new("film", 12),
    Subject::new("birds", 15),
    Subject::new("programming", 18),
    Subject::new("astronomy", 22),
    Subject::new("cooking", 26),
    Subject::new("gardening", 31),
    Subject::new("books", 36),
];

impl Subject {
    const fn new(name: &'static str, hours: i64) -> Self {
        Self { name, lifespan: Span::HOUR.times(hours) }
    }

    /// The share of a post's engagements that falls in one hour, at this age.
    pub(crate) fn attention(&self, age: Span) -> f64 {
        let rate = std::f64::consts::LN_10 / self.lifespan.hours();
        rate * (-rate * age.hours()).exp()
    }
}
