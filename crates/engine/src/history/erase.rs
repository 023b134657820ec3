//! Deletes and forgets. The result is the same whether they come before or after what they erase.

use super::{History, PostFacts, PostIx, UserFacts, UserIx};

impl History {
    pub(super) fn erase_post(&mut self, post: PostIx) {
        if self.post(post).exists() {
            self.unlink(post);
        }
        for response in std::mem::take(&mut self.post_mut(post).responses).iter() {
            self.user_mut(response.user).responses.remove(response);
        }
        self.versions.remove(&post);
        self.totals.remove(&post);
        *self.post_mut(post) = PostFacts::named(self.post(post).key);
        self.post_mut(post).erased = true;
    }

    pub(super) fn erase_user(&mut self, user: UserIx) {
        for writing in self.user(user).posts.clone().iter().rev() {
            self.erase_post(writing.post);
        }
        for &response in self.user(user).responses.clone().iter().rev() {
            self.remove_response(response);
        }
        self.users.iter_mut().for_each(|other| other.drop_ties_to(user));
        *self.user_mut(user) = UserFacts::named(self.user(user).key);
        self.user_mut(user).forgotten = true;
    }
}
