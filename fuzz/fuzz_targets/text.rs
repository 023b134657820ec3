//! Any text can be stripped of markup, split, searched and printed.

#![no_main]

use ebbtide_text::{MAX_TOKENS, Phrase, escape_controls, for_each_token, spans};

libfuzzer_sys::fuzz_target!(|text: &str| {
    ebbtide_formats::html_to_text(text);
    spans(text).for_each(drop);

    let mut tokens = 0;
    for_each_token(text, |_, _| tokens += 1);
    assert!(tokens <= MAX_TOKENS);

    let (phrase, rest) = text.split_once('\n').unwrap_or((text, text));
    Phrase::new(phrase).is_in(rest);
    assert!(!escape_controls(text).contains(char::is_control));
});
