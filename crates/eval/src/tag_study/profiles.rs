//! How many tags users have, and which ones expansion adds.

use std::time::Instant;

use ebbtide_baselines::tags::{TagMatrix, Training, Walks};
use ebbtide_models::sparse;
use ebbtide_report::{Plot, Report, Table};

use super::TagStudy;

const EXAMPLE_USERS: usize = 10;

pub(super) fn add(report: &mut Report, study: &TagStudy) {
    (study.progress)("Building every user's tags");
    let (corpus, settings, start) = (study.folds.corpus, study.parameters.tags, Instant::now());
    let training = Training::new(corpus, |_| true);
    let expanded = Walks::new(&training, settings.alpha).expand(settings.added);
    let distinct = TagMatrix::by_probability(&expanded).tag_count();
    let seconds = start.elapsed().as_secs_f64();

    let held = sparse::counts(training.users.iter().map(|user| user.initial_tags.len() as u32));
    let untagged = 100.0 * sparse::get(&held, 0) / training.users.len() as f32;
    let bars = held.iter().map(|&(tags, users)| (format!("{tags} tags"), f64::from(users)));
    let mut table = Table::new(["User", "Initial tags", "Added by the walk"]);
    for ((member, user), tags) in corpus.members.iter().zip(&training.users).zip(expanded).take(EXAMPLE_USERS) {
        let strongest = sparse::strongest(tags, usize::MAX);
        let added: Vec<u32> = sparse::indices(&strongest).filter(|tag| !user.initial_tags.contains(tag)).collect();
        let spelled = |tags: &[u32]| tags.iter().map(|&tag| corpus.lexicon.term(tag)).collect::<Vec<_>>().join(", ");
        table.row([member.name.as_str().into(), spelled(&user.initial_tags).into(), spelled(&added).into()]);
    }
    report
        .heading("Tags before and after expansion")
        .paragraph(format!(
            "From all posts. {untagged:.1}% of users have no initial tag. After expansion there are {distinct} distinct \
             tags. Building all profiles from the segmented posts took {seconds:.1} s."
        ))
        .plot(Plot::bars("Initial tags per user", "Users", bars))
        .table(table);
}
