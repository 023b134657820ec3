//! Reads made-up records and files, and the real samples, through the public interface.

mod inferred;
mod jetstream;
mod limits;
mod mastodon_files;
mod mastodon_status;
mod native;
mod parquet;
mod samples;
mod support;
mod tables;
mod twitter;
mod weibo;

use self::support::{posts, time};
