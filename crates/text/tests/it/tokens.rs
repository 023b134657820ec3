use ebbtide_text::{MAX_TOKENS, TokenKind, escape_controls, for_each_token, spans, words};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn tokens(text: &str, wanted: TokenKind) -> Vec<String> {
    let mut found = Vec::new();
    for_each_token(text, |kind, token| found.extend((kind == wanted).then(|| token.to_owned())));
    found
}

#[test]
fn words_are_readable_in_each_language() {
    assert_eq!(words("RT: The Senate’s 3 COVID19 bills don't pass"), ["senate", "covid19", "bills", "pass"]);
    assert_eq!(words("A EDUCAÇÃO não é do Estado"), ["educação", "estado"]);
    assert_eq!(words("我们喜欢北京的iPhone"), ["喜欢", "北京", "iphone"]);
    assert_eq!(words("Привет, мир! コーヒーを"), ["привет", "мир", "コーヒー"]);
}

#[test]
fn spellings_of_one_word_agree() {
    assert_eq!(words("Cafe\u{301} CAFÉ ｃａｆé 𝐜𝐚𝐟é #Café"), ["café"; 5]);
}

#[test]
fn hashtags_come_in_both_styles() {
    assert_eq!(tokens("#One #two#three C# a#b #1", TokenKind::Hashtag), ["#one", "#two", "#three"]);
    assert_eq!(
        tokens("看#北京 天气#很好#NBA#，#中文 #标签", TokenKind::Hashtag),
        ["#北京 天气", "#nba", "#中文", "#标签"]
    );
    assert_eq!(words("#北京天气#"), ["北京", "天气"]);
}

#[test]
fn mentions_keep_their_server_and_are_not_addresses() {
    let text = ".@Ana's, @bo@tide.example. @cy.bsky.social @di.Then @ed...so me@mail.example 回复@小明:好";
    let expected = ["@ana", "@bo@tide.example", "@cy.bsky.social", "@di", "@ed", "@小明"];
    assert_eq!(tokens(text, TokenKind::Mention), expected);
}

#[test]
fn links_lose_what_does_not_identify_the_page() {
    let text = "(HTTPS://www.Tide.example/A/?utm_source=x&id=3#top). www.b.example/x_(y), http://t.example/z很好";
    assert_eq!(tokens(text, TokenKind::Link), ["tide.example/A?id=3", "b.example/x_(y)", "t.example/z"]);
    assert!(words("https://tide.example/spring").is_empty());
}

#[test]
fn names_are_short_capitalised_runs() {
    let text = "The White House met Ribeirão Preto. Then Ana, Bo. Big Storm Hits Small Coastal Town";
    assert_eq!(tokens(text, TokenKind::Name), ["white house", "ribeirão preto"]);
}

#[test]
fn one_text_yields_a_bounded_number_of_tokens() {
    assert_eq!(words(&"tide ".repeat(10_000)).len(), MAX_TOKENS);
}

#[test]
fn control_characters_are_spelled_out() {
    assert_eq!(escape_controls("é\u{1b}[2J\n\u{202e}"), "é\\u{1b}[2J\\n\\u{202e}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn spans_are_ordered_and_tokens_are_not_empty(text in "(http://|www\\.|[#@ .'’()aZé北の1_\n]|\\PC){0,40}") {
        let mut done = 0;
        for span in spans(&text) {
            prop_assert!(done <= span.range.start && text[span.range.clone()].len() > 1);
            done = span.range.end;
        }
        for_each_token(&text, |_, token| assert!(!token.is_empty()));
    }
}
