use ebbtide_text::{Phrase, PhraseSet};

#[test]
fn phrases_match_whole_words_in_any_case() {
    for (phrase, text, expected) in [
        ("cat", "My CAT's bowl", true),
        ("cat", "#Cat", true),
        ("cat", "catalog bobcat", false),
        ("#cat", "a cat", false),
        ("#cat", "#cats", false),
        ("the who", "saw The\n Who live", true),
        ("eleição", "ELEIC\u{327}A\u{303}O", true),
        ("don't", "Don’t", true),
        ("c++", "I like C++.", true),
        ("❤️", "love❤it", true),
        ("北京", "我爱北京天安门", true),
        ("nba", "看NBA比赛", true),
        (" ", "any thing", false),
    ] {
        assert_eq!(Phrase::new(phrase).is_in(text), expected, "{phrase:?} in {text:?}");
    }
}

#[test]
fn a_set_reports_overlapping_phrases_by_position() {
    let set = PhraseSet::new(["", "spring tide", "neap", "tide"]);
    assert_eq!(set.found_in("Tide: a spring tide"), [1, 3]);
    assert!(!set.any_in("tides"));
}
