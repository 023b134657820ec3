//! What page shaping costs on real readers.

use std::path::PathBuf;

use ebbtide_engine::cases::{self, Case};
use ebbtide_engine::{Engine, Layout, Learned, Query};
use ebbtide_events::Time;
use ebbtide_service::{Service, Settings};

/// A post on a later page scores nothing, which can only understate what shaping keeps.
const PAGES: usize = 5;

/// The engaged post's reciprocal rank in plain order and on shaped pages, if it is a candidate.
fn reciprocal_ranks(engine: &Engine, case: &Case) -> Option<[f64; 2]> {
    let query = case.query(engine.history());
    let scene = engine.scene(&query);
    let relevant = *case.relevant(&scene).first()?;
    let plain = scene.rank(&Learned).iter().position(|ranked| ranked.candidate == relevant);

    let (query, mut after) = (Query { plain: false, ..query }, None);
    let pages = (0..PAGES).map_while(|number| {
        let layout = Layout { explain: false, after: after.as_ref(), ..Layout::default() };
        let (page, next) = (number == 0 || after.is_some()).then(|| engine.lay_out(&query, &Learned, &layout))?;
        after = next;
        Some(page.items)
    });
    let shaped = pages.flatten().position(|item| item.post.post == engine.history().post_id(case.engaged[0]));
    Some([plain, shaped].map(|place| place.map_or(0.0, |place| 1.0 / (place + 1) as f64)))
}

#[test]
#[ignore = "needs EBBTIDE_DATA to hold the Congress log, with no model trained after 2020-07-01"]
fn shaping_keeps_most_of_plain_replay_mrr() {
    let folder = PathBuf::from(std::env::var_os("EBBTIDE_DATA").unwrap());
    let service = Service::open(&folder, Settings::default()).unwrap();
    let engine = &*service.engine();
    let cut = Time::from_time_or_date("2020-07-01").unwrap();
    let moments = cases::replay(engine.history(), &cases::first_engagements(engine.history(), cut..Time::MAX));
    let measure = |cases: &[Case]| cases.iter().filter_map(|case| reciprocal_ranks(engine, case)).collect::<Vec<_>>();
    let (early, late) = moments.split_at(moments.len() / 2);
    let ranks = std::thread::scope(|scope| {
        let early = scope.spawn(|| measure(early));
        [measure(late), early.join().unwrap()].concat()
    });
    let [plain, shaped] = [0, 1].map(|side| ranks.iter().map(|pair| pair[side]).sum::<f64>() / ranks.len() as f64);
    println!("{} cases: MRR {plain:.4} plain, {shaped:.4} shaped, {:.1}% kept", ranks.len(), 100.0 * shaped / plain);
    assert!(ranks.len() > 6000 && shaped >= 0.95 * plain);
}
