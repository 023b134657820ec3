use serde_json::{Value, json};

use crate::harness::Scratch;

#[test]
fn a_text_is_shown_after_each_step() {
    let scratch = Scratch::new();
    scratch.write("lexicon.tsv", "casas\tcasa\tnoun\nvotos\tvoto\tnoun\nnovas\tnovo\tadj\n");
    let args = ["clean", "--lexicon", "lexicon.tsv", "@ana Casas novas \u{1b}[2J e votos em São Paulo kkkk"];
    let trace = scratch.json(&args);
    assert_eq!((trace["steps"].as_array().unwrap().len(), &trace["outcome"]), (10, &json!("too short")));
    assert_eq!(trace["steps"][7]["text"], "casa voto paulo");
    assert!(!scratch.ok(&args).contains('\u{1b}'));

    scratch.write("lexicon.tsv", "casas\tcasa\tnoun\nvotos\n");
    assert!(scratch.fails(&args).contains("lexicon.tsv: line 2"));
}

#[test]
#[ignore = "needs the reference data"]
fn lifespan_suite_portuguese_posts_become_nouns_and_sensible_topics() {
    let shared = std::env::var("EBBTIDE_SHARED").expect("EBBTIDE_SHARED names the reference data");
    let scratch = Scratch::new();
    scratch.ok(&["import", &format!("{shared}/data/deputies-pt.jsonl.zst")]);
    let corpus = scratch.json(&["clean", "--topics", "30", "--lexicon", &format!("{shared}/data/lexicon-pt.tsv.zst")]);
    let share = |key: &str| corpus[key].as_f64().unwrap() / corpus["posts"].as_f64().unwrap();
    assert!(share("foreign") < 0.03 && share("kept") > 0.75, "{corpus}");

    let together = |words: &[&str]| {
        let holds = |topic: &Value| words.iter().all(|word| topic.as_array().unwrap().contains(&json!(word)));
        corpus["topics"].as_array().unwrap().iter().any(holds)
    };
    for subject in [["vacina", "pandemia"], ["agricultura", "alimento"], ["censura", "liberdade"]] {
        assert!(together(&subject), "{subject:?} in {corpus}");
    }
    assert!(!["mulheres", "direitos", "pelo", "nao"].iter().any(|word| together(&[word])), "{corpus}");
}
