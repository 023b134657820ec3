//! Tokens and entities of microblog text, by language.
