//! The options of the cleaning recipe.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ebbtide_text::cleaning::Recipe;

use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Cleaning options")]
pub struct RecipeOptions {
    /// Clean posts with this recipe [default: casimiro with `clean` or a lexicon, else none]
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME")]
    recipe: Option<Name>,
    /// Lines of form, lemma and part of speech, or a DELAF dictionary. Without one, only stop words are removed
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// Take the rate of unknown words over the words kept, as the thesis's code does, not over all words
    #[arg(long, requires = "lexicon")]
    rate_over_kept: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    /// The ten steps of Casimiro (2015)
    Casimiro,
}

impl RecipeOptions {
    pub fn is_asked_for(&self) -> bool {
        self.recipe.is_some() || self.lexicon.is_some()
    }

    pub fn load(&self) -> Result<Recipe> {
        let read = |path: &PathBuf| {
            let _spinner = terminal::spinner("Reading the lexicon");
            ebbtide_formats::read_lexicon(path).with_context(|| format!("cannot read the lexicon {}", path.display()))
        };
        Ok(Recipe { lexicon: self.lexicon.as_ref().map(read).transpose()?, rate_over_kept: self.rate_over_kept })
    }
}

/// As they would be typed, but with the lexicon's name in place of its path.
impl fmt::Display for RecipeOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("--recipe casimiro")?;
        if let Some(name) = self.lexicon.as_ref().and_then(|path| path.file_name()) {
            write!(out, " --lexicon {}", name.display())?;
        }
        out.write_str(if self.rate_over_kept { " --rate-over-kept" } else { "" })
    }
}
