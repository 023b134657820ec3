//! What has passed between the reader and each other user.

use ebbtide_events::Time;
use rustc_hash::FxHashMap;

use crate::history::UserIx;

const USUAL_ACQUAINTANCES: usize = 1500;

/// The reader and one other user.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub followed: bool,
    /// The reader's responses to their posts: all, then fading over a month and over days.
    pub engaged: f32,
    pub engaged_lately: f32,
    pub engaged_this_week: f32,
    /// Those that came within minutes of the post.
    pub engaged_quickly: f32,
    pub log_delays: f32,
    /// The reader's last response to them, and when the post in question was written.
    pub last_engaged: Option<(Time, Time)>,
    pub peer: Peer,
    /// The reader's mentions of them; theirs of the reader; and those of theirs that the reader responded to.
    pub mentioned: f32,
    pub mentions_reader: f32,
    pub mentions_taken: f32,
    pub engages_reader: f32,
    pub last_engaged_reader: Option<Time>,
}

/// Posts that both responded to. These are counts until [`weigh`](Self::weigh) makes shares of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Peer {
    /// All of them.
    pub agreement: f32,
    /// Those where the other came first; just before the reader; and just after.
    pub lead: f32,
    pub close_lead: f32,
    pub close_trail: f32,
    /// The same, each weighed by how few others responded.
    pub rare_agreement: f32,
    /// A count that fades over weeks.
    pub lately: f32,
    /// The cosine of the two users' responses.
    pub likeness: f32,
    /// How many responses the other made over the same time.
    pub responses: f32,
}

impl Peer {
    pub fn weigh(&mut self, own_responses: f32, their_responses: f32) {
        self.responses = their_responses.max(self.agreement);
        self.likeness = self.agreement / ((own_responses + 5.0) * (self.responses + 5.0)).sqrt();
        for count in
            [&mut self.agreement, &mut self.rare_agreement, &mut self.lead, &mut self.close_lead, &mut self.close_trail]
        {
            *count /= self.responses + 10.0;
        }
    }
}

/// A [`Pair`] for every user. Strangers share an empty one.
pub(super) struct Pairs {
    places: FxHashMap<UserIx, u32>,
    pairs: Vec<(UserIx, Pair)>,
    stranger: Pair,
}

impl Default for Pairs {
    fn default() -> Self {
        let places = FxHashMap::with_capacity_and_hasher(USUAL_ACQUAINTANCES, Default::default());
        Self { places, pairs: Vec::with_capacity(USUAL_ACQUAINTANCES), stranger: Pair::default() }
    }
}

impl Pairs {
    #[inline]
    pub fn get(&self, user: UserIx) -> &Pair {
        self.places.get(&user).map_or(&self.stranger, |&place| &self.pairs[place as usize].1)
    }

    #[inline]
    pub fn edit(&mut self, user: UserIx) -> &mut Pair {
        let place = *self.places.entry(user).or_insert_with(|| {
            self.pairs.push((user, Pair::default()));
            self.pairs.len() as u32 - 1
        });
        &mut self.pairs[place as usize].1
    }

    pub fn peers(&mut self) -> impl Iterator<Item = (UserIx, &mut Peer)> {
        self.pairs.iter_mut().map(|(user, pair)| (*user, &mut pair.peer)).filter(|(_, peer)| peer.agreement > 0.0)
    }
}
