//! Turns the simulation's decisions into profiles and posts that a person can read.

use ebbtide_events::{Media, Post, Time, User};
use rand::RngExt;

use crate::community::Taste;
use crate::names::{account_id, display_name, post_id, second_language};
use crate::phrases::Phrases;
use crate::reading::Written;
use crate::{Random, SUBJECTS};

pub(crate) enum Form {
    /// Now and then it mentions the friend.
    Original {
        friend: usize,
    },
    Reply(Written),
    Quote(Written),
}

pub(crate) fn profile(account: usize, taste: Taste, time: Time, random: &mut Random) -> User {
    let bio = [taste.0[0], taste.0[1]].map(|subject| Phrases::on(subject).say("bio", random)).join(" ");
    let tagged = taste.0.iter().take(random.random_range(0..=2));
    User {
        id: account_id(account),
        handle: Some(account_id(account)),
        name: Some(display_name(account)),
        bio: Some(bio),
        tags: tagged.map(|&subject| SUBJECTS[usize::from(subject)].name.to_owned()).collect(),
        time,
        ..User::default()
    }
}

pub(crate) fn post(written: Written, form: Form, random: &mut Random) -> Post {
    let (author, phrases) = (written.author as usize, Phrases::on(written.subject));
    let mut post = Post {
        id: post_id(written.number as usize),
        author: account_id(author),
        time: written.time,
        lang: Some("en".to_owned()),
        ..Post::default()
    };
    match (form, second_language(author).filter(|language| phrases.has(language))) {
        (Form::Reply(parent), _) => {
            let addressee = account_id(parent.author as usize);
            post.text = format!("@{addressee} {}", phrases.say("reply", random));
            post.mentions.push(addressee);
            post.reply_to = Some(post_id(parent.number as usize));
        }
        (Form::Quote(quoted), _) => {
            post.text = phrases.say("quote", random);
            post.quote_of = Some(post_id(quoted.number as usize));
        }
        (Form::Original { .. }, Some(language)) => {
            post.text = phrases.say(language, random);
            post.lang = Some(language.to_owned());
        }
        (Form::Original { friend }, None) => {
            post.text = phrases.say("post", random);
            embellish(&mut post, phrases, (friend != author).then_some(friend), random);
        }
    }
    post
}

fn embellish(post: &mut Post, phrases: Phrases, friend: Option<usize>, random: &mut Random) {
    if let Some(friend) = friend.filter(|_| random.random_bool(0.04)).map(account_id) {
        post.text += &format!(" {} @{friend}.", phrases.say("nudge", random));
        post.mentions.push(friend);
    }
    if random.random_bool(0.12) {
        post.text += &format!(" https://{}/{}", phrases.say("site", random), random.random_range(100..10_000));
    } else if random.random_bool(0.1) {
        let alt = Some(phrases.say("picture", random));
        post.media.push(Media { kind: Some("image".to_owned()), alt, ..Media::default() });
    }
    if random.random_bool(0.5) {
        post.text += &format!(" #{}", phrases.say("hashtag", random));
    }
    if phrases.has("warning") && random.random_bool(0.08) {
        post.warning = Some(phrases.say("warning", random));
    }
}
