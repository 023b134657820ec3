//! The protocol and the study of Ma et al. 2019, in which a user's own posts count as liked.

use anyhow::Result;
use ebbtide_baselines::tags::{Corpus, Parameters, System};
use ebbtide_eval::own_posts::{self, FOLDS, Folds, Standings};
use ebbtide_eval::tag_study::TagStudy;
use ebbtide_store::Store;

use super::output::Outputs;
use crate::global::Global;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The methods to compare [default: lc,lpc,ilcausr,ctr,uemr,bpacmr,lealpc,linear-svm,default]
    #[arg(long, value_name = "R,R…", value_delimiter = ',', value_parser = own_posts::system_named)]
    ranker: Vec<System>,
    /// Run only the first N of the ten folds
    #[arg(long, value_name = "N", default_value_t = FOLDS as u8, value_parser = clap::value_parser!(u8).range(1..=FOLDS as i64))]
    folds: u8,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = Parameters::default().seed)]
    seed: u64,
    #[command(flatten)]
    outputs: Outputs,
}

#[derive(clap::Args)]
pub struct StudyArgs {
    /// Also try other values of the baselines' parameters, on training posts
    #[arg(long)]
    tune: bool,
    #[command(flatten)]
    protocol: Args,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let (store, corpus) = self.load(global)?;
        let (systems, folds) = (self.systems(), Folds::new(&corpus, self.seed, self.folds.into()));
        let bar = terminal::bar("Fitting and ranking", (systems.len() * folds.count) as u64);
        let standings = Standings::run(&folds, &systems, &self.parameters(), &|| bar.inc(1));
        drop(bar);
        let report = standings.report("Evaluation: own posts", &folds);
        self.outputs.finish(global, &store, &standings.to_json(), report, &standings.users_table(&corpus))
    }

    fn load(&self, global: &Global) -> Result<(Store, Corpus)> {
        self.outputs.check()?;
        let _spinner = terminal::spinner("Reading posts");
        let store = Store::open(&global.existing_data_folder()?)?;
        let corpus = own_posts::corpus(&ebbtide_service::history(&store)?)?;
        Ok((store, corpus))
    }

    fn systems(&self) -> Vec<System> {
        let chosen = |system: &System| self.ranker.iter().any(|chosen| chosen.name == system.name);
        own_posts::systems().filter(|system| self.ranker.is_empty() || chosen(system)).collect()
    }

    fn parameters(&self) -> Parameters {
        Parameters { seed: self.seed, ..Parameters::default() }
    }
}

impl StudyArgs {
    pub fn run(self, global: &Global) -> Result<()> {
        let Self { tune, protocol } = self;
        let (store, corpus) = protocol.load(global)?;
        let spinner = terminal::spinner("Studying");
        let study = TagStudy {
            folds: &Folds::new(&corpus, protocol.seed, protocol.folds.into()),
            systems: &protocol.systems(),
            parameters: protocol.parameters(),
            tune,
            progress: &|stage| spinner.set_message(stage.to_owned()),
        };
        let (standings, report) = study.run();
        drop(spinner);
        protocol.outputs.finish(global, &store, &standings.to_json(), report, &standings.users_table(&corpus))
    }
}
