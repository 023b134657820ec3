//! Infers follows from reposts and mentions, for logs that have none.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use ebbtide_events::{Event, Tie, Time, Verb};

type Id = Rc<str>;

/// Who has reposted or mentioned whom, and when. Events may be noted in any order.
#[derive(Default)]
pub struct Contacts {
    users: HashSet<Id>,
    authors: HashMap<Box<str>, Id>,
    /// User, post and time.
    reposts: Vec<(Id, Box<str>, Time)>,
    /// User, target and time, as in `follows`.
    mentions: Vec<(Id, Id, Time)>,
    follows: HashSet<(Id, Id, Time)>,
}

impl Contacts {
    /// Takes in one event of the log.
    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Post(post) => {
                let author = self.user(&post.author);
                for target in &post.mentions {
                    let target = self.user(target);
                    self.mentions.push((author.clone(), target, post.known_at()));
                }
                self.authors.insert(post.id.as_str().into(), author);
            }
            Event::Action(action) if action.verb == Verb::Repost && !action.undo => {
                let user = self.user(&action.user);
                self.reposts.push((user, action.post.as_str().into(), action.time));
            }
            Event::Relation(relation) if relation.tie == Tie::Follow => {
                let follow = (self.user(&relation.user), self.user(&relation.target), relation.time);
                self.follows.insert(follow);
            }
            _ => {}
        }
    }

    /// A follow for each user's first repost or mention of an account. Users who have real follows get none.
    ///
    /// Each starts one microsecond after its evidence. So an evaluation cannot see the answer in it, and a later
    /// inference can tell it from a real one.
    pub fn into_follows(self) -> impl Iterator<Item = Event> {
        let Self { authors, reposts, mentions, mut follows, .. } = self;
        let reposts =
            reposts.into_iter().filter_map(|(user, post, time)| Some((user, authors.get(&post)?.clone(), time)));
        let mut first = BTreeMap::new();
        for (user, target, time) in reposts.chain(mentions).filter(|(user, target, _)| user != target) {
            let start = time.next();
            follows.remove(&(user.clone(), target.clone(), start));
            first.entry((user, target)).and_modify(|first| *first = start.min(*first)).or_insert(start);
        }
        let have_real: HashSet<Id> = follows.into_iter().map(|(user, _, _)| user).collect();
        let wanted = first.into_iter().filter(move |((user, _), _)| !have_real.contains(user));
        wanted.map(|((user, target), start)| Event::relation(Tie::Follow, &*user, &*target, start))
    }

    fn user(&mut self, id: &str) -> Id {
        self.users.get(id).cloned().unwrap_or_else(|| {
            let id = Id::from(id);
            self.users.insert(id.clone());
            id
        })
    }
}
