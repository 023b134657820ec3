//! Actions on posts, their repeats and their undos.

use ebbtide_events::{Action, Time};

use super::{Act, ActKind, Acts, History, PostIx, UserIx};

impl History {
    /// Whether the act had not been undone before `cutoff`. An undo at the very time of the act wins.
    #[inline]
    pub fn stands(&self, act: &Act, cutoff: Time) -> bool {
        !act.undone || !self.undo_times(act).iter().any(|&undo| act.time <= undo && undo < cutoff)
    }

    /// Whether the act [stands](Self::stands) and is not a repeat of one that does.
    #[inline]
    pub fn counts(&self, act: &Act, cutoff: Time) -> bool {
        !act.repeat && self.stands(act, cutoff)
    }

    /// All of a user's engagements with a post, replies to it and quotes of it, oldest first.
    pub fn responses_by(&self, user: UserIx, post: PostIx) -> impl Iterator<Item = &Act> {
        let (of_user, to_post) = (&self.user(user).responses, &self.post(post).responses);
        let shorter = if of_user.len() < to_post.len() { of_user } else { to_post };
        shorter.iter().filter(move |act| act.user == user && act.post == post)
    }

    /// Whether a `deliver` event gave the post to the reader before `cutoff`.
    pub fn was_given(&self, reader: UserIx, post: PostIx, cutoff: Time) -> bool {
        self.first_given.get(&(reader, post)).is_some_and(|&first| first < cutoff)
    }

    pub(super) fn apply_action(&mut self, action: &Action) {
        let (user, post) = (self.intern_user(&action.user), self.intern_post(&action.post));
        let kind = ActKind::from(action.verb);
        if self.user(user).forgotten || self.post(post).erased || action.undo && kind == ActKind::Deliver {
            return;
        }
        let key = self.user(user).key ^ self.post(post).key.rotate_left(17);
        let mut act = Act { estimated: action.time_estimated, ..Act::new(kind, user, post, action.time, key) };
        if action.undo {
            let undos = self.undos.entry((user, post, kind)).or_default();
            if !undos.contains(&act.time) {
                undos.push(act.time);
            }
        }
        act.undone = self.undos.contains_key(&(user, post, kind));
        if kind.is_engagement() {
            self.settle_engagement(act, action.undo);
        } else if action.undo {
            self.private_list(user, kind).of_post_mut(post).for_each(|act| act.undone = true);
        } else {
            self.private_list(user, kind).put(act);
            if kind == ActKind::Deliver {
                self.first_given
                    .entry((user, post))
                    .and_modify(|first| *first = act.time.min(*first))
                    .or_insert(act.time);
            }
        }
    }

    /// Adds an engagement or its undo, and marks again which of its kind are repeats.
    fn settle_engagement(&mut self, new: Act, undo: bool) {
        let mut all: Vec<Act> =
            self.responses_by(new.user, new.post).filter(|act| act.kind == new.kind).copied().collect();
        match all.binary_search_by_key(&new.time, |act| act.time) {
            _ if undo => {}
            Ok(same) => all[same].estimated &= new.estimated,
            Err(place) => all.insert(place, new),
        }
        let mut previous: Option<Act> = None;
        for mut act in all {
            act.undone = new.undone;
            act.repeat = previous.is_some_and(|previous| self.stands(&previous, act.time));
            self.put_response(act);
            previous = Some(act);
        }
    }

    pub(super) fn put_response(&mut self, act: Act) {
        self.user_mut(act.user).responses.put(act);
        self.post_mut(act.post).responses.put(act);
        self.edit_received(act, Acts::put);
    }

    pub(super) fn remove_response(&mut self, act: Act) {
        self.user_mut(act.user).responses.remove(&act);
        self.post_mut(act.post).responses.remove(&act);
        self.edit_received(act, |list, act| list.remove(&act));
    }

    /// A response from before its post was known is not credited to the author, who was unknown then too.
    pub(super) fn edit_received(&mut self, act: Act, edit: fn(&mut Acts, Act)) {
        let post = self.post(act.post);
        if post.exists() && post.author != act.user && act.time >= post.known {
            edit(&mut self.user_mut(post.author).received, act);
        }
    }

    fn private_list(&mut self, user: UserIx, kind: ActKind) -> &mut Acts {
        let private = self.user_mut(user).private_mut();
        match kind {
            ActKind::Seen => &mut private.seen,
            ActKind::Deliver => &mut private.given,
            _ => &mut private.feedback,
        }
    }

    fn undo_times(&self, act: &Act) -> &[Time] {
        self.undos.get(&(act.user, act.post, act.kind)).map_or(&[], Vec::as_slice)
    }
}
