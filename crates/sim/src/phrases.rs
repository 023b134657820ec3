//! Expands the templates in `phrases.txt`.

use std::sync::LazyLock;

use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use crate::{Random, SUBJECTS};

type Rules = FxHashMap<&'static str, Vec<&'static str>>;

/// By subject: its own rules together with the common ones.
static RULES: LazyLock<Vec<Rules>> = LazyLock::new(|| SUBJECTS.iter().map(|subject| rules(subject.name)).collect());

/// What can be said on one subject.
#[derive(Clone, Copy)]
pub(crate) struct Phrases(&'static Rules);

impl Phrases {
    pub fn on(subject: u8) -> Self {
        Self(&RULES[usize::from(subject)])
    }

    pub fn has(self, rule: &str) -> bool {
        self.0.contains_key(rule)
    }

    pub fn say(self, rule: &str, random: &mut Random) -> String {
        let mut text = String::with_capacity(192);
        self.expand(rule, &mut text, random);
        text
    }

    fn expand(self, rule: &str, text: &mut String, random: &mut Random) {
        let mut rest = *self.0[rule].choose(random).expect("a rule has a choice");
        while let Some((literal, slot)) = rest.split_once('{') {
            let (name, after) = slot.split_once('}').expect("braces are paired");
            text.push_str(literal);
            let start = text.len();
            match name.strip_prefix('^') {
                Some(name) => {
                    self.expand(name, text, random);
                    text[start..=start].make_ascii_uppercase();
                }
                None => self.expand(name, text, random),
            }
            rest = after;
        }
        text.push_str(rest);
    }
}

fn rules(subject: &str) -> Rules {
    let (mut rules, mut applies) = (Rules::default(), true);
    for line in include_str!("phrases.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            applies = heading.strip_suffix(']') == Some(subject);
        } else if let Some((name, choices)) = line.split_once(": ").filter(|_| applies) {
            rules.entry(name).or_default().extend(choices.split(" | "));
        }
    }
    rules
}
