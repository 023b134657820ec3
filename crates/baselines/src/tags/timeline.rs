//! The methods as rankers of timelines, where a reader likes what they wrote or responded to.

use std::sync::Arc;

use ebbtide_engine::{Engine, History, Ranker, Scene};
use ebbtide_events::Time;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{Corpus, Encoded, Lexicon, Method, Offer, Origin, Parameters, System, Training};
use crate::RankerSettings;

const MOST_CACHED_TEXTS: usize = 100_000;

/// Ranks by one method. Profiles stay as they were fitted, and a reader who came later scores every post zero.
pub(crate) struct OnTimeline {
    system: System,
    parameters: Parameters,
    fitted: Arc<Fitted>,
    /// The last fit made for a scene from before the end of training, which must not see what came later.
    earlier: Mutex<Option<Arc<Fitted>>>,
}

struct Fitted {
    until: Time,
    lexicon: Lexicon,
    /// The readers' keys, ascending.
    readers: Vec<u64>,
    method: Box<dyn Method>,
    /// By a hash of the text, so an edit needs no upkeep.
    encoded: Mutex<FxHashMap<u64, Arc<Encoded>>>,
}

impl System {
    /// This method as a ranker, fitted to the engine's history.
    pub(crate) fn ranker(self, engine: &Engine, settings: &RankerSettings) -> Arc<dyn Ranker> {
        let until = engine.history().last_activity(settings.cutoff(engine)).map_or(Time::MIN, Time::next);
        let parameters = Parameters { seed: settings.seed, ..Parameters::default() };
        let fitted = Fitted::new(engine.history(), until, self, &parameters);
        Arc::new(OnTimeline { system: self, parameters, fitted, earlier: Mutex::default() })
    }
}

impl OnTimeline {
    fn fitted_for(&self, scene: &Scene<'_>) -> Arc<Fitted> {
        let until = scene.habits_until;
        if until >= self.fitted.until {
            return self.fitted.clone();
        }
        let cached = self.earlier.lock().clone().filter(|fitted| fitted.until == until);
        let fitted = cached.unwrap_or_else(|| Fitted::new(scene.history(), until, self.system, &self.parameters));
        self.earlier.lock().insert(fitted).clone()
    }
}

impl Ranker for OnTimeline {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        let (fitted, history) = (self.fitted_for(scene), scene.history());
        let Some(reader) = scene.reader_facts().and_then(|reader| fitted.readers.binary_search(&reader.key).ok())
        else {
            return vec![0.0; scene.candidates().len()];
        };
        let posts = scene.candidates().iter().map(|candidate| candidate.post);
        let texts: Vec<_> = posts.clone().map(|post| fitted.encode(history.content(post, scene.at).text)).collect();
        let offers =
            posts.zip(&texts).map(|(post, text)| Offer { text, origin: Some(Origin::of(history, post, scene.at)) });
        fitted.method.score(reader, &offers.collect::<Vec<_>>())
    }
}

impl Fitted {
    fn new(history: &History, until: Time, system: System, parameters: &Parameters) -> Arc<Self> {
        let corpus = Corpus::of_readers(history, until);
        let method = (system.fit)(&Training::new(&corpus, |_| true), parameters);
        let readers = corpus.members.iter().map(|member| member.key).collect();
        Arc::new(Self { until, lexicon: corpus.lexicon, readers, method, encoded: Mutex::default() })
    }

    fn encode(&self, text: &str) -> Arc<Encoded> {
        let hash = xxh3_64(text.as_bytes());
        if let Some(known) = self.encoded.lock().get(&hash) {
            return known.clone();
        }
        let encoded = Arc::new(self.method.encode(&self.lexicon.read(text)));
        let mut cached = self.encoded.lock();
        if cached.len() >= MOST_CACHED_TEXTS {
            cached.clear();
        }
        cached.insert(hash, encoded.clone());
        encoded
    }
}
