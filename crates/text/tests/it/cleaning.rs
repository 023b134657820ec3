use ebbtide_text::cleaning::{Lexicon, LexiconError, Outcome, Recipe};

const COLUMNS: &str = "casas\tcasar\tverb\ncasas\tcaso\tnoun\ncasas\tcasa\tnoun\neleições\teleição\tnoun\n\
    novas\tnovo\tadj\nvotos\tvoto\tnoun\ncompramos\tcomprar\tverb\nnão\tnão\tnoun\nONU\tONU\tnoun\n";
const DELAF: &str = "casas,casar.V:P2s\r\ncasas,casa.N:fp\r\neleições,eleição.N+Abs:fp\r\nnovas,novo.A:fp\r\n\
    votos,voto.N:mp\r\ncompramos,comprar.V:P1p\r\nONU,.SIGL\r\n1\\,5,.NUM\r\n";
const POST: &str = "RT @ana: Não compramos 2 CASAS novas nas eleições da ONU kkkk! =D http://t.example/a_b #Dilma";

fn recipe(lexicon: &str) -> Recipe {
    Recipe { lexicon: Some(lexicon.parse().unwrap()), ..Recipe::default() }
}

#[test]
fn each_step_does_its_part() {
    let mut seen = Vec::new();
    recipe(COLUMNS).trace(POST, |step, text| {
        seen.push(format!("{} {}", step.number, text.split_whitespace().collect::<Vec<_>>().join(" ")));
    });
    let expected = [
        "2 RT @ana: Nao compramos 2 CASAS novas nas eleicoes da ONU kkkk! =D http://t.example/a_b #Dilma",
        "3 rt @ana: nao compramos 2 casas novas nas eleicoes da onu kkkk! =d http://t.example/a_b #dilma",
        "6 rt @ana: nao compramos 2 casas novas nas eleicoes da onu kkkk! =d #dilma",
        "7 : nao compramos 2 casas novas nas eleicoes onu kkkk! =d #dilma",
        "4 : nao compramos 2 casas novas nas eleicoes onu kkkk! #dilma",
        "5 : nao compramos 2 casas novas nas eleicoes onu ! #dilma",
        "1 nao compramos casas novas nas eleicoes onu dilma",
        "8 casa eleicao onu dilma",
        "9 casa eleicao onu dilma",
        "10 casa eleicao onu dilma",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn every_spelling_of_a_lexicon_cleans_alike() {
    let spreadsheet = format!("My words;;\n\nForm;Lemma;POS\n{};;\n", COLUMNS.replace('\t', ";").to_uppercase());
    for lexicon in [DELAF, &spreadsheet, &COLUMNS.replace('\t', ", ")] {
        assert_eq!(recipe(lexicon).clean(POST), recipe(COLUMNS).clean(POST));
    }
}

#[test]
fn foreign_and_short_posts_are_discarded_but_contractions_are_not_foreign() {
    let recipe = recipe(COLUMNS);
    assert_eq!(recipe.clean("winter storms close votos").outcome, Outcome::Foreign);
    assert_eq!(recipe.clean("casas novas votos").outcome, Outcome::TooShort);
    assert_eq!(recipe.clean("nas casas dos votos pelas eleições daquela ONU nesse dum").unknown_rate, 0.0);
}

#[test]
fn the_rate_can_count_only_kept_words() {
    let text = "compramos novas novas dilma lula temer votos";
    assert_eq!(recipe(COLUMNS).clean(text).outcome, Outcome::Kept);
    assert_eq!(Recipe { rate_over_kept: true, ..recipe(COLUMNS) }.clean(text).outcome, Outcome::Foreign);
}

#[test]
fn without_a_lexicon_only_stop_words_go() {
    assert_eq!(Recipe::default().clean(POST).text, "compramos casas novas eleicoes onu dilma");
}

#[test]
fn a_bad_lexicon_names_the_line() {
    let error = |text: &str| text.parse::<Lexicon>().unwrap_err();
    assert_eq!(error("a\ta\tnoun\n\nb b\n"), LexiconError::Shape(3));
    assert_eq!(error("a\ta\tthing"), LexiconError::Class(1, "thing".into()));
    assert_eq!(error("\n"), LexiconError::Empty);
}
